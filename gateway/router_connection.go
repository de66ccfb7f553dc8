package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

const (
	handshakeTimeout = time.Minute
	// codeSessionUnknown is what servers built on the TypeScript SDK answer, with status 400, after a restart.
	codeSessionUnknown = -32000
)

// A connection is a router's session at one server's gateway.
type connection struct {
	*link
	gateway    *Gateway
	owner      owner
	session    *session
	label      string    // marks the ids of the server's own requests
	began, due time.Time // lists wait for it until due
	checking   atomic.Bool
	broken     atomic.Pointer[error] // why it failed a check
	aliases    sync.Map              // from a treatment to a map from altered names to the server's own
	listens    sync.Map              // from a watchKey to its *watch

	ready chan struct{} // closed when the handshake is over, and the fields below are set
	greeting
}

func newConnection(l *link, g *Gateway, route *Route, wait time.Duration) (k *connection, err error) {
	now := time.Now()
	k = &connection{link: l, gateway: g, owner: route.Caller.owner(), label: newLabel(), began: now, due: now.Add(wait), ready: make(chan struct{})}
	k.session, err = g.session(sessionKey{k.owner, rand.Text()}, origin{Caller: route.Caller, front: routed}, func(s *session) {
		// The label is the client's session's, so limits of a session hold across a server's restarts.
		s.via, s.unasked, s.label = k, unprompted{k}, l.routing.session.label
	})
	if err != nil {
		return nil, err
	}
	go k.run(route)
	return k, nil
}

// run is the life of a connection.
func (k *connection) run(route *Route) {
	from := k.ownOrigin(route)
	if err := k.greet(from); err != nil {
		k.close(err)
	} else {
		k.watchLists(from) // before any list is read, so that no change goes unheard
	}
	close(k.ready)
	if k.failed() {
		return
	}
	k.restoreState(from)
	k.opened()
	if <-k.session.done; k.broken.Load() == nil {
		k.lost(k)
	}
}

func (k *connection) close(reason error) { k.session.close(reason) }

// retire ends a connection that takes no more requests, once those that it has are answered.
func (k *connection) retire() {
	ctx, cancel := context.WithTimeout(context.Background(), k.routing.config().Timeout)
	defer cancel()
	k.session.drain(ctx)
	k.close(errEnded)
}

func (k *connection) failure() error {
	if err := k.broken.Load(); err != nil {
		return *err
	}
	k.session.mu.Lock()
	defer k.session.mu.Unlock()
	return k.session.ended
}

func (k *connection) failed() bool { return k.failure() != nil }

func (k *connection) usable() bool { return isClosed(k.ready) && !k.failed() }

