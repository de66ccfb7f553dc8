package hosted

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// keyServer answers a call with its key and its process id, if it has been initialized.
const keyServer = `while read -r line; do
	id=${line#*'"id":'}; id=${id%%[,\}]*}
	case $line in
	*'"initialize"'*) ready=yes result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"file","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) result='{"content":[{"type":"text","text":"'"$ready $KEY $$"'"}]}' ;;
	*notifications/*) continue ;;
	*) echo '{"jsonrpc":"2.0","id":'$id',"error":{"code":-32601,"message":"no"}}'; continue ;;
	esac
	echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done`

// runPersonal makes the fixture's server keyServer, to which Ann has connected a key, and returns her grant's token.
func (f *fixture) runPersonal() (token string) {
	if _, err := exec.LookPath("sh"); err != nil {
		f.Skip(err)
	}
	f.hub.Confine = func(_ context.Context, _ team.Server, a Access) (sandbox.Launch, error) {
		return sandbox.Launch{Command: a.Argv, Env: append(os.Environ(), a.Env...)}, nil
	}
	f.server = team.Server{ID: team.NewID(), Organization: "acme", Name: "local", Personal: true}
	f.access = Access{Argv: []string{"sh", "-c", keyServer}, Env: []string{"KEY=shared"}, Personal: Personal{Variables: []string{"KEY"}}}
	f.must(f.access.Seal(f.hub.Vault, &f.server))
	f.change(func(teams *teamdb.Store) error {
		return errors.Join(teams.AddServer(f.Context(), f.server),
			teams.AddVersion(f.Context(), f.server.ID, &team.Version{Policy: "open", Number: 1, Text: `{"version":"1","default":"allow"}`}))
	})
	token = f.issue(&team.Grant{Policy: "open", Holder: "ann@example.com"})
	ann, err := f.hub.teams.UserByEmail(f.Context(), "ann@example.com")
	f.must(err)
	account, err := f.hub.KeyAccount(f.server, f.access, ann.ID, map[string]string{"KEY": "anns"})
	f.must(err)
	f.change(func(teams *teamdb.Store) error { return teams.SetAccount(f.Context(), account) })
	return token
}

// session returns a function that makes a call in one lasting session.
func (f *fixture) session(token string) func() string {
	via := &mcp.StreamableClientTransport{Endpoint: f.site + Prefix + f.server.ID, HTTPClient: &http.Client{Transport: bearer(token)}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(f.Context(), via, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	f.must(err)
	f.Cleanup(func() { session.Close() })
	return func() string {
		result, err := session.CallTool(f.Context(), &mcp.CallToolParams{Name: "file"})
		f.must(err)
		return result.Content[0].(*mcp.TextContent).Text
	}
}

func (f *fixture) kept() (processes, gateways int) {
	f.hub.people.mu.Lock()
	defer f.hub.people.mu.Unlock()
	f.hub.mu.Lock()
	defer f.hub.mu.Unlock()
	return len(f.hub.people.processes["ann@example.com"]), len(f.hub.gateways)
}

func (f *fixture) waitUntilEnded(answer string) {
	wait.Until(f.T, "the process has ended", func() bool { return exec.Command("sh", "-c", "kill -0 "+strings.Fields(answer)[2]).Run() != nil })
}

func TestAPersonsProcessesAreBoundedAndExpire(t *testing.T) {
	f := newFixture(t)
	token := f.runPersonal()
	first := f.session(token)
	before := first()
	f.want(before, "yes anns ")
	for range maxProcesses {
		f.want(f.session(token)(), "yes anns ")
	}
	f.waitUntilEnded(before)
	again := first()
	if processes, _ := f.kept(); processes != maxProcesses || again == before || !strings.HasPrefix(again, "yes anns ") {
		t.Errorf("%d processes, and the first session got %q after %q", processes, again, before)
	}

	f.hub.people.stopIdle(time.Now().Add(-time.Minute))
	f.want(first(), again)
	f.hub.people.stopIdle(time.Now())
	f.waitUntilEnded(again)
	last := first()
	f.want(last, "yes anns ")

	f.change(func(teams *teamdb.Store) error { return teams.DeleteAccounts(t.Context(), f.server.ID) })
	f.waitUntilEnded(last)
	f.want(first(), "you have not connected one")
}

func TestAPersonsGatewayEndsWhenItIsUnused(t *testing.T) {
	f := newFixture(t)
	token := f.runPersonal()
	f.want(f.call(token, "notes"), "yes anns ")
	f.hub.retireUnused(time.Now().Add(-time.Minute))
	if _, gateways := f.kept(); gateways != 1 {
		t.Errorf("%d gateways just after a call", gateways)
	}
	wait.Until(t, "nothing is kept", func() bool {
		f.hub.retireUnused(time.Now())
		processes, gateways := f.kept()
		return processes+gateways == 0
	})
	f.want(f.call(token, "notes"), "yes anns ")
}

func TestAdoptingAKeyNamesTheAccountsThatAreLost(t *testing.T) {
	f := newFixture(t)
	f.runPersonal()
	unreadable, err := AdoptKey(t.Context(), f.hub.teams, f.vault("cd"), "operator")
	if err != nil || !slices.Contains(unreadable, "the account of ann@example.com at local of acme") {
		t.Errorf("got %v, %v", unreadable, err)
	}
}
