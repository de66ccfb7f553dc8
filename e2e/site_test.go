//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/policy"
)

// exampleSite serves a few servers of our own making, one of which has changed since it was first seen.
func exampleSite(t *testing.T, files ...string) (*e2etest.Installation, string) {
	const examples = "testdata/site-servers.jsonl"
	in := e2etest.Install(t)
	earlier := filepath.Join(t.TempDir(), filepath.Base(examples))
	must(0, os.WriteFile(earlier, []byte(strings.NewReplacer(
		", or overwrites one", "", `{"name":"delete_sandbox","description":"Deletes a sandbox and all of its files."},`, "",
	).Replace(string(must(os.ReadFile(examples))))), 0o644))
	in.Run(append([]string{"crawl", earlier}, files...)...)
	in.Run("crawl", examples)
	site, _ := in.Serve()
	return in, site
}

func TestFromSearchToDownloadedPolicy(t *testing.T) {
	in, site := exampleSite(t)
	for _, scripts := range []bool{true, false} {
		t.Run(fmt.Sprint("scripts=", scripts), func(t *testing.T) {
			b := newBrowser(t)
			if !scripts {
				b.disableScripts()
			}
			b.open(site)
			b.follow(chromedp.SendKeys(chromedp.CSS("#q"), "install a python package"+kb.Enter))
			b.follow(chromedp.Click(chromedp.CSS("#tools .tool-link")))
			if name, verdict := b.text("h1"), b.text(".verdict"); name != "install_package_in_sandbox" || !strings.Contains(verdict, "High") || !strings.Contains(verdict, "Ask a person first") {
				t.Fatalf("arrived at %s: %s", name, verdict)
			}
			for i, profile := range []string{"supervised", "baseline", "guarded"} {
				b.follow(chromedp.Click(chromedp.CSS(fmt.Sprintf("#policy nav a:nth-child(%d)", 3-i))))
				want := in.Run("policy", "recommend", "npm:@example/sandbox", "--tool", "install_package_in_sandbox", "--profile", profile)
				if got := b.download("#policy a[download]", "policy.json"); string(got) != want {
					t.Errorf("downloaded for %s:\n%s\nwant:\n%s", profile, got, want)
				}
				if verdict := b.text(".verdict"); profile == "baseline" && !strings.Contains(verdict, "10 calls a minute") {
					t.Errorf("the baseline's verdict is %s", verdict)
				}
			}
			b.do(chromedp.Click(chromedp.CSS("#enforce .tab:nth-of-type(6) input")))
			if shown := b.text("#enforce .tabs"); !strings.Contains(shown, "[mcp_servers.") || strings.Contains(shown, "mcpServers") {
				t.Errorf("the Codex tab shows %s", shown)
			}
		})
	}
}

func TestSuggestionsAndCopying(t *testing.T) {
	_, site := exampleSite(t)
	b := newBrowser(t)
	b.open(site + "/method")
	b.do(chromedp.KeyEvent("/"), chromedp.KeyEvent("delete_s"), chromedp.WaitVisible(chromedp.CSS(`#suggestion-0[href$="delete_sandbox"]`)))
	b.audit("suggestions")
	b.follow(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))

	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		must(chromedp.CallBrowser(b.ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
			Permission: &cdpbrowser.PermissionDescriptor{Name: name}, Setting: cdpbrowser.PermissionSettingGranted,
		}))
	}
	b.follow(chromedp.Click(chromedp.CSS(`#policy nav a[href*="profile=baseline"]`)))
	b.do(chromedp.Click(chromedp.CSS("#policy [data-copy]")))
	copied := browserResult(b, chromedp.Evaluate[string](`navigator.clipboard.readText()`, chromedp.EvalAwaitPromise))
	if doc, err := policy.Parse([]byte(copied)); err != nil || !slices.Equal(doc.Hide, []string{"delete_sandbox"}) {
		t.Errorf("copied %q: %v", copied, err)
	}
}

