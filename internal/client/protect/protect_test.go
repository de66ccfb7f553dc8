package protect

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/scantest"
	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/policy"
)

type fixture struct {
	*testing.T
	Options
	scanner scan.Scanner
}

func newFixture(t *testing.T) *fixture {
	partial, signIn := scantest.Server(t, "npm:partial", "1.0.0", scantest.GetTime), scantest.Server(t, "https://example.com/oauth", "", scantest.GetTime)
	partial.Snapshot.Complete, signIn.Listing.Auth.Posture = false, catalog.AuthOAuth
	m := scantest.Machine(t)
	return &fixture{t, Options{
		Machine: m, Records: Records(filepath.Join(m.Home, "records")), Program: "/opt/toolward", PolicyDir: filepath.Join(m.Home, "policies"),
		SignedIn: func(string) bool { return false },
	}, scan.Scanner{Machine: &m, Catalog: scantest.Catalog(t, partial, signIn,
		scantest.Server(t, "npm:files", "1.0.0", scantest.ReadFile, scantest.DeleteFile), scantest.Server(t, "https://example.com/mcp", "", scantest.GetTime))}}
}

func (f *fixture) plan(l clientconfig.Location) *Plan {
	f.Helper()
	file := clientconfig.Open(l)
	p, err := Protect(file, f.scanner.Servers(f.Context(), []*clientconfig.File{file}), f.Options)
	if err != nil {
		f.Fatal(err)
	}
	return p
}

func (f *fixture) undo(l clientconfig.Location) *Plan {
	f.Helper()
	p, err := Undo(clientconfig.Open(l), func(string) bool { return true }, f.Records)
	if err != nil {
		f.Fatal(err)
	}
	return p
}

// apply carries out a plan that must change so many entries, refuse none and show no secret.
func (f *fixture) apply(p *Plan, changes int) *clientconfig.File {
	f.Helper()
	if changed, refused := p.Changes(); changed != changes || refused > 0 || strings.Contains(fmt.Sprint(p.Steps), "s3cr3t") {
		f.Fatalf("want %d changes, got %+v", changes, p.Steps)
	}
	if _, err := p.Apply(time.Now()); err != nil {
		f.Fatal(err)
	}
	return clientconfig.Open(p.File.Location)
}

const local = `"command": "npx", "args": ["-y", "files", "s3cr3t", "D:\\My Files", "${env:DIR}"], "env": {"KEY": "s3cr3t"}`

// formats hold a local and a remote server each, in every client's way.
var formats = map[string]string{
	".config/Claude/claude_desktop_config.json": `{"theme": "dark", "mcpServers": {"l": {` + local + `}, "r": {"command": "npx", "args": ["mcp-remote", "https://example.com/mcp", "--header", "A: s3cr3t"]}}}`,
	".claude.json": `{"mcpServers": {"l": {"type": "stdio", ` + local + `}}, "projects": {"/p": {"mcpServers": {"l": {"type": "http", "url": "https://example.com/mcp?k=s3cr3t"}}}}}`,
	".cursor/mcp.json": "\ufeff{\r\n\t// keep\r\n\t\"mcpServers\": {\r\n\t\t\"l\": {" + local + "},\r\n\t\t\"r\": {\r\n\t\t\t\"headers\": {\"A\": \"s3cr3t\", \"B\": \"${env:B}\"},\r\n" +
		"\t\t\t\"url\": \"https://example.com/mcp\",\r\n\t\t},\r\n\t},\r\n}\r\n",
	".vscode/mcp.json":                  `{"inputs": [], "servers": {"l": {"command": "npx", "args": [ /* keep */ "files"]}, "r": {"url": "https://example.com/mcp", "type": "sse", "headers": {"A": "${input:a}"}}}}`,
	".codeium/windsurf/mcp_config.json": `{"mcpServers": {"l": {` + local + `, "disabledTools": []}, "r": {"serverUrl": "https://example.com/mcp"}}}`,
	".gemini/settings.json":             `{"mcpServers": {"l": {` + local + `, "cwd": "."}, /* keep */ "r": {"httpUrl": "https://example.com/mcp", "headers": {"A": "$A"}, "timeout": 5}}}`,
	".config/zed/settings.json":         `{"context_servers": {"l": {"command": {"path": "npx", "args": ["files"]}, "settings": {}}, "r": {"url": "https://example.com/mcp"}}} // keep`,
	".codex/config.toml": "model = \"m\" # keep\n[mcp_servers.l]\ncommand = 'npx'\nargs = [\n  \"files\",\n  'D:\\My Files',\n]\n[mcp_servers.l.env]\nKEY = \"s3cr3t\"\n\n" +
		"[mcp_servers.\"r r\"]\nurl = \"https://example.com/mcp\"\nbearer_token_env_var = \"TOKEN\"\nenv_http_headers = { B = \"B\" }\n[mcp_servers.\"r r\".http_headers]\nA = \"s3cr3t\"\n",
	"dotted.toml": "[mcp_servers]\nl = { command = \"npx\", args = [\"files\"] }\nr.url = \"https://example.com/mcp\" # keep\nr.http_headers.A = \"s3cr3t\"",
}

