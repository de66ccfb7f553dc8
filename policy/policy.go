package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A Policy is a compiled [Document]. It never changes, and is safe for concurrent use.
// A nil *Policy denies everything.
type Policy struct {
	doc      *Document
	text     []byte // doc, on one line
	digest   string
	hidden   map[string]bool
	patterns []string // the entries of "hide" that have a *
	named    map[string]*entry
	effects  []EffectRule // those of "effects", and then those that "flow" stands for
	unnamed  *entry       // for every other tool; nil if the default is deny
}

// An entry is all that applies to one tool: its own rules, then those of "all_tools".
type entry struct {
	allowedBy                  string
	action                     Action
	reason                     string
	pin                        catalog.Digest
	validate                   bool
	require, denyIf, approveIf []rule
	limits                     []limit
	reads                      []Path    // what the rules and limits read
	fixedPrice                 *Decision // the outcome of the limits, if they read no argument
}

// Load parses and compiles a policy file. Its error is an [*Error].
func Load(data []byte) (*Policy, error) {
	doc, err := Parse(data)
	if err != nil {
		return nil, err
	}
	text, err := encode(doc, "")
	if err != nil {
		return nil, placed(err)
	}
	p := &Policy{
		doc: doc, text: text, digest: fmt.Sprintf("sha256:%x", sha256.Sum256(text)),
		hidden: map[string]bool{}, named: map[string]*entry{},
	}
	if p.effects = doc.Effects; doc.Flow != nil {
		p.effects = slices.Concat(doc.Effects, flowRules)
	}
	for _, name := range doc.Hide {
		if p.hidden[name] = true; strings.Contains(name, "*") {
			p.patterns = append(p.patterns, name)
		}
	}
	shared := compileEntry("all_tools.", *cmp.Or(doc.AllTools, &Rules{}))
	for name, t := range doc.Tools {
		p.named[name] = compileTool(doc, name, t, shared)
	}
	if doc.Default == ActionAllow {
		p.unnamed = compileTool(doc, "", Tool{}, shared)
		p.unnamed.allowedBy = RuleDefault
	}
	return p, nil
}

// Compile checks and compiles a document, which may be changed afterwards.
// The place in an [*Error] is in the text that [Document.Format] gives.
func Compile(doc *Document) (*Policy, error) {
	text, err := doc.Format()
	if err != nil {
		return nil, err
	}
	return Load(text)
}

// Digest identifies what the policy says, whatever its file's layout, comments
// or encoding: "sha256:" and 64 hex digits. It is empty for a nil policy.
func (p *Policy) Digest() string {
	if p == nil {
		return ""
	}
	return p.digest
}

// Document returns a copy of the policy's document.
func (p *Policy) Document() *Document {
	if p != nil {
		if doc, err := Parse(p.text); err == nil {
			return doc
		}
	}
	return New(ActionDeny)
}

func compileEntry(prefix string, rules Rules) *entry {
	e := &entry{
		require:   compileRules(prefix+"require", rules.Require),
		denyIf:    compileRules(prefix+"deny_if", rules.DenyIf),
		approveIf: compileRules(prefix+"approve_if", rules.ApproveIf),
		reads:     rules.Paths(),
	}
	for i, l := range rules.Limits {
		e.limits = append(e.limits, compileLimit(fmt.Sprintf("%slimits[%d]", prefix, i), l))
	}
	return e
}

func compileTool(doc *Document, name string, t Tool, shared *entry) *entry {
	e := compileEntry("", t.Rules)
	e.allowedBy, e.action, e.reason, e.pin, e.validate = RuleTools, t.Action, t.Reason, t.Pin, doc.validates(t)
	if t.RateLimit != nil {
		e.limits = append(e.limits, compileLimit(RuleRateLimit, t.RateLimit.limit(name)))
	}
	e.require = append(e.require, shared.require...)
	e.denyIf = append(e.denyIf, shared.denyIf...)
	e.approveIf = append(e.approveIf, shared.approveIf...)
	e.limits = append(e.limits, shared.limits...)
	e.reads = append(e.reads, shared.reads...)
	if !slices.ContainsFunc(e.limits, func(l limit) bool { return l.from != nil }) {
		e.fixedPrice = new(priceAll(e.limits, Arguments{}))
	}
	return e
}

// validates reports whether t's arguments are checked against its input schema.
func (d *Document) validates(t Tool) bool {
	return *cmp.Or(t.ValidateArguments, d.ValidateArguments, new(true))
}

// Paths returns the arguments that the rules and limits read, each once.
func (r Rules) Paths() []Path {
	var paths []Path
	seen := map[string]bool{}
	add := func(path Path) {
		if text := path.String(); len(path) > 0 && !seen[text] {
			seen[text], paths = true, append(paths, path)
		}
	}
	for _, rule := range slices.Concat(r.Require, r.DenyIf, r.ApproveIf) {
		for _, c := range rule.Conditions {
			add(c.Path)
		}
	}
	for _, l := range r.Limits {
		add(l.IncrementFrom)
	}
	return paths
}
