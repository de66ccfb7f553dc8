//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

// officialPeers returns the node_modules folder with the official servers and the TypeScript client.
func officialPeers(t *testing.T) string {
	return filepath.Join(e2etest.NPM(t, "@modelcontextprotocol/server-everything@2026.8.31",
		"@modelcontextprotocol/server-filesystem@2026.8.31", "@modelcontextprotocol/sdk@1.32.3"), "node_modules")
}

// localPeers returns the node_modules folder with the official servers that keep things on disk.
func localPeers(t *testing.T) string {
	return filepath.Join(e2etest.NPM(t, "@modelcontextprotocol/server-filesystem@2026.8.31", "@modelcontextprotocol/server-memory@2026.8.31"), "node_modules")
}

func officialServer(modules, name string, args ...string) []string {
	return append([]string{"--", "node", filepath.Join(modules, "@modelcontextprotocol", name, "dist", "index.js")}, args...)
}

func gatewayArgs(t *testing.T, policy string, args ...string) []string {
	file := filepath.Join(t.TempDir(), "policy.json")
	if err := os.WriteFile(file, []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
	return append([]string{"gateway", "--policy", file}, args...)
}

func startHTTPGateway(t *testing.T, in *e2etest.Installation, policy string, args ...string) (string, *e2etest.Process) {
	process := e2etest.Start(t, in.Command(gatewayArgs(t, policy, append([]string{"--listen", "127.0.0.1:0"}, args...)...)...))
	return process.Await(`at (http://\S+/mcp)`)[1], process
}

// eachFront runs a test with the official Go client over stdio, and over HTTP.
func eachFront(t *testing.T, policy string, args []string, options *mcp.ClientOptions, test func(*testing.T, *mcp.ClientSession)) {
	for _, front := range []string{"stdio", "http"} {
		t.Run(front, func(t *testing.T) {
			in := e2etest.Install(t)
			var via mcp.Transport = &mcp.CommandTransport{Command: in.Command(gatewayArgs(t, policy, args...)...)}
			if front == "http" {
				url, _ := startHTTPGateway(t, in, policy, args...)
				via = &mcp.StreamableClientTransport{Endpoint: url}
			}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, options).Connect(t.Context(), via, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			test(t, session)
		})
	}
}

// expectCall makes a call whose result must hold want, and be an error or not.
func expectCall(t *testing.T, session *mcp.ClientSession, tool, arguments string, isError bool, want string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	if text, _ := json.Marshal(result.Content); result.IsError != isError || !strings.Contains(string(text), want) {
		t.Errorf("%s %s: isError %v, %s; want %v and %q", tool, arguments, result.IsError, text, isError, want)
	}
}

const everythingPolicy = `{"version": "1", "default": "allow", "hide": ["get-env"], "resources": ["demo://resource/static/*"], "tools": {
	"echo": {"limits": [{"counter": "echo", "window": "hour", "max": 2}]},
	"get-sum": {"approve_if": [{"conditions": [{"path": "args.a", "op": "gt", "value": 100}]}]}}}`

func TestGoClientAndEverything(t *testing.T) {
	var progress atomic.Int64
	options := &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { progress.Add(1) },
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // the server still samples
			return &mcp.CreateMessageResult{Role: "assistant", Model: "none", Content: &mcp.TextContent{Text: "sampled words"}}, nil //nolint:staticcheck // likewise
		},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": strings.Contains(r.Params.Message, "200")}}, nil
		},
	}
	args := append([]string{"--elicit"}, officialServer(officialPeers(t), "server-everything")...)
	eachFront(t, everythingPolicy, args, options, func(t *testing.T, session *mcp.ClientSession) {
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) < 10 || slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == "get-env" }) {
			t.Fatalf("got %+v, %v; want the tools without get-env", list, err)
		}
		expectCall(t, session, "get-env", `{}`, true, "rule hide")
		expectCall(t, session, "echo", `{"message": 5}`, true, "rule schema")
		expectCall(t, session, "echo", `{"message": "one"}`, false, "Echo: one")
		expectCall(t, session, "echo", `{"message": "two"}`, false, "Echo: two")
		expectCall(t, session, "echo", `{"message": "three"}`, true, "rule limits[0]")
		expectCall(t, session, "get-sum", `{"a": 200, "b": 1}`, false, "201")
		expectCall(t, session, "get-sum", `{"a": 300, "b": 1}`, true, "a person denied it")
		expectCall(t, session, "trigger-sampling-request", `{"prompt": "hi"}`, false, "sampled words")

		before := progress.Load()
		slow := &mcp.CallToolParams{Name: "trigger-long-running-operation", Arguments: map[string]any{"duration": 0.6, "steps": 3}}
		slow.SetProgressToken("p7")
		if result, err := session.CallTool(t.Context(), slow); err != nil || result.IsError || progress.Load() == before {
			t.Errorf("got %+v, %v and %d progress notices; want success and some", result, err, progress.Load()-before)
		}
		if _, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "demo://resource/dynamic/text/1"}); err == nil || !strings.Contains(err.Error(), "rule resources") {
			t.Errorf("reading a resource outside the policy: got %v, want a denial", err)
		}
	})
}

