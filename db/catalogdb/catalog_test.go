package catalogdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/lookup"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

// byVerb stands for the classifier, so that these tests do not move with its weights.
func byVerb(version, destructive string) Classifier {
	return Classifier{
		Version: version,
		Tool: func(t catalog.Tool) catalog.Assessment {
			a := catalog.Assessment{Name: t.Name, Digest: t.Digest, Category: catalog.Read}
			if strings.HasPrefix(t.Name, destructive) {
				a.Category = catalog.Destructive
			}
			a.Risk = a.DerivedRisk()
			return a
		},
		Grade: func([]catalog.Entry, bool) catalog.Grading { return catalog.Grading{Grade: "C"} },
	}
}

// openTest opens an empty catalog whose clock gains a minute at each write.
func openTest(t testing.TB) *Catalog {
	t.Helper()
	c, err := Open(t.Context(), dbtest.Location(t), byVerb("1", "delete"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	clock := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	c.now = func() time.Time { clock = clock.Add(time.Minute); return clock }
	return c
}

// seen is a live sighting of tools with these names; with none, the tools are unknown.
func seen(t testing.TB, id string, names ...string) catalog.Observation {
	t.Helper()
	o := catalog.Observation{Listing: catalog.Listing{ID: id, Source: catalog.Source{Kind: "file"}}}
	if len(names) > 0 {
		o.Snapshot = &catalog.Snapshot{Sighting: catalog.Sighting{Method: catalog.Live, Complete: true}}
	}
	for _, name := range names {
		o.Snapshot.Tools = append(o.Snapshot.Tools, must(catalog.ParseTool(fmt.Appendf(nil, `{"name":%q}`, name)))(t))
	}
	return o
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func toolSlugsOf(r catalog.Record) (slugs []string) {
	for _, e := range r.Tools {
		slugs = append(slugs, e.Slug)
	}
	return slugs
}

func TestIngestingTwiceChangesNothing(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	o := seen(t, "npm:@acme/files", "read", "delete")
	if got := must(c.Ingest(ctx, o))(t)[0]; got != (Ingested{"acme-files", Added}) {
		t.Fatalf("got %v", got)
	}
	first := must(c.Record(ctx, "acme-files"))(t)
	slices.Reverse(o.Snapshot.Tools)
	if got := must(c.Ingest(ctx, o))(t)[0].Effect; got != Unchanged {
		t.Errorf("second ingest: %v", got)
	}
	if diff := cmp.Diff(first, must(c.Record(ctx, "acme-files"))(t)); diff != "" {
		t.Error(diff)
	}
	if n := len(must(c.History(ctx, "acme-files", "", 10))(t)); n != 1 {
		t.Errorf("%d changes, want 1", n)
	}
	if s := must(c.Stats(ctx))(t); s.Servers != 1 || s.Tools != 2 || s.Categories[catalog.Destructive] != 1 {
		t.Errorf("stats: %+v", s)
	}
}

func TestFailureKeepsTools(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	failed := seen(t, "remote:a.example")
	failed.Listing.Failure = "It never answered."
	must(c.Ingest(ctx, failed))(t)
	if r := must(c.Record(ctx, "a-example"))(t); r.Grade != "" || r.Risk != catalog.RiskUnknown || r.Unknown != "It never answered." {
		t.Errorf("unknown tools read as %+v", r.Summary)
	}
	brokeOff := seen(t, "remote:a.example", "a")
	brokeOff.Snapshot.Complete, brokeOff.Listing.Failure = false, "Page two failed."
	must(c.Ingest(ctx, seen(t, "remote:a.example", "a", "b")))(t)
	must(c.Ingest(ctx, failed, brokeOff))(t)
	if r := must(c.Record(ctx, "a-example"))(t); len(r.Tools) != 2 || len(r.Failures) != 1 {
		t.Errorf("got %d tools and failures %q; want 2 and one", len(r.Tools), r.Failures)
	}
}

func TestToolSlugsAreDistinctAndNeverChange(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	names := []string{"Get", "get", "get", "a/b c", "查询", "删除", "..", "x.json", "s.list"}
	must(c.Ingest(ctx, seen(t, "name:odd", names...)))(t)
	first := toolSlugsOf(must(c.Record(ctx, "odd"))(t))
	if distinct := slices.Compact(slices.Sorted(slices.Values(first))); len(distinct) != len(names) || first[7] != "x-json" || first[8] != "s.list" {
		t.Errorf("slugs %q", first)
	}
	must(c.Ingest(ctx, seen(t, "name:odd", "删除", "GET")))(t)
	if got := toolSlugsOf(must(c.Record(ctx, "odd"))(t)); got[0] != first[5] || slices.Contains(first, got[1]) {
		t.Errorf("slugs %q after %q", got, first)
	}
	if _, _, err := c.Tool(ctx, "odd", "get"); !errors.Is(err, db.ErrNotFound) {
		t.Errorf("a removed tool gives %v", err)
	}
	must(c.Ingest(ctx, seen(t, "name:odd", names...)))(t)
	if got := toolSlugsOf(must(c.Record(ctx, "odd"))(t)); !slices.Equal(got, first) {
		t.Errorf("slugs %q, want %q again", got, first)
	}
}

func TestLookup(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	a, b := seen(t, "pypi:my-files"), seen(t, "github:other/files")
	a.Listing.Facts = catalog.Facts{Name: "Files", Repository: "https://git.example/acme/files"}
	b.Listing.Facts = catalog.Facts{Name: "my-files", Repository: a.Listing.Repository, Remotes: []catalog.Remote{{URL: "https://b.example/mcp"}}}
	must(c.Ingest(ctx, a, b))(t)
	for query, want := range map[string]string{
		"pypi:My_Files": "my-files", "my-files": "my-files", " FILES ": "my-files",
		"https://b.example/mcp/": "other-files", "other/files": "other-files", "other-files": "other-files",
	} {
		if got, err := c.Lookup(ctx, query); got.Slug != want {
			t.Errorf("%q: got %q, %v; want %q", query, got.Slug, err, want)
		}
	}
	_, err := c.Lookup(ctx, "git@git.example:acme/files.git")
	if ambiguous, ok := errors.AsType[*lookup.AmbiguousError](err); !ok || len(ambiguous.Candidates) != 2 {
		t.Errorf("a shared repository gives %v, want two candidates", err)
	}
	if _, err := c.Lookup(ctx, "nothing\x00"); !errors.Is(err, db.ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

func TestMergedSlugLeadsToSurvivor(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	entry := seen(t, "registry:com.acme/files")
	must(c.Ingest(ctx, entry, seen(t, "npm:files", "read")))(t)
	entry.Listing.Packages = []catalog.Package{{Registry: "npm", Identifier: "files"}}
	must(c.Ingest(ctx, entry))(t)
	if a, b := must(c.Record(ctx, "files"))(t), must(c.Record(ctx, "com-acme-files"))(t); a.Slug != b.Slug || len(a.Tools) != 1 {
		t.Errorf("got %q and %q with %d tools; want one record with its tool", a.Slug, b.Slug, len(a.Tools))
	}
	if s := must(c.Stats(ctx))(t); s.Servers != 1 || s.Tools != 1 {
		t.Errorf("stats: %+v", s)
	}
}

func TestRecordAtNeverBorrowsAnotherVersion(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	newer, older := seen(t, "npm:a", "read", "delete"), seen(t, "npm:a", "read")
	newer.Listing.Version, older.Listing.Version = "1.10.0", "1.9.0"
	must(c.Ingest(ctx, newer, older))(t)
	if r := must(c.Record(ctx, "a"))(t); r.Version != "1.10.0" || len(r.Tools) != 2 {
		t.Errorf("current: %s with %d tools", r.Version, len(r.Tools))
	}
	if r := must(c.RecordAt(ctx, "a", "1.9.0"))(t); len(r.Tools) != 1 || r.Risk != catalog.RiskLow {
		t.Errorf("1.9.0: %d tools, risk %s", len(r.Tools), r.Risk)
	}
	if r := must(c.RecordAt(ctx, "a", "2.0.0"))(t); r.Observed != nil || r.Grade != "" || len(r.Tools) != 0 {
		t.Errorf("2.0.0: %+v", r)
	}
}

func TestOverrideIsForOneServerAndLapses(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	must(c.Ingest(ctx, seen(t, "npm:a", "kubectl"), seen(t, "npm:fork", "kubectl")))(t)
	if err := c.SetOverride(ctx, "a", "kubectl", catalog.Execute, "It runs any command."); err != nil {
		t.Fatal(err)
	}
	if e := must(c.Record(ctx, "a"))(t).Tools[0]; e.Risk != catalog.RiskHigh || e.Override == nil || e.Override.Was != catalog.Read {
		t.Errorf("got %+v", e.Assessment)
	}
	if e := must(c.Record(ctx, "fork"))(t).Tools[0]; e.Override != nil {
		t.Error("the fork was overridden too")
	}
	changed := seen(t, "npm:a", "kubectl")
	changed.Snapshot.Tools[0] = must(catalog.ParseTool([]byte(`{"name":"kubectl","description":"Now only reads."}`)))(t)
	must(c.Ingest(ctx, changed))(t)
	if e := must(c.Record(ctx, "a"))(t).Tools[0]; e.Override != nil || !must(c.Overrides(ctx))(t)[0].Lapsed {
		t.Errorf("the override did not lapse: %+v", e.Assessment)
	}
}

func TestRegradeNeedsNoCrawl(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	must(c.Ingest(ctx, seen(t, "npm:a", "purge"), seen(t, "npm:b", "read")))(t)
	c.classifier = byVerb("2", "purge")
	if first, second := must(c.Regrade(ctx))(t), must(c.Regrade(ctx))(t); first != 2 || second != 0 {
		t.Errorf("regraded %d, then %d; want 2, then 0", first, second)
	}
	if s := must(c.Stats(ctx))(t); s.Categories[catalog.Destructive] != 1 || s.Categories[catalog.Read] != 1 {
		t.Errorf("stats: %+v", s)
	}
	if a, b := must(c.History(ctx, "a", "", 9))(t), must(c.History(ctx, "b", "", 9))(t); a[0].Kind != catalog.Regraded || len(b) != 1 {
		t.Errorf("changes: %v and %v; want only the first regraded", a, b)
	}
}
