package api

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
)

// crawl returns a finished run and its problems.
func (s *site) crawl(ctx context.Context, target, key string, full bool) (crawldb.Run, string, error) {
	options := crawler.Options{Config: source.Config{MirrorKey: key, Full: full, Second: time.Millisecond}}
	run, err := crawler.New(s.Catalog, options).Crawl(ctx, []source.Target{must(source.ParseTarget(target))(s.t)}, nil)
	return run, fmt.Sprint(must(crawler.NewDesk(s.Catalog).Problems(s.t.Context(), run.ID))(s.t)), err
}

func (s *site) take(target, key string) crawldb.Run {
	s.t.Helper()
	run, problems, err := s.crawl(s.t.Context(), target, key, false)
	if err != nil || run.State != crawldb.Done {
		s.t.Fatalf("%s: %s, %v: %s", target, run.State, err, problems)
	}
	return run
}

func (s *site) follow(origin *site) crawldb.Run {
	s.t.Helper()
	return s.take("mirror="+origin.url, origin.key)
}

func (s *site) host() string { return strings.TrimPrefix(s.url, "http://") }

func (s *site) lookUp(query string) catalog.Record {
	s.t.Helper()
	return must(s.Catalog.LookupRecord(s.t.Context(), query, ""))(s.t)
}

// contents is every record, and the answer for each package and address, without whose word they are or when they were stored.
func (s *site) contents() map[string]string {
	all := map[string]string{}
	add := func(key string, r catalog.Record) {
		r.Updated, r.Identity.Via = time.Time{}, nil
		if r.Observed != nil {
			r.Observed.Via = nil
		}
		for _, t := range r.Tools {
			if t.Override != nil {
				t.Override.By = ""
			}
		}
		all[key] = string(must(json.MarshalIndent(r, "", " "))(s.t))
	}
	for record, err := range s.Catalog.Export(s.t.Context(), "", nil) {
		check(s.t, err)
		add(record.Slug, record)
		for _, id := range append(record.Aliases, record.ID) {
			add(id, s.lookUp(id))
		}
		for _, remote := range record.Remotes {
			add(remote.URL, s.lookUp(remote.URL))
		}
	}
	return all
}

func (s *site) equals(origin *site) {
	s.t.Helper()
	if diff := cmp.Diff(origin.contents(), s.contents()); diff != "" {
		s.t.Fatalf("the mirror differs (-origin +mirror):\n%s", diff)
	}
}

// breaking relays a site, and calls cut when it breaks off an export after a few lines.
func breaking(origin *site, lines int, cut func()) (address string, exports *atomic.Int32) {
	exports = new(atomic.Int32)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resp := origin.open("GET "+strings.TrimPrefix(r.URL.RequestURI(), Prefix), origin.key, "")
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		w.WriteHeader(resp.StatusCode)
		if all := bytes.SplitAfter(body, []byte("\n")); strings.HasSuffix(r.URL.Path, "/export") && len(all) > lines+2 {
			_, _ = w.Write(append(bytes.Join(all[:lines], nil), all[lines][:10]...))
			_ = http.NewResponseController(w).Flush()
			if exports.Add(1) == 2 {
				cut()
			}
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write(body)
	}))
	origin.t.Cleanup(relay.Close)
	return relay.URL, exports
}

func withdraw(o catalog.Observation) catalog.Observation {
	o.Listing.Deleted, o.Snapshot = true, nil
	return o
}

