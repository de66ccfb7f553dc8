package ledgerdb

import (
	"context"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

// A Volume is the number of audit records of one kind in one step of time.
type Volume struct {
	Step         int // from 0, at the filter's Since
	Server, Tool string
	Decision     audit.Verdict
	Observed     bool
	Count        int
}

// Volumes counts the records that match a filter, which must have a Since, in steps of a length.
func (s *Ledger) Volumes(ctx context.Context, f Filter, step time.Duration) ([]Volume, error) {
	where, args := f.where()
	query := fmt.Sprintf("SELECT (time - %d) / %d, server, tool, decision, observed, count(*) FROM audit WHERE %s GROUP BY 1, 2, 3, 4, 5",
		f.Since.UnixMicro(), step.Microseconds(), where)
	volumes, err := db.Collect(ctx, s.db, func(row db.Scanner) (v Volume, err error) {
		err = row.Scan(&v.Step, &v.Server, &v.Tool, &v.Decision, &v.Observed, &v.Count)
		return v, err
	}, query, args...)
	if err != nil {
		return nil, fmt.Errorf("count the audit log: %w", err)
	}
	return volumes, nil
}

// CountPending returns how many of an organization's approvals can still be answered.
func (s *Ledger) CountPending(ctx context.Context, organization string) (int, error) {
	return db.Column[int](s.db.QueryRow(ctx, "SELECT count(*) FROM approvals WHERE organization = $1 AND status = 'pending' AND expires > $2",
		organization, s.Now().UnixMicro()))
}
