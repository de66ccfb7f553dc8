package site

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

func TestToolPage(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect("/tools/acme-files/write_file", map[string]string{
		"h1":              "write_file",
		".verdict .risk":  "medium",
		".verdict p":      "Allow it, up to 600 calls a minute, and ask a person about calls that would do harm",
		"#why mark":       "write",
		"#why .signals":   "path: Confine it",
		"#parameters dt":  "path string required",
		"#attacks":        "Path traversal",
		"#policy":         "denies the server's other tools",
		"#enforce":        `"--", "npx", "-y", "@acme/files@1.0.0"`,
		"#enforce code":   origin + "/policies/acme-files/write_file.json",
		"#related":        "delete_file",
		"#observed":       "Asked live",
		"#questions-data": `"@type":"FAQPage"`,
	})
	f.expect("/tools/acme-files/delete_file", map[string]string{".verdict": "Ask a person first, since a call would destroy data. Allow it if they agree, up to 10 calls a minute."})
	f.expect("/tools/acme-files/write_file?profile=baseline", map[string]string{
		".verdict p": "Allow it, up to 30 calls a minute.", "#enforce code": "/write_file.json?profile=baseline",
	})
	f.expect("/tools/acme-files/delete_file?profile=baseline", map[string]string{".verdict": "Hide it from the agent."})
	f.expect("/tools/acme-files/delete_file?profile=supervised", map[string]string{
		".verdict": "Have a person approve each call", "#policy code": `"pin": "sha256:`,
	})
	page := f.page("/tools/acme-files/write_file?profile=read-only")
	if got := page.Find("link[rel=canonical]").AttrOr("href", ""); got != origin+"/tools/acme-files/write_file" {
		t.Errorf("canonical URL %s", got)
	}
	if page.Find(`a[href="/console/limit?server=acme-files&tool=write_file&profile=read-only"]`).Length() != 1 {
		t.Error("no link to the console")
	}
}

