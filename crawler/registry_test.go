package crawler

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// listingRig records what directories say and goes no further.
func listingRig(t *testing.T) *rig {
	r := newRig(t)
	r.options.Follow = new(false)
	return r
}

func TestOddRegistryEntriesAreAllStored(t *testing.T) {
	r := listingRig(t)
	switched := crawltest.NPMPackages("1.0.0", "switched")
	switched["packages"].([]object)[0]["packageArguments"] = []object{{"type": "switch", "name": "--fast"}}
	r.PublishRegistry(10,
		crawltest.Row("com.example/empty", "1.0.0", object{"repository": object{}}),
		crawltest.Row("com.example/switch", "1.0.0", switched),
		crawltest.Row("com.example/old", "1.0.0", object{
			"$schema": "https://schemas.example/schemas/2025-07-09/server.schema.json", "packages": []object{{"registry_type": "npm", "identifier": "old"}},
		}),
		crawltest.Row("com.example/typed", "1.0.0", object{"remotes": "soon"}),
		7, object{"server": object{}},
		crawltest.Row("com.example/good", "1.0.0", nil),
	)
	r.expect(r.crawl("registry"), crawldb.Done, "5 listed", "entry 5 was skipped", "entry 6 was skipped")
	for name, want := range map[string]string{"empty": "", "switch": `"switch"`, "old": "2025-07-09", "typed": "remotes", "good": ""} {
		got := strings.Join(r.record("com.example/"+name).Warnings, " ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got the warnings %q, want %q", name, got, want)
		}
	}
	equal(t, "the old schema's package", r.record("npm:old").ID, "registry:com.example/old")
}

func TestLatestIsByItsFlag(t *testing.T) {
	r := newRig(t)
	var rows []any
	for _, v := range []string{"1.2.0", "1.10.0", "1.9.0"} {
		r.PublishNPM("notes", v, crawltest.Source("list_notes"), object{"mcpName": "com.example/notes"})
		rows = append(rows, crawltest.With(crawltest.Row("com.example/notes", v, crawltest.NPMPackages(v, "notes")), "isLatest", v == "1.10.0"))
	}
	r.PublishNPM("notes", "1.10.0", crawltest.Source("list_notes"), object{"mcpName": "com.example/notes"}) // npm's latest too
	r.PublishRegistry(2, append(rows, crawltest.Row("com.example/beta", "1.0.0", nil), crawltest.With(crawltest.Row("com.example/beta", "2.0.0", nil), "isLatest", false))...)
	r.expect(r.crawl("registry"), crawldb.Done, "1 read, 1 listed")
	got := r.record("com.example/notes")
	equal(t, "versions", fmt.Sprint(got.Version, got.Versions), "1.10.0[1.10.0 1.9.0 1.2.0]")
	equal(t, "a flag below the highest version", r.record("com.example/beta").Version, "1.0.0")
	equal(t, "servers and downloads", fmt.Sprint(r.stats().Servers, len(r.Requests(".tgz"))), "2 1")
}

func TestOnePackageWithTwoTransports(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), object{"mcpName": "com.example/notes"})
	both := crawltest.NPMPackages("1.0.0", "notes", "notes")
	both["packages"].([]object)[1]["transport"] = object{"type": "streamable-http"}
	r.PublishRegistry(10, crawltest.Row("com.example/notes", "1.0.0", both))
	r.crawl("registry")
	equal(t, "packages", fmt.Sprint(r.record("notes").Packages), "[{npm notes 1.0.0 stdio } {npm notes 1.0.0 streamable-http }]")
}

func numberedRows(n int) (rows []any) {
	for i := range n {
		rows = append(rows, crawltest.Row(fmt.Sprintf("com.example/s%d", i), "1.0.0", nil))
	}
	return rows
}

func TestPassingFaultsAreRetried(t *testing.T) {
	r := listingRig(t)
	r.PublishRegistry(2, numberedRows(5)...)
	var asked, resumed time.Time
	r.Interpose("/v0.1/servers", nil,
		func(w http.ResponseWriter, req *http.Request) {
			asked = time.Now()
			crawltest.Status(http.StatusTooManyRequests, "Retry-After", "1")(w, req)
		},
		func(w http.ResponseWriter, req *http.Request) { resumed = time.Now(); crawltest.Truncated(w, req) },
		nil, crawltest.Garbage, crawltest.Status(http.StatusServiceUnavailable))
	r.expect(r.crawl("registry"), crawldb.Done, "5 listed")
	equal(t, "requests", len(r.Requests("/v0.1/servers")), 10)
	equal(t, "Retry-After was kept", resumed.Sub(asked) >= time.Second, true)
}

