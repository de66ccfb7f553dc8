package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/flow"
)

// Flow turns on the following of data from results to later calls, and says what Toolward cannot know by itself.
// With it, a call that leaks or is steered needs approval, and one that exposes a secret is denied. Rules on effects can add to that.
// In every list, a * stands for any text.
type Flow struct {
	Description string `json:"description,omitzero"`
	// Destinations are hosts, mail addresses, repositories and channels. A trusted one may be sent anything, and a forbidden one nothing.
	TrustedDestinations   []string `json:"trusted_destinations,omitzero"`
	ForbiddenDestinations []string `json:"forbidden_destinations,omitzero"`
	// The rest are lists of tools: those whose results are confidential or public, are or are not written by outsiders, and keep their secrets in sight.
	Private       []string `json:"private,omitzero"`
	Public        []string `json:"public,omitzero"`
	TrustedText   []string `json:"trusted_text,omitzero"`
	UntrustedText []string `json:"untrusted_text,omitzero"`
	Unmasked      []string `json:"unmasked,omitzero"`
}

// flowRules are the rules on effects that "flow" stands for.
var flowRules = []EffectRule{
	{Effects: []catalog.EffectKind{catalog.Leaks, catalog.Steered}, Action: ActionRequireApproval},
	{Effects: []catalog.EffectKind{catalog.ExposesSecret}, Action: ActionDeny},
}

// FollowsData reports whether the policy has "flow", so that results are to be masked and remembered.
func (p *Policy) FollowsData() bool { return p != nil && p.doc.Flow != nil }

// FlowSettings returns what "flow" says about a tool. It is for Toolward's gateway.
func (p *Policy) FlowSettings(tool string) flow.Settings {
	f := cmp.Or(p.doc.Flow, &Flow{})
	return flow.Settings{
		Trusted: func(destination string) bool {
			return !strings.Contains(destination, catalog.Unresolved) && isListed(f.TrustedDestinations, destination)
		},
		Private: matchesAny(f.Private, tool), Public: matchesAny(f.Public, tool), Unmasked: matchesAny(f.Unmasked, tool),
		TrustedText: matchesAny(f.TrustedText, tool), UntrustedText: matchesAny(f.UntrustedText, tool),
	}
}

func isListed(patterns []string, destination string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(pattern), "#"), "www.")
		// A destination has lost its "www.", so "*.acme.example" has to cover "acme.example".
		return matches(pattern, destination) || pattern == "*."+destination
	})
}

// follow returns the effects that a call has after what the agent was shown, and any forbidden destination that it addresses.
func (p *Policy) follow(call *Call, reading effect.Reading) (effects []catalog.Effect, forbidden string) {
	if p.doc.Flow == nil || call.Recorded != nil {
		return nil, ""
	}
	trace := cmp.Or(call.Trace, new(flow.Trace))
	effects = trace.Follow(call.definition().following(), reading, p.FlowSettings(call.Tool))
	for _, destination := range trace.Destinations() {
		if list := p.doc.Flow.ForbiddenDestinations; isListed(list, destination) || len(list) > 0 && destination == catalog.Unresolved {
			return effects, destination
		}
	}
	return effects, ""
}

func (r *reader) flow(n node) *Flow {
	var f Flow
	tools := func(list *[]string) func(node) { return into(list, listOf(r, r.name)) }
	r.object(n, fields{
		"description":            into(&f.Description, r.string),
		"trusted_destinations":   into(&f.TrustedDestinations, listOf(r, r.destination)),
		"forbidden_destinations": into(&f.ForbiddenDestinations, listOf(r, r.destination)),
		"private":                tools(&f.Private),
		"public":                 tools(&f.Public),
		"trusted_text":           tools(&f.TrustedText),
		"untrusted_text":         tools(&f.UntrustedText),
		"unmasked":               tools(&f.Unmasked),
	})
	return &f
}

func (r *reader) destination(n node) string {
	name := r.name(n)
	if strings.ContainsAny(name, ": \t") || strings.HasPrefix(name, "@") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || strings.Count(name, "/") > 1 {
		r.failf(n, `%s would match no destination; write a host, a mail address, a repository or a channel, as in "*.acme.example", "*@acme.example" or "acme/*"`, quote(name))
	}
	return name
}

// mergeFlows follows data if any input does. It keeps all that makes an input stricter, and only what they all loosen.
func mergeFlows(inputs []*Document) (merged *Flow) {
	for _, in := range inputs {
		switch f := in.Flow; {
		case f == nil:
		case merged == nil:
			merged = new(*f)
		default:
			common := func(a, b []string) []string {
				if both := intersect(append([]string{}, a...), append([]string{}, b...), patternCovered); len(both) > 0 {
					return both
				}
				return nil
			}
			*merged = Flow{
				Description:         joinNotes(merged.Description, f.Description),
				TrustedDestinations: common(merged.TrustedDestinations, f.TrustedDestinations), ForbiddenDestinations: union(merged.ForbiddenDestinations, f.ForbiddenDestinations),
				Private: union(merged.Private, f.Private), Public: common(merged.Public, f.Public), Unmasked: common(merged.Unmasked, f.Unmasked),
				TrustedText: common(merged.TrustedText, f.TrustedText), UntrustedText: union(merged.UntrustedText, f.UntrustedText),
			}
		}
	}
	return merged
}
