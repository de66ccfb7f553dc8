package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
)

func (w *writer) storeChanges(ctx context.Context, s state, changes []catalog.Change) error {
	for _, change := range changes {
		change.Server = s.slug
		if change.Time.IsZero() {
			change.Time = w.now
		}
		if change.Version == "" {
			change.Version = s.summary.Version
		}
		if _, err := w.tx.Exec(ctx, `INSERT INTO changes (server_id, kind, severity, tool, change) VALUES ($1, $2, $3, $4, $5)`,
			s.id, change.Kind, change.Severity, db.Text(change.Tool), db.JSON(&change)); err != nil {
			return err
		}
	}
	return nil
}

// scanChange reads the columns "id, change".
func scanChange(row db.Scanner) (change catalog.Change, err error) {
	var sequence int64
	err = row.Scan(&sequence, db.JSON(&change))
	change.Sequence = sequence
	return change, err
}

// History returns a server's latest changes, newest first: all of them, or those of the tool with this name.
func (c *Catalog) History(ctx context.Context, slug, tool string, limit int) ([]catalog.Change, error) {
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes
		WHERE server_id = (SELECT id FROM servers WHERE slug = $1) AND ($2 = '' OR tool = $2) ORDER BY id DESC LIMIT $3`,
		db.Text(slug), db.Text(tool), limit)
}
