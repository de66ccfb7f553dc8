package catalogdb

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
)

// An Effect is what an observation did to its record.
type Effect string

// The effects.
const (
	Unchanged Effect = "unchanged"
	Added     Effect = "added"
	Updated   Effect = "updated"
	Removed   Effect = "removed"
)

// Ingested is the outcome of one observation.
type Ingested struct {
	Slug   string
	Effect Effect
}

// Ingest stores observations, all or none, and brings their records up to date.
// Storing the same ones again changes nothing. A few hundred at a time is fastest.
func (c *Catalog) Ingest(ctx context.Context, observations ...catalog.Observation) (results []Ingested, err error) {
	err = c.db.Write(ctx, func(tx *db.Tx) error {
		results, err = c.IngestIn(ctx, tx, observations...)
		return err
	})
	return results, err
}

// IngestIn is [Catalog.Ingest] within the caller's transaction.
func (c *Catalog) IngestIn(ctx context.Context, tx *db.Tx, observations ...catalog.Observation) ([]Ingested, error) {
	results := make([]Ingested, len(observations))
	err := c.writeIn(ctx, tx, func(w *writer) (err error) {
		for i, o := range observations {
			if results[i], err = w.ingest(ctx, o); err != nil {
				return fmt.Errorf("store %s: %w", o.Listing.ID, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (w *writer) ingest(ctx context.Context, o catalog.Observation) (Ingested, error) {
	if o.Listing.ID == "" {
		return Ingested{}, errors.New("the listing has no id")
	}
	server, err := w.serverFor(ctx, o.Listing)
	if err != nil {
		return Ingested{}, err
	}
	changed, err := w.putListing(ctx, server.id, o.Listing)
	if err != nil {
		return Ingested{}, err
	}
	if o.Snapshot != nil {
		added, err := w.putSnapshot(ctx, server.id, o.Listing, *o.Snapshot)
		if err != nil {
			return Ingested{}, err
		}
		changed = changed || added
	}
	if !changed && server.classifier == w.classifier.Version {
		return Ingested{server.slug, Unchanged}, nil
	}
	effect, err := w.refresh(ctx, server, nil)
	return Ingested{server.slug, effect}, err
}

// serverFor returns the server that a listing belongs to. It makes one if there
// is none, and if the listing's keys join several, merges them into the oldest.
func (w *writer) serverFor(ctx context.Context, l catalog.Listing) (serverRow, error) {
	keys := l.MergeKeys()
	for i, key := range keys {
		keys[i] = db.Text(key)
	}
	marks, args := db.In(keys)
	matches, err := db.Collect(ctx, w.tx, scanServerRow, `SELECT `+serverColumns+` FROM servers
		WHERE id IN (SELECT server_id FROM merge_keys WHERE merge_key IN (`+marks+`)) ORDER BY id`, args...)
	if err != nil {
		return serverRow{}, err
	}
	if len(matches) == 0 {
		server, err := w.addServer(ctx, l.ID)
		if err != nil {
			return serverRow{}, err
		}
		matches = append(matches, server)
	}
	survivor := matches[0]
	for _, other := range matches[1:] {
		if err := w.merge(ctx, other, survivor); err != nil {
			return serverRow{}, err
		}
	}
	for _, key := range keys {
		if _, err := w.tx.Exec(ctx, `INSERT INTO merge_keys (merge_key, server_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, survivor.id); err != nil {
			return serverRow{}, err
		}
	}
	return survivor, nil
}

func (w *writer) addServer(ctx context.Context, id string) (serverRow, error) {
	for slug := range serverSlugs(id) {
		server, err := scanServerRow(w.tx.QueryRow(ctx, `INSERT INTO servers (slug) VALUES ($1) ON CONFLICT DO NOTHING RETURNING `+serverColumns, slug))
		if !errors.Is(err, db.ErrNotFound) {
			return server, err
		}
	}
	return serverRow{}, errors.New("no slug is free")
}

// merge hands all that is known of one server to another, and leaves its slug leading there.
func (w *writer) merge(ctx context.Context, from, into serverRow) error {
	for _, statement := range []string{
		`UPDATE listings SET server_id = $2 WHERE server_id = $1`,
		`UPDATE snapshots SET server_id = $2 WHERE server_id = $1`,
		`UPDATE merge_keys SET server_id = $2 WHERE server_id = $1`,
		`UPDATE overrides SET server_id = $2 WHERE server_id = $1 AND digest NOT IN (SELECT digest FROM overrides WHERE server_id = $2)`,
		`UPDATE servers SET merged_into = $2 WHERE id = $1 OR merged_into = $1`,
	} {
		if _, err := w.tx.Exec(ctx, statement, from.id, into.id); err != nil {
			return err
		}
	}
	_, err := w.refresh(ctx, from, &catalog.Change{
		Kind: catalog.ServerMerged, Severity: catalog.RiskLow, Before: from.slug, After: into.slug,
		Summary: "Found to be the same server as " + into.slug + ".",
	})
	return err
}

// putListing reports whether the listing is new or differs from the stored one.
func (w *writer) putListing(ctx context.Context, server int64, l catalog.Listing) (bool, error) {
	result, err := w.tx.Exec(ctx, `INSERT INTO listings (server_id, listing_id, source, version, listing) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (listing_id, source, version) DO UPDATE SET listing = excluded.listing WHERE listings.listing <> excluded.listing`,
		server, db.Text(l.ID), sourceKey(l.Source), db.Text(l.Version), db.JSON(&l))
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func sourceKey(s catalog.Source) string { return db.Text(string(s.Kind) + ":" + s.Name) }

// Listings returns what each source has said under a listing id, oldest first.
func (c *Catalog) Listings(ctx context.Context, id string) ([]catalog.Listing, error) {
	return db.Collect(ctx, c.db, db.JSONColumn[catalog.Listing], `SELECT listing FROM listings WHERE listing_id = $1 ORDER BY id`, db.Text(id))
}
