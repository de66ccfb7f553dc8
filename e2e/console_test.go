//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// A consoleUser is a browser at the console.
type consoleUser struct {
	*browser
	url  string
	seen map[string]bool
}

func (u consoleUser) visit(path string) {
	u.t.Helper()
	if status := u.open(u.url + path); status != http.StatusOK {
		u.t.Fatalf("%s: status %d", path, status)
	}
}

// fill sets the values of the fields that selectors name, given in turn.
func (u consoleUser) fill(pairs ...string) {
	u.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		browserResult(u.browser, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).value = %q`, pairs[i], pairs[i+1])))
	}
}

func (u consoleUser) click(selector string) {
	u.t.Helper()
	u.do(chromedp.Click(chromedp.CSS(selector)))
}

// press clicks what loads a page, agreeing to any question, and expects a text on that page.
func (u consoleUser) press(selector, want string) {
	u.t.Helper()
	browserResult(u.browser, chromedp.Evaluate[bool](`window.left = (window.confirm = () => true)()`))
	u.click(selector)
	var text string
	wait.Until(u.t, "a page loads after "+selector, func() bool {
		ctx, cancel := context.WithTimeout(u.ctx, 10*time.Second)
		// It fails while one page gives way to the next.
		text, _ = chromedp.Run(ctx, chromedp.Evaluate[string](`!window.left && document.readyState === "complete" ? document.querySelector("main").innerText : ""`))
		cancel()
		return text != ""
	})
	if !strings.Contains(text, want) {
		u.t.Fatalf("after %s, want %q in:\n%s", selector, want, text)
	}
}

// look audits a screen, the first time that it is seen.
func (u consoleUser) look(name string) {
	u.t.Helper()
	if !u.seen[name] {
		u.seen[name] = true
		u.audit("console-" + name)
	}
}

// A consoleScript uses the console's JSON routes, which must succeed.
type consoleScript struct {
	t          *testing.T
	url, token string
}

func (c consoleScript) do(method, path string, body []byte) []byte {
	c.t.Helper()
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url+"/api/console"+path, bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+c.token)
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // it is, but the linter does not see through must
	defer response.Body.Close()
	if body = must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s %s: %s: %s", method, path, response.Status, body)
	}
	return body
}

func (c consoleScript) post(path string, pairs ...string) (answer struct {
	Token string
	User  struct{ ID string }
},
) {
	c.t.Helper()
	fields := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i]] = pairs[i+1]
	}
	must(0, json.Unmarshal(c.do(http.MethodPost, path, must(json.Marshal(fields))), &answer))
	return answer
}

type grantToken string

func (g grantToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(g))
	return http.DefaultTransport.RoundTrip(r)
}

func TestConsoleJourney(t *testing.T) {
	everything := officialServer(officialPeers(t), "server-everything")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	server := exec.Command("node", everything[2], "streamableHttp")
	server.Env = append(os.Environ(), fmt.Sprint("PORT=", port))
	started, upstream := e2etest.Start(t, server), fmt.Sprintf("http://127.0.0.1:%d/mcp", port)

	in, listing := e2etest.Install(t), filepath.Join(t.TempDir(), "everything.json")
	if err := os.WriteFile(listing, []byte(`{"id":"npm:everything","name":"everything","tools":[
		{"name":"echo","description":"Echoes back the input.","inputSchema":{"type":"object"}},
		{"name":"get-sum","description":"Returns a sum.","inputSchema":{"type":"object","properties":{"a":{"type":"number"}}}}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	in.Run("crawl", listing)
	site, process := in.Serve("--upstream-allow", upstream)
	u := consoleUser{newBrowser(t), site, map[string]bool{}}
	u.visit(process.Await(`(/console/setup\S+)`)[1])
	u.look("setup")
	u.fill("#field-name", "Operator", "#field-email", "operator@example.com", "#field-password", "correct horse battery", "#field-organization", "Acme")
	u.press("main .primary", "No servers yet")
	started.Await(`listening`)
	u.fill("#field-name", "hosted", "#field-url", upstream)
	u.press("main .primary", "get-sum")
	u.look("server")
	u.press(".journey a[href$=builder]", "New policy")
	u.click(`[data-tool=echo] [value=limit]`)
	token := u.buildPolicyAndGrant("hosted")
	u.enforce(&mcp.StreamableClientTransport{Endpoint: u.text("#endpoint code"), HTTPClient: &http.Client{Transport: grantToken(token)}, MaxRetries: -1}, "hosted")

	u.visit("/tools/everything/echo")
	u.press(`a[href^="/console/limit"]`, "Limit echo")
	u.look("limit")
	u.press("main .primary", "New policy")
	if mode := browserResult(u.browser, chromedp.Evaluate[string](`document.querySelector("[data-tool=echo] [type=radio]:checked").value`)); mode != "limit" {
		t.Errorf("the tool page's button left echo at %q", mode)
	}
	second := u.buildPolicyAndGrant("everything")
	gateway := e2etest.Install(t).Command(append([]string{"gateway", "--console", site, "--console-token", second}, everything...)...)
	u.enforce(&mcp.CommandTransport{Command: gateway}, "everything")

	if id := in.Run(append([]string{"admin", "servers", "add", "acme", "local"}, everything...)...); !strings.Contains(in.Run("admin", "servers", "list", "acme"), strings.TrimSpace(id)) {
		t.Errorf("the local server %s is not listed", id)
	}
	for _, path := range strings.Fields(`orgs/acme/servers orgs/acme/activity orgs/acme/log orgs/acme/changes orgs/acme/servers/hosted/settings
		orgs/acme/servers/hosted/policies orgs/acme/servers/hosted/builder?view=json account operator/keys operator/messages operator/overrides operator/crawls orgs/acme/members`) {
		u.visit("/console/" + path)
		u.look(strings.ReplaceAll(filepath.Base(path), "?view=", "-"))
	}
	u.fill("#field-email", "new@example.com")
	u.press("main .primary", "Copy it now")
	u.look("secret")
	invitation := u.text("#secret code")
	u.press(".console-bar button", "Sign in")
	u.look("sign-in")
	u.open(invitation)
	u.look("join")
	u.fill("#field-name", "New", "#field-password", "another long password")
	u.press("main .primary", "one address")
	u.open(strings.TrimSpace(in.Run("admin", "users", "reset", "new@example.com", "--public-url", site)))
	u.look("reset")
	u.fill("#field-password", "a third long password")
	u.press("main .primary", "one address")
	if log := process.Output(); strings.Contains(log, token) || strings.Contains(log, second) || strings.Contains(log, "level=ERROR") {
		t.Errorf("the log holds a token or an error:\n%s", log)
	}
}

// buildPolicyAndGrant starts in the builder, with echo set to Limit. It ends on the page with the token.
func (u consoleUser) buildPolicyAndGrant(server string) (token string) {
	u.t.Helper()
	u.fill(`[name="max echo"]`, "2", `[name="window echo"]`, "3600")
	u.click(`[data-tool=get-sum] [value=allow]`)
	u.press(`[data-tool=get-sum] > button`, "Add rule")
	u.fill("[name=rule_list]", "approve_if", "[name=rule_test]", "gt args.a", "[name=rule_value]", "100", "[name=tool]", "get-sum", "[name=arguments]", `{"a":500,"b":1}`)
	u.press("[value=add]", "Needs approval")
	u.look("builder")
	u.press(`[value="view json"]`, "policy.json")
	u.press(`[value="view visual"]`, "Ask if args.a")
	u.press("#save", "No grant or group enforces this policy")
	u.look("history")
	u.visit("/console/orgs/acme/servers/" + server + "/grants")
	u.fill("#field-name", "agent")
	u.press(".issue .primary", "Paste into the client")
	u.look("issued")
	return u.text("#secret code")
}

// enforce has the official client allowed, limited, held, approved and cut off.
func (u consoleUser) enforce(via mcp.Transport, server string) {
	t := u.t
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), via, nil)
	u.check(err)
	defer session.Close()
	expectCall(t, session, "echo", `{"message":"one"}`, false, "one")
	expectCall(t, session, "echo", `{"message":"two"}`, false, "two")
	expectCall(t, session, "echo", `{"message":"three"}`, true, "limit")

	u.visit("/console/orgs/acme/approvals")
	u.text("#nothing")
	answered := make(chan string, 1)
	go func() {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get-sum", Arguments: json.RawMessage(`{"a":500,"b":1}`)})
		text, _ := json.Marshal(result)
		answered <- fmt.Sprint(string(text), err)
	}()
	if card := u.text(".approval"); !strings.Contains(card, `"a": 500`) { // it arrives with no reload
		t.Errorf("the inbox lacks the arguments: %s", card)
	}
	u.look("inbox")
	u.press("[value=approve]", "No call is waiting")
	if answer := <-answered; !strings.Contains(answer, "501") {
		t.Errorf("the approved call gave %s", answer)
	}

	u.visit("/console/orgs/acme/servers/" + server + "/grants")
	u.look("grants")
	u.press("[action$=revoke] button", "revoked")
	if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get-sum", Arguments: json.RawMessage(`{"a":1,"b":1}`)}); err == nil && !result.IsError {
		t.Error("a call passed after its grant was revoked")
	}
}