// confinedFolder makes a folder that the server offers whole, and a policy that confines it to "ok" in it.
func confinedFolder(t *testing.T) (root, policy string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, step := range []error{
		err,
		os.Mkdir(filepath.Join(root, "ok"), 0o700),
		os.WriteFile(filepath.Join(root, "ok", "a.txt"), []byte("public words"), 0o600),
		os.WriteFile(filepath.Join(root, "secret.txt"), []byte("private words"), 0o600),
		os.Symlink(filepath.Join(root, "secret.txt"), filepath.Join(root, "ok", "link")),
	} {
		if step != nil {
			t.Fatal(step)
		}
	}
	return root, fmt.Sprintf(`{"version": "1", "default": "deny", "tools": {"read_text_file":
		{"require": [{"conditions": [{"path": "args.path", "op": "within", "value": [%q]}]}]}}}`, filepath.Join(root, "ok"))
}

func TestGoClientAndFilesystem(t *testing.T) {
	root, policy := confinedFolder(t)
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}} // roots would replace the server's folder
	eachFront(t, policy, officialServer(officialPeers(t), "server-filesystem", root), options, func(t *testing.T, session *mcp.ClientSession) {
		expectCall(t, session, "read_text_file", fmt.Sprintf(`{"path": "%s/ok/a.txt"}`, root), false, "public words")
		for _, path := range []string{"secret.txt", "ok/../secret.txt", "ok/link"} {
			expectCall(t, session, "read_text_file", fmt.Sprintf(`{"path": "%s/%s"}`, root, path), true, "rule require[0]")
		}
		expectCall(t, session, "write_file", fmt.Sprintf(`{"path": "%s/ok/b.txt", "content": "x"}`, root), true, "rule default")
		if _, err := os.Stat(filepath.Join(root, "ok", "b.txt")); err == nil {
			t.Error("the denied write happened")
		}
	})
}

func TestTypeScriptClient(t *testing.T) {
	modules := officialPeers(t)
	root, confined := confinedFolder(t)
	for _, c := range []struct {
		server, policy, calls string
		args, want            []string
	}{
		{"server-everything", everythingPolicy, `[
			{"name": "echo", "arguments": {"message": "hi"}}, {"name": "get-env"}, {"name": "get-sum", "arguments": {"a": 200, "b": 1}},
			{"name": "trigger-sampling-request", "arguments": {"prompt": "hi"}},
			{"name": "simulate-research-query", "arguments": {"topic": "tides"}, "task": true}]`, nil,
			[]string{"echo ok", "get-env unlisted denied hide", "get-sum ok", "trigger-sampling-request ok", "simulate-research-query task ok"}},
		{"server-filesystem", confined, fmt.Sprintf(`[
			{"name": "read_text_file", "arguments": {"path": "%[1]s/ok/a.txt"}}, {"name": "read_text_file", "arguments": {"path": "%[1]s/ok/link"}}]`, root),
			[]string{root}, []string{"read_text_file ok", "read_text_file denied require[0]"}},
	} {
		args := append([]string{"--elicit"}, officialServer(modules, c.server, c.args...)...)
		for _, front := range []string{"stdio", "http"} {
			t.Run(c.server+"/"+front, func(t *testing.T) {
				in := e2etest.Install(t)
				gateway := in.Command(gatewayArgs(t, c.policy, args...)...)
				target := gateway.Args
				if front == "http" {
					url, _ := startHTTPGateway(t, in, c.policy, args...)
					target = []string{url}
				}
				client := exec.CommandContext(t.Context(), "node", append([]string{"testdata/gateway-client.cjs", c.calls}, target...)...)
				var complaints strings.Builder
				client.Env, client.Stderr = append(gateway.Env, "NODE_PATH="+modules), &complaints
				out, err := client.Output()
				if diff := cmp.Diff(c.want, strings.Split(strings.TrimSpace(string(out)), "\n")); err != nil || diff != "" {
					t.Errorf("%v (-want +got):\n%s\n%s", err, diff, &complaints)
				}
			})
		}
	}
}
