package gateway

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard/addr"
)

// checkSite keeps web pages out, also those that have rebound their own name to our address.
// If it reports false it has answered.
func (g *Gateway) checkSite(w http.ResponseWriter, r *http.Request) bool {
	local := addr.IsLoopback(r.Host)
	if !local && !slices.ContainsFunc(g.config.Hosts, func(h string) bool {
		return h == "*" || strings.EqualFold(addr.Hostname(h), addr.Hostname(r.Host))
	}) {
		httpError(w, http.StatusForbidden, "this Host is not allowed")
		return false
	}
	origins := r.Header["Origin"]
	if origins == nil {
		return true
	}
	if slices.ContainsFunc(g.config.Origins, func(o string) bool { return strings.EqualFold(strings.TrimSuffix(o, "/"), origins[0]) }) {
		return allowCrossOrigin(w, r)
	}
	// A page from another port of this machine gets past here, but no leave to read from its browser.
	if u, err := url.Parse(origins[0]); err == nil && local && addr.IsLoopback(u.Host) {
		return true
	}
	httpError(w, http.StatusForbidden, "this Origin is not allowed")
	return false
}

// allowCrossOrigin lets a listed origin's pages read responses. It answers a preflight itself.
func allowCrossOrigin(w http.ResponseWriter, r *http.Request) bool {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	h.Set("Access-Control-Expose-Headers", transport.HeaderSession+", WWW-Authenticate")
	h.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return false
}
