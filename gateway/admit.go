package gateway

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

// admit records judged calls and reserves their charges, in one write.
// Only then does it forward those that pass, and answer the rest.
func (s *session) admit(calls []*call) {
	entries := make([]*audit.Entry, 0, len(calls))
	for _, c := range calls {
		if c.entry != nil {
			entries = append(entries, c.entry)
		}
	}
	var err error
	if len(entries) > 0 {
		if err = s.g.config.Ledger.Admit(context.Background(), entries); err != nil {
			s.g.config.Log.Error("calls are denied, because they cannot be recorded", "error", err)
		}
	}
	passing := calls[:0]
	for _, c := range calls {
		if c.entry != nil && err != nil && c.entry.Passes() {
			s.overrule(c, audit.Denial(audit.RuleStore, "the call could not be recorded in the audit log. Try again later."))
		}
		if c.entry == nil || c.entry.Passes() {
			passing = append(passing, c)
		} else {
			s.answerDenial(c)
		}
	}
	if len(passing) > 0 {
		s.forward(passing)
	}
}

// answerDenial gives a tool's caller a result, which clients show to the model, and others an error.
func (s *session) answerDenial(c *call) {
	rule := fmt.Appendf(nil, `{"rule":%s}`, jsonrpc.Quote(c.entry.Rule))
	switch {
	case c.refusal != nil:
		s.answer(c, jsonrpc.Failure(c.ID, c.refusal), statusFor(c.refusal))
	case c.treatment == byTool:
		result := fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true,"_meta":{"toolward/denial":%s}}`, jsonrpc.Quote(c.entry.Message), rule)
		if c.version != "" {
			result = jsonrpc.Set(result, "resultType", []byte(`"complete"`))
		}
		s.answer(c, jsonrpc.Result(c.ID, result), http.StatusOK)
	default:
		s.answer(c, jsonrpc.Failure(c.ID, &jsonrpc.Error{Code: codeDenied, Message: c.entry.Message, Data: rule}), http.StatusOK)
	}
}

func (s *session) forward(calls []*call) {
	conn, err := s.upstream()
	calls = s.markSent(calls)
	if pipe, ok := conn.(transport.Pipe); ok {
		messages := make([]*transport.Outgoing, len(calls))
		for i, c := range calls {
			messages[i] = s.outgoing(c)
		}
		err = pipe.SendAll(messages)
	} else if err == nil {
		for _, c := range calls {
			if c.inline {
				s.exchange(conn, c)
			} else {
				go s.exchange(conn, c)
			}
		}
	}
	if err != nil {
		for _, c := range calls {
			s.fail(c, err)
		}
	}
}

// markSent returns the calls that are still wanted, and gives back the charges of the others.
func (s *session) markSent(calls []*call) []*call {
	var wanted, gone []*call = calls[:0], nil
	now := time.Now()
	s.mu.Lock()
	for _, c := range calls {
		if s.calls[c.number] == c && s.ended == nil {
			c.sent, wanted = now, append(wanted, c)
		} else {
			gone = append(gone, c)
		}
	}
	s.mu.Unlock()
	for _, c := range gone {
		s.settle(c, audit.NotSent)
	}
	return wanted
}

func (s *session) exchange(conn transport.Conn, c *call) {
	if err := conn.Send(c.ctx, s.outgoing(c)); err != nil {
		s.fail(c, err)
	}
}

// outgoing is the message that was judged, under the gateway's id.
func (s *session) outgoing(c *call) *transport.Outgoing {
	id := jsonrpc.IntID(c.number)
	out := &transport.Outgoing{Data: c.WithID(id), ID: id, Method: c.Method, Version: c.version, Name: c.name, Header: c.mirrors}
	if out.Header == nil {
		out.Header = s.passedHeaders(c.header)
	}
	if s.sharesTokens() && c.progressToken != "" {
		out.Data = jsonrpc.SetPath(out.Data, []byte(id), "params", "_meta", "progressToken")
	}
	return out
}

// sharesTokens reports whether several clients' progress comes back on one stream.
func (s *session) sharesTokens() bool { return s.shared() && s.g.local() }
