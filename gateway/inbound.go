package gateway

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// An arrival is one message from a client, parsed or not.
type arrival struct {
	*jsonrpc.Message // nil if it could not be parsed
	params           params
	outline          jsonrpc.Outline
	err              error // why it is refused
	reply            replier
}

func parseArrival(data []byte, reply replier) arrival {
	m, err := jsonrpc.Parse(data)
	if err != nil {
		return arrival{outline: jsonrpc.Salvage(data), err: err, reply: reply}
	}
	a := arrival{Message: m, outline: jsonrpc.Outline{ID: m.ID, Method: m.Method}, reply: reply}
	switch {
	case m.IsResponse():
	case m.ID == "" && !strings.HasPrefix(m.Method, "notifications/"):
		a.params, _ = readParams(m) // for the record
		a.err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, `invalid request: this method needs an "id"`)
	default:
		a.params, a.err = readParams(m)
	}
	return a
}

// receive is the one way in. The requests among the arrivals take their path together, in order.
// With inline, it may wait for the server's response.
func (s *session) receive(from origin, arrivals []arrival, inline bool) {
	s.mu.Lock()
	s.token, s.lastUsed = from.token, time.Now()
	s.mu.Unlock()
	if s.routing != nil {
		s.routing.receive(from, arrivals, inline)
		return
	}
	calls := make([]*call, 0, len(arrivals))
	for i := range arrivals {
		a := &arrivals[i]
		u := s.upstreamFor(a)
		switch {
		case a.err != nil:
			s.gateway.refuse(from, s.label, a, ruleFor(a.err))
			if a.outline.IsResponse() && a.outline.ID != "" { // the server must not wait for it
				go u.notify(&transport.Outgoing{Data: jsonrpc.Failure(a.outline.ID, rpcError(a.err))})
			}
		case a.IsRequest():
			c := &call{Message: a.Message, origin: from, params: a.params, session: s, upstream: u, reply: a.reply, inline: inline || a.Method == methodInitialize}
			if rule, err := s.track(c); err != nil {
				a.err = err
				s.gateway.refuse(from, s.label, a, rule)
			} else {
				calls = append(calls, c)
			}
		default:
			s.advance(arrived, calls...)
			calls = calls[:0]
			s.pass(from, a, u)
		}
	}
	s.advance(arrived, calls...)
}

func ruleFor(err error) string {
	if _, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
		return audit.RuleSize
	} else if rpcError(err).Code == jsonrpc.CodeHeaderMismatch {
		return audit.RuleHeaders
	}
	return audit.RuleMalformed
}

// refuse answers an arrival with its error. With a rule, that is a decision, and is recorded.
func (g *Gateway) refuse(from origin, label string, a *arrival, rule string) {
	e := rpcError(a.err)
	if rule != "" {
		entry := g.server.newEntry(from.Caller, label, a.outline.Method, a.params)
		entry.Request = a.params.describe(a.outline.ID, from.front)
		entry.Decision, entry.Rule, entry.Message = audit.Denied, rule, e.Message
		g.record(entry)
	}
	id, status := a.outline.ID, http.StatusBadRequest
	if a.outline.IsResponse() {
		id = "" // it is the server's, and the client may have a request of its own under it
	}
	switch {
	case rule == audit.RuleSize:
		status = http.StatusRequestEntityTooLarge
	case rule == audit.RuleInFlight:
		status = http.StatusTooManyRequests
	case e.Code == jsonrpc.CodeMethodNotFound:
		status = http.StatusNotFound
	case rule == "":
		status = http.StatusServiceUnavailable
	}
	if a.Message != nil && id == "" && from.front == overStdio {
		a.reply.finish(nil, status) // over stdio, nothing answers a notification
		return
	}
	a.reply.finish(jsonrpc.Failure(id, e), status)
}

// record stores a denial. It stands even if it cannot be stored.
func (g *Gateway) record(entry *audit.Entry) {
	if err := g.config.Ledger.Admit(context.Background(), []*audit.Entry{entry}); err != nil {
		g.config.Log.Error("could not record a denial", "error", err)
	}
}

// maxRecordedText keeps a hostile name from filling the log.
const maxRecordedText = 1024

func clip(text string) string {
	if len(text) <= maxRecordedText {
		return text
	}
	return plain.Clip(text, maxRecordedText)
}

func (s *server) newEntry(caller Caller, label, method string, p params) *audit.Entry {
	e := &audit.Entry{Observe: caller.Observe, Serials: caller.Serials, Record: audit.Record{
		Organization: caller.Organization, Server: s.Server, Grant: caller.Grant,
		Method: clip(method), Policy: caller.Policy.Digest(),
	}}
	if p.era == transport.LegacyEra { // in the modern revision, a connection is no session
		e.Session = label
	}
	if p.treatment == byTool {
		e.Tool = clip(p.name)
	} else {
		e.Target = clip(p.name)
	}
	return e
}

// pass relays a notification or a response.
func (s *session) pass(from origin, a *arrival, u *upstream) {
	switch a.Method {
	case "":
		if s.questions.takeAnswer(a.Message) {
			a.reply.finish(nil, http.StatusAccepted)
			return
		}
		if s.noteRoots(a.Result); !s.answerPasses(from, a, u) {
			a.reply.finish(nil, http.StatusAccepted)
			return
		}
	case methodCancelled:
		s.mu.Lock()
		c := s.byID[jsonrpc.ID(rawjson.Get(a.Params, "requestId")).Key()]
		s.mu.Unlock()
		c.abandon(audit.Cancelled, nil, cancellationParams(a.Params))
		a.reply.finish(nil, http.StatusAccepted)
		return
	case methodInitialized, methodProgress, methodLog,
		methodRootsChanged, "notifications/tasks/status":
	default:
		if d := from.Policy.Method(a.Method); d.Outcome != policy.Allow && !from.Observe {
			a.err = &jsonrpc.Error{Code: codeDenied, Message: d.Message}
			s.gateway.refuse(from, s.label, a, d.Rule)
			return
		}
	}
	out := &transport.Outgoing{Data: a.Raw, Method: a.Method, Version: a.params.revision, Header: from.passedHeaders()}
	// Over stdio this goroutine reads for every call, so it waits only where order matters.
	if from.front != overStdio || u.local || a.Method == methodInitialized {
		u.notify(out)
	} else {
		go u.notify(out)
	}
	a.reply.finish(nil, http.StatusAccepted)
}

// cancellationParams keeps what cannot be mistaken for the id of another request.
func cancellationParams(params []byte) (kept []byte) {
	for _, name := range []string{"reason", "_meta"} {
		if value := rawjson.Get(params, name); value != nil {
			kept = rawjson.Set(kept, name, value)
		}
	}
	return kept
}