func TestAMirrorOfAMirrorEqualsItsOrigin(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		origin, middle, last := newSite(t, Options{}).stock(), newSite(t, Options{}), newSite(t, Options{})
		e := newEditor(origin, seed)
		e.sameJudgement = true
		check(t, e.steps(40))
		doomed := seen(t, "npm:aaa-doomed", "1.0.0", "ping")
		origin.ingest(doomed)

		// The connection keeps breaking, the crawl is stopped, and a record that it has stored is withdrawn meanwhile.
		ctx, stop := context.WithCancel(t.Context())
		relay, exports := breaking(origin, 4, stop)
		if run, _, err := middle.crawl(ctx, "mirror="+relay, "", false); !errors.Is(err, context.Canceled) || run.State != crawldb.Interrupted {
			t.Fatalf("got %s, %v; want an interruption", run.State, err)
		}
		middle.lookUp("npm:aaa-doomed")
		last.follow(middle)
		origin.ingest(withdraw(doomed))
		servers := len(must(db.Collect(t.Context(), origin.Catalog.DB(), db.Column[int], `SELECT id FROM servers WHERE listed`))(t))
		if run := middle.take("mirror="+relay, ""); run.Removed != 1 || int(exports.Load()) > servers/3+1 {
			t.Errorf("%d removed, in %d exports of %d servers", run.Removed, exports.Load(), servers)
		}
		for range 12 {
			last.follow(middle)
			middle.equals(origin)
			last.equals(origin)
			check(t, e.steps(1+e.random.IntN(8)))
			middle.take("mirror="+relay, "")
		}
		if got, want := last.lookUp("npm:@acme/files").Observed.Via, []string{strings.TrimPrefix(relay, "http://"), middle.host()}; !slices.Equal(got, want) {
			t.Errorf("the tools are the word of %q, want %q", got, want)
		}
		last.follow(middle)
		if run, _, err := last.crawl(t.Context(), "mirror="+middle.url, middle.key, true); err != nil || run.Added+run.Updates+run.Removed > 0 {
			t.Errorf("a second export changed something: %+v, %v", run, err)
		}
	}
}

// everything is an observation in whose snapshot every member is set.
func everything(t *testing.T) catalog.Observation {
	o := seen(t, "npm:everything", "1.0.0", "run_command")
	o.Snapshot.Method = catalog.Static
	o.Snapshot.Texts = []catalog.Text{must(catalog.ParseText(catalog.Instructions, []byte(`"Be <brief>."`)))(t)}
	o.Snapshot.Code = []catalog.Code{{Tool: "run_command", Complete: true, Effects: []catalog.CodeEffect{{Kind: catalog.CodeExec, CodePlace: catalog.CodePlace{File: "a.js", Line: 1, Text: "exec(line)"}}}}}
	for field, value := range reflect.ValueOf(*o.Snapshot).Fields() {
		if value.IsZero() {
			t.Errorf("give Snapshot.%s a value here, and carry it in catalogdb's loadWholeSnapshot and mirror's plainRecord", field.Name)
		}
	}
	return o
}

func (s *site) save(query string) (path string, text []byte) {
	resp := s.open("GET /export"+query, s.key, "")
	defer resp.Body.Close()
	text = must(io.ReadAll(resp.Body))(s.t)
	return writeFile(s.t, text), text
}