// authenticate identifies the holder of a router's token to this server's gateway.
func (k *connection) authenticate(ctx context.Context, token string) (Caller, error) {
	caller, err := k.routing.config().Authenticate(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	if route := caller.Routes.byPrefix[k.prefix]; route != nil && route.Caller.owner() == k.owner {
		return route.Caller, nil
	}
	return Caller{}, ErrUnauthenticated
}

// origin is a call's origin as the server's gateway is to see it. Headers that mirror arguments
// are checked if the client had to send them, and otherwise made, as for a client over stdio.
func (k *connection) origin(c *call, route *Route) origin {
	if k.modern && c.era == transport.ModernEra {
		return origin{Caller: route.Caller, token: c.token, front: c.front, header: c.header}
	}
	return origin{Caller: route.Caller, token: c.token, front: routed}
}

// ownOrigin is the origin of the requests that the router makes on the client's behalf.
func (k *connection) ownOrigin(route *Route) origin {
	return origin{Caller: route.Caller, token: k.session.lastToken(), front: routed}
}

// newCall puts a request in flight at the server's gateway, to be advanced. If it returns nil, the reply has its error.
func (k *connection) newCall(from origin, id jsonrpc.ID, method string, params []byte, reply replier) *call {
	a := arrival{
		Message: &jsonrpc.Message{Raw: jsonrpc.Request(id, method, params), ID: id, Method: method, Params: params},
		outline: jsonrpc.Outline{ID: id, Method: method}, reply: reply,
	}
	rule := audit.RuleMalformed
	if a.params, a.err = readParams(a.Message); a.err == nil {
		c := &call{Message: a.Message, origin: from, params: a.params, session: k.session, upstream: k.session.upstreams[0], reply: reply}
		if rule, a.err = k.session.track(c); a.err == nil {
			return c
		}
	}
	k.gateway.refuse(from, k.session.label, &a, rule)
	return nil
}

// request makes a request of the router's own, which is judged and filtered as a client's would be.
func (k *connection) request(from origin, method string, params []byte, timeout time.Duration) ([]byte, error) {
	reply := awaitedReply{unprompted{k}, make(chan []byte, 1)}
	if c := k.newCall(from, "0", method, params, reply); c != nil {
		defer time.AfterFunc(timeout, func() { c.abandon(audit.TimedOut, errUnanswered(method, timeout), nil) }).Stop()
		go k.session.advance(arrived, c) // a process that has stopped reading holds up its sender
	}
	return readResponse(<-reply.response)
}

// ownParams completes the params of a request of the router's own.
func (k *connection) ownParams(params []byte) []byte {
	if k.modern {
		return k.modernParams(params)
	}
	return params
}

// tell passes a notification or a response to the server, as the holder of a token.
func (k *connection) tell(token string, message []byte) {
	if caller, err := k.authenticate(context.Background(), token); err == nil && !isClosed(k.session.done) {
		k.session.receive(origin{Caller: caller, token: token, front: routed}, []arrival{parseArrival(message, make(ownReply, 1))}, false)
	}
}

// check follows an error that may mean that the server, or its session, is gone. If so the connection is made anew.
func (k *connection) check(cause error) {
	if !meansLoss(cause) || !k.checking.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer k.checking.Store(false)
		method := methodPing
		if k.modern {
			method = methodDiscover
		}
		_, err := k.session.upstreams[0].ask(origin{front: routed}, method, k.ownParams([]byte("{}")))
		if meansLoss(err) && k.broken.CompareAndSwap(nil, &err) {
			k.lost(k)
			k.retire() // the trouble may be brief, and spare the calls that the server is working on
		}
	}()
}

func meansLoss(err error) bool {
	code := codeOf(err)
	return code == codeUpstream || code == codeSessionUnknown || code == jsonrpc.CodeInvalidRequest
}

func codeOf(err error) int {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return e.Code
	}
	return 0
}

// ownName returns the server's name for a tool or prompt. An altered one is looked up in the whole list, so that a denial names it too.
func (k *connection) ownName(from origin, kind treatment, name string) (string, error) {
	if kind != byTool && kind != byPrompt || !isAltered(name) {
		return name, nil
	}
	if known, ok := k.aliases.Load(kind); ok && known.(map[string]string)[name] != "" {
		return known.(map[string]string)[name], nil
	}
	list := routedLists[methodListTools].List
	if kind == byPrompt {
		list = routedLists[methodListPrompts].List
	}
	items, err := list.Read(k.era(), k.ownParams([]byte("{}")), func(params []byte) ([]byte, error) {
		return k.session.upstreams[0].ask(from, list.Method, params)
	})
	if err != nil {
		k.check(err)
		return "", err
	}
	aliases := map[string]string{}
	for _, item := range items {
		own, _ := rawjson.String(rawjson.Get(item, "name"))
		if shown := k.prefix.fit(own); aliases[shown] == "" {
			aliases[shown] = own
		} else if aliases[shown] != own {
			return "", jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "Toolward: two names of %s are shown as %q, so use that server's own address.", k.server, shown)
		}
	}
	if k.aliases.Store(kind, aliases); aliases[name] == "" {
		return "", jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "unknown name %.200q: %s does not list it", name, k.server)
	}
	return aliases[name], nil
}

// unprompted takes what a server sends that belongs to no request of a client's.
type unprompted struct{ conn *connection }

func (unprompted) begin(transport.Cue) {}
func (unprompted) finish([]byte, int)  {}

func (u unprompted) send(message []byte) {
	if m, err := jsonrpc.ParseLenient(message); err == nil {
		u.conn.hear(m, nil)
	}
}

// An awaitedReply takes the response to a request of the router's own.
type awaitedReply struct {
	unprompted
	response chan []byte
}

func (r awaitedReply) finish(response []byte, _ int) { r.response <- response }
