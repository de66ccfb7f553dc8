// Package gateway enforces a policy on every message between MCP clients and one server.
//
// Whatever the transport, a request takes one path: authenticate, parse, judge, await approval,
// reserve and record, forward. What cannot be parsed or checked is denied, and the rest is
// forwarded as the bytes that were judged, under an id of the gateway's own.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/policy"
)

// A Caller is who sends a message, and what they may do at this moment.
type Caller struct {
	Organization string // empty for a standalone gateway
	Grant        string // unique in the organization
	Policy       *policy.Policy
	Observe      bool // record what the policy would deny, and let it through
	Serials      audit.Serials
}

// An owner is the part of a Caller that sessions, tickets and tasks are bound to.
type owner struct{ organization, grant, serial string }

func (c Caller) owner() owner { return owner{c.Organization, c.Grant, c.Serials.Grant} }

// ErrUnauthenticated is what Config.Authenticate returns for a token that is no good.
// Any other error means that it could not tell.
var ErrUnauthenticated = errors.New("the token is missing, wrong, expired or revoked")

// Config says what a Gateway stands in front of. Only the first four fields are required.
type Config struct {
	Server   string // names the upstream in counters and the log
	Upstream transport.Dialer
	Ledger   audit.Ledger
	// Authenticate identifies the holder of a bearer token, which is empty over stdio. It is asked
	// for every message, again after a call has waited, and now and then for each open session,
	// so it should answer from memory.
	Authenticate func(ctx context.Context, token string) (Caller, error)

	Approvals audit.Approvals // without it, a call that needs approval is denied
	// ApprovalPlace says where a person answers a request for approval, as in `with "toolward approvals"`.
	ApprovalPlace string
	// Instance sets this upstream apart from others of the same name, so that an approval for one never serves another.
	Instance string
	// Elicit lets a person give approval in their own client.
	Elicit bool
	// RecordValues puts the values of arguments in the audit log.
	RecordValues bool
	// SoleGrant says that all callers are one, so that every task on the upstream is theirs.
	SoleGrant bool
	// SignInHint says what to do when the upstream wants other credentials.
	SignInHint string
	// Resolve follows the links in a path, for a server on this machine. Home and Bases are as in a policy.Call.
	Resolve func(path string) (string, error)
	Home    string
	Bases   []string
	// OwnFiles, if set, keeps every request away from Toolward's own files, whatever the policy says.
	OwnFiles FileGuard
	// Reviewer, if set, withholds definitions that have changed for the worse.
	Reviewer *review.Reviewer
	// ToolsListed is told the upstream's whole list when it is first seen and whenever it differs.
	// Calls to it come one at a time, and delay no message.
	ToolsListed func([]catalog.Tool)
	// Unrecorded is called for each HTTP request that is refused because its token could not be checked. No Ledger sees those.
	Unrecorded func()

	// Hosts are the names that an HTTP request may give as its Host, besides loopback ones; "*" is any.
	Hosts []string
	// Origins are those whose web pages may call, besides loopback pages calling a loopback Host.
	Origins []string

	Limits
	Log *slog.Logger
}

// Limits bound what a client can ask of a gateway. A zero field takes its value from DefaultLimits.
type Limits struct {
	MaxSize        int           // of a client's message, in bytes
	MaxInFlight    int           // requests in one session
	MaxSessions    int           // HTTP sessions of one grant
	Timeout        time.Duration // for the upstream's response
	IdleTimeout    time.Duration // after which an unused HTTP session ends
	ApprovalExpiry time.Duration // for a person's answer
	// ApprovalWait is how long one call waits for that answer. Clients give up after a minute, and many do not
	// say so; a call that waited longer could run with nobody to see its result, beside the agent's retry.
	ApprovalWait time.Duration
}

// DefaultLimits returns the limits that apply unless others are set.
func DefaultLimits() Limits {
	return Limits{
		MaxSize:        jsonrpc.DefaultMaxSize,
		MaxInFlight:    1024,
		MaxSessions:    256,
		Timeout:        10 * time.Minute,
		IdleTimeout:    15 * time.Minute,
		ApprovalExpiry: 5 * time.Minute,
		ApprovalWait:   45 * time.Second,
	}
}

