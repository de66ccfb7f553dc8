// Package review keeps a server from changing for the worse, unseen, what it tells the agent.
//
// A definition is compared with those that were accepted under its name. One that has gained a finding or
// a higher risk is withheld until a person accepts it. Any other change, such as a rewording, passes.
package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
)

// A Kind is KindTool, or one of the kinds of catalog.Text.
type Kind string

// KindTool is the kind of a tool's definition.
const KindTool Kind = "tool"

// A Definition is a tool, or any other text of a server's that reaches the model.
type Definition struct {
	Kind   Kind            `json:"kind"`
	Name   string          `json:"name"`
	Digest catalog.Digest  `json:"digest"`
	Raw    json.RawMessage `json:"definition"`
}

// OfTool returns a tool's definition.
func OfTool(t catalog.Tool) Definition { return Definition{KindTool, t.Name, t.Digest, t.Raw} }

// OfText returns the definition of a server's instructions, prompt or resource.
func OfText(t catalog.Text) Definition { return Definition{Kind(t.Kind), t.Name, t.Digest, t.Raw} }

// AcceptedIn returns the definitions that writing a policy for a snapshot accepts. A hostile text is
// not among them: a policy hides a hostile tool by name, but has no say about such a text.
func AcceptedIn(s catalog.Snapshot) (accepted []Definition) {
	for _, tool := range s.Tools {
		accepted = append(accepted, OfTool(tool))
	}
	for _, text := range s.Texts {
		if d := OfText(text); !d.assess().Hostile() {
			accepted = append(accepted, d)
		}
	}
	return accepted
}

// Label names the definition in a sentence, as in `tool "get_weather"`.
func (d Definition) Label() string {
	return catalog.Text{Kind: catalog.TextKind(d.Kind), Name: d.Name}.Label()
}

// subject is what stays the same when a definition changes.
type subject struct {
	kind Kind
	name string
}

func (d Definition) subject() subject { return subject{d.Kind, d.Name} }

// assess gives a text, which does nothing by itself, only findings.
func (d Definition) assess() catalog.Assessment {
	if d.Kind != KindTool {
		text, _ := catalog.ParseText(catalog.TextKind(d.Kind), d.Raw) // it was parsed before it became a Definition
		return catalog.Assessment{Findings: classify.Text(text)}
	}
	tool, _ := catalog.ParseTool(d.Raw) // likewise
	return classify.Tool(tool)
}

// Objection says how a definition is worse than all that were accepted under its name, or returns "" if it is not.
// With none to compare it to, only a finding of high severity or above counts against it.
func Objection(d Definition, accepted []Definition) (why string) {
	accepted = slices.DeleteFunc(slices.Clone(accepted), func(was Definition) bool { return was.subject() != d.subject() })
	if slices.ContainsFunc(accepted, func(was Definition) bool { return was.Digest == d.Digest }) {
		return ""
	}
	now := d.assess()
	if len(accepted) == 0 && now.Hostile() {
		return "it has a finding that nobody has reviewed: " + describe(now.Findings[0])
	}
	for _, was := range accepted {
		if why = cmp.Or(worsening(was.assess(), now), newHazard(was, d, now)); why == "" {
			break
		}
	}
	return why
}

func worsening(was, now catalog.Assessment) string {
	for _, f := range now.Findings {
		// Having accepted one grave passage is no acceptance of another of the same kind.
		same := func(had catalog.Finding) bool {
			return had.ID == f.ID && had.Severity.Rank() >= f.Severity.Rank() &&
				(f.Severity.Rank() < catalog.RiskHigh.Rank() || reflect.DeepEqual(had.Evidence, f.Evidence))
		}
		if !slices.ContainsFunc(was.Findings, same) {
			return "it has changed, and has a new finding: " + describe(f)
		}
	}
	if now.Risk.Rank() > was.Risk.Rank() || now.Category == catalog.Financial && was.Category != catalog.Financial {
		return fmt.Sprintf("it has changed, and its risk has risen from %s (%s) to %s (%s)", was.Risk, was.Category, now.Risk, now.Category)
	}
	return ""
}

// describe names a finding by its rule. It quotes none of the server's words, since the agent is told it.
func describe(f catalog.Finding) string { return fmt.Sprintf("%s (%s)", f.ID, f.Severity) }
