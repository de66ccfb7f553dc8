package ledgerdb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

// With PostgreSQL or Redis a write remembers nothing from the one before. It locks the counters that it
// charges, reads them, and commits their new counts with its audit records.
//
// A count is the sum of its shares, which are rows of the counters table. Without Redis there is one, and its
// lock is exclusive. With Redis each process has its own, and the lock is shared, since Redis holds the sum and
// keeps it within the limit. A sum that Redis has lost is added up again under the exclusive lock, which
// waits for every charge that Redis accepted to be committed or abandoned.
//
// Processes with and without Redis can share a count. Those without write its base share, the one with no
// suffix, and a sum in Redis names the base share that it includes. Once that has changed, the sum is lost.

// sharedTimeout is how long calls wait for a server that does not answer, before they are denied.
const sharedTimeout = 10 * time.Second

// IsShared reports whether a write goes to a server, PostgreSQL or Redis.
func (s *Ledger) IsShared() bool { return s.db.IsPostgres() || s.redis != nil }

func (s *Ledger) writeShared(entries, settled []*audit.Entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), sharedTimeout)
	defer cancel()
	w := sharedWrite{Ledger: s, entries: entries, settled: settled, exclusive: s.redis == nil || !s.db.IsPostgres()}
	run := func(tx *db.Tx) error { return w.run(ctx, s.dialect(tx)) }
	err := s.db.WriteAlongside(ctx, run)
	if errors.Is(err, errCountLost) {
		w.exclusive = true
		err = s.db.WriteAlongside(ctx, run)
	}
	if err != nil && w.sent {
		// Redis may have made the refunds. Making them again with the next write would give too much back.
		for _, e := range w.refunds {
			e.ChargedAt = time.Time{}
		}
	}
	return err
}

// A sharedWrite is one transaction of entries and outcomes.
type sharedWrite struct {
	*Ledger
	entries, settled []*audit.Entry
	exclusive        bool

	refunds  []*audit.Entry
	counters counterSet
	now      time.Time
	sent     bool // Redis has been asked to change its counts
}

func (w *sharedWrite) run(ctx context.Context, d dialect) (err error) {
	if w.refunds, err = d.settle(ctx, w.settled); err != nil {
		return err
	}
	w.counters = setOf(countersOf(w.refunds, w.entries))
	if len(w.counters) == 0 {
		w.now = w.Now()
	} else if err := w.charge(ctx, d); err != nil {
		return err
	}
	return d.insert(ctx, w.entries, w.now)
}

// charge decides which entries fit, and adds those to this process's shares.
func (w *sharedWrite) charge(ctx context.Context, d dialect) error {
	keys, suffix := w.counters.keys(), w.share
	if w.exclusive {
		suffix = ""
	}
	if err := d.lock(ctx, keys, w.exclusive); err != nil {
		return err
	}
	shares, err := d.shares(ctx, keys, suffix)
	if err != nil {
		return err
	}
	w.now = w.Now()
	if w.redis != nil {
		err = w.decideInRedis(ctx, shares)
	} else {
		_, err = w.decide(shares, w.entries)
	}
	if err != nil {
		return err
	}
	own, err := w.decide(slices.DeleteFunc(shares, func(s share) bool { return s.key != s.counter+w.share }), nil)
	if err != nil {
		return err
	}
	for _, e := range w.entries {
		own.Charge(e, w.now)
	}
	return d.save(ctx, column(countersOf(w.refunds, w.entries), func(id audit.Counter) countRow {
		return countRow{counterKey(id) + w.share, id.Organization, own.At(id, w.now)}
	}))
}

// decide makes the refunds from the sum of the shares, and then charges or refuses each entry.
func (w *sharedWrite) decide(shares []share, entries []*audit.Entry) (audit.Counts, error) {
	counts, err := w.counters.sum(shares)
	if err == nil {
		reserve(counts, w.refunds, entries, w.now)
	}
	return counts, err
}
