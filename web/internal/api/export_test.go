package api

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
)

func TestCSVHasARowForEachToolWithItsSource(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	o := seen(t, "npm:formulas", "1.0.0", "get_sum")
	o.Listing.Name, o.Listing.Source.Terms = "=1+1", "CC0"
	o.Snapshot.Tools = append(o.Snapshot.Tools, newTool(t, "@cmd", "\t-2+3\n\"quoted\", \u202e"))
	s.ingest(o, seen(t, "pypi:silent", "0.1"))

	rows := must(csv.NewReader(bytes.NewReader(s.get("/export?format=csv").body)).ReadAll())(t)
	if len(rows) != 4 {
		t.Fatalf("got %q", rows)
	}
	for _, want := range []struct {
		row           int
		heading, text string
	}{
		{1, "name", "'=1+1"}, {1, "sources", "npm"}, {1, "source_terms", "CC0"}, {1, "category", "Read"},
		{2, "tool", "'@cmd"}, {2, "description", `'-2+3 "quoted", <U+202E>`},
		{3, "server", "silent"}, {3, "grade", ""}, {3, "risk", ""}, {3, "tools_unknown", "No source has given its tools."},
	} {
		if got := rows[want.row][slices.Index(rows[0], want.heading)]; got != want.text {
			t.Errorf("row %d, %s: got %q, want %q", want.row, want.heading, got, want.text)
		}
	}
}

func FuzzCellIsNoFormula(f *testing.F) {
	for _, seed := range []string{"=A1", " +1", "a;=A1", "a; \"@x", "a\r\n=A1", "\u200b=A1", "a;;-1", "\u00a0=1", strings.Repeat("😀", 40_000)} {
		f.Add(seed)
	}
	formula := regexp.MustCompile(`(^|[;\t\r\n])\s*[-=+@]`)
	f.Fuzz(func(t *testing.T, text string) {
		cell := cells(text)[0]
		if formula.MatchString(cell) || strings.ContainsFunc(cell, plain.Invisible) || len(utf16.Encode([]rune(cell))) > 32_767 {
			t.Errorf("%.100q became %.100q", text, cell)
		}
	})
}

func TestExportResumesAfterASlug(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	whole := bytes.SplitAfterN(s.get("/export").body, []byte("\n"), 3)
	if rest := s.get("/export?after=notes-a").body; !bytes.Equal(rest, whole[2]) || len(rest) == 0 {
		t.Errorf("got %s, want %s", rest, whole[2])
	}
}

// fill adds servers of ten tools each, numbered from first. Definitions recur every thousand servers, to spare the classifier.
func (s *site) fill(first, count int) {
	for start := first; start < first+count; start += 250 {
		var batch []catalog.Observation
		for n := start; n < min(start+250, first+count); n++ {
			o := seen(s.t, fmt.Sprintf("npm:server-%06d", n), "1.0.0", "ping")
			for i := range 9 {
				o.Snapshot.Tools = append(o.Snapshot.Tools, must(catalog.ParseTool(fmt.Appendf(nil,
					`{"name":"%s_item_%d","description":"Acts on one item of collection %d and returns its fields.","inputSchema":{"type":"object","properties":{"id":{"type":"string"}}}}`,
					[]string{"get", "update", "delete"}[i%3], i, n%1000)))(s.t))
			}
			batch = append(batch, o)
		}
		s.ingest(batch...)
	}
}

func TestExportThatFailsDoesNotLookWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.fill(0, 110) // more than one step, so that the reply is under way when it meets the damage
	must(s.Catalog.DB().Exec(t.Context(), `UPDATE servers SET summary = '{' WHERE slug = 'server-000109'`))(t)
	for _, encoding := range []string{"identity", "gzip"} {
		response := s.open("GET /export", s.key, "", "Accept-Encoding", encoding)
		n, err := io.Copy(io.Discard, response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusOK || n == 0 || err == nil {
			t.Errorf("%s: status %d, then %d bytes and %v", encoding, response.StatusCode, n, err)
		}
	}
	response := s.open("GET /export?after=server-000108", s.key, "")
	defer response.Body.Close()
	if response.StatusCode != http.StatusInternalServerError || response.Header.Get("Content-Type") != mediaProblem {
		t.Errorf("a failure before the first byte: %s %v", response.Status, response.Header)
	}
}

func TestSlotsAreCountedForEachKey(t *testing.T) {
	var s slots
	got := []bool{s.take("a"), s.take("a"), s.take("a"), s.take("b")}
	s.release("a")
	if got = append(got, s.take("a")); !slices.Equal(got, []bool{true, true, false, true, true}) {
		t.Errorf("got %v", got)
	}
}

func TestCursorExpiresRatherThanMisleads(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	cursor := s.get("/export").header.Get(cursorHeader)
	s.get("/changes?cursor=" + cursor).want(http.StatusOK)

	s.Exclude = catalogdb.Exclusions{"smithery"}
	s.serve()
	s.get("/changes?cursor="+cursor).wantProblem(staleCursor, "Start again")

	replaced := newSite(t, Options{})
	replaced.fill(0, 20)
	replaced.get("/changes?cursor="+cursor).wantProblem(staleCursor, "Start again")
}

// BenchmarkExport reads whole exports over HTTP from ever larger catalogs. It reports the most
// live heap, of client and server together, seen after a collection at twenty points on the way.
func BenchmarkExport(b *testing.B) {
	s, stored := newSite(b, Options{}), 0
	for _, servers := range []int{500, 5_000, 50_000} {
		b.Run(fmt.Sprintf("servers=%d", servers), func(b *testing.B) {
			s.fill(stored, servers-stored)
			stored = servers
			var peak uint64
			for b.Loop() {
				size, heap := readExport(b, s, int64(servers)*300)
				b.SetBytes(size)
				peak = max(peak, heap)
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
		})
	}
}

func readExport(b *testing.B, s *site, sampleEvery int64) (size int64, peakHeap uint64) {
	response := s.open("GET /export", s.key, "", "Accept-Encoding", "identity")
	defer response.Body.Close()
	for {
		n, err := io.CopyN(io.Discard, response.Body, sampleEvery)
		if size += n; errors.Is(err, io.EOF) {
			return size, peakHeap
		}
		check(b, err)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		peakHeap = max(peakHeap, memory.HeapAlloc)
	}
}
