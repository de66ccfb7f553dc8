package catalogdb

import (
	"context"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
)

// Exclusions name the sources whose data may not be passed on: each is a kind, such as
// "smithery", or a kind and a name, such as "list:example.com". Letter case does not matter.
//
// A record that such a source has a part in is left out whole. That depends on the record
// alone, so the change that takes a record in or out is always in the feed.
type Exclusions []string

// Withhold reports whether a record is left out.
func (x Exclusions) Withhold(s catalog.Summary) bool {
	if len(x) == 0 {
		return false
	}
	sources := slices.Clone(s.Sources)
	sites := s.Identity.Via
	if s.Observed != nil {
		sources, sites = append(sources, s.Observed.Source), slices.Concat(sites, s.Observed.Via)
	}
	for _, site := range sites {
		sources = append(sources, catalog.Source{Kind: identity.Mirror, Name: site})
	}
	for _, note := range slices.Concat(s.Identity.Evidence, s.Identity.Warnings) {
		sources = append(sources, note.Source)
	}
	return slices.ContainsFunc(sources, func(source catalog.Source) bool { return x.covers(sourceKey(source)) })
}

func (x Exclusions) covers(key string) bool {
	kind, _, _ := strings.Cut(key, ":")
	return slices.ContainsFunc(x, func(e string) bool { return strings.EqualFold(e, kind) || strings.EqualFold(e, key) })
}

// touched reports whether an excluded source has ever listed a server, so that its history may quote that source.
func (x Exclusions) touched(ctx context.Context, q db.Querier, server int64) (bool, error) {
	if len(x) == 0 {
		return false, nil
	}
	keys, err := db.Collect(ctx, q, db.Column[string], `SELECT source FROM listings WHERE server_id = $1
		UNION SELECT source FROM former_sources WHERE server_id = $1`, server)
	return slices.ContainsFunc(keys, x.covers), err
}

// noteDeparture keeps [Exclusions.touched] true. Call it before the listings with this id move to a server.
func (w *writer) noteDeparture(ctx context.Context, listingID string, to int64) error {
	_, err := w.tx.Exec(ctx, `INSERT INTO former_sources (server_id, source)
		SELECT server_id, source FROM listings WHERE listing_id = $1 AND server_id <> $2 ON CONFLICT DO NOTHING`, db.Key(listingID), to)
	return err
}

// canonical is the same for exclusions that differ only in order, case or repeats.
func (x Exclusions) canonical() string {
	all := make([]string, len(x))
	for i, e := range x {
		all[i] = strings.ToLower(e)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "\n")
}

// Unmatched returns the exclusions that fit no source in the catalog, which may be misspelt.
func (c *Catalog) Unmatched(ctx context.Context, x Exclusions) ([]string, error) {
	if len(x) == 0 {
		return nil, nil
	}
	keys, err := db.Collect(ctx, c.db, db.Column[string], `SELECT DISTINCT source FROM listings
		UNION SELECT label || ':' FROM tallies WHERE facet = 'source' AND total > 0`) // a mirror's sources have no listings
	return slices.DeleteFunc(slices.Clone(x), func(e string) bool { return slices.ContainsFunc(keys, Exclusions{e}.covers) }), err
}
