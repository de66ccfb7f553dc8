package ledgerdb

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

func counterKey(id audit.Counter) string {
	return db.Key(fmt.Sprintf("%q %q %s %q %q %d", id.Organization, id.Server, id.Scope, id.Holder, id.Name, id.Window/time.Second))
}

// A counterSet holds counters by their keys.
type counterSet map[string]audit.Counter

// countersOf returns the counters that the entries charge, each once.
func countersOf(lists ...[]*audit.Entry) (ids []audit.Counter) {
	seen := map[audit.Counter]bool{}
	for _, entries := range lists {
		for _, e := range entries {
			for _, charge := range e.Charges {
				if id := e.Counter(charge); !seen[id] {
					seen[id], ids = true, append(ids, id)
				}
			}
		}
	}
	return ids
}

func setOf(ids []audit.Counter) counterSet {
	set := counterSet{}
	for _, id := range ids {
		set[counterKey(id)] = id
	}
	return set
}

func (set counterSet) keys() []string { return slices.Sorted(maps.Keys(set)) }

// A share is one row of the counters table. A count is the sum of its shares; see shared.go.
type share struct{ counter, key, buckets string }

// lastSuffix sorts after the suffix of every share.
const lastSuffix = " ~"

func scanShare(row db.Scanner) (s share, err error) {
	err = row.Scan(&s.counter, &s.key, &s.buckets)
	return s, err
}

// sum adds up each counter's shares.
func (set counterSet) sum(shares []share) (_ audit.Counts, err error) {
	texts, counts := map[string][]string{}, audit.Counts{}
	for _, s := range shares {
		texts[s.counter] = append(texts[s.counter], s.buckets)
	}
	for key, id := range set {
		if counts[id], err = audit.ParseWindow(id.Window, texts[key]...); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// A countRow is a share to store.
type countRow struct {
	key, organization string
	window            *audit.Window
}

// readCounts returns counts as the database has them.
func (s *Ledger) readCounts(ctx context.Context, ids ...audit.Counter) (audit.Counts, error) {
	set := setOf(ids)
	shares, err := s.dialect(s.db).shares(ctx, set.keys(), "")
	if err != nil {
		return nil, err
	}
	return set.sum(shares)
}

// reserve makes the refunds, and then charges or refuses each entry.
func reserve(counts audit.Counts, refunds, entries []*audit.Entry, now time.Time) {
	for _, e := range refunds {
		counts.Refund(e, now)
	}
	for _, e := range entries {
		counts.Check(e, now)
		counts.Charge(e, now)
	}
}

// Check implements audit.Ledger.
func (s *Ledger) Check(ctx context.Context, entry *audit.Entry) error {
	counts, err := s.readCounts(ctx, countersOf([]*audit.Entry{entry})...)
	if err != nil {
		return fmt.Errorf("read a limit's count: %w", err)
	}
	counts.Check(entry, s.Now())
	return nil
}

// Used returns how much counts against a counter now.
func (s *Ledger) Used(ctx context.Context, counter audit.Counter) (decimal.Decimal, error) {
	counts, err := s.readCounts(ctx, counter)
	if err != nil {
		return decimal.Zero, fmt.Errorf("read the count %q: %w", counter.Name, err)
	}
	return counts.At(counter, s.Now()).Total(), nil
}
