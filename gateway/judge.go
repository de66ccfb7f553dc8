package gateway

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/policy"
)

// Bounds on what one record keeps of a call's arguments.
const (
	maxRecordedNames  = 100
	maxRecordedValues = 64 << 10
)

// judge decides about c, and reports whether it is ready to be admitted.
// If not, it waits for the tool list or for a person, and is resumed from there.
func (s *session) judge(c *call) (ready bool) {
	var d policy.Decision
	switch c.treatment {
	case unjudged:
		return true
	case byTool:
		listed, known := s.lookUp(c)
		return known && s.judgeTool(c, listed, nil)
	case byResource:
		d = c.Policy.Resource(c.name)
	case byPrompt:
		d = c.Policy.Prompt(c.name)
	case bySubscription:
		if len(c.resources) == 0 {
			return true
		}
		for _, c.name = range c.resources {
			if d = c.Policy.Resource(c.name); d.Outcome != policy.Allow {
				break
			}
		}
	case byTask:
		if s.g.ownsTask(c.owner(), c.name) {
			return true
		}
		s.overrule(c, audit.Denial(audit.RuleTask, "this task was not started through this grant."))
		return true
	default:
		d = c.Policy.Method(c.Method)
	}
	c.entry = s.g.newEntry(c.Caller, s.label, c.Method, c.params)
	if c.entry.Decide(d); c.entry.Passes() && c.treatment != byDefault {
		s.readsOwnFiles(c)
	}
	return true
}

// overrule denies a call for a reason that is not the policy's, and that observe mode does not lift.
func (s *session) overrule(c *call, d policy.Decision) {
	if c.entry == nil {
		c.entry = s.g.newEntry(c.Caller, s.label, c.Method, c.params)
	}
	c.entry.Observe = false
	c.entry.Decide(d)
}

// judgeTool is judge for a tool call, given the definitions listed under its name, or why there are none.
func (s *session) judgeTool(c *call, listed []*definition, listErr error) (ready bool) {
	arguments := policy.ParseArguments(c.arguments)
	s.describe(c, arguments, listed)
	if err := c.mirror(listed, listErr); err != nil {
		c.refusal = err
		s.overrule(c, policy.Decision{Rule: audit.RuleHeaders, Message: err.Message})
		return true
	}
	if s.touchesOwnFiles(c, arguments, listed) || !s.redeem(c) {
		return true
	}
	d := s.evaluate(c, arguments, listed)
	if listErr != nil && d.Rule == policy.RuleDefinition {
		d.Message += " " + rpcError(listErr).Message
	} else if d.Rule == policy.RuleDefinition { // the protocol has its own error for a tool that does not exist
		c.refusal = jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "unknown tool %.200q: the server does not list it", c.name)
	}
	if c.round > 0 {
		d.Charges = nil
	}
	c.entry.Approver = c.approver
	if d.Outcome == policy.NeedsApproval && !c.Observe {
		return !s.hold(c, d)
	}
	c.entry.Decide(d)
	return true
}

// evaluate takes the strictest decision, should the server list several tools under one name.
func (s *session) evaluate(c *call, arguments policy.Arguments, listed []*definition) (d policy.Decision) {
	request := policy.Call{Tool: c.name, Arguments: arguments, Resolve: s.g.config.Resolve, Home: s.g.config.Home, Bases: s.g.config.Bases, Approved: c.approver != ""}
	if len(listed) == 0 {
		return c.Policy.Evaluate(request)
	}
	withheld := s.g.withheldTools(c.Policy, listed)
	for _, def := range listed {
		if why := withheld[def.digest]; why != "" {
			return audit.Denial(audit.RuleReview, why)
		}
		def.warnOnce(s.g.config.Log)
		request.Definition = def.Definition
		if d = c.Policy.Evaluate(request); d.Outcome == policy.Deny {
			break
		}
	}
	return d
}

func (s *session) describe(c *call, arguments policy.Arguments, listed []*definition) {
	e := s.g.newEntry(c.Caller, s.label, c.Method, c.params)
	names := arguments.Names()
	e.ArgumentNames = slices.Clone(names[:min(len(names), maxRecordedNames)])
	for i, name := range e.ArgumentNames {
		e.ArgumentNames[i] = clip(name)
	}
	e.ArgumentsDigest = digest(c.arguments)
	if len(listed) > 0 {
		e.ToolDigest = string(listed[0].digest)
	}
	if s.g.config.RecordValues && len(c.arguments) <= maxRecordedValues {
		if e.Arguments = bytes.Clone(c.arguments); jsonrpc.IsNull(c.arguments) {
			e.Arguments = []byte("{}")
		}
	}
	c.entry = e
}

// resume goes on with calls that have waited, judging them by the grant and policy of this moment.
func (s *session) resume(calls []*call, judge func(*call) bool) {
	var ready []*call
	for _, c := range calls {
		c.inline = false
		caller, err := s.g.config.Authenticate(context.Background(), c.token)
		if err == nil && caller.owner() != c.owner() {
			err = ErrUnauthenticated
		}
		if errors.Is(err, ErrUnauthenticated) {
			s.overrule(c, audit.Denial(audit.RuleGrant, "this grant is no longer valid."))
		} else if err != nil {
			s.overrule(c, audit.Denial(audit.RuleGrant, "this grant could not be checked."))
		} else if c.Caller = caller; !judge(c) {
			continue
		}
		ready = append(ready, c)
	}
	s.admit(ready)
}
