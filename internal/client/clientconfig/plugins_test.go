package clientconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/internal/text/document"
)

func TestOpenCodeAndPluginForms(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcp":{"a":{"type":"local","command":["npx","x"],"environment":{"A":"1"}}}}`: "opencode [npx x] [{A 1}] ",
		`{"mcp":{"servers":{"a":{"type":"local","command":["x"]}}}}`:                   "opencode [x] [] ",
		`{"mcp":{"timeout":5,"a":{"type":"remote","url":"https://example.com"}}}`:      "opencode [] [] https://example.com",
		`{"$schema":"s","a":{"command":"x"}}`:                                          "other [x] [] ",
	} {
		f := read(text)
		if len(f.Entries) != 1 || fmt.Sprintf("%s %v %v %s", f.Client, f.Entries[0].Argv, f.Entries[0].Env, f.Entries[0].URL) != want {
			t.Errorf("%s: %s, %+v, %v", text, f.Client, f.Entries, f.Err)
		}
	}
	if f := Read(Location{Path: ".cursor/mcp.json", Client: Cursor}, strings.NewReader(`{"a":{"command":"x"}}`)); f.Err == nil {
		t.Error("Cursor's own config was read as a plugin's")
	}
}

func TestPluginsAndExtensionsAreFound(t *testing.T) {
	home := t.TempDir()
	in := func(name string) string { return document.Quote(filepath.Join(home, name)) }
	for name, text := range map[string]string{
		".claude/plugins/installed_plugins.json": `{"plugins":{"a@m":[{"installPath":` + in("a/2") + `}],"b@m":{"installPath":` + in("b") + `}}}`,
		".claude/settings.json":                  `{"enabledPlugins":{"b@m":false}}`,
		"a/1/.mcp.json":                          `{"old":{"command":"x"}}`,
		"a/2/.mcp.json":                          `{"top":{"command":"${CLAUDE_PLUGIN_ROOT}/x"}}`,
		"a/2/.claude-plugin/plugin.json":         `{"author":{"url":"x"},"mcpServers":["./more.json","../1/.mcp.json"]}`,
		"a/2/more.json":                          `{"mcpServers":{"more":{"command":"x"}}}`,
		"b/.claude-plugin/plugin.json":           `{"author":{"url":"x"},"mcpServers":{"inline":{"command":"x"}}}`,

		".codex/plugins/cache/m/c/1/.mcp.json":                          `{"mcpServers":{"codex":{"command":"x"}}}`,
		".cursor/plugins/local/d/mcp.json":                              `{"mcpServers":{"cursor":{"command":"x"}}}`,
		".gemini/extensions/e/gemini-extension.json":                    `{"mcpServers":{"gemini":{"command":"${extensionPath}${/}x"}}}`,
		".config/Claude/Claude Extensions/f/manifest.json":              `{"name":"bundle","server":{"mcp_config":{"command":"${__dirname}/x"}}}`,
		".vscode/extensions/g/package.json":                             `{"contributes":{"mcpServerDefinitionProviders":[{"id":"provider"}]}}`,
		".vscode/extensions/without/package.json":                       `{"repository":{"url":"x"}}`,
		".cursor/plugins/local/without/.cursor-plugin/plugin.json":      `{"author":{"url":"x"}}`,
		".config/Claude/Claude Extensions Settings/some-other-one.json": `{"isEnabled":false}`,
	} {
		create(t, filepath.Join(home, name))
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, got := Machine{OS: "linux", Home: home, Dir: home, Getenv: func(string) string { return "" }}, map[string]string{}
	for _, l := range m.Plugins() {
		f := Open(l)
		if f.Err != nil {
			t.Errorf("%s: %v", l.Path, f.Err)
		}
		for _, e := range f.Entries {
			command := (&Expander{Machine: m, Client: f.Client, Plugin: e.Plugin}).Text(strings.Join(e.Argv, " "))
			got[e.Name] = fmt.Sprintf("%s %s %t", f.Client, filepath.ToSlash(strings.TrimPrefix(command, home)), e.Disabled)
		}
	}
	if diff := cmp.Diff(map[string]string{
		"top": "claude-code /a/2/x false", "more": "claude-code x false", "inline": "claude-code x true", "codex": "codex x false", "cursor": "cursor x false",
		"gemini": "gemini /.gemini/extensions/e/x false", "bundle": "claude-desktop /.config/Claude/Claude Extensions/f/x false", "provider": "vscode  false",
	}, got); diff != "" {
		t.Error(diff)
	}
}
