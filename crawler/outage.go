package crawler

import (
	"context"
	"time"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
)

// maxOutage is how long a crawl waits for its database to come back. After that it can still be resumed.
const maxOutage = 5 * time.Minute

// carryOut works on a run until it ends, resuming it whenever the database comes back from an outage.
func (c *Crawler) carryOut(ctx context.Context, found crawldb.Run, reader *source.Reader, targets int, w Watcher) (crawldb.Run, error) {
	for {
		run, err := c.attempt(ctx, found, reader, targets, w)
		if ctx.Err() != nil || !c.catalog.DB().Unreachable(err) {
			return run, err
		}
		if w != nil {
			w.Problem(crawldb.Problem{Message: "waiting for the database: " + err.Error()})
		}
		if found, err = c.awaitDatabase(ctx, found.ID); err != nil {
			return run, err
		} else if !found.Finished.IsZero() {
			return found, nil // another worker was back sooner
		}
		if found.Resume.Seeded {
			targets = 0
		}
	}
}

func (c *Crawler) awaitDatabase(ctx context.Context, id int64) (crawldb.Run, error) {
	for deadline := time.Now().Add(maxOutage); sleep(ctx, time.Second); {
		if run, err := c.store.Run(ctx, id); !c.catalog.DB().Unreachable(err) || time.Now().After(deadline) {
			return run, err
		}
	}
	return crawldb.Run{}, ctx.Err()
}
