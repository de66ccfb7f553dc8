package hosted

import (
	"errors"
	"net/http"
	"strings"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
)

// Prefix is the path under which servers are found by their ids.
const Prefix = "/mcp/"

// Before returns a handler that serves /mcp and the paths under Prefix itself, and leaves the rest to next.
// Calls thus skip the middleware that pages need.
func (h *Hub) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == string(team.AllServers) || strings.HasPrefix(r.URL.Path, Prefix) {
			if r = h.admitPage(w, r); r == nil {
				return
			}
		}
		if r.URL.Path == string(team.AllServers) || r.URL.Path == Prefix {
			h.serveAll(w, r)
		} else if id, ok := strings.CutPrefix(r.URL.Path, Prefix); ok {
			h.serve(w, r, strings.TrimSuffix(id, "/"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// serve checks the token first, so that strangers cannot tell which ids exist.
func (h *Hub) serve(w http.ResponseWriter, r *http.Request, id string) {
	pass, err := h.passFor(r.Context(), service.BearerToken(r), id)
	switch {
	case errors.Is(err, errOtherServer):
		notFound(w, "this token is not for a server at this address")
	case errors.Is(err, errNoGroup):
		refuse(w, http.StatusForbidden, "none of your groups gives you this server; ask an admin of your organization")
	case errors.Is(err, gateway.ErrUnauthenticated):
		h.challenge(w, r)
	case err != nil:
		h.noteRefusal(r, "could not check a token", err)
		gateway.Unavailable(w, gateway.TokenUnchecked)
	case pass.Server.Kind == team.Laptop:
		notFound(w, `this server runs on your own machine, behind "toolward gateway --console"`)
	default:
		switch g, err := h.gatewayFor(r.Context(), pass); {
		case errors.Is(err, errClosed):
			gateway.Unavailable(w, err.Error())
		case err != nil:
			h.noteRefusal(r, "could not start a gateway", err, "organization", pass.Server.Organization, "server", pass.Server.Name)
			gateway.Unavailable(w, errNotRunning.Error())
		default:
			g.ServeHTTP(w, r)
		}
	}
}

// noteRefusal logs and counts a request that failed before a gateway had it, unless its client had hung up.
func (h *Hub) noteRefusal(r *http.Request, message string, err error, args ...any) {
	if r.Context().Err() == nil {
		h.warn(message, err, args...)
		h.Unrecorded()
	}
}

func notFound(w http.ResponseWriter, message string) { refuse(w, http.StatusNotFound, message) }

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonrpc.Failure("", jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "Toolward: %s.", message))) // the client may have gone
}
