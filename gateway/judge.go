package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// Bounds on what one record keeps of a call's arguments.
const (
	maxRecordedNames  = 100
	maxRecordedValues = 64 << 10
)

// judge gives c its entry and decision, or leaves it a question for a person. A request that needs no decision gets no entry.
func (c *call) judge() {
	if c.treatment == unjudged || !c.unmask() {
		return
	}
	var d policy.Decision
	switch c.treatment {
	case byTool:
		c.judgeTool()
		return
	case byTask:
		if !c.ownsTask(c.name) {
			c.overrule(audit.Denial(audit.RuleTask, "this task was not started through this grant."))
		}
		return
	case byResource:
		d = c.judgeResource(c.name)
	case byPrompt:
		d = c.Policy.Prompt(c.name)
	case bySubscription:
		if len(c.resources) == 0 {
			return
		}
		for _, c.name = range c.resources {
			if d = c.judgeResource(c.name); d.Outcome != policy.Allow {
				break
			}
		}
	default:
		d = c.Policy.Method(c.Method)
	}
	c.newEntry()
	c.entry.Decide(d)
	if c.entry.Passes() && c.treatment != byDefault {
		c.touchesOwnFiles(c.readArguments())
	}
}

func (c *call) judgeTool() {
	arguments := policy.ParseArguments(c.arguments)
	c.newEntry()
	c.recordArguments(arguments)
	if c.refusal = c.mirror(); c.refusal != nil {
		c.overrule(policy.Decision{Rule: audit.RuleHeaders, Message: c.refusal.Message})
		return
	}
	if c.touchesOwnFiles(arguments) || !c.redeemTicket() {
		return
	}
	d := c.evaluate(arguments)
	if d.Rule == policy.RuleDefinition && c.listErr != nil {
		d.Message += " " + rpcError(c.listErr).Message
	} else if d.Rule == policy.RuleDefinition { // the protocol has its own error for a tool that does not exist
		c.refusal = jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "unknown tool %.200q: the server does not list it", c.name)
	}
	if c.round > 0 {
		d.Charges = nil
	}
	c.entry.Approver = c.approver
	c.entry.Effects = kindsOf(d.Effects)
	question := d // the person is shown the arguments anyway
	if c.told = ""; d.Causes != nil && !c.upstream.RecordValues {
		c.told, d.Message = d.Message, withoutSubjects(d)
	}
	if c.entry.Decide(d); c.revealed != nil {
		c.entry.Observe, c.entry.Observed = false, false // another gateway has masked these, and that one does not only observe
	}
	if d.Outcome == policy.NeedsApproval && !c.entry.Observe {
		c.question, c.told = new(question), ""
	}
}

func kindsOf(effects []catalog.Effect) []catalog.EffectKind {
	if effects == nil {
		return nil
	}
	return slices.DeleteFunc(catalog.EveryEffect(), func(kind catalog.EffectKind) bool {
		return !slices.ContainsFunc(effects, func(e catalog.Effect) bool { return e.Kind == kind })
	})
}

// withoutSubjects returns a decision's message without the words that it quotes from the arguments, which may hold a secret.
func withoutSubjects(d policy.Decision) string {
	var phrases []string
	for _, kind := range kindsOf(d.Causes) {
		phrases = append(phrases, kind.Phrase())
	}
	return strings.Replace(d.Message, policy.Describe(d.Causes), strings.Join(phrases, " and "), 1)
}

// evaluate takes the strictest decision, should the server list several tools under one name.
func (c *call) evaluate(arguments policy.Arguments) (d policy.Decision) {
	u := c.upstream
	request := c.scene()
	request.Tool, request.Arguments, request.Approved = c.name, arguments, c.approver != ""
	if len(c.listed) == 0 {
		return c.Policy.Evaluate(request)
	}
	withheld := u.withheldTools(c.Policy, c.listed)
	for _, def := range c.listed {
		if why := withheld[def.digest]; why != "" {
			return audit.Denial(audit.RuleReview, why)
		}
		def.warnOnce(u.log)
		request.Definition = def.Definition
		if d = c.Policy.Evaluate(request); d.Outcome == policy.Deny {
			break
		}
	}
	return d
}

// overrule denies a call for a reason that is not the policy's, and that observe mode does not lift.
func (c *call) overrule(d policy.Decision) {
	if c.entry == nil {
		c.newEntry()
	}
	c.entry.Observe = false
	c.entry.Decide(d)
}

func (c *call) newEntry() {
	c.entry = c.upstream.newEntry(c.Caller, c.session.label, c.Method, c.params)
	c.entry.Request = c.describe(c.ID, c.front)
	if c.revision == "" {
		c.entry.Request.Revision = c.session.agreed().version
	}
	if c.session.front == routed { // the client's revision decides, not the server's
		c.entry.Session = c.session.label
	}
}

func (c *call) recordArguments(arguments policy.Arguments) {
	e, names := c.entry, arguments.Names()
	e.ArgumentNames = slices.Clone(names[:min(len(names), maxRecordedNames)])
	for i, name := range e.ArgumentNames {
		e.ArgumentNames[i] = clip(name)
	}
	e.ArgumentsDigest = digest(c.arguments)
	if len(c.listed) > 0 {
		e.ToolDigest = string(c.listed[0].digest)
	}
}

// concealRecord completes a judged call's entry with its values and its chain, and takes the secrets out of all that will be shown.
func (c *call) concealRecord() {
	e := c.entry
	if e == nil {
		return
	}
	if c.upstream.RecordValues && c.treatment == byTool && len(c.arguments) <= maxRecordedValues {
		if e.Arguments = c.shownArguments(); rawjson.IsNull(c.arguments) {
			e.Arguments = []byte("{}")
		}
	}
	if c.trace != nil && e.Chain == "" {
		e.Chain = c.trace.Chain()
	}
	e.Chain, e.Message, e.Target, c.told = clip(c.conceal(e.Chain)), c.conceal(e.Message), c.conceal(e.Target), c.conceal(c.told)
	for i, name := range e.ArgumentNames {
		if len(name) >= secret.MinKey {
			e.ArgumentNames[i] = c.conceal(name)
		}
	}
	if c.question != nil {
		c.question.Message = c.conceal(c.question.Message)
	}
}

// reauthenticate gives a call that has waited its caller's present policy. If the grant is no longer good, it denies the call and reports false.
func (c *call) reauthenticate() bool {
	caller, err := c.session.authenticate(context.Background(), c.token)
	switch {
	case errors.Is(err, ErrUnauthenticated), err == nil && caller.owner() != c.owner():
		c.overrule(audit.Denial(audit.RuleGrant, "this grant is no longer valid."))
	case err != nil:
		c.overrule(audit.Denial(audit.RuleGrant, "this grant could not be checked."))
	default:
		c.Caller = caller
		return true
	}
	return false
}
