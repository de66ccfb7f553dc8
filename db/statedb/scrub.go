package statedb

import (
	"context"

	"github.com/toolward/toolward/db"
)

// A scrubbed table is one that has held secrets in the clear.
type scrubbed string

const (
	webhookSecrets  scrubbed = "licence_webhooks"
	serverAddresses scrubbed = "team_servers"
)

// markDue notes, with the write that takes secrets out of the table, that copies may be left in the files.
func (table scrubbed) markDue(ctx context.Context, tx db.Querier) error {
	_, err := tx.Exec(ctx, "INSERT INTO scrubs_due (name) VALUES ($1) ON CONFLICT DO NOTHING", string(table))
	return err
}

// Scrub removes from the database's files the copies of secrets that were stored in the clear.
// It does nothing unless there are some. If it is cut short, the next call does it.
func (s *Store) Scrub(ctx context.Context) error {
	for _, table := range []scrubbed{webhookSecrets, serverAddresses} {
		due, err := db.Column[bool](s.db.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM scrubs_due WHERE name = $1)", string(table)))
		if err == nil && due {
			if err = s.db.Scrub(ctx, string(table)); err == nil {
				_, err = s.db.Exec(ctx, "DELETE FROM scrubs_due WHERE name = $1", string(table))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
