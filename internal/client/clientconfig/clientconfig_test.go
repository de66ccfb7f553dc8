package clientconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func read(text string) *File {
	return Read(Location{Path: "config", Client: Other}, strings.NewReader(text))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\"mcpServers\": {\n\"a\": {\"command\": \"srv\", \"args\": [\"--root\", \"D:\\\\My Files\"]},\n\"b\": {\"url\": \"https://example.com//mcp\"}\n}}\n"
	messy := strings.NewReplacer("},\n", "}, // first\r\n", "mcp\"}\n", "mcp\",},\r\n", `"url"`, `"serverUrl"`).Replace(clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(messy)
	want := []Entry{
		{Name: "a", Path: []string{"mcpServers", "a"}, Line: 2, Argv: []string{"srv", "--root", `D:\My Files`}},
		{Name: "b", Path: []string{"mcpServers", "b"}, Line: 3, URL: "https://example.com//mcp"},
	}
	for _, text := range []string{clean, "\ufeff" + messy, utf16} {
		if f := read(text); f.Err != nil || !cmp.Equal(f.Entries, want) {
			t.Errorf("%q: %v\n%s", text, f.Err, cmp.Diff(want, f.Entries))
		}
	}
}

func TestWhatIsNoConfigIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpServers": {"a": `: "ends too early",
		"[a]\rb = 1":            "CR alone",
		"[a]\nb\u00a0= 1":       "no-break space",
		`{"servers":{"a":{"command":"x","args":[` + strings.Repeat(`"a",`, maxValues) + `]}}}`: "limit of 1000 arguments",
		`[]`:                                  "is an object",
		`{"mcpServers": [{"command": "x"}]}`:  "must be an object",
		`{"mcpservers": {"a": {"url": "x"}}}`: "belong under",
		`{"command": "x"}`:                    "belong under",
		`{"amp.mcpServers": {"a": {"command": "x"}}}`:  "belong under",
		`{"a": [{"mcpServers": {"b": {"url": "x"}}}]}`: "belong under",
		"[mcp_servers.a]\ncommand = \"C:\\x\\\"":       "line 2",
		strings.Repeat(`{"a":`, 100_000):               "nested deeper",
		"a = " + strings.Repeat("[", 100_000):          "limit",
	} {
		if f := read(text); f.Err == nil || !strings.Contains(f.Err.Error(), want) || f.Entries != nil {
			t.Errorf("%.40q: got %v, want %q", text, f.Err, want)
		}
	}
}

func TestServersInsideOtherSettings(t *testing.T) {
	for text, want := range map[string]int{
		`{"settings": {"mcp": {"servers": {"a": {"command": "x"}}}}}`:                                                               1,
		`{"customizations": {"vscode": {"mcp": {"servers": {"a": {"command": "x"}}}}}}`:                                             1,
		`{"terminal": {"command": "sh"}, "proxy": {"url": "x"}, "mcp": {"allowed": ["a"]}, "projects": {"/p": {"mcpServers": {}}}}`: 0,
	} {
		if f := Read(Location{Path: "settings.json"}, strings.NewReader(text)); f.Err != nil || len(f.Entries) != want {
			t.Errorf("%s: %d servers, %v", text, len(f.Entries), f.Err)
		}
	}
}

func TestServersUnderAStrayKeyAreListedAsFaulty(t *testing.T) {
	f := read(`{"mcpServers": {"a": {"command": "x"}}, "mcp-servers": {"b": {"command": "y"}}, "enabledMcpServers": ["a"]}`)
	if f.Err != nil || len(f.Entries) != 2 || f.Entries[0].Fault != "" || !strings.Contains(f.Entries[1].Fault, `"mcp-servers"`) {
		t.Errorf("got %+v, %v", f.Entries, f.Err)
	}
}