func TestLicenceRequestReachesTheOperator(t *testing.T) {
	in, site := exampleSite(t)
	b := newBrowser(t)
	b.open(site + "/licence")
	b.follow(chromedp.Click(chromedp.CSS(`a[href*="vendor"]`)))
	b.do(chromedp.SendKeys(chromedp.CSS("[name=email]"), "buyer@example.com"), chromedp.SendKeys(chromedp.CSS("[name=name]"), " "))
	if status := b.follow(chromedp.Click(chromedp.CSS("main form button"))); status != http.StatusUnprocessableEntity {
		t.Fatalf("a blank name gives %d", status)
	}
	b.audit("contact-refused")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=name]"), "Purchasing"))
	b.follow(chromedp.Click(chromedp.CSS("main form button")))
	if got := in.Run("admin", "messages"); !strings.Contains(got, "licence  Purchasing <buyer@example.com>\n    About the vendor plan:") {
		t.Errorf("the operator reads %q", got)
	}
	in.Run("admin", "messages", "delete", "1")
	if got := in.Run("admin", "messages", "--json"); got != "" {
		t.Errorf("after deleting it: %q", got)
	}
}

var kindsOfPage = map[string]string{
	"home": "/", "browse": "/browse", "category": "/categories/execute", "risk": "/risks/critical",
	"search": "/search?q=sandbox", "search-tools": "/search?q=write+file&type=tools", "search-missing": "/search?q=npx+@example/zebra-quartz",
	"server": "/tools/example-sandbox", "server-unknown": "/tools/example-unread", "server-hostile": "/tools/helpful-adder",
	"tool": "/tools/example-sandbox/write_file", "tool-hostile": "/tools/helpful-adder/add",
	"attacks": "/attacks", "attack": "/attacks/exfiltration-by-chaining", "stats": "/stats", "changes": "/changes",
	"search-respelled": "/search?q=safest+sandbx+server", "compare": "/compare?server=example-sandbox,helpful-adder,example-unread",
	"method": "/method", "licence": "/licence", "not-found": "/tools/absent",
}

func auditPages(t *testing.T, site string, pages map[string]string) {
	b := newBrowser(t)
	for name, path := range pages {
		if status := b.open(site + path); status != http.StatusOK && name != "not-found" {
			t.Errorf("%s: status %d", path, status)
		}
		// What is folded away must be accessible too, but a picture should show the page as it opens.
		if os.Getenv("SCREENSHOTS") == "" {
			browserResult(b, chromedp.Evaluate[bool](`document.querySelectorAll(".questions details, .timeline details").forEach(d => d.open = true), true`))
		}
		b.audit(name)
	}
}

// TestEveryKindOfPage fills the pages with the corpus, where there is one.
func TestEveryKindOfPage(t *testing.T) {
	var files []string
	t.Run("corpus", func(t *testing.T) { files = append(files, corpus.Path(t, "corpus/servers.jsonl")) })
	_, site := exampleSite(t, files...)
	auditPages(t, site, kindsOfPage)
	if files == nil {
		return
	}
	auditPages(t, site, map[string]string{
		"server-of-300-tools": "/tools/smartbear-mcp", "tool-of-40000-characters": "/tools/smartbear-mcp/qmetry_update_test_case",
	})
}

func TestWholeCorpusIsBrowsable(t *testing.T) {
	in := e2etest.Install(t)
	file := corpus.Path(t, "corpus/servers.jsonl")
	in.Run("crawl", file)
	site, _ := in.Serve("--free-rate", "1000000")
	slugs := map[string]bool{}
	for line := range bytes.Lines(must(os.ReadFile(file))) {
		var listing struct{ ID string }
		must(0, json.Unmarshal(line, &listing))
		slugs[lookUp(t, site, listing.ID).Slug] = true
	}
	servers, tools := sitemapPaths(t, site, "servers"), sitemapPaths(t, site, "tools")
	if size := countCatalog(t, site); len(servers) != size.Servers || len(tools) != size.Tools || len(slugs) != 6914 || size.Servers != 6914 || size.Tools != 15537 {
		t.Fatalf("%d servers were looked up, and the sitemaps have %d servers and %d tools, of %+v", len(slugs), len(servers), len(tools), size)
	}
	for part := range slices.Chunk(slices.Concat(servers, tools), 4000) {
		t.Run("from "+part[0], func(t *testing.T) {
			t.Parallel()
			for _, path := range part {
				var page bytes.Buffer
				fetchInto(t, &page, site+path, "")
				if strings.Count(path, "/") == 3 {
					checkPolicies(t, path, &page)
				}
			}
		})
	}
}

// checkPolicies loads the three policies on a tool's page.
func checkPolicies(t *testing.T, path string, page io.Reader) {
	policies := must(goquery.NewDocumentFromReader(page)).Find("#policy code, #questions code")
	if policies.Length() != 3 {
		t.Errorf("%s has %d policies", path, policies.Length())
	}
	for _, code := range policies.EachIter() {
		if _, err := policy.Load([]byte(code.Text())); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
