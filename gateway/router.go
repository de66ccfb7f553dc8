package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A router serves several servers as one. It faces clients as any gateway does, but judges nothing: it is
// a client of each server's own gateway, where a request takes the usual path under the server's own names.

// routerName stands in the log for the server of a request that reached none.
const routerName = "/mcp"

// NewRouter returns a gateway that serves each caller the servers in their Routes, over HTTP. It ignores config.Target.
func NewRouter(config Config) *Gateway {
	config.Target = Target{Server: routerName}
	return New(config)
}

func (g *Gateway) isRouter() bool { return g.config.Upstream == nil }

// A Route leads one caller to one server.
type Route struct {
	Server string // its name, which is unique among the caller's routes
	Caller Caller // who they are to that server
	// Open returns the server's gateway for this caller. It is asked for every request, so it should answer from memory.
	Open func(context.Context) (*Gateway, error)
	// Connect tells the agent where the person connects their own account, if the server takes one.
	Connect string

	prefix prefix
}

// Routes are the servers that a caller may use. They are never modified.
type Routes struct {
	all      []*Route // by prefix
	byPrefix map[prefix]*Route
	view     string
}

// NewRoutes indexes a caller's routes.
func NewRoutes(routes []Route) *Routes {
	rs := &Routes{byPrefix: make(map[prefix]*Route, len(routes))}
	for _, r := range routes {
		r.prefix = prefixOf(r.Server)
		rs.byPrefix[r.prefix] = &r
	}
	view := sha256.New()
	for _, p := range slices.Sorted(maps.Keys(rs.byPrefix)) {
		r := rs.byPrefix[p]
		rs.all = append(rs.all, r)
		fmt.Fprintf(view, "%q %q %q\n", p, r.Caller.Serials.Server, r.Caller.view())
	}
	rs.view = string(view.Sum(nil))
	return rs
}

// A routing is what a router's session has in place of an upstream.
type routing struct {
	session *session

	mu       sync.Mutex
	closed   bool
	client   client // of a legacy session
	logLevel []byte // that it has set
	links    map[linkKey]*link
	parked   map[string]*relay // by their request states
}

func newRouting(s *session) *routing {
	return &routing{session: s, links: map[linkKey]*link{}, parked: map[string]*relay{}}
}

// shared reports whether the session takes the requests of modern clients, of which there may be several.
func (r *routing) shared() bool { return r.session.front == httpSessionless }

func (r *routing) config() *Config { return &r.session.gateway.config }

// receive is session.receive for a router.
func (r *routing) receive(from origin, arrivals []arrival, inline bool) {
	s := r.session
	for i := range arrivals {
		switch a := &arrivals[i]; {
		case a.err != nil:
			s.gateway.refuse(from, s.label, a, ruleFor(a.err))
			if a.outline.IsResponse() { // the server must not wait for it
				r.passAnswer(from, a.outline.ID, jsonrpc.Failure(a.outline.ID, rpcError(a.err)))
			}
		case a.IsRequest():
			c := &call{Message: a.Message, origin: from, params: a.params, session: s, reply: a.reply, inline: inline}
			if rule, err := s.track(c); err != nil {
				a.err = err
				s.gateway.refuse(from, s.label, a, rule)
			} else if inline {
				r.dispatch(c)
			} else {
				go r.dispatch(c)
			}
		default:
			r.pass(from, a)
			a.reply.finish(nil, http.StatusAccepted)
		}
	}
}

// dispatch answers a request, from all servers or from the one that it names.
func (r *routing) dispatch(c *call) {
	if refusal := r.checkRevision(c); refusal != nil {
		c.reject(refusal)
		return
	}
	switch c.Method {
	case methodInitialize:
		r.initialize(c)
	case methodDiscover:
		r.discover(c)
	case methodPing:
		c.succeed([]byte("{}"))
	case methodSetLevel:
		r.setLevel(c)
	case methodListen:
		r.listen(c)
	case methodSubscribe, methodUnsubscribe:
		r.subscribe(c)
	case methodListTools, methodListPrompts, methodListResources, methodListTemplates, methodListTasks:
		r.list(c)
	default:
		r.forward(c)
	}
}

