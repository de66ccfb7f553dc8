//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

var (
	catalogServers = flag.Int("catalog.servers", 50_000, "servers in the large catalog; it has ten times as many tools")
	catalogDir     = flag.String("catalog.dir", "", "folder in which to keep the catalogs for the next run")
	catalogOn      = flag.String("catalog.postgres", "", "URL of a PostgreSQL server to copy the catalogs to, as new databases, and measure there")
)

// requestsOfEachKind puts five requests above the 99th percentile.
const requestsOfEachKind = 500

// BenchmarkCatalog times whole responses of the real binary, one after another
// over loopback, on the corpus and on a large catalog: idle, and while a crawl writes to the large one.
// Requests alternate between the two, so that whatever else the machine does weighs on both alike.
func BenchmarkCatalog(b *testing.B) {
	file := corpus.Path(b, "corpus/servers.jsonl")
	originals, dir := readOriginals(b, file), *catalogDir
	if dir == "" {
		dir = b.TempDir()
	}
	small := keptCatalog(b, filepath.Join(dir, "corpus"), func() string { return file })
	large := keptCatalog(b, filepath.Join(dir, fmt.Sprint(*catalogServers)), func() string { return writeCopies(b, originals, "copy", *catalogServers) })

	b.Run("idle", func(b *testing.B) { compareCatalogs(b, small, large, originals, "") })
	b.Run("crawling", func(b *testing.B) {
		compareCatalogs(b, small, large, originals, writeCopies(b, originals, fmt.Sprint("new", time.Now().Unix()), 20_000))
	})
	b.Run("export", func(b *testing.B) { measureExport(b, large) })
}

