package index

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/identity"
)

// SourceOf returns the latest reading of the source that a running server's tools came from, or nil.
// It is of the same version of the same package: another version's code never stands in.
func SourceOf(reading identity.Reading, others []identity.Reading) *identity.Reading {
	for _, r := range slices.Backward(others) {
		if r.Method == catalog.Static && r.ListingID == reading.ListingID && r.Version != "" && catalog.CompareVersions(r.Version, reading.Version) == 0 {
			return &r
		}
	}
	return nil
}
