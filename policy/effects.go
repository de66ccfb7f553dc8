package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/text/plain"
)

// maxEffectRules bounds the work of judging one effect.
const maxEffectRules = 2000

// An EffectRule decides about calls by what they would do. The order of such rules does not matter:
// a denial beats all else, and an allowing rule is an exception to those that ask for approval.
type EffectRule struct {
	Description string               `json:"description,omitzero"`
	Effects     []catalog.EffectKind `json:"effect"`
	// Tools and Subjects narrow the rule. In both, a * stands for any text; a subject may start with ~ or ${HOME}.
	Tools    []string `json:"tools,omitzero"`
	Subjects []string `json:"subjects,omitzero"`
	// Call narrows an allowing rule to the calls whose arguments, timeouts aside, have this digest.
	Call   catalog.Digest `json:"call,omitzero"`
	Action Action         `json:"action"`
	Reason string         `json:"reason,omitzero"`
}

// Effects reads what a call would do, whether or not the policy has rules on effects. There is always at least one.
func (p *Policy) Effects(call Call) []catalog.Effect { return p.read(&call).Effects }

// definition returns the call's own, or one that has only its tool's name.
func (c *Call) definition() *Definition {
	if c.Definition == nil {
		return NewDefinition(catalog.Tool{Name: c.Tool})
	}
	return c.Definition
}

