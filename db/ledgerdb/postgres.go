package ledgerdb

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

// counterLocks is how many locks the counters are spread over. By default PostgreSQL has room for 6,400.
const counterLocks = 4096

// postgresDialect passes each column as an array, so that a write of any size takes the same few round trips.
type postgresDialect struct{ q db.Querier }

func column[R, V any](rows []R, value func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}

func (d postgresDialect) settle(ctx context.Context, entries []*audit.Entry) (refunds []*audit.Entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	type record struct {
		id           int64
		organization string
	}
	first := make(map[record]*audit.Entry, len(entries))
	var ids, latencies []int64
	var organizations, outcomes []string
	for _, e := range entries {
		if r := (record{e.ID, e.Organization}); first[r] == nil {
			first[r] = e
			ids, organizations = append(ids, e.ID), append(organizations, e.Organization)
			outcomes, latencies = append(outcomes, db.Text(string(e.Outcome))), append(latencies, e.Latency)
		}
	}
	// Going by ctid leaves the planner one way: a lookup for each outcome. Given a join on id, it may compare each with each.
	unsent, err := db.Collect(ctx, d.q, func(row db.Scanner) (*audit.Entry, error) {
		var r record
		err := row.Scan(&r.id, &r.organization)
		return first[r], err
	}, `WITH settled AS (
			UPDATE audit SET outcome = s.outcome, latency = s.latency
			FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bigint[]) AS s (id, organization, outcome, latency)
			WHERE audit.ctid = (SELECT ctid FROM audit WHERE id = s.id) AND audit.organization = s.organization AND audit.outcome = 'unknown'
			RETURNING s.id, s.organization, s.outcome
		) SELECT id, organization FROM settled WHERE outcome = $5`, ids, organizations, outcomes, latencies, audit.NotSent)
	return slices.DeleteFunc(unsent, func(e *audit.Entry) bool { return e.ChargedAt.IsZero() }), err
}

// lock takes its locks in order, so that no two writes wait for each other.
func (d postgresDialect) lock(ctx context.Context, keys []string, exclusive bool) error {
	locks := column(keys, func(key string) int32 { return int32(crc32.ChecksumIEEE([]byte(key)) % counterLocks) })
	slices.Sort(locks)
	function := "pg_advisory_xact_lock_shared"
	if exclusive {
		function = "pg_advisory_xact_lock"
	}
	_, err := d.q.Exec(ctx, "SELECT "+function+"('counters'::regclass::oid::int, n) FROM unnest($1::int[]) AS n", slices.Compact(locks))
	return err
}

func (d postgresDialect) shares(ctx context.Context, keys []string, suffix string) ([]share, error) {
	const join = "SELECT counter, key, buckets FROM unnest($1::text[]) AS counter JOIN counters ON "
	if suffix == "" {
		return db.Collect(ctx, d.q, scanShare, join+"key BETWEEN counter AND counter || $2", keys, lastSuffix)
	}
	return db.Collect(ctx, d.q, scanShare, join+"key = ANY (ARRAY[counter, counter || $2])", keys, suffix)
}

func (d postgresDialect) save(ctx context.Context, rows []countRow) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := d.q.Exec(ctx, `INSERT INTO counters (key, organization, buckets, expires)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) `+orReplaceCount,
		column(rows, func(r countRow) string { return r.key }), column(rows, func(r countRow) string { return r.organization }),
		column(rows, func(r countRow) string { return r.window.String() }), column(rows, func(r countRow) int64 { return r.window.Expires() }))
	return err
}

// insertRecordArrays takes the number of records, the time, and an array for each column but the id.
const insertRecordArrays = `WITH ids AS MATERIALIZED (SELECT audit_ids($1, $2) AS first_id), inserted AS (
		INSERT INTO audit (` + auditColumns + `)
		SELECT first_id + n - 1, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22
		FROM ids, unnest($3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[], $11::text[], $12::text[],
			$13::text[], $14::boolean[], $15::text[], $16::text[], $17::text[], $18::text[], $19::text[], $20::text[], $21::text[], $22::bigint[], $23::text[], $24::text[])
		WITH ORDINALITY AS r (c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, n)
	) SELECT first_id FROM ids`

func (d postgresDialect) insert(ctx context.Context, entries []*audit.Entry, now time.Time) error {
	if len(entries) == 0 {
		return nil
	}
	type entry = *audit.Entry
	for _, e := range entries {
		complete(e, now)
	}
	text := func(field func(entry) string) []string {
		return column(entries, func(e entry) string { return db.Text(field(e)) })
	}
	first, err := db.Column[int64](d.q.QueryRow(ctx, insertRecordArrays, len(entries), now.UnixMicro(),
		column(entries, func(e entry) int64 { return e.Time.UnixMicro() }),
		text(func(e entry) string { return e.Organization }),
		text(func(e entry) string { return e.Server }),
		text(func(e entry) string { return e.Grant }),
		text(func(e entry) string { return e.Session }),
		text(func(e entry) string { return e.Method }),
		text(func(e entry) string { return e.Tool }),
		text(func(e entry) string { return e.Target }),
		text(func(e entry) string { return string(e.Decision) }),
		text(func(e entry) string { return e.Rule }),
		text(func(e entry) string { return e.Message }),
		column(entries, func(e entry) bool { return e.Observed }),
		text(func(e entry) string { return e.Approver }),
		text(func(e entry) string { return e.Policy }),
		text(func(e entry) string { return e.ToolDigest }),
		text(func(e entry) string { return encodeNames(e.ArgumentNames) }),
		text(func(e entry) string { return e.ArgumentsDigest }),
		text(func(e entry) string { return string(e.Arguments) }),
		text(func(e entry) string { return string(e.Outcome) }),
		column(entries, func(e entry) int64 { return e.Latency }),
		text(func(e entry) string { return encodeNames(e.Effects) }),
		text(func(e entry) string { return e.Chain })))
	if err != nil {
		return err
	}
	for i, e := range entries {
		e.ID = first + int64(i)
	}
	return nil
}

// withinHorizon narrows a filter so that a reader who goes on after the last id that it got misses no record.
func (s *Ledger) withinHorizon(ctx context.Context, f Filter) (Filter, error) {
	if !s.db.IsPostgres() || f.NewestFirst && f.After == 0 {
		return f, nil
	}
	horizon, err := db.Column[int64](s.db.QueryRow(ctx, "SELECT audit_horizon()"))
	if f.Before == 0 || f.Before > horizon {
		f.Before = horizon + 1
	}
	return f, err
}

// deleteExpiredCounts on PostgreSQL passes over the rows that a write holds, which might be waiting for it in turn.
func (s *Ledger) deleteExpiredCounts(ctx context.Context, now int64) error {
	statement := "DELETE FROM counters WHERE expires < $1"
	if s.db.IsPostgres() {
		statement = "DELETE FROM counters WHERE key IN (SELECT key FROM counters WHERE expires < $1 FOR UPDATE SKIP LOCKED)"
	}
	_, err := s.db.Exec(ctx, statement, now)
	return err
}
