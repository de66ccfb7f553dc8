//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const notesPage = "/console/orgs/acme/servers/notes"

// TestConsoleKeepsWork does what people do by accident: they click twice, reload, leave, and type while the page changes.
func TestConsoleKeepsWork(t *testing.T) {
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	for _, name := range []string{"add_note", "list_notes", "delete_every_note_in_the_workspace_for_good"} {
		notes.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"number"}}}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
			})
	}
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil))
	t.Cleanup(func() { upstream.CloseClientConnections(); upstream.Close() })
	site, process := e2etest.Install(t).Serve("--upstream-allow", upstream.URL)
	u := consoleUser{newBrowser(t), site, map[string]bool{}}
	must(chromedp.Call(u.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kathmandu"}))
	u.visit(process.Await(`(/console/setup\S+)`)[1])
	u.fill("#field-name", "Operator", "#field-email", "operator@example.com", "#field-password", "correct horse battery", "#field-organization", "Acme")
	u.press("main .primary", "No servers yet")
	u.fill("#field-name", "notes", "#field-url", upstream.URL)
	u.press("main .primary", "add_note")

	u.leaveTheBuilder()
	endpoint, token := u.clickTwiceAndReload()
	via := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: grantToken(token)}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), via, nil))
	defer session.Close()
	expectCall(t, session, "list_notes", `{}`, false, "done")
	expectCall(t, session, "list_notes", `{}`, true, "limit")
	u.typeInTheInbox(session)
	u.readTheLog()
	for _, path := range []string{notesPage, notesPage + "/policies", "/console/orgs/acme/log", "/console/orgs/acme/changes", "/console/orgs/acme/members"} {
		u.visit(path)
		u.look("work-" + path[strings.LastIndex(path, "/")+1:])
		u.emulate(views[0])
		u.expect(`[...document.querySelectorAll(".table")].map((t) => t.scrollWidth - t.clientWidth).join()`, "0")
	}
}

func (u consoleUser) value(script string) string {
	u.t.Helper()
	return browserResult(u.browser, chromedp.Evaluate[string]("String("+script+")"))
}

func (u consoleUser) expect(script, want string) {
	u.t.Helper()
	if got := u.value(script); got != want {
		u.t.Errorf("%s is %q, want %q", script, got, want)
	}
}

func (u consoleUser) until(script string) {
	u.t.Helper()
	wait.Until(u.t, script, func() bool { return u.value("!!("+script+")") == "true" })
}

