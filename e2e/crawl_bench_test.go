//go:build e2e && linux

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

const toolsPerServer = 10

// BenchmarkCrawl runs the real binary against a registry on loopback. Every server takes the
// whole path: a registry row, npm metadata, a tarball and its checksum, static extraction, an
// OSV lookup, classification, storage and the search index. No two tools are the same, so none
// is assessed from memory. CPU time and memory are the crawler's; the registry shares its cores.
func BenchmarkCrawl(b *testing.B) {
	full, err := strconv.Atoi(cmp.Or(os.Getenv("CRAWL_SERVERS"), "1000"))
	if err != nil {
		b.Fatal(err)
	}
	e2etest.Binary(b)
	for _, servers := range []int{full / 10, full} {
		b.Run(fmt.Sprint(servers, "-servers"), func(b *testing.B) {
			web := httptest.NewServer(ecosystem(servers))
			defer web.Close()
			urls := crawltest.URLs(web.URL)
			for b.Loop() {
				cmd := e2etest.Install(b).Command("crawl", "--json", "registry="+urls.Registry, "--npm-registry", urls.NPM, "--osv-url", urls.OSV)
				out, err := cmd.Output()
				var stored struct{ Servers, Tools, Problems int }
				if err != nil || json.Unmarshal(out, &stored) != nil || stored.Servers != servers || stored.Tools != servers*toolsPerServer || stored.Problems > 0 {
					b.Fatalf("%v: %s", err, out)
				}
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "wall-s")
		})
	}
}

// ecosystem makes up each page and package when it is asked for.
func ecosystem(servers int) http.Handler {
	name := func(i int) string { return fmt.Sprintf("%s-mcp-%d", nouns[i%len(nouns)], i) }
	entry := func(i int) string { return fmt.Sprintf("io.github.author%d/%s", i, name(i)) }
	number := func(r *http.Request) int {
		i, _ := strconv.Atoi(r.PathValue("name")[strings.LastIndex(r.PathValue("name"), "-")+1:])
		return i
	}
	repository := func(i int) crawltest.Object {
		return crawltest.Object{"url": fmt.Sprintf("https://github.com/author%d/%s", i, name(i))}
	}
	mux := http.NewServeMux()
	serve := func(pattern string, body func(*http.Request) []byte) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(body(r)) })
	}
	serve("GET /v0.1/servers", func(r *http.Request) []byte {
		return crawltest.RegistryPage(r, 100, servers, func(i int) any {
			server := crawltest.NPMPackages("1.0.0", name(i))
			server["repository"] = repository(i)
			return crawltest.Row(entry(i), "1.0.0", server)
		})
	})
	serve("GET /npm/{name}/latest", func(r *http.Request) []byte {
		i := number(r)
		manifest := crawltest.Manifest("http://"+r.Host+"/npm", name(i), "1.0.0", madeUpPackage(i, name(i)))
		manifest["mcpName"], manifest["repository"] = entry(i), repository(i)
		return crawltest.JSON(manifest)
	})
	serve("GET /npm/{name}/-/{file}", func(r *http.Request) []byte { return madeUpPackage(number(r), r.PathValue("name")) })
	serve("POST /osv/v1/query", func(*http.Request) []byte { return []byte("{}") })
	return mux
}

var (
	verbs      = strings.Fields("get list search create update delete run send export refund")
	nouns      = strings.Fields("invoice ticket note file message table branch user order job report photo event contact host")
	parameters = strings.Fields("id query path url command amount recipient limit title status")
)

func madeUpPackage(i int, name string) []byte {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	var code strings.Builder
	code.WriteString(crawltest.Preamble)
	for _, verb := range verbs[:toolsPerServer] {
		noun, p := nouns[random.IntN(len(nouns))], random.Perm(len(parameters))
		fmt.Fprintf(&code, `server.registerTool("%[1]s_%[2]s", {
  description: "Use this to %[1]s a %[2]s in the workspace of %[3]s. It returns the %[2]s with its owner and the time of its last change.",
  inputSchema: { %[4]s: z.string().describe("The %[4]s of the %[2]s"), %[5]s: z.string().optional().describe("An optional %[5]s") },
}, async () => ({ content: [] }));
`, verb, noun, name, parameters[p[0]], parameters[p[1]])
	}
	return crawltest.Tarball(map[string]string{
		"package.json": fmt.Sprintf(`{"name":%q,"version":"1.0.0","bin":"index.js"}`, name),
		"README.md":    "# " + name + "\n\nAn MCP server.\n",
		"index.js":     code.String(),
	})
}
