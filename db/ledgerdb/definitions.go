package ledgerdb

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/guard/review"
)

const definitionColumns = "organization, id, server, kind, name, digest, definition, objection, was, seen"

// Definitions implements review.Store.
func (s *Ledger) Definitions(ctx context.Context, organization, server string) ([]review.Record, error) {
	return s.definitions(ctx, "organization = $1 AND server = $2", organization, db.Text(server))
}

// Withheld returns the definitions that an organization's gateways withhold, oldest first.
func (s *Ledger) Withheld(ctx context.Context, organization string) ([]review.Record, error) {
	return s.definitions(ctx, "organization = $1 AND objection <> ''", organization)
}

func (s *Ledger) definitions(ctx context.Context, where string, args ...any) ([]review.Record, error) {
	records, err := db.Collect(ctx, s.db, scanDefinition, "SELECT "+definitionColumns+" FROM seen_definitions WHERE "+where+" ORDER BY seen, id", args...)
	if err != nil {
		return nil, fmt.Errorf("read definitions: %w", err)
	}
	return records, nil
}

func scanDefinition(row db.Scanner) (r review.Record, err error) {
	var raw string
	var seen int64
	err = row.Scan(&r.Organization, &r.ID, &r.Server, &r.Kind, &r.Name, &r.Digest, &raw, &r.Objection, db.JSON(&r.Was), &seen)
	r.Raw, r.Seen = json.RawMessage(raw), fromMicros(seen)
	return r, err
}

// NoteDefinitions implements review.Store. It never takes an acceptance back.
func (s *Ledger) NoteDefinitions(ctx context.Context, records []review.Record) error {
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		for _, r := range records {
			server, name := db.Text(r.Server), db.Text(r.Name)
			_, err := tx.Exec(ctx, "INSERT INTO seen_definitions ("+definitionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
				ON CONFLICT (organization, server, digest) DO UPDATE SET objection = '' WHERE excluded.objection = ''`,
				r.Organization, r.ID, server, string(r.Kind), name, string(r.Digest), db.Text(string(r.Raw)), r.Objection, db.JSON(&r.Was), r.Seen.UnixMicro())
			if err == nil && r.Objection != "" {
				_, err = tx.Exec(ctx, "DELETE FROM seen_definitions WHERE organization = $1 AND server = $2 AND kind = $3 AND name = $4 AND digest <> $5 AND objection <> ''",
					r.Organization, server, string(r.Kind), name, string(r.Digest))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("store definitions: %w", err)
	}
	return nil
}

// AcceptDefinition lets a withheld definition reach the agent, and returns it. It fails with db.ErrNotFound if none has the id.
func (s *Ledger) AcceptDefinition(ctx context.Context, organization, id string) (r review.Record, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		r, err = scanDefinition(tx.QueryRow(ctx, "UPDATE seen_definitions SET objection = '' WHERE organization = $1 AND id = $2 AND objection <> '' RETURNING "+definitionColumns,
			organization, db.Text(id)))
		return err
	})
	return r, err
}
