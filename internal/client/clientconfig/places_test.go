package clientconfig

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMovedAndPackagedConfigsAreFound(t *testing.T) {
	home := t.TempDir()
	env := map[string]string{"GEMINI_CLI_HOME": filepath.Join(home, "g"), "GEMINI_CLI_SYSTEM_SETTINGS_PATH": filepath.Join(home, "system.json")}
	m := Machine{OS: "windows", Home: home, Dir: filepath.Join(home, "project"), Getenv: func(name string) string { return env[name] }}
	for name, client := range map[string]Client{
		"AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json": ClaudeDesktop,
		"g/.gemini/settings.json": Gemini, "system.json": Gemini, "project/.devin/mcp_config.local.json": Windsurf,
	} {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("{}"), 0o600)); err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(m.Discover(), func(l Location) bool { return l.Path == path && l.Client == client }) {
			t.Errorf("%s was not found", name)
		}
	}
}
