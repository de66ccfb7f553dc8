package crawler

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

type object = crawltest.Object

// TestMain lets the test binary stand in for a crawling process or a local server.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 {
		switch os.Args[1] {
		case "as-crawler":
			crawlUntilKilled(os.Args[2], os.Args[3])
		case "as-server":
			serveStdio(os.Args[2])
		}
	}
	os.Exit(m.Run())
}

// A rig is an empty catalog, and a web that every source points at.
type rig struct {
	*testing.T
	*crawltest.Web
	dir     string // for the files that it crawls
	path    string // the value of --db
	catalog *catalogdb.Catalog
	options Options
}

var classifier = catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, Web: crawltest.New(t), dir: t.TempDir(), path: dbtest.Location(t)}
	r.options = Options{Config: source.Config{URLs: crawltest.URLs(r.URL), Second: time.Millisecond}}
	r.catalog = must(catalogdb.Open(t.Context(), r.path, classifier))(t)
	t.Cleanup(func() { r.catalog.Close() })
	return r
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

// A report is a finished run with its problems, a line each.
type report struct {
	crawldb.Run
	problems string
}

func (r *rig) crawl(sources ...string) report {
	r.Helper()
	var targets []source.Target
	for _, s := range sources {
		targets = append(targets, must(source.ParseTarget(s))(r))
	}
	return r.crawlTargets(targets...)
}

func (r *rig) crawlTargets(targets ...source.Target) report {
	r.Helper()
	out := report{Run: must(New(r.catalog, r.options).Crawl(r.Context(), targets, nil))(r)}
	for _, p := range must(NewDesk(r.catalog).Problems(r.Context(), out.ID))(r) {
		out.problems += p.Message + "\n"
	}
	return out
}

// expect checks a run's state and outcomes, and that its problems hold each of the words, or that there are none.
func (r *rig) expect(got report, state crawldb.State, outcomes string, words ...string) {
	r.Helper()
	if got.State != state || Outcomes(got.Run) != outcomes {
		r.Errorf("got %s: %s; want %s: %s\n%s", got.State, Outcomes(got.Run), state, outcomes, got.problems)
	}
	if len(words) == 0 && got.problems != "" || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(got.problems, w) }) {
		r.Errorf("got the problems %q; want %q", got.problems, words)
	}
}

func (r *rig) record(query string) catalog.Record {
	r.Helper()
	return must(r.catalog.LookupRecord(r.Context(), query, ""))(r)
}

func (r *rig) stats() catalogdb.Stats {
	r.Helper()
	return must(r.catalog.Stats(r.Context()))(r)
}

// history returns a server's changes, oldest first.
func (r *rig) history(query string) []catalog.Change {
	r.Helper()
	changes := must(r.catalog.History(r.Context(), r.record(query).Slug, "", 10_000))(r)
	slices.Reverse(changes)
	return changes
}

// write makes a file in a folder of the test's own.
func (r *rig) write(name, text string) string {
	r.Helper()
	path := filepath.Join(r.dir, "input", filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return path
}

// conceals checks that none of the secrets is in a record.
func (r *rig) conceals(record catalog.Record, secrets ...string) {
	r.Helper()
	published := string(crawltest.JSON([]any{record, r.history(record.ID)}))
	for _, secret := range secrets {
		if strings.Contains(published, secret) {
			r.Errorf("%q is published in %s", secret, published)
		}
	}
}

func toolNames(record catalog.Record) string {
	var names []string
	for _, e := range record.Tools {
		names = append(names, e.Name)
	}
	return strings.Join(names, " ")
}

func kinds(notes []catalog.IdentityNote) string {
	var all []string
	for _, n := range notes {
		all = append(all, n.Kind)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
