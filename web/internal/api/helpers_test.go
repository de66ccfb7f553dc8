package api

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/vault"
	"github.com/toolward/toolward/web/internal/router"
)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is the API on a loopback port, over real databases.
type site struct {
	t testing.TB
	Options
	location string
	url      string
	key      string // a secret whose limits no test reaches
	ahead    atomic.Int64
}

// epoch is where a site's clock starts. It moves only when a test moves it.
var epoch = time.Date(2030, 1, 31, 23, 0, 0, 0, time.UTC)

func newSite(t testing.TB, options Options) *site {
	s := &site{t: t, Options: options, location: dbtest.Location(t)}
	s.Catalog = s.openCatalog(catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade})
	state := must(statedb.Open(t.Context(), s.location))(t)
	t.Cleanup(func() { state.Close() })
	s.Licences = state.Licences().WithKey(must(vault.New([]byte(strings.Repeat("ab", 32))))(t))
	s.Now = func() time.Time { return epoch.Add(time.Duration(s.ahead.Load())) }
	_, s.key = s.issue(licence.Terms{Rate: 1_000_000})
	s.serve()
	return s
}

func (s *site) openCatalog(classifier catalogdb.Classifier) *catalogdb.Catalog {
	c := must(catalogdb.Open(s.t.Context(), s.location, classifier))(s.t)
	s.t.Cleanup(func() { c.Close() })
	return c
}

// serve starts a server with the site's present options, as a restart would.
func (s *site) serve() {
	e := must(router.New(router.Options{Log: slog.New(slog.DiscardHandler)}))(s.t)
	Mount(e, s.Options)
	server := httptest.NewServer(e)
	s.t.Cleanup(server.Close)
	s.url = server.URL
}

func (s *site) issue(terms licence.Terms) (licence.Key, string) {
	terms.Name, terms.Plan = "Example Ltd", "team"
	key, secret, err := s.Licences.Issue(s.t.Context(), terms, s.Now())
	check(s.t, err)
	return key, secret
}

func (s *site) ingest(observations ...catalog.Observation) {
	s.t.Helper()
	must(s.Catalog.Ingest(s.t.Context(), observations...))(s.t)
}

func newTool(t testing.TB, name, description string) catalog.Tool {
	raw := must(json.Marshal(map[string]string{"name": name, "description": description}))(t)
	return must(catalog.ParseTool(raw))(t)
}

// seen is a live sighting of tools with these names; with none, the tools are unknown.
func seen(t testing.TB, id, version string, tools ...string) catalog.Observation {
	kind, name, _ := strings.Cut(id, ":")
	o := catalog.Observation{Listing: catalog.Listing{
		ID: id, Version: version, Source: catalog.Source{Kind: catalog.SourceKind(kind)}, Facts: catalog.Facts{Name: name},
	}}
	if len(tools) > 0 {
		o.Snapshot = &catalog.Snapshot{Sighting: catalog.Sighting{Method: catalog.Live, Complete: true}}
	}
	for _, tool := range tools {
		o.Snapshot.Tools = append(o.Snapshot.Tools, newTool(t, tool, ""))
	}
	return o
}

// stock fills the catalog with a server in two versions, two that share a name, and one whose tools are unknown.
func (s *site) stock() *site {
	twin, other := seen(s.t, "npm:notes-a", "1.0.0", "read_file"), seen(s.t, "smithery:notes-b", "", "send_email")
	twin.Listing.Name, other.Listing.Name = "Notes", "Notes"
	files := seen(s.t, "npm:@acme/files", "2.0.0", "read_file", "delete_file")
	files.Listing.Repository = "https://github.com/acme/files"
	s.ingest(seen(s.t, "npm:@acme/files", "1.0.0", "read_file"), files, twin, other, seen(s.t, "pypi:silent", "0.1"))
	return s
}

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   []byte
}

// open sends a request such as "GET /stats", with a key unless that is empty, and further headers in pairs.
func (s *site) open(line, key, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+Prefix+target, strings.NewReader(body)))(s.t)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	check(s.t, err)
	return response
}

// do is open with the whole reply read, and held to the OpenAPI document.
func (s *site) do(line, key, body string, headers ...string) reply {
	s.t.Helper()
	response := s.open(line, key, body, headers...)
	defer response.Body.Close()
	r := reply{s.t, response.StatusCode, response.Header, must(io.ReadAll(response.Body))(s.t)}
	if err := theContract().check(response.Request, r); err != nil {
		s.t.Errorf("%s: the reply breaks the OpenAPI document: %v\n%.500s", line, err, r.body)
	}
	return r
}

func (s *site) get(target string) reply {
	s.t.Helper()
	return s.do("GET "+target, s.key, "")
}

func (r reply) want(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.status, status, r.body)
	}
	return r
}

func (r reply) wantProblem(kind problemKind, words string) Problem {
	r.t.Helper()
	var p Problem
	check(r.t, json.Unmarshal(r.want(kind.status).body, &p))
	if p.Type != referencePath+"#"+kind.name || p.Status != kind.status || !strings.Contains(p.Detail, words) {
		r.t.Errorf("got %+v, want %s saying %q", p, kind.name, words)
	}
	return p
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if r.status/100 != 2 {
		r.t.Fatalf("status %d: %.500s", r.status, r.body)
	}
	check(r.t, json.Unmarshal(r.body, &value))
	return value
}

// newReceiver starts a webhook receiver that accepts everything, and returns its URL.
func newReceiver(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	return server.URL
}

func hookTo(url string) string { return fmt.Sprintf(`{"url":%q}`, url) }
