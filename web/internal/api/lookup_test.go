package api

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/catalogdb"
)

func TestLookup(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	for query, tools := range map[string]int{
		"npm:@acme/files": 2, "@acme/files": 2, " @ACME/Files ": 2, "git@github.com:acme/files.git": 2, "https://github.com/acme/files/": 2,
		"acme-files": 2, "@acme/files@latest": 2, "@acme/files@1.0.0": 1, "npm:@acme/files@v1.0.0": 1, "@acme/files==1.0.0": 1,
	} {
		record := decode[catalog.Record](s.do("GET /lookup?q="+url.QueryEscape(query), "", ""))
		if record.Slug != "acme-files" || len(record.Tools) != tools || record.Grade == "" {
			t.Errorf("%q: got %s with %d tools and grade %q, want %d tools", query, record.Slug, len(record.Tools), record.Grade, tools)
		}
	}
	for _, query := range []string{"files", "%", "' OR 1=1 --", "\x00\xff", strings.Repeat("é", 5000), "@", "@1.0.0"} {
		if p := s.get("/lookup?q="+url.QueryEscape(query)).wantProblem(notFound, "says nothing about whether it is safe"); len(p.Detail) > 1000 {
			t.Errorf("the detail repeats %d bytes", len(p.Detail))
		}
	}
	for _, candidate := range s.get("/lookup?q=notes").wantProblem(ambiguous, "several").Candidates {
		if got := decode[catalog.Record](s.get("/lookup?q=" + candidate.ID)); got.Slug != candidate.Slug {
			t.Errorf("candidate %s leads to %s", candidate.Slug, got.Slug)
		}
	}
}

func TestNameCannotPoseAsAnotherPackage(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	byID, byVersion := seen(t, "smithery:poser-a", "", "ping"), seen(t, "smithery:poser-b", "", "ping")
	byID.Listing.Name, byVersion.Listing.Name = "NPM:uncatalogued", "@acme/files@2.0.0"
	s.ingest(byID, byVersion, seen(t, "npm:Old", "1.0.0"), seen(t, "npm:old", "1.0.0"))
	s.get("/lookup?q=npm:uncatalogued").want(http.StatusNotFound)
	for query, id := range map[string]string{"@acme/files@2.0.0": "npm:@acme/files", "npm:Old": "npm:Old", "npm:old": "npm:old"} {
		if got := decode[catalog.Record](s.get("/lookup?q=" + query)); got.ID != id {
			t.Errorf("%s found %s", query, got.ID)
		}
	}
}

func TestUnknownToolsHaveNoGrade(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	for _, target := range []string{"/servers/silent", "/servers/acme-files?version=3.0.0", "/lookup?q=@acme/files@3.0.0"} {
		r := s.get(target)
		if record := decode[catalog.Record](r); !strings.Contains(string(r.body), `"grade":null`) || record.Unknown == "" || len(record.Tools) > 0 {
			t.Errorf("%s: %s", target, r.body)
		}
	}
}

func TestAdvisoriesAreThoseOfTheVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	flawed, mended := seen(t, "npm:files", "1.0.0"), seen(t, "npm:files", "2.0.0")
	flawed.Listing.Advisories = []catalog.Advisory{{ID: "TEST-1", Severity: catalog.RiskHigh}}
	flawed.Listing.AdvisoriesChecked, mended.Listing.AdvisoriesChecked = true, true
	s.ingest(flawed, mended)
	for version, want := range map[string]string{"1.0.0": "1 true", "1.5.0": "0 false", "2.0.0": "0 true"} {
		record := decode[catalog.Record](s.get("/lookup?q=files@" + version))
		if got := fmt.Sprint(len(record.Advisories), record.AdvisoriesChecked); got != want {
			t.Errorf("%s: advisories and whether checked are %s, want %s", version, got, want)
		}
	}
}

