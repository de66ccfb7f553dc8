package catalogdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/mirror"
)

// MirrorIn stores what another Toolward has sent, within the caller's transaction. Storing it again changes nothing.
func (c *Catalog) MirrorIn(ctx context.Context, tx *db.Tx, b mirror.Batch) (results []Ingested, err error) {
	err = c.writeIn(ctx, tx, func(w *writer) error {
		m := &mirroring{writer: w, Batch: b, left: map[int64]string{}}
		fresh, err := m.unknown(ctx)
		if err != nil {
			return err
		}
		stop, err := w.assessAhead(ctx, toolsIn(fresh, func(c mirror.Copy) *catalog.Snapshot { return c.Snapshot }))
		if err != nil {
			return err
		}
		defer stop()
		for i := 0; i < len(b.Removed) && err == nil; i++ {
			err = m.detach(ctx, `slug = $2`, db.Text(b.Removed[i]))
		}
		for i := 0; i < len(fresh) && err == nil; i++ {
			if err = m.put(ctx, fresh[i]); err != nil {
				err = fmt.Errorf("store %s: %w", fresh[i].Slug, err)
			}
		}
		if b.Sweep && err == nil {
			err = m.detach(ctx, `loaded < $2`, b.Load)
		}
		if err == nil {
			err = m.settle(ctx)
		}
		results = m.results
		return err
	})
	return results, err
}

// A mirroring is the storing of one batch.
type mirroring struct {
	*writer
	mirror.Batch
	left    map[int64]string // the servers that a record has left, with its slug at the mirror
	results []Ingested
}

func (m *mirroring) source() catalog.Source {
	return catalog.Source{Kind: identity.Mirror, Name: m.From}
}

// unknown returns the copies that differ from what is stored, and marks the others as still there.
func (m *mirroring) unknown(ctx context.Context) (fresh []mirror.Copy, err error) {
	slugs, stored := make([]string, len(m.Copies)), map[string]string{}
	for i, c := range m.Copies {
		slugs[i] = c.Slug
	}
	err = eachIn(ctx, m.tx, `UPDATE mirrored SET loaded = CASE WHEN loaded < $2 THEN $2 ELSE loaded END WHERE mirror = $1 AND slug`, `RETURNING slug, digest`, slugs, func(row db.Scanner) error {
		var slug, digest string
		err := row.Scan(&slug, &digest)
		stored[slug] = digest
		return err
	}, m.From, m.Load)
	return slices.DeleteFunc(slices.Clone(m.Copies), func(c mirror.Copy) bool { return stored[c.Slug] == c.Digest }), err
}

// detach removes the mirror's records that meet a condition, and the listings that tie them to servers.
func (m *mirroring) detach(ctx context.Context, condition string, args ...any) error {
	type row struct{ listing, slug string }
	rows, err := db.Collect(ctx, m.tx, func(s db.Scanner) (r row, err error) {
		err = s.Scan(&r.listing, &r.slug)
		return r, err
	}, `DELETE FROM mirrored WHERE mirror = $1 AND `+condition+` RETURNING listing_id, slug`, append([]any{m.From}, args...)...)
	if err != nil {
		return err
	}
	for _, r := range rows {
		var id int64
		if err := m.tx.QueryRow(ctx, `DELETE FROM listings WHERE listing_id = $1 AND source = $2 RETURNING server_id`, r.listing, sourceKey(m.source())).Scan(&id); err != nil {
			return err
		}
		server, errServer := loadServer(ctx, m.tx, id)
		members, errMembers := loadMembers(ctx, m.tx, id)
		if err := errors.Join(errServer, errMembers); err != nil {
			return err
		}
		m.left[id], m.placed = r.slug, map[int64][]identity.Member{id: members}
		// Its history may quote the mirror and the mirror's sources, any of which may be excluded.
		former := [][]any{{id, sourceKey(m.source())}}
		for _, s := range server.summary.Sources {
			former = append(former, []any{id, sourceKey(s)})
		}
		if err := errors.Join(m.putKeys(ctx, id), insertRows(ctx, m.tx, `INSERT INTO former_sources (server_id, source)`, `ON CONFLICT DO NOTHING`, former, nil)); err != nil {
			return err
		}
	}
	return nil
}

