package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
)

// A front is the way in which a client reaches the gateway.
type front int

const (
	overStdio   front = iota
	httpSession       // with an Mcp-Session-Id
	// httpSessionless requests of one grant all share a session, so their ids and progress tokens may collide.
	httpSessionless
	// A routed session is a router's, in this process. The router keeps track of its ids, and ends it.
	routed
)

// A replier carries messages to a client: those that belong to one request, or unasked ones.
type replier interface {
	// begin says that more than the response may follow, or that it may take long.
	begin(transport.Cue)
	send(message []byte)
	// finish sends the response, which is nil after a cancellation. The status is for HTTP.
	finish(response []byte, status int)
}

// A session is the gateway's side of its talk with a client. It has an upstream of its own, unless the gateway is a router.
type session struct {
	gateway   *Gateway
	key       sessionKey
	front     front
	label     string // stands for the session in the log
	upstreams []*upstream
	routing   *routing     // of a router
	via       *connection  // if it is routed
	unasked   replier      // for messages that belong to no request, unless it is sessionless
	streams   *streams     // over HTTP
	output    *stdioWriter // over stdio
	questions questions
	done      chan struct{} // closed when the session has ended
	ticking   atomic.Bool

	roots     atomic.Pointer[[]string]            // the folders that the client works in
	fatalExit atomic.Pointer[transport.ExitError] // set if a server exited with a request unanswered

	mu        sync.Mutex
	ended     error
	calls     map[*call]bool       // in flight
	byID      map[jsonrpc.ID]*call // by the key of the client's id, unless it is sessionless
	internal  int                  // how many of calls are the gateway's own
	token     string               // the latest that the client used
	view      string               // what the client's lists were filtered by; see Caller.view
	lastUsed  time.Time
	handshake handshake
}

// session returns the session with that key. A new one is for the origin's front, and prepare completes it.
func (g *Gateway) session(key sessionKey, from origin, prepare func(*session)) (*session, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.sessions[key]; s != nil {
		return s, nil
	}
	if g.draining.Load() {
		return nil, errShutdown
	}
	s := &session{
		gateway: g, key: key, front: from.front, done: make(chan struct{}), lastUsed: time.Now(), token: from.token, view: from.view(),
		calls: map[*call]bool{}, byID: map[jsonrpc.ID]*call{},
	}
	if s.front != httpSessionless {
		if g.countSessions(key.owner) >= g.config.MaxSessions {
			return nil, jsonrpc.Errorf(codeLimit, "Toolward: this grant has reached the limit of %d open sessions.", g.config.MaxSessions)
		}
		s.label = newLabel()
	}
	if g.isRouter() {
		s.routing = newRouting(s)
	} else {
		s.upstreams = []*upstream{newUpstream(g.server, s)}
	}
	prepare(s)
	g.sessions[key] = s
	g.background.Add(1) // until its upstreams are closed
	return s, nil
}

func (g *Gateway) countSessions(of owner) (n int) {
	for key, s := range g.sessions {
		if key.owner == of && s.front != httpSessionless {
			n++
		}
	}
	return n
}

// newLabel returns a short name that is unlike any other, but no secret.
func newLabel() string { return strings.ToLower(rand.Text()[:12]) }

// upstreamFor picks the upstream that a client's message is for. A gateway has one server, so that is the only one.
func (s *session) upstreamFor(*arrival) *upstream { return s.upstreams[0] }

// track counts c as in flight. If it cannot, it returns the rule that is in the way.
func (s *session) track(c *call) (rule string, err error) {
	key := c.ID.Key()
	c.ctx, c.cancel = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	switch limit := s.gateway.config.MaxInFlight; {
	case s.ended != nil:
		return "", s.ended
	case c.internal:
		s.internal++
	case s.gateway.draining.Load():
		return "", errShutdown
	case len(s.calls)-s.internal >= limit:
		return audit.RuleInFlight, jsonrpc.Errorf(codeLimit, "Toolward: the limit of %d requests in flight has been reached.", limit)
	case s.byID[key] != nil:
		return audit.RuleMalformed, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: another request with this id is still in flight")
	case s.front != httpSessionless && s.front != routed:
		s.byID[key] = c
	}
	s.calls[c] = true
	return "", nil
}

