package ledgerdb

import (
	"cmp"
	"context"
	"errors"
	"maps"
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

// books are the statements of a shared write, which differ between the databases.
type books interface {
	// settle stores outcomes, and returns the entries whose charges are to be given back.
	settle(ctx context.Context, entries []*audit.Entry) (refunds []*audit.Entry, err error)
	lock(ctx context.Context, keys []string, exclusive bool) error
	// shares returns the shares of counts. Given a suffix, it may return only those with it and the base shares.
	shares(ctx context.Context, keys []string, suffix string) ([]share, error)
	save(ctx context.Context, t *tally) error
	insert(ctx context.Context, entries []*audit.Entry, now time.Time) error
}

func (s *Ledger) books(q db.Querier) books {
	if s.db.IsPostgres() {
		return postgresBooks{q}
	}
	return sqliteBooks{q}
}

// A share is one row of a count.
type share struct{ counter, key, buckets string }

// lastSuffix sorts after the suffix of every share.
const lastSuffix = " ~"

func scanShare(row db.Scanner) (s share, err error) {
	err = row.Scan(&s.counter, &s.key, &s.buckets)
	return s, err
}

// IsShared reports whether a write goes to a server, PostgreSQL or Redis.
func (s *Ledger) IsShared() bool { return s.db.IsPostgres() || s.redis != nil }

func (s *Ledger) writeShared(entries, settled []*audit.Entry) error {
	ctx, cancel := context.WithTimeout(context.Background(), sharedTimeout)
	defer cancel()
	w := sharedWrite{Ledger: s, entries: entries, settled: settled, exclusive: s.redis == nil || !s.db.IsPostgres()}
	run := func(tx *db.Tx) error { return w.run(ctx, s.books(tx)) }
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

func (w *sharedWrite) run(ctx context.Context, b books) (err error) {
	if w.refunds, err = b.settle(ctx, w.settled); err != nil {
		return err
	}
	if w.counters = countersOf(slices.Concat(w.refunds, w.entries)); len(w.counters) == 0 {
		w.now = w.Now()
	} else if err := w.charge(ctx, b); err != nil {
		return err
	}
	return b.insert(ctx, w.entries, w.now)
}

// charge decides which entries fit, and adds those to this process's shares.
func (w *sharedWrite) charge(ctx context.Context, b books) error {
	keys, suffix := w.counters.keys(), w.share
	if w.exclusive {
		suffix = ""
	}
	if err := b.lock(ctx, keys, w.exclusive); err != nil {
		return err
	}
	shares, err := b.shares(ctx, keys, suffix)
	if err != nil {
		return err
	}
	if w.now = w.Now(); w.redis != nil {
		err = w.decideInRedis(ctx, shares)
	} else {
		_, err = w.decide(ctx, shares, w.entries)
	}
	if err != nil {
		return err
	}
	own, err := w.refunded(ctx, slices.DeleteFunc(shares, func(s share) bool { return s.key != s.counter+w.share }))
	if err != nil {
		return err
	}
	for _, e := range w.entries {
		if e.Decision == audit.Allowed {
			own.add(e)
		}
	}
	for _, c := range own.changed {
		c.key += w.share
	}
	return b.save(ctx, own)
}

// decide reserves each entry's charges against the sum of the shares, or refuses it.
func (w *sharedWrite) decide(ctx context.Context, shares []share, entries []*audit.Entry) (*tally, error) {
	t, err := w.refunded(ctx, shares)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = t.reserve(ctx, entries[i])
	}
	return t, err
}

// refunded returns the sum of the shares, less the refunds.
func (w *sharedWrite) refunded(ctx context.Context, shares []share) (*tally, error) {
	t, err := w.counters.sum(shares, w.now)
	for i := 0; i < len(w.refunds) && err == nil; i++ {
		err = t.refund(ctx, w.refunds[i])
	}
	return t, err
}

// A counterSet holds counters by their keys.
type counterSet map[string]audit.Counter

func countersOf(entries []*audit.Entry) counterSet {
	set, seen := counterSet{}, map[audit.Counter]bool{}
	for _, e := range entries {
		for _, charge := range e.Charges {
			if id := e.Counter(charge); !seen[id] {
				seen[id], set[counterKey(id)] = true, id
			}
		}
	}
	return set
}

func (set counterSet) keys() []string { return slices.Sorted(maps.Keys(set)) }

// sum returns a tally that has every count already, and so reads nothing.
func (set counterSet) sum(shares []share, now time.Time) (*tally, error) {
	buckets := map[string][]bucket{}
	for _, s := range shares {
		w, err := decodeWindow(set[s.counter].Window, s.buckets)
		if err != nil {
			return nil, err
		}
		buckets[s.counter] = append(buckets[s.counter], w.buckets...)
	}
	t := &tally{now: now, memory: &memory{counts: make(map[audit.Counter]*count, len(set))}}
	for key, id := range set {
		c := &count{key: key, organization: id.Organization, trusted: true, window: window{length: id.Window.Microseconds()}}
		slices.SortFunc(buckets[key], func(a, b bucket) int { return cmp.Compare(a.last, b.last) })
		for _, b := range buckets[key] {
			c.add(b.last, b.sum)
		}
		c.expire(now.UnixMicro())
		t.counts[id] = c
	}
	return t, nil
}

// committed returns a tally for reading the counters' counts as the database has them.
func (s *Ledger) committed(ctx context.Context, set counterSet) (*tally, error) {
	shares, err := s.books(s.db).shares(ctx, set.keys(), "")
	if err != nil {
		return nil, err
	}
	return set.sum(shares, s.Now())
}

// sqliteBooks are for SQLite with Redis. Its transactions take turns, so there is nothing to lock.
type sqliteBooks struct{ q db.Querier }

func (sqliteBooks) lock(context.Context, []string, bool) error { return nil }

func (b sqliteBooks) settle(ctx context.Context, entries []*audit.Entry) ([]*audit.Entry, error) {
	return settle(ctx, b.q, entries)
}

func (b sqliteBooks) shares(ctx context.Context, keys []string, _ string) (all []share, err error) {
	for _, key := range keys {
		found, err := db.Collect(ctx, b.q, scanShare, "SELECT $1, key, buckets FROM counters WHERE key BETWEEN $1 AND $2", key, key+lastSuffix)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (b sqliteBooks) save(ctx context.Context, t *tally) error {
	t.q = b.q
	return t.save(ctx)
}

func (b sqliteBooks) insert(ctx context.Context, entries []*audit.Entry, now time.Time) error {
	return insertRecords(ctx, &tally{q: b.q, now: now, memory: new(memory)}, entries)
}
