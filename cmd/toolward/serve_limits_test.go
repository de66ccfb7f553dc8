package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/internal/team"
)

// serveHere runs "serve" in this process, and calls mount before the first request.
func (f *gatewayFleet) serveHere(mount func(*site)) *site {
	s, mounted := new(site), make(chan struct{})
	root, _ := newRootCommand()
	usual, _, err := root.Find([]string{"serve"})
	f.must(err)
	root.RemoveCommand(usual)
	root.AddCommand(s.command(func(ctx context.Context) error { mount(s); close(mounted); return s.serve(ctx) }))
	root.SetErr(io.Discard)
	root.SetArgs([]string{"serve", "--listen", "127.0.0.1:0", "--db", filepath.Join(f.dir, "catalog.db"), "--stall-timeout", "200ms", "--free-rate", "1000"})
	done := make(chan error, 1)
	go func() { done <- root.ExecuteContext(f.Context()) }()
	select {
	case <-mounted:
		f.Cleanup(func() { f.must(<-done) })
		return s
	case err := <-done:
		f.Fatal(err)
		return nil
	}
}

// eachRoute returns the method and the path of each route, with values for its parameters.
func eachRoute(s *site, values *strings.Replacer) (requests []string) {
	for _, route := range s.handler.Router.Routes() {
		requests = append(requests, route.Method+" "+values.Replace(route.Path))
	}
	return requests
}

// wantStallsCutOff starts each request, stalls in its body, and waits for the server to hang up.
func (f *gatewayFleet) wantStallsCutOff(url, token string, requests []string) {
	address, conns := strings.TrimPrefix(url, "http://"), map[string]net.Conn{}
	for _, request := range requests {
		for _, kind := range []string{"application/json", "application/x-www-form-urlencoded"} {
			conn, err := new(net.Dialer).DialContext(f.Context(), "tcp", address)
			f.must(err)
			defer conn.Close()
			conns[request+" of "+kind] = conn
			fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\nContent-Length: 100\r\n\r\n{", request, address, token, kind)
		}
	}
	deadline := time.Now().Add(time.Minute) // it only matters when the test fails
	for request, conn := range conns {
		f.must(conn.SetDeadline(deadline))
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			f.Errorf("%s was never cut off", request)
		}
	}
}

func TestEveryRouteCutsOffAStalledBody(t *testing.T) {
	f := newGatewayFleet(t, hundredADay)
	hosted, token := f.host()
	s := f.serveHere(func(*site) {})
	requests := append(eachRoute(s, strings.NewReplacer()), "POST "+hosted, "GET /healthz", "GET /metrics", "POST /nowhere")
	if !slices.Contains(requests, "POST /contact") {
		t.Fatalf("the routes are %q", requests)
	}
	for batch := range slices.Chunk(requests, 60) {
		f.wantStallsCutOff(s.url, token, batch)
	}

	_, out := f.spawn("gateway", "--policy", filepath.Join(f.dir, "policy.json"), "--upstream", f.upstream, "--listen", "127.0.0.1:0", "--stall-timeout", "200ms")
	var url string
	for url == "" {
		line, err := out.ReadString('\n')
		f.must(err)
		if _, rest, ok := strings.Cut(line, "Enforcing the policy at "); ok {
			url = strings.TrimSuffix(rest, "/mcp\n")
		}
	}
	go io.Copy(io.Discard, out) //nolint:errcheck // ends with the process
	f.wantStallsCutOff(url, "", []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "GET /readyz"})
}

// While others have the turns for heavy requests, a route must either wait or not load the huge record.
func TestNoRouteLoadsAHugeRecordOutOfTurn(t *testing.T) {
	const toolSize = 3 << 20
	f := newGatewayFleet(t, hundredADay)
	f.host()
	key := f.succeed("admin", "keys", "create", "reader")
	var session string
	f.withState(func(state *statedb.Store) error {
		user, err := state.Teams().UserByEmail(f.Context(), "admin@example.com")
		f.must(err)
		session, err = state.Teams().IssueToken(f.Context(), &team.Token{Purpose: team.ForSession, User: user.ID})
		return err
	})
	taken, release := make(chan error), make(chan struct{})
	s := f.serveHere(func(s *site) {
		s.handler.Router.GET("/hog", func(c echo.Context) error {
			taken <- budget.Reserve(c.Request().Context(), toolSize)
			<-release
			return nil
		})
	})
	snapshot := &catalog.Snapshot{Sighting: catalog.Sighting{Method: catalog.Live, Complete: true, Version: "1.0.0"}}
	for _, name := range []string{"huge", "huge_too"} {
		var tool catalog.Tool
		f.must(json.Unmarshal(fmt.Appendf(nil, `{"name":%q,"description":%q}`, name, strings.Repeat("a ", toolSize/2)), &tool))
		snapshot.Tools = append(snapshot.Tools, tool)
	}
	_, err := s.catalog.Ingest(f.Context(), catalog.Observation{Listing: catalog.Listing{ID: "npm:huge", Version: "1.0.0", Source: catalog.Source{Kind: "npm"}}, Snapshot: snapshot})
	f.must(err)

	get := func(path string) (status int, size, allocated int64) {
		request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, s.url+path, nil)
		f.must(err)
		request.AddCookie(&http.Cookie{Name: "toolward_session", Value: session})
		if request.Header.Set("Authorization", "Bearer "+key); strings.HasPrefix(path, "/api/console") {
			request.Header.Set("Authorization", "Bearer "+session)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		response, err := http.DefaultTransport.RoundTrip(request)
		f.must(err)
		defer response.Body.Close()
		size, _ = io.Copy(io.Discard, response.Body)
		runtime.ReadMemStats(&after)
		return response.StatusCode, size, int64(after.TotalAlloc - before.TotalAlloc)
	}
	var paths []string
	for _, request := range eachRoute(s, strings.NewReplacer("policies/:server/:tool", "policies/huge/huge.json", "policies/:server", "policies/huge.json",
		"badges/:server", "badges/huge.svg", "servers/:server/", "servers/bank/", ":server", "huge", ":tool", "huge", ":digest", string(snapshot.Tools[0].Digest),
		":category", string(catalog.Other), ":risk", "unknown", ":sheet", "tools-1.xml", ":org", "example", ":policy", "default")) {
		if path, ok := strings.CutPrefix(request, "GET "); ok && path != "/hog" && path != "/api/v1/export" {
			paths = append(paths, path+"?q=huge&all=1&server=huge", path+"?q=huge&version=1.0.0&type=tools")
		}
	}
	for _, path := range paths { // this also sets up whatever is set up once
		if status, size, _ := get(path); status >= 500 || size > toolSize/2 && !strings.HasPrefix(path, "/api/v1/") && !strings.HasPrefix(path, "/download/") {
			t.Errorf("%s: status %d, and %d bytes", path, status, size)
		}
	}

	for range 2 {
		go f.page(s.url+"/hog", "")
		f.must(<-taken)
	}
	var waited []string
	for _, path := range paths {
		status, _, allocated := get(path)
		if allocated > toolSize {
			t.Errorf("%s took %d bytes out of turn", path, allocated)
		}
		if status == http.StatusServiceUnavailable {
			waited = append(waited, strings.Split(path, "?")[0])
		}
	}
	if !slices.Contains(waited, "/tools/huge") || !slices.Contains(waited, "/api/v1/changes") || slices.Contains(waited, "/search") {
		t.Errorf("these waited: %q", waited)
	}
	close(release)
	if status, size, _ := get("/api/v1/export"); status != http.StatusOK || size < 2*toolSize {
		t.Errorf("the export: status %d, and %d bytes", status, size)
	}
}
