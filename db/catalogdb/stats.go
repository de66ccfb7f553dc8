package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/knowledge"
)

// Stats are the catalog's totals.
type Stats struct {
	Servers        int `json:"servers"`
	UnknownServers int `json:"servers_with_unknown_tools"`
	Tools          int `json:"tools"`

	// Counts of tools.
	Categories map[catalog.Category]int `json:"categories"`
	Risks      map[catalog.Risk]int     `json:"risks"`
	Flags      map[catalog.Flag]int     `json:"flags"`

	// Counts of servers.
	Grades  map[catalog.Grade]int      `json:"grades"`
	Auth    map[catalog.Posture]int    `json:"auth"`
	Methods map[catalog.Method]int     `json:"methods"`
	Sources map[catalog.SourceKind]int `json:"sources"`

	BySource []knowledge.SourceStats `json:"by_source"`
}

type totalKey struct{ facet, label string }

// count adds a record to the running totals, or with a sign of -1 takes it out.
func (w *writer) count(s state, sign int) {
	if !s.listed {
		return
	}
	count := func(facet, label string) { w.totals[totalKey{facet, label}] += sign }
	w.countKnown(s.summary, sign)
	w.countWords(s, sign)
	count("auth", string(s.summary.Auth.Posture))
	if s.summary.Grade != "" {
		count("grade", string(s.summary.Grade))
	}
	if s.summary.Observed != nil {
		count("method", string(s.summary.Observed.Method))
	}
	seen := map[catalog.SourceKind]bool{}
	for _, source := range s.summary.Sources {
		if !seen[source.Kind] {
			seen[source.Kind] = true
			count("source", string(source.Kind))
		}
	}
	for _, t := range s.tools {
		if t.listed {
			count("category", string(t.Category))
			count("risk", string(t.Risk))
			for _, flag := range t.Flags {
				count("flag", string(flag))
			}
		}
	}
}

func (w *writer) storeTotals(ctx context.Context) error {
	for key, delta := range w.totals {
		if delta == 0 {
			continue
		}
		if _, err := w.tx.Exec(ctx, `INSERT INTO tallies (facet, label, total) VALUES ($1, $2, $3)
			ON CONFLICT (facet, label) DO UPDATE SET total = tallies.total + excluded.total`, key.facet, key.label, delta); err != nil {
			return err
		}
	}
	return nil
}

// Stats returns the totals. Every category and risk is present, if only as zero.
func (c *Catalog) Stats(ctx context.Context) (Stats, error) {
	rows, err := db.Collect(ctx, c.db, func(row db.Scanner) (t totalRow, err error) {
		err = row.Scan(&t.facet, &t.label, &t.total)
		return t, err
	}, `SELECT facet, label, total FROM tallies WHERE total > 0`)
	var s Stats
	var withTools int
	s.Categories, s.Tools = facet(rows, "category", catalog.Categories()...)
	s.Risks, _ = facet(rows, "risk", catalog.Risks()...)
	s.Flags, _ = facet[catalog.Flag](rows, "flag")
	s.Grades, _ = facet[catalog.Grade](rows, "grade")
	s.Auth, s.Servers = facet[catalog.Posture](rows, "auth")
	s.Methods, withTools = facet[catalog.Method](rows, "method")
	s.Sources, _ = facet[catalog.SourceKind](rows, "source")
	s.UnknownServers = s.Servers - withTools
	if err == nil {
		s.BySource, err = c.bySource(ctx, rows)
	}
	return s, err
}

type totalRow struct {
	totalKey
	total int
}

// facet returns one facet's counts, with a zero for each of always that has none, and their sum.
func facet[K ~string](rows []totalRow, name string, always ...K) (counts map[K]int, sum int) {
	counts = map[K]int{}
	for _, label := range always {
		counts[label] = 0
	}
	for _, row := range rows {
		if row.facet == name {
			counts[K(row.label)] = row.total
			sum += row.total
		}
	}
	return counts, sum
}
