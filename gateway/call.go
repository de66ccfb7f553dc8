package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

// An origin is who sent a message, and how.
type origin struct {
	Caller
	token  string
	header http.Header // nil over stdio
}

// A call is a request from a client, or one of the gateway's own, from arrival to response.
// Until it is forwarded, one goroutine at a time works on it; any may end it.
type call struct {
	*jsonrpc.Message
	origin
	params
	reply    replier
	internal bool // the gateway's own
	inline   bool // the goroutine that forwards it may wait for the response

	number int64 // its id upstream
	ctx    context.Context
	cancel context.CancelFunc // called if it ends without a response
	held   atomic.Bool        // it waits for approval
	epoch  int                // of the session's tool cache, on arrival

	entry    *audit.Entry // nil for a request that passes unjudged
	mirrors  http.Header
	approver string // who approved it
	round    int    // how many input_required results led to it for free
	refusal  *jsonrpc.Error

	sent time.Time // guarded by the session's lock; once it is set, nothing above changes
}

// register counts c as in flight. If it cannot, it returns the rule that is in the way.
func (s *session) register(c *call) (rule string, err error) {
	key := c.ID.Key()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch limit := s.g.config.MaxInFlight; {
	case s.ended != nil:
		return "", s.ended
	case c.internal:
		s.own++
	case s.g.draining.Load():
		return "", errShutdown
	case len(s.calls)-s.own >= limit:
		return audit.RuleInFlight, jsonrpc.Errorf(codeLimit, "Toolward: the limit of %d requests in flight has been reached.", limit)
	case s.byID[key] != nil:
		return audit.RuleMalformed, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: another request with this id is still in flight")
	case !s.shared():
		s.byID[key] = c
	}
	s.last++
	c.number, c.epoch = s.last, s.tools.epoch
	c.ctx, c.cancel = context.WithCancel(context.Background())
	s.calls[c.number] = c
	return "", nil
}

// find returns the call that the upstream knows by id, or nil.
func (s *session) find(id jsonrpc.ID) *call {
	n, ok := id.Int()
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.calls[n]; c != nil && !c.sent.IsZero() {
		return c
	}
	return nil
}

// claim takes c out of flight. Only the one caller that gets ok may answer it.
func (s *session) claim(c *call) (sent, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c == nil || s.calls[c.number] != c {
		return false, false
	}
	delete(s.calls, c.number)
	if c.internal {
		s.own--
	} else {
		delete(s.byID, c.ID.Key())
	}
	return !c.sent.IsZero(), true
}

// answer ends a call that was never forwarded.
func (s *session) answer(c *call, response []byte, status int) {
	if _, ok := s.claim(c); ok {
		c.reply.finish(response, status)
	}
}

// fail ends a call because of trouble with the upstream or the session. c may be nil.
func (s *session) fail(c *call, err error) {
	outcome := audit.Lost
	if errors.Is(err, transport.ErrNotSent) {
		outcome = audit.NotSent
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok && status.Status == http.StatusUnauthorized && s.g.config.SignInHint != "" {
		err = fmt.Errorf("%w; %s", err, s.g.config.SignInHint)
	}
	if exit, ok := errors.AsType[*transport.ExitError](err); ok {
		s.fatalExit.Store(exit)
	}
	s.end(c, outcome, rpcError(err))
}

// abandon stops waiting for a call, and tells the upstream. Without an error the client gets no response.
func (s *session) abandon(c *call, outcome audit.Outcome, e *jsonrpc.Error) {
	s.withdraw(c, outcome, e, nil)
}

// withdraw is abandon with the params of the client's own cancellation.
func (s *session) withdraw(c *call, outcome audit.Outcome, e *jsonrpc.Error, params []byte) {
	// For a modern server over HTTP, breaking the exchange off is the cancellation.
	if s.end(c, outcome, e) && (c.version == "" || s.g.local()) {
		const method = "notifications/cancelled"
		params = jsonrpc.Set(params, "requestId", []byte(jsonrpc.IntID(c.number)))
		go s.notify(&transport.Outgoing{Data: jsonrpc.Request("", method, params), Method: method})
	}
}

// end finishes a call that has no response from the upstream, and reports whether it had been sent.
func (s *session) end(c *call, outcome audit.Outcome, e *jsonrpc.Error) (sent bool) {
	sent, ok := s.claim(c)
	if !ok {
		return false
	}
	if sent {
		s.settle(c, outcome)
	}
	var response []byte
	if e != nil {
		if sent && outcome != audit.NotSent && c.treatment == byTool {
			e = mayHaveRun(e)
		}
		response = jsonrpc.Failure(c.ID, e)
	}
	c.cancel()
	c.reply.finish(response, http.StatusOK)
	return sent
}

func (s *session) settle(c *call, outcome audit.Outcome) {
	if c.entry == nil {
		return
	}
	c.entry.Outcome = outcome
	if outcome != audit.NotSent {
		c.entry.Latency = max(time.Since(c.sent).Microseconds(), 1)
	}
	s.g.config.Ledger.Settle(c.entry)
}
