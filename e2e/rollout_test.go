//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// A balancer routes as docs/scaling.md says. In place of a hash it deals the replicas out in turn, so that a test knows who is where.
type balancer struct {
	mu       sync.Mutex
	replicas []http.Handler
	places   map[string]int
	others   int
}

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	b.others++
	place := b.others
	if header := r.Header.Get("Authorization"); r.URL.Path == string(team.AllServers) && header != "" {
		if _, known := b.places[header[:27]]; !known {
			b.places[header[:27]] = len(b.places)
		}
		place = b.places[header[:27]]
	}
	replica := b.replicas[place%len(b.replicas)]
	b.mu.Unlock()
	replica.ServeHTTP(w, r)
}

// A signedInClient is the official TypeScript client, with one session.
type signedInClient struct {
	t       *testing.T
	process *e2etest.Process
	input   io.Writer
	asked   int
}

// startClient gives a client only the address, and opens the link that it shows.
func (u consoleUser) startClient() *signedInClient {
	node := exec.Command("node", "testdata/signin-client.cjs", u.url+"/mcp")
	node.Env = append(os.Environ(), "NODE_PATH="+officialPeers(u.t))
	c := &signedInClient{t: u.t, input: must(node.StdinPipe())}
	c.process = e2etest.Start(u.t, node)
	u.open(c.process.Await(`open (\S+)\n`)[1])
	return c
}

func (c *signedInClient) ask(line string) string {
	c.t.Helper()
	c.asked++
	must(fmt.Fprintln(c.input, c.asked, line))
	return c.process.Await(fmt.Sprintf(`(?m)^%d: (.*)\n`, c.asked))[1]
}

func (c *signedInClient) expect(line, pattern string) string {
	c.t.Helper()
	answer := c.ask(line)
	if !regexp.MustCompile(pattern).MatchString(answer) {
		c.t.Fatalf("%s: got %q, want %s", line, answer, pattern)
	}
	return answer
}

