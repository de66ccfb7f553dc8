package api

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
)

// An ownCopy is a licensee's own database, kept as the reference page says.
type ownCopy struct {
	s       *site
	db      *sql.DB
	cursor  string
	changes []catalog.Change // all that the feed has given it
}

func newOwnCopy(s *site) *ownCopy {
	m := &ownCopy{s: s, db: must(sql.Open("sqlite3", filepath.Join(s.t.TempDir(), "mirror.db")+"?_synchronous=off"))(s.t)}
	s.t.Cleanup(func() { m.db.Close() })
	must(m.db.Exec(`CREATE TABLE records (slug TEXT PRIMARY KEY, record TEXT)`))(s.t)
	export := s.get("/export")
	m.cursor = export.header.Get(cursorHeader)
	for line := range bytes.Lines(export.body) {
		m.store(bytes.TrimSpace(line))
	}
	return m
}

func (m *ownCopy) store(record []byte) {
	must(m.db.Exec(`INSERT OR REPLACE INTO records VALUES (?1 ->> 'slug', ?1)`, string(record)))(m.s.t)
}

// follow applies one page of the feed, and reports whether there are more.
func (m *ownCopy) follow(limit int) bool {
	page := decode[struct {
		Changes []catalog.Change
		Records []json.RawMessage
		Removed []string
		Cursor  string
		More    bool
	}](m.s.get(fmt.Sprintf("/changes?limit=%d&cursor=%s", limit, m.cursor)))
	for _, record := range page.Records {
		m.store(record)
	}
	for _, slug := range page.Removed {
		must(m.db.Exec(`DELETE FROM records WHERE slug = ?`, slug))(m.s.t)
	}
	m.cursor, m.changes = page.Cursor, append(m.changes, page.Changes...)
	return page.More
}

// catchUp follows the feed to its end, then compares the mirror with the catalog itself, byte for byte.
func (m *ownCopy) catchUp(limit int) map[string]string {
	t := m.s.t
	t.Helper()
	for m.follow(limit) {
	}
	got, want := map[string]string{}, map[string]string{}
	rows, err := m.db.Query(`SELECT slug, record || char(10) FROM records`)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var slug, record string
		check(t, rows.Scan(&slug, &record))
		got[slug] = record
	}
	check(t, rows.Err())
	for _, slug := range must(db.Collect(t.Context(), m.s.Catalog.DB(), db.Column[string], `SELECT slug FROM servers WHERE listed`))(t) {
		if record := must(m.s.Catalog.Record(t.Context(), slug))(t); !m.s.Exclude.Withhold(record.Summary) {
			var text bytes.Buffer
			check(t, newEncoder(&text).Encode(record))
			want[slug] = text.String()
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the mirror differs from the catalog (-catalog +mirror):\n%s", diff)
	}
	return got
}

// restricted is in all that the source "smithery" says.
const restricted = "not-for-resale"

// An editor makes every kind of write at random, as another process would.
type editor struct {
	s        *site
	random   *rand.Rand
	writer   *catalogdb.Catalog
	regrades int
	// sameJudgement leaves out regrades and second opinions, which a mirror does not take.
	sameJudgement bool
	listings      map[string]catalog.Listing
}

var verbs = []string{"get", "list", "create", "update", "delete", "run", "pay"}

func (e *editor) step() error {
	ctx, id := e.s.t.Context(), fmt.Sprintf("npm:s%d", e.random.IntN(16))
	switch n := e.random.IntN(100); {
	case n < 45:
		return e.crawl(id, "")
	case n < 53: // a registry entry joins two packages
		return e.crawl(fmt.Sprintf("registry:r%d", e.random.IntN(3)), "", id, fmt.Sprintf("npm:s%d", e.random.IntN(16)))
	case n < 63:
		return e.crawl(fmt.Sprintf("smithery:m%d", e.random.IntN(3)), restricted, fmt.Sprintf("npm:s%d", e.random.IntN(5)))
	case n < 78 && len(e.listings) > 0:
		l := e.listings[slices.Sorted(maps.Keys(e.listings))[e.random.IntN(len(e.listings))]]
		l.Deleted = true
		_, err := e.writer.Ingest(ctx, catalog.Observation{Listing: l})
		return err
	case n < 95, e.sameJudgement:
		return e.correct(id)
	}
	return e.regrade()
}

func (e *editor) crawl(id, mark string, packages ...string) error {
	o := seen(e.s.t, id, "1.0.0", "ping")
	o.Listing.Description = fmt.Sprint(mark, e.random.IntN(3))
	for _, p := range packages {
		o.Listing.Packages = append(o.Listing.Packages, catalog.Package{Registry: "npm", Identifier: p[len("npm:"):]})
	}
	for _, i := range e.random.Perm(len(verbs))[:e.random.IntN(4)] {
		o.Snapshot.Tools = append(o.Snapshot.Tools, newTool(e.s.t, verbs[i]+"_item"+mark, fmt.Sprint("<b>", mark, e.random.IntN(2))))
	}
	e.listings[id] = o.Listing
	_, err := e.writer.Ingest(e.s.t.Context(), o)
	return err
}

