//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func crawledRecord(t *testing.T, site, query string) (record catalog.Record) {
	t.Helper()
	resp, err := http.Get(site + "/api/v1/lookup?q=" + query)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&record); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: status %d, %v", query, resp.StatusCode, err)
	}
	return record
}

func TestCrawlProbesOnce(t *testing.T) {
	in := e2etest.Install(t)
	args := []string{"crawl", "--probe", "--advisories=false", "npm:@modelcontextprotocol/server-memory@2026.8.31"}
	if first, second := in.Run(args...), in.Run(args...); !strings.Contains(first, "1 read") || !strings.Contains(second, "1 unchanged") {
		t.Errorf("the two crawls said:\n%s\n%s", first, second)
	}
	site, _ := in.Serve()
	if got := crawledRecord(t, site, "@modelcontextprotocol/server-memory"); len(got.Tools) != 9 || got.Observed.Method != catalog.Sandbox {
		t.Errorf("got %d tools, observed as %+v; want 9 from the sandbox", len(got.Tools), got.Observed)
	}
}

func TestServeCrawlsOnSchedule(t *testing.T) {
	web := crawltest.New(t)
	web.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), crawltest.Object{"mcpName": "com.example/notes"})
	web.PublishRegistry(10, crawltest.Row("com.example/notes", "1.0.0", crawltest.NPMPackages("1.0.0", "notes")))
	urls := crawltest.URLs(web.URL)
	site, server := e2etest.Install(t).Serve("--crawl-every", "1h", "--registry-url", urls.Registry, "--npm-registry", urls.NPM, "--osv-url", urls.OSV)
	server.Await("crawl ended")
	if got := crawledRecord(t, site, "notes"); len(got.Tools) != 1 || !got.Identity.Verified || !got.AdvisoriesChecked {
		t.Errorf("got %+v", got.Summary)
	}
}

func TestVisitorsRequestIsCrawled(t *testing.T) {
	web := crawltest.New(t)
	web.PublishNPM("field-notes", "1.0.0", crawltest.Source("list_notes"), nil)
	site, server := e2etest.Install(t).Serve("--advisories=false", "--npm-registry", crawltest.URLs(web.URL).NPM)
	search := func() *goquery.Document {
		var page bytes.Buffer
		fetchInto(t, &page, site+"/search?q=npx+-y+field-notes", "")
		return must(goquery.NewDocumentFromReader(&page))
	}
	offered := search().Find(`form[action="/queue"] [name=package]`).AttrOr("value", "")
	resp := must(http.PostForm(site+"/queue", url.Values{"package": {offered}})) //nolint:bodyclose // closed on the next line
	if resp.Body.Close(); resp.StatusCode != http.StatusOK {
		t.Fatalf("asking for %q gives status %d", offered, resp.StatusCode)
	}
	server.Await("crawl ended")
	if page := search(); page.Find(`form[action="/queue"]`).Length() != 0 || page.Find(`a[href="/tools/field-notes"]`).Length() == 0 {
		t.Errorf("after the crawl, the search shows %s", page.Find("main").Text())
	}
	if got := crawledRecord(t, site, "field-notes"); len(got.Tools) != 1 || got.Observed.Method != catalog.Static {
		t.Errorf("got %+v", got.Summary)
	}
}
