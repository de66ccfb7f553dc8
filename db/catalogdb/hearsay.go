package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/index/mirror"
)

// Hearsay is what a mirror says of a server. Its methods accept nil, which says nothing.
type hearsay struct {
	mirror.Copy // without its tools and texts
	snapshot    int64
}

// loadHearsay returns the word of the first mirror to list a server, or else of the first that has its tools.
func loadHearsay(ctx context.Context, q db.Querier, members []identity.Member) (best *hearsay, err error) {
	for _, m := range members {
		if m.Source.Kind != identity.Mirror || best != nil && best.Snapshot != nil {
			continue
		}
		all, err := db.Collect(ctx, q, func(row db.Scanner) (*hearsay, error) {
			var h hearsay
			err := row.Scan(&h.snapshot, db.JSON(&h.Copy))
			return &h, err
		}, `SELECT snapshot_id, record FROM mirrored WHERE listing_id = $1 AND mirror = $2`, db.Key(m.ID), m.Source.Name)
		if err != nil {
			return nil, err
		}
		if len(all) > 0 && (best == nil || all[0].Snapshot != nil) {
			best = all[0]
		}
	}
	return best, nil
}

func (h *hearsay) reading() *identity.Reading {
	if h == nil || h.Snapshot == nil {
		return nil
	}
	return &identity.Reading{Snapshot: h.snapshot, Sighting: h.Snapshot.Sighting, Overrides: h.Overrides}
}

// fill completes a server's facts, its reading and its holds. See [mirror.Copy.Fill].
func (h *hearsay) fill(facts *catalog.Server, exists bool, reading *identity.Reading, holds map[string]identity.Hold) *identity.Reading {
	if h == nil {
		return reading
	}
	var own *catalog.Server
	if exists {
		own = facts
	}
	filled, borrowed := h.Fill(own, reading != nil)
	if *facts = filled; exists && !borrowed {
		return reading
	}
	for key, a := range h.Artifacts {
		// What was read here from its owner answers a lookup before any mirror's record does.
		hold := min(max(a.Hold, identity.Owned), identity.ClaimedByPage)
		if had, ok := holds[key]; !ok || hold < had {
			holds[key] = hold
		}
	}
	return h.reading()
}

// at is fill for one version, which has facts and a reading of its own.
func (h *hearsay) at(version string, facts *catalog.Server, reading *identity.Reading) *identity.Reading {
	if h == nil {
		return reading
	}
	if catalog.CompareVersions(h.Version, version) == 0 {
		h.AddAdvisories(&facts.Facts)
		facts.AdvisoriesChecked = facts.AdvisoriesChecked || h.AdvisoriesChecked
	}
	if theirs := h.reading(); reading == nil && theirs != nil && theirs.Version != "" && catalog.CompareVersions(theirs.Version, version) == 0 {
		return theirs
	}
	return reading
}

// artifact returns what the mirror says of an artifact, if a summary rests on its word.
func (h *hearsay) artifact(s catalog.Summary, key string) mirror.Artifact {
	if h == nil || !s.Mirrored() {
		return mirror.Artifact{}
	}
	a := h.Artifacts[key]
	a.Tools = a.Tools && s.Observed != nil && len(s.Observed.Via) > 0
	return a
}
