package catalogdb

import (
	"context"
	"math"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// RecentChanges returns the latest changes before a sequence number, newest first; 0 means the very latest.
// Notable ones are those other than a server's arrival and minor updates to its details.
func (c *Catalog) RecentChanges(ctx context.Context, notable bool, before int64, limit int) ([]catalog.Change, error) {
	if before <= 0 {
		before = math.MaxInt64
	}
	condition := ""
	if notable {
		condition = ` AND (kind NOT IN ('server-added', 'server-updated') OR severity <> 'low')` // as in the index notable_changes
	}
	return db.Collect(ctx, c.db, scanChange, `SELECT id, change FROM changes WHERE id < $1`+condition+` ORDER BY id DESC LIMIT $2`, before, limit)
}

// sheetSize is the most pages on a sheet. A sitemap may hold 50,000.
const sheetSize = 20_000

// An Address names the page of a server or of a tool.
type Address struct {
	Server, Tool string // slugs
	Updated      time.Time
}

// Sheets returns how many sheets it takes to list every server, and every tool.
func (c *Catalog) Sheets(ctx context.Context) (servers, tools int, err error) {
	err = c.db.QueryRow(ctx, `SELECT (SELECT COALESCE(MAX(id), 0) FROM servers), (SELECT COALESCE(MAX(id), 0) FROM tools)`).Scan(&servers, &tools)
	return (servers + sheetSize - 1) / sheetSize, (tools + sheetSize - 1) / sheetSize, err
}

// ServerSheet returns the servers on one sheet, counted from 1. A server never moves to another.
func (c *Catalog) ServerSheet(ctx context.Context, sheet int) ([]Address, error) {
	return c.sheet(ctx, sheet, `SELECT slug, '', updated_at FROM servers WHERE id > $1 AND id <= $2 AND listed ORDER BY id`)
}

// ToolSheet is [Catalog.ServerSheet] for tools.
func (c *Catalog) ToolSheet(ctx context.Context, sheet int) ([]Address, error) {
	return c.sheet(ctx, sheet, `SELECT s.slug, t.slug, s.updated_at FROM tools t JOIN servers s ON s.id = t.server_id
		WHERE t.id > $1 AND t.id <= $2 AND t.listed AND s.listed ORDER BY t.id`)
}

func (c *Catalog) sheet(ctx context.Context, sheet int, query string) ([]Address, error) {
	return db.Collect(ctx, c.db, func(row db.Scanner) (a Address, err error) {
		err = row.Scan(&a.Server, &a.Tool, db.ScanMillis(&a.Updated))
		return a, err
	}, query, int64(sheet-1)*sheetSize, int64(sheet)*sheetSize)
}
