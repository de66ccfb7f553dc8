package site

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/templates"
)

// Tool is what a tool's page shows.
type Tool struct {
	Server          catalog.Summary
	Entry           catalog.Entry
	Advice          Advice
	Examples        []Example     // at least one
	Here, Elsewhere []search.Tool // related tools
	History         History
}

// Text longer than foldAfter bytes is folded, so that the rest of the page stays in reach.
const foldAfter = 900

func (p Tool) name() string { return short(p.Entry.Tool.Name, 130) }

func serverName(s catalog.Summary) string { return short(cmp.Or(s.Name, s.ID), 100) }

func (p Tool) page(questions []question) templates.Page {
	return templates.Page{
		Title:       fmt.Sprintf("%s (%s): %s risk", p.name(), serverName(p.Server), p.Entry.Risk),
		Description: fmt.Sprintf("%s is an MCP tool of %s risk. %s Get a policy for it.", p.name(), p.Entry.Risk, p.ability()),
		Path:        PagePath(p.Server.Slug, p.Entry.Slug),
		Head:        structuredData(questions),
	}
}

func (p Tool) ability() string {
	switch {
	case p.Entry.Hostile():
		return "Its definition misleads the agent that reads it, or tries to steer it."
	case p.Entry.Category == catalog.Read && p.Entry.Code.Severity() == catalog.RiskHigh:
		return "It is meant to read, but its code lets an argument do more."
	case p.Entry.Category == catalog.Read && p.Entry.Has(catalog.Secrets):
		return "It only reads, but what it returns includes credentials."
	}
	return "It " + abilities[p.Entry.Category] + "."
}

func (p Tool) stakes() string {
	if p.Entry.Hostile() {
		return "A definition does its harm by being read, so keep this one out of the agent's list."
	} else if p.Entry.Category == catalog.Read && p.Entry.Code.Severity() == catalog.RiskHigh {
		return "That goes by its definition. Its code, shown below, lets an argument do more, so a policy must check what the agent passes."
	}
	return stakes[p.Entry.Category]
}

// quoted returns the words of one field that the assessment or a finding rests on.
func (p Tool) quoted(field string) (quotations []string) {
	evidence := slices.Clone(p.Entry.Evidence)
	for _, finding := range p.Entry.Findings {
		evidence = append(evidence, finding.Evidence...)
	}
	for _, e := range evidence {
		if e.Field == field {
			quotations = append(quotations, e.Text)
		}
	}
	return quotations
}

// An excerpt is one field's evidence with the words around it.
type excerpt struct {
	field, text string
	quotations  []string
}

// excerpts sets evidence in its context. Pieces that lie close together share an excerpt.
func (p Tool) excerpts(evidence []catalog.Evidence) (found []excerpt) {
	tool := p.Entry.Tool
	fields := map[string]string{"name": tool.Name, "title": tool.Title, "description": tool.Description}
	for _, e := range evidence {
		label := cmp.Or(fieldLabels[e.Field], e.Field)
		e.Text, _ = clip(e.Text, maxExcerpt) // an ellipsis follows, if the field is known
		i := slices.IndexFunc(found, func(x excerpt) bool { return x.field == label && strings.Contains(x.text, e.Text) })
		if i < 0 {
			i, found = len(found), append(found, excerpt{field: label, text: around(fields[e.Field], e.Text)})
		}
		found[i].quotations = append(found[i].quotations, e.Text)
	}
	return found
}

// around returns quotation with up to a line of the text on each side of it.
func around(text, quotation string) string {
	const reach = 70
	before, after, ok := strings.Cut(text, quotation)
	if !ok {
		return quotation
	}
	if len(before) > reach {
		before = strings.ToValidUTF8(before[len(before)-reach:], "")
		before = "…" + before[strings.IndexByte(before, ' ')+1:]
	}
	if start, rest := fold(after, reach); rest != "" {
		after = start + "…"
	}
	return before + quotation + after
}

// fold cuts a text of well over n bytes near that point, at the end of a line or a word if it can.
func fold(text string, n int) (start, rest string) {
	if len(text) <= n+n/2 {
		return text, ""
	}
	for !utf8.RuneStart(text[n]) && n > 0 {
		n--
	}
	for _, gap := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[:n], gap); i > n/2 {
			return text[:i], text[i+1:]
		}
	}
	return text[:n], text[n:]
}

func (p Tool) signalsOf(parameter catalog.Parameter) (labels []string) {
	for _, signal := range p.Entry.Signals {
		if signal.Parameter == strings.Join(parameter.Path, ".") {
			labels = append(labels, signalLabel(signal))
		}
	}
	return labels
}

func signalLabel(s catalog.Signal) string { return cmp.Or(signalMeanings[s.ID].label, string(s.ID)) }

// parentPath is the way to a nested parameter, as in "edits[].".
func parentPath(p catalog.Parameter) string {
	if len(p.Path) < 2 {
		return ""
	}
	return strings.ReplaceAll(strings.Join(p.Path[:len(p.Path)-1], "."), ".*", "[]") + "."
}

func typeLabel(p catalog.Parameter) string {
	if p.Type == "array" && p.ItemType != "" {
		return "array of " + p.ItemType
	}
	return strings.ReplaceAll(p.Type, "|", " or ")
}

// hints lists what the tool's annotations claim.
func hints(a catalog.Annotations) string {
	var claims []string
	for _, hint := range []struct {
		value   *bool
		yes, no string
	}{
		{a.ReadOnly, "read-only", "not read-only"},
		{a.Destructive, "destructive", "not destructive"},
		{a.Idempotent, "idempotent", "not idempotent"},
		{a.OpenWorld, "open to the outside world", "closed to the outside world"},
	} {
		if hint.value != nil && *hint.value {
			claims = append(claims, hint.yes)
		} else if hint.value != nil {
			claims = append(claims, hint.no)
		}
	}
	return strings.Join(claims, ", ")
}

// indented lays JSON out for reading, unless it is nested so deep that the result would be mostly spaces.
func indented(raw json.RawMessage) string {
	const deepest = 40
	if len(raw) > maxDefinition { // it will be clipped
		return string(raw)
	}
	depth := 0
	for _, c := range raw {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(depth-1, 0)
		}
		if depth > deepest {
			return string(raw)
		}
	}
	var out bytes.Buffer
	if json.Indent(&out, raw, "", "  ") != nil {
		return string(raw)
	}
	return out.String()
}
