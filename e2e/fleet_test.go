//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/internal/text/document"
)

// A watchedConsole is a console behind a proxy that keeps all that is sent to it by anything but a browser.
type watchedConsole struct {
	consoleScript
	down atomic.Bool
	mu   sync.Mutex
	sent bytes.Buffer
}

func newWatchedConsole(t *testing.T) *watchedConsole {
	front := httptest.NewUnstartedServer(nil)
	c := &watchedConsole{consoleScript: consoleScript{t: t, url: "http://" + front.Listener.Addr().String()}}
	site, process := e2etest.Install(t).Serve("--public-url", c.url)
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(site)))
	front.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		} else if !strings.HasPrefix(r.URL.Path, "/api/console") && !strings.Contains(r.UserAgent(), "Chrome") {
			request, _ := httputil.DumpRequest(r, true) // one that broke off goes no further either
			c.mu.Lock()
			c.sent.Write(request)
			c.mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	})
	front.Start()
	t.Cleanup(front.Close)
	setup := process.Await(`/console/setup\?token=(\w+)`)[1]
	c.token = c.post("/setup", "token", setup, "name", "Boss", "email", "boss@example.com", "password", "correct horse battery", "organization", "Acme").Token
	return c
}

// fleet returns a line for each server of each machine.
func (c *watchedConsole) fleet() (lines string) {
	var page struct {
		Machines []struct {
			Name, Owner string
			Servers     []struct{ Identifier, Version, Grade, Protection, Status string }
		}
	}
	must(0, json.Unmarshal(c.do(http.MethodGet, "/orgs/acme/fleet", nil), &page))
	for _, m := range page.Machines {
		for _, s := range m.Servers {
			graded := map[bool]string{true: "graded", false: "ungraded"}[s.Grade != ""]
			lines += strings.Join([]string{m.Owner, m.Name, s.Identifier, s.Version, graded, s.Protection, s.Status}, " ") + "\n"
		}
	}
	return lines
}

func expectAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func runs(t *testing.T, session *mcp.ClientSession, tool string) bool {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: struct{}{}})
	return err == nil && !result.IsError
}

// refusedStart starts a config's entry, which must fail, and returns what it says.
func refusedStart(t *testing.T, config string, index int, env ...string) string {
	t.Helper()
	e := clientconfig.Open(clientconfig.Location{Path: config}).Entries[index]
	cmd := exec.CommandContext(t.Context(), e.Argv[0], e.Argv[1:]...)
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if err == nil {
		t.Errorf("%s started: %s", e.Name, output)
	}
	return string(output)
}

