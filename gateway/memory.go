package gateway

import (
	"bytes"
	"context"
	"slices"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// mind returns what is kept for a caller's agent, or nil if the gateway keeps no memory.
func (g *Gateway) mind(c Caller) *flow.Mind {
	if g.config.Memory == nil {
		return nil
	}
	return g.config.Memory.Of(flow.Agent{Organization: c.Organization, Name: c.Agent})
}

// newTrace returns a trace with all that a caller's agent has been shown until now, through any gateway.
func (g *Gateway) newTrace(mind *flow.Mind) *flow.Trace {
	ctx, cancel := g.storeContext()
	defer cancel()
	memory, err := mind.Recall(ctx)
	if err != nil {
		g.config.Log.Error("the worst is assumed of what the agent has been shown", "error", err)
	}
	return &flow.Trace{Memory: memory, Key: mind.Key, Server: g.config.Server}
}

func (g *Gateway) storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), storeTimeout)
}

// recall gives a trace to each call whose policy follows data. Calls that arrive together share one reading of the memory.
func (g *Gateway) recall(calls []*call) {
	var shared *flow.Trace
	var of *flow.Mind
	for _, c := range calls {
		if c.trace = nil; c.treatment == unjudged || !c.Policy.FollowsData() {
			continue
		}
		if mind := g.mind(c.Caller); mind != nil {
			if mind != of {
				shared, of = g.newTrace(mind), mind
			}
			c.trace = &flow.Trace{Memory: shared.Memory, Key: shared.Key, Server: shared.Server, Revealed: c.revealed}
		}
	}
}

// unmask puts the secrets back in a call, so that it is judged as the server will get it. If it cannot, it denies the call and reports false.
func (c *call) unmask() bool {
	if c.trace == nil && c.Policy.FollowsData() {
		c.overrule(audit.Denial(audit.RuleStore, "the policy follows data, and this gateway has no memory to do that with. Its log says why."))
		return false
	} else if c.unmasked || c.treatment != byTool {
		return true
	}
	c.unmasked = true
	if c.config().Memory == nil || !secret.MayHoldMask(string(c.arguments)) {
		return true
	}
	var damaged error
	key := c.session.gateway.mind(c.Caller).Key
	restore := func(text string) string {
		restored, values, err := key.Unmask(text)
		if c.revealed = append(c.revealed, values...); err != nil {
			damaged = err
		}
		return restored
	}
	restored := rawjson.MapStrings(rawjson.MapKeys(c.arguments, secret.MinKey, restore), func(_ string, quoted []byte) []byte {
		text, _ := rawjson.String(quoted)
		if restored := restore(text); restored != text {
			return rawjson.Quote(restored)
		}
		return nil
	})
	switch {
	case c.trace == nil && c.revealed == nil:
	case c.trace == nil:
		c.overrule(audit.Denial(audit.RuleMask, "the call holds a masked secret, and this server's policy does not follow data, so the mask cannot be undone here."))
		return false
	case damaged != nil:
		c.overrule(audit.Denial(audit.RuleMask, damaged.Error()+", so its value would be lost. Copy each mask whole, up to its last underscore."))
		return false
	default:
		c.arguments, c.trace.Revealed = restored, c.revealed
		c.Params = rawjson.Set(c.Params, "arguments", restored)
		c.Raw = rawjson.Set(c.Raw, "params", c.Params)
	}
	return true
}

// secrets returns those that the call is known to carry.
func (c *call) secrets() []string {
	if c.trace == nil {
		return c.revealed
	}
	return c.trace.Secrets()
}

// conceal takes the secrets out of a text that quotes the call, for the log or a question.
func (c *call) conceal(text string) string { return secret.Conceal(text, c.secrets()) }

// shownArguments returns the arguments without their secrets, for the log or a question.
func (c *call) shownArguments() []byte {
	return bytes.Clone(secret.ConcealJSON(c.arguments, c.secrets()))
}

// remember masks the secrets in the responses to calls, and stores what they show before any of them is delivered.
// A response that cannot be remembered is withheld, since a later call could not be judged by it.
func (g *Gateway) remember(calls []*call) {
	var sources []*flow.Source
	var waiting []*call
	for i, c := range calls {
		if source := c.readForMemory(); source != nil {
			sources, waiting = append(sources, source), append(waiting, c)
		}
		if sources == nil || i+1 < len(calls) && calls[i+1].Agent == c.Agent {
			continue
		}
		if !g.store(c.Caller, sources) {
			for _, c := range waiting {
				c.response = jsonrpc.Failure(c.ID, jsonrpc.Errorf(codeDenied, "Toolward: the call has run, but its result is withheld, because it could not be recorded."))
			}
		}
		sources, waiting = nil, nil
	}
}

// store reports whether sources are now in the memory of a caller's agent.
func (g *Gateway) store(c Caller, sources []*flow.Source) bool {
	ctx, cancel := g.storeContext()
	defer cancel()
	err := g.mind(c).Record(ctx, slices.Clip(sources))
	if err != nil {
		g.config.Log.Error("what a server sent is withheld, because it cannot be recorded", "error", err)
	}
	return err == nil
}

// readForMemory masks a call's result or error, and returns what is to be remembered of it, if anything.
func (c *call) readForMemory() (source *flow.Source) {
	if c.trace == nil {
		return nil
	}
	member, message := "result", c.result
	if message == nil {
		member, message = "error", rawjson.Get(c.response, "error")
	}
	var masked []byte
	if c.trace.Followed() {
		masked, source = c.trace.Read(message)
	} else {
		masked, source = c.trace.ReadUnasked("a result of "+c.Method, c.Policy.FlowSettings(c.Method), message)
	}
	if masked = confineSampling(masked); !c.Observe && !bytes.Equal(masked, message) {
		c.response = rawjson.Set(c.response, member, masked)
	}
	return source
}
