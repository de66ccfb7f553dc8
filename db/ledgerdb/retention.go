package ledgerdb

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/toolward/toolward/internal/guard/flow"
)

// DefaultRetention is how long audit records and answered approvals are kept, unless that is configured.
const DefaultRetention = 30 * 24 * time.Hour

const (
	prunePeriod = time.Hour
	// Old records go in small transactions, with pauses for calls to be written in.
	pruneChunk = 2000
	prunePause = 20 * time.Millisecond
)

// A Retention says how long to keep what. A zero Keep is for ever.
type Retention struct {
	Keep time.Duration
	// Standalone, if set, names the one standalone server whose records are pruned, so that gateways
	// that share a file can differ. If it is empty, the records of all organizations are pruned.
	Standalone string
}

// EveryStandalone stands for all standalone servers in a Retention.
const EveryStandalone = "*"

// Prune deletes what is past its retention, and counts that have come back to zero.
func (s *Ledger) Prune(ctx context.Context, r Retention) error {
	now := s.Now().UnixMicro()
	if err := s.deleteExpiredCounts(ctx, now); err != nil {
		return fmt.Errorf("prune counts: %w", err)
	}
	if err := s.expireApprovals(ctx); err != nil {
		return fmt.Errorf("expire approvals: %w", err)
	}
	if _, err := s.db.Exec(ctx, "DELETE FROM agent_memory WHERE seen < $1", now-flow.Life.Microseconds()); err != nil {
		return fmt.Errorf("prune agents' memories: %w", err)
	}
	if r.Keep == 0 {
		return nil
	}
	const whose = "($2 = '' AND organization <> '' OR organization = '' AND $2 IN (server, '*'))"
	cutoff := now - r.Keep.Microseconds()
	if _, err := s.db.Exec(ctx, "DELETE FROM approvals WHERE expires < $1 AND "+whose, cutoff, r.Standalone); err != nil {
		return fmt.Errorf("prune approvals: %w", err)
	}
	for after := int64(0); ; time.Sleep(prunePause) {
		var last int64
		err := s.db.QueryRow(ctx, "SELECT coalesce(max(id), 0) FROM (SELECT id FROM audit WHERE id < $1 AND id > $3 AND "+whose+" ORDER BY id LIMIT $4) AS old",
			cutoff, r.Standalone, after, pruneChunk).Scan(&last)
		if err == nil && last > 0 {
			_, err = s.db.Exec(ctx, "DELETE FROM audit WHERE id <= $1 AND id > $3 AND "+whose, last, r.Standalone, after)
		}
		if err != nil {
			return fmt.Errorf("prune the audit log: %w", err)
		} else if after = last; last == 0 {
			return nil
		}
	}
}

// KeepPruning prunes now and from time to time, until ctx ends.
func (s *Ledger) KeepPruning(ctx context.Context, r Retention, log *slog.Logger) {
	period := prunePeriod
	if r.Keep > 0 {
		period = min(period, max(r.Keep/10, time.Second))
	}
	for {
		if err := s.Prune(ctx, r); err != nil && ctx.Err() == nil {
			log.Warn("could not prune old records", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
	}
}
