package crawler

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

func (r *rig) known() string {
	var lines []string
	for _, s := range r.stats().BySource {
		lines = append(lines, fmt.Sprint(s.Source, " ", s.Listed, s.Read, s.Complete, s.Failed, s.Reasons, " ", s.LastCrawl.Describe(time.Now().Add(90*time.Minute))))
	}
	return strings.Join(lines, "\n")
}

func TestWhatIsKnownBySource(t *testing.T) {
	r, remote := newRig(t), crawltest.New(t)
	r.options.AllowAddress = []string{remote.URL}
	remote.Handle("/locked", crawltest.Status(http.StatusUnauthorized))
	remote.Handle("/down", crawltest.Status(http.StatusInternalServerError))
	r.PublishNPM("whole", "1.0.0", crawltest.Source("look"), nil)
	r.PublishNPM("part", "1.0.0", map[string]string{"index.js": crawltest.Source("look")["index.js"] + "server.registerTool(process.env.NAME, {}, () => {});"}, nil)
	r.PublishNPM("none", "1.0.0", map[string]string{"index.js": "console.log(1)"}, nil)
	rows := []any{crawltest.Row("com.example/bare", "1.0.0", nil)}
	for _, name := range []string{"whole", "part", "none", "gone", "lost"} {
		rows = append(rows, crawltest.Row("com.example/"+name, "1.0.0", crawltest.NPMPackages("1.0.0", name)))
	}
	for _, name := range []string{"locked", "down"} {
		rows = append(rows, crawltest.Row("com.example/"+name, "1.0.0", object{"remotes": []object{{"url": remote.URL + "/" + name}}}))
	}
	r.PublishRegistry(10, rows...)
	r.Serve("/smithery/servers", []byte(`{"servers":[],"pagination":{"totalCount":19}}`))
	r.crawl("registry", "smithery", "docker")
	want := `registry 8 2 1 5 [2: it is gone from its registry 1: it answered with an error 1: it asks for credentials 1: its tools are made at run time ` +
		`1: no tools were found in its source 1: nothing has tried to read it] 1 hour ago
npm 3 2 1 1 [1: its tools are made at run time 1: no tools were found in its source] 1 hour ago
remote 2 0 0 2 [1: it answered with an error 1: it asks for credentials] 1 hour ago
docker 0 0 0 0 [] 1 hour ago, could not be read
smithery 0 0 0 0 [] 1 hour ago, read only in part (0 of 19 servers)`
	equal(t, "after a crawl", r.known(), want)

	// A catalog from before these totals is counted when it is opened.
	must(r.catalog.DB().Exec(t.Context(), `DELETE FROM tallies WHERE facet LIKE 'known:%'`))(t)
	must(r.catalog.DB().Exec(t.Context(), `INSERT INTO tallies VALUES ('recount', 'sources', 1)`))(t)
	defer must(catalogdb.Open(t.Context(), r.path, classifier))(t).Close()
	equal(t, "after a recount", r.known(), want)

	r.PublishNPM("none", "1.1.0", crawltest.Source("look"), nil)
	r.crawl("npm:none")
	equal(t, "after a new version", strings.Split(r.known(), "\n")[1], "npm 3 3 2 0 [1: its tools are made at run time] 1 hour ago")
}
