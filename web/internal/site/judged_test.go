package site

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/testenv/corpus"
	pages "github.com/toolward/toolward/templates/site"
)

// TestJudgedSearches wants a right answer among the first three servers, or tools, for 90% of each set of searches.
func TestJudgedSearches(t *testing.T) {
	target := must(source.ParseTarget(corpus.Path(t, "corpus/servers.jsonl")))
	s := site{store: emptyCatalog(t)}
	must(crawler.New(s.store, crawler.Options{}).Crawl(t.Context(), []source.Target{target}, nil))
	for _, file := range []string{"judged.tsv", "judged-heldout.tsv"} {
		t.Run(file, func(t *testing.T) {
			var all, first, inThree int
			for line := range strings.Lines(string(must(os.ReadFile("testdata/" + file)))) {
				fields := strings.Split(strings.TrimSpace(line), "\t")
				if len(fields) != 3 {
					continue
				}
				r := pages.Results{Query: search.Query{Text: fields[0]}}
				must(0, s.findResults(t.Context(), &r, 3, 3))
				got := map[string][]string{}
				for _, server := range r.Servers.Hits {
					got["server"] = append(got["server"], server.ID)
				}
				for _, tool := range r.Tools.Hits {
					got["tool"] = append(got["tool"], tool.Name)
				}
				all++
				place := slices.IndexFunc(got[fields[1]], func(hit string) bool { return slices.Contains(strings.Fields(fields[2]), hit) })
				if place == 0 {
					first++
				} else {
					t.Logf("%q, respelled %q: place %d in %q", fields[0], r.Query.Respelled, place+1, got[fields[1]])
				}
				if place >= 0 {
					inThree++
				}
			}
			t.Logf("of %d searches, %d have a right answer in the first three, and %d have it first", all, inThree, first)
			if all == 0 || inThree*10 < all*9 {
				t.Fail()
			}
		})
	}
}