func (l Limits) or(d Limits) Limits {
	return Limits{
		MaxSize:        cmp.Or(l.MaxSize, d.MaxSize),
		MaxInFlight:    cmp.Or(l.MaxInFlight, d.MaxInFlight),
		MaxSessions:    cmp.Or(l.MaxSessions, d.MaxSessions),
		Timeout:        cmp.Or(l.Timeout, d.Timeout),
		IdleTimeout:    cmp.Or(l.IdleTimeout, d.IdleTimeout),
		ApprovalExpiry: cmp.Or(l.ApprovalExpiry, d.ApprovalExpiry),
		ApprovalWait:   cmp.Or(l.ApprovalWait, d.ApprovalWait),
	}
}

// A Gateway serves clients over HTTP, as an http.Handler, or over stdio.
type Gateway struct {
	config      Config
	definitions definitions
	tickets     tickets
	tasks       tasks
	draining    atomic.Bool
	life        context.Context // ends with Shutdown
	stop        context.CancelFunc
	background  sync.WaitGroup

	mu       sync.Mutex
	sessions map[sessionKey]*session
}

// A sessionKey finds a session, and only for the grant that opened it.
// The id is empty for the one that takes all of a grant's requests that have no session.
type sessionKey struct {
	owner
	id string
}

// New returns a gateway. It does not contact the upstream until a client does. Call Shutdown when done.
func New(config Config) *Gateway {
	config.Limits = config.or(DefaultLimits())
	config.Log = cmp.Or(config.Log, slog.Default())
	ctx, stop := context.WithCancel(context.Background())
	g := &Gateway{config: config, life: ctx, stop: stop, sessions: map[sessionKey]*session{}}
	g.definitions.changes = make(chan []catalog.Tool, 1)
	g.background.Go(func() { g.keepHouse(ctx) })
	if config.Reviewer != nil {
		g.background.Go(func() {
			config.Reviewer.Watch(ctx, func() {
				for _, s := range g.allSessions() {
					go s.announceChange() // a client that has stopped reading must hold up only its own session
				}
			})
		})
	}
	if config.ToolsListed != nil {
		g.background.Go(func() { g.definitions.report(ctx, config.ToolsListed) })
	}
	return g
}

// Revoke ends a grant's sessions, streams and calls. Make Authenticate refuse its token first.
func (g *Gateway) Revoke(organization, grant string) {
	for _, s := range g.allSessions() {
		if s.key.organization == organization && s.key.grant == grant {
			s.close(errRevoked)
		}
	}
}

// Refresh authenticates every session again. It ends those whose token is no longer good, and tells
// the clients of those whose policy changed that their lists did. It also happens unasked, every second.
func (g *Gateway) Refresh(ctx context.Context) {
	for _, s := range g.allSessions() {
		s.refresh(ctx)
	}
}

// Shutdown refuses new requests and lets those that were forwarded finish, until ctx ends.
// It then ends every session, and returns once child processes are gone.
func (g *Gateway) Shutdown(ctx context.Context) {
	g.draining.Store(true)
	var closing sync.WaitGroup
	var cut atomic.Int64
	for _, s := range g.allSessions() {
		closing.Go(func() {
			s.drain(ctx)
			cut.Add(s.unanswered())
			s.close(errShutdown)
		})
	}
	closing.Wait()
	if n := cut.Load(); n > 0 {
		g.config.Log.Warn("forwarded calls were cut off, and may have run", "calls", n)
	}
	g.mu.Lock()
	g.stop()
	g.mu.Unlock()
	g.background.Wait()
}

func (g *Gateway) allSessions() []*session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.sessions))
}

// keepHouse does all that happens with time, which spares each call a timer of its own.
func (g *Gateway) keepHouse(ctx context.Context) {
	period := min(time.Second, g.config.Timeout/10, g.config.IdleTimeout/10)
	ticks := time.NewTicker(max(period, time.Millisecond))
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks.C:
			for _, s := range g.allSessions() {
				// A client that has stopped reading must hold up only its own session.
				if s.tending.CompareAndSwap(false, true) {
					go s.tend(ctx, now)
				}
			}
		}
	}
}
