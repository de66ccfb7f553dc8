package service

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start serves until stop is called, which waits for the end.
func start(t *testing.T, o Options, handler http.HandlerFunc, drain func(context.Context)) (url string, stop func() error) {
	o.Log = quiet
	s, err := Listen(t.Context(), "127.0.0.1:0", o)
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, handler, drain) }()
	return s.URL(), func() error { cancel(); return <-done }
}

func get(client *http.Client, url string) string {
	resp, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(body)))
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	arrived, release, answer := make(chan struct{}), make(chan struct{}), make(chan string)
	var url string
	url, stop := start(t, Options{Grace: time.Minute}, func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		<-release
		fmt.Fprint(w, "finished")
	}, func(context.Context) {
		if ready, alive := get(http.DefaultClient, url+"/readyz"), get(http.DefaultClient, url+"/healthz"); ready != "503 shutting down" || alive != "200 ok" {
			t.Errorf("while draining, readiness is %q and health %q", ready, alive)
		}
		time.AfterFunc(50*time.Millisecond, func() { close(release) })
	})
	go func() { answer <- get(http.DefaultClient, url) }()
	<-arrived
	check(t, stop())
	if got := <-answer; got != "200 finished" {
		t.Errorf("the request in flight got %q", got)
	}
}

func TestShutdownEndsWithTheGrace(t *testing.T) {
	t.Parallel()
	arrived, answer := make(chan struct{}), make(chan string)
	url, stop := start(t, Options{}, func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}, func(ctx context.Context) { <-ctx.Done() })
	go func() { answer <- get(http.DefaultClient, url) }()
	<-arrived
	check(t, stop())
	if got := <-answer; strings.HasPrefix(got, "200") {
		t.Errorf("a request that never ends got %q", got)
	}
}

func TestProbes(t *testing.T) {
	down := Options{Ready: func(context.Context) error { return errors.New("private detail") }}
	const here, elsewhere = "127.0.0.1:999", "192.0.2.1:999"
	for name, c := range map[string]struct {
		options           Options
		url, from, header string
		want              int
	}{
		"ready":                  {Options{}, "localhost/readyz", elsewhere, "", 200},
		"not ready":              {down, "localhost/readyz", elsewhere, "", 503},
		"alive though not ready": {down, "localhost/healthz", elsewhere, "", 200},
		"local":                  {Options{}, "localhost/metrics", here, "", 200},
		"stranger":               {Options{}, "localhost/metrics", elsewhere, "", 401},
		"empty token":            {Options{}, "localhost/metrics", elsewhere, "Authorization:Bearer ", 401},
		"through a proxy":        {Options{}, "localhost/metrics", here, "X-Forwarded-For:192.0.2.1", 401},
		"through a silent proxy": {Options{Proxied: true}, "localhost/metrics", here, "", 401},
		"rebound name":           {Options{}, "example.com/metrics", here, "", 401},
		"token":                  {Options{MetricsToken: "key"}, "example.com/metrics", elsewhere, "Authorization:Bearer key", 200},
		"wrong token":            {Options{MetricsToken: "key"}, "localhost/metrics", here, "Authorization:Bearer other", 401},
	} {
		c.options.Log, c.options.Metrics = quiet, http.HandlerFunc(alive)
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://"+c.url, nil)
		if key, value, ok := strings.Cut(c.header, ":"); ok {
			r.Header.Set(key, value)
		}
		r.RemoteAddr = c.from
		(&Server{options: c.options}).withProbes(http.NotFoundHandler()).ServeHTTP(w, r)
		if w.Code != c.want || strings.Contains(w.Body.String(), "private") {
			t.Errorf("%s: got %d %q, want %d", name, w.Code, w.Body, c.want)
		}
	}
}

// issue writes a certificate for a name, and its key, to one file as Notepad would save it.
func issue(t *testing.T, path, name string) *x509.CertPool {
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	return roots
}

func TestTLS(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.pem")
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: issue(t, path, "first"), ServerName: "first"}}}
	url, stop := start(t, Options{CertFile: path, KeyFile: path}, alive, func(context.Context) {})
	if got := get(client, url); got != "200 ok" || !strings.HasPrefix(url, "https:") {
		t.Errorf("%s: %s", url, got)
	}
	check(t, stop())

	c := &certificate{certFile: path, keyFile: path, log: quiet}
	check(t, c.load())
	issue(t, path, "renewed")
	for _, step := range []string{"after a renewal", "once the file is broken"} {
		c.checked = time.Time{}
		if got, err := c.get(nil); err != nil || got.Leaf.DNSNames[0] != "renewed" {
			t.Errorf("%s: want the renewed certificate; error %v", step, err)
		}
		check(t, os.WriteFile(path, []byte("half"), 0o600))
	}
	if _, err := Listen(t.Context(), "127.0.0.1:0", Options{CertFile: path, KeyFile: path}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("starting with a broken file: %v", err)
	}
}
