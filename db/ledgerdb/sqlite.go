package ledgerdb

import (
	"context"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

// sqliteDialect writes row by row, since there are no round trips to save.
type sqliteDialect struct{ q db.Querier }

// lock has nothing to do, because SQLite's transactions take turns.
func (sqliteDialect) lock(context.Context, []string, bool) error { return nil }

func (d sqliteDialect) settle(ctx context.Context, entries []*audit.Entry) (refunds []*audit.Entry, err error) {
	for _, e := range entries {
		first, err := db.Changed(d.q.Exec(ctx, "UPDATE audit SET outcome = $1, latency = $2 WHERE id = $3 AND organization = $4 AND outcome = 'unknown'",
			string(e.Outcome), e.Latency, e.ID, e.Organization))
		if err != nil {
			return nil, err
		}
		if first && e.Outcome == audit.NotSent && !e.ChargedAt.IsZero() {
			refunds = append(refunds, e)
		}
	}
	return refunds, nil
}

func (d sqliteDialect) shares(ctx context.Context, keys []string, _ string) (all []share, err error) {
	for _, key := range keys {
		found, err := db.Collect(ctx, d.q, scanShare, "SELECT $1, key, buckets FROM counters WHERE key BETWEEN $1 AND $2", key, key+lastSuffix)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (d sqliteDialect) save(ctx context.Context, rows []countRow) error {
	for _, r := range rows {
		if _, err := d.q.Exec(ctx, "INSERT INTO counters (key, organization, buckets, expires) VALUES ($1, $2, $3, $4) "+orReplaceCount,
			r.key, r.organization, r.window.String(), r.window.Expires()); err != nil {
			return err
		}
	}
	return nil
}

// insertRecord makes the id the later of the time $1 and one more than the last id.
const insertRecord = "INSERT INTO audit (" + auditColumns + `) VALUES (max($1, (SELECT coalesce(max(id), 0) + 1 FROM audit)),
	$2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23)`

func (d sqliteDialect) insert(ctx context.Context, entries []*audit.Entry, now time.Time) error {
	for _, e := range entries {
		complete(e, now)
		result, err := d.q.Exec(ctx, insertRecord, now.UnixMicro(), e.Time.UnixMicro(), e.Organization, db.Text(e.Server), db.Text(e.Grant), db.Text(e.Session),
			db.Text(e.Method), db.Text(e.Tool), db.Text(e.Target), string(e.Decision), e.Rule, db.Text(e.Message), e.Observed, db.Text(e.Approver),
			e.Policy, e.ToolDigest, encodeNames(e.ArgumentNames), e.ArgumentsDigest, db.Text(string(e.Arguments)), string(e.Outcome), e.Latency, encodeNames(e.Effects), db.Text(e.Chain))
		if err == nil {
			e.ID, err = result.LastInsertId()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
