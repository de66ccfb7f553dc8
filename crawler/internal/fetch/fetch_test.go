package fetch

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/netguard"
)

func serve(t *testing.T, o Options, handler http.HandlerFunc, alsoTrusted ...string) (*Client, string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	var err error
	if o.Guard, err = netguard.New(append(alsoTrusted, server.URL)...); err != nil {
		t.Fatal(err)
	}
	c := New(o)
	t.Cleanup(c.Close)
	return c, server.URL
}

func TestCompressedRepliesCannotPassTheLimit(t *testing.T) {
	var member bytes.Buffer
	zip := gzip.NewWriter(&member)
	if _, err := zip.Write(make([]byte, 1<<20)); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	bomb := bytes.Repeat(member.Bytes(), MaxDocument>>20+1)
	c, base := serve(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(r.URL.Query().Get("header"), "gzip")
		fmt.Fprintf(w, "%s", bomb)
	})
	for path, refused := range map[string]bool{"/?header=Content-Encoding": true, "/?header=Content-Type": false, "/a.xml.gz?header=X": true} {
		resp, err := c.Get(t.Context(), Request{URL: base + path})
		if (err != nil) != refused || err == nil && len(resp.Body) != len(bomb) {
			t.Errorf("%s: got %v; want a refusal, or the bytes as sent", path, err)
		}
	}
}

func TestSilentHostCostsOneTimeout(t *testing.T) {
	var requests atomic.Int32
	c, base := serve(t, Options{Timeout: 50 * time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	})
	for range 5 {
		_, err := c.Get(t.Context(), Request{URL: strings.Replace(base, "://", "://me:hunter2@", 1) + "/?key=hunter2"})
		if e, ok := errors.AsType[*Error](err); !ok || e.Retry || !e.Transient || !strings.Contains(e.Error(), "no answer") || strings.Contains(e.Error(), "hunter2") {
			t.Fatalf("got %v", err)
		}
	}
	if n := requests.Load(); n > 1 {
		t.Errorf("%d requests, want one at most", n)
	}
}

func TestLongPauseIsKeptWithoutWaiting(t *testing.T) {
	var requests atomic.Int32
	c, base := serve(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for range 3 {
		if _, err := c.Download(t.Context(), Request{URL: base}); err == nil || !strings.Contains(err.Error(), "pause until") {
			t.Fatalf("got %v", err)
		}
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
}

func TestRateHoldsForEachHost(t *testing.T) {
	c, base := serve(t, Options{Rate: 50}, func(http.ResponseWriter, *http.Request) {})
	began := time.Now()
	for range 6 {
		if _, err := c.Get(t.Context(), Request{URL: base}); err != nil {
			t.Fatal(err)
		}
	}
	if took := time.Since(began); took < 99*time.Millisecond {
		t.Errorf("six requests at 50 a second took only %v", took)
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Authorization")) }))
	defer other.Close()
	c, base := serve(t, Options{}, http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP, other.URL)
	if resp, err := c.Get(t.Context(), Request{URL: base, Authorization: "Bearer t0ken"}); err != nil || len(resp.Body) > 0 {
		t.Errorf("got %+v, %v; want no header at the other host", resp, err)
	}
}
