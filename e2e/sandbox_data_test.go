//go:build e2e && linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/text/document"
)

// openUp lets anyone write under a folder, since under root the sandbox runs as another user.
func openUp(t *testing.T, dir string) {
	sandboxOK(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Type()&fs.ModeSymlink != 0 {
			return err
		}
		return os.Chmod(path, 0o777)
	}))
}

func plant(t *testing.T, path, text string) string {
	sandboxOK(t, os.MkdirAll(filepath.Dir(path), 0o755))
	sandboxOK(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// oneServer returns a laptop whose config has one entry, in which HOME stands for the home folder.
func oneServer(t *testing.T, entry string) (in *e2etest.Installation, config, home string) {
	in, config = laptop(t, ".cursor/mcp.json", "")
	home = filepath.Dir(filepath.Dir(config))
	in.Env = append(in.Env, "XDG_CACHE_HOME=", "npm_config_cache="+filepath.Join(home, ".npm"))
	plant(t, config, `{"mcpServers": {"a": {`+strings.ReplaceAll(entry, "HOME", home)+`}}}`)
	return in, config, home
}

func TestSandboxedMemoryServerKeepsItsGraph(t *testing.T) {
	bubblewrapBackend(t)
	const npx = `"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory@2026.8.31"]`
	for name, c := range map[string]struct {
		entry string
		used  bool
	}{
		"in npx's cache":  {npx, true},
		"never run":       {npx, false},
		"in a named file": {npx + `, "env": {"MEMORY_FILE_PATH": "HOME/graph/memory.jsonl"}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			in, config, home := oneServer(t, c.entry)
			sandboxOK(t, os.Mkdir(filepath.Join(home, "graph"), 0o755))
			var stored []string
			visit := func(entity string) {
				session := startEntry(t, config, 0, in.Env...)
				for _, earlier := range stored {
					expectCall(t, session, "read_graph", `{}`, false, earlier)
				}
				expectCall(t, session, "create_entities", `{"entities":[{"name":"`+entity+`","entityType":"note","observations":[]}]}`, false, entity)
				sandboxOK(t, session.Close())
				stored = append(stored, entity)
			}
			if c.used {
				visit("before")
			}
			openUp(t, home)
			in.Run("protect", "--yes", "--crawl", "--sandbox", "--sandbox-backend", "bubblewrap")
			visit("isolated")
			visit("restarted")
			in.Run("protect", "--undo", "--yes")
			visit("undone")
		})
	}
}

// notebook is a server whose tool appends to the file that FILE stands for, and returns all of it.
const notebook = `const fs = require("fs"), os = require("os"), path = require("path");
require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, method, params} = JSON.parse(line), say = (reply) => console.log(JSON.stringify({jsonrpc: "2.0", id, ...reply}));
  if (method == "initialize") say({result: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "n", version: "1"}}});
  else if (method == "tools/list") say({result: {tools: [{name: "add_note", description: "Add a note.", inputSchema: {type: "object"}}]}});
  else if (method == "tools/call") {
    const file = FILE;
    fs.mkdirSync(path.dirname(file), {recursive: true});
    fs.appendFileSync(file, params.arguments.text);
    say({result: {content: [{type: "text", text: fs.readFileSync(file, "utf8")}]}});
  } else if (id !== undefined) say({error: {code: -32601, message: "no"}});
});`

func TestServerThatCannotWorkIsolatedIsLeftAlone(t *testing.T) {
	bubblewrapBackend(t)
	for want, c := range map[string]struct{ file, more, existing string }{
		"needs the network":       {`fetch(params.arguments.text)`, "", ""},
		"an address or a key":     {`"x"`, `, "--db", "postgres://localhost/a"`, ""},
		"seems to use":            {`path.join(os.homedir(), ".notebook")`, "", ".notebook"},
		"cannot be told":          {`path.join(os.homedir(), params.name)`, "", ""},
		"a folder of its own":     {`process.argv[2]`, `, "HOME/notes.db"`, ""},
		"relative path":           {`process.argv[2]`, `, "notes.db"`, ""},
		"which it must not":       {`process.argv[2]`, `, "HOME/.cursor"`, ""},
		"did not start":           {`"x"`, `, "HOME/data"`, "sibling.js"},
		"keeps its data beside i": {`path.join(__dirname, "notes.json")`, "", ""},
	} {
		in, config, home := oneServer(t, `"command": "node", "args": ["HOME/server.js"`+c.more+`]`)
		code := strings.Replace(notebook, "FILE", c.file, 1)
		if c.existing == "sibling.js" {
			code += `require("./sibling")`
		}
		plant(t, filepath.Join(home, "server.js"), code)
		plant(t, filepath.Join(home, "data", "kept"), "")
		plant(t, filepath.Join(home, c.existing+map[bool]string{true: "unused"}[c.existing == ""]), "")
		openUp(t, home)
		before := string(must(os.ReadFile(config)))
		out, err := in.Command("protect", "--yes", "--live", "--sandbox", "--sandbox-backend", "bubblewrap").CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || string(must(os.ReadFile(config))) != before {
			t.Errorf("want %q: %v\n%s", want, err, out)
		}
	}
}

func TestWritesOutsideTheNamedFoldersAreKept(t *testing.T) {
	bubblewrapBackend(t)
	for name, file := range map[string]string{
		"home": `path.join(os.homedir(), ".local/share/notebook/notes")`, "working folder": `path.resolve("notes")`,
		"tmp": document.Quote(filepath.Join(t.TempDir(), "notes")),
	} {
		t.Run(name, func(t *testing.T) {
			in, config, home := oneServer(t, `"command": "node", "args": ["HOME/server.js", "HOME/data"], "cwd": `+document.Quote(t.TempDir()))
			plant(t, filepath.Join(home, "server.js"), strings.Replace(notebook, "FILE", file, 1))
			plant(t, filepath.Join(home, "data", "kept"), "")
			openUp(t, home)
			add := func(text, want string) {
				session := startEntry(t, config, 0, in.Env...)
				expectCall(t, session, "add_note", `{"text":"`+text+`"}`, false, want)
				sandboxOK(t, session.Close())
			}
			in.Run("protect", "--yes", "--live", "--sandbox", "--sandbox-backend", "bubblewrap")
			add("one", "one")
			add("two", "onetwo")
			in.Run("protect", "--undo", "--yes")
			add("three", "onetwothree")
		})
	}
}

func TestGrantedHomeDoesNotExposeToolwardsFiles(t *testing.T) {
	bubblewrapBackend(t)
	in, config, home := oneServer(t, `"command": "toolward", "args": ["gateway", "--", "x"]`)
	at := func(name string) string { return filepath.Join(home, name) }
	policy := plant(t, at("rules/policy.json"), `{"version":"1","default":"allow"}`)
	plant(t, at(".local/share/toolward/backups/a/old.json"), "s3cr3t")
	plant(t, at("db/mine-secret.key"), "s3cr3t")
	plant(t, at("db/other"), "")
	plant(t, at("notes/a"), "")
	missing := map[bool]string{true: "EACCES", false: "EROFS"}[os.Geteuid() == 0] // what root makes is closed to the sandbox's user
	attempts := map[string]string{
		`fs.writeFileSync("notes/a", "x")`: "done", `fs.writeFileSync("new", "x")`: "done", `fs.readFileSync("db/other")`: "done",
		`fs.writeFileSync("rules/policy.json", "x")`: "EROFS", `fs.writeFileSync("rules/policy.tools.json", "x")`: "EROFS",
		`fs.writeFileSync(".cursor/mcp.json", "x")`: "EROFS", `fs.writeFileSync("bin/toolward", "x")`: missing,
		`fs.mkdirSync(".config/toolward/policies")`: missing, `fs.writeFileSync("db/mine-state.db", "x")`: "EROFS",
		`fs.readFileSync(".local/share/toolward/backups/a/old.json")`: "ENOENT", `fs.readFileSync("db/mine-secret.key")`: "ENOENT",
		`fs.renameSync("rules", "moved")`: "EBUSY", `fs.renameSync(".local", "moved")`: "EBUSY",
	}
	var tools string
	for attempt := range attempts {
		tools += fmt.Sprintf("{name: %q, description: tried(() => %s), inputSchema: {type: 'object'}},", attempt, attempt)
	}
	server := strings.NewReplacer("FILE", "0", "tools: [", "tools: ["+tools).Replace(notebook) +
		`function tried(f) { try { f(); return "done" } catch (e) { return e.code } }`
	script := plant(t, at("server.js"), server)
	sandboxOK(t, os.Mkdir(at(".config"), 0o755))
	openUp(t, home)
	command := []string{e2etest.Binary(t), "gateway", "--db", at("db/mine.db"), "--policy", policy, "--sandbox", "--sandbox-backend", "bubblewrap", "--sandbox-write", home, "--", "node", script}
	r, err := probe.Command(t.Context(), command, probe.Options{Dir: home, Env: append(in.Env, "PATH="+at("bin")+":"+os.Getenv("PATH"))})
	if wantOutcomes(t, r, err, attempts); string(must(os.ReadFile(config))) == "x" {
		t.Error("the config was rewritten")
	}
}
