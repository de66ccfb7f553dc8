package gateway

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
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
	action, _ := jsonrpc.String(jsonrpc.Get(e, "action"))
	if action == "accept" && string(jsonrpc.Get(e, "content", "approve")) == "true" {
		return audit.Answer{Status: audit.Approved, By: approverInClient}
	}
	return audit.Answer{Status: audit.Refused, By: approverInClient}
}

// canElicit reports whether a client with these capabilities shows forms, which is the default mode.
func canElicit(capabilities []byte) bool {
	modes := jsonrpc.Get(capabilities, "elicitation")
	return jsonrpc.IsObject(modes) && (jsonrpc.Get(modes, "form") != nil || jsonrpc.Get(modes, "url") == nil)
}

// question returns the params of the elicitation that asks for an approval, or nil if the client is not to be asked.
func (s *session) question(c *call, a audit.Approval) []byte {
	able := s.agreed().elicits
	if c.version != "" {
		able = canElicit(jsonrpc.Get(c.meta, transport.MetaCapabilities))
	}
	if !s.g.config.Elicit || !able || len(a.Arguments) > maxQuestionArguments {
		return nil
	}
	text := fmt.Sprintf("Toolward: allow this call of %s on %s?\n\n%s\n\n%s", plain.Line(a.Tool), plain.Line(a.Server), plain.Text(string(a.Arguments)), a.Reason)
	const form = `{"type":"object","properties":{"approve":{"type":"boolean","title":"Approve this call"}},"required":["approve"]}`
	return fmt.Appendf(nil, `{"message":%s,"requestedSchema":%s}`, jsonrpc.Quote(text), form)
}

// elicit puts a question, if there is one, to a legacy client. Call retract when the answer is no longer needed.
func (s *session) elicit(c *call, question []byte) (answers <-chan elicitation, retract func()) {
	if question == nil {
		return nil, func() {}
	}
	id, inbox := jsonrpc.ID(jsonrpc.Quote(questionPrefix+rand.Text())), make(chan elicitation, 1)
	s.mu.Lock()
	s.questions[id.Key()] = inbox
	s.mu.Unlock()
	c.reply.send(jsonrpc.Request(id, "elicitation/create", question))
	return inbox, func() {
		if s.takeQuestion(id) != nil {
			c.reply.send(jsonrpc.Request("", "notifications/cancelled", jsonrpc.Set(nil, "requestId", []byte(id))))
		}
	}
}

func (s *session) takeQuestion(id jsonrpc.ID) chan<- elicitation {
	s.mu.Lock()
	defer s.mu.Unlock()
	inbox := s.questions[id.Key()]
	delete(s.questions, id.Key())
	return inbox
}

// takeAnswer reports whether a client's response is to one of the gateway's questions, and so not for the server.
func (s *session) takeAnswer(m *jsonrpc.Message) bool {
	if inbox := s.takeQuestion(m.ID); inbox != nil {
		inbox <- m.Result
	}
	return isQuestionState([]byte(m.ID))
}

func isQuestionState(value []byte) bool {
	text, _ := jsonrpc.String(value)
	return strings.HasPrefix(text, questionPrefix)
}

// askByRetry puts a question to a modern client, which answers by repeating the call.
func (s *session) askByRetry(c *call, question []byte, expires time.Time) {
	state := jsonrpc.Quote(questionPrefix + rand.Text())
	s.g.tickets.add(c.ticketKey(state), ticket{expires: expires, question: true})
	result := fmt.Appendf(nil, `{"resultType":"input_required","requestState":%s,"inputRequests":{%q:{"method":"elicitation/create","params":%s}}}`,
		state, questionKey, question)
	s.answer(c, jsonrpc.Result(c.ID, result), http.StatusOK)
}

// takeRetriedAnswer takes the answer out of a repeated call, and reports whether it approves.
func (s *session) takeRetriedAnswer(c *call, asked bool) bool {
	answer := elicitation(jsonrpc.Get(c.inputResponses, questionKey)).answer()
	if !asked {
		s.overrule(c, audit.Denial(audit.RuleApproval, "this approval has expired, was used already, or is for another call."))
		return false
	} else if answer.Status != audit.Approved {
		c.entry.Approver = answer.By
		s.overrule(c, s.refusal("", answer))
		return false
	}
	c.approver, c.inputResponses, c.requestState = answer.By, nil, nil
	c.Raw = jsonrpc.Set(c.Raw, "params", jsonrpc.Without(c.Params, "inputResponses", "requestState"))
	return true
}