func (u consoleUser) typeInto(selector, text string) {
	u.t.Helper()
	u.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (u consoleUser) leaveTheBuilder() {
	const mode, restored = `document.querySelector("[data-tool=add_note] :checked").value`, `document.querySelector("#draft-restored:not([hidden])")`
	u.visit(notesPage + "/builder")
	fresh := u.value(mode)
	u.click(`[data-tool=add_note] [value=hide]`)
	u.visit(notesPage + "/builder")
	u.until(restored)
	u.expect(mode, "hide")
	u.look("work-draft")
	u.press("#draft-restored [data-discard]", "New policy")
	u.expect(mode+" + !"+restored, fresh+"true")

	// Neither a change that the server has seen nor a half-filled rule is lost.
	u.click(`[data-tool=add_note] [value=approve]`)
	u.press(`[data-tool=add_note] > button`, "Add rule")
	u.typeInto("[name=rule_value]", "12")
	u.typeInto("[name=note]", "Ask first")
	u.press(`.console-bar [href$="/log"]`, "No calls match")
	u.visit(notesPage + "/builder")
	u.until(restored)
	u.expect(mode+` + [...document.querySelectorAll("[name=rule_value], [name=note]")].map((e) => e.value)`, "approve12,Ask first")

	u.click(`[data-tool=list_notes] [value=limit]`)
	u.fill("[name=rule_value]", "", `[name="max list_notes"]`, "1")
	u.press("#save", "Ask first")
	u.expect("localStorage.length", "0")

	// A request from the catalog is not hidden behind a draft, which is offered instead.
	u.visit(notesPage + "/builder")
	u.click(`[data-tool=add_note] [value=deny]`)
	u.visit(notesPage + "/builder?limit=list_notes")
	u.expect(mode, "approve")
	u.click("#draft-offered [data-resume]")
	u.until(restored)
	u.expect(mode, "deny")
}

func (u consoleUser) clickTwiceAndReload() (endpoint, token string) {
	u.visit(notesPage + "/grants")
	u.fill("#field-name", "agent")
	// The first request of a double click arrives, and its answer is never shown.
	browserResult(u.browser, chromedp.Evaluate[bool](`(async (form) => (await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))})).ok)
		(document.querySelector(".issue"))`, chromedp.EvalAwaitPromise))
	u.press(".issue .primary", "Paste into the client")
	endpoint, token = u.text("#endpoint code"), u.text("#secret code")
	u.follow(chromedp.Reload())
	u.expect(`document.querySelector("#secret code").textContent`, token)
	u.look("work-issued")
	shown := u.value("location.href")
	u.press("#done", "Issue a grant")
	u.expect(`document.querySelectorAll("[data-grant]").length`, "1")
	if status := u.open(shown); status != http.StatusGone || strings.Contains(u.text("main"), token) {
		u.t.Errorf("after Done, the token's page has status %d: %s", status, u.text("main"))
	}

	u.visit("/console/orgs/acme/members")
	u.fill("#field-email", "a.colleague.with.a.long.address@subsidiary.example.com")
	u.follow(chromedp.DoubleClick(chromedp.CSS("main .primary")))
	link := u.text("#secret code")
	u.follow(chromedp.Reload())
	u.expect(`document.querySelector("#secret code").textContent`, link)
	u.press("#done", "Invited until")
	u.expect(`document.querySelectorAll("[action$=revoke]").length`, "1")
	return endpoint, token
}

func (u consoleUser) typeInTheInbox(session *mcp.ClientSession) {
	const cards, typed = `document.querySelectorAll(".approval:not(.ended)").length`, `document.activeElement.value`
	ask := func(n, waiting int) (withdraw context.CancelFunc) {
		ctx, withdraw := context.WithCancel(u.t.Context())
		go func() {
			_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "add_note", Arguments: map[string]int{"n": n}}) // the log shows what came of it
		}()
		u.until(fmt.Sprint(cards, "===", waiting))
		return withdraw
	}
	u.visit("/console/orgs/acme/approvals")
	first, second := ask(1, 1), ask(2, 2)
	u.typeInto(".approval:last-child [name=note]", "Not ")
	first()
	u.until(cards + "=== 1")
	u.do(chromedp.KeyEvent("today"))
	u.expect(typed, "Not today")

	second()
	u.until(cards + "=== 0")
	u.expect(typed, "Not today")
	defer ask(2, 1)() // the agent tries again
	u.expect(typed+` + document.querySelectorAll(".approval").length`, "Not today1")

	u.press("[action$=approvers] button", "Someone else has to approve")
	u.expect(`document.querySelector(".approval [name=note]").value + document.querySelectorAll("[value=approve]").length`, "Not today0")
	u.look("work-inbox")
	u.press("[value=deny]", "No call is waiting")
}

func (u consoleUser) readTheLog() {
	u.visit("/console/orgs/acme/log")
	u.until(`document.querySelector("tbody")`)
	if text := u.text("main"); !strings.Contains(text, "Not today") || !strings.Contains(text, "Limit 1 of this tool") || strings.Contains(text, "(rule ") || !strings.Contains(text, "Times are in Asia/Kat") {
		u.t.Errorf("the log lacks the note, the rule in words or the time zone:\n%s", text)
	}
	at := must(time.Parse(time.RFC3339, u.value(`document.querySelector("tbody time").dateTime`))).In(time.FixedZone("", (5*60+45)*60))
	u.expect(`document.querySelector("tbody time").textContent`, at.Format("2 Jan 15:04:05"))
	u.expect(`[...document.querySelectorAll("#field-grant option, #field-tool option")].map((o) => o.text)`, "Any,agent,Any,add_note,list_notes")
	u.fill("#field-tool", "list_notes", "#field-period", "hour")
	u.press(".filters button", "list_notes")
	u.expect(`document.querySelectorAll("tbody tr").length`, "2")
	u.press(".filters a", "add_note")
}