func (s *session) untrack(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, c)
	if c.internal {
		s.internal--
	} else {
		delete(s.byID, c.ID.Key())
	}
}

func (s *session) inFlight() []*call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.calls))
}

// spawn runs f in the background, where Shutdown waits for it. It reports false if the session has ended.
func (s *session) spawn(f func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended == nil {
		s.gateway.background.Go(f)
	}
	return s.ended == nil
}

// close ends the session. Every request in flight gets the reason as its error.
func (s *session) close(reason error) {
	s.mu.Lock()
	first := s.ended == nil
	if first {
		s.ended = reason
	}
	s.mu.Unlock()
	if !first {
		return
	}
	s.gateway.mu.Lock()
	delete(s.gateway.sessions, s.key)
	s.gateway.mu.Unlock()
	for _, u := range s.upstreams {
		u.closed.Store(true)
	}
	go func() {
		defer s.gateway.background.Done()
		for _, c := range s.inFlight() {
			c.fail(reason)
		}
		if s.routing != nil {
			s.routing.close(reason)
		}
		if s.unasked != nil {
			s.unasked.finish(nil, 0)
		}
		close(s.done)
		for _, u := range s.upstreams {
			u.disconnect()
		}
	}()
}

// drain waits for the requests that will end by themselves. It returns how many recorded ones a server is still working on when ctx ends.
func (s *session) drain(ctx context.Context) (unanswered int) {
	busy := func(c *call) bool { return c.Method != methodListen && !c.held.Load() }
	for ctx.Err() == nil && slices.ContainsFunc(s.inFlight(), busy) {
		select {
		case <-ctx.Done():
		case <-time.After(5 * time.Millisecond):
		}
	}
	return len(slices.DeleteFunc(s.inFlight(), func(c *call) bool { return !c.isSent() || c.entry == nil || c.Method == methodListen }))
}

// tick times calls out, keeps streams alive, and ends the session once it is idle or revoked.
func (s *session) tick(ctx context.Context, now time.Time) {
	defer s.ticking.Store(false)
	limits, calls := s.gateway.config.Limits, s.inFlight()
	for _, c := range calls {
		if c.isSent() && c.Method != methodListen && now.Sub(c.sentAt) >= limits.Timeout {
			c.abandon(audit.TimedOut, jsonrpc.Errorf(codeTimeout, "Toolward: the server did not answer within the timeout of %v.", limits.Timeout), nil)
		}
	}
	s.refresh(ctx)
	if s.front == overStdio || s.front == routed {
		return
	}
	attached := s.streams.keepAlive(now, calls)
	s.mu.Lock()
	if attached || len(calls) > 0 {
		s.lastUsed = now
	}
	idle := now.Sub(s.lastUsed) >= limits.IdleTimeout
	s.mu.Unlock()
	if idle {
		s.close(errEnded)
	}
}

// shared reports whether several clients may be behind the session.
func (s *session) shared() bool {
	return s.front == httpSessionless || s.front == routed && s.via.routing.shared()
}

// authenticate identifies the holder of a token that the session's client has used.
func (s *session) authenticate(ctx context.Context, token string) (Caller, error) {
	if s.front == routed {
		return s.via.authenticate(ctx, token)
	}
	return s.gateway.config.Authenticate(ctx, token)
}

func (s *session) lastToken() string {
	if s.front == routed {
		return s.via.routing.session.lastToken()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

// refresh ends the session if its token is no longer good, and tells its client if its policy has changed.
func (s *session) refresh(ctx context.Context) {
	caller, err := s.authenticate(ctx, s.lastToken())
	if errors.Is(err, ErrUnauthenticated) {
		s.close(errRevoked)
	}
	if err != nil {
		return
	}
	s.mu.Lock()
	changed := s.view != caller.view()
	s.view = caller.view()
	s.mu.Unlock()
	if s.routing != nil {
		s.routing.tend(caller.Routes)
	}
	if changed && s.front != routed { // a router sees the change for itself
		s.announceChange()
	}
}
