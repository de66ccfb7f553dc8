package crawler

import (
	"context"
	"log/slog"
	"time"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
)

// CrawlEvery crawls the targets again and again, with a pause between, until ctx
// ends. The pause counts from the last crawl of them, even one by an earlier process.
func (c *Crawler) CrawlEvery(ctx context.Context, pause time.Duration, targets []source.Target, log *slog.Logger) {
	last, _ := c.store.LastFinished(ctx, c.key(targets)) // if that cannot be read, a crawl is due
	for wait := time.Until(last.Add(pause)); sleep(ctx, wait); wait = pause {
		run, err := c.Crawl(ctx, targets, logWatcher{log})
		logEnd(ctx, log, run, err)
	}
}

// CrawlStarter reads the starter's packages that the catalog lacks, and logs how that went.
func (c *Crawler) CrawlStarter(ctx context.Context, log *slog.Logger) {
	run, err := c.Crawl(ctx, []source.Target{{Kind: source.Starter}}, logWatcher{log})
	logEnd(ctx, log, run, err)
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

type logWatcher struct{ log *slog.Logger }

func (logWatcher) Progress(crawldb.Run) {}

func (w logWatcher) Problem(p crawldb.Problem) { w.log.Warn("crawl problem", "problem", p.Message) }

func logEnd(ctx context.Context, log *slog.Logger, run crawldb.Run, err error) {
	if err == nil {
		log.Info("crawl ended", "sources", run.Sources, "state", run.State, "outcomes", Outcomes(run))
	} else if ctx.Err() == nil {
		log.Error("crawl stopped", "sources", run.Sources, "error", err)
	}
}
