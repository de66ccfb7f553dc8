package teamdb

import (
	"context"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// receiptLifetime is how long a laptop may take to send again a record whose acknowledgement it missed.
const receiptLifetime = 30 * 24 * time.Hour

// NoteMachine records that a machine has used a grant, and returns the grant's [team.Grant.Machine].
func (t *Store) NoteMachine(ctx context.Context, grant, machine string) (string, error) {
	return db.Column[string](t.q.QueryRow(ctx, "UPDATE grants SET machine = CASE WHEN machine IN ('', $2) THEN $2 ELSE $3 END WHERE id = $1 RETURNING machine",
		grant, machine, team.SeveralMachines))
}

// Received returns those of a laptop's queued records, by their ids there, that have arrived before.
func (t *Store) Received(ctx context.Context, grant string, records []int64) ([]int64, error) {
	marks, args := db.In(records, grant)
	return db.Collect(ctx, t.q, db.Column[int64], "SELECT record FROM backlog_receipts WHERE grant_id = $1 AND record IN ("+marks+")", args...)
}

// NoteReceived records that a laptop's queued records have arrived. It syncs them, since the laptop then deletes its copies.
func (t *Store) NoteReceived(ctx context.Context, grant string, records []int64) error {
	return t.writeSynced(ctx, func(tx *Store) (err error) {
		for i := 0; i < len(records) && err == nil; i++ {
			err = tx.exec(ctx, "INSERT INTO backlog_receipts (grant_id, record, received) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", grant, records[i], t.stamp())
		}
		return err
	})
}
