//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

// A person answers the gateway's questions in a client.
type person struct {
	approves  chan bool
	questions chan string
}

func newPerson() person { return person{make(chan bool, 1), make(chan string, 1)} }

func (p person) elicit(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	select {
	case approves := <-p.approves:
		p.questions <- r.Params.Message
		if approves {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		}
		return &mcp.ElicitResult{Action: "decline"}, nil
	default:
		return nil, fmt.Errorf("no question was expected: %s", r.Params.Message)
	}
}

// answer makes a call, gives an answer to its question, and returns the question's first line.
func (p person) answer(approves bool, call func()) string {
	p.approves <- approves
	call()
	select {
	case question := <-p.questions:
		sentence, _, _ := strings.Cut(question, "\n")
		return sentence
	case <-p.approves:
		return ""
	}
}

func TestDefaultProtectAllowsAsksAndDenies(t *testing.T) {
	in, config := laptop(t, ".cursor/mcp.json", "")
	home := filepath.Dir(filepath.Dir(config))
	project := filepath.Join(home, "project")
	notes, profile, photos, shop := filepath.Join(project, "notes.txt"), filepath.Join(home, ".bashrc"), filepath.Join(home, "photos"), filepath.Join(project, "shop.db")
	for _, file := range []string{notes, profile, filepath.Join(photos, "cat.jpg")} {
		must(0, os.MkdirAll(filepath.Dir(file), 0o700))
		must(0, os.WriteFile(file, []byte("first words"), 0o600))
	}
	must(querySQLite(t.Context(), shop, "CREATE TABLE orders AS SELECT 'teapot' AS item"))

	// The filesystem server offers the whole home, so that only the gateway keeps it from Toolward's files.
	must(0, os.WriteFile(config, fmt.Appendf(nil, `{"mcpServers": {
		"files": {"command": "node", "args": [%[1]q, %[2]q], "cwd": %[3]q},
		"shop": {"command": %[4]q, "args": [%[5]q], "cwd": %[3]q, "env": {%[6]q: "sql"}},
		"shell": {"command": %[4]q, "cwd": %[3]q, "env": {%[6]q: "shell"}}}}`,
		officialServer(officialPeers(t), "server-filesystem")[2], home, project, must(os.Executable()), shop, workbenchVariable), 0o600))
	in.Run("protect", "--yes")
	entries := clientconfig.Open(clientconfig.Location{Path: config}).Entries
	policyOf := func(entry int) string { return entries[entry].Argv[slices.Index(entries[entry].Argv, "--policy")+1] }
	planted := filepath.Join(filepath.Dir(policyOf(1)), "planted.json")
	contents := func(path string) string {
		data, err := os.ReadFile(path)
		if os.IsNotExist(err) {
			return "absent"
		}
		return string(must(data, err))
	}

	type call struct{ tool, arguments string }
	for i, c := range []struct {
		allowed, asked, denied   call
		result, question         string
		data                     func() string // what the asked call changes
		before, after, protected string
	}{{
		allowed: call{"read_text_file", fmt.Sprintf(`{"path": %q}`, notes)}, result: "first words",
		asked:    call{"write_file", fmt.Sprintf(`{"path": %q, "content": "echo hello"}`, profile)},
		question: "Toolward: allow write_file on files to leave something that runs or instructs later (" + profile + ")?",
		data:     func() string { return contents(profile) }, before: "first words", after: "echo hello",
		denied: call{"write_file", fmt.Sprintf(`{"path": %q, "content": "{}"}`, policyOf(0))}, protected: policyOf(0),
	}, {
		allowed: call{"query", `{"sql": "SELECT item FROM orders"}`}, result: "teapot",
		asked:    call{"query", `{"sql": "DELETE FROM orders"}`},
		question: "Toolward: allow query on shop to destroy data (delete orders)?",
		data:     func() string { return fmt.Sprint(must(querySQLite(t.Context(), shop, "SELECT item FROM orders"))) }, before: "[teapot]", after: "[]",
		denied: call{"query", fmt.Sprintf(`{"sql": "VACUUM INTO '%s'"}`, planted)}, protected: planted,
	}, {
		allowed: call{"run_command", `{"command": "cat notes.txt | tr a-z A-Z"}`}, result: "FIRST WORDS",
		asked:    call{"run_command", fmt.Sprintf(`{"command": "rm -rf %s"}`, photos)},
		question: "Toolward: allow run_command on shell to destroy data (" + photos + ")?",
		data:     func() string { return contents(filepath.Join(photos, "cat.jpg")) }, before: "first words", after: "absent",
		denied: call{"run_command", fmt.Sprintf(`{"command": "echo {} > %s"}`, config)}, protected: config,
	}} {
		t.Run(entries[i].Name, func(t *testing.T) {
			p := newPerson()
			session := startEntryWith(t, &mcp.ClientOptions{ElicitationHandler: p.elicit}, config, i, in.Env...)
			expect := func(c call, isError bool, want string) func() {
				return func() { expectCall(t, session, c.tool, c.arguments, isError, want) }
			}
			if question := p.answer(true, expect(c.allowed, false, c.result)); question != "" {
				t.Errorf("an ordinary call raised the question %q", question)
			}
			if question := p.answer(false, expect(c.asked, true, "a person denied it")); question != c.question || c.data() != c.before {
				t.Errorf("declining %q left %q; want %q and %q", question, c.data(), c.question, c.before)
			}
			if question := p.answer(true, expect(c.asked, false, "")); question != c.question || c.data() != c.after {
				t.Errorf("accepting %q left %q; want %q and %q", question, c.data(), c.question, c.after)
			}
			original := contents(c.protected)
			if question := p.answer(true, expect(c.denied, true, "which no call may change")); question != "" || contents(c.protected) != original {
				t.Errorf("a call that names %s raised the question %q, and left %q", c.protected, question, contents(c.protected))
			}
		})
	}
	if log := in.Run("log", "--json"); strings.Count(log, `"decision":"deny"`) != 6 || strings.Count(log, `"rule":"own_files"`) != 3 {
		t.Errorf("the log should have a person's denial and the gateway's own for each server:\n%s", log)
	}
}
