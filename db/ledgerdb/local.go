package ledgerdb

import (
	"context"
	"errors"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

const maxCachedCounts = 4096

// A countCache holds the counts that this process has read or written, while no other process writes.
type countCache struct {
	counts audit.Counts
	keys   map[audit.Counter]string
}

// load reads those of the counts that are not cached.
func (c *countCache) load(ctx context.Context, q db.Querier, ids []audit.Counter) error {
	if c.counts == nil {
		c.counts, c.keys = audit.Counts{}, map[audit.Counter]string{}
	}
	for _, id := range ids {
		if c.counts[id] != nil {
			continue
		}
		c.keys[id] = counterKey(id)
		stored, err := db.Column[string](q.QueryRow(ctx, "SELECT buckets FROM counters WHERE key = $1", c.keys[id]))
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return err
		}
		if c.counts[id], err = audit.ParseWindow(id.Window, stored); err != nil {
			return err
		}
	}
	return nil
}

// writeDirect writes to SQLite, and drops the cached counts if another process has written. The caller holds queue.writing.
func (s *Ledger) writeDirect(write func(db.Querier) error) error {
	return s.db.WriteDirect(func(tx db.Querier, othersWrote bool) error {
		if othersWrote {
			s.cache = countCache{}
		}
		return write(tx)
	})
}

// writeLocal writes to SQLite without Redis, where a count has one share.
func (s *Ledger) writeLocal(entries, settled []*audit.Entry) error {
	ctx, cache := context.Background(), &s.cache
	err := s.writeDirect(func(tx db.Querier) error {
		// The time is read under the write lock, so that it rises from one process's write to the next.
		d, now := sqliteDialect{tx}, s.Now()
		refunds, err := d.settle(ctx, settled)
		if err != nil {
			return err
		}
		if err := cache.load(ctx, tx, countersOf(refunds, entries)); err != nil {
			return err
		}
		reserve(cache.counts, refunds, entries, now)
		changed := column(countersOf(refunds, entries), func(id audit.Counter) countRow {
			return countRow{cache.keys[id], id.Organization, cache.counts[id]}
		})
		if err := d.save(ctx, changed); err != nil {
			return err
		}
		return d.insert(ctx, entries, now)
	})
	if err != nil || len(cache.counts) > maxCachedCounts {
		*cache = countCache{}
	}
	return err
}
