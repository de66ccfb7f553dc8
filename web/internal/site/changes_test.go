package site

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

func TestTheGravestComesFirstInEachVersion(t *testing.T) {
	f := newFixture(t, Options{})
	tools := []string{readFile, writeFile, deleteFile}
	for _, version := range []string{"1.1.0", "1.2.0"} {
		for i := range 70 {
			if tools = append(tools, fmt.Sprintf(`{"name":"get_note_%d","description":"Returns a note."}`, len(tools))); i == 5 {
				tools = append(tools, `{"name":"drop_`+version+`","description":"Permanently deletes the whole database."}`)
			}
		}
		f.ingest(files(version, tools...))
	}
	var changes, firsts []string
	for path := "/changes?server=acme-files"; path != ""; path = f.page(path).Find("a[rel=next]").AttrOr("href", "") {
		changes = append(changes, textsOf(f.page(path).Find(".timeline li"))...)
	}
	for _, version := range []string{"1.2.0", "1.1.0"} {
		first := changes[slices.IndexFunc(changes, func(text string) bool { return strings.Contains(text, version+" ·") })]
		if firsts = append(firsts, first); !strings.Contains(first, "drop_"+version) {
			t.Errorf("%s starts with %s", version, first)
		}
	}
	if all := must(f.store.History(t.Context(), "acme-files", "", 1000)); len(changes) != len(all) || changes[0] != firsts[0] {
		t.Errorf("the pages have %d of %d changes, and start with %s", len(changes), len(all), changes[0])
	}
	f.expect("/tools/acme-files", map[string]string{"#history > ol:first-of-type li:first-child": "drop_1.2.0", "#history h3 + ol": "drop_1.1.0"})
}

func TestFeedsOfChosenServersCarryDiffs(t *testing.T) {
	f := newFixture(t, Options{})
	const markup = "<script>alert(1)</script>"
	f.ingest(files("1.1.0", strings.Replace(readFile, "contents.", "contents. "+markup+`\u202e`, 1), writeFile, deleteFile), observed("npm:other", readFile))
	own := f.page("/tools/acme-files").Find("link[rel=alternate]").AttrOr("href", "")
	for path, want := range map[string][]string{own: {"acme-files"}, "/changes.atom?server=other,acme-files": {"acme-files", "other"}} {
		var feed atomFeed
		must(0, xml.Unmarshal(f.get(path).Body.Bytes(), &feed))
		var servers []string
		var diffs string
		for _, entry := range feed.Entries {
			if servers = append(servers, strings.Split(entry.Title, ":")[0]); entry.Content != nil {
				diffs += must(goquery.NewDocumentFromReader(strings.NewReader(entry.Content.Text))).Find("pre").Text()
			}
		}
		if slices.Sort(servers); !slices.Equal(slices.Compact(servers), want) {
			t.Errorf("%s has entries of %q", path, servers)
		}
		if !strings.Contains(diffs, "\n+") || !strings.Contains(diffs, markup) || !strings.Contains(diffs, "U+202E") {
			t.Errorf("%s has the diffs %q", path, diffs)
		}
	}
	if status := f.get("/changes.atom?server=other,mistyped").Code; status != http.StatusNotFound {
		t.Errorf("a feed with an unknown server gives %d", status)
	}
}