func TestRoundTrip(t *testing.T) {
	f := newFixture(t)
	for name, text := range formats {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, "\ufeff"))
		for _, saved := range []string{text, utf16} {
			t.Run(name, func(t *testing.T) {
				f.T = t
				original := scantest.Config(t, f.Machine, name, saved)
				protected := f.apply(f.plan(original.Location), 2)
				for i, e := range protected.Entries {
					sameServer(t, original.Entries[i], e)
				}
				if strings.Count(string(protected.Data), "keep") != strings.Count(saved, "keep") || string(protected.Data[:2]) != saved[:2] {
					t.Errorf("a comment or the encoding was lost:\n%s", protected.Data)
				}
				f.apply(f.plan(original.Location), 0)
				if got := f.apply(f.undo(original.Location), 2).Data; string(got) != saved {
					t.Errorf("undone:\n%s", got)
				}
				f.apply(f.undo(original.Location), 0)
			})
		}
	}
	if left, _ := os.ReadDir(f.PolicyDir); len(left) > 0 {
		t.Errorf("policies are left: %v", left)
	}
}

func sameServer(t *testing.T, original, protected clientconfig.Entry) {
	t.Helper()
	inner, g := launch.Unwrap(protected)
	if g == nil || !slices.Equal(inner.Argv, original.Argv) || inner.URL != original.URL || !slices.Equal(inner.Headers, original.Headers) ||
		!slices.Equal(inner.Env, original.Env) || inner.BearerVariable != original.BearerVariable || !slices.Equal(inner.HeaderVariables, original.HeaderVariables) {
		t.Fatalf("got %+v, want %+v", inner, original)
	}
	if protected.URL != "" || protected.Headers != nil || strings.Contains(fmt.Sprint(g.Flags), "s3cr3t") {
		t.Errorf("a remote's settings are left, or became arguments: %+v", protected)
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	f := newFixture(t)
	for name, text := range formats {
		t.Run(name, func(t *testing.T) {
			f.T = t
			edit := strings.NewReplacer("s3cr3t", "rotated", "keep", "kept").Replace
			want := scantest.Config(t, f.Machine, name, edit(text)+"\n")
			protected := f.apply(f.plan(scantest.Config(t, f.Machine, name, text).Location), 2)
			got := f.apply(f.undo(scantest.Config(t, f.Machine, name, edit(string(protected.Data))+"\n").Location), 2)
			for i := range got.Entries {
				got.Entries[i].Line = want.Entries[i].Line
			}
			if diff := cmp.Diff(want.Entries, got.Entries); diff != "" || strings.Count(string(got.Data), "kept") != strings.Count(text, "keep") {
				t.Errorf("%s\n%s", diff, got.Data)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	for entry, want := range map[string]string{
		`"command": "npx", "args": ["stranger"]`:                 "not in the catalog",
		`"command": "npx", "args": ["files@2.0.0"]`:              "lacks its tools",
		`"command": "npx", "args": ["partial"]`:                  "incomplete",
		`"command": "npx files"`:                                 `move them to "args"`,
		`"url": "https://example.com/oauth"`:                     "toolward login https://example.com/oauth",
		`"url": "https://example.com/mcp", "headersHelper": "x"`: "headersHelper",
	} {
		p := f.plan(scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"a": {`+entry+`}}}`).Location)
		if backup, err := p.Apply(time.Now()); backup != "" || err != nil || !strings.Contains(p.Steps[0].Refusal, want) {
			t.Errorf("%s: %+v, %v", entry, p.Steps, err)
		}
	}
	if _, err := os.Stat(f.PolicyDir); err == nil {
		t.Error("a policy was written")
	}
}

func TestConfigChangedMeanwhileIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	p := f.plan(scantest.Config(t, f.Machine, "mcp.json", formats[".claude.json"]).Location)
	scantest.Config(t, f.Machine, "mcp.json", "{}")
	if _, err := p.Apply(time.Now()); err == nil || string(clientconfig.Open(p.File.Location).Data) != "{}" {
		t.Errorf("it was overwritten: %v", err)
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	f := newFixture(t)
	target := scantest.Config(t, f.Machine, "dotfiles/mcp.json", formats[".claude.json"]).Path
	link := clientconfig.Location{Path: filepath.Join(f.Machine.Home, "mcp.json")}
	if err := errors.Join(os.Symlink(target, link.Path), os.Chmod(target, 0o440)); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs links and Unix permissions:", err)
	}
	if _, err := f.plan(link).Apply(time.Now()); err == nil {
		t.Error("a read-only file was replaced")
	}
	if err := os.Chmod(target, 0o640); err != nil {
		t.Fatal(err)
	}
	f.apply(f.plan(link), 2)
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o640 || !ours(clientconfig.Open(clientconfig.Location{Path: target}).Entries[0]) {
		t.Errorf("the link's target: %v, %v", info, err)
	}
}

func TestObserveThenEnforceWithAnEditedPolicy(t *testing.T) {
	f := newFixture(t)
	text := `{"mcpServers": {"a": {"command": "npx", "args": ["files", ` + document.Quote(f.Machine.Home) + `]}}}`
	l := scantest.Config(t, f.Machine, "mcp.json", text).Location
	f.Observe = true
	_, g := launch.Unwrap(f.apply(f.plan(l), 1).Entries[0])
	written, _ := os.ReadFile(g.Policy)
	p, err := policy.Load(written)
	if err != nil || !g.Observe {
		t.Fatal(err, g)
	}
	var tool catalog.Tool
	if err := json.Unmarshal([]byte(scantest.ReadFile), &tool); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]policy.Outcome{filepath.Join(f.Machine.Home, "a"): policy.Allow, f.Machine.Home + "-2": policy.Deny} {
		call := policy.Call{Tool: "read_file", Definition: policy.NewDefinition(tool), Arguments: policy.ParseArguments([]byte(`{"path":` + document.Quote(path) + `}`))}
		if d := p.Evaluate(call); d.Outcome != want {
			t.Errorf("%s: %+v", path, d)
		}
	}
	if err := os.WriteFile(g.Policy, append(written, "// mine"...), 0o600); err != nil {
		t.Fatal(err)
	}
	f.Observe = false
	if _, g := launch.Unwrap(f.apply(f.plan(l), 1).Entries[0]); g.Observe {
		t.Error("it still only observes")
	}
	got := f.apply(f.undo(l), 1).Data
	if _, err := os.Stat(g.Policy); err != nil || string(got) != text {
		t.Errorf("the edited policy: %v; the config: %s", err, got)
	}
}

func TestNativeRules(t *testing.T) {
	f := newFixture(t)
	file := scantest.Config(t, f.Machine, "mcp.json", `{"mcpServers": {"my files": {"command": "npx", "args": ["files"]}}}`)
	p, err := Draft(f.scanner.Servers(t.Context(), []*clientconfig.File{file})[0], f.Options)
	if err != nil {
		t.Fatal(err)
	}
	for client, want := range map[clientconfig.Client]string{
		clientconfig.ClaudeCode: `"mcp__my_files__delete_file"`, clientconfig.Cursor: `"Mcp(my files:delete_file)"`, clientconfig.Codex: `disabled_tools = ["delete_file"]`,
		clientconfig.Gemini: `"excludeTools": ["delete_file"]`, clientconfig.Windsurf: `"disabledTools": ["delete_file"]`, clientconfig.Zed: `"mcp:my files:delete_file": {"default": "deny"}`,
	} {
		rules, _ := Native(client, []*Policy{p})
		guard, _ := Guard(client, f.Program, `C:\My Policies`)
		if !strings.Contains(rules.Text, want) || strings.Contains(rules.Text, "read_file") {
			t.Errorf("%s:\n%s", client, rules.Text)
		}
		for _, s := range []Snippet{rules, guard} {
			if _, err := document.Parse([]byte(s.Text), map[bool]document.Syntax{true: document.TOML}[strings.HasSuffix(s.Place, ".toml")]); err != nil {
				t.Errorf("%s: %v\n%s", client, err, s.Text)
			}
		}
	}
}
