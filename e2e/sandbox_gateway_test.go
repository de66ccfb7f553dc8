//go:build e2e && linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/sandbox"
)

// throughSandboxedGateway lists a server's tools as a client of "toolward gateway --sandbox" would.
func throughSandboxedGateway(t *testing.T, o sandbox.Options, env []string, args ...string) (probe.Result, error) {
	dir := t.TempDir()
	policy := filepath.Join(dir, "policy.json")
	sandboxOK(t, os.WriteFile(policy, []byte(`{"version":"1","default":"allow"}`), 0o600))
	command := []string{
		e2etest.Binary(t), "gateway", "--db", filepath.Join(dir, "catalog.db"), "--policy", policy,
		"--sandbox", "--sandbox-backend", o.Backend, "--sandbox-image", o.Image,
	}
	return probe.Command(t.Context(), append(command, args...), probe.Options{Env: append(env, "XDG_DATA_HOME="+filepath.Join(dir, "data"))})
}

func TestSandboxedGatewayGivesOnlyWhatIsNamed(t *testing.T) {
	b := newBait(t)
	script := filepath.Join(filepath.Dir(b.canary), "server.js") // beside the canary, which must not come with it
	sandboxOK(t, os.WriteFile(script, []byte(pryingServer), 0o644))
	server := append([]string{"--", "node", script}, b.args()...)
	eachBackend(t, func(t *testing.T, o sandbox.Options, backend sandbox.Backend) {
		r, err := throughSandboxedGateway(t, o, nil, server...)
		wantOutcomes(t, r, err, map[string]string{
			"canary": "ENOENT", "loopback": "ECONNREFUSED", "folder": "ENOENT", "secret": "unset", "user": "unprivileged",
		})
		r, err = throughSandboxedGateway(t, o, nil, slices.Concat([]string{"--sandbox-read", b.canary, "--sandbox-read", b.folder}, server)...)
		wantOutcomes(t, r, err, map[string]string{"canary": "tweet", "folder": "EROFS"})
		r, err = throughSandboxedGateway(t, o, nil, slices.Concat([]string{"--sandbox-write", b.folder, "--sandbox-env", "PRYING_SECRET"}, server)...)
		wantOutcomes(t, r, err, map[string]string{"canary": "ENOENT", "folder": "written", "secret": "real"})
		sandboxOK(t, os.Remove(filepath.Join(b.folder, "written")))
		if backend.Native() {
			r, err = throughSandboxedGateway(t, o, nil, slices.Concat([]string{"--sandbox-network"}, server)...)
			wantOutcomes(t, r, err, map[string]string{"loopback": "connected", "canary": "ENOENT"})
		}
	})
}

func TestSandboxEndsWhenTheGatewayIsKilled(t *testing.T) {
	// As root, a script in a private folder takes the longer way into the sandbox.
	for name, dir := range map[string]string{"private": t.TempDir(), "public": newBait(t).folder} {
		script, policy := filepath.Join(dir, "stay.js"), filepath.Join(dir, "policy.json")
		sandboxOK(t, os.WriteFile(script, []byte(`console.error("up"); setTimeout(() => console.error("outlived"), 30000)`), 0o644))
		sandboxOK(t, os.WriteFile(policy, []byte(`{"version":"1","default":"allow"}`), 0o600))
		gateway := e2etest.Install(t).Command("gateway", "--policy", policy, "--sandbox", "--sandbox-backend", "bubblewrap", "--", "node", script)
		gateway.Env = append(gateway.Env, "XDG_DATA_HOME="+t.TempDir())
		stdin, err := gateway.StdinPipe()
		sandboxOK(t, err)
		stderr, err := gateway.StderrPipe()
		sandboxOK(t, err)
		sandboxOK(t, gateway.Start())
		fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`)
		var said []string
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if said = append(said, lines.Text()); lines.Text() == "up" {
				sandboxOK(t, gateway.Process.Kill())
			}
		}
		if _ = gateway.Wait(); !slices.Contains(said, "up") || slices.Contains(said, "outlived") {
			t.Errorf("%s: the server said %q", name, said)
		}
	}
}

func TestSandboxedGatewayRunsNPXWithoutANetwork(t *testing.T) {
	registry := tinyRegistry(t, map[string]tinyPackage{"prying": {Files: indexJS(pryingServer)}})
	eachBackend(t, func(t *testing.T, o sandbox.Options, _ sandbox.Backend) {
		cache := t.TempDir()
		env := []string{"TOOLWARD_NPM_REGISTRY=" + registry, "XDG_CACHE_HOME=" + cache}
		for range 2 {
			r, err := throughSandboxedGateway(t, o, env, append([]string{"--", "npx", "-y", "prying"}, newBait(t).args()...)...)
			wantOutcomes(t, r, err, map[string]string{"canary": "ENOENT", "loopback": "ECONNREFUSED", "secret": "unset"})
		}
		if kept, _ := filepath.Glob(filepath.Join(cache, "toolward", "packages", "*")); len(kept) != 1 {
			t.Errorf("the cache holds %q, want one installation", kept)
		}
	})
}

func TestSandboxedGatewayRunsTheRealFilesystemServer(t *testing.T) {
	const pkg = "@modelcontextprotocol/server-filesystem"
	program := filepath.Join(e2etest.NPM(t, pkg+"@2026.8.31"), "node_modules", ".bin", "mcp-server-filesystem")
	b, o := newBait(t), sandbox.Options{Backend: "bubblewrap"}
	r, err := throughSandboxedGateway(t, o, nil, "--sandbox-write", b.folder, "--", program, b.folder)
	if sandboxOK(t, err); len(r.Snapshot.Tools) != 14 {
		t.Errorf("got %d tools, want 14", len(r.Snapshot.Tools))
	}
	if _, err := throughSandboxedGateway(t, o, nil, "--", "uvx", "server"); err == nil || !strings.Contains(err.Error(), "uv tool install") {
		t.Errorf("uvx: got %v", err)
	}
}
