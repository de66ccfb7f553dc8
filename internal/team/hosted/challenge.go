package hosted

import (
	"net/http"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
)

// Issuer returns the site's origin as a request's sender knows it, which is also the name of the authorization server.
func (h *Hub) Issuer(r *http.Request) string {
	switch {
	case h.PublicURL != "":
		return h.PublicURL
	case r.TLS != nil:
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// Challenge returns the WWW-Authenticate header that tells a client where to get a token for a resource.
func (h *Hub) Challenge(r *http.Request, resource team.Resource) string {
	challenge := `Bearer realm="toolward"`
	if _, ok := team.ParseResource(string(resource)); ok { // which leaves nothing that needs quoting; nor does net/http in a host
		challenge += `, resource_metadata="` + h.Issuer(r) + authserver.ResourceMetadataPath + string(resource) + `"`
	}
	if service.BearerToken(r) != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// challenge answers a request whose token is missing or no good. Any page may read the answer.
func (h *Hub) challenge(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", h.Challenge(r, team.Resource(r.URL.Path)))
	expose(w, "*")
	refuse(w, http.StatusUnauthorized, gateway.ErrUnauthenticated.Error())
}

func expose(w http.ResponseWriter, origin string) {
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", transport.HeaderSession+", WWW-Authenticate")
}

// admitPage lets a client that runs in a browser use its own access token, from the origin that its code was sent to.
// The gateway refuses any other foreign Origin. If the result is nil, admitPage has answered a preflight.
func (h *Hub) admitPage(w http.ResponseWriter, r *http.Request) *http.Request {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return r
	}
	if r.Method == http.MethodOptions { // it carries no token, so the request itself is what gets checked
		service.AllowPreflight(w, r, "GET, POST, DELETE")
		return nil
	}
	if s, err := h.signInOf(r.Context(), service.BearerToken(r), time.Now()); err != nil || !authserver.Serves(s.RedirectURI, origin) {
		return r
	}
	expose(w, origin)
	w.Header().Add("Vary", "Origin")
	r = r.Clone(r.Context())
	r.Header.Del("Origin")
	return r
}
