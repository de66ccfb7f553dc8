package catalogdb

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// everyHit pages through a search, and checks its count.
func everyHit[T any](t *testing.T, c *Catalog, q search.Query, find func(*Catalog, search.Query) (search.Page[T], error)) (hits []T) {
	t.Helper()
	q.Respelled, q.Limit, q.Count = must(c.Respell(t.Context(), q))(t), search.MaxLimit, true
	for ; ; q.Offset += q.Limit {
		page := must(find(c, q))(t)
		if hits = append(hits, page.Hits...); !page.More {
			if page.Total != min(len(hits), search.MaxCount+1) {
				t.Errorf("%+v: counted %d of %d", q, page.Total, len(hits))
			}
			return hits
		}
	}
}

func everyServer(t *testing.T, c *Catalog, q search.Query) []catalog.Summary {
	return everyHit(t, c, q, func(c *Catalog, q search.Query) (search.Page[catalog.Summary], error) {
		return c.SearchServers(t.Context(), q)
	})
}

func everyTool(t *testing.T, c *Catalog, q search.Query) []search.Tool {
	return everyHit(t, c, q, func(c *Catalog, q search.Query) (search.Page[search.Tool], error) {
		return c.SearchTools(t.Context(), q)
	})
}

func sortedSlugs(servers []catalog.Summary) []string {
	return slices.Sorted(slices.Values(mapped(servers, func(s catalog.Summary) string { return s.Slug })))
}

func TestAFilterLeavesExactlyWhatPassesItAndSortingLosesNothing(t *testing.T) {
	c, random := openTest(t), rand.New(rand.NewPCG(1, 2))
	c.classifier.Grade = func(tools []catalog.Entry, _ bool) catalog.Grading {
		return catalog.Grading{Grade: []catalog.Grade{"F", "A", "C", "B"}[len(tools)]}
	}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	noun := func() string {
		return pick("note", "note", "note", "notebook", "car", "cart", "postgres", "postgresql")
	}
	var servers []catalog.Observation
	for i := range 2 * candidatesWeighed {
		var tools []string
		for j := range random.IntN(4) {
			tools = append(tools, fmt.Sprint(pick("get", "list", "delete"), "_", noun(), "_", j))
		}
		servers = append(servers, seen(t, fmt.Sprintf("npm:%s-%s-%d", noun(), noun(), i), tools...))
	}
	must(c.Ingest(t.Context(), servers...))(t)
	for _, text := range []string{"", "note", "not", "postg", "car", "delete car", "delete_no", "delete cart zebra", "notte", "delte_cart", "safest note server", servers[7].Listing.ID} {
		q := search.Query{Text: text}
		all, tools := everyServer(t, c, q), everyTool(t, c, q)
		if len(all)+len(tools) == 0 {
			t.Errorf("%q finds nothing", text)
		}
		q.Order = search.ByGrade
		sorted := everyServer(t, c, q)
		grades := mapped(sorted, func(s catalog.Summary) string { return string(s.Grade + "Z") })
		if !slices.Equal(sortedSlugs(sorted), sortedSlugs(all)) || !slices.IsSorted(grades) && text != servers[7].Listing.ID {
			t.Errorf("%q by grade: %d of %d servers, with the grades %s", text, len(sorted), len(all), grades)
		}
		for _, grade := range []catalog.Grade{"A", "C"} {
			want := slices.DeleteFunc(slices.Clone(all), func(s catalog.Summary) bool { return s.Grade != grade })
			if got := everyServer(t, c, search.Query{Text: text, Filter: search.Filter{Grade: grade}}); !slices.Equal(sortedSlugs(got), sortedSlugs(want)) {
				t.Errorf("%q with grade %s: got %d servers, want %d", text, grade, len(got), len(want))
			}
		}
		want := slices.DeleteFunc(tools, func(tool search.Tool) bool { return tool.Category != catalog.Destructive })
		got := everyTool(t, c, search.Query{Text: text, Filter: search.Filter{Category: catalog.Destructive}})
		if len(got) != len(want) || slices.ContainsFunc(got, func(tool search.Tool) bool { return !slices.Contains(want, tool) }) {
			t.Errorf("%q, destructive: got %d tools, want %d", text, len(got), len(want))
		}
	}
	if a, b := everyServer(t, c, search.Query{Text: "postgres"}), everyServer(t, c, search.Query{Text: "PostgreSQL"}); !slices.Equal(sortedSlugs(a), sortedSlugs(b)) {
		t.Errorf("postgres finds %d servers, and PostgreSQL %d", len(a), len(b))
	}
}

func TestWhereAServerIsHostedIsNotItsName(t *testing.T) {
	c := openTest(t)
	hosted := seen(t, "registry:io.github.someone/weather", "get_forecast")
	hosted.Listing.Name, hosted.Listing.Description = "io.github.someone/weather", "See https://github.com/someone/weather."
	must(c.Ingest(t.Context(), hosted, seen(t, "npm:@mirror/io-github-someone-weather", "get_forecast"), seen(t, "npm:github-mcp", "get_issue"), seen(t, "registry:io.github.github/github-mcp-server", "get_issue")))(t)
	q := search.Query{Text: "github"}
	if got := mapped(everyServer(t, c, q), func(s catalog.Summary) string { return s.ID }); !slices.Equal(got, []string{"registry:io.github.github/github-mcp-server", "npm:github-mcp"}) {
		t.Errorf("found %q", got)
	}
	if slices.ContainsFunc(everyTool(t, c, q), func(tool search.Tool) bool { return tool.Name == "get_forecast" }) {
		t.Error("a tool is found by its server's host")
	}
}

func TestRespell(t *testing.T) {
	c := searchable(t)
	for text, want := range map[string]string{
		"mesage": "message", "emssage": "message", "nessage": "message", "messagr": "message", "delte_mesage": "delete_message", "sendMesage": "sendMessage",
		"is the Postbxo safe?": "is the Postbox safe?", "mcp__acme__delte_message": "mcp__acme__delete_message",
		"message": "", "messa": "", "folder": "", "channel": "", "zebra": "", "uvx maill": "", "@acme/chta-server": "",
	} {
		if got := must(c.Respell(t.Context(), search.Query{Text: text}))(t); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTheVocabularyAndTheIndexAreThoseOfAFreshStart(t *testing.T) {
	c, ctx := searchable(t), t.Context()
	gone := seen(t, "npm:@acme/chat-server")
	gone.Listing.Deleted = true
	must(c.Ingest(ctx, seen(t, "pypi:mail", "archive_thread", "send_message"), gone))(t)
	dump := func() []string {
		return must(db.Collect(ctx, c.db, db.Column[string], `SELECT word || ' ' || uses FROM search_words UNION ALL SELECT id || ' ' || terms FROM search_entries ORDER BY 1`))(t)
	}
	kept := dump()
	must(0, c.write(ctx, func(w *writer) error { // as the migration leaves a catalog
		for id := range int64(4) {
			must(w.unindexUnlessSame(ctx, id, nil))(t)
		}
		must(w.tx.Exec(ctx, `DELETE FROM search_words`))(t)
		_, err := w.tx.Exec(ctx, `INSERT INTO repairs (step, server_id) SELECT 0, id FROM servers WHERE listed`)
		return err
	}))(t)
	must(0, c.repair(ctx))(t)
	if fresh := dump(); !slices.Equal(kept, fresh) || !slices.Contains(fresh, "thread 1") || len(foundTools(t, c, search.Query{Text: "thread"})) != 1 {
		t.Errorf("kept up to date:\n%q\nmade afresh:\n%q", kept, fresh)
	}
}
