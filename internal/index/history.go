package index

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
)

// A History is the readings that count for a server or for one of its artifacts, in the order stored.
type History struct {
	readings   []identity.Reading
	notCurrent func(identity.Reading) bool
}

// NewHistory returns the history of a server with these listings or, if one is given, of one of its artifacts.
func NewHistory(members []identity.Member, all []identity.Reading, artifact string) History {
	return History{identity.Trusted(members, all, artifact), identity.NotCurrent(members)}
}

// At returns the reading whose tools are those of a version, or of the current version if none is given.
// It is nil if they are unknown: another version's never stand in.
func (h History) At(version string) *identity.Reading {
	if version == "" {
		return h.best(func(r identity.Reading) bool { return !h.notCurrent(r) })
	}
	return h.best(func(r identity.Reading) bool {
		return r.Version != "" && catalog.CompareVersions(r.Version, version) == 0
	})
}

// Baseline returns the reading to compare a record's new tools with when the ones that they replace will not
// serve, being unknown or obtained in another way: the last of an earlier version that was obtained in the same way.
func (h History) Baseline(replaced, now *catalog.Sighting) *identity.Reading {
	if now == nil || replaced != nil && (replaced.Version == now.Version || replaced.Comparable(*now)) {
		return nil
	}
	return h.best(func(r identity.Reading) bool {
		return r.Comparable(*now) && catalog.CompareVersions(r.Version, now.Version) < 0
	})
}

func (h History) best(fits func(identity.Reading) bool) *identity.Reading {
	readings := slices.DeleteFunc(slices.Clone(h.readings), func(r identity.Reading) bool { return !fits(r) })
	sightings := make([]catalog.Sighting, len(readings))
	for i, r := range readings {
		sightings[i] = r.Sighting
	}
	if i := catalog.Current(sightings); i >= 0 {
		return &readings[i]
	}
	return nil
}