func TestServerPage(t *testing.T) {
	f := newFixture(t, Options{})
	f.ingest(files("1.1.0", readFile, strings.Replace(writeFile, "Creates a new", "Creates any", 1), deleteFile))
	f.expect("/tools/acme-files", map[string]string{
		"#grade":                "1 of its 3 tools can delete",
		"#policy":               "3 judged call by call.",
		"#about":                "tokens",
		"#advisories":           "Not checked",
		"#history .diff .added": "Creates any",
		"#badge":                origin + "/badges/acme-files.svg",
	})
	f.expect("/tools/acme-files?profile=baseline", map[string]string{"#policy": "1 allowed, 1 rate-limited, 1 hidden."})
	for query, want := range map[string][]string{
		"": {"delete_file", "write_file", "read_file"}, "?risk=LOW": {"read_file"}, "?category=Write&q=overwrites": {"write_file"}, "?q=absent": nil,
	} {
		if got := textsOf(f.page("/tools/acme-files" + query).Find("#tools .tool-link")); !slices.Equal(got, want) {
			t.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
}

func TestUnknownIsNeverShownAsSafe(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect("/tools/acme-unread", map[string]string{"#grade": "does not make it safe.It never answered.", "title": "tools unknown"})
	f.expect("/badges/acme-unread.svg", map[string]string{"svg": "no grade"})
	if got := f.get("/policies/acme-unread.json"); got.Code != http.StatusNotFound || !strings.Contains(got.Body.String(), "tools are unknown") {
		t.Errorf("its policy: %d %s", got.Code, got.Body)
	}
	partial := observed("npm:partial", readFile)
	partial.Snapshot.Method, partial.Snapshot.Complete, partial.Snapshot.Notes = catalog.Static, false, []string{"Some are made at run time."}
	f.ingest(partial)
	f.expect("/tools/partial", map[string]string{".notice": "The list may be incomplete. Some are made at run time."})
	if text := f.get("/policies/partial.json?profile=supervised").Body.String(); strings.Contains(text, "pin") {
		t.Errorf("an inferred definition is pinned: %s", text)
	}
}

func TestDownloadIsWhatThePageShows(t *testing.T) {
	f := newFixture(t, Options{})
	for _, path := range []string{"/tools/acme-files", "/tools/acme-files/write_file"} {
		for _, href := range f.page(path).Find("#policy nav a").Map(func(_ int, a *goquery.Selection) string { return a.AttrOr("href", "") }) {
			page := f.page(strings.TrimSuffix(href, "#policy"))
			download := f.get(page.Find("#policy a[download]").AttrOr("href", "")).Body.String()
			if _, err := policy.Load([]byte(download)); err != nil || download != page.Find("#policy code").Text()+"\n" {
				t.Errorf("%s: %v\n%s", href, err, download)
			}
		}
	}
}

func TestSnippetsDoWhatTheQuestionsSay(t *testing.T) {
	f := newFixture(t, Options{})
	for i, name := range []string{"send", "write_file(path, content)", "a.b/c", "删除", "get_*", `q"\`, "x\u202ey", " padded "} {
		f.ingest(observed(fmt.Sprint("npm:odd", i), `{"name":`+quote(name)+`}`))
		tool := must(f.store.Record(t.Context(), fmt.Sprint("odd", i))).Tools[0]
		snippets := textsOf(f.page(fmt.Sprintf("/tools/odd%d/%s", i, tool.Slug)).Find("#questions code"))
		judge := func(snippet, name string) policy.Decision {
			call := policy.Call{Tool: name, Arguments: policy.ParseArguments(nil), Definition: policy.NewDefinition(catalog.Tool{Name: name})}
			return must(policy.Load([]byte(snippet))).Evaluate(call)
		}
		if d := judge(snippets[0], name); d.Outcome != policy.Allow || len(d.Charges) != 1 || d.Charges[0].Max.String() != "10" {
			t.Errorf("%q is not limited: %+v", name, d)
		}
		if judge(snippets[1], name).Outcome != policy.Deny || judge(snippets[1], "other").Outcome != policy.Allow {
			t.Errorf("%q is not the one tool that is blocked", name)
		}
	}
}

func TestCrawledTextStaysVisibleText(t *testing.T) {
	const hostile = "</script></title>\"'><img src=x class=planted onerror=alert(1)>\u202e\x00\U000E0041 javascript:alert(1)"
	f, q := newFixture(t, Options{}), quote(hostile)
	for _, version := range []string{"1" + hostile, "2" + hostile} {
		o := observed("npm:evil", fmt.Sprintf(`{"name":%[1]s,"title":%[2]s,"description":%[2]s,
			"inputSchema":{"properties":{%[1]s:{"type":%[1]s,"description":%[1]s,"enum":[%[1]s],"properties":{"url":{}}}}}}`, q, quote(version+hostile)))
		o.Listing.Source = catalog.Source{Kind: "file", Name: hostile, Terms: hostile}
		o.Listing.Version, o.Snapshot.Version, o.Listing.Failure, o.Snapshot.Notes = version, version, hostile, []string{hostile}
		o.Listing.Facts = catalog.Facts{
			Name: hostile, Description: hostile, Repository: "javascript:alert(1)", Homepage: "https://a.example/" + hostile, Licence: hostile, Deprecated: hostile,
			Packages: []catalog.Package{{Registry: "npm", Identifier: "--call=evil"}}, Remotes: []catalog.Remote{{URL: "https://a.example/${HOME}"}},
			Auth: catalog.Auth{Secrets: []string{hostile}}, InstallScripts: []string{hostile}, Warnings: []string{hostile},
			Advisories: []catalog.Advisory{{ID: hostile, Summary: hostile, URL: "javascript:alert(1)", Severity: catalog.RiskHigh}},
		}
		f.ingest(o)
	}
	tool := "/tools/evil/" + must(f.store.Record(t.Context(), "evil")).Tools[0].Slug
	for _, path := range []string{"/", "/browse", "/changes?all=1", "/search?q=planted", "/tools/evil", tool} {
		page := f.page(path)
		if !strings.Contains(page.Text(), "class=planted") || !strings.Contains(page.Text(), "U+202E") {
			t.Errorf("%s does not show the text", path)
		}
		if page.Find(`.planted, [onerror], [style], [href^="javascript"], script:not([src]):not([type$=json])`).Length() > 0 {
			t.Errorf("%s has markup from the crawl", path)
		}
		if strings.ContainsFunc(page.Text(), plain.Invisible) {
			t.Errorf("%s has invisible characters", path)
		}
	}
	page := f.page(tool)
	// The policy's file is named by the tool's slug, which keeps only letters, digits and hyphens.
	saved := regexp.MustCompile(`"~/\.config/toolward/downloaded/evil/[a-z0-9-]+\.json"`)
	if config := saved.ReplaceAllString(page.Find("#enforce .tabs code").First().Text(), ""); !strings.Contains(config, `"--", "SERVER-COMMAND"`) || strings.Contains(config, "planted") {
		t.Errorf("a crawled option or variable reached the client's config:\n%s", config)
	}
	if data := page.Find("#questions-data").Text(); !json.Valid([]byte(data)) {
		t.Errorf("structured data: %s", data)
	}
}

func TestAddresses(t *testing.T) {
	f := newFixture(t, Options{})
	entry := observed("registry:com.acme/files")
	entry.Snapshot = nil
	f.ingest(entry)
	entry.Listing.Packages = []catalog.Package{{Registry: "npm", Identifier: "@acme/files"}}
	f.ingest(entry)
	for path, want := range map[string]string{
		"/tools/com-acme-files?profile=read-only":     "301 /tools/acme-files?profile=read-only",
		"/tools/Acme-Files/Read_File":                 "301 /tools/acme-files/read_file",
		"/tools/acme-files/":                          "301 /tools/acme-files",
		"/policies/com-acme-files/read_file.json":     "200 ",
		"/policies/acme-files.json?profile=strictest": "400 ",
		"/policies/acme-files":                        "404 ",
		"/tools/absent":                               "404 ",
		"/tools/acme-files/%00":                       "404 ",
		"/attacks/malicious-packages.json":            "404 ",
		"/search?risk=grave":                          "400 ",
		"/search?type=tools&page=0":                   "400 ",
		"/search?q=" + strings.Repeat("a", 501):       "400 ",
		"/changes?before=x":                           "400 ",
		"/sitemap-tools-0.xml":                        "404 ",
		"/schemas/policy.json":                        "200 ",
	} {
		if r := f.get(path); fmt.Sprint(r.Code, " ", r.Header().Get("Location")) != want {
			t.Errorf("%s: got %d %s, want %s", path, r.Code, r.Header().Get("Location"), want)
		}
	}
}

func TestUnknownToolsComeWithAWayToFindThem(t *testing.T) {
	f := newFixture(t, Options{})
	for id, identifier := range map[string]string{"x:plain": "@acme/plain", "x:crafted": "a; echo crafted"} {
		packages := []catalog.Package{{Registry: "npm", Identifier: identifier}}
		f.ingest(catalog.Observation{Listing: catalog.Listing{ID: id, Source: catalog.Source{Kind: "file"}, Facts: catalog.Facts{Packages: packages}}})
	}
	f.expect("/tools/"+must(f.store.Lookup(t.Context(), "x:plain")).Slug, map[string]string{"pre": "toolward crawl --probe npm:@acme/plain"})
	if commands := f.page("/tools/" + must(f.store.Lookup(t.Context(), "x:crafted")).Slug).Find("pre").Text(); strings.Contains(commands, "toolward crawl") {
		t.Errorf("a crafted name is offered as a command: %s", commands)
	}
}

func TestOddSchemaIsPointedOut(t *testing.T) {
	f := newFixture(t, Options{})
	f.ingest(observed("npm:odd", `{"name":"listed","inputSchema":{"type":"object","properties":[]}}`))
	f.expect("/tools/odd/listed", map[string]string{"#parameters": `has a "properties" that is not an object`})
}

func TestExampleCalls(t *testing.T) {
	f := newFixture(t, Options{})
	f.ingest(observed("npm:box",
		`{"name":"execute_sql","description":"Executes any SQL statement.","inputSchema":{"type":"object","required":["sql"],"properties":{"sql":{"type":"string"}}}}`,
		`{"name":"run_command","description":"Runs a shell command.","inputSchema":{"type":"object","properties":{"command":{"type":"string"}}}}`,
		`{"name":"delete_user","description":"Deletes a user.","inputSchema":{"type":"object","required":["id"],"properties":{"id":{"type":"string","pattern":"^u[0-9]+$"}}}}`))
	for path, want := range map[string][]string{
		"box/execute_sql":                         {"Allowed SELECT", "Allowed UPDATE", "Needs approval DELETE", "Needs approval GRANT"},
		"box/execute_sql?profile=read-only":       {"Allowed SELECT", "Denied UPDATE", "Denied DELETE"},
		"box/run_command":                         {"Allowed git status", "Allowed npm test", "Needs approval rm -rf", "Needs approval curl"},
		"box/delete_user":                         nil, // no made-up call fits its schema
		"acme-files/write_file":                   {"Allowed /home/you/project/notes", "Needs approval .aws", "Needs approval hooks"},
		"acme-files/delete_file":                  {"Needs approval {}"},
		"acme-files/delete_file?profile=baseline": {"Denied {}"},
	} {
		rows := f.page("/tools/" + path).Find("#examples li")
		if rows.Length() != len(want) {
			t.Errorf("%s shows %q, want %q", path, textsOf(rows), want)
			continue
		}
		for i, row := range rows.EachIter() {
			if words, ok := strings.CutPrefix(want[i], row.Children().First().Text()+" "); !ok || !strings.Contains(row.Find("code").Text(), words) {
				t.Errorf("%s shows %q, want %q", path, row.Text(), want[i])
			}
		}
	}
	f.expect("/tools/box/execute_sql", map[string]string{".verdict": "such as those that destroy data or grant access.", "#examples": "It would destroy data ("})
	f.expect("/tools/box/delete_user", map[string]string{".verdict": "Ask a person first"})
}
