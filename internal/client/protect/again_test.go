package protect

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/testenv/scantest"
	"github.com/toolward/toolward/policy/recommend"
)

func TestUndoRestoresTheLayoutAfterAnEditElsewhere(t *testing.T) {
	f := newFixture(t)
	texts := map[string]string{"comments.json": `{"mcpServers": {"l": {` + local + "}, \"é\": {\"url\": \"https://example.com/mcp\", \"headers\": {\n// é\n\"A\": \"b\"}}}}"}
	for name, text := range formats {
		texts[name] = text
	}
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			f.T, f.Observe = t, true
			l := scantest.Config(t, f.Machine, name, text).Location
			f.apply(f.plan(l), 2)
			f.Observe = false
			scantest.Config(t, f.Machine, name, string(f.apply(f.plan(l), 2).Data)+"\n\n")
			if got := f.apply(f.undo(l), 2).Data; string(got) != text+"\n\n" {
				t.Errorf("got\n%s\nwant\n%s", got, text)
			}
		})
	}
}

func TestUndoOfEntriesEditedByHand(t *testing.T) {
	f := newFixture(t)
	const (
		remote = "[mcp_servers.a]\nurl = \"https://example.com/mcp\"\n"
		files  = "[mcp_servers.a]\ncommand = \"npx\"\nargs = [\"files\"]\n"
	)
	for _, c := range []struct{ text, old, edited, want, note string }{
		{files, `"--name",`, "\"--name\", # mine\n", "# mine", ""},
		{remote + `bearer_token_env_var = "OLD"`, "OLD", "NEW", `bearer_token_env_var = "NEW"`, ""},
		{remote + `env = {A = "old"}`, "old", "new", `A = "new"`, ""},
		{remote, "env = {", `env = {HTTPS_PROXY = "s3cr3t", `, remote, "HTTPS_PROXY goes"},
		// Putting the table's header back as it was would make the new key a header.
		{remote + "[mcp_servers.a.http_headers]\nA = \"b\"\n", "b\"}\n", "b\"}\ndisabled_tools = []\n", "http_headers = {A = \"b\"}\ndisabled_tools = []", ""},
	} {
		protected := f.apply(f.plan(scantest.Config(t, f.Machine, ".codex/config.toml", c.text).Location), 1)
		p := f.undo(scantest.Config(t, f.Machine, ".codex/config.toml", strings.ReplaceAll(string(protected.Data), c.old, c.edited)).Location)
		if got := string(f.apply(p, 1).Data); !strings.Contains(got, c.want) || !strings.Contains(fmt.Sprint(p.Steps[0].Notes), c.note) {
			t.Errorf("want %q and %q, got %q and\n%s", c.want, c.note, p.Steps[0].Notes, got)
		}
	}
}

func TestProtectingAgainSaysWhatDoesNotHold(t *testing.T) {
	for want, change := range map[string]func(f *fixture, policy string) error{
		"another --profile": func(f *fixture, _ string) error { f.Recommend.Profile = recommend.ReadOnly; return nil },
		"toolward is gone":  func(f *fixture, _ string) error { f.Program = "toolward"; return nil },
		".json is gone":     func(_ *fixture, policy string) error { return os.Remove(policy) },
		"does not load":     func(_ *fixture, policy string) error { return os.WriteFile(policy, nil, 0o600) },
	} {
		f := newFixture(t)
		f.Program, f.Recommend.Profile = f.Machine.Home+"/toolward", recommend.Supervised
		l := scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"a": {`+local+`}}}`).Location
		_, g := launch.Unwrap(f.apply(f.plan(l), 1).Entries[0])
		f.apply(f.plan(l), 0)
		if err := change(f, g.Policy); err != nil {
			t.Fatal(err)
		} else if step := f.plan(l).Steps[0]; !strings.Contains(step.Refusal, want) {
			t.Errorf("want %q, got %+v", want, step)
		}
	}
}

func TestNativeRulesEmptyNoList(t *testing.T) {
	for _, client := range []clientconfig.Client{clientconfig.Codex, clientconfig.Gemini, clientconfig.Windsurf} {
		f := newFixture(t)
		file := scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"a": {"url": "https://example.com/mcp"}}}`)
		p, err := Draft(f.scanner.Servers(t.Context(), []*clientconfig.File{file})[0], f.Options)
		if err != nil {
			t.Fatal(err)
		} else if rules, _ := Native(client, []*Policy{p}); strings.Contains(rules.Text, "[]") {
			t.Errorf("%s:\n%s", client, rules.Text)
		}
	}
}
