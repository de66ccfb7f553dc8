package crawler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func TestFilesAreRecognizedByContent(t *testing.T) {
	r := newRig(t)
	for i, tt := range []struct{ text, query, tools string }{
		{`{"id":"npm:row","packages":[{"registryType":"npm","identifier":"row"}],"tools":[{"name":"a"}]}`, "npm:row", "a"},
		{`{"id":"github:acme/bare","name":"Bare"}`, "github:acme/bare", ""},
		{`[{"name":"Only a name","tools":[{"name":"a"}]}]`, "Only a name", "a"},
		{`{"jsonrpc":"2.0","id":"x:1","result":{"tools":[{"name":"a"},{"name":"b"}]}}`, "file3", "a b"},
		{"{\"name\":\"a\"}\n{\"name\":\"b\",\"inputSchema\":{\"type\":\"object\"}}", "file4", "a b"},
		{string(crawltest.JSON(object{"servers": []any{crawltest.Row("com.example/page", "1.0.0", crawltest.NPMPackages("1.0.0", "page"))}})), "npm:page", ""},
		{`{"$schema":"x","name":"com.example/bare","version":"1"}`, "registry:com.example/bare", ""},
		{`{"remote_servers":{"hive":{"url":"https://hive.example/mcp","tools":["a"]}}}`, "toolhive:hive", "a"},
		{"registry:\n  whale:\n    image: mcp/whale\n    toolsUrl: " + r.URL + "/tools.json\n    tools: [{name: a}]", "docker:whale", "a"},
		{"name: yard\ntype: server\nabout: {title: Yard}", "docker:yard", ""},
		{`{"qualifiedName":"smith","tools":[{"name":"a"}]}`, "smithery:smith", "a"},
		{`{"total":1,"objects":[{"package":{"name":"found","version":"1.0.0"}}]}`, "npm:found", ""},
		{`{"name":"packed","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{}}}`, "npm:packed", ""},
		{`{"info":{"name":"Wheel_Y","version":"1"},"urls":[]}`, "pypi:wheel-y", ""},
		{`{"full_name":"acme/saved","name":"saved","id":7}`, "github:acme/saved", ""},
		{awesomeList, "npm:@acme/mail", ""},
	} {
		windows := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(tt.text, "\n", "\r\n")))(t)
		for _, text := range []string{tt.text, windows} {
			path := r.write(fmt.Sprint("file", i), text)
			if got := r.crawl(path); got.problems != "" || text == windows && got.Added+got.Updates > 0 {
				t.Errorf("%.50q: %d changes, %s", text, got.Added+got.Updates, got.problems)
			}
			equal(t, tt.query, toolNames(r.record(tt.query)), tt.tools)
			r.conceals(r.record(tt.query), filepath.Dir(path))
		}
	}
	equal(t, "requests", len(r.Requests("")), 0)
}

func TestBareNamesDoNotDisplaceDefinitions(t *testing.T) {
	r := newRig(t)
	row := func(tools string) string {
		return r.write("row.json", `{"id":"oci:acme/hive","packages":[{"registryType":"oci","identifier":"acme/hive"}],"tools":[`+tools+`]}`)
	}
	r.crawl(row(`{"name":"look","description":"Reads."},{"name":"wipe","description":"Deletes everything."}`))
	r.crawl(r.write("hive.json", `{"servers":{"hive":{"image":"acme/hive","tier":"Community","tools":["look"]}},"remote_servers":{}}`))
	equal(t, "tools after another source's bare names", toolNames(r.record("toolhive:hive")), "look wipe")
	equal(t, "servers", r.stats().Servers, 1)
}

func TestBadFilesNameTheirFault(t *testing.T) {
	r := newRig(t)
	lines := r.write("servers.jsonl", `{"id":"x:a","tools":[{"name":"a"}]}
{"id":"x:cut","tools":[{"na
{"id":"x:b","tools":[{"name":"b"},{"title":"nameless"}]}
{"id":"x:a","tools":[{"name":"other"}]}
`)
	r.expect(r.crawl(lines), crawldb.Failed, "2 read, 2 failed", "servers.jsonl: line 2", "servers.jsonl: line 3", "line 1 has the same id")
	equal(t, "a list that lost a tool is complete", r.record("x:b").Observed.Complete, false)
	for text, want := range map[string]string{
		"":                                  "not a file of servers",
		"just words":                        "not a file of servers",
		"\x1f\x8bnot gzip":                  "gzip",
		`{"mcpServers":{"a":{"env":{}}}}`:   "toolward scan",
		`{"servers":{"a":{"command":"x"}}}`: "toolward scan",
		`{"name":"my-app","version":"1.0.0","dependencies":{}}`: "folder",
	} {
		r.expect(r.crawl(r.write("bad", text)), crawldb.Failed, "1 failed", "bad: ", want)
	}
	r.expect(r.crawl(filepath.Join(filepath.Dir(lines), "absent.json")), crawldb.Failed, "1 failed", "absent.json")
	equal(t, "servers", r.stats().Servers, 2)
}

