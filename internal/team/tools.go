package team

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/guard/review"
)

// What one reporter, a grant or a hosted server, may have pending. A new notice never displaces an older one.
const (
	maxPendingOfTool = 10
	maxPendingBytes  = 8 << 20
)

// Tools are what is known of a server's definitions.
type Tools struct {
	// Live is the list that policies are built for. A hosted server gives it. Laptops may each run
	// another version, so for those it is the first list that was known, with what has been accepted since.
	Live []catalog.Tool
	// Accepted holds each tool's definition from the first list, or the last that a person accepted.
	Accepted []catalog.Tool
	// Pending holds other definitions that were seen, until a person accepts or dismisses them.
	Pending []Sighting
}

// A Sighting is a definition, and who reported it.
type Sighting struct {
	Tool  catalog.Tool `json:"tool"`
	Grant string       `json:"grant,omitempty"` // empty for a hosted server
}

// A ToolChange is a definition that is new, or differs from the accepted one.
type ToolChange struct {
	Tool       string         `json:"tool"`
	Digest     catalog.Digest `json:"digest"`
	New        bool           `json:"new"`
	Diff       string         `json:"diff"`
	ReportedBy string         `json:"reported_by,omitempty"` // the first laptop's grant
	Withheld   string         `json:"withheld,omitempty"`    // why gateways keep it from agents
	CanAccept  bool           `json:"can_accept"`
	CanDismiss bool           `json:"can_dismiss"`
}

// FindTool returns the first tool with a name.
func FindTool(tools []catalog.Tool, name string) (catalog.Tool, bool) {
	if i := slices.IndexFunc(tools, func(t catalog.Tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], true
	}
	return catalog.Tool{}, false
}

// Definition returns the tool with a name and a digest, whether it is live or pending. Without a digest it is the live one.
func (t Tools) Definition(name string, digest catalog.Digest) (catalog.Tool, bool) {
	if digest == "" {
		return FindTool(t.Live, name)
	}
	for _, s := range slices.Concat(sightings(t.Live, ""), t.Pending) {
		if s.Tool.Name == name && s.Tool.Digest == digest {
			return s.Tool, true
		}
	}
	return catalog.Tool{}, false
}

func sightings(tools []catalog.Tool, grant string) []Sighting {
	all := make([]Sighting, len(tools))
	for i, tool := range tools {
		all[i] = Sighting{tool, grant}
	}
	return all
}

func digests(tools []catalog.Tool) map[catalog.Digest]bool {
	set := make(map[catalog.Digest]bool, len(tools))
	for _, tool := range tools {
		set[tool.Digest] = true
	}
	return set
}

// Unreviewed returns the definitions that await a person: the live ones that are not accepted, and then the pending.
func (t Tools) Unreviewed() []Sighting {
	seen := digests(t.Accepted)
	return slices.DeleteFunc(slices.Concat(sightings(t.Live, ""), t.Pending), func(s Sighting) bool {
		known := seen[s.Tool.Digest]
		seen[s.Tool.Digest] = true
		return known
	})
}

// sortByRisk puts hostile definitions first, and then the riskiest.
func sortByRisk(list []Sighting) {
	ranks := map[catalog.Digest]int{}
	for _, s := range list {
		assessment := classify.Tool(s.Tool)
		ranks[s.Tool.Digest] = assessment.Risk.Rank()
		if assessment.Hostile() {
			ranks[s.Tool.Digest] += catalog.RiskCritical.Rank()
		}
	}
	slices.SortStableFunc(list, func(a, b Sighting) int { return ranks[b.Tool.Digest] - ranks[a.Tool.Digest] })
}

// Agrees reports whether every definition in a list is an accepted one.
func (t Tools) Agrees(list []catalog.Tool) bool {
	accepted := digests(t.Accepted)
	return !slices.ContainsFunc(list, func(tool catalog.Tool) bool { return !accepted[tool.Digest] })
}

// Note makes pending those of a list's definitions that are not accepted, and changes nothing else.
// It reports whether they all fit within the reporter's limits.
func (t *Tools) Note(list []catalog.Tool, grant string) (whole bool) {
	known, ofTool, size := digests(t.Accepted), map[string]int{}, 0
	for _, s := range t.Pending {
		known[s.Tool.Digest] = true
		if s.Grant == grant {
			ofTool[s.Tool.Name]++
			size += len(s.Tool.Raw)
		}
	}
	whole = true
	for _, tool := range list {
		switch {
		case known[tool.Digest]:
		case ofTool[tool.Name] >= maxPendingOfTool || size+len(tool.Raw) > maxPendingBytes:
			whole = false
		default:
			ofTool[tool.Name]++
			known[tool.Digest], size = true, size+len(tool.Raw)
			t.Pending = append(t.Pending, Sighting{tool, grant})
		}
	}
	return whole
}

// Start takes a first list. It is accepted, except for the definitions that a gateway withholds: those that are
// hostile, or worse than the catalog's. They await a person like any later change.
func (t *Tools) Start(list []catalog.Tool) {
	earlier, baseline := t.Accepted, t.baseline(nil)
	t.Live, t.Accepted = list, nil
	for _, tool := range list {
		if review.Objection(review.OfTool(tool), baseline[tool.Name]) == "" {
			t.Accepted = append(t.Accepted, tool)
		} else if old, known := FindTool(earlier, tool.Name); known {
			t.Accepted = append(t.Accepted, old)
		}
	}
}

