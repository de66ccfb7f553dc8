package catalogdb

import (
	"context"
	"iter"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// regradeBatch is how many servers one transaction regrades, so that other writers get their turn.
const regradeBatch = 200

// Regrade assesses again the servers that another version of the classifier
// assessed, and returns how many there were. It needs no crawl and can be resumed.
func (c *Catalog) Regrade(ctx context.Context) (int, error) {
	cause := &catalog.Change{Kind: catalog.Regraded, Severity: catalog.RiskLow, Summary: "Assessed again by a new version of the classifier."}
	stale, err := db.Collect(ctx, c.db, db.Column[int64], `SELECT id FROM servers WHERE listed AND classifier <> $1`, c.classifier.Version)
	for done := 0; done < len(stale) && err == nil; done += regradeBatch {
		err = c.write(ctx, func(w *writer) error {
			return w.refreshAll(ctx, stale[done:min(done+regradeBatch, len(stale))], cause)
		})
	}
	return len(stale), err
}

func (w *writer) refreshAll(ctx context.Context, ids []int64, cause *catalog.Change) error {
	for _, id := range ids {
		server, err := loadServer(ctx, w.tx, id)
		if err != nil {
			return err
		}
		if _, err := w.refresh(ctx, server, cause); err != nil {
			return err
		}
	}
	return nil
}

// Reassess replaces the assessment of one definition wherever it occurs, until the classifier's version changes.
func (c *Catalog) Reassess(ctx context.Context, a catalog.Assessment) error {
	return c.write(ctx, func(w *writer) error {
		if err := w.putAssessments(ctx, []*toolRow{{Entry: catalog.Entry{Tool: catalog.Tool{Digest: a.Digest}}, base: a}}); err != nil {
			return err
		}
		servers, err := db.Collect(ctx, w.tx, db.Column[int64], `SELECT DISTINCT t.server_id
			FROM definitions d JOIN tools t ON t.definition_id = d.id WHERE `+hasDigest+` AND t.listed`, a.Digest)
		if err != nil {
			return err
		}
		return w.refreshAll(ctx, servers, &catalog.Change{
			Kind: catalog.Regraded, Severity: catalog.RiskLow, Tool: a.Name, Summary: "Assessed again with a second opinion.",
		})
	})
}

// Definitions yields each distinct definition that a server now has, with its assessment before any override.
// It holds no transaction between items, so the caller may write meanwhile.
func (c *Catalog) Definitions(ctx context.Context) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		for after := int64(0); ; {
			rows, err := db.Collect(ctx, c.db, scanToolRow, `SELECT `+toolColumns+` FROM `+toolTables+` WHERE t.id IN (
					SELECT MIN(id) FROM tools WHERE listed AND definition_id > $1 GROUP BY definition_id ORDER BY definition_id LIMIT $2
				) ORDER BY d.id`, after, regradeBatch)
			if err != nil {
				yield(catalog.Entry{}, err)
			}
			if len(rows) == 0 {
				return
			}
			for _, row := range rows {
				if after = row.definitionID; !yield(catalog.Entry{Assessment: row.base, Tool: row.Tool}, nil) {
					return
				}
			}
		}
	}
}
