package catalogdb

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index"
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
	err := c.writeIn(ctx, tx, func(w *writer) error {
		stop, err := w.assessAhead(ctx, toolsIn(observations, func(o catalog.Observation) *catalog.Snapshot { return o.Snapshot }))
		if err != nil {
			return err
		}
		defer stop()
		for start, end := 0, 1; start < len(observations); start, end = end, end+1 {
			for end < len(observations) && oneStep(observations[end-1], observations[end]) {
				end++
			}
			result, err := w.ingest(ctx, observations[start:end])
			if err != nil {
				return fmt.Errorf("store %s: %w", observations[start].Listing.ID, err)
			}
			for i := start; i < end; i++ {
				results[i], result.Effect = result, Unchanged
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// oneStep reports whether two observations in a row are one step in a server's history, so that the
// record is derived once for both: the rows of its versions, or one release seen by two methods.
func oneStep(a, b catalog.Observation) bool {
	if a.Listing.ID != b.Listing.ID || a.Listing.Source != b.Listing.Source || (a.Snapshot == nil) != (b.Snapshot == nil) {
		return false
	}
	return a.Snapshot == nil || a.Listing.Version == b.Listing.Version && a.Snapshot.Method != b.Snapshot.Method
}

// ingest stores observations that share an id.
func (w *writer) ingest(ctx context.Context, observations []catalog.Observation) (Ingested, error) {
	if observations[0].Listing.ID == "" {
		return Ingested{}, errors.New("the listing has no id")
	}
	w.revised = nil
	server, others, changed, err := w.place(ctx, observations)
	if err != nil {
		return Ingested{}, err
	}
	for _, o := range observations {
		if o.Snapshot != nil {
			added, err := w.putSnapshot(ctx, server.id, o.Listing, *o.Snapshot)
			if err != nil {
				return Ingested{}, err
			}
			changed = changed || added
		}
	}
	if !changed && server.classifier == w.classifier.Version {
		return Ingested{server.slug, Unchanged}, nil
	}
	effect, err := w.refresh(ctx, server, nil)
	if err == nil {
		err = w.refreshAll(ctx, others, nil)
	}
	if err == nil && len(w.revised) > 0 {
		server, err = loadServer(ctx, w.tx, server.id)
	}
	if err == nil {
		err = w.storeChanges(ctx, state{serverRow: server}, index.VersionChanges(w.revised, server.summary))
	}
	return Ingested{server.slug, effect}, err
}

func sourceKey(s catalog.Source) string { return db.Key(string(s.Kind) + ":" + s.Name) }

// Listings returns what each source has said under a listing id, oldest first.
func (c *Catalog) Listings(ctx context.Context, id string) ([]catalog.Listing, error) {
	return db.Collect(ctx, c.db, db.JSONColumn[catalog.Listing], `SELECT listing FROM listings WHERE listing_id = $1 ORDER BY id`, db.Key(id))
}