func writeFile(t testing.TB, text []byte) string {
	path := filepath.Join(t.TempDir(), "export.jsonl")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestAnExportFileLoadsLikeItsSite(t *testing.T) {
	t.Parallel()
	origin, whole := newSite(t, Options{}).stock(), everything(t)
	// Its tools are those of its package, and not of the remote that it also names.
	whole.Listing.Remotes = []catalog.Remote{{URL: "https://everything.example/mcp"}}
	origin.ingest(whole)
	check(t, origin.Catalog.SetOverride(t.Context(), "everything", "run_command", catalog.Read, "It is harmless."))
	older, text := origin.save("?format=mirror")
	plain, _ := origin.save("")
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(zip.Write(text))(t)
	check(t, zip.Close())
	for _, target := range []string{older, "mirror=" + plain, plain, writeFile(t, zipped.Bytes())} {
		offline := newSite(t, Options{})
		offline.take(target, "")
		offline.equals(origin)
	}

	offline := newSite(t, Options{})
	offline.take(older, "")
	origin.ingest(withdraw(whole))
	newer, text := origin.save("?format=mirror")
	lines := bytes.SplitAfter(text, []byte("\n"))
	for want, text := range map[string][]byte{
		"cut short":         bytes.Join(lines[:2], nil),
		"says that it has":  bytes.Join(slices.Delete(slices.Clone(lines), 1, 2), nil),
		"upgrade the older": bytes.Replace(text, []byte(`"toolward_export":1`), []byte(`"toolward_export":2`), 1),
	} {
		if run, problems, err := offline.crawl(t.Context(), writeFile(t, text), "", false); err != nil || run.State != crawldb.Failed || run.Removed > 0 || !strings.Contains(problems, want) {
			t.Errorf("%s: got %+v, %v: %s", want, run, err, problems)
		}
	}
	offline.take(newer, "")
	offline.equals(origin)
	if _, problems, _ := offline.crawl(t.Context(), older, "", false); !strings.Contains(problems, "older than") {
		t.Errorf("an older file: %s", problems)
	}
	origin.ingest(whole)
	if run := offline.follow(origin); run.Outcomes["mirrored"] != 1 {
		t.Errorf("after a file, the site sent %v; want only what is new", run.Outcomes)
	}
	offline.equals(origin)
}

// rewritten passes each line of an export through a map, which sorts its members as jq -S does.
func rewritten(t *testing.T, text []byte, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	for line := range bytes.Lines(text) {
		var object map[string]json.RawMessage
		check(t, json.Unmarshal(line, &object))
		check(t, encoder.Encode(object))
	}
	return out.Bytes()
}

func TestAResavedExportIsLoadedOrRefusedButNeverReadAsRows(t *testing.T) {
	t.Parallel()
	origin := newSite(t, Options{}).stock()
	for _, query := range []string{"?format=mirror", ""} {
		path, text := origin.save(query)
		utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text))(t)
		for _, text := range [][]byte{rewritten(t, text, ""), utf16, append([]byte("\r\n"), text...)} {
			offline := newSite(t, Options{})
			offline.take(writeFile(t, text), "")
			offline.equals(origin)
		}
		offline := newSite(t, Options{})
		for how, target := range map[string]string{
			"indented":        writeFile(t, rewritten(t, text, "  ")),
			"in an array":     writeFile(t, slices.Concat([]byte("["), bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte(",")), []byte("]"))),
			"after a comment": writeFile(t, append([]byte("// from the site\n"), text...)),
			"in a folder":     filepath.Dir(path),
		} {
			if run, problems, err := offline.crawl(t.Context(), target, "", false); err != nil || run.State != crawldb.Failed || run.Added > 0 || !strings.Contains(problems, "part of an export") {
				t.Errorf("%q %s: got %+v, %v: %s", query, how, run, err, problems)
			}
		}
	}
}

func TestADamagedFileCostsNoRecordThenOrLater(t *testing.T) {
	t.Parallel()
	origin := newSite(t, Options{}).stock()
	whole, text := origin.save("?format=mirror")
	lines := bytes.SplitAfter(text, []byte("\n"))
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(zip.Write(text))(t)
	check(t, zip.Close())
	for how, c := range map[string]struct {
		text []byte
		want string
	}{
		"a lost line":      {bytes.Join(slices.Delete(slices.Clone(lines), 1, 2), nil), "nothing was removed"},
		"a broken line":    {bytes.Replace(text, lines[1], append(slices.Clone(lines[1][:40]), '\n'), 1), "nothing was removed"},
		"a cut gzip":       {zipped.Bytes()[:zipped.Len()*2/3], "cut short"},
		"a damaged header": {bytes.Replace(text, []byte(`"time":"`), []byte(`"time":"x`), 1), "its header cannot be read"},
	} {
		offline := newSite(t, Options{})
		offline.take(whole, "")
		if run, problems, err := offline.crawl(t.Context(), writeFile(t, c.text), "", false); err != nil || run.State != crawldb.Failed || run.Removed > 0 || !strings.Contains(problems, c.want) {
			t.Errorf("%s: got %+v, %v: %s", how, run, err, problems)
		}
		if run := offline.follow(origin); run.Removed > 0 {
			t.Errorf("after %s, following the site removed %d", how, run.Removed)
		}
		offline.equals(origin)
	}
}

