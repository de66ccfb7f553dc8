//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/crawler/crawltest"
	"github.com/toolward/toolward/internal/e2etest"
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
