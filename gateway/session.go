package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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

// A replier carries messages to a client: those that belong to one request, or unasked ones.
type replier interface {
	// begin says that more than the response may follow, or that it may take long.
	begin(transport.Cue)
	send(message []byte)
	// finish sends the response, which is nil after a cancellation. The status is for HTTP.
	finish(response []byte, status int)
}

// A session joins a client to its own connection to the upstream. A shared session takes instead
// all the HTTP requests of one grant that have no session, so their ids and tokens may collide.
type session struct {
	g       *Gateway
	key     sessionKey
	label   string   // stands for the session in the log
	unasked replier  // nil in a shared session
	streams *streams // nil over stdio
	output  *stdioWriter
	done    chan struct{} // closed when the session has ended
	tending atomic.Bool

	fatalExit atomic.Pointer[transport.ExitError] // set if the server exited with a request unanswered

	dialing sync.Once
	conn    transport.Conn
	dialErr error

	mu        sync.Mutex
	ended     error
	calls     map[int64]*call      // in flight, by the id that the upstream knows
	byID      map[jsonrpc.ID]*call // by the key of the client's id; unused in a shared session
	own       int                  // how many of calls are the gateway's
	last      int64
	token     string // the latest that the client used
	policy    string // what the client's lists were filtered by; see Caller.view
	lastUsed  time.Time
	handshake handshake
	tools     toolCache
	held      int                               // calls that wait for approval
	questions map[jsonrpc.ID]chan<- elicitation // ours, that the client has yet to answer
}

func (s *session) shared() bool { return s.key.id == "" }

// session returns the session with that key, which prepare completes if it is new.
func (g *Gateway) session(key sessionKey, from origin, prepare func(*session)) (*session, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s := g.sessions[key]; s != nil {
		return s, nil
	}
	if g.draining.Load() {
		return nil, errShutdown
	}
	if key.id != "" && g.countSessions(key.owner) >= g.config.MaxSessions {
		return nil, jsonrpc.Errorf(codeLimit, "Toolward: this grant has reached the limit of %d open sessions.", g.config.MaxSessions)
	}
	s := &session{
		g: g, key: key, done: make(chan struct{}), lastUsed: time.Now(), token: from.token, policy: from.view(),
		calls: map[int64]*call{}, byID: map[jsonrpc.ID]*call{}, questions: map[jsonrpc.ID]chan<- elicitation{},
	}
	if !s.shared() {
		s.label = newLabel()
	}
	prepare(s)
	g.sessions[key] = s
	g.background.Add(1) // until its connection is closed
	return s, nil
}

func (g *Gateway) countSessions(of owner) (n int) {
	for key := range g.sessions {
		if key.owner == of && key.id != "" {
			n++
		}
	}
	return n
}

// newLabel returns a short name that is unlike any other, but no secret.
func newLabel() string { return strings.ToLower(rand.Text()[:12]) }

// upstream returns the session's connection, which is made on first use.
func (s *session) upstream() (transport.Conn, error) {
	s.dialing.Do(func() {
		h := transport.Handler{
			Message:   s.fromServer,
			Failed:    func(id jsonrpc.ID, err error) { s.fail(s.find(id), err) },
			Closed:    s.close,
			Streaming: s.streaming,
			Renewed:   s.forgetTools,
			Log:       s.g.config.Log,
		}
		if s.output != nil && s.g.local() {
			h.Message = func(in transport.Incoming) { s.output.hold(); s.fromServer(in) }
			h.Idle = s.output.release
		}
		if s.conn, s.dialErr = s.g.config.Upstream.Dial(h); s.dialErr != nil {
			s.dialErr = fmt.Errorf("%w: %w", transport.ErrNotSent, s.dialErr)
		}
	})
	return s.conn, s.dialErr
}

// local reports whether the upstream is a child process.
func (g *Gateway) local() bool {
	_, ok := g.config.Upstream.(transport.Child)
	return ok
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
	s.g.mu.Lock()
	delete(s.g.sessions, s.key)
	s.g.mu.Unlock()
	go func() {
		defer s.g.background.Done()
		s.dialing.Do(func() { s.dialErr = transport.ErrNotSent })
		if s.conn != nil {
			defer s.conn.Close()
		}
		for _, c := range s.inFlight() {
			s.fail(c, reason)
		}
		if s.unasked != nil {
			s.unasked.finish(nil, 0)
		}
		close(s.done)
	}()
}

func (s *session) inFlight() []*call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.calls))
}

// drain waits for the requests that will end by themselves.
func (s *session) drain(ctx context.Context) {
	busy := func(c *call) bool { return c.Method != methodListen && !c.held.Load() }
	for slices.ContainsFunc(s.inFlight(), busy) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// unanswered counts the recorded requests that the upstream is still working on.
func (s *session) unanswered() (n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if !c.sent.IsZero() && c.entry != nil && c.Method != methodListen {
			n++
		}
	}
	return n
}

// tend times calls out, keeps streams alive, and ends the session once it is idle or revoked.
func (s *session) tend(ctx context.Context, now time.Time) {
	defer s.tending.Store(false)
	calls := s.inFlight()
	for _, c := range calls {
		if s.overdue(c, now) {
			s.abandon(c, audit.TimedOut, jsonrpc.Errorf(codeTimeout, "Toolward: the server did not answer within the timeout of %v.", s.g.config.Timeout))
		}
	}
	s.refresh(ctx)
	if s.streams == nil {
		return
	}
	attached := s.streams.keepAlive(now, calls)
	s.mu.Lock()
	if attached || len(calls) > 0 {
		s.lastUsed = now
	}
	idle := now.Sub(s.lastUsed) >= s.g.config.IdleTimeout
	s.mu.Unlock()
	if idle {
		s.close(errEnded)
	}
}

func (s *session) overdue(c *call, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !c.sent.IsZero() && c.Method != methodListen && now.Sub(c.sent) >= s.g.config.Timeout
}

// view is equal for callers whose lists are filtered alike.
func (c Caller) view() string {
	if c.Observe {
		return "unfiltered"
	}
	return c.Policy.Digest()
}

func (s *session) refresh(ctx context.Context) {
	s.mu.Lock()
	token := s.token
	s.mu.Unlock()
	caller, err := s.g.config.Authenticate(ctx, token)
	if errors.Is(err, ErrUnauthenticated) {
		s.close(errRevoked)
	}
	if err != nil {
		return
	}
	s.mu.Lock()
	changed := s.policy != caller.view()
	s.policy = caller.view()
	s.mu.Unlock()
	if changed {
		s.announceChange()
	}
}
