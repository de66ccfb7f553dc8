//go:build e2e && linux

package e2e

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

func TestStoresBehindPgBouncer(t *testing.T) {
	postgres := e2etest.StartPostgres(t)
	dbtest.Exec(t, postgres.URL, "CREATE SCHEMA chosen")
	web := httptest.NewServer(ecosystem(30))
	defer web.Close()
	urls := crawltest.URLs(web.URL)
	crawl := []string{"crawl", "registry=" + urls.Registry, "--npm-registry", urls.NPM, "--osv-url", urls.OSV}
	behind := func(mode string) *e2etest.Installation {
		return e2etest.InstallOn(t, e2etest.StartPgBouncer(t, postgres, mode).URL+"&search_path=chosen")
	}

	out, err := behind("transaction").Command(crawl...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "pool_mode = session") || strings.Contains(string(out), "Crawling") {
		t.Errorf("in transaction mode: got %v, %s; want a refusal at the start", err, out)
	}
	if out := behind("session").Run(crawl...); !strings.Contains(out, "30 read") {
		t.Errorf("in session mode: %s", out)
	}
	dbtest.Exec(t, postgres.URL, "SELECT FROM chosen.servers")
}
