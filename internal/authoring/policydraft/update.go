package policydraft

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

// A Listing is what a server offers, assessed, and how that was learned.
type Listing struct {
	Tools []catalog.Entry
	Texts []catalog.TextEntry
	Seen  catalog.Sighting
}

// A Review compares a policy with a server's present tools.
type Review struct {
	Policy *policy.Policy
	Listing
	// Before are the definitions that the policy was written for, as far as they are known and can be compared.
	Before []catalog.Entry
	// Known are the names of the tools that the server had then, however they were obtained.
	Known []string
	// Recorded is what is kept beside the policy, with which the gateway compares definitions however they were obtained.
	Recorded catalog.Snapshot
	Profile  recommend.Profile
}

// A Proposal is one tool that is new, or has changed, and what to do about it.
type Proposal struct {
	catalog.Entry
	New bool
	// LeftOut says that it is new only to the policy, whose default has denied it all along.
	LeftOut bool
	Changes []catalog.Change // from its earlier definition, if that is known
	// Effect says what accepting does, and Otherwise what happens to the tool without that.
	Effect, Otherwise string

	withheld bool // by the gateway, as it has changed for the worse
	hide     bool
	pin      string      // the key under "pins", for a text
	tool     policy.Tool // its entry in the policy, once accepted
}

