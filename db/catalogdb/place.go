package catalogdb

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
)

func loadMembers(ctx context.Context, q db.Querier, server int64) ([]identity.Member, error) {
	return db.Collect(ctx, q, func(row db.Scanner) (identity.Member, error) {
		l, err := scanListingRow(row)
		return l.Member, err
	}, `SELECT `+listingColumns+` FROM listings WHERE server_id = $1 ORDER BY id`, server)
}

func (w *writer) members(ctx context.Context, server int64) ([]identity.Member, error) {
	if members, ok := w.placed[server]; ok {
		return members, nil
	}
	return loadMembers(ctx, w.tx, server)
}

// place stores the listings of observations that share an id. It returns their server, the
// other servers that gained or lost a listing or a claim by it, and whether anything is new.
func (w *writer) place(ctx context.Context, observations []catalog.Observation) (server serverRow, others []int64, changed bool, err error) {
	var home int64
	var fresh []catalog.Listing
	for i, o := range observations {
		l := o.Listing
		if slices.ContainsFunc(observations[i+1:], func(later catalog.Observation) bool { return later.Listing.Version == l.Version }) {
			continue
		}
		var same bool
		err := w.tx.QueryRow(ctx, `SELECT server_id, listing = $4 FROM listings WHERE listing_id = $1 AND source = $2 AND version = $3`,
			db.Key(l.ID), sourceKey(l.Source), db.Key(l.Version), db.JSON(&l)).Scan(&home, &same)
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return server, nil, false, err
		}
		if !same {
			fresh = append(fresh, l)
		}
	}
	if len(fresh) > 0 {
		if home, others, err = w.regroup(ctx, fresh); err != nil {
			return server, nil, false, err
		}
	}
	server, err = loadServer(ctx, w.tx, home)
	return server, others, len(fresh) > 0, err
}

// regroup stores listings that share an id, and sorts them and their neighbours into servers afresh.
// The outcome therefore does not depend on the order in which the sources were read.
func (w *writer) regroup(ctx context.Context, fresh []catalog.Listing) (home int64, others []int64, err error) {
	rows, err := w.neighbours(ctx, fresh)
	if err != nil {
		return 0, nil, err
	}
	listings, serverOf, deniedOf := make([]catalog.Listing, len(rows)), map[string]int64{}, map[string][]string{}
	for i, row := range rows {
		if listings[i] = row.Listing; row.server != 0 {
			serverOf[row.ID], deniedOf[row.ID] = row.server, row.Denied
		}
	}
	w.placed = map[int64][]identity.Member{}
	successors := map[int64]int64{} // for each server, the one that took the listing that it is named after, else the first that took any
	groups := identity.Group(listings)
	assigned, err := w.newAssignment(ctx, groups, serverOf)
	if err != nil {
		return 0, nil, err
	}
	for i, group := range groups {
		server, err := assigned.take(ctx, i)
		if err != nil {
			return 0, nil, err
		}
		w.placed[server] = group
		for _, m := range group {
			was, stored := serverOf[m.ID]
			if m.ID == fresh[0].ID {
				home = server
			}
			if !stored || was == server && slices.Equal(deniedOf[m.ID], m.Denied) {
				continue
			}
			if err := w.move(ctx, m, server); err != nil {
				return 0, nil, err
			}
			if _, known := successors[was]; !known || assigned.namesake[was] == i {
				successors[was] = server
			}
			others, serverOf[m.ID], deniedOf[m.ID] = append(others, was, server), server, m.Denied
		}
	}
	if err := w.putListings(ctx, home, fresh); err != nil {
		return 0, nil, err
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(id int64) bool { return id == home })
	for _, id := range append([]int64{home}, others...) {
		if err = w.putKeys(ctx, id); err == nil && w.placed[id] == nil {
			err = w.merge(ctx, id, successors[id])
		}
		if err != nil {
			return 0, nil, err
		}
	}
	return home, others, nil
}

