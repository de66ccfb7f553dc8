package site

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/wait"
	pages "github.com/toolward/toolward/templates/site"
)

func queueRequest(id string) *http.Request { return formRequest("/queue", url.Values{"package": {id}}) }

func (f fixture) requested() int {
	return len(must(crawler.NewDesk(f.store).Runs(f.Context(), 100)))
}

// crawl runs one of a crawler's loops, on that web, until the test ends.
func (f fixture) crawl(web *crawltest.Web, loop func(*crawler.Crawler, context.Context, *slog.Logger)) {
	c := crawler.New(f.store, crawler.Options{Config: source.Config{URLs: crawltest.URLs(web.URL), Second: time.Millisecond}})
	var running sync.WaitGroup
	running.Go(func() { loop(c, f.Context(), slog.New(slog.DiscardHandler)) })
	f.Cleanup(running.Wait)
}

func (f fixture) await(path, text string) {
	f.Helper()
	wait.Until(f.T, path+" to say "+text, func() bool { return strings.Contains(f.get(path).Body.String(), text) })
}

// hold keeps back the next answer for a path, and then gives it a 503, which is retried.
func hold(t *testing.T, web *crawltest.Web, path string) (release func()) {
	held, release := context.WithCancel(t.Context())
	web.Interpose(path, func(w http.ResponseWriter, _ *http.Request) {
		<-held.Done()
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	return release
}

func TestQueueing(t *testing.T) {
	closed := newFixture(t, Options{})
	if closed.page("/search?q=npx+zebra").Find("#missing form").Length() > 0 || closed.send(queueRequest("npm:zebra")).Code != http.StatusForbidden {
		t.Error("a package can be queued without the operator's leave")
	}

	open := newFixture(t, Options{Requesters: Anyone})
	for _, id := range []string{"", "registry", "https://a.example/mcp", "/srv/files", "npm:../x", "npm:a b", "-- sh"} {
		if status := open.send(queueRequest(id)).Code; status != http.StatusBadRequest {
			t.Errorf("%q: status %d", id, status)
		}
	}
	id := open.page("/search?q=npx+@acme/zebra@2").Find("#missing [name=package]").AttrOr("value", "")
	for i := range 12 {
		open.send(queueRequest(fmt.Sprint(id, i)))
	}
	if got := open.requested(); got != 10 || id != "npm:@acme/zebra" {
		t.Errorf("%d requests were taken, and %q was offered", got, id)
	}
}

func TestOnlyThisMachineQueuesByDefault(t *testing.T) {
	f := newFixtureAt(t, "", Options{Requesters: ThisMachine})
	send := func(r *http.Request, change func(*http.Request)) *httptest.ResponseRecorder {
		r.Host, r.RemoteAddr = "127.0.0.1:8080", "127.0.0.1:50000"
		change(r)
		return f.send(r)
	}
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for name, change := range map[string]func(*http.Request){
		"another site's form":      header("Sec-Fetch-Site", "cross-site"),
		"a page on another port":   header("Origin", "http://127.0.0.1:3000"),
		"a proxy":                  header("X-Forwarded-For", "192.0.2.1"),
		"another machine":          func(r *http.Request) { r.RemoteAddr = "192.0.2.1:50000" },
		"a name that was rebound":  func(r *http.Request) { r.Host = "rebound.example:8080" },
		"a proxy that adds no tag": func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-origin"); r.Header.Set("Origin", origin) },
	} {
		if status := send(queueRequest("npm:zebra"), change).Code; status != http.StatusForbidden || f.requested() > 0 {
			t.Errorf("%s: status %d", name, status)
		}
	}
	for i := range 12 {
		if status := send(queueRequest(fmt.Sprint("npm:zebra", i)), header("Origin", "http://127.0.0.1:8080")).Code; status != http.StatusSeeOther {
			t.Fatalf("request %d from this machine: status %d", i, status)
		}
	}
	for host, want := range map[string]bool{"localhost:8080": true, "rebound.example:8080": false} {
		get := func(path string) *httptest.ResponseRecorder {
			return send(httptest.NewRequest(http.MethodGet, path, nil), func(r *http.Request) { r.Host = host })
		}
		offered, shown := strings.Contains(get("/search?q=npx+zebra").Body.String(), `action="/queue"`), get(pages.RequestPath("npm:zebra0")).Code == http.StatusOK
		if offered != want || shown != want {
			t.Errorf("at %s, a crawl is offered: %v, and its progress shown: %v", host, offered, shown)
		}
	}
}

func TestRequestIsFollowedToItsEnd(t *testing.T) {
	f, web := newFixture(t, Options{Requesters: Anyone}), crawltest.New(t)
	web.PublishNPM("field-notes", "1.0.0", crawltest.Source("list_notes"), nil)
	web.PublishNPM("torn", "1.0.0", crawltest.Source("list_notes"), nil)
	web.Handle("/npm"+crawltest.TarballPath("torn", "1.0.0"), crawltest.Status(http.StatusBadGateway))
	release := hold(t, web, "/npm"+crawltest.TarballPath("field-notes", "1.0.0"))
	if status := f.get(pages.RequestPath("npm:field-notes")).Code; status != http.StatusNotFound {
		t.Errorf("before the request: status %d", status)
	}
	request := func(id string) string { return f.send(queueRequest(id)).Header().Get("Location") }
	notes, absent, torn := request("npm:field-notes"), request("npm:absent"), request("npm:torn")
	f.expect(notes, map[string]string{"[data-crawling] h2": "next in the queue"})
	f.expect(torn, map[string]string{"[data-crawling] h2": "behind 2 other requests"})

	f.crawl(web, (*crawler.Crawler).ServeRequests)
	f.await(notes, "It is being read")
	release()
	f.await(torn, "It could not be read")
	if got := f.get(notes).Header().Get("Location"); got != "/tools/field-notes" {
		t.Errorf("a request that worked leads to %q", got)
	}
	f.expect(absent, map[string]string{"#request": "The registry has no such package", "#request button": "Try again"})
	f.expect(torn, map[string]string{"#request": "The registry answered 502 Bad Gateway.", `#request a[href="/tools/torn"]`: "what is known"})
	if page := f.get(torn).Body.String(); strings.Contains(page, "127.0.0.1") || strings.Contains(page, "data-crawling") {
		t.Errorf("the page of a failure names the registry, or is still waiting:\n%s", page)
	}
}

func TestStarterShowsItsProgress(t *testing.T) {
	f, web := newFixture(t, Options{}), crawltest.New(t)
	if f.page("/").Find("#starter").Length() > 0 {
		t.Error("progress is shown with no crawl")
	}
	packages := source.StarterPackages()
	for _, p := range packages[1:] {
		web.PublishNPM(p.Identifier, p.Version, crawltest.Source("list_notes"), nil)
	}
	last := packages[len(packages)-1]
	release := hold(t, web, "/npm"+crawltest.TarballPath(last.Identifier, last.Version))
	f.crawl(web, (*crawler.Crawler).CrawlStarter)
	f.await("/", "39 of 40 servers")
	f.expect("/search?q=zebra", map[string]string{"main > .sections > [data-crawling]": "39 of 40 servers"})
	release()
	f.await("/", "could not be read")
	f.expect("/", map[string]string{"main > .sections > #starter": "1 of the 40 starter servers could not be readThe registry has no such package"})

	web.PublishNPM(packages[0].Identifier, packages[0].Version, crawltest.Source("list_notes"), nil)
	f.crawl(web, (*crawler.Crawler).CrawlStarter)
	wait.Until(t, "the card to go", func() bool { return f.page("/").Find("#starter").Length() == 0 })
}

func TestAMissingPackageIsOfferedThoughItsWordsFindOthers(t *testing.T) {
	f := newFixture(t, Options{Requesters: Anyone})
	f.expect("/search?q=files-mcp", map[string]string{"#missing code": "npm:files-mcp", "#missing a": "pypi:files-mcp", "#missing form": "Add it", "#servers": "Acme Files"})
	f.expect("/search?q=pypi:files-mcp", map[string]string{"#missing code": "pypi:files-mcp", "#missing form": "Add it"})
	f.ingest(catalog.Observation{Listing: catalog.Listing{ID: "pypi:files-mcp", Source: catalog.Source{Kind: "pypi"}, Facts: catalog.Facts{Name: "files-mcp"}}})
	for _, text := range []string{"files-mcp", "write-file", "mcp"} {
		if offer := f.page("/search?q=" + text).Find("#missing"); offer.Length() > 0 {
			t.Errorf("%s: %s", text, offer.Text())
		}
	}
}
