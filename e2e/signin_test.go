//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

func TestTheTypeScriptClientSignsInThroughABrowser(t *testing.T) {
	const password = "correct horse battery"
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	notes.AddTool(&mcp.Tool{Name: "list_notes", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "no notes"}}}, nil
	})
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil))
	t.Cleanup(upstream.Close)
	in := e2etest.Install(t)
	adminsReplica, process := in.Serve("--upstream-allow", upstream.URL)
	site, _ := in.Serve("--upstream-allow", upstream.URL)
	site = strings.Replace(site, "127.0.0.1", "localhost", 1) // with no --public-url, any name of the machine works
	u := consoleUser{newBrowser(t), site, map[string]bool{}}

	var admin string
	post := func(path, body string) (answer struct {
		Token string
		User  struct{ ID string }
	},
	) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, adminsReplica+"/api/console"+path, strings.NewReader(body))
		u.check(err)
		response, err := grantToken(admin).RoundTrip(request)
		u.check(err)
		defer response.Body.Close()
		if text, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(text, &answer) != nil {
			t.Fatalf("POST %s: %s: %s (%v)", path, response.Status, text, err)
		}
		return answer
	}
	admin = post("/setup", fmt.Sprintf(`{"token":%q,"name":"Operator","email":"operator@example.com","password":%q,"organization":"Acme"}`,
		process.Await(`/console/setup\?token=(\w+)`)[1], password)).Token
	post("/orgs/acme/servers", fmt.Sprintf(`{"name":"notes","url":%q}`, upstream.URL))
	post("/orgs/acme/servers/notes/policies", `{"name":"open","text":"{\"version\":\"1\",\"default\":\"allow\"}"}`)
	post("/orgs/acme/groups/everyone/servers", `{"server":"notes","policy":"open"}`)
	invitation := post("/orgs/acme/invitations", `{"email":"ann@example.com","role":"viewer"}`).Token
	ann := post("/join", fmt.Sprintf(`{"token":%q,"name":"Ann","password":%q}`, invitation, password)).User.ID

	node := exec.Command("node", "testdata/signin-client.cjs", site+"/mcp")
	node.Env = append(os.Environ(), "NODE_PATH="+officialPeers(t))
	input, err := node.StdinPipe()
	u.check(err)
	client := e2etest.Start(t, node)
	call := func(step, want string) {
		t.Helper()
		_, err := fmt.Fprintln(input, step)
		u.check(err)
		if got := client.Await(`(?m)^` + step + `: (.*)\n`)[1]; got != want {
			t.Fatalf("%s: got %q, want %q", step, got, want)
		}
	}
	u.open(client.Await(`open (\S+)\n`)[1])
	u.fill("#field-email", "ann@example.com", "#field-password", password)
	u.press("main .primary", "A program that calls itself TypeScript SDK asks")
	u.look("consent")
	u.press("#allow", "Back at the client")
	call("first", "no notes")
	call("expire", "no notes")
	u.visit("/console/account/clients")
	if list := u.text("main table"); !strings.Contains(list, "TypeScript SDK") {
		t.Errorf("the connected clients are: %s", list)
	}
	u.look("clients")
	call("again", "no notes")
	post("/orgs/acme/members/"+ann+"/remove", "")
	call("removed", "must sign in")
}
