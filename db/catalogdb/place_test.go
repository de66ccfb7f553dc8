package catalogdb

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// Whatever entries claim, and in whatever order they come, each package that has been read keeps a
// record of its own with its own tools, the totals add up, and a second pass changes nothing.
func TestPackagesSurviveAnyClaims(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	for round := range 25 {
		random := rand.New(rand.NewPCG(7, uint64(round)))
		name := func(kind string) string { return fmt.Sprintf("%s%d-%d", kind, round, random.IntN(3)) }
		var all []catalog.Observation
		for i := range 3 {
			id := fmt.Sprintf("p%d-%d", round, i)
			own := seen(t, "npm:"+id, "tool_of_"+id)
			own.Listing.Source.Kind, own.Listing.Packages = "npm", []catalog.Package{{Registry: "npm", Identifier: id}}
			if random.IntN(2) == 0 {
				own.Listing.Links.Names = []string{fmt.Sprintf("registry:com.a/e%d-%d", round, i)}
			}
			entry := seen(t, fmt.Sprintf("registry:com.a/e%d-%d", round, i))
			entry.Listing.Source.Kind = "registry"
			entry.Listing.Packages = []catalog.Package{{Registry: "npm", Identifier: name("p")}, {Registry: "npm", Identifier: name("p")}, {Registry: "oci", Identifier: name("i")}}
			all = append(all, own, entry)
		}
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		must(c.Ingest(ctx, all...))(t)
		for _, o := range all {
			r := must(c.LookupRecord(ctx, o.Listing.ID, ""))(t)
			if id, ok := strings.CutPrefix(o.Listing.ID, "npm:"); ok && (len(r.Tools) != 1 || r.Tools[0].Name != "tool_of_"+id) {
				t.Errorf("round %d: %s has the tools %q", round, id, toolSlugsOf(r))
			}
		}
		if slices.ContainsFunc(must(c.Ingest(ctx, all...))(t), func(i Ingested) bool { return i.Effect != Unchanged }) {
			t.Errorf("round %d: a second pass changed something", round)
		}
	}
	listed := must(db.Collect(ctx, c.db, db.Column[string], `SELECT slug FROM servers WHERE listed`))(t)
	if s := must(c.Stats(ctx))(t); s.Servers != len(listed) || s.Tools != 75 {
		t.Errorf("%d servers are listed; the totals say %d servers and %d tools", len(listed), s.Servers, s.Tools)
	}
}

func TestNewVersionIsComparedWithItsLike(t *testing.T) {
	c, ctx := openTest(t), t.Context()
	version := func(v string, method catalog.Method, names ...string) catalog.Observation {
		o := seen(t, "npm:a", names...)
		o.Listing.Version, o.Snapshot.Method = v, method
		return o
	}
	must(c.Ingest(ctx, version("1.0.0", catalog.Static, "read"), version("1.0.0", catalog.Sandbox, "read", "generated")))(t)
	must(c.Ingest(ctx, version("2.0.0", catalog.Static, "read", "peek")))(t)
	var got []string
	for _, change := range must(c.History(ctx, "a", "", 10))(t) {
		if change.Tool != "" {
			got = append(got, string(change.Kind)+" "+change.Tool)
		}
	}
	if !slices.Equal(got, []string{"tool-added peek"}) {
		t.Errorf("got %q; want only the tool that the source gained", got)
	}
}
