package catalogdb

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// Alternatives returns up to limit servers that are most like this one, the safer first. They are named for the
// same thing or, if too few are, have tools of the same names. None is ungraded, deprecated, in doubt or under an advisory.
func (c *Catalog) Alternatives(ctx context.Context, server catalog.Record, limit int) (others []catalog.Summary, err error) {
	job := search.JobOf(server)
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		for _, find := range []func(context.Context, *db.Tx, search.Job) ([]int64, error){namedAlike, equippedAlike} {
			if len(others) >= limit {
				break
			}
			ids, err := find(ctx, tx, job)
			if err != nil {
				return err
			}
			found, err := loadServerHits(ctx, tx, ids[:min(len(ids), 3*limit)])
			if err != nil {
				return err
			}
			for _, s := range found {
				if len(others) < limit && s.Slug != server.Slug && s.Grade != "" && s.Deprecated == "" && len(s.Identity.Warnings)+len(s.Advisories) == 0 &&
					!slices.ContainsFunc(others, func(o catalog.Summary) bool { return o.Slug == s.Slug }) {
					others = append(others, s)
				}
			}
		}
		return nil
	})
	slices.SortStableFunc(others, func(a, b catalog.Summary) int { return cmp.Or(cmp.Compare(a.Grade, b.Grade), b.Score-a.Score) })
	return others, err
}

// namedAlike returns the servers that are named for a job, the most alike first.
func namedAlike(ctx context.Context, tx *db.Tx, job search.Job) (ids []int64, err error) {
	if job.Servers == nil {
		return nil, nil
	}
	candidates, err := matchCandidates(ctx, tx, job.Servers, 60)
	if err != nil {
		return nil, err
	}
	ids = mapped(candidates, func(c candidate) int64 { return c.row })
	tools, likeness := map[int64]string{}, map[int64]float64{}
	marks, args := db.In(ids, search.ToolsWeighed)
	err = eachRow(ctx, tx, func(row db.Scanner) error {
		var id int64
		var names string
		err := row.Scan(&id, &names)
		tools[id] = names
		return err
	}, `SELECT server_id, string_agg(substr(name, 1, 200), ' ') FROM tools WHERE listed AND position < $1 AND server_id IN (`+marks+`) GROUP BY server_id`, args...)
	for _, c := range candidates {
		likeness[c.row] = job.Likeness(c.terms, tools[c.row])
	}
	slices.SortStableFunc(ids, func(a, b int64) int { return cmp.Compare(likeness[b], likeness[a]) })
	return ids, err
}

// equippedAlike returns the servers that have a job's tools, those with the most first.
func equippedAlike(ctx context.Context, tx *db.Tx, job search.Job) (ids []int64, err error) {
	if job.Tools == nil {
		return nil, nil
	}
	tools, err := matchRows(ctx, tx, job.Tools, 0, candidatesWeighed)
	if err != nil {
		return nil, err
	}
	marks, args := db.In(tools)
	err = eachRow(ctx, tx, func(row db.Scanner) error {
		var id int64
		var shared int
		err := row.Scan(&id, &shared)
		if job.SharedEnough(shared) {
			ids = append(ids, id)
		}
		return err
	}, `SELECT server_id, COUNT(*) FROM tools WHERE id IN (`+marks+`) GROUP BY server_id ORDER BY COUNT(*) DESC, server_id`, args...)
	return ids, err
}
