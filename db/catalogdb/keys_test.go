package catalogdb

import (
	"crypto/rand"
	"testing"

	"github.com/toolward/toolward/catalog"
)

// TestLongKeysAreStored guards a crawl against the one listing that PostgreSQL could not index.
func TestLongKeysAreStored(t *testing.T) {
	c, long := openTest(t), ""
	for range 200 {
		long += rand.Text()
	}
	o := seen(t, "npm:"+long, long)
	o.Listing.Name, o.Listing.Version, o.Listing.Source.Name, o.Listing.Repository = long, long, long, "https://github.com/a/"+long
	o.Listing.Packages = []catalog.Package{{Registry: "npm", Identifier: long}}
	for _, want := range []Effect{Added, Unchanged} {
		if got := must(c.Ingest(t.Context(), o))(t)[0]; got.Effect != want {
			t.Errorf("got %s, want %s", got.Effect, want)
		}
	}
	if record := must(c.LookupRecord(t.Context(), o.Listing.ID, ""))(t); record.ID != o.Listing.ID || len(record.Tools) != 1 {
		t.Errorf("the record has %d tools, and an id of %d bytes", len(record.Tools), len(record.ID))
	}
}