func TestSecretsKnownByTheirPlace(t *testing.T) {
	const key = "Zk3q9XbT0aL1Zk3q9XbT0aL1"
	for text, want := range map[string]bool{
		"npx name --token hunter --verbose":             true,
		"git+https://" + key + "@example.com/a.git":     true,
		"https://example.com/api/s/" + key + "/mcp":     true,
		"https://hooks.slack.com/services/T0/B0/" + key: true,

		`{"url":"https://example.com/a","apiKey":"hunter"}`:                   true,
		`"{\"apiKey\": \"hunter\"}"`:                                          true,
		`{\\\"db\\\":{\\\"password\\\" : \\\"hunter\\\"}}`:                    true,
		`{'token': 'hunter'}`:                                                 true,
		`{apiKey:hunter}`:                                                     true,
		`--env=API_KEY=hunter`:                                                true,
		"https://example.com/mcp?config=eyJhcGlLZXkiOiJodW50ZXItaHVudGVyIn0=": true,
		"https://example.com/mcp?config=%7B%22apiKey%22%3A%22hunter%22%7D":    true,
		key:                                      true,
		"0f1e2d3c4b5a69788796a5b4c3d2e1f0":       true,
		"redis://" + key + "@example.com":        true,
		"https://" + key + ":@example.com/a.git": true,
		"amqp://:hunter@example.com":             true,

		`{"apiKey":"","token":"${TOKEN}","secret":"{env:S}"}`:                 false,
		`TOKEN=$(gh auth token) npx name`:                                     false,
		"KB_TAG_KEY=team":                                                     false,
		"TOKEN=abc_****":                                                      false,
		"ghcr.io/acme/secret:latest":                                          false,
		"Acme.Notes.McpServer2":                                               false,
		"mcp-server-for-Office365-and-more":                                   false,
		"0123456789abcdef0123456789abcdef01234567":                            false,
		"postgres://postgres.abcdefghijklmnopqrst:${PASSWORD}@example.com/db": false,
		"npx name --token $TOKEN --token-file x":                              false,
		"https://git@example.com/a.git":                                       false,
		"https://example.com/a-server-with-a-rather-long-name/mcp":            false,
		"https://example.com/123e4567-e89b-12d3-a456-426614174000/mcp":        false,
	} {
		if got := (Entry{Argv: []string{"x", text}}).Secrets(); len(got) > 0 != want {
			t.Errorf("%s: %q", text, got)
		}
	}
	if said := (Entry{Argv: []string{"sh", "-c", "srv --token hunter"}}).Redactor().Replace("hunter is refused"); strings.Contains(said, "hunter") {
		t.Error(said)
	}
}

func TestAPasswordEndsAtItsHost(t *testing.T) {
	for text, want := range map[string]string{
		"git+https://me:hunter@example.com/notes@v1":   "hunter",
		"https://me:hunter@example.com/mcp?user=a@b":   "hunter",
		"postgres://me:hun@t#er@db/main":               "hun@t#er",
		"postgres://me:hun/ter@db/main":                "hun/ter",
		`["redis://:${A}@a","redis://:hunter@b"]`:      "hunter",
		"git+https://me:${TOKEN}@example.com/notes@v1": "",
		"git+https://example.com:8443/notes@v1":        "",
		"http://localhost:3000/@acme/notes":            "",
		`{"db":"http://db:5432","mail":"a@b"}`:         "",
	} {
		longest := ""
		for _, s := range (Entry{Argv: []string{"x", text}}).FindSecrets() {
			if len(s.Value) > len(longest) {
				longest = s.Value
			}
		}
		if longest != want {
			t.Errorf("%s: got %q, want %q", text, longest, want)
		}
	}
}

