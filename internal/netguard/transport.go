package netguard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

const (
	dialTimeout  = 15 * time.Second
	maxRedirects = 10
)

// Transport returns a transport that reaches only what g admits. Each call
// makes a new pool of connections. It sets no limit on the time or size of a reply.
//
// The proxy settings of the environment are followed, but a proxy is told the
// checked address and never left to look up a name that the operator did not configure.
func (g *Guard) Transport() http.RoundTripper { return g.transport(http.ProxyFromEnvironment) }

// Client returns a client on a new [Guard.Transport]. A timeout of zero is none.
func (g *Guard) Client(timeout time.Duration) *http.Client {
	return &http.Client{Transport: g.Transport(), Timeout: timeout, CheckRedirect: CheckRedirect}
}

// harmlessHeaders may follow a redirect to another origin.
var harmlessHeaders = []string{"Accept", "Accept-Encoding", "Content-Type", "If-Modified-Since", "If-None-Match", "User-Agent"}

// CheckRedirect is for [http.Client]. It stops after ten redirects, and keeps
// any header that might be a credential from an origin that it was not meant for.
func CheckRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	if Origin(req.URL) != Origin(via[0].URL) {
		for name := range req.Header {
			if !slices.Contains(harmlessHeaders, name) {
				delete(req.Header, name)
			}
		}
	}
	return nil
}

// A transport keeps two pools, so that a connection to a configured origin never serves another URL.
type transport struct {
	guard            *Guard
	proxyFor         func(*http.Request) (*url.URL, error)
	trusted, guarded *http.Transport
}

// proxyKey carries a request's proxy, a *url.URL, to the dialler.
type proxyKey struct{}

func (g *Guard) transport(proxyFor func(*http.Request) (*url.URL, error)) *transport {
	t := &transport{guard: g, proxyFor: proxyFor}
	t.trusted = newPool((&net.Dialer{Timeout: dialTimeout}).DialContext)
	t.trusted.Proxy = proxyFor
	t.guarded = newPool(g.dial)
	return t
}

func newPool(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           512,
		MaxIdleConnsPerHost:    128,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    dialTimeout,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.guard.trusts(req.URL) {
		return t.trusted.RoundTrip(req)
	}
	proxy, err := t.proxyFor(req)
	if err == nil {
		err = t.guard.CheckURL(req.URL)
	}
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	if proxy != nil {
		req = req.WithContext(context.WithValue(req.Context(), proxyKey{}, proxy))
	}
	return t.guarded.RoundTrip(req)
}

// CloseIdleConnections is called by [http.Client.CloseIdleConnections].
func (t *transport) CloseIdleConnections() {
	t.trusted.CloseIdleConnections()
	t.guarded.CloseIdleConnections()
}

func (g *Guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if proxy, ok := ctx.Value(proxyKey{}).(*url.URL); ok {
		return g.dialThrough(ctx, proxy, address)
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrBlocked, err)
		}
		return g.CheckAddr(target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}
