package netguard

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// serve starts a loopback server and counts the requests that reach it.
func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *atomic.Int32) {
	hits := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server, hits
}

func echoKey(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, "key="+r.Header.Get("X-Api-Key"))
}

func get(client *http.Client, address string) (string, error) {
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("X-Api-Key", "k")
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func byName(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

func TestLoopbackNeedsAnException(t *testing.T) {
	server, hits := serve(t, echoKey)
	if _, err := get(mustGuard(t).Client(time.Minute), server.URL); !errors.Is(err, ErrBlocked) || hits.Load() != 0 {
		t.Errorf("got %v and %d requests, want a refusal", err, hits.Load())
	}
	for _, exception := range []string{server.URL, "127.0.0.0/8"} {
		if body, err := get(mustGuard(t, exception).Client(time.Minute), server.URL); err != nil || body != "key=k" {
			t.Errorf("with %s: got %q, %v", exception, body, err)
		}
	}
}

func TestNameIsCheckedWhenDialled(t *testing.T) {
	server, _ := serve(t, echoKey)
	if _, err := mustGuard(t).dial(t.Context(), "tcp", byName(server.Listener.Addr().String())); !errors.Is(err, ErrBlocked) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestRedirects(t *testing.T) {
	inner, hits := serve(t, echoKey)
	outer, _ := serve(t, http.RedirectHandler(inner.URL, http.StatusFound).ServeHTTP)
	if _, err := get(mustGuard(t, outer.URL).Client(time.Minute), outer.URL); !errors.Is(err, ErrBlocked) || hits.Load() != 0 {
		t.Errorf("got %v and %d requests, want a refusal", err, hits.Load())
	}
	if body, err := get(mustGuard(t, outer.URL, inner.URL).Client(time.Minute), outer.URL); err != nil || body != "key=" {
		t.Errorf("got %q, %v; want the key left behind", body, err)
	}
	loop, _ := serve(t, http.RedirectHandler("/", http.StatusFound).ServeHTTP)
	if _, err := get(mustGuard(t, loop.URL).Client(time.Minute), loop.URL); err == nil || !strings.Contains(err.Error(), "10 redirects") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestProxyIsGivenOnlyCheckedAddresses(t *testing.T) {
	target, _ := serve(t, echoKey)
	// The proxy plays the far end of the tunnel too, and answers with what it was asked for.
	proxy, hits := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, stream, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if inner, err := http.ReadRequest(stream.Reader); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n"+r.Method+" "+r.Host+" for "+inner.Host)
		}
	})
	proxyURL, _ := url.Parse(proxy.URL)
	address := target.Listener.Addr().String()

	if _, err := mustGuard(t, proxy.URL).dialThrough(t.Context(), proxyURL, byName(address)); !errors.Is(err, ErrBlocked) || hits.Load() != 0 {
		t.Errorf("got %v and %d requests to the proxy, want a refusal", err, hits.Load())
	}
	client := &http.Client{Transport: mustGuard(t, "127.0.0.1").transport(http.ProxyURL(proxyURL))}
	want := "CONNECT " + address + " for " + byName(address)
	if body, err := get(client, byName(target.URL)); err != nil || body != want {
		t.Errorf("got %q, %v; want %q", body, err, want)
	}
}
