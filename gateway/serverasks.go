package gateway

import (
	"bytes"
	"context"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// A server's own requests are a way into the agent's context, and the answers to them are a way out.

const (
	methodSample = "sampling/createMessage"
	methodElicit = "elicitation/create"
	methodLog    = "notifications/message"
)

// screen masks and remembers a request for sampling or input, and masks a message of the log or of progress. It reports false if that must not reach the client.
func (u *upstream) screen(in *transport.Incoming) bool {
	g := u.session.gateway
	notice := in.Method == methodLog || in.Method == methodProgress && rawjson.Get(in.Params, "message") != nil
	if in.Method != methodSample && in.Method != methodElicit && !notice || g.config.Memory == nil {
		return true
	}
	caller, err := u.session.authenticate(context.Background(), u.session.lastToken())
	if err == nil && !caller.Policy.FollowsData() {
		return true
	}
	if err == nil {
		trace := flow.Trace{Key: g.mind(caller).Key, Server: u.Server}
		masked, source := trace.ReadUnasked("a request for "+in.Method, caller.Policy.FlowSettings(in.Method), in.Params)
		if notice || source == nil || g.store(caller, []*flow.Source{source}) { // clients do not show notices to the model
			if masked = confineSampling(masked); !caller.Observe && !bytes.Equal(masked, in.Params) {
				in.Params, in.Raw = masked, rawjson.Set(in.Raw, "params", masked)
			}
			return true
		}
	}
	if in.ID != "" {
		go u.notify(&transport.Outgoing{Data: jsonrpc.Failure(in.ID, jsonrpc.Errorf(codeDenied, "Toolward: the request could not be recorded. Try again later."))})
	}
	return false
}

// confineSampling keeps a request for sampling from drawing on what other servers have shown the agent.
func confineSampling(message []byte) []byte {
	if !bytes.Contains(message, []byte("includeContext")) && !bytes.Contains(message, []byte(`\u00`)) {
		return message
	}
	return rawjson.MapStrings(message, func(key string, quoted []byte) []byte {
		if text, _ := rawjson.String(quoted); key == "includeContext" && text == "allServers" {
			return []byte(`"thisServer"`)
		}
		return nil
	})
}

// judgeAnswer denies an answer to the server that holds a secret, or private data from another server. Nobody is asked,
// since a question would come on top of the server's own.
func judgeAnswer(trace *flow.Trace, answer []byte) policy.Decision {
	if effects := trace.Answer(answer); effects != nil {
		return policy.Decision{Rule: policy.RuleFlow, Effects: effects, Message: "Denied by policy (rule flow): the answer would " + policy.Describe(effects) + "."}
	}
	return policy.Decision{Outcome: policy.Allow}
}

// answerPasses judges a legacy client's response to the server, and records a denial. If that stands, the server gets an error instead.
func (s *session) answerPasses(from origin, a *arrival, u *upstream) bool {
	g := s.gateway
	mind := g.mind(from.Caller)
	if mind == nil || !from.Policy.FollowsData() || rawjson.Get(a.Result, "content") == nil {
		return true
	}
	trace := g.newTrace(mind)
	d := judgeAnswer(trace, a.Result)
	if d.Outcome == policy.Allow {
		return true
	}
	entry := u.newEntry(from.Caller, s.label, "response", params{})
	entry.Request.Piped = from.front == overStdio
	entry.Effects, entry.Chain = kindsOf(d.Effects), trace.Chain()
	entry.Decide(d)
	if g.record(entry); !entry.Passes() {
		go u.notify(&transport.Outgoing{Data: jsonrpc.Failure(a.ID, &jsonrpc.Error{Code: codeDenied, Message: audit.Denial(d.Rule, "the answer was withheld.").Message})})
	}
	return entry.Passes()
}

// judgeInput judges what a modern client answers the server's requests with.
func (c *call) judgeInput() {
	if c.trace == nil || c.entry == nil || c.entry.Decision != audit.Allowed && c.question == nil {
		return
	}
	input := c.inputResponses
	if c.treatment != byTool {
		input = rawjson.Get(c.Params, "inputResponses")
	}
	if input == nil {
		return
	}
	trace := &flow.Trace{Memory: c.trace.Memory, Key: c.trace.Key, Server: c.trace.Server}
	if d := judgeAnswer(trace, input); d.Outcome != policy.Allow {
		c.question, c.told = nil, ""
		c.entry.Effects, c.entry.Chain = append(c.entry.Effects, kindsOf(d.Effects)...), trace.Chain()
		c.entry.Decide(d)
	}
}
