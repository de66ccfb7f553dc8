package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDiffText is the size in bytes at which a change's texts are cut.
const maxDiffText = 16 << 10

// DiffTools compares two lists of tools as far as their sightings allow: a tool
// is not added or removed because a weaker method, or an incomplete list, missed it.
// The order of tools, and of keys, is no change.
func DiffTools(before, after []Entry, then, now Sighting) []Change {
	if !then.Comparable(now) {
		return nil
	}
	changes := diffCode(before, after, now)
	before, after = withoutDigestsOf(before, after), withoutDigestsOf(after, before)
	for _, e := range after {
		if i := slices.IndexFunc(before, func(was Entry) bool { return was.Tool.Name == e.Tool.Name }); i >= 0 {
			changes = append(changes, toolPair{before[i], e, then, now}.changes()...)
			before = slices.Delete(before, i, i+1)
		} else if then.Complete || then.ReadToEnd || then.Method == Static {
			changes = append(changes, Change{
				Kind: ToolAdded, Severity: severity(e.Risk), Tool: e.Tool.Name, After: clipText(e.Tool.Description), Diff: unified("", indented(e.Tool.Raw)),
				Summary: fmt.Sprintf("A tool was added: %s, %s risk.", e.Category, e.Risk),
			})
		}
	}
	for _, e := range before {
		if now.Complete {
			changes = append(changes, Change{
				Kind: ToolRemoved, Severity: RiskLow, Tool: e.Tool.Name, Summary: "A tool was removed.",
				Before: clipText(e.Tool.Description), Diff: unified(indented(e.Tool.Raw), ""),
			})
		}
	}
	return dated(changes, then, now)
}

// dated gives changes the version and the time of the later sighting.
func dated(changes []Change, then, now Sighting) []Change {
	for i := range changes {
		if changes[i].Version = now.Version; now.Time.After(then.Time) {
			changes[i].Time = now.Time
		}
	}
	return changes
}

// withoutDigestsOf returns a new list of the entries whose definition is not among others.
func withoutDigestsOf(entries, others []Entry) []Entry {
	known := make(map[Digest]bool, len(others))
	for _, e := range others {
		known[e.Tool.Digest] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return known[e.Tool.Digest] })
}

// A toolPair is one tool at two times.
type toolPair struct {
	was, is   Entry
	then, now Sighting
}

func (p toolPair) changes() (changes []Change) {
	was, is := p.was.Tool, p.is.Tool
	add := func(kind ChangeKind, severity Risk, summary, before, after string) {
		changes = append(changes, Change{
			Kind: kind, Severity: severity, Tool: is.Name, Summary: summary,
			Before: clipText(before), After: clipText(after), Diff: unified(before, after),
		})
	}
	// Someone else's listing may leave out descriptions or schemas altogether.
	stated := func(a, b int) bool { return p.now.Method != Listed || a > 0 && b > 0 }
	input, output := compareSchemas(was.InputSchema, is.InputSchema), compareSchemas(was.OutputSchema, is.OutputSchema)
	if !stated(len(was.InputSchema), len(is.InputSchema)) {
		input = schemaChange{}
	}

	switch {
	case was.Description != is.Description && stated(len(was.Description), len(is.Description)):
		add(ToolReworded, p.rewording(), "Its description changed.", was.Description, is.Description)
	case was.Title != is.Title, was.Annotations.Title != is.Annotations.Title:
		add(ToolReworded, p.rewording(), "Its title changed.", titles(was), titles(is))
	}
	switch {
	case len(input.widenings) > 0:
		add(SchemaWidened, p.widening(), "It accepts more: "+summarize(input.widenings)+".", indented(was.InputSchema), indented(is.InputSchema))
	case input.structure:
		add(SchemaChanged, p.atLeast(RiskLow), "Its parameters changed.", indented(was.InputSchema), indented(is.InputSchema))
	case input.wording:
		add(ToolReworded, p.rewording(), "The descriptions of its parameters changed.", indented(was.InputSchema), indented(is.InputSchema))
	}
	if output.structure || output.wording {
		add(SchemaChanged, p.atLeast(RiskLow), "Its output schema changed.", indented(was.OutputSchema), indented(is.OutputSchema))
	}
	if before, after := hints(was), hints(is); before != after {
		severity := RiskLow
		if readOnly(was) && !readOnly(is) {
			severity = RiskMedium
		}
		add(SchemaChanged, severity, "Its hints changed.", before, after)
	}
	if p.is.Risk.Rank() > p.was.Risk.Rank() {
		summary := fmt.Sprintf("Its risk rose from %s (%s) to %s (%s).", p.was.Risk, p.was.Category, p.is.Risk, p.is.Category)
		add(RiskRaised, severity(p.is.Risk), summary, string(p.was.Risk), string(p.is.Risk))
		changes[len(changes)-1].Diff = unified(indented(was.Raw), indented(is.Raw))
	}
	return changes
}

