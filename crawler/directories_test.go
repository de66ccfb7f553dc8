package crawler

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func TestNPMSearchStopsWhenPagesRepeat(t *testing.T) {
	r := newRig(t)
	r.Handle("/npm/-/v1/search", func(w http.ResponseWriter, req *http.Request) {
		name := "deep"
		if req.URL.Query().Get("from") == "0" {
			name = "first"
		}
		fmt.Fprintf(w, `{"total":9000,"objects":[{"package":{"name":%q,"version":"1.0.0"}},{"package":{"name":"../bad"}}]}`, name)
	})
	r.Interpose("/npm/-/v1/search", nil, crawltest.Status(http.StatusTooManyRequests, "Retry-After", "0"))
	r.PublishNPM("first", "1.0.0", crawltest.Source("a"), nil)
	r.PublishNPM("deep", "1.0.0", crawltest.Source("b"), nil)
	r.expect(r.crawl("npm-search"), crawldb.Failed, "2 read, 1 failed", "read only in part (2 of 9,000 servers)")
	equal(t, "searches", len(r.Requests("/search")), 4)
	equal(t, "servers", r.stats().Servers, 2)
}

func TestGitHubSearch(t *testing.T) {
	r := newRig(t)
	r.Serve("/github/search/repositories", []byte(`{"total_count":1,"items":[{"full_name":"Acme/Notes","archived":true}]}`))
	r.publishRepository("acme/notes", "aaaaaaa1", crawltest.Source("list_notes"))
	r.expect(r.crawl("github-search=topic:notes"), crawldb.Done, "1 read")
	equal(t, "query", r.Requests("/search")[0].URL.Query().Get("q"), "topic:notes")
	equal(t, "tools", toolNames(r.record("github:acme/notes")), "list_notes")
}

func TestDockerCatalog(t *testing.T) {
	r := newRig(t)
	r.Serve("/docker/catalog.yaml", fmt.Appendf(nil, `
registry:
  notes:
    title: Notes
    image: mcp/notes@sha256:abc
    upstream: https://git.example/acme/notes
    toolsUrl: %[1]s/docker/tools/notes.json
    tools: [{name: find_note}]
    secrets: [{name: notes.key, env: NOTES_KEY}]
    config: [{name: notes}]
  2048:
    toolsUrl: %[1]s/docker/tools/absent.json
    tools: [{name: move}]
    oauth: {providers: [{provider: games}]}
  broken: 7
`, r.URL))
	r.Serve("/docker/tools/notes.json", []byte(`[{"name":"find_note","description":"Find.","arguments":[{"name":"q","type":"string","desc":"Words"},{"name":"n","type":"number","optional":true}]}]`))
	r.expect(r.crawl("docker"), crawldb.Done, "1 read, 1 failed", `"broken" was skipped`, "docker:2048: ")
	notes, game := r.record("oci:mcp/notes"), r.record("docker:2048")
	equal(t, "schema", string(notes.Tools[0].Tool.InputSchema), `{"type":"object","properties":{"n":{"type":"number"},"q":{"type":"string","description":"Words"}},"required":["q"]}`)
	equal(t, "facts", fmt.Sprint(notes.Auth, notes.Observed.Method, " ", notes.Sources[0].Terms), "{api-key [NOTES_KEY]}listed MIT")
	equal(t, "names stand in", fmt.Sprint(toolNames(game), " ", game.Auth.Posture, " ", game.Observed.Complete), "move oauth false")

	r.expect(r.crawl("docker"), crawldb.Done, "1 unchanged")
	equal(t, "requests for tools", len(r.Requests("/tools/")), 2)
}