// forward sends a request to the server that its subject belongs to.
func (r *routing) forward(c *call) {
	if c.treatment == byDefault {
		c.reject(jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "method not found: %.200q names no server, so use that server's own address", c.Method))
		return
	}
	route, name := r.find(c, c.treatment, c.name)
	if route == nil {
		c.denyUnrouted()
		return
	}
	if r.resumeParked(c) {
		return
	}
	k, err := r.link(c, route).await(c.ctx, route)
	if err == nil {
		name, err = k.ownName(k.origin(c, route), c.treatment, name)
	}
	if err != nil {
		c.failRoute(route, err)
		return
	}
	if !k.answerPlaceholder(c, route, name) {
		newRelay(k, c, route).start(route.prefix.restore(c, name), c.inline)
	}
}

// find returns the route that a name, a URI or a task's id belongs to, and what is left of it. The route may be nil.
func (r *routing) find(c *call, kind treatment, shown string) (*Route, string) {
	if kind != byResource {
		p, rest, _ := strings.Cut(shown, separator)
		if rest == "" {
			return nil, ""
		}
		return c.Routes.byPrefix[prefix(p)], rest
	}
	if p, uri, ok := cutURI(shown); ok {
		return c.Routes.byPrefix[p], uri
	}
	// A link to the web keeps its URI, so it belongs to the one server that gave it.
	var found *Route
	for _, k := range r.connections() {
		if route := c.Routes.byPrefix[k.prefix]; route != nil && k.gateway.server.links.has(k.owner, shown) {
			if found != nil && found != route {
				return nil, ""
			}
			found = route
		}
	}
	return found, shown
}

// pass takes a notification or a response from the client.
func (r *routing) pass(from origin, a *arrival) {
	s := r.session
	switch a.Method {
	case "":
		if !s.questions.takeAnswer(a.Message) {
			r.passAnswer(from, a.ID, a.Raw)
		}
	case methodCancelled:
		s.mu.Lock()
		c := s.byID[jsonrpc.ID(rawjson.Get(a.Params, "requestId")).Key()]
		s.mu.Unlock()
		if c != nil {
			c.cancellation.Store(new(cancellationParams(a.Params)))
			c.abandon(audit.Cancelled, nil, nil)
		}
	case methodProgress:
		if k, token := r.asker(jsonrpc.ID(rawjson.Get(a.Params, "progressToken"))); k != nil {
			k.tell(from.token, rawjson.SetPath(a.Raw, []byte(token), "params", "progressToken"))
		}
	case methodRootsChanged:
		for _, k := range r.connections() {
			if !r.shared() && !k.modern {
				go k.tell(from.token, a.Raw)
			}
		}
	}
}

// tend follows a change of the caller's routes, and brings back the servers that were lost.
func (r *routing) tend(routes *Routes) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.parked, func(_ string, parked *relay) bool { return parked.expire() })
	for key, l := range r.links {
		if route := routes.byPrefix[key.prefix]; route == nil {
			delete(r.links, key)
			l.close(errRevoked)
		} else if l.needsTending() && l.tending.CompareAndSwap(false, true) {
			go l.tend(route)
		}
	}
}

func (r *routing) close(reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, l := range r.links {
		l.close(reason)
	}
}

// succeed answers a router's call with a result of the router's own.
func (c *call) succeed(result []byte) {
	if c.session.routing.shared() {
		result = completed(c.Method, result)
	}
	c.answer(jsonrpc.Result(c.ID, result), http.StatusOK)
}

// reject answers a router's call with an error.
func (c *call) reject(e *jsonrpc.Error) {
	status := http.StatusOK // in a session, a client would take another for the end of all its servers
	if c.session.routing.shared() {
		status = statusFor(e)
	}
	c.answer(jsonrpc.Failure(c.ID, e), status)
}

// denyUnrouted records and refuses a request for a server that the caller does not have.
func (c *call) denyUnrouted() {
	g := c.session.gateway
	entry := g.server.newEntry(c.Caller, c.session.label, c.Method, c.params)
	entry.Decide(audit.Denial(audit.RuleGrant, "none of this caller's servers has that name."))
	entry.Target, entry.Request = c.conceal(entry.Target), c.describe(c.ID, c.front)
	g.record(entry)
	c.reject(jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "Toolward: %.200q belongs to none of your servers. Use it as it is listed.", c.name))
}

// failRoute answers a call that could not be handed to its server's gateway.
func (c *call) failRoute(route *Route, err error) {
	e := *rpcError(err)
	if e.Code != jsonrpc.CodeInvalidParams {
		e = *jsonrpc.Errorf(codeUpstream, "Toolward: %s is unavailable, so nothing was forwarded: %s", route.Server, strings.TrimPrefix(e.Message, "Toolward: "))
	}
	c.reject(&e)
}
