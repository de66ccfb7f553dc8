package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/netguard/addr"
)

const readyTimeout = 3 * time.Second

func (s *Server) withProbes(next http.Handler) http.Handler {
	probes := map[string]http.HandlerFunc{"/healthz": alive, "/readyz": s.ready}
	if s.options.Metrics != nil {
		probes["/metrics"] = s.metrics
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		probe, ok := probes[r.URL.Path]
		if !ok {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "use GET", http.StatusMethodNotAllowed)
			return
		}
		probe(w, r)
	})
}

// alive asks no database: restarting this process would not mend one.
func alive(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if s.stopping.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	if s.options.Ready != nil {
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		if err := s.options.Ready(ctx); err != nil {
			s.options.Log.Warn("not ready", "error", err)
			http.Error(w, "the database is not answering", http.StatusServiceUnavailable)
			return
		}
	}
	alive(w, r)
}

// metrics are kept from strangers because, where there is one organization, the totals are its own.
func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	admitted := !s.options.Proxied && FromThisMachine(r)
	if token := s.options.MetricsToken; token != "" {
		got, want := sha256.Sum256([]byte(BearerToken(r))), sha256.Sum256([]byte(token))
		admitted = subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	if !admitted {
		w.Header().Set("WWW-Authenticate", `Bearer realm="metrics"`)
		http.Error(w, "the metrics need the bearer token that the operator sets with --metrics-token", http.StatusUnauthorized)
		return
	}
	s.options.Metrics.ServeHTTP(w, r)
}

// FromThisMachine is false for what a local proxy passes on, and for a web page that has rebound its name to loopback.
func FromThisMachine(r *http.Request) bool {
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(name) != "" {
			return false
		}
	}
	if page := r.Header.Get("Origin"); page != "" {
		if origin, err := url.Parse(page); err != nil || !addr.IsLoopback(origin.Host) {
			return false
		}
	}
	return addr.IsLoopback(r.RemoteAddr) && addr.IsLoopback(r.Host)
}

// BearerToken returns the token in a request's Authorization header, or "".
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
