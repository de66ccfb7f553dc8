// Package gateway enforces a policy on every message between MCP clients and a server. It is not API.
//
// Whatever the transport, a request is authenticated and parsed, and then takes the path that
// session.advance lists. What cannot be parsed or checked is denied, and the rest is forwarded
// as the bytes that were judged, under an id of the gateway's own.
//
// A session is the side that faces a client, an upstream is the side that faces a server, and a call is one request.
// A router, in the router*.go files, serves the servers of several gateways as one.
package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/catalog"
)

// A Gateway serves clients over HTTP, as an http.Handler, or over stdio.
type Gateway struct {
	config     Config
	server     *server
	draining   atomic.Bool
	life       context.Context // ends with Shutdown
	stop       context.CancelFunc
	background sync.WaitGroup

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
	g.server = &server{Target: config.Target, local: !g.isRouter() && config.Upstream.Local(), log: config.Log}
	g.server.definitions.changes = make(chan []catalog.Tool, 1)
	g.background.Go(func() { g.tickSessions(ctx) })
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
		g.background.Go(func() { g.server.definitions.report(ctx, config.ToolsListed) })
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
			cut.Add(int64(s.drain(ctx)))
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

// tickSessions does all that happens with time, which spares each call a timer of its own.
func (g *Gateway) tickSessions(ctx context.Context) {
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
				if s.ticking.CompareAndSwap(false, true) {
					go s.tick(ctx, now)
				}
			}
		}
	}
}
