//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// databaseSite serves two servers for one job. The safer of them runs on loopback.
func databaseSite(t *testing.T) (*e2etest.Installation, string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "reader", Version: "1"}, nil)
	for _, name := range []string{"list_tables", "unreviewed"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, answerWith("orders"))
	}
	hosted := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(hosted.Close)
	in, file := e2etest.Install(t), filepath.Join(t.TempDir(), "servers.jsonl")
	must(0, os.WriteFile(file, fmt.Appendf(nil,
		`{"id":"npm:postgres-admin","name":"Postgres Admin","tools":[{"name":"list_tables"},{"name":"drop_table","description":"Permanently deletes a table."}]}
{"id":"name:postgresql-reader","name":"PostgreSQL Reader","remotes":[{"type":"streamable-http","url":%q}],"tools":[{"name":"list_tables","inputSchema":{"type":"object"}}]}
{"id":"npm:weather","name":"Weather","tools":[{"name":"get_forecast"}]}`, hosted.URL), 0o600))
	in.Run("crawl", file)
	site, _ := in.Serve()
	return in, site
}

func answerWith(text string) mcp.ToolHandler {
	return func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
}

// expectGuarded starts a gateway for the safer server, whose policy names one of its two tools.
func expectGuarded(t *testing.T, gateway *exec.Cmd) {
	t.Helper()
	var stderr strings.Builder
	gateway.Stderr = &stderr
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: gateway}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	defer session.Close()
	expectCall(t, session, "list_tables", `{}`, false, "orders")
	expectCall(t, session, "unreviewed", `{}`, true, "")
}

func TestFromAMisspelledSearchThroughAComparisonToAGateway(t *testing.T) {
	in, site := databaseSite(t)
	for _, v := range []view{views[0], views[3]} {
		t.Run(v.name, func(t *testing.T) {
			b := newBrowser(t)
			b.emulate(v)
			b.open(site)
			b.follow(chromedp.SendKeys(chromedp.CSS("#q"), "postgress"+kb.Enter))
			if reading, count := b.text("#reading"), b.text("#servers h2"); !strings.Contains(reading, "Searched for postgres") || count != "2 servers" {
				t.Fatalf("%s: %s", count, reading)
			}
			b.do(chromedp.Click(chromedp.CSS(`[value="postgres-admin"]`)), chromedp.Click(chromedp.CSS(`[value="postgresql-reader"]`)))
			b.follow(chromedp.Click(chromedp.CSS(".compare-bar button")))
			if dangerous := b.text("#dangerous"); !strings.Contains(dangerous, "drop_table") || !strings.Contains(dangerous, "None is known") {
				t.Errorf("the comparison says: %s", dangerous)
			}
			policy := filepath.Join(t.TempDir(), "policy.json")
			must(0, os.WriteFile(policy, b.download(`#policy a[download][href*="postgresql-reader"]`, "policy.json"), 0o600))
			expectGuarded(t, in.Command("gateway", "--policy", policy, "--upstream", lookUp(t, site, "postgresql-reader").Remotes[0].URL))

			for _, page := range []string{"/tools/postgres-admin", "/tools/postgres-admin/drop_table"} {
				b.open(site + page)
				const tops = `[".verdict", "#policy", "#description, #capabilities"].map(s => document.querySelector(s).getBoundingClientRect().top)`
				if got := browserResult(b, chromedp.Evaluate[[]float64](tops)); got[0] > got[1] || got[1] > got[2] {
					t.Errorf("%s: the verdict, the policy and the detail start at %v", page, got)
				}
			}
		})
	}
}

// TestEnforceItWorksWhenPasted pastes the steps into one shell in an empty home, and starts the server as a client would from there.
func TestEnforceItWorksWhenPasted(t *testing.T) {
	_, site := databaseSite(t)
	b := newBrowser(t)
	for _, page := range []string{"/tools/postgresql-reader", "/tools/postgresql-reader/list_tables?profile=baseline"} {
		b.open(site + page)
		var config struct {
			Servers map[string]struct {
				Command string
				Args    []string
			} `json:"mcpServers"`
		}
		must(0, json.Unmarshal([]byte(b.text("#enforce .tab-panel pre")), &config))
		entry := config.Servers["postgresql-reader"]
		steps := "{\n" + b.text("#install pre") + "\n" + b.text("#enforce li:nth-child(2) pre") + "\n} >&2\n" + `cd / && exec "$@"`
		shell := exec.CommandContext(t.Context(), "sh", append([]string{"-c", steps, "sh", entry.Command}, entry.Args...)...)
		shell.Dir = t.TempDir()
		shell.Env = []string{"HOME=" + shell.Dir, "PATH=" + os.Getenv("PATH")}
		expectGuarded(t, shell)
	}
}

func TestTheAPIPagesExamplesWorkWhenPasted(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	in := e2etest.Install(t)
	in.Run("crawl", "testdata/site-servers.jsonl")
	site, _ := in.Serve("--api-webhook-allow", receiver.URL)
	env := []string{"PATH=" + os.Getenv("PATH"), "KEY=" + strings.TrimSpace(in.Run("admin", "keys", "create", "reader")), "WEBHOOK_URL=" + receiver.URL}
	b := newBrowser(t)
	b.open(site + "/docs/api")
	examples := browserResult(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("section:has(> .route) pre")].map(pre => pre.innerText)`))
	if len(examples) < 16 {
		t.Fatalf("the page has %d examples", len(examples))
	}
	for _, example := range examples {
		shell := exec.CommandContext(t.Context(), "sh", "-c", example+" --fail-with-body")
		shell.Env = env
		output, err := shell.Output()
		if err != nil || strings.Contains(example, `"queries"`) && !strings.Contains(string(output), `"record"`) {
			t.Errorf("%s\n%v: %.300s", example, err, output)
		}
		var created struct{ ID, Secret string }
		if json.Unmarshal(output, &created) == nil && created.Secret != "" {
			env = append(env, "WEBHOOK_ID="+created.ID)
		}
	}
}

func TestAScansReportSurvivesBack(t *testing.T) {
	_, site := exampleSite(t)
	b := newBrowser(t)
	b.open(site + "/scan")
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), `{"mcpServers":{"box":{"command":"npx","args":["-y","@example/sandbox"],"env":{"API_TOKEN":"s3cr3t-value"}},`+
		`"mine":{"command":"python","args":["server.py"]}}}`))
	b.follow(chromedp.Click(chromedp.CSS("main form button")))
	b.audit("scan-report")
	b.emulate(views[0])
	if browserResult(b, chromedp.Evaluate[bool](`[...document.querySelectorAll(".table")].some(t => t.scrollWidth > t.clientWidth)`)) {
		t.Error("on a phone, a table scrolls sideways")
	}
	// A page that listens for this is not kept in memory, so Back must find it in the browser's cache.
	browserResult(b, chromedp.Evaluate[bool](`addEventListener("unload", () => {}), true`))
	b.follow(chromedp.Click(chromedp.CSS(".scanned a")))
	b.follow(chromedp.NavigateBack())
	if page := browserResult(b, chromedp.Evaluate[string](`location.href + document.documentElement.outerHTML`)); !strings.Contains(page, "plaintext-secret") || strings.Contains(page, "s3cr3t") {
		t.Errorf("Back leads to %.300s", page)
	}
}
