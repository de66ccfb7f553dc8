//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// crawlOneServer adds a server with one destructive tool to the catalog.
func crawlOneServer(t *testing.T, in *e2etest.Installation, name string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "servers.jsonl")
	line := fmt.Sprintf(`{"id":"npm:%s","name":%[1]q,"tools":[{"name":"delete_note","description":"Deletes a note for good."}]}`, name)
	if err := os.WriteFile(path, []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	in.Run("crawl", path)
}

// callAPI sends a request such as "GET /stats", wants this status, and returns the body and the headers.
func callAPI(t *testing.T, site, key, line, body string, want int) (string, http.Header) {
	t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, site+"/api/v1"+target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != want {
		t.Fatalf("%s: %s, want %d: %s %v", line, response.Status, want, text, err)
	}
	return string(text), response.Header
}

func TestLicenseeFollowsTheCatalogUntilRevoked(t *testing.T) {
	messages := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- string(body)
	}))
	defer receiver.Close()
	in := e2etest.Install(t)
	crawlOneServer(t, in, "first-notes")
	site, server := in.Serve("--api-webhook-allow", receiver.URL)
	key := strings.TrimSpace(in.Run("admin", "keys", "create", "Example Ltd"))

	callAPI(t, site, "", "GET /lookup?q=first-notes", "", http.StatusOK)
	callAPI(t, site, "", "GET /export", "", http.StatusUnauthorized)
	export, header := callAPI(t, site, key, "GET /export", "", http.StatusOK)
	callAPI(t, site, key, "POST /webhooks", fmt.Sprintf(`{"url":%q}`, receiver.URL), http.StatusCreated)
	crawlOneServer(t, in, "second-notes")
	feed, _ := callAPI(t, site, key, "GET /changes?cursor="+header.Get("Toolward-Cursor"), "", http.StatusOK)
	if !strings.Contains(export, "first-notes") || !strings.Contains(feed, "second-notes") || strings.Contains(feed, "first-notes") {
		t.Errorf("export:\n%s\nfeed:\n%s", export, feed)
	}
	select {
	case message := <-messages:
		if !strings.Contains(message, "second-notes") {
			t.Errorf("the webhook got %s", message)
		}
	case <-time.After(time.Minute):
		t.Error("the webhook got nothing")
	}

	in.Run("admin", "keys", "update", key, "--quota", "2")
	callAPI(t, site, key, "GET /servers", "", http.StatusTooManyRequests)
	if usage := in.Run("admin", "keys", "usage", key); !strings.Contains(usage, "listChanges") {
		t.Errorf("usage:\n%s", usage)
	}
	in.Run("admin", "keys", "revoke", key)
	callAPI(t, site, key, "GET /usage", "", http.StatusUnauthorized)
	if strings.Contains(server.Output(), key) {
		t.Error("the key is in the log")
	}
}

func TestAgentChecksAServerOverMCP(t *testing.T) {
	in := e2etest.Install(t)
	crawlOneServer(t, in, "first-notes")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: in.Command("mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "check_tool", Arguments: map[string]string{"server": "first-notes", "tool": "delete_note"}})
	if err != nil {
		t.Fatal(err)
	}
	if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, `"risk":"critical"`) {
		t.Errorf("got %s", text)
	}
	if err := session.Close(); err != nil {
		t.Errorf("it did not end cleanly: %v", err)
	}
}

func TestAPIReferenceInABrowser(t *testing.T) {
	site, _ := e2etest.Install(t).Serve()
	b := newBrowser(t)
	if status := b.open(site + "/docs/api"); status != http.StatusOK || !strings.Contains(b.text("#lookup"), site+"/api/v1/lookup?q=") {
		t.Errorf("status %d, and the example reads %q", status, b.text("#lookup"))
	}
	b.audit("api-reference")
}