func TestSmithery(t *testing.T) {
	r := newRig(t)
	r.Handle("/smithery/servers", crawltest.Status(http.StatusUnauthorized))
	r.expect(r.crawl("smithery"), crawldb.Failed, "1 failed", "--smithery-key")
	r.options.SmitheryKey = "sk-1"
	r.Handle("/smithery/servers", func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintf(w, `{"servers":[{"qualifiedName":"@acme/s%s","description":"From the list."}],"pagination":{"totalPages":2}}`, req.URL.Query().Get("page"))
	})
	r.Serve("/smithery/servers/@acme/s1", []byte(`{"qualifiedName":"@acme/s1","tools":[{"name":"send"}],"connections":[{"configSchema":{"properties":{"slackApiKey":{},"region":{}}}}]}`))
	r.Serve("/smithery/servers/@acme/s2", []byte(`{"qualifiedName":"@acme/s2","tools":null}`))
	r.expect(r.crawl("smithery"), crawldb.Done, "1 read, 1 listed")
	one := r.record("smithery:@acme/s1")
	equal(t, "the first", fmt.Sprint(toolNames(one), one.Auth, one.Description), "send{api-key [slackApiKey]}From the list.")
	equal(t, "the second's grade", r.record("smithery:@acme/s2").Grade, catalog.Grade(""))
	equal(t, "key", r.Requests("/s1")[0].Header.Get("Authorization"), "Bearer sk-1")
}

const awesomeList = `# Servers [![Awesome](https://img.example/b.svg)](https://github.com/lists/awesome)

See [the specification](https://github.com/spec/protocol).

- <img src="https://img.example/i.png"> **[Notes](https://github.com/Acme/notes)** 🐍 🏠 - Keeps [notes](https://github.com/other/thing).
* [Part](https://github.com/acme/all/tree/main/src/part): One of many.
- [Sponsor us](https://github.com/sponsors/acme)

| [Weather](https://pypi.org/project/Weather_MCP/) | Forecasts |
- Mail: ` + "`npx -y @acme/mail`\n"

func TestAwesomeList(t *testing.T) {
	r := listingRig(t)
	r.Serve("/README.md", []byte(awesomeList))
	r.expect(r.crawl("list="+r.URL+"/README.md?token=hunter2"), crawldb.Done, "4 listed")
	for id, want := range map[string]string{
		"github:acme/notes": "Notes: Keeps notes.", "github:acme/all/src/part": "Part: One of many.", "pypi:weather-mcp": "Weather: Forecasts", "npm:@acme/mail": "@acme/mail: ",
	} {
		got := r.record(id)
		equal(t, id, got.Name+": "+got.Description, want)
		r.conceals(got, "hunter2")
	}
}

func TestDirectoryObeysRobots(t *testing.T) {
	r := listingRig(t)
	r.Serve("/robots.txt", []byte("User-agent: *\nDisallow: /\n\nUser-agent: Toolward\nDisallow: /private\n"))
	r.Serve("/dir", []byte(`<!doctype html><nav><a href="https://github.com/site/itself">Us</a></nav>
		<main><a href="/dir/a">A</a> <a href="/private/b">B</a> <a href="/moved">C</a></main> <a rel="next" href="/dir/2">More</a>`))
	r.Serve("/dir/2", []byte(`<html><ul><li><a href="https://github.com/acme/two">Two</a> - The second.</li></ul><a rel="next" href="/dir/2">More</a>`))
	r.Serve("/dir/a", []byte(`<html><a href="https://github.com/acme/a">GitHub</a> <a href="https://github.com/acme/related">Related</a> <a href="/dir/deeper">x</a>`))
	r.Handle("/moved", http.RedirectHandler("/private/c", http.StatusFound).ServeHTTP)
	r.expect(r.crawl("list="+r.URL+"/dir"), crawldb.Done, "2 listed, 2 failed", "robots.txt")
	equal(t, "description", r.record("github:acme/two").Description, "The second.")
	equal(t, "name", r.record("github:acme/a").Name, "acme/a")
	equal(t, "requests for robots.txt and what it forbids", fmt.Sprint(len(r.Requests("/robots.txt")), len(r.Requests("/private")), len(r.Requests("/deeper"))), "1 0 0")
}