func TestDiscover(t *testing.T) {
	shared := map[string]Client{
		".claude.json": ClaudeCode, ".cursor/mcp.json": Cursor, ".codeium/windsurf/mcp_config.json": Windsurf, ".codex/config.toml": Codex,
		".gemini/settings.json": Gemini, ".copilot/mcp-config.json": VSCode, "repo/.mcp.json": ClaudeCode, "repo/.vscode/mcp.json": VSCode, "repo/sub/.zed/settings.json": Zed,
	}
	for system, folders := range map[string][2]string{
		"linux": {".config", ".config"}, "darwin": {"Library/Application Support", ".config"}, "windows": {"AppData/Roaming", "AppData/Roaming"},
	} {
		home := t.TempDir()
		want := map[string]Client{
			folders[0] + "/Claude/claude_desktop_config.json": ClaudeDesktop, folders[0] + "/Code/User/mcp.json": VSCode,
			folders[0] + "/Code/User/profiles/1/mcp.json": VSCode, folders[1] + "/zed/settings.json": Zed, folders[1] + "/devin/mcp_config.json": Windsurf,
		}
		for path, client := range shared {
			want[path] = client
		}
		for path := range want {
			create(t, filepath.Join(home, path))
		}
		create(t, filepath.Join(home, "repo/.git"))
		create(t, filepath.Join(home, ".mcp.json")) // above the repository
		got := map[string]Client{}
		for _, l := range (Machine{OS: system, Home: home, Dir: filepath.Join(home, "repo", "sub"), Getenv: func(string) string { return "" }}).Discover() {
			if path, err := filepath.Rel(home, l.Path); err == nil && filepath.IsLocal(path) {
				got[filepath.ToSlash(path)] = l.Client
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", system, diff)
		}
	}
}

func create(t *testing.T, path string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSecrets(t *testing.T) {
	for entry, want := range map[string]string{
		`"command":"x","env":{"API_KEY":"s3cr3t-value"}`:                          "env API_KEY",
		`"command":"x","env":{"DB":"postgres://me:s3cr3t@db/main"}`:               "env DB",
		`"command":"x","env":{"TOKEN":"${TOKEN:-s3cr3t}"}`:                        "env TOKEN",
		`"command":"x","env":{"H":"{\"Authorization\": \"Bearer s3cr3t\"}"}`:      "env H",
		`"command":"x","args":["--api-key","s3cr3t"]`:                             "argument --api-key",
		`"command":"x","args":["--password=s3cr3t"]`:                              "argument --password",
		`"command":"docker","args":["run","-e","GH_TOKEN=s3cr3t","x"]`:            "argument -e",
		`"command":"x","args":["mysql://root:s3cr3t@db"]`:                         "an argument",
		`"url":"https://example.com/mcp?apiKey=s3cr3t"`:                           "its URL",
		`"url":"https://example.com","headers":{"Authorization":"Bearer s3cr3t"}`: "header Authorization",

		`"command":"x","env":{"API_KEY":"${env:API_KEY}","TOKEN":"$TOKEN","SECRET":"<your secret>","PASSWORD":""}`:     "",
		`"command":"x","env":{"MAX_TOKENS":"4096","TOKEN_FILE":"/a/b","GOOGLE_APPLICATION_CREDENTIALS":"/a/key.json"}`: "",
		`"command":"x","env":{"CREDENTIALS":"C:\\a\\key.json"}`:                                                        "",
		`"command":"docker","args":["run","-e","GH_TOKEN","x","--auth","--verbose"]`:                                   "",
		`"url":"https://auth:8443/mcp?key=${KEY}","headers":{"Authorization":"Bearer ${input:t}"}`:                     "",
	} {
		e := read(`{"mcpServers":{"a":{` + entry + `}}}`).Entries[0]
		if got := strings.Join(e.Secrets(), ", "); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
		if said := e.Redactor().Replace("refused s3cr3t-value s3cr3t"); want != "" && !strings.Contains(entry, "${") && !strings.Contains(said, Mask) {
			t.Errorf("%s: not redacted in %q", entry, said)
		}
	}
}

func TestPublicURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@Example.com/v1/mcp?k=1#f":     "https://example.com/v1/mcp",
		"https://example.com/s/Zk3q9XbT0aL1/mcp":     "https://example.com/s/***/mcp",
		"https://example.com/token/plainword/sse":    "https://example.com/token/***/sse",
		"https://example.com/@upstash/context7-mcp/": "https://example.com/@upstash/context7-mcp/",
		"https://me:12/34@example.com":               "",
		"${env:URL}":                                 "",
	} {
		if got := PublicURL(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	m := Machine{Home: "/home/me", Dir: "/work", Getenv: func(name string) string { return map[string]string{"V": "v"}[name] }}
	argv := []string{"${V}", "$V", "${env:V}", "${NONE:-d}", "${NONE}", "${userHome}", "${workspaceFolder}"}
	for client, want := range map[Client][]string{
		ClaudeDesktop: argv,
		Cursor:        {"v", "$V", "v", "d", "${NONE}", "/home/me", "/work"},
		Gemini:        {"v", "v", "v", "d", "${NONE}", "/home/me", "/work"},
	} {
		if e, err := (&Expander{Machine: m, Client: client}).Entry(Entry{Argv: argv}); err != nil || !slices.Equal(e.Argv, want) {
			t.Errorf("%s: %q, %v", client, e.Argv, err)
		}
	}
	if got := (&Expander{Machine: m, Client: OpenCode}).Text("{env:V} ${V}"); got != "v ${V}" {
		t.Errorf("OpenCode: %q", got)
	}
	if _, err := (&Expander{Machine: m, Client: VSCode}).Entry(Entry{Argv: []string{"${input:key}"}}); err == nil {
		t.Error("an input was made up")
	}
}
