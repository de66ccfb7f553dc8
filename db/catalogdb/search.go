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
	named, err := c.named(ctx, q)
	if err != nil {
		return page, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		marks, args := db.In(named)
		first, err := db.Collect(ctx, tx, db.Column[int64], `SELECT id FROM servers WHERE slug IN (`+marks+`) ORDER BY tool_count = 0, id`, args...)
		if err != nil {
			return err
		}
		ids, err := find(ctx, tx, q, search.Servers, first)
		if err != nil {
			return err
		}
		page.More = ids.More
		page.Hits, err = inOrder(ctx, tx, ids.Hits, func(row db.Scanner, id *int64) (s catalog.Summary, err error) {
			err = row.Scan(id, db.JSON(&s))
			return s, err
		}, `SELECT id, summary FROM servers WHERE id`)
		return err
	})
	return page, err
}

// named returns the slugs of the servers whose id, package or address the query is.
func (c *Catalog) named(ctx context.Context, q search.Query) (slugs []string, err error) {
	if q.Filter != (search.Filter{}) {
		return nil, nil
	}
	for _, term := range []string{q.Text, search.Identify(q.Text)} {
		// A plain word may be some package's name by chance, and is better ranked as a word.
		if !strings.ContainsAny(term, "/:@-_.") {
			continue
		}
		server, err := c.Lookup(ctx, term)
		if several, ok := errors.AsType[*lookup.AmbiguousError](err); ok {
			for _, candidate := range several.Candidates {
				slugs = append(slugs, candidate.Slug)
			}
			return slugs, nil
		} else if !errors.Is(err, db.ErrNotFound) {
			return []string{server.Slug}, err
		}
	}
	return nil, nil
}

// SearchTools returns the tools that fit a query, best first.
func (c *Catalog) SearchTools(ctx context.Context, q search.Query) (page search.Page[search.Tool], err error) {
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		ids, err := find(ctx, tx, q, search.Tools, nil)
		if err != nil {
			return err
		}
		page.More = ids.More
		page.Hits, err = loadToolHits(ctx, tx, ids.Hits)
		return err
	})
	return page, err
}

// find takes the query's steps until it has the ids of one page, counting those in found as the best.
func find(ctx context.Context, tx *db.Tx, q search.Query, kind search.Kind, found []int64) (search.Page[int64], error) {
	offset, limit := max(q.Offset, 0), min(max(q.Limit, 1), search.MaxLimit)
	if offset > search.MaxOffset {
		return search.Page[int64]{}, nil
	}
	page := func(ids []int64) search.Page[int64] {
		return search.Page[int64]{Hits: ids[:min(limit, len(ids))], More: len(ids) > limit && offset+limit <= search.MaxOffset}
	}
	steps := q.Steps(kind)
	if strings.TrimSpace(q.Text) == "" { // a plain list, whose earlier pages need not be read
		ids, err := matchRows(ctx, tx, steps[0].Words, offset, limit+1)
		return page(ids), err
	}
	seen := map[int64]bool{}
	for _, id := range found {
		seen[id] = true
	}
	wanted, matched := offset+limit+1, len(found) > 0
	for _, step := range steps {
		if len(found) >= wanted || step.LastResort && matched {
			break
		}
		ids, wordsMatch, err := takeStep(ctx, tx, step, wanted)
		if err != nil {
			return search.Page[int64]{}, err
		}
		for _, id := range ids {
			if !seen[id] {
				seen[id], found = true, append(found, id)
			}
		}
		matched = matched || !step.LastResort && wordsMatch
	}
	return page(found[min(offset, len(found)):]), nil
}

// candidatesWeighed is how many of a step's entries are read in order to filter and reorder them.
const candidatesWeighed = 200

// takeStep returns at least the first wanted ids that a step finds, if it finds so many. Some may come twice.
// It also reports whether the step's words match anything, whatever its filter then leaves.
func takeStep(ctx context.Context, tx *db.Tx, step search.Step, wanted int) (ids []int64, wordsMatch bool, err error) {
	if len(step.Filter)+len(step.Prefer) == 0 {
		ids, err = matchRows(ctx, tx, step.Words, 0, wanted)
		return ids, len(ids) > 0, err
	} else if len(step.Filter) > 0 && tx.IsPostgres() {
		return takeFilteredStep(ctx, tx, step, wanted)
	}
	candidates, err := matchCandidates(ctx, tx, step.Words, candidatesWeighed)
	if err != nil {
		return nil, false, err
	}
	byPreference := make([][]int64, len(step.Prefer)+1)
	for _, c := range candidates {
		if step.Filter.Holds(c.terms) {
			place := step.Preference(c.terms)
			byPreference[place] = append(byPreference[place], c.row)
		}
	}
	ids = slices.Concat(byPreference...)
	if len(ids) >= wanted || len(candidates) < candidatesWeighed {
		return ids, len(candidates) > 0, nil
	}
	rest, err := matchRows(ctx, tx, slices.Concat(step.Words, step.Filter), 0, wanted)
	return append(ids, rest...), true, err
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
