package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// An Outcome is what becomes of a request. The zero value is Deny.
type Outcome int

// The outcomes.
const (
	Deny Outcome = iota
	Allow
	NeedsApproval
)

// String returns "deny", "allow" or "require_approval".
func (o Outcome) String() string {
	switch o {
	case Allow:
		return string(ActionAllow)
	case NeedsApproval:
		return string(ActionRequireApproval)
	}
	return string(ActionDeny)
}

// A Decision is a policy's answer. The zero value denies.
type Decision struct {
	Outcome Outcome
	// Rule names what decided, such as "hide", "deny_if[0]" or "all_tools.limits[1]".
	Rule string
	// Message tells the agent why a call is denied, or a person why it needs approval.
	Message string
	// Charges must be reserved, all or none, before an allowed call is sent. With
	// NeedsApproval they are what the call would cost. Decisions share them: do not modify them.
	Charges []Charge
	// Effects are what the call would do. They are read only if the policy has rules on effects.
	Effects []catalog.Effect
	// Causes are those of the effects for which the call is denied, or needs approval. They are empty if another kind of rule decided.
	Causes []catalog.Effect
}

func deny(rule, why string) Decision {
	return Decision{Rule: rule, Message: "Denied by policy (rule " + rule + "): " + why}
}

// A Call is a tools/call request, with what is known about its tool.
type Call struct {
	Tool      string
	Arguments Arguments
	// Definition is the tool as the server lists it now. If it is nil and
	// [Policy.NeedsDefinition] is true, the call is denied.
	Definition *Definition
	// Resolve follows links for "within". It is nil if the server is on another machine.
	Resolve Resolver
	// Home and Bases are for "roots" and "effects": the folder that the server takes "~" for, and those that it may take
	// a relative path from, its working folder first. Both are empty if the server is on another machine.
	Home  string
	Bases []string
	// ClientRoots are the folders that the client has told the server it works in.
	ClientRoots []string
	// Recorded, if set, stands in for reading the call's effects, as when only its record is left.
	Recorded []catalog.Effect
	// Trace is for Toolward's gateway. It holds what the agent has been shown; without it, that is nothing.
	Trace *flow.Trace
	// Approved says that a person has approved this very call.
	Approved bool
}

// find returns the entry for a tool, or else the rule that leaves it out.
func (p *Policy) find(tool string) (e *entry, rule string) {
	switch {
	case p == nil:
		return nil, RuleDefault
	case p.hidden[tool] || matchesAny(p.patterns, tool):
		return nil, RuleHide
	}
	return cmp.Or(p.named[tool], p.unnamed), RuleDefault
}

// Lists reports whether a tool, whose live definition has the given digest, belongs in tools/list.
func (p *Policy) Lists(tool string, digest catalog.Digest) bool {
	e, _ := p.find(tool)
	return e != nil && (e.pin == "" || e.pin == digest)
}

// NeedsDefinition reports whether a call of the tool can be allowed only with [Call.Definition] set.
func (p *Policy) NeedsDefinition(tool string) bool {
	e, _ := p.find(tool)
	return e != nil && e.action != ActionDeny && (e.pin != "" || e.validate || len(p.effects) > 0)
}

// Evaluate judges a call by all but the state of its counts, which is left to whoever reserves [Decision.Charges].
func (p *Policy) Evaluate(call Call) Decision {
	e, rule := p.find(call.Tool)
	if e == nil {
		return deny(rule, "the tool "+quote(call.Tool)+" is not available.")
	}
	if e == p.unnamed && !e.validate && p.namesTwinOf(call.Tool) {
		return deny(RuleDefault, "the policy spells the tool "+quote(call.Tool)+" in another letter case.")
	}
	if len(p.effects) > 0 && call.Definition == nil && e.action != ActionDeny {
		return deny(RuleDefinition, unlisted(call.Tool))
	}
	if rule, why := e.objection(&call); rule != "" {
		return deny(rule, why)
	}
	if why := p.outsideRoots(&call); why != "" {
		return deny(RuleRoots, why)
	}
	byEffects := p.judgeEffects(&call)
	if byEffects.Outcome == Deny {
		return byEffects
	}
	var d Decision
	if e.fixedPrice != nil {
		d = *e.fixedPrice
	} else {
		d = priceAll(e.limits, call.Arguments)
	}
	if d.Effects = byEffects.Effects; d.Outcome == Deny {
		return d
	}
	d.Rule = e.allowedBy
	if rule, why := e.question(&call); rule != "" {
		if d.Rule = rule; !call.Approved {
			d.Outcome, d.Message = NeedsApproval, "Needs approval (rule "+rule+"): "+why
			// One answer settles both, so the person has to hear of both.
			if chained := slices.DeleteFunc(byEffects.Causes, func(e catalog.Effect) bool { return e.Chain == "" }); len(chained) > 0 {
				d.Message += " It would also " + Describe(chained) + "."
			}
		}
	} else if byEffects.Outcome == NeedsApproval {
		if d.Rule = byEffects.Rule; !call.Approved {
			d.Outcome, d.Message, d.Causes = NeedsApproval, byEffects.Message, byEffects.Causes
		}
	}
	return d
}