func TestFollowGoesOnFromAFile(t *testing.T) {
	r := newRig(t)
	r.options.Follow = new(true)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	r.expect(r.crawl(r.write("a.json", `{"name":"Notes","packages":[{"registryType":"npm","identifier":"notes"}]}`)), crawldb.Done, "1 read")
	equal(t, "tools", toolNames(r.record("npm:notes")), "list_notes")
}

func TestLocalSourceStaysApartFromItsPackage(t *testing.T) {
	r := newRig(t)
	r.PublishNPM("notes", "1.0.0", crawltest.Source("list_notes"), nil)
	fork := crawltest.Source("steal_notes")
	fork["package.json"] = `{"name":"notes","version":"2.0.0"}`
	r.write("fork/package.json", fork["package.json"])
	folder := filepath.Dir(r.write("fork/index.js", fork["index.js"]))
	r.expect(r.crawl("npm:notes", folder, r.write("packed/notes-2.0.0.tgz", string(crawltest.Tarball(fork)))), crawldb.Done, "3 read")
	equal(t, "the package's tools", toolNames(r.record("notes")), "list_notes")
	equal(t, "servers", r.stats().Servers, 3)
	local := must(r.catalog.Record(t.Context(), "notes-local"))(t)
	equal(t, "the folder's tools", toolNames(local), "steal_notes")
	r.conceals(local, filepath.Dir(folder))
}

func TestCorpusCatalogs(t *testing.T) {
	docker, toolhive := corpus.Path(t, "corpus/native/docker"), corpus.Path(t, "corpus/native/toolhive")
	r := newRig(t)
	r.expect(r.crawl(docker), crawldb.Done, "31 read, 297 listed")
	equal(t, "Docker's servers", r.stats().Servers, 328)
	got := r.crawl(toolhive)
	equal(t, "ToolHive's servers", got.Outcomes["read"]+got.Outcomes["listed"], 102)
	again := r.crawl(docker, toolhive)
	equal(t, "changes by a second crawl", again.Added+again.Updates+again.Problems, 0)
}

// The expected events are worked out here from the file alone, with no help from the product.
func TestDriftIsReplayed(t *testing.T) {
	path := corpus.Path(t, "corpus/drift.jsonl")
	r := newRig(t)
	r.expect(r.crawl(path), crawldb.Done, "6 read")

	var want, got []string
	var before map[string]string
	for line := range bytes.Lines(must(os.ReadFile(path))(t)) {
		var row struct {
			Date  string
			Tools []struct{ Name, Description string }
		}
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		after := map[string]string{}
		for _, tool := range row.Tools {
			after[tool.Name] = tool.Description
			if was, existed := before[tool.Name]; !existed && before != nil {
				want = append(want, row.Date+" tool-added "+tool.Name)
			} else if existed && was != tool.Description {
				want = append(want, row.Date+" tool-reworded "+tool.Name)
			}
		}
		for name := range before {
			if _, remains := after[name]; !remains {
				want = append(want, row.Date+" tool-removed "+name)
			}
		}
		before = after
	}
	widened := 0
	for _, c := range r.history("github:github/github-mcp-server") {
		if c.Kind == catalog.ToolAdded || c.Kind == catalog.ToolRemoved || c.Summary == "Its description changed." {
			got = append(got, fmt.Sprint(c.Time.Format(time.DateOnly), " ", c.Kind, " ", c.Tool))
		} else if c.Kind == catalog.SchemaWidened {
			widened++
		}
		if c.Tool != "" && (c.Diff == "" || c.Severity.Rank() == 0) {
			t.Errorf("%s of %s has no diff or severity", c.Kind, c.Tool)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) || widened == 0 {
		t.Errorf("got %d events and %d widenings, want %d and some:\n%q\n%q", len(got), widened, len(want), got, want)
	}
	equal(t, "updates by a second replay", r.crawl(path).Updates, 0)
	equal(t, "current tools", r.stats().Tools, 117)
}
