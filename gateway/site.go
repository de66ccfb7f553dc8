package gateway

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/mcp/transport"
)

// IsLoopback reports whether a host, with or without a port, can only mean this machine.
func IsLoopback(host string) bool {
	name := hostname(host)
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || strings.EqualFold(name, "localhost")
}

func hostname(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return strings.Trim(host, "[]")
}

// checkSite keeps web pages out, also those that have rebound their own name to our address.
// If it reports false it has answered.
func (g *Gateway) checkSite(w http.ResponseWriter, r *http.Request) bool {
	local := IsLoopback(r.Host)
	if !local && !slices.ContainsFunc(g.config.Hosts, func(h string) bool { return h == "*" || strings.EqualFold(hostname(h), hostname(r.Host)) }) {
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
	if u, err := url.Parse(origins[0]); err == nil && local && IsLoopback(u.Host) {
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
