package catalogdb

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// relatedCandidates is how many entries are read for each clause, in the hope of enough servers.
const relatedCandidates = 24

// Related are tools like a given one.
type Related struct {
	Here      []search.Tool // on its server, without their descriptions
	Elsewhere []search.Tool // one from each of several other servers
}

// Related returns up to limit tools like this one on its own server, and as many on others.
func (c *Catalog) Related(ctx context.Context, serverSlug, toolSlug, toolName string, limit int) (related Related, err error) {
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		var server int64
		if err := tx.QueryRow(ctx, `SELECT id FROM servers WHERE slug = $1`, serverSlug).Scan(&server); err != nil {
			return err
		}
		type sibling struct {
			search.Tool
			kinship int
		}
		kinship := search.Kinship(toolName)
		siblings, err := db.Collect(ctx, tx, func(row db.Scanner) (s sibling, err error) {
			err = row.Scan(&s.Slug, &s.Name, &s.Category, &s.Risk)
			s.Server, s.kinship = serverSlug, kinship(s.Name)
			return s, err
		}, `SELECT slug, substr(name, 1, 1000), category, risk FROM tools WHERE server_id = $1 AND listed AND slug <> $2 ORDER BY slug LIMIT 1000`, server, toolSlug)
		if err != nil {
			return err
		}
		slices.SortStableFunc(siblings, func(a, b sibling) int { return cmp.Or(b.kinship-a.kinship, b.Risk.Rank()-a.Risk.Rank()) })
		for _, s := range siblings[:min(len(siblings), limit)] {
			related.Here = append(related.Here, s.Tool)
		}
		related.Elsewhere, err = relatedElsewhere(ctx, tx, server, toolName, limit)
		return err
	})
	return related, err
}

func relatedElsewhere(ctx context.Context, tx *db.Tx, server int64, name string, limit int) ([]search.Tool, error) {
	var chosen []int64
	used := map[int64]bool{server: true}
	for _, clause := range search.RelatedClauses(name) {
		if len(chosen) == limit {
			break
		}
		ids, err := matchRows(ctx, tx, clause, 0, relatedCandidates)
		if err != nil {
			return nil, err
		}
		owners, err := inOrder(ctx, tx, ids, func(row db.Scanner, id *int64) (owner int64, err error) {
			err = row.Scan(id, &owner)
			return owner, err
		}, `SELECT id, server_id FROM tools WHERE id`)
		if err != nil {
			return nil, err
		}
		for i, owner := range owners {
			if !used[owner] && len(chosen) < limit {
				used[owner], chosen = true, append(chosen, ids[i])
			}
		}
	}
	return loadToolHits(ctx, tx, chosen)
}
