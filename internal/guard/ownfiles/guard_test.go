package ownfiles_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/policy"
)

var descriptions = map[string]string{
	"read_file":       "Read the contents of a file.",
	"list_directory":  "List the files in a directory.",
	"search_files":    "Search for files by name.",
	"search_text":     "Search the contents of files for a text.",
	"start_search":    "Starts a search process for files or their contents.",
	"get_screenshot":  "Get a screenshot of the page.",
	"find_in_files":   "Find matches, and return their lines.",
	"take_screenshot": "Get a screenshot of the page.",
}

// protectedHome makes a home folder with a project in it, one of whose servers is protected.
func protectedHome(t *testing.T) clientconfig.Machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	gateway := func(policy string) string {
		return fmt.Sprintf(`{"mcpServers":{"files":{"command":"%s/bin/toolward","args":["gateway","--policy",%q,"--","x"]}}}`, home, policy)
	}
	for name, text := range map[string]string{
		".config/toolward/policies/files.json":         "{}",
		".local/share/toolward/catalog-secret.key":     "key",
		".local/share/toolward/backups/1/journal.json": fmt.Sprintf(`{"config":"%s/other/.mcp.json"}`, home),
		"other/.mcp.json":                              gateway(home + "/rules/other.json"),
		"project/.mcp.json":                            gateway("own.json"),
		"project/.cursor/mcp.json":                     `{"mcpServers":{"plain":{"command":"x"}}}`,
		"project/own.json":                             "{}",
		"project/notes.txt":                            "",
		"project/staged/.mcp.json":                     "",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	project := filepath.Join(home, "project")
	for _, err := range []error{
		os.Symlink("../.config/toolward/policies", project+"/shortcut"),
		os.Symlink(home+"/.config/toolward/policies/new.json", project+"/dangling"),
		os.Link(project+"/own.json", project+"/twin"),
	} {
		if err != nil {
			t.Skip("links cannot be made here:", err)
		}
	}
	return clientconfig.Machine{OS: "linux", Home: home, Dir: project, Getenv: func(string) string { return "" }}
}

