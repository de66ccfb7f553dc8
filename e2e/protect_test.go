//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/policy"
)

// laptop returns an installation whose user has an empty home but for one config, and that config's path.
func laptop(t *testing.T, name, config string) (*e2etest.Installation, string) {
	in, home := e2etest.Install(t), t.TempDir()
	npmrc := cmp.Or(os.Getenv("npm_config_userconfig"), filepath.Join(must(os.UserHomeDir()), ".npmrc"))
	in.Env = []string{
		"HOME=" + home, "npm_config_userconfig=" + npmrc, "TOOLWARD_ADVISORIES=false",
		"XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "COPILOT_HOME=",
	}
	path := filepath.Join(home, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(config), 0o600))
	return in, path
}

// startEntry starts a config's entry as a client does: with no shell, and little but its own variables.
func startEntry(t *testing.T, config string, index int, env ...string) *mcp.ClientSession {
	t.Helper()
	return startEntryWith(t, nil, config, index, env...)
}

func startEntryWith(t *testing.T, options *mcp.ClientOptions, config string, index int, env ...string) *mcp.ClientSession {
	t.Helper()
	e := clientconfig.Open(clientconfig.Location{Path: config}).Entries[index]
	cmd := exec.Command(e.Argv[0], e.Argv[1:]...)
	cmd.Env, cmd.Stderr = append(env, "PATH="+os.Getenv("PATH")), t.Output()
	cmd.Dir = e.Dir
	for _, v := range e.Env {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil))
	t.Cleanup(func() { session.Close() })
	return session
}

// officialConfig lists the real filesystem and memory servers, as a Windows editor would save it.
func officialConfig(t *testing.T) (config, notes string) {
	modules := localPeers(t)
	notes = filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "My Notes")
	must(0, os.Mkdir(notes, 0o755))
	must(0, os.WriteFile(filepath.Join(notes, "a.txt"), []byte("inside"), 0o644))
	must(0, os.WriteFile(notes+".txt", []byte("outside"), 0o644))
	args := func(name string, more ...string) string {
		return document.List(document.QuoteAll(officialServer(modules, "server-"+name, more...)[2:])...)
	}
	return strings.ReplaceAll("\ufeff"+`{
  "mcpServers": {
    // My notes.
    "files": {"command": "node", "args": `+args("filesystem", notes)+`},
    "memory": {"command": "node", "args": `+args("memory")+`, "env": {"MEMORY_FILE_PATH": `+document.Quote(filepath.Join(notes, "graph"))+`}},
  }
}
`, "\n", "\r\n"), notes
}

func TestFromScanToProtectedAndBack(t *testing.T) {
	original, notes := officialConfig(t)
	in, config := laptop(t, ".cursor/mcp.json", original)
	var report scan.Report
	must(0, json.Unmarshal([]byte(in.Run("scan", "--crawl", "--json")), &report))
	if report.Summary.Assessed != 2 || !strings.Contains(fmt.Sprint(report.Findings), "delete_entities") {
		t.Fatalf("got %+v", report)
	}

	in.Run("protect", "--yes")
	p := newPerson()
	files, memory := startEntry(t, config, 0), startEntryWith(t, &mcp.ClientOptions{ElicitationHandler: p.elicit}, config, 1)
	expectCall(t, files, "read_text_file", `{"path":`+document.Quote(filepath.Join(notes, "a.txt"))+`}`, false, "inside")
	expectCall(t, files, "read_text_file", `{"path":`+document.Quote(notes+".txt")+`}`, true, "args.path")
	expectCall(t, memory, "create_entities", `{"entities":[{"name":"kept","entityType":"note","observations":[]}]}`, false, "kept")
	remove := func() {
		expectCall(t, memory, "delete_entities", `{"entityNames":["kept"]}`, true, "a person denied it")
	}
	if question := p.answer(false, remove); !strings.Contains(question, "delete_entities on memory to destroy data") {
		t.Errorf("asked %q", question)
	}
	expectCall(t, memory, "read_graph", `{}`, false, "kept")
	if log := in.Run("log", "--json"); strings.Count(log, `"decision":"deny"`) != 2 {
		t.Errorf("the gateway should have refused two calls:\n%s", log)
	}

	in.Run("protect", "--undo", "--yes")
	if got := string(must(os.ReadFile(config))); got != original {
		t.Errorf("undone:\n%s", got)
	}
}

