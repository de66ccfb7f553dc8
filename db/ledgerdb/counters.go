package ledgerdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

const maxCachedCounts = 4096

// A count is one row of the counters table.
type count struct {
	key, organization string
	stored            string // the row's buckets
	trusted           bool   // stored is known to be what the row holds
	window
}

func counterKey(id audit.Counter) string {
	return db.Key(fmt.Sprintf("%q %q %s %q %q %d", id.Organization, id.Server, id.Scope, id.Holder, id.Name, id.Window/time.Second))
}

// A memory is what a store has read and written, which spares it reading again.
type memory struct {
	counts map[audit.Counter]*count
	lastID int64 // of the audit log; zero if unknown
}

// doubt makes everything be read again, because another process has written.
func (m *memory) doubt() {
	m.lastID = 0
	for _, c := range m.counts {
		c.trusted = false
	}
}

// A tally works on counts at one moment.
type tally struct {
	q   db.Querier
	now time.Time
	*memory
	changed []*count
}

func (t *tally) count(ctx context.Context, id audit.Counter) (*count, error) {
	c := t.counts[id]
	if c == nil {
		c = &count{key: counterKey(id), organization: id.Organization, window: window{length: id.Window.Microseconds()}}
		if t.counts == nil {
			t.counts = map[audit.Counter]*count{}
		}
		t.counts[id] = c
	}
	if !c.trusted {
		var stored string
		err := t.q.QueryRow(ctx, "SELECT buckets FROM counters WHERE key = $1", c.key).Scan(&stored)
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return nil, err
		}
		if stored != c.stored {
			if c.window, err = decodeWindow(id.Window, stored); err != nil {
				return nil, err
			}
		}
		c.stored, c.trusted = stored, true
	}
	c.expire(t.now.UnixMicro())
	return c, nil
}

func (t *tally) touch(c *count) {
	if !slices.Contains(t.changed, c) {
		t.changed = append(t.changed, c)
	}
}

// check refuses the entry if a charge does not fit, naming the one that takes longest to.
func (t *tally) check(ctx context.Context, e *audit.Entry) error {
	var longest time.Duration
	for _, charge := range e.Charges {
		c, err := t.count(ctx, e.Counter(charge))
		if err != nil {
			return err
		}
		if wait := c.wait(t.now.UnixMicro(), charge.Amount, charge.Max); wait > longest {
			longest = wait
			e.Refuse(charge, wait)
		}
	}
	return nil
}

func (t *tally) reserve(ctx context.Context, e *audit.Entry) error {
	if err := t.check(ctx, e); err != nil || e.Decision != audit.Allowed {
		return err
	}
	t.add(e)
	return nil
}

// add charges counts that have been read.
func (t *tally) add(e *audit.Entry) {
	for _, charge := range e.Charges {
		c := t.counts[e.Counter(charge)]
		c.add(t.now.UnixMicro(), charge.Amount)
		t.touch(c)
		e.ChargedAt = t.now
	}
}

func (t *tally) refund(ctx context.Context, e *audit.Entry) error {
	for _, charge := range e.Charges {
		c, err := t.count(ctx, e.Counter(charge))
		if err != nil {
			return err
		}
		c.refund(e.ChargedAt.UnixMicro(), charge.Amount)
		t.touch(c)
	}
	return nil
}

func (t *tally) save(ctx context.Context) error {
	for _, c := range t.changed {
		c.stored = c.encode()
		_, err := t.q.Exec(ctx, `INSERT INTO counters (key, organization, buckets, expires) VALUES ($1, $2, $3, $4)
			ON CONFLICT (key) DO UPDATE SET buckets = excluded.buckets, expires = excluded.expires`,
			c.key, c.organization, c.stored, c.expires())
		if err != nil {
			return err
		}
	}
	return nil
}

// Check implements audit.Ledger.
func (s *Ledger) Check(ctx context.Context, entry *audit.Entry) error {
	t, err := s.committed(ctx, countersOf([]*audit.Entry{entry}))
	if err == nil {
		err = t.check(ctx, entry)
	}
	if err != nil {
		return fmt.Errorf("read a limit's count: %w", err)
	}
	return nil
}

// Used returns how much counts against a counter now.
func (s *Ledger) Used(ctx context.Context, counter audit.Counter) (decimal.Decimal, error) {
	t, err := s.committed(ctx, counterSet{counterKey(counter): counter})
	if err != nil {
		return decimal.Zero, fmt.Errorf("read the count %q: %w", counter.Name, err)
	}
	return t.counts[counter].total, nil
}
