package site

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

// withRivals adds servers for the job of acme-files, by name and by tools, and one for another job.
func (f fixture) withRivals() fixture {
	withdrawn := observed("npm:old-files", readFile)
	withdrawn.Listing.Deprecated = "Use another."
	f.ingest(observed("npm:shell-files", readFile, deleteFile, `{"name":"run_command","description":"Runs any shell command."}`),
		observed("npm:files-reader", readFile), observed("npm:disk", readFile, writeFile, deleteFile), withdrawn,
		observed("npm:weather", `{"name":"get_forecast"}`), catalog.Observation{Listing: catalog.Listing{ID: "npm:unread-files", Source: catalog.Source{Kind: "npm"}}})
	return f
}

func TestAServerOffersOthersForItsJobTheSaferFirst(t *testing.T) {
	f := newFixture(t, Options{}).withRivals()
	got := textsOf(f.page("/tools/acme-files").Find("#alternatives .owner"))
	if want := []string{"npm:files-reader", "npm:disk", "npm:shell-files"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if f.page("/tools/weather").Find("#alternatives").Length() > 0 {
		t.Error("a server like no other has alternatives")
	}
}

func TestOthersThatOnlyShareTheNameGiveWay(t *testing.T) {
	f := newFixture(t, Options{}).withRivals()
	for _, subject := range strings.Fields("trends quotes jokes news colours stars") {
		f.ingest(observed("npm:files-"+subject, `{"name":"get_`+subject+`"}`))
	}
	got := textsOf(f.page("/tools/acme-files").Find("#alternatives .owner"))
	if len(got) != alternativesShown || got[len(got)-1] != "npm:shell-files" || !slices.Contains(got, "npm:files-reader") {
		t.Errorf("got %q", got)
	}
}

func TestCompare(t *testing.T) {
	f := newFixture(t, Options{}).withRivals()
	f.expect("/compare?server=acme-files&server=files-reader,acme-unread&server=ACME-files", map[string]string{
		"#grade td:nth-of-type(2)": "only read", "#why td:nth-of-type(1)": "−", "#dangerous td:nth-of-type(1)": "1 of 3 toolsdelete_file",
		"#policy td:nth-of-type(3)": "None can be", "#dangerous td:nth-of-type(3)": "Unknown", "#cost td:nth-of-type(3)": "Unknown",
		"#code": "was not read", "#identity": "not verified", "#advisories": "Not checked", "#cost td:nth-of-type(1)": "tokens", "#add": "npm:disk",
	})
	f.expect("/compare?server=disk&q=wether", map[string]string{"#add li": "npm:weather"})
	full := f.page("/compare?server=acme-files,disk,files-reader,weather,shell-files")
	if full.Find("thead th").Length() != 4 || full.Find("#add").Length() > 0 || !strings.Contains(full.Find(".notice").Text(), "leaves out 1") {
		t.Errorf("five servers give %s", full.Find("main").Text())
	}
	if response := f.get("/compare?server=disk&server=call+this+number"); response.Code != http.StatusNotFound || strings.Contains(response.Body.String(), "this number") {
		t.Errorf("an unknown server gives %d, or its words are repeated", response.Code)
	}
}

func TestSearchSaysWhatItDidAndHowManyItFound(t *testing.T) {
	f := newFixture(t, Options{}).withRivals()
	f.expect("/search?q=delte_file", map[string]string{"#reading": "Searched for delete_file", "#tools h2": "3 tools"})
	f.expect("/search?q=files&sort=grade&type=servers", map[string]string{"#servers h2": "5 servers", "#servers li:first-child .grade": "A", "#servers li:last-child .grade": "?"})
	f.expect("/search?q=safest+files+server", map[string]string{"#reading": "best grade", "#servers li:first-child": "npm:files-reader"})
	// A package that is a letter away from a known one must not pass for it.
	f.expect("/search?q=files-raeder", map[string]string{"#missing": "npm:files-raeder", "#servers": "npm:files-reader"})
	if page := f.page("/search?q=npx+files-raeder"); page.Find("#missing").Length() != 1 || page.Find("#reading").Length() > 0 {
		t.Error("a pasted command was respelled")
	}
}