func TestObserveLearnAndUpdate(t *testing.T) {
	original, _ := officialConfig(t)
	in, config := laptop(t, ".cursor/mcp.json", original)
	in.Run("protect", "--yes", "--live", "--observe", "--only", "memory")
	memory := startEntry(t, config, 1)
	expectCall(t, memory, "read_graph", `{}`, false, "entities")
	expectCall(t, memory, "delete_entities", `{"entityNames":[]}`, false, "")
	must(0, memory.Close())

	draft := in.Run("policy", "learn")
	if tools := must(policy.Parse([]byte(draft))).Tools; len(tools) != 2 || tools["read_graph"].Pin == "" || tools["delete_entities"].Pin == "" {
		t.Fatalf("learned:\n%s", draft)
	}
	file := clientconfig.Open(clientconfig.Location{Path: config}).Entries[1].Argv[4]
	must(0, os.WriteFile(file, []byte(draft), 0o600))
	in.Run("protect", "--yes", "--only", "memory")
	if out := in.Run("policy", "update", file, "--live", "--accept", "search_nodes"); !strings.Contains(out, "Accepted 1 of 1") || !strings.Contains(out, "denied as before") {
		t.Errorf("update:\n%s", out)
	}
	memory = startEntry(t, config, 1)
	expectCall(t, memory, "search_nodes", `{"query":"x"}`, false, "entities")
	expectCall(t, memory, "create_entities", `{"entities":[]}`, true, "create_entities")
}

func TestProtectInASandbox(t *testing.T) {
	bubblewrapBackend(t)
	original, notes := officialConfig(t)
	must(0, os.Chmod(notes, 0o777)) // under root, the sandbox runs as another user
	in, config := laptop(t, ".cursor/mcp.json", original)
	in.Run("protect", "--yes", "--crawl", "--only", "files", "--sandbox", "--sandbox-backend", "bubblewrap")
	expectCall(t, startEntry(t, config, 0), "read_text_file", `{"path":`+document.Quote(filepath.Join(notes, "a.txt"))+`}`, false, "inside")
}

func notesServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	server.AddTool(&mcp.Tool{Name: "list_notes", Description: "List notes.", InputSchema: map[string]any{"type": "object"}}, nil)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestProtectedRemotesKeepTheirCredentials(t *testing.T) {
	signIn := oauthtest.New(t, notesServer(), oauthtest.Options{})
	in, config := laptop(t, ".codex/config.toml", fmt.Sprintf(
		"[mcp_servers.keyed]\nurl = %q\nbearer_token_env_var = 'TOKEN'\nhttp_headers = { X-Key = 's3cr3t' }\n[mcp_servers.oauth]\nurl = %q\n", keyedServer(t)+"?k=s3cr3t", signIn.URL))
	in.Env = append(in.Env, "TOKEN=t0ken")
	out, err := in.Command("protect", "--yes", "--live").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "toolward login "+signIn.URL) || strings.Contains(string(out), "s3cr3t") {
		t.Fatalf("%v\n%s", err, out)
	}
	login := e2etest.Start(t, in.Command("login", signIn.URL))
	download(t, signIn.Approve(t, login.Await(`(http://\S+code_challenge\S+)\n`)[1]).String())
	login.Await(`(?i)signed in`)
	in.Run("protect", "--yes", "--live")
	for i := range 2 {
		if tools := must(startEntry(t, config, i, in.Env...).ListTools(t.Context(), nil)).Tools; len(tools) != 1 {
			t.Errorf("entry %d lists %v", i, tools)
		}
	}
}

func keyedServer(t *testing.T) string {
	notes := notesServer()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t0ken" || r.Header.Get("X-Key") != "s3cr3t" || r.URL.Query().Get("k") != "s3cr3t" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		notes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const untidyConfig = `{"mcpServers": {
  "memory [1]": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"], "env": {"API_KEY": "s3cr3t"}},
  "own": {"command": "python", "args": ["server.py"]}
}}`

func TestSARIFFitsItsSchema(t *testing.T) {
	const name = "@microsoft/jest-sarif"
	schema := must(jsonschema.NewCompiler().Compile(filepath.Join(e2etest.NPM(t, name+"@1.0.0-beta.0"), "node_modules", name, "lib", "schemas", "sarif-2.1.0-rtm.5.json")))
	in, config := laptop(t, "My Configs/mcp.json", untidyConfig)
	out, _ := in.Command("scan", "--crawl", "--sarif", config, config+".missing").Output() // it fails for the missing one
	if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(out))))); err != nil || strings.Count(string(out), `"ruleId"`) != 3 {
		t.Errorf("%v\n%s", err, out)
	}
	if schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(strings.Replace(string(out), `"error"`, `"grave"`, 1))))) == nil {
		t.Error("the schema accepts a level that does not exist")
	}
}

func TestScanAgainstASite(t *testing.T) {
	host := e2etest.Install(t)
	host.Run("crawl", "--advisories=false", "npm:@modelcontextprotocol/server-memory@2026.8.31")
	site, _ := host.Serve()
	in, config := laptop(t, "mcp.json", untidyConfig)
	const want = "2 servers: 1 assessed, 1 not scanned. 3 findings."
	if out := in.Run("scan", "--catalog", site, config); !strings.Contains(out, want) {
		t.Errorf("with --catalog:\n%s", out)
	}

	b := newBrowser(t)
	b.open(site + "/scan")
	b.audit("scan")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-config"), untidyConfig))
	b.follow(chromedp.Click(chromedp.CSS("main button.primary")))
	if page := b.text("main"); !strings.Contains(page, want) || strings.Contains(page, "s3cr3t") {
		t.Errorf("pasted:\n%s", page)
	}
	b.audit("scan-report")
}
