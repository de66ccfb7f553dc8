package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/internal/testenv/oauthtest"
)

// TestMain lets a test start this binary as a second process, which makes three calls once its input ends.
func TestMain(m *testing.M) {
	address := os.Getenv("OAUTH_TEST_URL")
	if address == "" {
		os.Exit(m.Run())
	}
	client := signedIn(NewFileStore(os.Getenv("OAUTH_TEST_DIR"), address))
	fmt.Println("ready")
	_, _ = io.ReadAll(os.Stdin)
	var calls errgroup.Group
	for range 3 {
		calls.Go(func() error { return call(client, address) })
	}
	if err := calls.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func signedIn(store Store) *http.Client {
	return &http.Client{Transport: NewTransport(store, nil, http.DefaultClient)}
}

func call(client *http.Client, address string) error {
	resp, err := client.Post(address, "text/plain", strings.NewReader("hello"))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); string(body) != "hello" {
		return fmt.Errorf("got %s and %q", resp.Status, body)
	}
	return nil
}

// saved signs in, applies edit to the credentials, and saves them in dir.
func saved(t *testing.T, dir string, server *oauthtest.Server, edit func(*Credentials)) FileStore {
	t.Helper()
	store, c := NewFileStore(dir, server.URL), signIn(t, server)
	edit(&c)
	must(t, store.Save(t.Context(), c))
	return store
}

func asIssued(*Credentials)  {}
func expired(c *Credentials) { c.Expiry, c.RefreshAt = time.Now(), time.Now() }

func TestShortTokenIsRefreshedSilently(t *testing.T) {
	t.Parallel()
	server := oauthtest.New(t, echo, oauthtest.Options{Lifetime: 30 * time.Minute, Secret: true})
	client := signedIn(saved(t, t.TempDir(), server, func(c *Credentials) {
		if !c.RefreshAt.Before(c.Expiry) {
			t.Errorf("a token that expires at %v is refreshed at %v", c.Expiry, c.RefreshAt)
		}
		// The token has outlived its lifetime.
		c.Expiry, c.RefreshAt = c.Expiry.Add(-31*time.Minute), c.RefreshAt.Add(-31*time.Minute)
	}))
	server.Expire()
	must(t, call(client, server.URL))
	if server.Refreshes() == 0 {
		t.Error("the token was not refreshed")
	}
}

func TestRefusedTokenIsRefreshedAndTheRequestRepeated(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{})
	client := signedIn(saved(t, t.TempDir(), server, asIssued))
	for want := 1; want <= 3; want++ {
		server.Expire()
		if must(t, call(client, server.URL)); server.Refreshes() != want {
			t.Fatalf("%d refreshes, want %d", server.Refreshes(), want)
		}
	}
}

func TestRefusedRefreshNeedsALogin(t *testing.T) {
	server, dir := oauthtest.New(t, echo, oauthtest.Options{}), t.TempDir()
	store := saved(t, dir, server, asIssued)
	client := signedIn(store)
	server.Revoke()
	for range 3 {
		if err := call(client, server.URL); !errors.Is(err, ErrLoginNeeded) {
			t.Fatalf("got %v, want ErrLoginNeeded", err)
		}
	}
	if c, err := store.Load(t.Context()); err != nil || !c.NeedsLogin() || server.Refreshes() != 1 {
		t.Errorf("NeedsLogin = %t, %v, after %d refreshes", c.NeedsLogin(), err, server.Refreshes())
	}
	saved(t, dir, server, asIssued)
	must(t, call(client, server.URL))
}

func TestOutageDoesNotEndTheLogin(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{})
	client := signedIn(saved(t, t.TempDir(), server, expired))
	early := signedIn(saved(t, t.TempDir(), server, func(c *Credentials) { c.RefreshAt = time.Now() }))
	server.SetDown(true)
	if err := call(client, server.URL); err == nil || errors.Is(err, ErrLoginNeeded) {
		t.Fatalf("got %v, want a passing failure", err)
	}
	must(t, call(early, server.URL))
	server.SetDown(false)
	must(t, call(client, server.URL))
}

func TestSixCallsFromTwoProcessesRefreshOnce(t *testing.T) {
	server, dir := oauthtest.New(t, echo, oauthtest.Options{}), t.TempDir()
	store := saved(t, dir, server, expired)
	server.Expire()
	var processes errgroup.Group
	var starts []io.Closer
	for range 2 {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), "OAUTH_TEST_URL="+server.URL, "OAUTH_TEST_DIR="+dir), os.Stderr
		start, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		must(t, cmd.Start())
		bufio.NewScanner(out).Scan()
		starts = append(starts, start)
		processes.Go(cmd.Wait)
	}
	must(t, errors.Join(starts[0].Close(), starts[1].Close(), processes.Wait()))
	c, err := store.Load(t.Context())
	if secrets := server.Secrets(); err != nil || server.Refreshes() != 1 || c.RefreshToken != secrets[len(secrets)-1] {
		t.Errorf("%d refreshes, %v; want one, and its token saved", server.Refreshes(), err)
	}
}

func TestTokenStaysWithItsOrigin(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello"+r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	server := oauthtest.New(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect), oauthtest.Options{})
	must(t, call(signedIn(saved(t, t.TempDir(), server, asIssued)), server.URL))
}

func TestFileStore(t *testing.T) {
	dir := t.TempDir()
	store := NewFileStore(dir, "https://example.com/mcp")
	if store != NewFileStore(dir, "https://EXAMPLE.com:443/mcp/") || store == NewFileStore(dir, "https://example.com/other") {
		t.Error("stores are not told apart by origin and path")
	}
	if c, err := store.Load(t.Context()); err != nil || !c.NeedsLogin() {
		t.Errorf("empty store: got %v, %v", c, err)
	}
	must(t, store.Save(t.Context(), Credentials{AccessToken: "a"}))
	if info, err := os.Stat(store.Path()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v; want a private file", info, err)
	}
	must(t, os.WriteFile(store.Path(), []byte(`{"access_to`), 0o600))
	if _, err := store.Load(t.Context()); !errors.Is(err, ErrLoginNeeded) {
		t.Errorf("damaged file: got %v", err)
	}

	unlock, err := store.Lock(t.Context())
	must(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := store.Lock(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("second lock: got %v", err)
	}
	unlock()
	unlock, err = store.Lock(t.Context())
	must(t, err)
	unlock()
}
