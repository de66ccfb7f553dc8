package ledgerdb

import (
	"context"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A dialect has the statements of a write, which differ between the databases.
type dialect interface {
	// settle stores outcomes, and returns the entries to refund. A record takes only its first outcome, so nothing is refunded twice.
	settle(ctx context.Context, entries []*audit.Entry) (refunds []*audit.Entry, err error)
	lock(ctx context.Context, keys []string, exclusive bool) error
	// shares returns the shares of counts. Given a suffix, it may return only those with it and the base shares.
	shares(ctx context.Context, keys []string, suffix string) ([]share, error)
	save(ctx context.Context, rows []countRow) error
	// insert stores the entries' records, and sets their ids.
	insert(ctx context.Context, entries []*audit.Entry, now time.Time) error
}

func (s *Ledger) dialect(q db.Querier) dialect {
	if s.db.IsPostgres() {
		return postgresDialect{q}
	}
	return sqliteDialect{q}
}

const orReplaceCount = "ON CONFLICT (key) DO UPDATE SET buckets = excluded.buckets, expires = excluded.expires"

// complete gives a record its time and its outcome so far.
func complete(e *audit.Entry, now time.Time) {
	if e.Time.IsZero() || e.Time.After(now) {
		e.Time = now
	}
	if e.Passes() && e.Outcome == "" {
		e.Outcome = audit.Unknown
	}
}

func encodeNames[Name ~string](names []Name) string {
	if len(names) == 0 {
		return ""
	}
	return string(rawjson.Array(column(names, func(name Name) []byte { return rawjson.Quote(string(name)) })))
}