// An original is a server of the corpus whose tools are known.
type original struct {
	ID          string                       `json:"id"`
	Name        string                       `json:"name"`
	Description string                       `json:"description"`
	Source      string                       `json:"source"`
	Tools       []map[string]json.RawMessage `json:"tools"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readOriginals(b *testing.B, file string) (servers []original) {
	for line := range bytes.Lines(must(os.ReadFile(file))) {
		var server original
		if err := json.Unmarshal(line, &server); err != nil {
			b.Fatal(err)
		}
		if len(server.Tools) > 0 {
			servers = append(servers, server)
		}
	}
	return servers
}

// writeCopies writes a file of at least n servers and 10n tools. Every tool has a
// title of its own, so that no two share a definition or an assessment.
func writeCopies(b *testing.B, originals []original, label string, n int) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "servers.jsonl")))
	defer file.Close()
	out := bufio.NewWriter(file)
	for i, tools := 0, 0; i < n || tools < 10*n; i++ {
		server := originals[i%len(originals)]
		server.ID = fmt.Sprintf("github:%s-%d/%s", label, i, filepath.Base(strings.ReplaceAll(server.ID, ":", "/")))
		for _, tool := range server.Tools {
			tools++
			tool["title"] = fmt.Appendf(nil, `"%s%d"`, label, tools)
		}
		must(out.Write(append(must(json.Marshal(server)), '\n')))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// keptCatalog returns the database in dir, crawling a file into it unless an earlier run has.
func keptCatalog(b *testing.B, dir string, file func() string) string {
	in, done := e2etest.Install(b), filepath.Join(dir, "complete")
	in.DB = filepath.Join(dir, "catalog.db")
	if _, err := os.Stat(done); err != nil {
		in.Run("crawl", file())
		must(0, os.WriteFile(done, nil, 0o644))
	}
	if *catalogOn == "" {
		return in.DB
	}
	copied, name := must(url.Parse(*catalogOn)), "toolward_bench_"+filepath.Base(dir)
	copied.Path, done = name, filepath.Join(dir, "copied")
	if _, err := os.Stat(done); err != nil {
		dbtest.Exec(b, *catalogOn, "CREATE DATABASE "+name)
		in.Run("admin", "copy", copied.String())
		must(0, os.WriteFile(done, nil, 0o644))
	}
	return copied.String()
}

func serveKept(b *testing.B, database string) (*e2etest.Installation, string, *e2etest.Process) {
	in := e2etest.InstallOn(b, database)
	site, process := in.Serve("--searches-per-minute", "0", "--free-rate", "1000000")
	return in, site, process
}

var kindsOfRequest = []string{"home", "server", "tool", "search", "misspelled", "suggest"}

// A timedSite is a running site, with the paths to ask of it and how long each took, by kind.
type timedSite struct {
	name, url string
	in        *e2etest.Installation
	paths     map[string][]string
	times     map[string][]time.Duration
}

func newTimedSite(b *testing.B, name, database string, originals []original) timedSite {
	in, site, _ := serveKept(b, database)
	return timedSite{name, site, in, samplePaths(b, site, originals), map[string][]time.Duration{}}
}

// compareCatalogs times both catalogs while the file, if one is named, is crawled into the large one.
func compareCatalogs(b *testing.B, small, large string, originals []original, file string) {
	sites := []timedSite{newTimedSite(b, "corpus", small, originals), newTimedSite(b, "large", large, originals)}
	before := countCatalog(b, sites[1].url)
	var crawl *e2etest.Process
	if file != "" {
		crawl = e2etest.Start(b, sites[1].in.Command("crawl", file))
		wait.Until(b, "the crawl writes", func() bool { return countCatalog(b, sites[1].url) != before })
	}
	for i := range requestsOfEachKind {
		for _, kind := range kindsOfRequest {
			for _, site := range sites {
				start := time.Now()
				fetchInto(b, io.Discard, site.url+site.paths[kind][i], "")
				site.times[kind] = append(site.times[kind], time.Since(start))
			}
		}
	}
	if crawl != nil && strings.Contains(crawl.Output(), "Crawled in") {
		b.Error("the crawl ended before the requests did")
	}
	b.ReportMetric(0, "ns/op")
	b.Logf("servers and tools in the large catalog: %v at the start, %v at the end", before, countCatalog(b, sites[1].url))
	for _, kind := range kindsOfRequest {
		b.Logf("%-10s %s  %s", kind, sites[0].percentiles(kind), sites[1].percentiles(kind))
	}
}

func (s timedSite) percentiles(kind string) string {
	times := slices.Sorted(slices.Values(s.times[kind]))
	at := func(percentile int) float64 { return times[len(times)*percentile/100-1].Seconds() * 1000 }
	return fmt.Sprintf("%s: p50 %5.1f ms, p99 %5.1f ms", s.name, at(50), at(99))
}

// samplePaths picks pages at random among the servers that have tools, and searches
// of the kinds that people make: names, their beginnings, and words from descriptions. Each is also misspelled.
func samplePaths(b *testing.B, site string, originals []original) map[string][]string {
	tools := sitemapPaths(b, site, "tools")
	var servers []string
	for _, tool := range tools {
		servers = append(servers, tool[:strings.LastIndex(tool, "/")])
	}
	servers = slices.Compact(servers)
	random, paths := rand.New(rand.NewPCG(1, 2)), map[string][]string{}
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	common := strings.Fields("get list create search data file the user api read")
	for i := range requestsOfEachKind {
		server := originals[random.IntN(len(originals))]
		tool := server.Tools[random.IntN(len(server.Tools))]
		name, words := strings.Trim(string(tool["name"]), `"`), strings.Fields(strings.Trim(string(tool["description"]), `"`))
		query := []string{name, server.Name, strings.Join(words[:min(len(words), 5)], " "), pick(common), pick(common) + " " + pick(common)}[i%5]
		query = query[:min(len(query), 200)]
		filter := pick([]string{"", "", "", "&risk=critical", "&category=Write&grade=C"})
		paths["home"] = append(paths["home"], "/")
		paths["server"] = append(paths["server"], pick(servers))
		paths["tool"] = append(paths["tool"], pick(tools))
		paths["search"] = append(paths["search"], "/search?q="+url.QueryEscape(query)+filter)
		sorted := pick([]string{"", "", "", "&sort=grade"})
		paths["misspelled"] = append(paths["misspelled"], "/search?q="+url.QueryEscape(misspell(random, query))+filter+sorted)
		paths["suggest"] = append(paths["suggest"], "/suggest?q="+url.QueryEscape(name[:min(len(name), 2+random.IntN(10))]))
	}
	return paths
}

// misspell drops, doubles, changes or swaps a letter in one of a text's words.
func misspell(random *rand.Rand, text string) string {
	words := regexp.MustCompile(`[A-Za-z]{3,}`).FindAllStringIndex(text, -1)
	if words == nil {
		return text
	}
	word := words[random.IntN(len(words))]
	i := word[0] + random.IntN(word[1]-word[0]-1)
	a, b := text[i:i+1], text[i+1:i+2]
	return text[:i] + []string{b, a + a + b, string(rune('a'+random.IntN(26))) + b, b + a}[random.IntN(4)] + text[i+2:]
}

// sitemapPaths returns the paths in the sitemaps whose names hold kind.
func sitemapPaths(tb testing.TB, site, kind string) (paths []string) {
	locations := func(address string) []string {
		var text bytes.Buffer
		var list struct {
			Sitemaps []string `xml:"sitemap>loc"`
			Pages    []string `xml:"url>loc"`
		}
		fetchInto(tb, &text, address, "")
		must(0, xml.Unmarshal(text.Bytes(), &list))
		return append(list.Sitemaps, list.Pages...)
	}
	for _, sitemap := range locations(site + "/sitemap.xml") {
		if strings.Contains(sitemap, kind) {
			for _, page := range locations(sitemap) {
				paths = append(paths, strings.TrimPrefix(page, site))
			}
		}
	}
	return paths
}

func fetchInto(tb testing.TB, w io.Writer, address, key string) int64 {
	tb.Helper()
	request := must(http.NewRequestWithContext(tb.Context(), http.MethodGet, address, nil))
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		tb.Fatalf("%s: %s", address, response.Status)
	}
	return must(io.Copy(w, response.Body))
}

func countCatalog(tb testing.TB, site string) (size struct{ Servers, Tools int }) {
	var text bytes.Buffer
	fetchInto(tb, &text, site+"/api/v1/stats", "")
	must(0, json.Unmarshal(text.Bytes(), &size))
	return size
}

// measureExport reports the most memory that the server holds while it exports the whole catalog.
func measureExport(b *testing.B, database string) {
	in, site, process := serveKept(b, database)
	key := strings.TrimSpace(in.Run("admin", "keys", "create", fmt.Sprint("benchmark-", time.Now().Unix())))
	start := time.Now()
	size := fetchInto(b, io.Discard, site+"/api/v1/export", key)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Cmd.Process.Pid))
	if err != nil {
		b.Skip("peak memory is read from /proc, which this system lacks")
	}
	var peak float64
	must(fmt.Sscan(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), &peak))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(float64(size)/(1<<20), "exported-MiB")
	b.ReportMetric(peak/1024, "peak-MiB")
}
