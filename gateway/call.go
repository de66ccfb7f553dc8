package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// An origin is who sent a message, and how.
type origin struct {
	Caller
	token  string
	front  front
	header http.Header // of the HTTP request
}

// A call is a request from a client, or one of the gateway's own, from arrival to response.
// Until it is sent, one goroutine at a time works on it. Any goroutine may end it, by claiming it.
type call struct {
	*jsonrpc.Message
	origin
	params
	session  *session
	upstream *upstream
	reply    replier
	internal bool // the gateway's own
	inline   bool // the goroutine that forwards it may wait for the response

	ctx    context.Context
	cancel context.CancelFunc // called if it ends without a response
	phase  atomic.Int32
	held   atomic.Bool // it waits for approval

	// Of a router's call.
	cancellation  atomic.Pointer[[]byte] // the params that the client cancelled it with
	acknowledging sync.Mutex
	acknowledged  bool // it is a listen that may be sent notices

	// The steps before forwarding fill these in.
	epoch      int                 // of the upstream's tool cache, on arrival
	listed     []*definition       // under its tool's name
	listErr    error               // why the list could not be had
	trace      *flow.Trace         // nil unless its policy follows data
	unmasked   bool                // its arguments have their secrets back
	revealed   []string            // those secrets
	question   *policy.Decision    // set while it needs approval
	approver   string              // who approved it
	round      int                 // how many input_required results led to it for free
	entry      *audit.Entry        // nil for a request that passes unjudged
	told       string              // what a denial tells the agent, if that is more than the log may keep
	exceptions []policy.EffectRule // that would let calls like this one through
	refusal    *jsonrpc.Error      // the protocol's own error, to answer a denial with
	mirrors    http.Header

	number int64 // its id upstream
	sentAt time.Time

	// Whoever claims it with a response fills these in.
	response []byte // under the client's id
	result   []byte // nil for an error
	status   int    // for HTTP
	outcome  audit.Outcome
}

// The phases of a call.
const (
	unsent int32 = iota
	sent
	claimed
)

func (c *call) config() *Config { return &c.session.gateway.config }

func (c *call) isSent() bool { return c.phase.Load() == sent }

// claim makes its caller the only one who may answer c, if it reports ok. c may be nil.
func (c *call) claim() (wasSent, ok bool) {
	if c == nil {
		return false, false
	}
	was := c.phase.Swap(claimed)
	if was == sent {
		c.upstream.forget(c)
	}
	return was == sent, was != claimed
}

// finish takes a claimed call out of flight, and sends its response.
func (c *call) finish(response []byte, status int) {
	c.session.untrack(c)
	c.reply.finish(response, status)
}

// answer ends a call that was never forwarded.
func (c *call) answer(response []byte, status int) {
	if _, ok := c.claim(); ok {
		c.finish(response, status)
	}
}

// fail ends a call because of trouble with the upstream or the session. c may be nil.
func (c *call) fail(err error) {
	if c == nil {
		return
	}
	if own, ok := errors.AsType[*transport.OwnAnswer](err); ok {
		c.answerUnsent(own.Response(c.ID))
		return
	}
	outcome := audit.Lost
	if errors.Is(err, transport.ErrNotSent) {
		outcome = audit.NotSent
	}
	if status, ok := errors.AsType[*transport.StatusError](err); ok && status.Status == http.StatusUnauthorized && c.upstream.SignInHint != "" {
		err = fmt.Errorf("%w; %s", err, c.upstream.SignInHint)
	}
	if exit, ok := errors.AsType[*transport.ExitError](err); ok {
		c.session.fatalExit.Store(exit)
	}
	c.end(outcome, rpcError(err))
}

// answerUnsent ends a call that its connection has answered in the server's place, and gives back its charges.
func (c *call) answerUnsent(response []byte) {
	if wasSent, ok := c.claim(); ok {
		if wasSent {
			c.settle(audit.NotSent)
		}
		c.cancel()
		c.finish(response, http.StatusOK)
	}
}

// abandon stops waiting for a call, and tells the upstream, with the params of the client's own
// cancellation if there was one. Without an error the client gets no response. c may be nil.
func (c *call) abandon(outcome audit.Outcome, e *jsonrpc.Error, params []byte) {
	// For a modern server over HTTP, breaking the exchange off is the cancellation.
	if c.end(outcome, e) && (c.era == transport.LegacyEra || c.upstream.local) {
		params = rawjson.Set(params, "requestId", []byte(jsonrpc.IntID(c.number)))
		go c.upstream.notify(&transport.Outgoing{Data: jsonrpc.Request("", methodCancelled, params), Method: methodCancelled})
	}
}

// end finishes a call that has no response from the upstream, and reports whether it had been sent.
func (c *call) end(outcome audit.Outcome, e *jsonrpc.Error) (wasSent bool) {
	wasSent, ok := c.claim()
	if !ok {
		return false
	}
	if wasSent {
		c.settle(outcome)
	}
	var response []byte
	if e != nil {
		if wasSent && outcome != audit.NotSent && c.treatment == byTool {
			e = mayHaveRun(e)
		}
		response = jsonrpc.Failure(c.ID, e)
	}
	c.cancel()
	c.finish(response, http.StatusOK)
	return wasSent
}

// settle tells the ledger what became of a call that it has admitted.
func (c *call) settle(outcome audit.Outcome) {
	if c.entry == nil {
		return
	}
	c.entry.Outcome = outcome
	if outcome != audit.NotSent {
		c.entry.Latency = max(time.Since(c.sentAt).Microseconds(), 1)
	}
	c.config().Ledger.Settle(c.entry)
}