// baseline returns, by name, the definitions that a gateway compares a tool with.
func (t Tools) baseline(records []review.Record) map[string][]review.Definition {
	byName := map[string][]review.Definition{}
	for _, tool := range t.Accepted {
		byName[tool.Name] = append(byName[tool.Name], review.OfTool(tool))
	}
	for _, r := range records {
		if r.Objection == "" {
			byName[r.Name] = append(byName[r.Name], r.Definition)
		}
	}
	return byName
}

// Replace takes a hosted server's new list. The notices about the old one stay.
func (t *Tools) Replace(live []catalog.Tool) {
	current := digests(live)
	t.Note(slices.DeleteFunc(slices.Clone(t.Live), func(tool catalog.Tool) bool { return current[tool.Digest] }), "")
	t.Live = live
}

// Changes describes the first definitions that await a person, up to limit: the unreviewed, and then the
// accepted ones that a pin still withholds, as after a rollback or the upload of an older policy.
func (t Tools) Changes(kind Kind, pins map[string][]catalog.Digest, limit int) []ToolChange {
	unreviewed, live := t.Unreviewed(), digests(t.Live)
	if len(unreviewed) > limit {
		sortByRisk(unreviewed)
	}
	var changes []ToolChange
	for _, s := range unreviewed[:min(limit, len(unreviewed))] {
		old, known := FindTool(t.Accepted, s.Tool.Name)
		changes = append(changes, ToolChange{
			Tool: s.Tool.Name, Digest: s.Tool.Digest, New: !known, Diff: Diff(indent(old.Raw), indent(s.Tool.Raw)), ReportedBy: s.Grant,
			CanAccept: kind == Laptop || live[s.Tool.Digest], CanDismiss: kind == Laptop || !live[s.Tool.Digest],
		})
	}
	stale := func(pin catalog.Digest) bool { return !live[pin] }
	for _, tool := range t.Live {
		if len(changes) < limit && slices.ContainsFunc(pins[tool.Name], stale) && !slices.ContainsFunc(changes, func(c ToolChange) bool { return c.Digest == tool.Digest }) {
			changes = append(changes, ToolChange{Tool: tool.Name, Digest: tool.Digest, Diff: Diff("", indent(tool.Raw)), CanAccept: true})
		}
	}
	return changes
}

// MarkWithheld says of each change why gateways withhold it, if they do. The records are those of the server's gateway.
func (t Tools) MarkWithheld(changes []ToolChange, records []review.Record) {
	baseline := t.baseline(records)
	for i, c := range changes {
		tool, _ := t.Definition(c.Tool, c.Digest)
		changes[i].Withheld = review.Objection(review.OfTool(tool), baseline[c.Tool])
	}
}

// Accept makes a definition its tool's accepted one. It reports false if a hosted server does not list it now, or no laptop's is known.
func (t *Tools) Accept(kind Kind, name string, digest catalog.Digest) bool {
	tool, known := t.Definition(name, digest)
	if !known || tool.Digest != digest || kind != Laptop && !digests(t.Live)[digest] {
		return false
	}
	if kind == Laptop {
		t.Note(t.Live, "")
		t.Live = replaceTool(t.Live, tool)
	}
	t.Accepted = replaceTool(t.Accepted, tool)
	t.forget(digest)
	return true
}

// Dismiss ends the notice about a definition without accepting it, until it is seen again.
// It reports false if there is none, or if a hosted server still lists the definition.
func (t *Tools) Dismiss(kind Kind, name string, digest catalog.Digest) bool {
	live := digests(t.Live)[digest]
	if !slices.ContainsFunc(t.Unreviewed(), func(s Sighting) bool { return s.Tool.Name == name && s.Tool.Digest == digest }) || live && kind != Laptop {
		return false
	}
	if accepted, ok := FindTool(t.Accepted, name); live && ok {
		t.Live = replaceTool(t.Live, accepted)
	}
	t.Live = slices.DeleteFunc(slices.Clone(t.Live), func(tool catalog.Tool) bool { return tool.Digest == digest })
	t.forget(digest)
	return true
}

func (t *Tools) forget(digest catalog.Digest) {
	t.Pending = slices.DeleteFunc(slices.Clone(t.Pending), func(s Sighting) bool { return s.Tool.Digest == digest })
}

// replaceTool returns a copy of a list in which tool takes the place of those with its name.
func replaceTool(list []catalog.Tool, tool catalog.Tool) []catalog.Tool {
	named := func(other catalog.Tool) bool { return other.Name == tool.Name }
	i := slices.IndexFunc(list, named)
	if i < 0 {
		i = len(list)
	}
	return slices.Insert(slices.DeleteFunc(slices.Clone(list), named), i, tool)
}

func indent(raw []byte) string {
	var text bytes.Buffer
	if json.Indent(&text, raw, "", "  ") != nil {
		return ""
	}
	return text.String() + "\n"
}

// Diff returns the hunks of a unified diff, or "" if the texts are equal.
func Diff(before, after string) string {
	const heading = "--- a\n+++ b\n"
	diff := udiff.Unified("a", "b", before, after)
	return diff[min(len(heading), len(diff)):]
}