func (p *Policy) read(call *Call) effect.Reading {
	if call.Recorded != nil {
		return effect.Reading{Effects: call.Recorded}
	}
	project := slices.Concat(call.Bases, call.ClientRoots)
	if p != nil {
		for _, root := range p.doc.Roots {
			project = append(project, pathvalue.Expand(root, call.Home))
		}
	}
	// A server that may work anywhere in the home folder has no one project.
	project = slices.DeleteFunc(project, func(folder string) bool {
		return folder == call.Home || len(folder) <= len(`C:\`) || !pathvalue.IsAbsolute(folder)
	})
	return effect.Read(call.definition().reading(), call.Arguments.object, effect.Scene{Home: call.Home, Project: project, Resolve: call.Resolve})
}

// covers reports whether the rule is about an effect of a call. A subject that is not wholly known counts against the call.
func (r EffectRule) covers(call *Call, digest func() catalog.Digest, e catalog.Effect) bool {
	if !slices.Contains(r.Effects, e.Kind) || r.Tools != nil && !matchesAny(r.Tools, call.Tool) || r.Call != "" && r.Call != digest() {
		return false
	} else if r.Subjects == nil {
		return true
	} else if strings.Contains(e.Subject, catalog.Unresolved) {
		return r.Action != ActionAllow
	}
	return slices.ContainsFunc(r.Subjects, func(pattern string) bool {
		if r.Action == ActionAllow {
			return matches(pathvalue.Expand(pattern, call.Home), e.Subject)
		}
		pattern = pathvalue.Expand(pattern, cmp.Or(call.Home, "*")) // a home folder that is not known could be any
		return matches(strings.ToLower(pattern), strings.ToLower(e.Subject))
	})
}

// judgeEffects returns the strictest decision about any of a call's effects, without charges.
func (p *Policy) judgeEffects(call *Call) Decision {
	d := Decision{Outcome: Allow}
	if len(p.effects) == 0 {
		return d
	}
	reading := p.read(call)
	followed, forbidden := p.follow(call, reading)
	if d.Effects = slices.Concat(reading.Effects, followed); forbidden == catalog.Unresolved {
		return deny(RuleForbidden, "where the call leads cannot be told, and some destinations are forbidden.")
	} else if forbidden != "" {
		return deny(RuleForbidden, quote(forbidden)+" is a forbidden destination.")
	}
	digest := sync.OnceValue(call.Arguments.digest)
	for _, action := range []Action{ActionDeny, ActionRequireApproval} {
		reason := ""
		for _, e := range d.Effects {
			find := func(action Action) int {
				return slices.IndexFunc(p.effects, func(r EffectRule) bool { return r.Action == action && r.covers(call, digest, e) })
			}
			if i := find(action); i >= 0 && (action == ActionDeny || find(ActionAllow) < 0) {
				d.Rule, reason = cmp.Or(d.Rule, p.effectRuleName(i)), cmp.Or(reason, p.effects[i].Reason)
				d.Causes = append(d.Causes, e)
			}
		}
		if why := strings.TrimSpace("the call would " + Describe(d.Causes) + ". " + reason); d.Causes != nil && action == ActionDeny {
			d.Outcome, d.Message = Deny, deny(d.Rule, why).Message
			break
		} else if d.Causes != nil {
			d.Outcome, d.Message = NeedsApproval, "Needs approval (rule "+d.Rule+"): "+why
		}
	}
	return d
}

func (p *Policy) effectRuleName(i int) string {
	if i >= len(p.doc.Effects) {
		return RuleFlow
	}
	return fmt.Sprintf("%s[%d]", RuleEffects, i)
}

// Describe puts effects into words that follow "would", as in `destroy data (delete orders)`. It names up to three subjects of each kind.
func Describe(effects []catalog.Effect) string {
	effects = effect.WithoutRepeats(effects)
	var phrases []string
	for _, kind := range slices.Backward(catalog.EveryEffect()) {
		var subjects []string
		for _, e := range effects {
			if e.Kind == kind && e.Chain != "" {
				subjects = append(subjects, plain.Line(plain.Clip(e.Chain, 600)))
			} else if e.Kind == kind && (e.Subject == "" || strings.HasPrefix(e.Subject, catalog.Unresolved)) {
				subjects = append(subjects, plain.Line(e.Words))
			} else if e.Kind == kind {
				subjects = append(subjects, plain.Line(plain.Clip(e.Subject, 200)))
			}
		}
		if len(subjects) > 3 {
			subjects = append(subjects[:3], fmt.Sprintf("and %d more", len(subjects)-3))
		}
		if slices.ContainsFunc(effects, func(e catalog.Effect) bool { return e.Kind == kind && e.Chain != "" }) {
			phrases = append(phrases, strings.Join(subjects, "; "))
		} else if subjects != nil {
			phrases = append(phrases, kind.Phrase()+" ("+strings.Join(subjects, ", ")+")")
		}
	}
	return strings.Join(phrases, " and ")
}

// Exceptions returns the rules that would let calls like this one have these effects from now on, without approval, and says what they cover.
// A subject alone does not tell which rows, cluster or host a call is for, so only a file that a plain tool names stands by itself.
// It returns no rule if an effect's subject is not wholly known, or would be taken for a pattern.
func Exceptions(call Call, effects []catalog.Effect) (rules []EffectRule, covered string) {
	carries := call.Definition == nil || call.Definition.reading().Category == catalog.Execute || call.Definition.reading().Multiplexes()
	var digest catalog.Digest
	switch {
	case !slices.ContainsFunc(effects, func(e catalog.Effect) bool { return e.Chain == "" || e.Subject == call.Tool }):
		covered = "This tool, doing the same with the same destination or target."
	case !carries && !slices.ContainsFunc(effects, func(e catalog.Effect) bool { return e.Subject != "" }):
		covered = "Every call of this tool."
	case !carries && !slices.ContainsFunc(effects, func(e catalog.Effect) bool { return !pathvalue.IsAbsolute(e.Subject) }):
		covered = "This tool, doing the same to the same file."
	default:
		covered, digest = "This tool, with the same arguments.", call.Arguments.digest()
	}
	for _, e := range effects {
		if strings.Contains(call.Tool+e.Subject, "*") || strings.Contains(e.Subject, catalog.Unresolved) || e.Subject != pathvalue.Expand(e.Subject, "/") {
			return nil, ""
		}
		rules = append(rules, EffectRule{Effects: []catalog.EffectKind{e.Kind}, Tools: []string{call.Tool}, Subjects: []string{e.Subject}, Call: digest, Action: ActionAllow})
	}
	return rules, covered
}

// digest identifies the arguments but for their timeouts, which an agent varies freely.
func (a Arguments) digest() catalog.Digest {
	kept := maps.Clone(a.object)
	maps.DeleteFunc(kept, func(name string, value any) bool {
		_, isNumber := value.(json.Number)
		return isNumber && pathvalue.HasWord(name, "timeout")
	})
	text, _ := json.Marshal(kept) // it was decoded from JSON
	return catalog.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(text)))
}

func (r *reader) effectRules(n node) []EffectRule {
	rules := listOf(r, r.effectRule)(n)
	if len(rules) > maxEffectRules {
		r.failf(n, `"effects" may hold %s rules at most`, plain.Number(maxEffectRules))
	}
	return rules
}

func (r *reader) effectRule(n node) EffectRule {
	var rule EffectRule
	r.object(n, fields{
		"description": into(&rule.Description, r.string),
		"effect":      into(&rule.Effects, oneOrMore(r, keyword(r, catalog.EveryEffect()...))),
		"tools":       into(&rule.Tools, oneOrMore(r, r.name)),
		"subjects":    into(&rule.Subjects, oneOrMore(r, r.string)),
		"call":        into(&rule.Call, r.pin),
		"action":      into(&rule.Action, keyword(r, ActionAllow, ActionDeny, ActionRequireApproval)),
		"reason":      into(&rule.Reason, r.string),
	}, "effect", "action")
	if rule.Call != "" && rule.Action != ActionAllow {
		r.failf(n, `only a rule that allows can have "call"`)
	}
	return rule
}

// oneOrMore returns a function that reads a string, or a list of them that is not empty.
func oneOrMore[T any](r *reader, read func(node) T) func(node) []T {
	return func(n node) []T {
		if n.kind() == '"' {
			return []T{read(n)}
		}
		list := listOf(r, read)(n)
		if len(list) == 0 {
			r.failf(n, "%s is empty, so the rule would never apply; fill it in or remove it", n.key)
		}
		return list
	}
}

// mergeEffects keeps every rule that denies or asks. An exception stays only if no input that lacks it would have asked.
func mergeEffects(inputs []*Document) (merged []EffectRule) {
	for _, in := range inputs {
		merged = union(merged, in.Effects)
	}
	return slices.DeleteFunc(merged, func(rule EffectRule) bool {
		return rule.Action == ActionAllow && slices.ContainsFunc(inputs, func(in *Document) bool {
			asks := in.Flow != nil || slices.ContainsFunc(in.Effects, func(r EffectRule) bool { return r.Action == ActionRequireApproval })
			return asks && len(union(slices.Clone(in.Effects), []EffectRule{rule})) > len(in.Effects)
		})
	})
}
