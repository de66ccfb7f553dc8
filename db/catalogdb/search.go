package catalogdb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/text/plain"
)

// SearchServers returns the servers that fit a query, best first.
func (c *Catalog) SearchServers(ctx context.Context, q search.Query) (page search.Page[catalog.Summary], err error) {
	named, err := c.named(ctx, q.Text)
	if err != nil {
		return page, err
	}
	var admitted []string
	for _, server := range named {
		if q.Admits(server) {
			admitted = append(admitted, server.Slug)
		}
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		marks, args := db.In(admitted)
		first, err := db.Collect(ctx, tx, db.Column[int64], `SELECT id FROM servers WHERE slug IN (`+marks+`) ORDER BY tool_count = 0, id`, args...)
		if err != nil {
			return err
		}
		f := newFinder(tx, first)
		f.matched = len(named) > 0
		ids, err := f.find(ctx, q, search.Servers)
		if err != nil {
			return err
		}
		page.More, page.Total = ids.More, ids.Total
		page.Hits, err = loadServerHits(ctx, tx, ids.Hits)
		return err
	})
	return page, err
}

// named returns the servers whose id, package or address a text is.
func (c *Catalog) named(ctx context.Context, text string) ([]catalog.Summary, error) {
	for _, term := range []string{text, search.Identify(text)} {
		// A plain word may be some package's name by chance, and is better ranked as a word.
		if !strings.ContainsAny(term, "/:@-_.") {
			continue
		}
		server, err := c.Lookup(ctx, term)
		if several, ok := errors.AsType[*lookup.AmbiguousError](err); ok {
			return several.Candidates, nil
		} else if !errors.Is(err, db.ErrNotFound) {
			return []catalog.Summary{server}, err
		}
	}
	return nil, nil
}

// SearchTools returns the tools that fit a query, best first.
func (c *Catalog) SearchTools(ctx context.Context, q search.Query) (page search.Page[search.Tool], err error) {
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		ids, err := newFinder(tx, nil).find(ctx, q, search.Tools)
		if err != nil {
			return err
		}
		page.More, page.Total = ids.More, ids.Total
		page.Hits, err = loadToolHits(ctx, tx, ids.Hits)
		return err
	})
	return page, err
}

func loadServerHits(ctx context.Context, q db.Querier, ids []int64) ([]catalog.Summary, error) {
	return inOrder(ctx, q, ids, func(row db.Scanner, id *int64) (s catalog.Summary, err error) {
		err = row.Scan(id, db.JSON(&s))
		return s, err
	}, `SELECT id, summary FROM servers WHERE id`)
}

func loadToolHits(ctx context.Context, q db.Querier, ids []int64) ([]search.Tool, error) {
	return inOrder(ctx, q, ids, func(row db.Scanner, id *int64) (t search.Tool, err error) {
		var server struct {
			Name string `json:"name"`
		}
		var definition []byte
		if err := row.Scan(id, &t.Server, db.JSON(&server), &t.Slug, &t.Name, &t.Category, &t.Risk, &definition); err != nil {
			return t, err
		}
		var tool struct {
			Description string `json:"description"`
		}
		_ = db.JSON(&tool).Scan(definition) // a description that is not a string is none
		t.ServerName, t.Description = server.Name, plain.Clip(tool.Description, 240)
		return t, nil
	}, `SELECT t.id, s.slug, s.summary, t.slug, substr(t.name, 1, 4000), t.category, t.risk,
		CASE WHEN octet_length(d.definition) <= 262144 THEN d.definition ELSE '{"description":"(Its definition is too long to quote here.)"}' END
		FROM tools t JOIN servers s ON s.id = t.server_id JOIN definitions d ON d.id = t.definition_id WHERE t.id`)
}

// inOrder finishes a query with "IN (ids)" and returns its rows in the order of ids.
func inOrder[T any](ctx context.Context, q db.Querier, ids []int64, scan func(db.Scanner, *int64) (T, error), query string) ([]T, error) {
	ordered := make([]T, len(ids))
	marks, args := db.In(ids)
	_, err := db.Collect(ctx, q, func(row db.Scanner) (id int64, err error) {
		item, err := scan(row, &id)
		if err == nil {
			ordered[slices.Index(ids, id)] = item
		}
		return id, err
	}, query+` IN (`+marks+`)`, args...)
	return ordered, err
}
