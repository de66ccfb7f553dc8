package policyedit

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// isGeneral reports whether a rule is about every tool and every subject.
func isGeneral(r policy.EffectRule) bool { return r.Tools == nil && r.Subjects == nil }

// EffectAction returns what a policy does about an effect, leaving aside rules for particular tools or subjects.
func EffectAction(doc *policy.Document, kind catalog.EffectKind) policy.Action {
	for _, action := range []policy.Action{policy.ActionDeny, policy.ActionAllow, policy.ActionRequireApproval} {
		if slices.ContainsFunc(doc.Effects, func(r policy.EffectRule) bool {
			return isGeneral(r) && r.Action == action && slices.Contains(r.Effects, kind)
		}) {
			return action
		}
	}
	return policy.ActionAllow
}

// SetEffectAction changes what [EffectAction] returns. Rules for particular tools or subjects stay.
func SetEffectAction(doc *policy.Document, kind catalog.EffectKind, action policy.Action) error {
	if action == EffectAction(doc, kind) {
		return nil
	} else if action != policy.ActionAllow && action != policy.ActionRequireApproval && action != policy.ActionDeny {
		return fmt.Errorf("%q is not one of allow, require_approval and deny", action)
	}
	placed := action == policy.ActionAllow // which needs no rule
	for i, r := range doc.Effects {
		if !isGeneral(r) {
			continue
		}
		doc.Effects[i].Effects = without(r.Effects, func(k catalog.EffectKind) bool { return k == kind })
		if !placed && r.Action == action && r.Description+r.Reason == "" {
			doc.Effects[i].Effects, placed = append(doc.Effects[i].Effects, kind), true
		}
	}
	if !placed {
		doc.Effects = append(doc.Effects, policy.EffectRule{Effects: []catalog.EffectKind{kind}, Action: action})
	}
	doc.Effects = without(doc.Effects, func(r policy.EffectRule) bool { return len(r.Effects) == 0 })
	return nil
}

// GuardTool makes a rule that asks or denies apply to one tool, for the effects that the policy does not already treat as strictly.
func GuardTool(doc *policy.Document, name string, rule policy.EffectRule) {
	rule.Tools, rule.Effects = []string{name}, without(rule.Effects, func(kind catalog.EffectKind) bool {
		action := EffectAction(doc, kind)
		return action == rule.Action || action == policy.ActionDeny
	})
	if len(rule.Effects) > 0 && !slices.ContainsFunc(doc.Effects, func(r policy.EffectRule) bool { return reflect.DeepEqual(r, rule) }) {
		doc.Effects = append(doc.Effects, rule)
	}
}
