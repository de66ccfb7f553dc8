package site

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

// elsewhere matches the addresses that other parts of the site serve.
var elsewhere = regexp.MustCompile(`^/(api/|docs/api|console|scan)`)

func TestEveryLinkLeadsToAPageAndTheSitemapHasThemAll(t *testing.T) {
	f := newFixture(t, Options{})
	var canonical []string
	queue := []string{"/"}
	for i := 0; i < len(queue); i++ {
		page := f.page(queue[i])
		if address := page.Find("link[rel=canonical]").AttrOr("href", ""); address != "" && !slices.Contains(canonical, address) {
			canonical = append(canonical, address)
		}
		page.Find(`[href^="/"], [src^="/"]`).Each(func(_ int, s *goquery.Selection) {
			if path, _, _ := strings.Cut(s.AttrOr("href", s.AttrOr("src", "")), "#"); !slices.Contains(queue, path) && !elsewhere.MatchString(path) {
				queue = append(queue, path)
			}
		})
	}
	var mapped []string
	for _, sheet := range textsOf(f.page("/sitemap.xml").Find("sitemap loc")) {
		mapped = append(mapped, textsOf(f.page(sheet).Find("url loc"))...)
	}
	mapped = slices.DeleteFunc(mapped, func(address string) bool { return elsewhere.MatchString(strings.TrimPrefix(address, origin)) })
	slices.Sort(mapped)
	if slices.Sort(canonical); !slices.Equal(mapped, canonical) || !slices.Contains(mapped, origin+"/tools/acme-files/read_file") {
		t.Errorf("the sitemaps have\n%s\nand links lead to\n%s", mapped, canonical)
	}
	f.expect("/robots.txt", map[string]string{"body": origin + "/sitemap.xml"})
	f.expect("/llms.txt", map[string]string{"body": "2 MCP servers and 3 tools"})
}

func TestSearch(t *testing.T) {
	f := newFixture(t, Options{SearchesPerMinute: 6})
	f.expect("/search?q=write_file", map[string]string{".results section:first-child li:first-child": "write_file"})
	f.expect("/search?q=npx+-y+@acme/files", map[string]string{".results section:first-child": "Acme Files"})
	f.expect("/search?type=servers&grade=none", map[string]string{".servers": "Tools unknown"})
	f.expect("/search?q=zebra", map[string]string{".empty": "Nothing found"})
	f.expect("/search?q=uvx+zebra", map[string]string{"#missing": "toolward crawl pypi:zebra"})
	var got []suggestion
	if err := json.Unmarshal(f.get("/suggest?q=delete_f").Body.Bytes(), &got); err != nil || len(got) != 1 || got[0].Href != "/tools/acme-files/delete_file" {
		t.Errorf("suggestions: %+v, %v", got, err)
	}
	if status := f.get("/search?q=seventh").Code; status != http.StatusTooManyRequests {
		t.Errorf("past the limit: %d", status)
	}
}

func TestFeed(t *testing.T) {
	f := newFixture(t, Options{})
	f.ingest(files("1.1.0", readFile, writeFile, deleteFile, `{"name":"run_<b>"}`))
	for path, count := range map[string]int{"/changes.atom": 1, "/changes.atom?all=1": 3} {
		var feed atomFeed
		response := f.get(path)
		if err := xml.Unmarshal(response.Body.Bytes(), &feed); err != nil || len(feed.Entries) != count {
			t.Fatalf("%s: %v\n%s", path, err, response.Body)
		}
		if first := feed.Entries[0]; !strings.Contains(first.Summary, "run_<b>") || !first.Updated.Equal(feed.Updated) ||
			!strings.HasPrefix(response.Header().Get("Content-Type"), "application/atom+xml") {
			t.Errorf("%s: %+v", path, first)
		}
	}
}

func TestContact(t *testing.T) {
	f := newFixture(t, Options{})
	form := url.Values{"topic": {"licence"}, "name": {"A <b>"}, "email": {"not an address"}, "message": {"One\r\nTwo"}}
	response := f.send(formRequest("/contact", form))
	page := must(goquery.NewDocumentFromReader(response.Body))
	if response.Code != http.StatusUnprocessableEntity || page.Find("[aria-invalid]").AttrOr("name", "") != "email" ||
		page.Find("[name=name]").AttrOr("value", "") != "A <b>" || page.Find("textarea").Text() != "One\nTwo" {
		t.Errorf("a bad address gives %d, and the form does not keep what was typed", response.Code)
	}

	form.Set("email", "a@example.com")
	foreign := formRequest("/contact", form)
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	statuses := []int{f.send(foreign).Code, f.send(formRequest("/contact", url.Values{"message": {strings.Repeat("a", maxForm)}})).Code}
	for _, name := range strings.Fields("A A A B C D E E F") { // a repeat is neither stored nor counted
		form.Set("name", name)
		statuses = append(statuses, f.send(formRequest("/contact", form)).Code)
	}
	if want := []int{403, 413, 303, 303, 303, 303, 303, 303, 303, 303, 429}; !slices.Equal(statuses, want) {
		t.Errorf("statuses %v, want %v", statuses, want)
	}
	if stored := must(f.store.Messages(t.Context(), 0, 10)); len(stored) != 5 || stored[0].Body != "One\nTwo" || stored[0].Topic != "licence" {
		t.Errorf("stored %+v", stored)
	}
}
