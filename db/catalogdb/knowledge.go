package catalogdb

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/knowledge"
)

// knownFacet and a kind of source are the facet of that source's totals. Its labels are these, and the reasons.
const (
	knownFacet = "known:"

	listedLabel, readLabel, completeLabel, failedLabel = "listed", "read", "complete", "failed"
)

// countKnown adds what is known of a server to the totals of each of its sources.
func (w *writer) countKnown(s catalog.Summary, sign int) {
	labels := []string{listedLabel, cmp.Or(knowledge.Shortfall(s), completeLabel)}
	if s.Observed != nil {
		labels = append(labels, readLabel)
	} else if len(s.Failures) > 0 {
		labels = append(labels, failedLabel)
	}
	kinds := map[catalog.SourceKind]bool{}
	for _, source := range s.Sources {
		kinds[source.Kind] = true
	}
	if s.Mirrored() {
		kinds[identity.Mirror] = true
	}
	for kind := range kinds {
		for _, label := range labels {
			w.totals[totalKey{knownFacet + db.Key(string(kind)), label}] += sign
		}
	}
}

// recount makes the totals by source afresh, if a migration has asked for that.
func (c *Catalog) recount(ctx context.Context) error {
	const marked = ` FROM tallies WHERE facet = 'recount'`
	if marks, err := db.Collect(ctx, c.db, db.Column[string], `SELECT label`+marked); err != nil || len(marks) == 0 {
		return err
	}
	return c.write(ctx, func(w *writer) error {
		if _, err := w.tx.Exec(ctx, `DELETE`+marked+` OR facet LIKE '`+knownFacet+`%'`); err != nil {
			return err
		}
		return eachRow(ctx, w.tx, func(row db.Scanner) error {
			s, err := db.JSONColumn[catalog.Summary](row)
			w.countKnown(s, +1)
			return err
		}, `SELECT summary FROM servers WHERE listed`)
	})
}

// bySource returns each source that lists a server or whose last crawl fell short, the largest first.
func (c *Catalog) bySource(ctx context.Context, totals []totalRow) ([]knowledge.SourceStats, error) {
	kinds, crawls := map[string]bool{}, map[string]*knowledge.Crawl{}
	err := eachRow(ctx, c.db, func(row db.Scanner) error {
		var kind string
		var crawl knowledge.Crawl
		err := row.Scan(&kind, db.JSON(&crawl))
		if crawls[kind] = &crawl; crawl.Partial {
			kinds[kind] = true
		}
		return err
	}, `SELECT kind, crawl FROM crawled_sources`)
	for _, row := range totals {
		if kind, ok := strings.CutPrefix(row.facet, knownFacet); ok {
			kinds[kind] = true
		}
	}
	all := []knowledge.SourceStats{}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		counts, _ := facet[string](totals, knownFacet+kind)
		take := func(label string) int { defer delete(counts, label); return counts[label] }
		s := knowledge.SourceStats{
			Source: catalog.SourceKind(kind), Listed: take(listedLabel), Read: take(readLabel), Complete: take(completeLabel), Failed: take(failedLabel),
			Reasons: []knowledge.Reason{}, LastCrawl: crawls[kind],
		}
		for reason, servers := range counts {
			s.Reasons = append(s.Reasons, knowledge.Reason{Reason: reason, Servers: servers})
		}
		slices.SortFunc(s.Reasons, func(a, b knowledge.Reason) int { return cmp.Or(b.Servers-a.Servers, cmp.Compare(a.Reason, b.Reason)) })
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b knowledge.SourceStats) int { return b.Listed - a.Listed })
	return all, err
}
