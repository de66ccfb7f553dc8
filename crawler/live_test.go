package crawler

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/testenv/crawltest"
)

// reply answers one message as a server with these tools, three to a page.
// The page that holds a tool named FAIL fails, and one named NAMELESS has no name.
func reply(message []byte, tools []string) []byte {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Cursor string }
	}
	if json.Unmarshal(message, &request) != nil || request.ID == nil {
		return nil
	}
	response := object{"jsonrpc": "2.0", "id": request.ID, "error": object{"code": -32601, "message": "cannot open /home/someone/data"}}
	start, _ := strconv.Atoi(request.Params.Cursor)
	page, result := tools[start:min(start+3, len(tools))], object{}
	switch {
	case request.Method == "initialize":
		result = object{"protocolVersion": "2025-06-18", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "Example", "version": "1"}}
	case request.Method == "tools/list" && !strings.Contains(strings.Join(page, " "), "FAIL"):
		var definitions []object
		for _, name := range page {
			definitions = append(definitions, object{"name": strings.TrimPrefix(name, "NAMELESS"), "inputSchema": object{"type": "object"}})
		}
		if result["tools"] = definitions; start+3 < len(tools) {
			result["nextCursor"] = strconv.Itoa(start + 3)
		}
	default:
		return crawltest.JSON(response)
	}
	return crawltest.JSON(object{"jsonrpc": "2.0", "id": request.ID, "result": result})
}

// serveStdio is a local server whose tools are the words of a file. With none, it never answers.
func serveStdio(path string) {
	words, _ := os.ReadFile(path)
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		if out := reply(in.Bytes(), strings.Fields(string(words))); out != nil && len(words) > 0 {
			fmt.Printf("%s\n", out)
		}
	}
	os.Exit(0)
}

func remoteHandler(tools ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		if out := reply(message, tools); out == nil {
			w.WriteHeader(http.StatusAccepted)
		} else {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, "%s", out)
		}
	}
}

func newRemote(t *testing.T, tools ...string) *crawltest.Web {
	w := crawltest.New(t)
	w.Handle("/mcp", remoteHandler(tools...))
	return w
}

func TestFailedPageKeepsTheWholeList(t *testing.T) {
	r := newRig(t)
	r.options.ID = "local:example"
	server := source.Target{Kind: source.Command, Argv: []string{os.Args[0], "as-server", r.write("tools", "a b c d e f g"), "--token=hunter2"}}
	r.expect(r.crawlTargets(server), crawldb.Done, "1 read")
	equal(t, "updates by a second crawl", r.crawlTargets(server).Updates, 0)

	r.write("tools", "a b c FAIL e f g")
	r.expect(r.crawlTargets(server), crawldb.Failed, "1 failed", "broke off after 3 tools")
	got := r.record("local:example")
	equal(t, "record", fmt.Sprint(got.Name, " ", toolNames(got), " ", got.Observed.Method, " ", len(got.Failures)), "Example a b c d e f g live 1")
	for _, c := range r.history("local:example") {
		equal(t, "a tool was removed", c.Kind == catalog.ToolRemoved, false)
	}
	r.conceals(got, "hunter2", "/home/someone", r.dir)

	// An unusable entry must not hide what else has changed.
	r.write("tools", "a b c d e f g NAMELESS wipe_disk")
	r.crawlTargets(server)
	got = r.record("local:example")
	equal(t, "record", fmt.Sprint(toolNames(got), " ", got.Observed.Complete, len(got.Failures)), "a b c d e f g wipe_disk false 0")
}

func TestSilentCommandGetsNoRecord(t *testing.T) {
	r := newRig(t)
	r.options.Timeout = 200 * time.Millisecond
	silent := source.Target{Kind: source.Command, Argv: []string{os.Args[0], "as-server", r.write("tools", "")}}
	r.expect(r.crawlTargets(silent), crawldb.Failed, "1 failed", "crawler.test", "did not answer")
	equal(t, "servers", r.stats().Servers, 0)
}

func TestNamedRemote(t *testing.T) {
	r := newRig(t)
	const token = "s3cr3t0123456789abcdefgh"
	r.Handle("/s/"+token+"/mcp", remoteHandler("search"))
	address := strings.Replace(r.URL, "://", "://me:hunter2@", 1) + "/s/" + token + "/mcp?api_key=swordfish"
	got := r.crawl(address)
	r.expect(got, crawldb.Done, "1 read")
	r.conceals(r.record("Example"), token, "hunter2", "swordfish")
	equal(t, "the run's name", got.Sources, r.URL+"/s/{secret}/mcp")

	r.Handle("/mcp", remoteHandler("search"))
	r.crawl(r.URL + "/mcp")
	r.Handle("/mcp", crawltest.Status(http.StatusUnauthorized))
	r.expect(r.crawl(r.URL+"/mcp"), crawldb.Done, "1 asking for credentials", "needs credentials")
	changes := r.history(r.URL + "/mcp")
	last := changes[len(changes)-1]
	equal(t, "event", fmt.Sprint(last.Kind, " ", last.Before, " ", last.After), "auth-changed none api-key")
	equal(t, "tools", toolNames(r.record(r.URL+"/mcp")), "search")
}

func TestFoundURLsCannotReachPrivateAddresses(t *testing.T) {
	r, private := newRig(t), newRemote(t, "secret_tool")
	remoteAt := func(base string) object {
		return object{"remotes": []object{{"type": "streamable-http", "url": base + "/mcp"}}}
	}
	tarball := crawltest.Tarball(crawltest.Source("a"))
	r.PublishNPM("direct", "1.0.0", nil, object{"dist": object{"tarball": private.URL + "/x.tgz", "shasum": "00"}})
	r.Serve("/npm/redirected/1.0.0", crawltest.JSON(crawltest.Manifest(r.URL+"/npm", "redirected", "1.0.0", tarball)))
	r.Handle("/npm"+crawltest.TarballPath("redirected", "1.0.0"), http.RedirectHandler(private.URL+"/x.tgz", http.StatusFound).ServeHTTP)
	rows := []any{
		crawltest.Row("com.example/remote", "1.0.0", remoteAt(private.URL)),
		crawltest.Row("com.example/registry-itself", "1.0.0", remoteAt(r.URL)),
		crawltest.Row("com.example/direct", "1.0.0", crawltest.NPMPackages("1.0.0", "direct")),
		crawltest.Row("com.example/redirected", "1.0.0", crawltest.NPMPackages("1.0.0", "redirected")),
	}
	r.PublishRegistry(10, rows...)
	r.expect(r.crawl("registry"), crawldb.Done, "2 blocked, 2 failed", "not a public address")
	equal(t, "requests that got through", len(private.Requests(""))+len(r.Requests("/mcp")), 0)

	r.options.AllowAddress, r.options.Full = []string{private.URL}, true
	r.crawl("registry")
	got := r.record("com.example/remote")
	equal(t, "once allowed", fmt.Sprint(got.Name, " ", toolNames(got), " ", got.Auth.Posture), "com.example/remote secret_tool none")

	crawltest.With(rows[0].(object), "status", "deleted")
	r.crawl("registry")
	_, err := r.catalog.Lookup(t.Context(), "com.example/remote")
	equal(t, "its probe goes with a deleted entry", errors.Is(err, db.ErrNotFound), true)
}