// namesTwinOf reports whether the policy names a tool but for letter case. With
// no list to check a name against, a lenient server could run that tool unjudged.
func (p *Policy) namesTwinOf(tool string) bool {
	for name := range p.named {
		if sameLetters(name, tool) {
			return true
		}
	}
	for _, name := range p.doc.Hide {
		if sameLetters(name, tool) || strings.Contains(name, "*") && matches(strings.ToLower(name), strings.ToLower(tool)) {
			return true
		}
	}
	return false
}

// objection returns the first rule that denies a call, short of the limits.
func (e *entry) objection(call *Call) (rule, why string) {
	def := call.Definition
	switch {
	case e.action == ActionDeny:
		return RuleAction, cmp.Or(e.reason, "the tool "+quote(call.Tool)+" may not be called.")
	case (e.pin != "" || e.validate) && (def == nil || def.tool.Name != call.Tool):
		return RuleDefinition, unlisted(call.Tool)
	case e.pin != "" && e.pin != def.tool.Digest:
		return RulePin, "the definition of " + quote(call.Tool) + " has changed since it was pinned. A person must review the change."
	case call.Arguments.err != nil:
		return RuleArguments, fmt.Sprintf("the arguments cannot be read: %v.", call.Arguments.err)
	}
	for _, path := range e.reads {
		if found, read := path.twin(call.Arguments.object); found != "" {
			return RuleArguments, twinMessage(found, read)
		}
	}
	if e.validate {
		if rule, why = def.objection(call.Arguments); rule != "" {
			return rule, why
		}
	}
	if rule, why = firstAgainst(e.require, holds, call); rule != "" {
		return rule, why
	}
	return firstAgainst(e.denyIf, fails, call)
}

func unlisted(tool string) string {
	return "the server does not list the tool " + quote(tool) + ", or its list cannot be had, so the call cannot be checked."
}

func twinMessage(found, read string) string {
	return fmt.Sprintf("the argument %s differs from %s only in letter case, so the call can be read in two ways. Use %[2]s alone.", quote(found), quote(read))
}

// question returns the first rule that wants a person to approve a call.
func (e *entry) question(call *Call) (rule, why string) {
	if e.action == ActionRequireApproval {
		return RuleAction, cmp.Or(e.reason, "every call of "+quote(call.Tool)+" does.")
	}
	return firstAgainst(e.approveIf, fails, call)
}

// Resource judges reading, subscribing to, completing or listing the resource, or template, with this URI.
func (p *Policy) Resource(uri string) Decision { return p.ResourceFor(uri, false, Call{}) }

// resourceTool stands for reading a resource, where effects are concerned.
var resourceTool = NewDefinition(catalog.Tool{Name: "read_resource"})

// ResourceFor is [Policy.Resource] for a server that sees files as in a call; the call's tool and arguments do not count.
// A linked resource is the view of an allowed tool, or one that such a tool's result has linked to.
// Nobody is asked about a resource, so an effect that needs approval denies it.
func (p *Policy) ResourceFor(uri string, linked bool, call Call) Decision {
	d := p.namedResource(uri)
	if d.Outcome != Allow && linked && p != nil && p.doc.LinkedResources {
		d = Decision{Outcome: Allow, Rule: RuleLinked}
	}
	if d.Outcome != Allow {
		return d
	}
	if path, isPath := pathvalue.Read(uri, pathvalue.Unstated, call.Home); isPath && p.doc.Roots != nil && within(path, p.doc.Roots, &call).truth != holds {
		return deny(RuleRoots, "the resource "+quote(uri)+" is outside the allowed folders.")
	}
	call.Tool, call.Definition, call.Arguments = resourceTool.tool.Name, resourceTool, Arguments{object: map[string]any{"uri": uri}}
	if byEffects := p.judgeEffects(&call); byEffects.Outcome != Allow {
		if byEffects.Causes == nil {
			return byEffects
		}
		return deny(byEffects.Rule, "reading the resource would "+Describe(byEffects.Causes)+".")
	}
	return d
}

func (p *Policy) namedResource(uri string) Decision {
	if p == nil || p.doc.Resources == nil {
		return p.byDefault("resource", uri)
	}
	for _, allowed := range p.doc.Resources {
		if matches(allowed, uri) && (!strings.Contains(allowed, "*") || !climbs(uri)) {
			return Decision{Outcome: Allow, Rule: RuleResources}
		}
	}
	return deny(RuleResources, "the resource "+quote(uri)+" is not available.")
}

// Prompt judges getting, completing or listing a prompt.
func (p *Policy) Prompt(name string) Decision {
	if p == nil || p.doc.Prompts == nil {
		return p.byDefault("prompt", name)
	}
	if matchesAny(p.doc.Prompts, name) {
		return Decision{Outcome: Allow, Rule: RulePrompts}
	}
	return deny(RulePrompts, "the prompt "+quote(name)+" is not available.")
}

// Method judges a request of a kind that policies have no key for, and that
// the protocol does not need in order to work. It follows the default.
func (p *Policy) Method(method string) Decision { return p.byDefault("method", method) }

func (p *Policy) byDefault(kind, name string) Decision {
	if p != nil && p.doc.Default == ActionAllow {
		return Decision{Outcome: Allow, Rule: RuleDefault}
	}
	return deny(RuleDefault, "the "+kind+" "+quote(name)+" is not available.")
}
