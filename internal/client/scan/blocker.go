package scan

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/policy"
)

const (
	// unnamed is a tool or a subject that only a pattern for all of them matches.
	unnamed = "\x00"
	// anyHome stands for the home folder, which makes no difference to a decision here.
	anyHome = "/home"
	// maxChoices is how many values of a tool's enums are tried. A tool with more is taken to have any effect.
	maxChoices = 256
)

// Calls sorts the effects that a tool's calls may have by what a policy does with such a call.
// A kind is in several lists if that depends on its subject, as under an exception.
type Calls struct {
	Allowed []catalog.EffectKind `json:"allowed"` // with nobody asked
	Asked   []catalog.EffectKind `json:"asked"`
	Blocked []catalog.EffectKind `json:"blocked"`
}

func (c *Calls) allBlocked() bool { return len(c.Allowed)+len(c.Asked) == 0 }

// String says what becomes of the calls, naming effects as a policy does.
func (c *Calls) String() string {
	switch {
	case c.allBlocked():
		return "blocked"
	case len(c.Allowed)+len(c.Blocked) == 0:
		return "every call is asked about"
	case len(c.Asked)+len(c.Blocked) == 0:
		return "runs without asking"
	}
	var parts []string
	for i, kinds := range [][]catalog.EffectKind{c.Asked, c.Blocked, c.Allowed} {
		var names []string
		for _, kind := range kinds {
			name := string(kind)
			if slices.Contains(c.Allowed, kind) && slices.Contains(slices.Concat(c.Asked, c.Blocked), kind) {
				name += " (some)"
			}
			names = append(names, name)
		}
		if names != nil {
			parts = append(parts, []string{"asks about ", "blocks ", "allows "}[i]+strings.Join(names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// A Blocker tells which calls a policy stops whatever their arguments, by putting calls to the policy's evaluator.
type Blocker struct {
	// lenient is the policy without the rules that the right arguments would get past.
	lenient       *policy.Policy
	argumentRules bool // whether there were any
	tools         map[string]policy.Tool
	exceptions    []policy.EffectRule
}

// NewBlocker returns the Blocker of a policy.
func NewBlocker(p *policy.Policy) *Blocker {
	doc := p.Document()
	b := &Blocker{tools: doc.Tools, argumentRules: doc.Roots != nil}
	for name, tool := range doc.Tools {
		b.dropArgumentRules(&tool.Rules)
		doc.Tools[name] = tool
	}
	if doc.AllTools != nil {
		b.dropArgumentRules(doc.AllTools)
	}
	b.exceptions = slices.DeleteFunc(slices.Clone(doc.Effects), func(r policy.EffectRule) bool { return r.Action != policy.ActionAllow })
	var err error
	if b.lenient, err = policy.Compile(doc); err != nil { // as when it is too large once formatted; nothing then counts as stopped
		b.lenient, _ = policy.Compile(policy.New(policy.ActionAllow))
	}
	return b
}

func (b *Blocker) dropArgumentRules(r *policy.Rules) {
	b.argumentRules = b.argumentRules || len(r.Paths()) > 0
	conditional := func(r policy.Rule) bool { return len(r.Conditions) > 0 }
	r.Require, r.DenyIf, r.ApproveIf = nil, slices.DeleteFunc(r.DenyIf, conditional), slices.DeleteFunc(r.ApproveIf, conditional)
	r.Limits = slices.DeleteFunc(r.Limits, func(l policy.Limit) bool { return len(l.IncrementFrom) > 0 })
}

// Blocks reports whether every call of a tool is denied. A pin counts only against an exact
// definition, since the running server's may otherwise be the pinned one.
func (b *Blocker) Blocks(e catalog.Entry, exact bool) bool {
	calls, _ := b.judge(e, exact)
	return calls.allBlocked()
}

// judge returns what becomes of a tool's calls, and whether that makes it [Tool.Guarded].
func (b *Blocker) judge(e catalog.Entry, exact bool) (calls *Calls, guarded bool) {
	tool := catalog.Tool{Name: e.Name, Digest: e.Digest}
	if !exact {
		tool.Digest = b.tools[e.Name].Pin
	}
	calls = b.decide(tool, b.possibleCalls(e))
	switch {
	case calls.allBlocked(), e.Hostile(), e.Risk.Rank() <= catalog.RiskMedium.Rank():
		return calls, false
	case len(calls.Allowed) == 0:
		return calls, true
	case !e.Category.Dangerous(), anyHarmful(calls.Allowed):
		return calls, false
	case e.Category == catalog.Execute:
		// A tool that only clicks or starts a job must not rank above a shell under the same rules.
		return calls, anyHarmful(slices.Concat(calls.Asked, calls.Blocked)) || !anyHarmful(b.decide(tool, b.callsWith(nil, catalog.HarmfulEffects())).Allowed)
	}
	// The gateway may not see the harm that an operator or a model has seen in a tool.
	own := map[catalog.Category]catalog.EffectKind{catalog.Destructive: catalog.Destroys, catalog.Financial: catalog.Spends}[e.Category]
	return calls, slices.Contains(slices.Concat(calls.Asked, calls.Blocked), own)
}

func anyHarmful(kinds []catalog.EffectKind) bool {
	return slices.ContainsFunc(catalog.HarmfulEffects(), func(k catalog.EffectKind) bool { return slices.Contains(kinds, k) })
}

func (b *Blocker) otherTools() *Calls {
	return b.decide(catalog.Tool{Name: unnamed}, b.callsWith(nil, catalog.EffectKinds()))
}

// decide evaluates calls, each given by its effects. The tool has no schema, so that a call needs no arguments.
func (b *Blocker) decide(tool catalog.Tool, calls [][]catalog.Effect) *Calls {
	definition, seen := policy.NewDefinition(tool), map[policy.Outcome][]catalog.EffectKind{}
	for _, effects := range calls {
		d := b.lenient.Evaluate(policy.Call{Tool: tool.Name, Definition: definition, Recorded: effects, Home: anyHome})
		if len(d.Causes) > 0 {
			effects = d.Causes
		}
		for _, e := range effects {
			seen[d.Outcome] = append(seen[d.Outcome], e.Kind)
		}
	}
	kinds := func(o policy.Outcome) []catalog.EffectKind {
		return slices.DeleteFunc(catalog.EffectKinds(), func(k catalog.EffectKind) bool { return !slices.Contains(seen[o], k) })
	}
	return &Calls{Allowed: kinds(policy.Allow), Asked: kinds(policy.NeedsApproval), Blocked: kinds(policy.Deny)}
}

// possibleCalls returns the effects of the calls that stand for all of a tool's:
// a plain one, one for each value of an enum, and those that a program, a path or a URL may make.
func (b *Blocker) possibleCalls(e catalog.Entry) [][]catalog.Effect {
	definition := policy.NewDefinition(e.Tool)
	read := func(arguments map[string]string) []catalog.Effect {
		text, _ := json.Marshal(arguments) // strings always encode
		return b.lenient.Effects(policy.Call{Tool: e.Name, Definition: definition, Arguments: policy.ParseArguments(text)})
	}
	own := read(nil)
	calls, takesProgram := [][]catalog.Effect{own}, e.RunsAnything()
	for _, p := range e.Tool.Parameters() {
		takesProgram = takesProgram || e.Category == catalog.Execute && slices.ContainsFunc(read(map[string]string{p.Name: "text"}),
			func(e catalog.Effect) bool { return e.Kind == catalog.Opaque && e.Argument != "" })
		for i := 0; len(p.Path) == 1 && i < len(p.Enum) && len(calls) <= maxChoices; i++ {
			calls = append(calls, read(map[string]string{p.Name: p.Enum[i]}))
		}
	}
	routes := slices.ContainsFunc(read(map[string]string{"tool": "get_name"}), func(e catalog.Effect) bool { return e.Argument == "args.tool" })
	if routes || len(calls) > maxChoices || e.Category != catalog.Financial && effect.NewTool(e.Tool).Multiplexes() {
		return append(calls, b.callsWith(nil, catalog.EffectKinds())...)
	} else if takesProgram {
		return append(calls, b.callsWith(own, catalog.EffectKinds())...)
	}
	var more []catalog.EffectKind
	if e.Signalled(catalog.SignalPath) {
		if more = append(more, catalog.OutsideProject, catalog.Credentials); e.Category == catalog.Write {
			more = append(more, catalog.Persists)
		}
	}
	if e.Signalled(catalog.SignalURL) {
		more = append(more, catalog.PrivateAddress)
	}
	return append(calls, b.callsWith(own, more)...)
}

// callsWith returns calls that have one of the kinds of effect beside a tool's own:
// on a subject that no rule names, and on each subject of an exception.
func (b *Blocker) callsWith(own []catalog.Effect, kinds []catalog.EffectKind) (calls [][]catalog.Effect) {
	for _, kind := range kinds {
		subjects := []string{unnamed}
		for _, rule := range b.exceptions {
			if slices.Contains(rule.Effects, kind) {
				subjects = append(subjects, rule.Subjects...)
			}
		}
		for _, subject := range subjects {
			calls = append(calls, append(slices.Clone(own), catalog.Effect{Kind: kind, Subject: pathvalue.Expand(subject, anyHome)}))
		}
	}
	return calls
}
