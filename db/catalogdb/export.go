package catalogdb

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/ops/budget"
)

// exportStep is how many servers are listed at a time.
const exportStep = 100

// ListAfter returns up to limit servers whose slugs come after the given one, in order, and whether there are more.
func (c *Catalog) ListAfter(ctx context.Context, after string, limit int, x Exclusions) (page []catalog.Summary, more bool, err error) {
	page = []catalog.Summary{}
	for {
		servers, err := db.Collect(ctx, c.db, scanServerRow, `SELECT `+serverColumns+` FROM servers WHERE listed AND slug > $1 ORDER BY slug LIMIT $2`,
			db.Text(after), max(limit+1, exportStep))
		if err != nil || len(servers) == 0 {
			return page, false, err
		}
		for _, server := range servers {
			after = server.slug
			if x.Withhold(server.summary) {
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
	return export(ctx, c, after, x, func(ctx context.Context, q db.Querier, server serverRow) (catalog.Record, int, error) {
		record, err := loadRecord(ctx, q, server)
		size := 0
		for _, entry := range record.Tools {
			size += len(entry.Tool.Raw)
		}
		return record, size, err
	})
}

// A loader returns a server in one of the forms of an export, and the size of its definitions.
type loader[T any] func(context.Context, db.Querier, serverRow) (T, int, error)

func export[T any](ctx context.Context, c *Catalog, after string, x Exclusions, load loader[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := after; ; {
			slugs, err := db.Collect(ctx, c.db, db.Column[string], `SELECT slug FROM servers WHERE listed AND slug > $1 ORDER BY slug LIMIT $2`, db.Text(after), exportStep)
			if err != nil {
				yield(*new(T), err)
			}
			if err != nil || len(slugs) == 0 {
				return
			}
			for _, after = range slugs {
				record, err := exported(ctx, c, after, x, load)
				if errors.Is(err, db.ErrNotFound) {
					continue // withdrawn or merged meanwhile, or withheld
				}
				if !yield(record, err) || err != nil {
					return
				}
			}
		}
	}
}

// exported loads a record in a turn of its own, and waits for that as long as it takes.
func exported[T any](ctx context.Context, c *Catalog, slug string, x Exclusions, load loader[T]) (record T, err error) {
	_ = budget.Send(ctx, 0) // the record before has been written
	for err = budget.ErrBusy; errors.Is(err, budget.ErrBusy) && ctx.Err() == nil; {
		err = c.reserve(ctx, weighRecord, slug)
	}
	size := 0
	if err == nil {
		err = c.db.Read(ctx, func(tx *db.Tx) error {
			server, err := findServer(ctx, tx, slug)
			if err != nil || server.slug != slug || x.Withhold(server.summary) {
				return cmp.Or(err, db.ErrNotFound)
			}
			record, size, err = load(ctx, tx, server)
			return err
		})
	}
	// It is held as stored, as parsed and as encoded. If that cannot be reserved, the turn lasts while the record is written.
	_ = budget.Send(ctx, int64(3*size))
	return record, cmp.Or(ctx.Err(), err)
}
