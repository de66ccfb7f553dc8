package gateway

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

const (
	// questionPrefix begins the ids and the request states that belong to the gateway's questions.
	questionPrefix = "toolward-approval-"
	questionKey    = "toolward_approval"
	// maxQuestionArguments is the most that is put to a person in their client. They are never shown a part.
	maxQuestionArguments = 4000
	approverInClient     = "elicitation"
)

// An elicitation is the result of elicitation/create, or nil if the client failed to ask.
type elicitation []byte

func (e elicitation) answer() audit.Answer {
	action, _ := rawjson.String(rawjson.Get(e, "action"))
	if action == "accept" && string(rawjson.Get(e, "content", "approve")) == "true" {
		return audit.Answer{Status: audit.Approved, By: approverInClient}
	}
	return audit.Answer{Status: audit.Refused, By: approverInClient}
}

// canElicit reports whether a client with these capabilities shows forms, which is the default mode.
func canElicit(capabilities []byte) bool {
	modes := rawjson.Get(capabilities, "elicitation")
	return rawjson.IsObject(modes) && (rawjson.Get(modes, "form") != nil || rawjson.Get(modes, "url") == nil)
}

// form returns the params of the elicitation that asks for an approval, or nil if the client is not to be asked.
func (c *call) form(d policy.Decision) []byte {
	able, config := c.session.agreed().elicits, c.config()
	if c.era == transport.ModernEra {
		able = canElicit(rawjson.Get(c.meta, transport.MetaCapabilities))
	}
	tool, server, arguments := plain.Line(clip(c.name)), plain.Line(c.upstream.Server), plain.Text(string(c.shownArguments()))
	short := len(c.arguments) <= maxQuestionArguments
	var text, always string
	switch {
	case able && d.Causes != nil && (config.Elicit || config.ElicitEffects):
		if !short {
			arguments = fmt.Sprintf("Its arguments are too long to show here, at %s bytes.", plain.Number(len(c.arguments)))
		}
		text = fmt.Sprintf("Toolward: allow %s on %s to %s?\n\n%s", tool, server, c.conceal(policy.Describe(d.Causes)), arguments)
		request := policy.Call{Tool: c.name, Arguments: policy.ParseArguments(c.arguments)}
		if len(c.listed) == 1 {
			request.Definition = c.listed[0].Definition
		}
		exceptions, covered := policy.Exceptions(request, d.Causes)
		if c.secrets() != nil || !bytes.Equal(c.shownArguments(), c.arguments) { // a rule would quote a secret, or let every later one pass
			exceptions = nil
		}
		if c.exceptions = exceptions; c.exceptions != nil && config.Remember != nil {
			always = fmt.Sprintf(`,"always":{"type":"boolean","title":"Always for calls like this","description":%q,"default":false}`, covered)
		}
	case able && config.Elicit && short:
		text = fmt.Sprintf("Toolward: allow this call of %s on %s?\n\n%s\n\n%s", tool, server, arguments, d.Message)
	default:
		return nil
	}
	const schema = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve this call, once"}%s},"required":["approve"]}`
	return fmt.Appendf(nil, `{"message":%s,"requestedSchema":`+schema+`}`, rawjson.Quote(text), always)
}

// rememberExceptions writes the call's exceptions to the policy, if the person has approved it for always.
func (c *call) rememberExceptions(e elicitation) {
	if e.answer().Status != audit.Approved || string(rawjson.Get(e, "content", "always")) != "true" || c.exceptions == nil || c.config().Remember == nil {
		return
	}
	if err := c.config().Remember(c.exceptions); err != nil {
		c.config().Log.Error("the call is approved once only, since the policy could not be changed", "error", err)
	}
}

// questions are what a session has put to people.
type questions struct {
	held atomic.Int64 // calls that wait for approval
	open sync.Map     // from the key of an elicitation's id to the channel for its result
}

// elicit puts a form, if there is one, to a legacy client. Call retract when the answer is no longer needed.
func (c *call) elicit(form []byte) (answers <-chan elicitation, retract func()) {
	if form == nil {
		return nil, func() {}
	}
	return c.put(methodElicit, form)
}

// put is elicit for a request of any method.
func (c *call) put(method string, params []byte) (answers <-chan elicitation, retract func()) {
	id, inbox := jsonrpc.ID(rawjson.Quote(questionPrefix+rand.Text())), make(chan elicitation, 1)
	c.session.questions.open.Store(id.Key(), inbox)
	c.reply.send(jsonrpc.Request(id, method, params))
	return inbox, func() {
		if _, open := c.session.questions.open.LoadAndDelete(id.Key()); open {
			c.reply.send(jsonrpc.Request("", methodCancelled, rawjson.Set(nil, "requestId", []byte(id))))
		}
	}
}

// takeAnswer reports whether a client's response is to one of the gateway's questions, and so not for the server.
func (q *questions) takeAnswer(m *jsonrpc.Message) bool {
	if inbox, open := q.open.LoadAndDelete(m.ID.Key()); open {
		inbox.(chan elicitation) <- m.Result
	}
	return isQuestionState([]byte(m.ID))
}

func isQuestionState(value []byte) bool {
	text, _ := rawjson.String(value)
	return strings.HasPrefix(text, questionPrefix)
}

// askByRetry puts a question to a modern client, which answers by repeating the call.
func (c *call) askByRetry(question []byte, expires time.Time) {
	state := rawjson.Quote(questionPrefix + rand.Text())
	c.upstream.tickets.add(c.ticketKey(state), ticket{expires: expires, question: true, exceptions: c.exceptions, effects: c.entry.Effects, chain: c.entry.Chain})
	result := fmt.Appendf(nil, `{"resultType":"input_required","requestState":%s,"inputRequests":{%q:{"method":"elicitation/create","params":%s}}}`,
		state, questionKey, question)
	c.answer(jsonrpc.Result(c.ID, result), http.StatusOK)
}

// takeRetriedAnswer takes the answer out of a repeated call, and reports whether it approves.
func (c *call) takeRetriedAnswer(t ticket) bool {
	result := elicitation(rawjson.Get(c.inputResponses, questionKey))
	answer := result.answer()
	if !t.question {
		c.overrule(audit.Denial(audit.RuleApproval, "this approval has expired, was used already, or is for another call."))
		return false
	} else if answer.Status != audit.Approved {
		c.entry.Approver, c.entry.Effects, c.entry.Chain = answer.By, t.effects, t.chain
		c.overrule(c.unapproved("", answer))
		return false
	}
	c.exceptions = t.exceptions
	c.rememberExceptions(result)
	c.approver, c.inputResponses, c.requestState = answer.By, nil, nil
	c.Raw = rawjson.Set(c.Raw, "params", rawjson.Without(c.Params, "inputResponses", "requestState"))
	return true
}