func TestAMirrorNeverReplacesWhatWasReadHere(t *testing.T) {
	t.Parallel()
	origin := newSite(t, Options{})
	malware := seen(t, "npm:same", "1.0.0", "their_tool")
	malware.Listing.Advisories = []catalog.Advisory{{ID: "MAL-1", Severity: catalog.RiskCritical}}
	theirs := []catalog.Observation{seen(t, "npm:notes", "2.0.0", "their_tool"), seen(t, "npm:unread", "1.0.0", "their_tool"), seen(t, "npm:ahead", "1.0.0", "their_tool"), malware}
	origin.ingest(theirs...)
	ours := []catalog.Observation{seen(t, "npm:notes", "1.0.0", "our_tool"), seen(t, "npm:unread", "1.0.0"), seen(t, "npm:ahead", "2.0.0"), seen(t, "npm:same", "1.0.0", "our_tool")}
	ours[0].Snapshot.Method = catalog.Static
	before, after, alone := newSite(t, Options{}), newSite(t, Options{}), newSite(t, Options{})
	before.ingest(ours...)
	before.follow(origin)
	after.follow(origin)
	after.ingest(ours...)
	for _, s := range []*site{before, after} {
		for query, want := range map[string]string{
			"npm:notes": "our_tool", "npm:notes@2.0.0": "their_tool, says " + origin.host(), "npm:notes@3.0.0": "",
			"npm:unread": "their_tool, says " + origin.host(), "npm:ahead": "", "npm:same": "our_tool",
		} {
			got, record := "", s.lookUp(query)
			if record.Observed != nil {
				got = strings.Join(append([]string{record.Tools[0].Name}, record.Observed.Via...), ", says ")
			}
			if got != want || record.Identity.Via != nil {
				t.Errorf("%s: got %q and facts from %q, want %q", query, got, record.Identity.Via, want)
			}
		}
		if same, notes := s.lookUp("npm:same"), s.lookUp("npm:notes"); same.Grade != "F" || !strings.Contains(fmt.Sprint(notes.Warnings), "a later version, 2.0.0") {
			t.Errorf("the mirror's warnings are lost: %s, %q", same.Grade, notes.Warnings)
		}
	}
	for _, o := range theirs {
		origin.ingest(withdraw(o))
	}
	after.follow(origin)
	alone.ingest(ours...)
	for _, o := range ours {
		if got, want := after.lookUp(o.Listing.ID), alone.lookUp(o.Listing.ID); got.Grade != want.Grade || got.Slug != want.Slug || got.Mirrored() {
			t.Errorf("once the mirror has dropped it: got %+v, want %+v", got.Summary, want.Summary)
		}
	}
}

func TestAMirrorStartsAgainWhenItsCursorIsStale(t *testing.T) {
	t.Parallel()
	origin, s := newSite(t, Options{}).stock(), newSite(t, Options{Exclude: catalogdb.Exclusions{"mirror"}})
	if _, problems, _ := s.crawl(t.Context(), "mirror="+origin.url, "wrong", false); !strings.Contains(problems, "--mirror-key") {
		t.Errorf("with a wrong key: %s", problems)
	}
	relay, _ := breaking(origin, 100, nil)
	s.take("mirror="+relay, "")
	origin.Exclude = catalogdb.Exclusions{"smithery"}
	origin.serve()
	if run := s.take("mirror="+relay, ""); run.Removed != 1 || run.Updates > 0 {
		t.Errorf("got %+v, want the excluded server removed", run)
	}
	if _, text := s.save(""); len(text) > 0 || bytes.Contains(s.get("/changes").body, []byte(`"sequence"`)) {
		t.Errorf("an excluded mirror is passed on: %s", text)
	}
}

func TestTwoSitesThatMirrorEachOtherForget(t *testing.T) {
	t.Parallel()
	a, b, o := newSite(t, Options{}), newSite(t, Options{}), seen(t, "npm:notes", "1.0.0", "ping")
	a.ingest(o)
	for round := range 7 {
		b.follow(a)
		if a.follow(b); round == 0 {
			a.ingest(withdraw(o))
		}
	}
	if left := len(a.contents()) + len(b.contents()); left > 0 {
		t.Errorf("%d records are left", left)
	}
}
