package catalogdb

import (
	"fmt"
	"testing"

	"github.com/toolward/toolward/catalog"
)

// repairAll asks for every repair again, as the migration does, and takes them.
func repairAll(t *testing.T, c *Catalog) {
	t.Helper()
	for _, step := range []int{completeFacts, sortListings} {
		must(c.db.Exec(t.Context(), `INSERT INTO repairs (step, server_id) SELECT DISTINCT CAST($1 AS BIGINT), server_id FROM listings`, step))(t)
	}
	if err := c.repair(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestRepairBelievesNoProbeThatMayBeAStrangers(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	const id = "registry:com.acme/real"
	entry := func(kind catalog.SourceKind, version, address string) catalog.Observation {
		o := seen(t, id)
		o.Listing.Source.Kind, o.Listing.Version, o.Listing.Remotes = kind, version, []catalog.Remote{{URL: address}}
		return o
	}
	probe := seen(t, id, "harmless")
	probe.Listing.Source.Kind = "remote"
	must(c.Ingest(ctx, entry("registry", "1.0.0", "https://real.example"), entry("list", "99.0.0", "https://fake.example"), probe))(t)
	repairAll(t, c)
	if r := must(c.LookupRecord(ctx, id, ""))(t); r.Observed != nil || len(must(loadReadings(ctx, c.db, must(findServer(ctx, c.db, r.Slug))(t).id))(t)) != 1 {
		t.Errorf("got the tools %q; want them unknown, and their snapshot kept", toolSlugsOf(r))
	}
}

func TestRepairCreditsThePageThatACatalogCameFrom(t *testing.T) {
	for crawled, want := range map[string]string{"registry list=https://a.example": "[newer]", "list=https://a.example hive.json": "[older]"} {
		c, ctx := openTest(t), t.Context()
		listed := func(from catalog.Source, tool string) catalog.Observation {
			o := seen(t, "toolhive:a", tool)
			o.Listing.Source, o.Snapshot.Method = from, catalog.Listed
			return o
		}
		must(c.db.Exec(ctx, `INSERT INTO crawl_runs (run_key, request, updated_at, run) VALUES ('', '', 0, $1)`, fmt.Sprintf(`{"sources":%q}`, crawled)))(t)
		must(c.Ingest(ctx, listed(catalog.Source{Kind: "toolhive", Terms: "Apache-2.0"}, "older")))(t)
		repairAll(t, c)
		must(c.Ingest(ctx, listed(catalog.Source{Kind: "list", Name: "https://a.example"}, "newer")))(t)
		if got := fmt.Sprint(toolSlugsOf(must(c.Record(ctx, "a"))(t))); got != want {
			t.Errorf("after a crawl of %s: got %s, want %s", crawled, got, want)
		}
	}
}
