//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// TestGroupsFromARealProvider uses oidc-provider, which gives the address and the groups only through UserInfo.
func TestGroupsFromARealProvider(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	for name, description := range map[string]string{"list_notes": "Lists the notes.", "delete_notes": "Deletes notes for good."} {
		server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	defer upstream.Close()
	directory := filepath.Join(t.TempDir(), "directory.json")
	provider := e2etest.Start(t, exec.Command("node", "testdata/openid-provider.mjs", e2etest.NPM(t, "oidc-provider@8.8.1"), directory))
	site, process := e2etest.Install(t).Serve("--upstream-allow", upstream.URL, "--oidc-issuer", provider.Await(`issuer (\S+)\n`)[1],
		"--oidc-client-id", "console", "--oidc-client-secret", "the console's secret", "--oidc-groups-for", "acme", "--oidc-groups-claim", "teams")
	admin, ann := consoleUser{newBrowser(t), site, map[string]bool{}}, consoleUser{newBrowser(t), site, map[string]bool{}}
	describeAnn := func(claims string) {
		ann.check(os.WriteFile(directory, []byte(`{"site":"`+site+`","people":{"ann":{`+claims+`}}}`), 0o600))
	}
	const address = `"email":"ann@example.com","email_verified":true,"name":"Ann Lee",`

	admin.visit(process.Await(`(/console/setup\S+)`)[1])
	admin.fill("#field-name", "Operator", "#field-email", "operator@example.com", "#field-password", "correct horse battery", "#field-organization", "Acme")
	admin.press("main .primary", "No servers yet")
	admin.fill("#field-name", "notes", "#field-url", upstream.URL)
	admin.press("main .primary", "list_notes")
	admin.visit("/console/orgs/acme/servers/notes/builder")
	admin.press("#save", "No grant or group enforces this policy")
	for _, g := range []struct{ name, terms, shown string }{{"contractors", "notes/", "no access"}, {"staff", "notes/default", "enforcing default"}} {
		admin.visit("/console/orgs/acme/groups")
		admin.fill("#field-name", g.name, "#field-provider_group", strings.ToUpper(g.name))
		admin.click("[name=admits]")
		admin.press("main .primary", "This group has no servers yet")
		admin.fill("#field-server", g.terms)
		admin.press(".assign .primary", g.shown)
	}

	describeAnn(address + `"teams":["VISITORS"]`)
	ann.visit("/console/sign-in")
	ann.press(`a[href^="/console/sso"]`, "Account")
	ann.fill("#account", "ann")
	ann.press("main button", "You have no account here")
	signIn := func(claims, want string) {
		t.Helper()
		describeAnn(claims)
		ann.visit("/console/sso?next=/console/orgs/acme/members/ann@example.com")
		if text := ann.text("main"); !strings.Contains(text, want) {
			t.Fatalf("with %s, want %q in:\n%s", claims, want, text)
		}
	}
	signIn(address+`"teams":["STAFF"]`, "delete_notes")
	ann.look("person")
	signIn(`"teams":["STAFF","CONTRACTORS"]`, "It comes before staff (policy default).")

	admin.visit("/console/orgs/acme/groups")
	admin.look("groups")
	admin.press(`[data-group=staff] button`, "1. staff")
	admin.press(`[data-group=staff] a`, "ann@example.com")
	admin.look("group")
	signIn(`"teams":["STAFF","CONTRACTORS"]`, "It comes before contractors (no access).")

	admin.visit("/console/orgs/acme/members")
	admin.press(`form[action$="/remove"] button`, "operator@example.com")
	ann.visit("/console/sso?next=/console/account")
	if text := browserResult(ann.browser, chromedp.Evaluate[string](`document.body.innerText`)); !strings.Contains(text, "You are in no organization") {
		t.Errorf("after the removal, signing in gives:\n%s", text)
	}
}
