package catalogdb

import (
	"context"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

func loadOverrides(ctx context.Context, q db.Querier, server int64) (map[catalog.Digest]*catalog.Override, error) {
	overrides := map[catalog.Digest]*catalog.Override{}
	_, err := db.Collect(ctx, q, func(row db.Scanner) (digest catalog.Digest, err error) {
		var o catalog.Override
		err = row.Scan(&digest, db.JSON(&o))
		overrides[digest] = &o
		return digest, err
	}, `SELECT digest, override FROM overrides WHERE server_id = $1`, server)
	return overrides, err
}

// SetOverride corrects the category of one tool, given by name or slug, on one server.
// It is tied to the present definition, and so lapses when that changes.
func (c *Catalog) SetOverride(ctx context.Context, slug, tool string, category catalog.Category, reason string) error {
	return c.changeOverride(ctx, slug, tool, func(w *writer, server int64, t toolRow) (string, error) {
		o := catalog.Override{Category: category, Was: t.base.Category, Reason: reason, Time: w.now}
		_, err := w.tx.Exec(ctx, `INSERT INTO overrides (server_id, digest, name, override) VALUES ($1, $2, $3, $4)
			ON CONFLICT (server_id, digest) DO UPDATE SET override = excluded.override`, server, t.Digest, db.Text(t.Name), db.JSON(&o))
		return fmt.Sprintf("The operator set its category to %s: %s", category, reason), err
	})
}

// ClearOverride returns a tool to the classifier's category.
func (c *Catalog) ClearOverride(ctx context.Context, slug, tool string) error {
	return c.changeOverride(ctx, slug, tool, func(w *writer, server int64, t toolRow) (string, error) {
		removed, err := db.Collect(ctx, w.tx, db.Column[string], `DELETE FROM overrides WHERE server_id = $1 AND name = $2 RETURNING digest`, server, db.Text(t.Name))
		if err == nil && len(removed) == 0 {
			err = fmt.Errorf("tool %q of %s has no override", t.Name, slug)
		}
		return "The operator withdrew the correction of its category.", err
	})
}

// changeOverride finds a tool, lets change act on it, and records the summary that change returns.
func (c *Catalog) changeOverride(ctx context.Context, slug, tool string, change func(*writer, int64, toolRow) (string, error)) error {
	return c.writeSynced(ctx, func(w *writer) error {
		server, err := findServer(ctx, w.tx, slug)
		if err != nil {
			return fmt.Errorf("server %q: %w", slug, err)
		}
		t, err := scanToolRow(w.tx.QueryRow(ctx, `SELECT `+toolColumns+` FROM `+toolTables+`
			WHERE t.server_id = $1 AND t.listed AND $2 IN (t.name, t.slug) ORDER BY t.name = $2 DESC, t.position LIMIT 1`, server.id, db.Text(tool)))
		if err != nil {
			return fmt.Errorf("tool %q of %s: %w", tool, server.slug, err)
		}
		summary, err := change(w, server.id, t)
		if err != nil {
			return err
		}
		_, err = w.refresh(ctx, server, &catalog.Change{Kind: catalog.Overridden, Severity: catalog.RiskLow, Tool: t.Name, Summary: summary})
		return err
	})
}

// A StoredOverride is an override with the tool that it was made for.
type StoredOverride struct {
	Server string `json:"server"` // a slug
	Tool   string `json:"tool"`   // a name
	catalog.Override
	Lapsed bool `json:"lapsed"` // the definition has changed since
}

// Overrides lists every override, by server and tool.
func (c *Catalog) Overrides(ctx context.Context) ([]StoredOverride, error) {
	return db.Collect(ctx, c.db, func(row db.Scanner) (o StoredOverride, err error) {
		err = row.Scan(&o.Server, &o.Tool, db.JSON(&o.Override), &o.Lapsed)
		return o, err
	}, `SELECT s.slug, o.name, o.override, NOT EXISTS (
			SELECT 1 FROM tools t JOIN definitions d ON d.id = t.definition_id WHERE t.server_id = s.id AND t.listed AND d.digest = o.digest
		) FROM overrides o JOIN servers s ON s.id = o.server_id WHERE s.listed ORDER BY s.slug, o.name`)
}

// writeSynced is write for an operator's change, which no later crawl would make again.
func (c *Catalog) writeSynced(ctx context.Context, f func(*writer) error) error {
	return c.db.WriteSynced(ctx, func(tx *db.Tx) error { return c.writeIn(ctx, tx, f) })
}
