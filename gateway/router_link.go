package gateway

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A lost server is tried again after minRetry, and then half as often each time, down to maxRetry. A request for it waits only for minRetry.
	minRetry, maxRetry = time.Second, 16 * time.Second
	// steadyAfter is how long a connection has to last for earlier failures to be forgotten.
	steadyAfter = 2 * handshakeTimeout
	// retryWait is how long a list waits for a server that has failed before.
	retryWait = 500 * time.Millisecond
)

func backoff(failures int) time.Duration { return min(minRetry<<min(failures, 8), maxRetry) }

// A linkKey sets modern clients apart by what they can do, since a legacy server learns that only once.
type linkKey struct {
	prefix       prefix
	capabilities string
}

// A link is a router's session's tie to one server. It outlasts the connections that it makes.
type link struct {
	routing *routing
	server  string
	prefix  prefix
	client  client
	tending atomic.Bool

	mu       sync.Mutex
	ended    error
	conn     *connection // the latest
	asked    time.Time   // when the route was last asked for its gateway
	failures int         // of connections in a row
	lacking  bool        // the client has been given lists without this server
	listings map[string]*listing
	watched  map[string]int // how many subscriptions each resource has
}

// link returns the link that serves a call's client on a route.
func (r *routing) link(c *call, route *Route) *link {
	key, of := linkKey{prefix: route.prefix}, client{}
	if r.shared() {
		of = modernClient(c.meta)
		key.capabilities = string(of.capabilities)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.links[key]
	if l == nil {
		if !r.shared() {
			of = r.client
		}
		l = &link{routing: r, server: route.Server, prefix: route.prefix, client: of, listings: map[string]*listing{}, watched: map[string]int{}}
		if r.links[key] = l; r.closed {
			l.ended = errEnded
		}
	}
	return l
}

// connections returns those that can take requests.
func (r *routing) connections() (all []*connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		if k := l.current(); k != nil {
			all = append(all, k)
		}
	}
	return all
}

// current returns the connection if it can take requests, or else nil.
func (l *link) current() *connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil || !l.conn.usable() {
		return nil
	}
	return l.conn
}

// connect returns a connection that may still be opening. It replaces one that has failed, or that leads to a gateway which is no longer the caller's.
func (l *link) connect(ctx context.Context, route *Route) (*connection, error) {
	g, err := route.Open(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.conn
	l.asked = time.Now()
	switch {
	case l.ended != nil:
		return nil, l.ended
	case err != nil:
		l.failures++
		return nil, err
	case old == nil:
	case old.gateway != g || old.owner != route.Caller.owner():
		l.failures, l.lacking = 0, true
		go old.retire()
	case !old.failed() || time.Since(old.began) < minRetry:
		return old, nil
	case time.Since(old.began) >= steadyAfter:
		l.failures = 0
	default:
		l.failures++
	}
	wait := l.routing.config().ListWait
	if l.failures > 0 {
		wait = min(wait, retryWait)
	}
	clear(l.listings)
	l.conn, err = newConnection(l, g, route, wait)
	return l.conn, err
}

// await returns a connection once it is open.
func (l *link) await(ctx context.Context, route *Route) (*connection, error) {
	k, err := l.connect(ctx, route)
	if err != nil {
		return nil, err
	}
	if !isClosed(k.ready) {
		select {
		case <-k.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return k, k.failure()
}

// awaitBriefly is await for an answer that others have a part in. If it returns nil, the client is told when the server is back.
func (l *link) awaitBriefly(ctx context.Context, route *Route) *connection {
	k, err := l.connect(ctx, route)
	if err == nil {
		waitUntil(ctx, k.ready, k.due)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && k.usable() {
		return k
	}
	l.lacking = true
	return nil
}

// opened tells the client of a server that it has had to do without.
func (l *link) opened() {
	l.mu.Lock()
	lacking := l.lacking
	l.lacking = false
	l.mu.Unlock()
	if lacking {
		l.routing.session.announceChange()
	}
}

// lost tells the client that a server has gone, unless that keeps happening.
func (l *link) lost(k *connection) {
	l.mu.Lock()
	current := l.conn == k && l.ended == nil
	news := current && (l.failures == 0 || time.Since(k.began) >= steadyAfter)
	l.lacking = l.lacking || current
	l.mu.Unlock()
	if news {
		l.routing.session.announceChange()
	}
}

func (l *link) needsTending() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if k := l.conn; k == nil || k.failed() {
		return time.Since(l.asked) >= backoff(l.failures)
	}
	for _, list := range l.listings {
		if list.wantsRetry() {
			return true
		}
	}
	// Its gateway could not be had for a while, or would be stopped if nobody asked for it.
	return l.lacking && l.conn.usable() || time.Since(l.asked) >= l.routing.config().IdleTimeout/4
}

func (l *link) tend(route *Route) {
	defer l.tending.Store(false)
	if k, err := l.connect(l.routing.session.gateway.life, route); err == nil && k.usable() {
		l.opened()
		k.retryLists(route)
	}
}

func (l *link) close(reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended = reason; l.conn != nil {
		l.conn.close(reason)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func waitUntil(ctx context.Context, signal <-chan struct{}, due time.Time) {
	ctx, cancel := context.WithDeadline(ctx, due)
	defer cancel()
	select {
	case <-signal:
	case <-ctx.Done():
	}
}