func TestCheckpointOnlyAfterTheLastPage(t *testing.T) {
	r := listingRig(t)
	since := func() string {
		requests := r.Requests("/v0.1/servers")
		return requests[len(requests)-1].URL.Query().Get("updated_since")
	}
	r.PublishRegistry(2, numberedRows(3)...)
	r.Interpose("/v0.1/servers", append([]http.HandlerFunc{nil}, slices.Repeat([]http.HandlerFunc{crawltest.Garbage}, crawldb.MaxAttempts)...)...)
	r.expect(r.crawl("registry"), crawldb.Failed, "2 listed, 1 failed", "registry, page 2", "cannot be read")
	r.expect(r.crawl("registry"), crawldb.Done, "1 listed", "carrying on")
	r.expect(r.crawl("registry"), crawldb.Done, "3 listed")
	equal(t, "after a failed crawl", since(), "")

	r.PublishRegistry(1,
		crawltest.With(crawltest.Row("com.example/s0", "1.0.0", nil), "status", "deleted"),
		crawltest.With(crawltest.With(crawltest.Row("com.example/s1", "1.0.0", nil), "status", "deprecated"), "statusMessage", "Use s2."))
	r.expect(r.crawl("registry"), crawldb.Done, "1 listed, 1 withdrawn")
	equal(t, "after a whole crawl, on every page", since(), "2026-03-01T11:50:00Z")
	_, err := r.catalog.Lookup(t.Context(), "com.example/s0")
	equal(t, "the deleted one is gone", errors.Is(err, db.ErrNotFound), true)
	equal(t, "deprecation", r.record("com.example/s1").Deprecated, "Use s2.")

	r.options.Follow = nil
	r.crawl("registry")
	equal(t, "for a deeper crawl", since(), "")
}

func TestEndlessPagesEnd(t *testing.T) {
	r := listingRig(t)
	r.Handle("/v0.1/servers", func(w http.ResponseWriter, req *http.Request) {
		next := map[string]string{"": "a", "a": "b", "b": "c", "c": "a"}[req.URL.Query().Get("cursor")]
		fmt.Fprintf(w, `{"servers":[],"metadata":{"nextCursor":%q}}`, next)
	})
	r.expect(r.crawl("registry"), crawldb.Failed, "1 failed", "pages do not end")
}

func TestCorpusRegistry(t *testing.T) {
	path := corpus.Path(t, "corpus/native/official-registry/server-registry.json")
	var all struct{ Servers []json.RawMessage }
	r := listingRig(t)
	// The corpus has a stand-in for the address of npm's registry.
	text := strings.ReplaceAll(string(must(os.ReadFile(path))(t)), "https://npm.example", r.options.URLs.NPM)
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		t.Fatal(err)
	}
	r.Handle("/v0.1/servers", func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintf(w, "%s", crawltest.RegistryPage(req, 100, len(all.Servers), func(i int) any { return all.Servers[i] }))
	})
	got := r.crawl("registry")
	// Of 1,055 names, some share a package.
	if n := r.stats().Servers; got.State != crawldb.Done || got.problems != "" || n < 1030 || n >= 1055 {
		t.Errorf("%s with %d servers: %s", got.State, n, got.problems)
	}
	equal(t, "one package under two names", r.record("com.xcodebuildmcp/XcodeBuildMCP").Slug, r.record("io.github.cameroncooke/XcodeBuildMCP").Slug)
	again := r.crawl("registry")
	equal(t, "changes by a second crawl", again.Added+again.Updates+again.Removed, 0)
}

func TestMissingPackageIsExplainedAndTriedAgain(t *testing.T) {
	r := newRig(t)
	r.PublishRegistry(10, crawltest.Row("com.example/notes", "1.0.0", crawltest.NPMPackages("1.0.0", "notes")))
	r.Handle("/npm/notes/latest", crawltest.Status(http.StatusBadGateway))
	r.expect(r.crawl("registry"), crawldb.Done, "1 failed", "502")
	equal(t, "why", r.record("notes").Unknown, "npm:notes@1.0.0 could not be read: the lookup failed.")

	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.expect(r.crawl("registry"), crawldb.Done, "1 read")
	equal(t, "the listing was read whole again", r.Requests("/v0.1/servers")[2].URL.Query().Has("updated_since"), false)
	got := r.record("notes")
	equal(t, "failures and sources", fmt.Sprint(len(got.Failures), len(got.Sources)), "0 2")
}
