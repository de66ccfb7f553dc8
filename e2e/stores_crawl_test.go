//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const (
	sharedServers = 300 // in jobs of 25, more than enough for the workers of both processes
	sharedWorkers = 4   // in each process
)

// A sharedCrawl is a registry that holds every download back until it is opened, and processes that crawl it into PostgreSQL.
type sharedCrawl struct {
	*testing.T
	in       *e2etest.Installation
	postgres *e2etest.Server
	url      string
	open     chan struct{}

	mu        sync.Mutex
	downloads int
}

// startSharedCrawl starts one process, and then a second, and returns once all the workers of both are in a download.
func startSharedCrawl(t *testing.T) (c *sharedCrawl, first, second *e2etest.Process) {
	c = &sharedCrawl{T: t, open: make(chan struct{})}
	c.in, c.postgres = installOnPostgres(t)
	registry := ecosystem(sharedServers)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			c.mu.Lock()
			c.downloads++
			c.mu.Unlock()
			select {
			case <-c.open:
			case <-r.Context().Done():
			}
		}
		registry.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	c.url = web.URL
	return c, c.join(1), c.join(2)
}

func (c *sharedCrawl) join(nth int) *e2etest.Process {
	urls := crawltest.URLs(c.url)
	p := e2etest.Start(c, c.in.Command("crawl", "--json", "--crawl-workers", fmt.Sprint(sharedWorkers), "registry="+urls.Registry, "--npm-registry", urls.NPM, "--osv-url", urls.OSV))
	wait.Until(c, "every worker to be in a download", func() bool { return c.downloaded() >= nth*sharedWorkers })
	return p
}

func (c *sharedCrawl) downloaded() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.downloads
}

// finish lets the processes end, and checks that there was one crawl, which stored each server once.
func (c *sharedCrawl) finish(mostRepeats int, processes ...*e2etest.Process) {
	for _, p := range processes {
		p.Await(`"state": ?"done"`)
	}
	if n := c.downloaded(); n < sharedServers || n > sharedServers+mostRepeats {
		c.Errorf("%d downloads for %d servers; want at most %d repeats", n, sharedServers, mostRepeats)
	}
	dbtest.Exec(c, c.postgres.URL, fmt.Sprintf(`DO $$ BEGIN
		ASSERT (SELECT count(*) = 1 AND bool_and(run::json -> 'outcomes' ->> 'read' = '%[1]d') FROM crawl_runs), 'runs';
		ASSERT (SELECT count(*) = %[1]d AND count(DISTINCT server_id) = %[1]d FROM snapshots), 'snapshots';
		ASSERT (SELECT count(*) = %[2]d FROM tools), 'tools';
	END $$`, sharedServers, sharedServers*toolsPerServer))
}

func TestStoresShareACrawlWithNoServerDoneTwice(t *testing.T) {
	c, first, second := startSharedCrawl(t)
	close(c.open)
	c.finish(0, first, second)
}

func TestStoresHandAKilledWorkersJobsToAnother(t *testing.T) {
	c, first, second := startSharedCrawl(t)
	first.Kill()
	close(c.open)
	c.finish(sharedWorkers, second)
}

func TestStoresLoseNoJobWhenPostgresRestarts(t *testing.T) {
	for name, end := range map[string]func(*e2etest.Server){"stop": (*e2etest.Server).Stop, "crash": (*e2etest.Server).Crash} {
		t.Run(name, func(t *testing.T) {
			c, first, second := startSharedCrawl(t)
			close(c.open)
			wait.Until(t, "some progress", func() bool { return c.downloaded() > 3*sharedWorkers })
			end(c.postgres)
			first.Await("waiting for the database")
			c.postgres.Start()
			c.finish(2*sharedWorkers, first, second)
		})
	}
}
