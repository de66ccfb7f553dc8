package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/text/plain"
)

// A relay is an installer's only way out. It listens on loopback and is named to
// the installer both as its registry and as its proxy. It fetches from the real
// registry with the caller's client, and refuses every other address, so a
// dependency cannot send the installer to a host of its author's choosing.
type relay struct {
	origin   string // its own
	registry *url.URL
	route    func(name string) string
	client   *http.Client
	server   *http.Server
	received atomic.Int64
	refusal  atomic.Pointer[error]
}

// startRelay serves requests for the relay's own origin with handle, until the relay is closed.
func startRelay(req Request, handle func(*relay, http.ResponseWriter, *http.Request) error) (*relay, error) {
	registry, err := url.Parse(strings.TrimRight(req.Registry, "/") + "/")
	if err != nil || registry.Host == "" || req.Client == nil {
		return nil, errors.New("no registry URL is set")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	own := listener.Addr().String()
	r := &relay{origin: "http://" + own, registry: registry, route: req.Route, client: req.Client}
	r.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		err := fmt.Errorf("it depends on code at %s, outside the registry", plain.Line(in.Host))
		if in.Method == http.MethodGet && in.Host == own {
			err = handle(r, w, in)
		}
		if err != nil {
			r.refusal.CompareAndSwap(nil, &err)
			http.Error(w, err.Error(), http.StatusForbidden)
		}
	})}
	go r.server.Serve(listener) //nolint:errcheck // it ends when the relay is closed
	return r, nil
}

func (r *relay) close() { r.server.Close() }

func (r *relay) firstRefusal() error {
	if err := r.refusal.Load(); err != nil {
		return *err
	}
	return nil
}

// fetch makes one request. Reading its body counts toward the limit on downloads.
func (r *relay) fetch(ctx context.Context, target *url.URL, accept string) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if accept != "" {
		out.Header.Set("Accept", accept)
	}
	resp, err := r.client.Do(out)
	if err != nil {
		return nil, fmt.Errorf("reach the registry: %w", err)
	}
	resp.Body = countedBody{resp.Body, &r.received}
	return resp, nil
}

type countedBody struct {
	io.ReadCloser
	total *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.total.Add(int64(n)) > maxDownload {
		return 0, fmt.Errorf("the downloads come to more than %d GiB", maxDownload>>30)
	}
	return n, err
}
