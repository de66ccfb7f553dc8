package catalogdb

import (
	"context"
	"iter"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
)

// exportStep is the most servers that an export reads in one transaction.
const exportStep = 100

func serversAfter(ctx context.Context, q db.Querier, slug string, limit int) ([]serverRow, error) {
	return db.Collect(ctx, q, scanServerRow, `SELECT `+serverColumns+` FROM servers WHERE listed AND slug > $1 ORDER BY slug LIMIT $2`, db.Text(slug), limit)
}

// ListAfter returns up to limit servers whose slugs come after the given one, in order, and whether there are more.
func (c *Catalog) ListAfter(ctx context.Context, after string, limit int, x Exclusions) (page []catalog.Summary, more bool, err error) {
	page = []catalog.Summary{}
	for {
		servers, err := serversAfter(ctx, c.db, after, max(limit+1, exportStep))
		if err != nil || len(servers) == 0 {
			return page, false, err
		}
		for _, server := range servers {
			if after = server.slug; x.Withhold(server.summary) {
				continue
			}
			if len(page) == limit {
				return page, true, nil
			}
			page = append(page, server.summary)
		}
	}
}

// Export yields every record whose slug comes after the given one, in order. An error ends it.
//
// No transaction is open while the caller has a record, so a slow reader holds nothing up. Each record
// is whole, but later ones may be newer: take [Catalog.Head] first, and the feed makes up the difference.
func (c *Catalog) Export(ctx context.Context, after string, x Exclusions) iter.Seq2[catalog.Record, error] {
	return func(yield func(catalog.Record, error) bool) {
		for after := after; ; {
			records, last, err := c.exportFrom(ctx, after, x)
			if err != nil {
				yield(catalog.Record{}, err)
				return
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
			if after = last; last == "" {
				return
			}
		}
	}
}

// exportFrom returns the next few records, and the last slug that it looked at: none at the end.
func (c *Catalog) exportFrom(ctx context.Context, after string, x Exclusions) (records []catalog.Record, last string, err error) {
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		servers, err := serversAfter(ctx, tx, after, exportStep)
		if err != nil {
			return err
		}
		for _, server := range servers {
			if countTools(records) >= toolsInMemory {
				break
			}
			if last = server.slug; x.Withhold(server.summary) {
				continue
			}
			s, err := loadState(ctx, tx, server)
			if err != nil {
				return err
			}
			records = append(records, s.record())
		}
		return nil
	})
	return records, last, err
}
