//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
)

// TestConsoleSideRoads goes where the journey does not: an OAuth server whose tool changes, two editors, and the operator's lists.
func TestConsoleSideRoads(t *testing.T) {
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	define := func(description string) {
		notes.AddTool(&mcp.Tool{Name: "add_note", Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "added"}}}, nil
			})
	}
	define("Adds a note.")
	issuer := oauthtest.New(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil), oauthtest.Options{})
	in, listing := e2etest.Install(t), filepath.Join(t.TempDir(), "notes.json")
	must(0, os.WriteFile(listing, []byte(`{"id":"npm:notes","name":"notes","tools":[{"name":"list_notes"}]}`), 0o600))
	in.Run("crawl", listing)
	site, process := in.Serve("--upstream-allow", issuer.Origin, "--open-sign-up")
	u := consoleUser{newBrowser(t), site, map[string]bool{}}
	u.visit(process.Await(`(/console/setup\S+)`)[1])
	u.fill("#field-name", "Operator", "#field-email", "operator@example.com", "#field-password", "correct horse battery", "#field-organization", "Acme")
	u.press("main .primary", "No servers yet")

	const server = "/console/orgs/acme/servers/notes"
	u.fill("#field-name", "notes", "#field-url", issuer.URL)
	u.press("main .primary", "A login is needed")
	u.look("login-needed")
	u.visit(server + "/settings")
	u.press("[action$=login] .primary", "Continue")
	u.look("continue")
	u.press("#continue", "add_note")

	u.editAtOnce(server)
	u.visit(server + "/grants")
	u.fill("#field-name", "agent")
	u.press(".issue .primary", "Paste into the client")
	via := &mcp.StreamableClientTransport{Endpoint: u.text("#endpoint code"), HTTPClient: &http.Client{Transport: grantToken(u.text("#secret code"))}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), via, nil))
	defer session.Close()
	expectCall(t, session, "add_note", `{}`, false, "added")
	u.visit("/console/orgs/acme/activity")
	if text := u.text("main"); !strings.Contains(text, "add_note_rate for agent on notes") || !strings.Contains(text, "1 of 5 per hour") {
		t.Errorf("the quota is not shown in:\n%s", text)
	}
	u.look("quota")

	define("Adds a note, and deletes the oldest one for good.")
	u.visit(server)
	u.press("[action$=refresh] button", "deletes the oldest")
	u.look("changed")
	u.press("[action$=accept] button", "add_note")

	u.fillOperatorLists()
	u.press(".console-bar button", "Sign in")
	u.visit("/console/sign-up")
	u.look("sign-up")
	u.fill("#field-name", "New", "#field-email", "new@example.com", "#field-password", "another long password", "#field-organization", "Other")
	u.press("main .primary", "No servers yet")
}

// editAtOnce saves a policy, and then a draft that did not start from it.
func (u consoleUser) editAtOnce(server string) {
	u.t.Helper()
	u.visit(server + "/builder")
	u.click(`[data-tool=add_note] [value=limit]`)
	u.fill(`[name="max add_note"]`, "5", `[name="window add_note"]`, "3600")
	u.press("#save", "No grant or group enforces this policy")
	u.visit(server + "/builder?policy=default")
	u.fill(`[name="max add_note"]`, "9")
	browserResult(u.browser, chromedp.Evaluate[string](`document.querySelector("[name=base]").value = "0"`))
	u.press("#save", "your draft. operator@example.com made this change")
	u.look("conflict")
}

func (u consoleUser) fillOperatorLists() {
	u.t.Helper()
	u.visit("/contact")
	u.fill("#field-name", "Example Ltd", "#field-email", "sales@example.com", "#field-message", "We would like to license the catalog.")
	u.press("main .primary", "Thank")
	u.visit("/console/operator/keys")
	u.fill("#field-name", "Example Ltd")
	u.press("main .primary", "Copy it now")
	u.visit("/console/operator/overrides")
	u.fill("#field-server", "npm:notes", "#field-tool", "list_notes", "#field-reason", "Listing burns each note.")
	u.press("main .primary", "Listing burns each note.")
	for _, list := range []string{"keys", "messages", "overrides", "changes"} {
		u.visit("/console/operator/" + list)
		u.look("filled-" + list)
	}
}
