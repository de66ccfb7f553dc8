package catalogdb

import (
	"cmp"
	"context"
	"math"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/text/plain"
)

func (w *writer) storeChanges(ctx context.Context, s state, changes []catalog.Change) error {
	for _, change := range changes {
		change.Server = s.slug
		if change.Time.IsZero() {
			change.Time = w.now
		}
		change.Version = cmp.Or(change.Version, s.summary.Version)
		if _, err := w.tx.Exec(ctx, `INSERT INTO changes (server_id, kind, severity, tool, change) VALUES ($1, $2, $3, $4, $5)`,
			s.id, change.Kind, change.Severity, db.Text(change.Tool), db.JSON(&change)); err != nil {
			return err
		}
	}
	return nil
}

// maxChangedName is the most characters of a tool's name, or of a summary that quotes it, in a list of changes.
const maxChangedName = 4000

// scanChange reads the columns "id, change", for a list that people read.
func scanChange(row db.Scanner) (change catalog.Change, err error) {
	var sequence int64
	err = row.Scan(&sequence, db.JSON(&change))
	change.Sequence, change.Tool, change.Summary = sequence, plain.Clip(change.Tool, maxChangedName), plain.Clip(change.Summary, maxChangedName)
	return change, err
}

// The parts of queries for changes.
const (
	changesOf    = `SELECT id, change FROM changes WHERE server_id = (SELECT id FROM servers WHERE slug = $1) AND ($2 = '' OR tool = $2) AND id < $3`
	gravestFirst = ` AND severity IN ('critical', 'high', 'unknown') ORDER BY severity = 'critical' DESC, severity = 'high' DESC, id DESC`
)

// History returns a server's latest changes, newest first: all of them, or those of the tool with this name.
func (c *Catalog) History(ctx context.Context, slug, tool string, limit int) ([]catalog.Change, error) {
	return c.HistoryBefore(ctx, slug, tool, 0, limit)
}

// HistoryBefore is [Catalog.History] for the changes before a sequence number; 0 means the very latest.
func (c *Catalog) HistoryBefore(ctx context.Context, slug, tool string, before int64, limit int) ([]catalog.Change, error) {
	if before <= 0 {
		before = math.MaxInt64
	}
	return db.Collect(ctx, c.db, scanChange, changesOf+` ORDER BY id DESC LIMIT $4`, db.Text(slug), db.Text(tool), before, limit)
}

// GravestBefore is [Catalog.HistoryBefore] for the changes that rank above medium, gravest first.
func (c *Catalog) GravestBefore(ctx context.Context, slug, tool string, before int64, limit int) ([]catalog.Change, error) {
	return db.Collect(ctx, c.db, scanChange, changesOf+gravestFirst+` LIMIT $4`, db.Text(slug), db.Text(tool), before, limit)
}

// GravestJustBefore is [Catalog.GravestBefore] for all servers, among the 5,000 changes before a sequence number.
func (c *Catalog) GravestJustBefore(ctx context.Context, before int64, limit int) ([]catalog.Change, error) {
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes WHERE id >= $1 AND id < $2`+gravestFirst+` LIMIT $3`, before-5000, before, limit)
}