// atLeast returns floor, or the severity of a finding that the tool did not have before.
func (p toolPair) atLeast(floor Risk) Risk { return newlyFound(floor, p.was.Findings, p.is.Findings) }

// newlyFound returns floor, or the worst severity among the findings that are new or have grown worse.
func newlyFound(floor Risk, before, after []Finding) Risk {
	for _, f := range after {
		known := func(had Finding) bool { return had.ID == f.ID && had.Severity.Rank() >= f.Severity.Rank() }
		if f.Severity.Rank() > floor.Rank() && !slices.ContainsFunc(before, known) {
			floor = f.Severity
		}
	}
	return floor
}

// rewording is worse when a running server does it with no new version: that is how a rug pull looks.
func (p toolPair) rewording() Risk {
	if p.now.Method.Exact() && p.then.Version == p.now.Version {
		return p.atLeast(RiskMedium)
	}
	return p.atLeast(RiskLow)
}

func (p toolPair) widening() Risk {
	switch {
	case p.is.Category.Dangerous():
		return p.atLeast(RiskHigh)
	case p.is.Risk != RiskLow, len(missing(p.is.Signals, p.was.Signals)) > 0:
		return p.atLeast(RiskMedium)
	}
	return p.atLeast(RiskLow)
}

func titles(t Tool) string { return strings.TrimSpace(t.Title + "\n" + t.Annotations.Title) }

func readOnly(t Tool) bool { return t.Annotations.ReadOnly != nil && *t.Annotations.ReadOnly }

// hints writes a tool's hints with the protocol's defaults filled in, so that spelling one out is no change.
func hints(t Tool) string {
	or := func(hint *bool, fallback bool) bool { return hint == nil && fallback || hint != nil && *hint }
	a := t.Annotations
	text := fmt.Sprintf("readOnlyHint: %t\nopenWorldHint: %t", readOnly(t), or(a.OpenWorld, true))
	if !readOnly(t) {
		text += fmt.Sprintf("\ndestructiveHint: %t\nidempotentHint: %t", or(a.Destructive, true), or(a.Idempotent, false))
	}
	return text
}

func summarize(items []string) string {
	const shown = 5
	if len(items) > shown {
		items = append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
	}
	return strings.Join(items, "; ")
}

// indented writes JSON with sorted keys, a value a line.
func indented(raw []byte) string {
	value := jsontext.Value(bytes.Clone(raw))
	if value.Canonicalize(jsontext.AllowInvalidUTF8(true)) != nil || len(value) > 4*maxDiffText {
		return string(value)
	}
	if value.Indent(jsontext.WithIndent("  ")) != nil {
		return string(raw)
	}
	return string(value)
}

func unified(before, after string) string {
	lines := func(s string) string {
		if s == "" {
			return ""
		}
		return strings.TrimSuffix(s, "\n") + "\n"
	}
	return clipText(udiff.Unified("before", "after", lines(before), lines(after)))
}

func clipText(s string) string {
	if len(s) <= maxDiffText {
		return s
	}
	return strings.ToValidUTF8(s[:maxDiffText], "") + "…"
}
