package protect

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/testenv/scantest"
	"github.com/toolward/toolward/policy/recommend"
)

func TestEntriesThatAGatewayWouldNotServeAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	const remote, files = `"url": "https://example.com/mcp", `, `"command": "npx", "args": ["files"], `
	for entry, want := range map[string]string{
		remote + `"oauth": {"clientId": "a"}`:                             "toolward login",
		remote + `"auth": {"CLIENT_ID": "a"}, "headers": {"X-Area": "a"}`: "toolward login",
		remote + `"oauth": {"enabled": false}`:                            "",
		remote + `"oauth": {}, "headers": {"Authorization": "a"}`:         "",
		files + `"env": {"TOOLWARD_OBSERVE": "1"}`:                        "TOOLWARD_OBSERVE would change",
		files + `"env": {"LD_PRELOAD": "a.so"}`:                           "LD_PRELOAD can load",
		files + `"env": {"PATH": "/opt/node/bin"}`:                        "",
	} {
		step := f.plan(scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"a": {`+entry+`}}}`).Location).Steps[0]
		if !strings.Contains(step.Refusal, want) || (want == "") != (step.Diff != "") {
			t.Errorf("%s: %+v", entry, step)
		}
	}
}

func TestCodexHandsARemoteGatewayTheMachinesSettings(t *testing.T) {
	f := newFixture(t)
	l := scantest.Config(t, f.Machine, ".codex/config.toml", "[mcp_servers.a]\nurl = \"https://example.com/mcp\"\n").Location
	_, forwarded, _ := strings.Cut(string(f.apply(f.plan(l), 1).Data), "env_vars")
	for _, name := range []string{"HTTPS_PROXY", "SSL_CERT_FILE", "XDG_DATA_HOME"} {
		if !strings.Contains(forwarded, name) {
			t.Errorf("%s is not in %q", name, forwarded)
		}
	}
}

func TestClaudeCodeGetsPathsInItsOwnForm(t *testing.T) {
	for dir, want := range map[string]string{`C:\Users\me`: "Edit(//c/Users/me/**)", "/home/me": "Edit(//home/me/**)"} {
		if guard, _ := Guard(clientconfig.ClaudeCode, "toolward", dir); !strings.Contains(guard.Text, want) {
			t.Errorf("want %s in %s", want, guard.Text)
		}
	}
}

func TestTheClientsOwnRulesKeepItsAgentFromTheMemoryAndTheWaivers(t *testing.T) {
	for _, client := range []clientconfig.Client{clientconfig.ClaudeCode, clientconfig.Gemini} {
		if guard, _ := Guard(client, "/bin/toolward", "/policies"); !strings.Contains(guard.Text, "/bin/toolward memory") || !strings.Contains(guard.Text, "/bin/toolward waive") {
			t.Errorf("%s: %s", client, guard.Text)
		}
	}
}

func TestOpenCodeAndPluginEntriesAreProtectedAndRestored(t *testing.T) {
	for name, text := range map[string]string{
		"opencode.json": `{"mcp": {"a": {"type": "local", "command": ["npx", "files"], "environment": {"A": "{env:A}"}},
			"b": {"type": "remote", "url": "https://example.com/mcp", "headers": {"Authorization": "{env:B}"}}}}`,
		".mcp.json": `{"a": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/a.js"]}, "b": {"type": "http", "url": "https://example.com/mcp"}}`,
	} {
		f := newFixture(t)
		f.Recommend.Profile = recommend.Guarded
		l := scantest.Config(t, f.Machine, name, text).Location
		protected := f.apply(f.plan(l), 2)
		for _, e := range protected.Entries {
			if e.Argv[1] != "gateway" || e.Listed != (l.Client == clientconfig.OpenCode) || e.Listed && e.Transport != "local" {
				t.Errorf("%s: %+v", name, e)
			}
		}
		// An edit keeps the backup from being used, so that each entry is undone by itself.
		scantest.Config(t, f.Machine, name, string(protected.Data)+"\n")
		if got := string(f.apply(f.undo(l), 2).Data); got != text+"\n" {
			t.Errorf("%s came back as\n%s", name, got)
		}
	}
}
