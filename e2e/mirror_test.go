//go:build e2e && linux

package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/index/mirror"
)

func TestMirrorFromAFileAndFromASite(t *testing.T) {
	origin := e2etest.Install(t)
	loadMirror(t, origin, 40, madeUpExport(t, 40))
	loadMirror(t, e2etest.Install(t), 40, offer(origin)...)
}

// BenchmarkMirror loads servers like those of [BenchmarkCrawl] from a file, and then from a site
// that serves them. CPU time and memory are the loader's; the site shares its cores.
func BenchmarkMirror(b *testing.B) {
	servers, err := strconv.Atoi(cmp.Or(os.Getenv("CRAWL_SERVERS"), "1000"))
	if err != nil {
		b.Fatal(err)
	}
	e2etest.Binary(b)
	origin, path := e2etest.Install(b), madeUpExport(b, servers)
	for b.Loop() {
		for _, from := range []string{"file", "site"} {
			in, args := origin, []string{path}
			if from == "site" {
				in, args = e2etest.Install(b), offer(origin)
			}
			began := time.Now()
			used := loadMirror(b, in, servers, args...)
			b.ReportMetric(time.Since(began).Seconds(), from+"-wall-s")
			b.ReportMetric((used.UserTime() + used.SystemTime()).Seconds(), from+"-cpu-s")
			b.ReportMetric(float64(used.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, from+"-peak-MB")
		}
	}
}

// offer serves a catalog, and returns the arguments of a crawl that mirrors it.
func offer(origin *e2etest.Installation) []string {
	key := strings.TrimSpace(origin.Run("admin", "keys", "create", "Example Ltd"))
	address, _ := origin.Serve()
	return []string{"mirror=" + address, "--mirror-key", key}
}

func loadMirror(tb testing.TB, in *e2etest.Installation, servers int, args ...string) *os.ProcessState {
	cmd := in.Command(append([]string{"crawl", "--json"}, args...)...)
	out, err := cmd.Output()
	var stored struct{ Servers, Tools, Problems int }
	if err != nil || json.Unmarshal(out, &stored) != nil || stored.Servers != servers || stored.Tools != servers*toolsPerServer || stored.Problems > 0 {
		tb.Fatalf("%v: %s", err, out)
	}
	return cmd.ProcessState
}

func madeUpExport(tb testing.TB, servers int) string {
	f, err := os.Create(filepath.Join(tb.TempDir(), "export.jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	out := bufio.NewWriter(f)
	enc := json.NewEncoder(out)
	err = enc.Encode(mirror.Header{Format: mirror.Format, Site: "catalog.example", Cursor: "0-000000000000", Time: time.Now()})
	for i := 0; i < servers && err == nil; i++ {
		err = enc.Encode(madeUpCopy(i))
	}
	if err := errors.Join(err, enc.Encode(mirror.End{Records: &servers}), out.Flush(), f.Close()); err != nil {
		tb.Fatal(err)
	}
	return f.Name()
}

func madeUpCopy(i int) mirror.Copy {
	name := fmt.Sprintf("%s-mcp-%d", nouns[i%len(nouns)], i)
	npm, pkg := catalog.Source{Kind: "npm"}, catalog.Package{Registry: "npm", Identifier: name, Version: "1.0.0", Transport: "stdio"}
	c := mirror.Copy{Slug: name, Artifacts: map[string]mirror.Artifact{pkg.Key(): {Tools: true, Described: true}}}
	c.ID, c.Aliases = fmt.Sprintf("registry:io.github.author%d/%s", i, name), []string{pkg.Key()}
	c.Name, c.Description, c.Repository = name, "The "+name+" server.", fmt.Sprintf("https://github.com/author%d/%s", i, name)
	c.Version, c.Versions, c.Packages, c.Sources = "1.0.0", []string{"1.0.0"}, []catalog.Package{pkg}, []catalog.Source{npm, {Kind: "registry"}}
	c.Identity = catalog.Identity{Verified: true, Evidence: []catalog.IdentityNote{
		{Kind: "package-link", Detail: "The package " + pkg.Key() + " and the entry " + c.ID + " name each other.", Source: npm},
	}}
	c.Snapshot = &catalog.Snapshot{Sighting: catalog.Sighting{Version: "1.0.0", Time: time.Now(), Method: catalog.Static, Complete: true, Source: npm}}
	random := rand.New(rand.NewPCG(1, uint64(i)))
	for _, verb := range verbs[:toolsPerServer] {
		p := random.Perm(len(parameters))
		c.Snapshot.Tools = append(c.Snapshot.Tools, catalog.Tool{Raw: fmt.Appendf(nil, `{"name":"%[1]s_%[2]s",`+
			`"description":"Use this to %[1]s a %[2]s in the workspace of %[3]s. It returns the %[2]s with its owner and the time of its last change.",`+
			`"inputSchema":{"type":"object","properties":{"%[4]s":{"type":"string","description":"The %[4]s of the %[2]s"},`+
			`"%[5]s":{"type":"string","description":"An optional %[5]s"}},"required":["%[4]s"]}}`,
			verb, nouns[random.IntN(len(nouns))], name, parameters[p[0]], parameters[p[1]])})
	}
	return c
}