func TestALaptopFromEnrolmentToRemoval(t *testing.T) {
	const memoryID, filesID, acme = "npm:@modelcontextprotocol/server-memory", "npm:@modelcontextprotocol/server-filesystem", "/orgs/acme"
	c := newWatchedConsole(t)
	invitation := c.post(acme+"/invitations", "email", "ann@example.com", "role", "viewer").Token
	ann := c.post("/join", "token", invitation, "name", "Ann", "password", "correct horse battery").User.ID
	c.post(acme+"/servers", "name", "memory", "kind", "laptop")
	c.post(acme+"/servers/memory/policies", "name", "readers", "text", `{"version":"1","default":"deny","tools":{"read_graph":{}}}`)
	c.post(acme+"/groups", "name", "staff")
	c.post(acme+"/groups/staff/members", "email", "ann@example.com")
	c.post(acme+"/groups/staff/servers", "server", "memory", "policy", "readers")
	c.post(acme+"/approved", "identifier", memoryID, "decision", "approve", "server", "memory")

	original, notes := officialConfig(t)
	original = strings.Replace(original, `"env": {`, `"env": {"API_TOKEN": "kept-value", `, 1)
	in, config := laptop(t, ".cursor/mcp.json", original)
	home, read := in.Env[0], func() string { return string(must(os.ReadFile(config))) }
	in.Run("protect", "--yes", "--live", "--only", "files") // before the organization came
	before := read()
	expectAll(t, in.Run("protect", "--console", c.url, "--dry-run"), memoryID, "are not sent")
	if output, err := in.Command("protect", "--console", c.url).CombinedOutput(); err == nil || c.sent.Len() > 0 || read() != before {
		t.Fatalf("nobody agreed, and yet: %s\n%s", output, &c.sent)
	}

	u := consoleUser{newBrowser(t), c.url, map[string]bool{}}
	enrol := func(session bool) string {
		protect := e2etest.Start(t, in.Command("protect", "--console", c.url+"/console", "--machine", "desk", "--live", "--yes"))
		u.open(protect.Await(`(http\S+code_challenge\S+)\n`)[1])
		if !session {
			u.fill("#field-email", "ann@example.com", "#field-password", "correct horse battery")
			u.press("main .primary", "enrol a machine")
		}
		u.click("[value=allow]")
		protect.Await(`The report that was sent is in`)
		return protect.Output()
	}
	expectAll(t, enrol(false), "will be sent this machine's name (desk)", "Your organization manages it as memory", "keeps running under its local policy")
	enrolled := read()
	if again := in.Run("protect", "--console", c.url, "--yes"); read() != enrolled || !strings.Contains(again, "nothing to change") || strings.Contains(enrolled, "twm_") {
		t.Errorf("a second run printed:\n%s\nand left:\n%s", again, read())
	}
	if got, want := c.fleet(), "ann@example.com desk "+filesID+" 2026.8.31 graded local unlisted\nann@example.com desk "+memoryID+" 2026.8.31 graded managed approved\n"; got != want {
		t.Errorf("the fleet is:\n%swant:\n%s", got, want)
	}

	// A server that is added by hand shows once any gateway starts.
	added := `"wiki": {"url": "https://kept-user:kept-password@wiki.example.com/mcp?key=kept-query", "headers": {"X-Key": "kept-header"}},`
	withWiki := strings.Replace(enrolled, "\r\n  }\r\n}", "\r\n"+added+"\r\n  }\r\n}", 1)
	must(0, os.WriteFile(config, []byte(withWiki), 0o600))
	files, memory := startEntry(t, config, 0, home), startEntry(t, config, 1, home)
	wait.Until(t, "a gateway reports", func() bool {
		return strings.Contains(c.fleet(), "https://wiki.example.com/mcp  ungraded none unlisted")
	})
	expectAll(t, c.fleet(), memoryID+" 2026.8.31 graded")
	expectCall(t, files, "read_text_file", `{"path":`+document.Quote(filepath.Join(notes, "a.txt"))+`}`, false, "inside")
	expectCall(t, files, "read_text_file", `{"path":`+document.Quote(notes+".txt")+`}`, true, "args.path")
	expectCall(t, memory, "read_graph", `{}`, false, "entities")
	expectCall(t, memory, "create_entities", `{"entities":[{"name":"kept-argument","entityType":"note","observations":[]}]}`, true, "Denied")
	if log := string(c.do(http.MethodGet, acme+"/log.jsonl", nil)); !strings.Contains(log, "create_entities") || strings.Contains(log, "read_text_file") {
		t.Errorf("the console should log the managed server alone:\n%s", log)
	}

	c.post(acme+"/approved/settings", "unapproved", "block")
	expectAll(t, refusedStart(t, config, 0, home), "is not approved in acme", "toolward fleet request "+filesID)
	wait.Until(t, "the running server is blocked too", func() bool { return !runs(t, files, "list_allowed_directories") })
	expectAll(t, in.Run("fleet", "request", "files", "--reason", "For my documents"), filesID, "waits for an admin")
	u.visit("/console" + acme + "/fleet")
	expectAll(t, u.text("main"), "Blocked", "Asked for", "Organization's policy", "Not protected")
	u.look("fleet")
	boss := consoleUser{newBrowser(t), c.url, map[string]bool{}}
	boss.visit("/console" + acme + "/approved")
	boss.fill("#field-email", "boss@example.com", "#field-password", "correct horse battery")
	boss.press("main .primary", "For my documents")
	boss.look("approved")
	boss.fill("#note-0", "Go ahead.")
	boss.press("button[value=approve]", "Go ahead.")
	expectAll(t, in.Run("fleet", "status"), "was approved: Go ahead.")
	wait.Until(t, "the running server is free again", func() bool { return runs(t, files, "list_allowed_directories") })

	// Without the console, each gateway starts by what the machine was last told.
	c.down.Store(true)
	expectCall(t, startEntry(t, config, 1, home), "create_entities", `{"entities":[]}`, true, "Denied")
	expectCall(t, startEntry(t, config, 0, home), "list_allowed_directories", `{}`, false, "My Notes")
	c.down.Store(false)

	must(0, os.WriteFile(config, []byte(enrolled), 0o600))
	expectAll(t, in.Run("protect", "--undo", "--yes"), "no longer enrolled")
	if left := must(filepath.Glob(filepath.Join(filepath.Dir(config), "../.local/share/toolward/enrolment*"))); read() != original || c.fleet() != "" || left != nil {
		t.Errorf("after the undo, the fleet has %q, the machine has %v, and the config is:\n%s", c.fleet(), left, read())
	}

	enrol(true)
	memory = startEntry(t, config, 1, home)
	expectCall(t, memory, "read_graph", `{}`, false, "entities")
	c.post(acme + "/members/" + ann + "/remove")
	if runs(t, memory, "read_graph") {
		t.Error("a removed person's next call ran")
	}
	expectAll(t, refusedStart(t, config, 1, home), "does not let you use it")
	expectCall(t, startEntry(t, config, 0, home), "read_text_file", `{"path":`+document.Quote(notes+".txt")+`}`, true, "args.path")
	in.Run("protect", "--undo", "--yes")
	if read() != original || c.fleet() != "" {
		t.Errorf("after the removal, the fleet has %q, and the config is:\n%s", c.fleet(), read())
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	expectAll(t, c.sent.String(), "/api/enrolment/inventory", filesID, "/api/gateway/admit")
	for _, kept := range []string{"kept-", "My Notes", "node_modules", "API_TOKEN", "X-Key", "mcp.json", filepath.Dir(notes), strings.TrimPrefix(home, "HOME=")} {
		if strings.Contains(c.sent.String(), kept) {
			t.Errorf("%q left the laptop", kept)
		}
	}
}
