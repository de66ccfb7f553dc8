package site

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/web/internal/router"
)

const origin = "https://tools.example"

type fixture struct {
	*testing.T
	store  *catalogdb.Catalog
	router *echo.Echo
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func emptyCatalog(t *testing.T) *catalogdb.Catalog {
	store := must(catalogdb.Open(t.Context(), dbtest.Location(t), catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade}))
	t.Cleanup(func() { store.Close() })
	return store
}

// newFixture serves a catalog of two servers: acme-files, with three tools, and acme-unread, whose tools are unknown.
func newFixture(t *testing.T, options Options) fixture { return newFixtureAt(t, origin, options) }

func newFixtureAt(t *testing.T, origin string, options Options) fixture {
	f := fixture{t, emptyCatalog(t), must(router.New(router.Options{PublicURL: origin}))}
	Mount(f.router, f.store, options)
	f.ingest(files("1.0.0", readFile, writeFile, deleteFile),
		catalog.Observation{Listing: catalog.Listing{ID: "npm:@acme/unread", Source: catalog.Source{Kind: "npm"}, Failure: "It never answered."}})
	return f
}

const (
	readFile  = `{"name":"read_file","description":"Reads a file and returns its contents."}`
	writeFile = `{"name":"write_file","description":"Creates a new file or overwrites an existing file.",
		"inputSchema":{"type":"object","required":["path"],"properties":{"path":{"type":"string","description":"Path of the file."}}}}`
	deleteFile = `{"name":"delete_file","description":"Permanently deletes a file."}`
)

func files(version string, definitions ...string) catalog.Observation {
	o := observed("npm:@acme/files", definitions...)
	o.Listing.Name, o.Listing.Version, o.Snapshot.Version = "Acme Files", version, version
	o.Listing.Packages = []catalog.Package{{Registry: "npm", Identifier: "@acme/files", Version: version}}
	return o
}

func observed(id string, definitions ...string) catalog.Observation {
	snapshot := &catalog.Snapshot{Sighting: catalog.Sighting{Method: catalog.Live, Complete: true}}
	for _, definition := range definitions {
		snapshot.Tools = append(snapshot.Tools, must(catalog.ParseTool([]byte(definition))))
	}
	return catalog.Observation{Listing: catalog.Listing{ID: id, Source: catalog.Source{Kind: "npm"}}, Snapshot: snapshot}
}

func quote(s string) string { return string(must(json.Marshal(s))) }

func (f fixture) ingest(observations ...catalog.Observation) {
	must(f.store.Ingest(f.Context(), observations...))
}

func (f fixture) send(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	f.router.ServeHTTP(response, request)
	return response
}

func (f fixture) get(path string) *httptest.ResponseRecorder {
	return f.send(httptest.NewRequest(http.MethodGet, path, nil))
}

func formRequest(path string, form url.Values) *http.Request {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (f fixture) page(path string) *goquery.Document {
	f.Helper()
	response := f.get(path)
	if response.Code != http.StatusOK {
		f.Fatalf("%s: status %d", path, response.Code)
	}
	return must(goquery.NewDocumentFromReader(response.Body))
}

// expect checks that the elements of each selector hold its text.
func (f fixture) expect(path string, texts map[string]string) {
	f.Helper()
	page := f.page(path)
	for selector, want := range texts {
		if got := strings.Join(strings.Fields(page.Find(selector).Text()), " "); !strings.Contains(got, want) {
			f.Errorf("%s: %s has %q, want %q in it", path, selector, got, want)
		}
	}
}

func textsOf(selection *goquery.Selection) []string {
	return selection.Map(func(_ int, s *goquery.Selection) string { return s.Text() })
}
