package main

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/testenv/oauthtest"
)

func TestGatewayUsesTheSavedLogin(t *testing.T) {
	upstream := mcp.NewServer(&mcp.Implementation{Name: "private"}, nil)
	upstream.AddTool(&mcp.Tool{Name: "read_notes", InputSchema: map[string]any{"type": "object"}}, nil)
	server := oauthtest.New(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream }, nil), oauthtest.Options{Like: oauthtest.Entra})
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	toolward := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "toolward", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "XDG_DATA_HOME="+dir, "TOOLWARD_DB="+filepath.Join(dir, "catalog.db"))
		return cmd
	}
	check(os.WriteFile(filepath.Join(dir, "allow.json"), []byte(`{"version":"1","default":"allow"}`), 0o600))
	wantListing := func(want string) {
		t.Helper()
		var log strings.Builder
		gateway := toolward("gateway", "--policy", "allow.json", "--upstream", server.URL)
		gateway.Stderr = &log
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: gateway}, nil)
		got := fmt.Sprint(err)
		if err == nil {
			list, err := session.ListTools(t.Context(), nil)
			check(err)
			check(session.Close())
			got = list.Tools[0].Name
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		for _, secret := range server.Secrets() {
			if strings.Contains(got+log.String(), secret) {
				t.Errorf("a token was shown: %s\n%s", got, &log)
			}
		}
	}

	if said, err := toolward("login", server.URL).CombinedOutput(); err == nil || !strings.Contains(string(said), "--oauth-provider") {
		t.Errorf("with no provider named, it said %s", said)
	}
	signIn := func() {
		login := toolward("login", server.URL, "--oauth-provider", server.Provider)
		out, err := login.StdoutPipe()
		check(err)
		check(login.Start())
		link, err := bufio.NewReader(out).ReadString('\n')
		check(err)
		resp, err := http.Get(server.Approve(t, strings.TrimSpace(link)).String())
		check(err)
		check(resp.Body.Close())
		check(login.Wait())
	}

	signIn()
	wantListing("read_notes")
	server.Demand("write")
	wantListing(`more permissions (write); run "toolward login"`)
	signIn()
	wantListing("read_notes")
	server.Expire()
	wantListing("read_notes")
	server.Revoke()
	wantListing(`a login is needed; run "toolward login"`)
	check(toolward("logout", server.URL).Run())
	wantListing("401")
}