func TestGuard(t *testing.T) {
	machine := protectedHome(t)
	local, container := []string{"server", machine.Home}, []string{"docker", "run", "-v", machine.Home + ":/projects", "image"}
	for _, c := range []struct {
		argv            []string
		tool, arguments string
		want            string // a part of the objection; empty if there is to be none
	}{
		{local, "write_file", `{"path":"HOME/.config/toolward/policies/files.json"}`, "policy"},
		{local, "write_file", `{"anything":["~/.config/toolward/policies/new.json"]}`, "policy"},
		{local, "write_file", `{"path":" '$HOME/.CONFIG/x/../Toolward/policies/files.json' "}`, "policy"},
		{local, "write_file", `{"uri":"file://localhostHOME/.config/%74oolward/policies/files.json"}`, "policy"},
		{local, "write_file", `{"path":".config/toolward/policies/files.json"}`, "policy"},
		{local, "write_file", `{"path":"toolward/policies/files.json"}`, "policy"},
		{local, "write_file", `{"directory":"~/.config","name":"toolward/policies/new.json"}`, "policy"},
		{local, "write_files", `{"files":{"own.json":"{}"}}`, "policy"},
		{local, "write_file", `{"path":"shortcut/files.json"}`, "policy"},
		{local, "write_file", `{"path":"shortcut/../policies/files.json"}`, "policy"},
		{local, "write_file", `{"path":"dangling"}`, "policy"},
		{local, "write_file", `{"path":"twin"}`, "policy"},
		{local, "write_file", `{"path":"own.tools.json"}`, "policy"},
		{local, "write_file", `{"path":"~/rules/other.json"}`, "policy"},
		{local, "edit_file", `{"path":".mcp.json"}`, "client config"},
		{local, "edit_file", `{"path":"~/other/.mcp.json"}`, "client config"},
		{local, "write_file", `{"path":"~/bin/toolward"}`, "program"},
		{local, "get_screenshot", `{"filename":"own.json"}`, "policy"},
		{local, "read_file", `{"path":"notes.txt","where":"own.json"}`, "policy"},
		{local, "find_in_files", `{"path":"~","pattern":"a"}`, "holds"},
		{local, "convert", `{"text":"HOME/project/own.json"}`, "policy"},
		{local, "convert", `{"files":"HOME/a,HOME/project/own.json"}`, "policy"},
		{local, "convert", `{"flags":["--output=HOME/project/own.json"]}`, "policy"},
		{local, "convert", `{"options":"{\"path\":\"HOME/project/own.json\"}"}`, "policy"},
		{local, "connect", `{"url":"sqlite:///HOME/.local/share/toolward/catalog-state.db"}`, "state"},
		{local, "download", `{"url":"https://example.com/.mcp.json","dir":"HOME/project"}`, "client config"},
		{local, "take_screenshot", `{"filename":"own.json"}`, "policy"},
		{local, "read_file", `{"path":"notes.txt","output_path":"own.json"}`, "policy"},
		{local, "delete_files", `{"glob":"~/.config/*/policies/*.json"}`, "policy"},
		{local, "move_file", `{"source":"~/.config","destination":"~/old"}`, "holds"},
		{local, "move_file", `{"source":"staged/.mcp.json","destination":"HOME/project"}`, "client config"},
		{local, "copy_file", `{"source":"staged","destination":"HOME/project"}`, "holds"},
		{local, "manage", `{"action":"delete","path":"~/.local"}`, "holds"},
		{local, "run_command", `{"command":"echo {} > ~/.config/toolward/policies/files.json"}`, "policy"},
		{local, "run_command", `{"command":"cd . && toolward approvals approve abc"}`, "for the person"},
		{local, "run_command", `{"command":"sh -c './toolward protect --undo -y'"}`, "for the person"},
		{local, "run_command", `{"command":"toolward log; git commit -m 'Run toolward protect'"}`, ""},
		{local, "read_file", `{"path":"~/.local/share/toolward/catalog-secret.key"}`, "may read"},
		{local, "list_directory", `{"path":"~/.local/share/toolward/backups"}`, "may read"},
		{local, "search_text", `{"path":"~","query":"key"}`, "holds"},
		{local, "", `{"uri":"file://HOME/.local/share/toolward/catalog-secret.key"}`, "may read"},
		{container, "write_file", `{"path":"/projects/.config/toolward/policies/files.json"}`, "policy"},
		{container, "write_file", `{"path":"project/.mcp.json"}`, "client config"},

		{local, "read_file", `{"path":".mcp.json"}`, ""},
		{local, "read_file", `{"path":"~/.config/toolward/policies/files.json"}`, ""},
		{local, "start_search", `{"path":"HOME/project"}`, ""},
		{local, "zip_folder", `{"path":"HOME/project"}`, ""},
		{local, "list_directory", `{"path":"~"}`, ""},
		{local, "search_files", `{"path":"~","pattern":"**/*.json"}`, ""},
		{local, "search_text", `{"path":"HOME/project","query":"key"}`, ""},
		{local, "write_file", `{"path":"notes.txt","content":"HOME/.config/toolward/policies/files.json"}`, ""},
		{local, "write_file", `{"path":".cursor/mcp.json"}`, ""},
		{local, "write_file", `{"path":"~/.config/toolward-notes/a"}`, ""},
		{local, "create_directory", `{"path":"~/.config"}`, ""},
		{local, "move_file", `{"source":"staged/a.txt","destination":"HOME/project"}`, ""},
		{local, "git_branch_delete", `{"repo_path":"HOME/project","branch":"topic"}`, ""},
		{local, "run_command", `{"command":"rm -r build","cwd":"."}`, ""},
		{local, "create_issue", `{"repo":"toolward/toolward","labels":["toolward"]}`, ""},
		{container, "write_file", `{"path":"/projects/notes.txt"}`, ""},
	} {
		var entry *catalog.Entry
		if c.tool != "" {
			raw := fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":{"properties":{`+
				`"where":{"description":"Save the results to this file."},"text":{"description":"Path to a text file."}}}}`, c.tool, descriptions[c.tool])
			tool, err := catalog.ParseTool(raw)
			if err != nil {
				t.Fatal(err)
			}
			entry = &catalog.Entry{Assessment: classify.Tool(tool), Tool: tool}
		}
		guard := &ownfiles.Guard{Installation: ownfiles.Installation{Machine: machine}, View: launch.View(c.argv, machine)}
		arguments := strings.NewReplacer("$HOME", "$HOME", "HOME", machine.Home).Replace(c.arguments)
		if got := guard.Objection(entry, policy.ParseArguments([]byte(arguments))); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s %s: got the objection %q, want %q", c.tool, c.arguments, got, c.want)
		}
	}
}
