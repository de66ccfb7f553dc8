package policydraft

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/text/document"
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
	pin      string           // the key under "pins", for a text
	rules    []document.Field // to set on the tool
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
		if p.New = !named && (i < 0 || doc.Default == policy.ActionDeny); p.New || unpinned || p.withheld || len(p.Changes) > 0 && rules.Pin != e.Digest {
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

// repin proposes to pin the present words of a text, in place of other ones.
func repin(text catalog.TextEntry) Proposal {
	p := Proposal{pin: policy.PinKey(text.Text), Effect: "pin these words", Otherwise: "stays withheld"}
	p.Name, p.Digest, p.Tool.Description, p.Findings = p.pin, text.Digest, text.Description, text.Findings
	p.Category, p.Reason = catalog.Read, "The policy pins other words."
	p.Risk = p.DerivedRisk()
	return p
}

func (r Review) propose(p *Proposal, doc *policy.Document) {
	rules := doc.Tools[p.Name]
	advised, allowed := recommend.Policy([]catalog.Entry{p.Entry}, recommend.Options{Profile: r.Profile}).Tools[p.Name]
	riskier := p.withheld && len(p.Changes) == 0 || slices.ContainsFunc(p.Changes, func(c catalog.Change) bool { return c.Kind == catalog.RiskRaised })
	if p.Otherwise = "stays denied"; p.withheld {
		p.Otherwise = `stays withheld, unless it is accepted with "toolward review"`
	} else if r.Policy.Lists(p.Name, p.Digest) {
		p.Otherwise = "stays allowed, as no pin or default holds it back"
	}
	switch {
	case !allowed && (p.New || riskier || p.Hostile()):
		p.hide, p.Effect = true, fmt.Sprintf("hide it, as the %s profile does", r.Profile)
		return
	case p.New:
		p.Effect, p.rules = fmt.Sprintf("add it with the %s profile's rules: %s", r.Profile, compact(advised)), additions(rules, advised)
	case riskier:
		p.Effect, p.rules = fmt.Sprintf("keep its rules, and add those of the %s profile: %s", r.Profile, compact(advised)), additions(rules, advised)
	default:
		p.Effect = "keep its rules for the new definition"
	}
	pins := r.Profile == recommend.Supervised || slices.ContainsFunc(slices.Collect(maps.Values(doc.Tools)), func(t policy.Tool) bool { return t.Pin != "" })
	if r.Seen.Method.Exact() && (rules.Pin != "" || p.New && pins) {
		p.Effect, p.rules = p.Effect+", and pin it", append(p.rules, document.Field{Key: "pin", Raw: compact(p.Digest)})
	}
}

// additions returns the members that give a tool what is advised on top of what it has. They never loosen it.
func additions(has, advised policy.Tool) (fields []document.Field) {
	if advised.Action != "" && has.Action != policy.ActionDeny {
		fields = append(fields, document.Field{Key: "action", Raw: compact(advised.Action)})
	}
	if advised.Require != nil {
		fields = append(fields, document.Field{Key: "require", Raw: compact(append(has.Require, advised.Require...))})
	}
	if advised.DenyIf != nil {
		fields = append(fields, document.Field{Key: "deny_if", Raw: compact(append(has.DenyIf, advised.DenyIf...))})
	}
	if advised.Limits != nil && has.Limits == nil {
		fields = append(fields, document.Field{Key: "limits", Raw: compact(advised.Limits)})
	}
	return fields
}

func compact(v any) string {
	text, _ := json.Marshal(v) // the parts of a policy always can be
	return string(text)
}

// Accept returns a policy file with the proposals carried out. Its comments, layout and encoding are kept.
func Accept(file []byte, proposals []Proposal) ([]byte, error) {
	d, err := document.Parse(file, document.JSON)
	if err != nil {
		return nil, err
	}
	for _, p := range proposals {
		if err := p.write(d); err != nil {
			return nil, fmt.Errorf("accept %s: %w", p.Name, err)
		}
	}
	updated, err := d.Bytes()
	if err == nil && !bytes.Equal(updated, file) {
		if _, err = policy.Load(updated); err != nil {
			return nil, fmt.Errorf("the updated policy would not load: %w", err)
		}
	}
	return updated, err
}

func (p Proposal) write(d *document.Document) error {
	switch hide, tools := d.Root.Get("hide"), d.Root.Get("tools"); {
	case p.pin != "":
		return d.Set([]string{"pins"}, document.Field{Key: p.pin, Raw: compact(p.Digest)})
	case p.hide && hide == nil:
		return d.Set(nil, document.Field{Key: "hide", Raw: document.List(document.Quote(p.Name))})
	case p.hide:
		return d.Splice([]string{"hide"}, len(hide.Children), 0, document.Quote(p.Name))
	case tools == nil:
		return d.Set(nil, document.Field{Key: "tools", Raw: d.Table(document.Field{Key: p.Name, Raw: d.Table(p.rules...)})})
	case tools.Get(p.Name) == nil:
		return d.Set([]string{"tools"}, document.Field{Key: p.Name, Raw: d.Table(p.rules...)})
	}
	for _, field := range p.rules {
		if err := d.Set([]string{"tools", p.Name}, field); err != nil {
			return err
		}
	}
	return nil
}

// Reviewed returns the definitions to compare with next time: the present ones, but the earlier for a change that was declined.
func (r Review) Reviewed(declined []Proposal) catalog.Snapshot {
	snapshot := catalog.Snapshot{Sighting: r.Seen, Tools: []catalog.Tool{}, Texts: r.Recorded.Texts}
	for _, e := range r.Tools {
		if !slices.ContainsFunc(declined, func(p Proposal) bool { return p.Name == e.Name }) {
			snapshot.Tools = append(snapshot.Tools, e.Tool)
		} else if i := slices.IndexFunc(r.Before, func(old catalog.Entry) bool { return old.Name == e.Name }); i >= 0 {
			snapshot.Tools = append(snapshot.Tools, r.Before[i].Tool)
		} else if i := slices.IndexFunc(r.Recorded.Tools, func(old catalog.Tool) bool { return old.Name == e.Name }); i >= 0 {
			snapshot.Tools = append(snapshot.Tools, r.Recorded.Tools[i])
		}
	}
	return snapshot
}
