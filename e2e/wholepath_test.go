//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// TestFromCrawlToEnforcement is the main job: crawl a real package, download
// its baseline policy from the site, and have the gateway hold the real server to it.
func TestFromCrawlToEnforcement(t *testing.T) {
	const memory = "@modelcontextprotocol/server-memory"
	in := e2etest.Install(t)
	in.Run("crawl", "--advisories=false", "npm:"+memory+"@2026.8.31")
	site, _ := in.Serve()
	dir := t.TempDir()
	policy, graph := filepath.Join(dir, "policy.json"), filepath.Join(dir, "graph.jsonl")
	if err := os.WriteFile(policy, download(t, site+"/policies/"+lookUp(t, site, memory).Slug+".json?profile=baseline"), 0o600); err != nil {
		t.Fatal(err)
	}

	in.Env = append(in.Env, "MEMORY_FILE_PATH="+graph)
	server := filepath.Join(e2etest.NPM(t, memory+"@2026.8.31"), "node_modules", memory, "dist", "index.js")
	transport := &mcp.CommandTransport{Command: in.Command("gateway", "--policy", policy, "--", "node", server)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := func(tool, arguments string) (text string, denied bool) {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}

	var listed []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		listed = append(listed, tool.Name)
	}
	slices.Sort(listed)
	if want := []string{"add_observations", "create_entities", "create_relations", "open_nodes", "read_graph", "search_nodes"}; !slices.Equal(listed, want) {
		t.Errorf("listed %q, want %q", listed, want)
	}
	for n := 1; n <= 31; n++ {
		text, denied := call("create_entities", fmt.Sprintf(`{"entities":[{"name":"note-%d","entityType":"note","observations":[]}]}`, n))
		if denied != (n == 31) {
			t.Fatalf("write %d of a limit of 30: denied is %v: %s", n, denied, text)
		}
	}
	for tool, arguments := range map[string]string{
		"delete_entities": `{"entityNames":["note-1"]}`, "delete_observations": `{"deletions":[]}`, "delete_relations": `{"relations":[]}`,
	} {
		if text, denied := call(tool, arguments); !denied {
			t.Errorf("%s ran: %s", tool, text)
		}
	}
	if text, denied := call("read_graph", `{}`); denied || strings.Count(text, `"note-`) != 30 || !strings.Contains(text, `"note-1"`) {
		t.Errorf("the graph should hold the first 30 notes: %s", text)
	}
	if denials := strings.Count(in.Run("log", "--json"), `"decision":"deny"`); denials != 4 {
		t.Errorf("the log has %d denials, want 4", denials)
	}
}

func TestMailtrapToolHasItsPage(t *testing.T) {
	in := e2etest.Install(t)
	in.Run("crawl", "--advisories=false", "npm:mcp-mailtrap@0.9.0")
	site, _ := in.Serve()
	page := string(download(t, site+"/tools/"+lookUp(t, site, "mcp-mailtrap").Slug+"/create-sandbox-inbox"))
	for _, want := range []string{"Write", "medium", "create-sandbox-inbox_rate"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func lookUp(t *testing.T, site, query string) (record catalog.Record) {
	t.Helper()
	if err := json.Unmarshal(download(t, site+"/api/v1/lookup?q="+url.QueryEscape(query)), &record); err != nil {
		t.Fatal(err)
	}
	return record
}

// download returns the body at an address, which must answer 200.
func download(t *testing.T, address string) []byte {
	t.Helper()
	resp, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%.300s", address, resp.Status, err, body)
	}
	return body
}