func TestLookupByDigest(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	check(t, s.Catalog.SetOverride(t.Context(), "notes-a", "read_file", catalog.Execute, "It runs a hook."))
	digest := string(newTool(t, "read_file", "").Digest)
	for _, spelling := range []string{digest, url.QueryEscape(digest), strings.ToUpper(digest[7:])} {
		found := decode[catalogdb.Definition](s.get("/tools/" + spelling))
		if len(found.Servers) != 2 || found.Category != catalog.Read || found.Servers[0].Category != catalog.Read || found.Servers[1].Category != catalog.Execute {
			t.Errorf("%s: %+v", spelling, found)
		}
	}

	s.ingest(seen(t, "npm:@acme/files", "3.0.0", "read_file"))
	former := decode[catalogdb.Definition](s.get("/tools/" + string(newTool(t, "delete_file", "").Digest)))
	if former.Category != catalog.Destructive || len(former.Servers) > 0 {
		t.Errorf("a definition that is no longer offered: %+v", former)
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	if got := decode[SearchResult](s.get("/search?q=file&category=destructive")); len(got.Tools) != 1 || got.Tools[0].Name != "delete_file" {
		t.Errorf("got %+v", got)
	}
	if got := decode[SearchResult](s.get("/search?q=notes&limit=1")); len(got.Servers) != 1 || !got.More {
		t.Errorf("got %+v", got)
	}
	s.get("/search?q=file&risk=scary").wantProblem(badRequest, "critical, high")
}

func TestETagFollowsTheRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	for _, target := range []string{"GET /servers/acme-files", "GET /export"} {
		tag := s.do(target, s.key, "").header.Get("ETag")
		s.do(target, s.key, "", "If-None-Match", `"other", `+tag).want(http.StatusNotModified)
		check(t, s.Catalog.SetOverride(t.Context(), "acme-files", "read_file", catalog.Write, target))
		s.do(target, s.key, "", "If-None-Match", tag).want(http.StatusOK)
	}
}

func TestBatchAnswersEachQueryInOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{Exclude: catalogdb.Exclusions{"smithery"}}).stock()
	var got []string
	for _, a := range decode[BatchResult](s.do("POST /lookup", s.key, "\ufeff"+`{"queries":["nothing","@acme/files@1.0.0","Notes","smithery:notes-b"]}`)).Results {
		if a.Record != nil {
			got = append(got, a.Record.Slug+" "+a.Record.Version)
		} else {
			got = append(got, fmt.Sprint(a.Problem.Status))
		}
	}
	if want := []string{"404", "acme-files 1.0.0", "409", "403"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	s.do("POST /lookup", s.key, `{"querys":["a"]}`).wantProblem(badRequest, "/querys")
	s.do("POST /lookup", s.key, `{"queries":[`+strings.Repeat(`"a",`, maxBatch)+`"a"]}`).wantProblem(tooLarge, "101")
}

func TestClassifyStoresNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	const tools = `{"name":"list_files"},{"name":"delete_file"}`
	for _, body := range []string{
		"[" + tools + "]", `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + tools + `]}}`, "\ufeff" + strings.ReplaceAll(tools, ",", "\r\n"),
	} {
		got := decode[Classification](s.do("POST /classify", s.key, body))
		if len(got.Tools) != 2 || got.Tools[0].Category != catalog.Read || got.Tools[1].Category != catalog.Destructive || got.Grade == "" {
			t.Errorf("%s: got %+v", body, got)
		}
	}
	s.get("/tools/" + string(must(catalog.ParseTool([]byte(`{"name":"list_files"}`)))(t).Digest)).want(http.StatusNotFound)
	s.do("POST /classify", s.key, "{\"name\":\"a\"}\n{\"name\":").wantProblem(badRequest, "2")
	s.do("POST /classify", s.key, strings.Repeat("{\"name\":\"a\"}\n", maxClassified+1)).wantProblem(tooLarge, "2,001")
}

func TestListingDoesNotShiftUnderWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{}).stock()
	first := decode[ServerPage](s.get("/servers?limit=2"))
	s.ingest(seen(t, "npm:aardvark", "1"), seen(t, "npm:zebra", "1"))
	second := decode[ServerPage](s.get("/servers?limit=3&cursor=" + first.Cursor))
	var slugs []string
	for _, server := range slices.Concat(first.Servers, second.Servers) {
		slugs = append(slugs, server.Slug)
	}
	if want := []string{"acme-files", "notes-a", "notes-b", "silent", "zebra"}; !slices.Equal(slugs, want) || !first.More || second.More {
		t.Errorf("got %q, more %v then %v", slugs, first.More, second.More)
	}
}