func TestATeamRollsOutOnTwoReplicas(t *testing.T) {
	const password, acme, allowAll = "correct horse battery", "/orgs/acme", `{"version":"1","default":"allow"}`
	modules := officialPeers(t)
	root, _ := confinedFolder(t)
	// Gateways put two of the official servers, which speak stdio, on loopback. The console runs the third for each person.
	files, filesProcess := startHTTPGateway(t, e2etest.Install(t), allowAll, officialServer(modules, "server-filesystem", root)...)
	memory, _ := startHTTPGateway(t, e2etest.Install(t), allowAll, officialServer(localPeers(t), "server-memory")...)
	spread := &balancer{places: map[string]int{}}
	front := httptest.NewUnstartedServer(spread)
	t.Cleanup(front.Close)
	in, admin := e2etest.Install(t), consoleScript{t: t, url: "http://" + front.Listener.Addr().String()}
	var replicas []*e2etest.Process
	for range 2 {
		site, process := in.Serve("--public-url", admin.url, "--upstream-allow", files, "--upstream-allow", memory)
		spread.replicas, replicas = append(spread.replicas, httputil.NewSingleHostReverseProxy(must(url.Parse(site)))), append(replicas, process)
	}
	front.Start()

	admin.token = admin.post("/setup", "token", replicas[1].Await(`setup\?token=(\w+)`)[1], "name", "Boss", "email", "boss@example.com", "password", password, "organization", "Acme").Token
	admin.post(acme+"/servers", "name", "files", "url", files)
	admin.post(acme+"/servers", "name", "memory", "url", memory)
	in.Run(append([]string{"admin", "servers", "add", "acme", "demo", "--personal-env", "DEMO_OWNER"}, officialServer(modules, "server-everything")...)...)
	admin.do(http.MethodPost, acme+"/servers/demo/account/key", []byte(`{"keys":{"DEMO_OWNER":"this-is-boss"}}`))
	ids := map[string]string{}
	for person, tools := range map[string]map[string]string{
		"ann": {"demo": `"get-env":{},"trigger-sampling-request":{},"get-resource-links":{},"simulate-research-query":{}`, "files": `"read_text_file":{}`, "memory": `"read_graph":{}`},
		"bob": {"demo": `"get-env":{}`, "memory": `"search_nodes":{}`},
	} {
		invitation := admin.post(acme+"/invitations", "email", person+"@example.com", "role", "viewer").Token
		ids[person] = admin.post("/join", "token", invitation, "name", person, "password", password).User.ID
		group := person + "s-team"
		admin.post(acme+"/groups", "name", group)
		admin.post(acme+"/groups/"+group+"/members", "email", person+"@example.com")
		for server, allowed := range tools {
			admin.post(acme+"/servers/"+server+"/policies", "name", group, "text", `{"version":"1","default":"deny","tools":{`+allowed+`}}`)
			admin.post(acme+"/groups/"+group+"/servers", "server", server, "policy", group)
		}
	}

	u := consoleUser{newBrowser(t), admin.url, map[string]bool{}}
	arrive := func(person, tools string) *signedInClient {
		t.Helper()
		client := u.startClient()
		u.fill("#field-email", person+"@example.com", "#field-password", password)
		u.press("main .primary", "A program that calls itself TypeScript SDK asks")
		u.look("consent")
		u.press("#allow", "Back at the client")
		client.expect("list", tools)
		u.open(regexp.MustCompile(`http[^\s,]+`).FindString(client.expect("demo__get-env {}", "you have not connected one")))
		u.look("own-account")
		u.fill(`[name="keys.DEMO_OWNER"]`, "this-is-"+person)
		u.press("main .primary", "You connected it")
		wait.Until(t, "the client's replica knows of the account", func() bool { return !strings.Contains(client.ask("demo__get-env {}"), "not connected") })
		client.expect("demo__get-env {}", `"DEMO_OWNER": "this-is-`+person+`"`)
		return client
	}
	readFile := fmt.Sprintf(`files__read_text_file {"path":%q}`, filepath.Join(root, "ok", "a.txt"))
	ann := arrive("ann", `^demo__get-env (demo__\S+ )+files__read_text_file memory__read_graph$`)
	ann.expect(readFile, "^public words$")
	ann.expect("memory__read_graph {}", "entities")
	ann.expect("expire", "memory__read_graph") // the session goes on with a new token
	elsewhere := u.startClient()               // at the other replica
	u.press("#allow", "Back at the client")
	elsewhere.expect("demo__get-env {}", "this-is-ann")
	if spread.mu.Lock(); len(spread.places) != 2 {
		t.Errorf("two clients have the places %v", spread.places)
	}
	spread.mu.Unlock()
	u.visit("/console/account/clients")
	expectAll(t, u.text("main table"), "TypeScript SDK")
	u.look("clients")

	// The servers' own requests, links and tasks find their way too.
	rich := exec.CommandContext(t.Context(), "node", "testdata/gateway-client.cjs", `[{"name": "demo__trigger-sampling-request", "arguments": {"prompt": "hi"}},
		{"name": "demo__get-resource-links", "arguments": {}}, {"name": "demo__simulate-research-query", "arguments": {"topic": "tides"}, "task": true}]`, admin.url+"/mcp")
	rich.Env = append(os.Environ(), "NODE_PATH="+modules, "TOKEN="+signintest.AccessToken(t, admin.url, signintest.Session(t, admin.url, "ann@example.com", password), team.AllServers, ""))
	output, _ := rich.CombinedOutput() // a failure shows there
	expectAll(t, string(output), "demo__trigger-sampling-request ok", "demo__get-resource-links ok", "demo__simulate-research-query task ok")

	u.press(".console-bar button", "Sign in")
	bob := arrive("bob", `^demo__get-env memory__search_nodes$`)
	bob.expect(`memory__search_nodes {"query":"x"}`, "entities")
	bob.expect("memory__read_graph {}", "Denied")
	bob.expect(readFile, "^McpError")
	ann.expect("demo__get-env {}", "this-is-ann")

	filesProcess.Kill()
	for _, client := range []*signedInClient{ann, elsewhere} {
		client.expect(readFile, "the server cannot be reached")
		client.expect("memory__read_graph {}", "entities")
		client.expect("demo__get-env {}", "this-is-ann")
	}

	admin.post(acme + "/members/" + ids["ann"] + "/remove")
	ann.expect("memory__read_graph {}", "^must sign in$")
	elsewhere.expect("memory__read_graph {}", "^must sign in$")
	bob.expect("demo__get-env {}", "this-is-bob")
	for _, replica := range replicas {
		if log := replica.Output(); strings.Contains(log, "this-is-") || strings.Contains(log, "twa_") || strings.Contains(log, "level=ERROR") {
			t.Errorf("a log holds a secret or an error:\n%s", log)
		}
	}
}
