package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/ops/service"
)

// ServeHTTP serves Streamable HTTP, of both eras, at whatever path it is mounted on.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !g.checkSite(w, r) {
		return
	}
	from, ok := g.authenticate(w, r)
	if !ok {
		return
	}
	var s *session
	if id := r.Header.Get(transport.HeaderSession); id != "" && r.Header.Get(transport.HeaderVersion) != transport.Modern {
		if s = g.findSession(w, from, id); s == nil {
			return
		}
		from.front = httpSession
	}
	switch {
	case r.Method == http.MethodPost:
		g.servePost(w, r, from, s)
	case r.Method == http.MethodGet && s != nil:
		s.streams.serveGet(w, r)
	case r.Method == http.MethodDelete && s != nil:
		s.close(errEnded)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", http.MethodPost)
		httpError(w, http.StatusMethodNotAllowed, "use POST, or GET or DELETE with a session")
	}
}

func httpError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, jsonrpc.Failure("", jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "Toolward: %s.", message)))
}

// Unauthorized answers a request whose token is no good.
func Unauthorized(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="toolward"`)
	httpError(w, http.StatusUnauthorized, ErrUnauthenticated.Error())
}

// TokenUnchecked is what [Unavailable] says when it is not known whether a token is good.
const TokenUnchecked = "the token could not be checked, so nothing was forwarded. Try again later"

// Unavailable answers a request that may succeed later, and that nothing was done about.
func Unavailable(w http.ResponseWriter, message string) {
	writeJSON(w, http.StatusServiceUnavailable, jsonrpc.Failure("", jsonrpc.Errorf(codeUnavailable, "Toolward: %s.", message)))
}

func (g *Gateway) authenticate(w http.ResponseWriter, r *http.Request) (from origin, ok bool) {
	from = origin{token: service.BearerToken(r), front: httpSessionless, header: r.Header}
	var err error
	if from.Caller, err = g.config.Authenticate(r.Context(), from.token); errors.Is(err, ErrUnauthenticated) {
		Unauthorized(w)
	} else if err != nil {
		g.config.Log.Error("could not check a token", "error", err)
		if g.config.Unrecorded != nil && r.Context().Err() == nil {
			g.config.Unrecorded()
		}
		Unavailable(w, TokenUnchecked)
	}
	return from, err == nil
}

func (g *Gateway) findSession(w http.ResponseWriter, from origin, id string) *session {
	g.mu.Lock()
	s := g.sessions[sessionKey{from.owner(), id}]
	g.mu.Unlock()
	if s == nil || s.front != httpSession {
		httpError(w, http.StatusNotFound, "there is no such session; initialize again")
		return nil
	}
	if v := from.header.Get(transport.HeaderVersion); v != "" && !slices.Contains(transport.LegacyRevisions, v) && v != s.agreed().version {
		httpError(w, http.StatusBadRequest, "the protocol version is not supported")
		return nil
	}
	return s
}

func (g *Gateway) servePost(w http.ResponseWriter, r *http.Request, from origin, s *session) {
	if kind := r.Header.Get("Content-Type"); !strings.HasPrefix(strings.ToLower(kind), "application/json") {
		httpError(w, http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
		return
	}
	reply := newStream(w, r)
	defer reply.detach(w)
	var arrivals []arrival
	body, err := jsonrpc.ReadBody(r.Body, r.ContentLength, g.config.MaxSize)
	if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
		arrivals = []arrival{{outline: tooLarge.Outline, err: tooLarge, reply: reply}}
	} else if err != nil {
		httpError(w, http.StatusBadRequest, "the body could not be read")
		return
	} else if s != nil {
		arrivals = s.split(body, reply)
	} else {
		arrivals = []arrival{parseArrival(body, reply)}
	}
	first := &arrivals[0]
	if s == nil {
		if s = g.sessionFor(w, &from, first); s == nil {
			return
		}
		defer s.closeUnlessOpened()
	} else if i := slices.IndexFunc(arrivals, func(a arrival) bool { return a.params.era == transport.ModernEra }); i >= 0 {
		arrivals[i].err = mismatch(transport.HeaderVersion)
	}
	reply.session = s
	if first.err == nil && first.params.era == transport.ModernEra { // in the modern revision, hanging up cancels
		defer context.AfterFunc(r.Context(), func() { s.abandonAll(reply) })()
	}
	done := reply.released
	s.receive(from, arrivals, len(arrivals) == 1)
	select {
	case <-done:
	case <-r.Context().Done():
		if first.params.era == transport.ModernEra {
			s.abandonAll(reply)
		}
	}
}

// sessionFor opens a session for an initialize request, and gives other messages the grant's shared one.
// If it returns nil it has answered.
func (g *Gateway) sessionFor(w http.ResponseWriter, from *origin, a *arrival) *session {
	key := sessionKey{owner: from.owner()}
	modern := a.params.era == transport.ModernEra || from.header.Get(transport.HeaderVersion) >= transport.Modern
	switch {
	case a.err != nil:
	case modern && a.IsRequest():
		a.err = checkHeaders(from.header, a)
	case a.Method == methodInitialize:
		key.id, from.front = rand.Text(), httpSession
	case !modern && (g.isRouter() || !g.config.Upstream.Sessionless()):
		a.err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "invalid request: it needs an %s header; initialize first", transport.HeaderSession)
	}
	if a.err != nil {
		g.refuse(*from, "", a, ruleFor(a.err))
		return nil
	}
	s, err := g.session(key, *from, func(s *session) { s.streams = newStreams(s) })
	if err != nil {
		a.err = err
		g.refuse(*from, "", a, "")
		return nil
	}
	if s.front == httpSession {
		w.Header().Set(transport.HeaderSession, key.id)
	}
	return s
}

func (s *session) closeUnlessOpened() {
	if s.front == httpSession && s.agreed().version == "" {
		s.close(errEnded)
	}
}

func (s *session) abandonAll(reply replier) {
	for _, c := range s.inFlight() {
		if c.reply == reply {
			c.abandon(audit.Cancelled, nil, nil)
		}
	}
}