// put stores a record in the place of the one with its slug, and of any that had its id before the mirror merged or split them.
func (m *mirroring) put(ctx context.Context, c mirror.Copy) error {
	l := catalog.Listing{ID: c.Anchor(), Source: m.source()}
	if err := errors.Join(m.detach(ctx, `slug = $2`, c.Slug), m.detach(ctx, `listing_id = $2`, db.Key(l.ID))); err != nil {
		return err
	}
	server, others, err := m.attach(ctx, l, c.Slug)
	if err != nil {
		return err
	}
	var snapshot int64
	if s := c.Snapshot; s != nil {
		// No listing has this id, so the snapshot counts only while the record refers to it.
		filed := catalog.Listing{ID: db.Key(fmt.Sprintln(identity.Mirror, m.From, c.Slug, s.Source, s.Version, s.Method, s.Time.UnixMilli()))}
		if _, err := m.putSnapshot(ctx, server.id, filed, *s); err != nil {
			return err
		}
		if err := m.tx.QueryRow(ctx, `SELECT id FROM snapshots WHERE server_id = $1 AND listing_id = $2 ORDER BY id DESC LIMIT 1`, server.id, db.Text(filed.ID)).Scan(&snapshot); err != nil {
			return err
		}
	}
	if _, err := m.tx.Exec(ctx, `INSERT INTO mirrored (listing_id, mirror, slug, digest, loaded, snapshot_id, record) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		db.Key(l.ID), m.From, c.Slug, c.Digest, m.Load, snapshot, db.JSON(new(c.WithoutTools()))); err != nil {
		return err
	}
	delete(m.left, server.id)
	effect, err := m.refresh(ctx, server, nil)
	if m.results = append(m.results, Ingested{server.slug, effect}); err != nil {
		return err
	}
	return m.refreshAll(ctx, others, nil)
}

// attach ties a listing to the server that knows its id, or else to one with the mirror's slug if that is free.
func (m *mirroring) attach(ctx context.Context, l catalog.Listing, slug string) (server serverRow, others []int64, err error) {
	var known bool
	if err := m.tx.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM merge_keys WHERE merge_key = $1)`, db.Key(l.ID)).Scan(&known); err != nil {
		return server, nil, err
	}
	if known {
		server, others, _, err = m.place(ctx, []catalog.Observation{{Listing: l}})
		return server, others, err
	}
	server, err = m.vacant(ctx, slug)
	for slug := range serverSlugs(l.ID) {
		if !errors.Is(err, db.ErrNotFound) {
			break
		}
		server, err = m.vacant(ctx, slug)
	}
	if err != nil {
		return server, nil, err
	}
	m.placed = map[int64][]identity.Member{server.id: {{Listing: l}}}
	return server, nil, errors.Join(m.putListings(ctx, server.id, []catalog.Listing{l}), m.putKeys(ctx, server.id))
}

// vacant returns a new server with a slug, or the one that only a mirror's record has had. Otherwise the error is [db.ErrNotFound].
func (m *mirroring) vacant(ctx context.Context, slug string) (serverRow, error) {
	return scanServerRow(m.tx.QueryRow(ctx, `INSERT INTO servers (slug) VALUES ($1) ON CONFLICT (slug) DO UPDATE SET merged_into = NULL
		WHERE NOT EXISTS (SELECT 1 FROM listings WHERE server_id = servers.id)
		AND NOT EXISTS (SELECT 1 FROM listings WHERE server_id = servers.merged_into AND source NOT LIKE 'mirror:%')
		RETURNING `+serverColumns, slug))
}

// settle derives again the servers that records have left. The slug of one that the mirror merged leads on to the survivor.
func (m *mirroring) settle(ctx context.Context) error {
	m.placed = nil
	for _, id := range slices.Sorted(maps.Keys(m.left)) {
		server, err := loadServer(ctx, m.tx, id)
		if err != nil {
			return err
		}
		into, err := db.Collect(ctx, m.tx, db.Column[int64], `SELECT l.server_id FROM mirrored r JOIN listings l ON l.listing_id = r.listing_id
			WHERE r.mirror = $1 AND r.slug = $2 AND NOT EXISTS (SELECT 1 FROM listings WHERE server_id = $3) LIMIT 1`, m.From, db.Text(m.Merged[m.left[id]]), id)
		effect := Removed
		if err == nil && len(into) > 0 {
			err = m.merge(ctx, id, into[0])
		} else if err == nil {
			effect, err = m.refresh(ctx, server, nil)
		}
		if m.results = append(m.results, Ingested{server.slug, effect}); err != nil {
			return err
		}
	}
	return nil
}