// Proposals returns the tools that need a decision, and the names of those in the policy that the server no longer has.
// Tools that the policy hides need none, nor do those that it denies by name, unless they are withheld.
func (r Review) Proposals() (proposals []Proposal, gone []string) {
	doc := r.Policy.Document()
	unhidden := policy.New(policy.ActionAllow)
	unhidden.Hide = doc.Hide
	hiding, _ := policy.Compile(unhidden) // these patterns have compiled before
	accepted := review.AcceptedIn(r.Recorded)
	for _, e := range r.Tools {
		rules, named := doc.Tools[e.Name]
		p := Proposal{Entry: e, withheld: r.Policy.Lists(e.Name, "") && review.Objection(review.OfTool(e.Tool), accepted) != ""}
		if !hiding.Lists(e.Name, e.Digest) || rules.Action == policy.ActionDeny && !p.withheld {
			continue
		}
		i := slices.IndexFunc(r.Before, func(old catalog.Entry) bool { return old.Name == e.Name })
		if i >= 0 {
			p.Changes = catalog.DiffTools(r.Before[i:i+1], []catalog.Entry{e}, r.Seen, r.Seen)
		}
		unpinned := rules.Pin != "" && r.Seen.Method.Exact() && rules.Pin != e.Digest
		p.New = !named && (i < 0 || doc.Default == policy.ActionDeny)
		if p.New || unpinned || p.withheld || len(p.Changes) > 0 && rules.Pin != e.Digest || slices.ContainsFunc(p.Changes, addsEffect) {
			p.LeftOut = p.New && doc.Default == policy.ActionDeny && slices.Contains(r.Known, e.Name)
			r.propose(&p, doc)
			proposals = append(proposals, p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Tools)) {
		if r.Seen.Complete && !slices.ContainsFunc(r.Tools, func(e catalog.Entry) bool { return e.Name == name }) {
			gone = append(gone, name)
		}
	}
	for _, text := range r.Texts {
		if r.Seen.Method.Exact() && !r.Policy.Shows(text.Text) {
			proposals = append(proposals, repin(text))
		}
	}
	return proposals, gone
}

// addsEffect reports whether a change is one of code, which no pin holds back.
func addsEffect(c catalog.Change) bool { return c.Kind == catalog.EffectAdded }

// repin proposes to pin the present words of a text, in place of other ones.
func repin(text catalog.TextEntry) Proposal {
	p := Proposal{pin: policy.PinKey(text.Text), Effect: "pin these words", Otherwise: "stays withheld"}
	p.Name, p.Digest, p.Tool.Description, p.Findings = p.pin, text.Digest, text.Description, text.Findings
	p.Category, p.Reason = catalog.Read, "The policy pins other words."
	p.Risk = p.DerivedRisk()
	return p
}

func (r Review) propose(p *Proposal, doc *policy.Document) {
	p.tool = doc.Tools[p.Name]
	profile, advised, allowed := advise(p.Entry, r.Profile, doc)
	riskier := p.withheld && len(p.Changes) == 0 || slices.ContainsFunc(p.Changes, func(c catalog.Change) bool {
		return c.Kind == catalog.RiskRaised || addsEffect(c)
	})
	p.Otherwise = "stays denied"
	if p.withheld {
		p.Otherwise = `stays withheld, unless it is accepted with "toolward review"`
	} else if r.Policy.Lists(p.Name, p.Digest) {
		p.Otherwise = "stays allowed, as no pin or default holds it back"
	}
	switch {
	case !allowed && (p.New || riskier || p.Hostile()):
		p.hide, p.Effect = true, fmt.Sprintf("hide it, as the %s profile does", profile)
		return
	case p.New:
		p.Effect, p.tool = fmt.Sprintf("add it with the %s profile's rules: %s", profile, compact(advised)), tightened(p.tool, advised)
	case riskier:
		p.Effect, p.tool = fmt.Sprintf("keep its rules, and add those of the %s profile: %s", profile, compact(advised)), tightened(p.tool, advised)
	default:
		p.Effect = "keep its rules for the new definition"
	}
	pins := r.Profile == recommend.Supervised || slices.ContainsFunc(slices.Collect(maps.Values(doc.Tools)), func(t policy.Tool) bool { return t.Pin != "" })
	if r.Seen.Method.Exact() && (p.tool.Pin != "" || p.New && pins) {
		p.Effect, p.tool.Pin = p.Effect+", and pin it", p.Digest
	}
}

// advise returns the rules that a profile gives a tool in doc, and the profile that they come from. The guarded and read-only
// profiles let a dangerous tool in only because rules on effects judge its calls, so a policy without those rules does not.
func advise(e catalog.Entry, profile recommend.Profile, doc *policy.Document) (from recommend.Profile, rules policy.Tool, allowed bool) {
	advised := recommend.Policy([]catalog.Entry{e}, recommend.Options{Profile: profile})
	judged := !slices.ContainsFunc(advised.Effects, func(needed policy.EffectRule) bool { return !hasRule(doc, needed) })
	if !judged && profile == recommend.Guarded {
		return advise(e, recommend.Baseline, doc)
	}
	rules, allowed = advised.Tools[e.Name]
	return profile, rules, allowed && (judged || e.Category == catalog.Read)
}

// hasRule reports whether doc treats each effect of a rule at least as strictly, for every tool and subject.
func hasRule(doc *policy.Document, needed policy.EffectRule) bool {
	return !slices.ContainsFunc(needed.Effects, func(kind catalog.EffectKind) bool {
		action := policyedit.EffectAction(doc, kind)
		return action != needed.Action && action != policy.ActionDeny
	})
}

// tightened returns a tool's entry with what is advised on top. It never loosens it.
func tightened(tool, advised policy.Tool) policy.Tool {
	if advised.Action != "" && tool.Action != policy.ActionDeny {
		tool.Action = advised.Action
	}
	tool.Require, tool.DenyIf = withRules(tool.Require, advised.Require), withRules(tool.DenyIf, advised.DenyIf)
	tool.ApproveIf = withRules(tool.ApproveIf, advised.ApproveIf)
	if tool.Limits == nil {
		tool.Limits = advised.Limits
	}
	return tool
}

func withRules(rules, more []policy.Rule) []policy.Rule {
	for _, rule := range more {
		if !slices.ContainsFunc(rules, func(had policy.Rule) bool { return compact(had) == compact(rule) }) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func compact[T policy.Tool | policy.Rule](part T) string {
	text, _ := json.Marshal(part) // the parts of a policy always can be
	return string(text)
}

// Accept returns a policy file with the proposals carried out. Its comments, layout and encoding are kept.
func Accept(file []byte, proposals []Proposal) ([]byte, error) {
	return policyedit.Rewrite(file, func(doc *policy.Document) error {
		for _, p := range proposals {
			switch {
			case p.pin != "":
				doc.Pins = withEntry(doc.Pins, p.pin, p.Digest)
			case p.hide:
				doc.Hide = append(doc.Hide, p.Name)
			default:
				doc.Tools = withEntry(doc.Tools, p.Name, p.tool)
			}
		}
		return nil
	})
}

func withEntry[V any](entries map[string]V, key string, value V) map[string]V {
	if entries == nil {
		entries = map[string]V{}
	}
	entries[key] = value
	return entries
}

// Reviewed returns the definitions to compare with next time: the present ones, but the earlier for a change that was declined.
func (r Review) Reviewed(declined []Proposal) catalog.Snapshot {
	snapshot := catalog.Snapshot{Sighting: r.Seen, Tools: []catalog.Tool{}, Texts: r.Recorded.Texts}
	var kept []catalog.Entry
	for _, e := range r.Tools {
		if !slices.ContainsFunc(declined, func(p Proposal) bool { return p.Name == e.Name }) {
			snapshot.Tools, kept = append(snapshot.Tools, e.Tool), append(kept, e)
		} else if i := slices.IndexFunc(r.Before, func(old catalog.Entry) bool { return old.Name == e.Name }); i >= 0 {
			snapshot.Tools, kept = append(snapshot.Tools, r.Before[i].Tool), append(kept, r.Before[i])
		} else if i := slices.IndexFunc(r.Recorded.Tools, func(old catalog.Tool) bool { return old.Name == e.Name }); i >= 0 {
			snapshot.Tools = append(snapshot.Tools, r.Recorded.Tools[i])
		}
	}
	snapshot.Code, _ = codecheck.CodeOf(kept)
	return snapshot
}