// correct sets or clears an override, or gives a second opinion.
func (e *editor) correct(id string) error {
	ctx, category := e.s.t.Context(), catalog.Categories()[e.random.IntN(5)]
	record, err := e.writer.LookupRecord(ctx, id, "")
	if errors.Is(err, db.ErrNotFound) || err == nil && len(record.Tools) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	tool := record.Tools[e.random.IntN(len(record.Tools))]
	switch {
	case tool.Override != nil:
		return e.writer.ClearOverride(ctx, record.Slug, tool.Slug)
	case !e.sameJudgement && e.random.IntN(3) == 0:
		tool.Category = category
		return e.writer.Reassess(ctx, tool.Assessment)
	}
	return e.writer.SetOverride(ctx, record.Slug, tool.Slug, category, "Checked.")
}

func (e *editor) regrade() error {
	e.regrades++
	confidence := 1 / float64(e.regrades)
	next, err := catalogdb.Open(e.s.t.Context(), e.s.location, catalogdb.Classifier{
		Version: fmt.Sprint("test", e.regrades), Grade: classify.Grade,
		Tool: func(t catalog.Tool) catalog.Assessment {
			a := classify.Tool(t)
			a.Confidence = confidence
			return a
		},
	})
	if err != nil {
		return err
	}
	e.s.t.Cleanup(func() { next.Close() })
	e.writer = next
	_, err = next.Regrade(e.s.t.Context())
	return err
}

func (e *editor) steps(n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		err = e.step()
	}
	return err
}

func newEditor(s *site, seed uint64) *editor {
	return &editor{s: s, random: rand.New(rand.NewPCG(seed, 1)), writer: s.Catalog, listings: map[string]catalog.Listing{}}
}

func TestExportPlusFeedEqualsTheCatalog(t *testing.T) {
	t.Parallel()
	kinds := map[catalog.ChangeKind]bool{}
	for seed := range uint64(2) {
		s := newSite(t, Options{})
		e := newEditor(s, seed)
		check(t, e.steps(10))
		m := newOwnCopy(s)
		start := must(db.Collect(t.Context(), s.Catalog.DB(), db.Column[int64], `SELECT MAX(id) FROM changes`))(t)[0]
		for range 20 {
			check(t, e.steps(1+e.random.IntN(6)))
			m.follow(1) // a page that the next writes overtake
			check(t, e.steps(1))
			m.catchUp(1 + e.random.IntN(30))
		}
		var sequences []int64
		for _, change := range m.changes {
			sequences, kinds[change.Kind] = append(sequences, change.Sequence), true
		}
		stored := must(db.Collect(t.Context(), s.Catalog.DB(), db.Column[int64], `SELECT id FROM changes WHERE id > $1 ORDER BY id`, start))(t)
		if !slices.Equal(sequences, stored) {
			t.Errorf("seed %d: the feed gave changes %v, want each of %v once", seed, sequences, stored)
		}
	}
	for _, kind := range []catalog.ChangeKind{catalog.ServerAdded, catalog.ServerMerged, catalog.ServerRemoved, catalog.Regraded, catalog.Overridden} {
		if !kinds[kind] {
			t.Errorf("no seed led to a change of kind %s", kind)
		}
	}
}

func TestMirrorStartedDuringWritesCatchesUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	var quiet []catalog.Observation // so that an export takes several transactions, and the writes fall on both sides
	for n := range 160 {
		quiet = append(quiet, seen(t, fmt.Sprintf("npm:s%d-%d", n%16, n), "1.0.0"))
	}
	s.ingest(quiet...)
	done := make(chan error, 1)
	go func() { done <- newEditor(s, 7).steps(80) }()
	var mirrors []*ownCopy
	for len(mirrors) == 0 || len(done) == 0 {
		if len(mirrors) < 4 {
			mirrors = append(mirrors, newOwnCopy(s))
		}
		for _, m := range mirrors {
			m.follow(5)
		}
	}
	check(t, <-done)
	for _, m := range mirrors {
		m.catchUp(500)
	}
}

func TestExcludedSourceIsMissingEverywhereAlike(t *testing.T) {
	t.Parallel()
	var withheldAtTimes bool
	for seed := range uint64(2) {
		s := newSite(t, Options{Exclude: catalogdb.Exclusions{"Smithery"}})
		e, m := newEditor(s, seed), newOwnCopy(s)
		for range 20 {
			check(t, e.steps(6))
			held := m.catchUp(1 + e.random.IntN(30))
			var listed []string
			for page := (ServerPage{More: true}); page.More; {
				page = decode[ServerPage](s.get("/servers?limit=4&cursor=" + page.Cursor))
				for _, server := range page.Servers {
					listed = append(listed, server.Slug)
				}
			}
			if !slices.Equal(listed, slices.Sorted(maps.Keys(held))) {
				t.Fatalf("the listing has %q, the mirror %q", listed, slices.Sorted(maps.Keys(held)))
			}
			withheldAtTimes = withheldAtTimes || len(held) < must(s.Catalog.Stats(t.Context()))(t).Servers
			for _, target := range []string{"/export", "/export?format=csv", "/changes?limit=1000"} {
				if body := s.get(target).body; bytes.Contains(body, []byte(restricted)) {
					t.Fatalf("seed %d: %s passes on the excluded source's words", seed, target)
				}
			}
		}
		newOwnCopy(s).catchUp(1)
	}
	if !withheldAtTimes {
		t.Error("nothing was ever withheld")
	}
}
