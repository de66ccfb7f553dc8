package ledgerdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// Binding values costs more than storing them, and a busy gateway's records are much alike.
// So a run of like records is written by one statement, which binds once what they share.

// runLengths are those that there are statements for, longest first.
var runLengths = []int{16, 8, 4, 2, 1}

// firstRun returns the leading entries that one statement can take.
func firstRun(entries []*audit.Entry, alike func(a, b *audit.Entry) bool) []*audit.Entry {
	n := 1
	for n < min(len(entries), runLengths[0]) && alike(entries[0], entries[n]) {
		n++
	}
	return entries[:runLengths[slices.IndexFunc(runLengths, func(length int) bool { return length <= n })]]
}

// forRuns makes a statement for each length of run. It is given the placeholders of each
// row's own two values, which are numbered after the shared ones.
func forRuns(shared int, build func(rows [][2]string) string) map[int]string {
	statements := map[int]string{}
	for _, length := range runLengths {
		rows := make([][2]string, length)
		for i := range rows {
			rows[i] = [2]string{fmt.Sprint("$", shared+2*i+1), fmt.Sprint("$", shared+2*i+2)}
		}
		statements[length] = build(rows)
	}
	return statements
}

var insertStatements = forRuns(19, func(rows [][2]string) string {
	var values []string
	for _, row := range rows {
		values = append(values, "("+row[0]+", $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, "+row[1]+", $17, $18, $19)")
	}
	return "INSERT INTO audit (" + auditColumns + ") VALUES " + strings.Join(values, ", ")
})

// sameButForArguments reports whether two records differ in no more than their id and the digest of their arguments.
func sameButForArguments(a, b *audit.Entry) bool {
	return a.Time.Equal(b.Time) && a.Organization == b.Organization && a.Server == b.Server && a.Grant == b.Grant &&
		a.Session == b.Session && a.Method == b.Method && a.Tool == b.Tool && a.Target == b.Target &&
		a.Decision == b.Decision && a.Rule == b.Rule && a.Message == b.Message && a.Observed == b.Observed &&
		a.Approver == b.Approver && a.Policy == b.Policy && a.ToolDigest == b.ToolDigest &&
		slices.Equal(a.ArgumentNames, b.ArgumentNames) && slices.Equal(a.Arguments, b.Arguments) &&
		a.Outcome == b.Outcome && a.Latency == b.Latency
}

// complete gives a record its time and its outcome so far.
func complete(e *audit.Entry, now time.Time) {
	if e.Time.IsZero() || e.Time.After(now) {
		e.Time = now
	}
	if e.Passes() && e.Outcome == "" {
		e.Outcome = audit.Unknown
	}
}

func insertRecords(ctx context.Context, t *tally, entries []*audit.Entry) error {
	if t.lastID == 0 {
		if err := t.q.QueryRow(ctx, "SELECT coalesce(max(id), 0) FROM audit").Scan(&t.lastID); err != nil {
			return err
		}
	}
	for _, e := range entries {
		t.lastID = max(t.lastID+1, t.now.UnixMicro())
		e.ID = t.lastID
		complete(e, t.now)
	}
	for len(entries) > 0 {
		e, run := entries[0], firstRun(entries, sameButForArguments)
		args := append(make([]any, 0, 19+2*len(run)), e.Time.UnixMicro(), e.Organization, db.Text(e.Server), db.Text(e.Grant), db.Text(e.Session),
			db.Text(e.Method), db.Text(e.Tool), db.Text(e.Target), string(e.Decision), e.Rule, db.Text(e.Message), e.Observed, db.Text(e.Approver),
			e.Policy, e.ToolDigest, encodeNames(e.ArgumentNames), db.Text(string(e.Arguments)), string(e.Outcome), e.Latency)
		for _, e := range run {
			args = append(args, e.ID, e.ArgumentsDigest)
		}
		if _, err := t.q.Exec(ctx, insertStatements[len(run)], args...); err != nil {
			return err
		}
		entries = entries[len(run):]
	}
	return nil
}

func encodeNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	quoted := make([][]byte, len(names))
	for i, name := range names {
		quoted[i] = rawjson.Quote(name)
	}
	return string(rawjson.Array(quoted))
}

var settleStatements = forRuns(2, func(rows [][2]string) string {
	var latencies, ids []string
	for _, row := range rows {
		latencies, ids = append(latencies, "WHEN "+row[0]+" THEN "+row[1]), append(ids, row[0])
	}
	return "UPDATE audit SET outcome = $1, latency = CASE id " + strings.Join(latencies, " ") + " ELSE latency END " +
		"WHERE id IN (" + strings.Join(ids, ", ") + ") AND organization = $2 AND outcome = 'unknown'"
})

// settle stores outcomes, and returns the entries to refund. A record takes only its first, so nothing is refunded twice.
func settle(ctx context.Context, q db.Querier, entries []*audit.Entry) (refunds []*audit.Entry, err error) {
	for len(entries) > 0 {
		e, run := entries[0], firstRun(entries, func(a, b *audit.Entry) bool {
			return a.Outcome == b.Outcome && a.Organization == b.Organization && a.Outcome != audit.NotSent
		})
		args := append(make([]any, 0, 2+2*len(run)), string(e.Outcome), e.Organization)
		for _, e := range run {
			args = append(args, e.ID, e.Latency)
		}
		result, err := q.Exec(ctx, settleStatements[len(run)], args...)
		if err != nil {
			return nil, err
		}
		if n, _ := result.RowsAffected(); n == 1 && e.Outcome == audit.NotSent && !e.ChargedAt.IsZero() {
			refunds = append(refunds, e)
		}
		entries = entries[len(run):]
	}
	return refunds, nil
}