// move gives a server all the listings and snapshots with m's id, and the operator's corrections of their tools.
func (w *writer) move(ctx context.Context, m identity.Member, server int64) error {
	if err := w.noteDeparture(ctx, m.ID, server); err != nil {
		return err
	}
	if _, err := w.tx.Exec(ctx, `INSERT INTO overrides (server_id, digest, name, override)
		SELECT CAST($2 AS BIGINT), digest, name, override FROM overrides o WHERE server_id IN (SELECT server_id FROM listings WHERE listing_id = $3) AND EXISTS (
			SELECT 1 FROM snapshots s JOIN snapshot_tools t ON t.snapshot_id = s.id JOIN definitions d ON d.id = t.definition_id
			WHERE s.server_id = o.server_id AND s.listing_id = $1 AND d.digest = o.digest
		) ON CONFLICT DO NOTHING`, db.Text(m.ID), server, db.Key(m.ID)); err != nil {
		return err
	}
	if _, err := w.tx.Exec(ctx, `UPDATE snapshots SET server_id = $2 WHERE listing_id = $1
		AND server_id IN (SELECT server_id FROM listings WHERE listing_id = $3)`, db.Text(m.ID), server, db.Key(m.ID)); err != nil {
		return err
	}
	_, err := w.tx.Exec(ctx, `UPDATE listings SET server_id = $2, denied = $3 WHERE listing_id = $1`, db.Key(m.ID), server, db.JSON(&m.Denied))
	return err
}

func (w *writer) putListings(ctx context.Context, server int64, listings []catalog.Listing) error {
	members := w.placed[server]
	denied, err := json.Marshal(members[slices.IndexFunc(members, func(m identity.Member) bool { return m.ID == listings[0].ID })].Denied)
	for i := 0; i < len(listings) && err == nil; i++ {
		l := &listings[i]
		_, err = w.tx.Exec(ctx, `INSERT INTO listings (server_id, listing_id, source, version, listing, denied) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (listing_id, source, version) DO UPDATE SET listing = excluded.listing`,
			server, db.Key(l.ID), sourceKey(l.Source), db.Key(l.Version), db.JSON(l), string(denied))
	}
	return err
}

func (w *writer) putKeys(ctx context.Context, server int64) error {
	var listings []catalog.Listing
	for _, m := range w.placed[server] {
		listings = append(listings, m.Listing)
	}
	if _, err := w.tx.Exec(ctx, `DELETE FROM merge_keys WHERE server_id = $1`, server); err != nil {
		return err
	}
	var rows [][]any
	for _, key := range mergeKeys(listings) {
		rows = append(rows, []any{key, server})
	}
	return insertRows(ctx, w.tx, `INSERT INTO merge_keys (merge_key, server_id)`, ``, rows, nil)
}

// merge retires a server that has no listing left, and leaves its slug leading to another.
func (w *writer) merge(ctx context.Context, fromID, intoID int64) error {
	for _, statement := range []string{
		`UPDATE overrides SET server_id = $2 WHERE server_id = $1 AND digest NOT IN (SELECT digest FROM overrides WHERE server_id = $2)`,
		`UPDATE servers SET merged_into = $2 WHERE id = $1 OR merged_into = $1`,
	} {
		if _, err := w.tx.Exec(ctx, statement, fromID, intoID); err != nil {
			return err
		}
	}
	from, errFrom := loadServer(ctx, w.tx, fromID)
	into, errInto := loadServer(ctx, w.tx, intoID)
	if err := errors.Join(errFrom, errInto); err != nil {
		return err
	}
	_, err := w.refresh(ctx, from, &catalog.Change{
		Kind: catalog.ServerMerged, Severity: catalog.RiskLow, Before: from.slug, After: into.slug,
		Summary: "Found to be the same server as " + into.slug + ".",
	})
	return err
}
