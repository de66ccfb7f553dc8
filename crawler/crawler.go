// Package crawler brings servers into the catalog. Package source does the
// reading; this one schedules it, stores the results and keeps count.
//
// A crawl is a run of tasks. A task's results, the tasks that it leads to and
// the mark that it is done are stored in one transaction, so a crawl that is
// killed loses nothing, and when asked for again does only what was left.
//
// It is not API.
package crawler

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/crawler/internal/fetch"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/text/plain"
)

// DefaultWorkers is how many tasks are done at once.
const DefaultWorkers = 16

// DefaultTimeout is how long a host or a running server may take to answer.
const DefaultTimeout = fetch.DefaultTimeout

// Options configure a [Crawler]. The zero value reads npm packages, local sources and nothing else.
type Options struct {
	source.Config
	Workers int
}

// A Crawler crawls into one catalog. It is safe for concurrent use.
type Crawler struct {
	catalog *catalogdb.Catalog
	store   *crawldb.Store
	options Options
}

// New returns a crawler. It starts nothing.
func New(catalog *catalogdb.Catalog, o Options) *Crawler {
	o.Workers, o.Second = cmp.Or(o.Workers, DefaultWorkers), cmp.Or(o.Second, time.Second)
	return &Crawler{catalog: catalog, store: crawldb.New(catalog.DB()), options: o}
}

// A Watcher is told how a crawl goes, from one goroutine at a time.
type Watcher interface {
	// Progress is called first with the run as it was found, and then whenever it has changed.
	Progress(crawldb.Run)
	Problem(crawldb.Problem)
}

type unwatched struct{}

func (unwatched) Progress(crawldb.Run)    {}
func (unwatched) Problem(crawldb.Problem) {}

// Crawl reads the targets, or resumes an unfinished crawl of the same ones. The
// watcher may be nil. A source that cannot be read is a problem of the run and
// no error: that is for bad settings, a failing database and the end of ctx.
func (c *Crawler) Crawl(ctx context.Context, targets []source.Target, w Watcher) (crawldb.Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader, err := source.NewReader(ctx, c.options.Config, targets, memory{c.store, c.catalog})
	if err != nil {
		return crawldb.Run{}, err
	}
	defer reader.Close()
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.String()
	}
	found, err := c.store.Open(ctx, c.key(targets), plain.Clip(strings.Join(names, " "), 500), "")
	if err != nil {
		return crawldb.Run{}, fmt.Errorf("record the crawl: %w", err)
	}
	return c.carryOut(ctx, found, reader, len(targets), w)
}

// Packages crawls packages, each written as for [source.ParsePackage].
func (c *Crawler) Packages(ctx context.Context, packages []string, w Watcher) (crawldb.Run, error) {
	targets := make([]source.Target, len(packages))
	for i, p := range packages {
		var err error
		if targets[i], err = source.ParsePackage(p); err != nil {
			return crawldb.Run{}, err
		}
	}
	return c.Crawl(ctx, targets, w)
}

// starterKey begins the key of a crawl of the starter alone, by which the site finds it.
const starterKey = "starter "

// key is equal for crawls that would have the same tasks.
func (c *Crawler) key(targets []source.Target) string {
	o := c.options
	data, _ := json.Marshal([]any{targets, o.URLs, o.Follow, o.Advisories, o.Full, o.ID, o.Sandbox != nil}) // none of it can fail
	sum := sha256.Sum256(data)
	if len(targets) == 1 && targets[0].Kind == source.Starter {
		return starterKey + hex.EncodeToString(sum[:])
	}
	return hex.EncodeToString(sum[:])
}

// memory is the [source.Memory] of a catalog.
type memory struct {
	*crawldb.Store
	*catalogdb.Catalog
}
