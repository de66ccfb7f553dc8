//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/signintest"
)

func TestTypeScriptClientAtOneEndpoint(t *testing.T) {
	const allowAll = `{"version": "1", "default": "allow"}`
	modules := officialPeers(t)
	root, _ := confinedFolder(t)
	// Gateways put the official servers, which speak stdio, on loopback.
	everything, _ := startHTTPGateway(t, e2etest.Install(t), allowAll, officialServer(modules, "server-everything")...)
	files, filesProcess := startHTTPGateway(t, e2etest.Install(t), allowAll, officialServer(modules, "server-filesystem", root)...)
	site, process := e2etest.Install(t).Serve("--upstream-allow", everything, "--upstream-allow", files)

	var session struct{ Token string }
	post := func(path string, fields map[string]string) []byte {
		body, _ := json.Marshal(fields) // strings always marshal
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, site+"/api/console"+path, bytes.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + session.Token}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s, %v", path, body, err)
		}
		return body
	}
	setup := map[string]string{"token": process.Await(`setup\?token=(\S+)\s`)[1], "name": "Ann", "email": "ann@example.com", "password": "for this test only", "organization": "acme"}
	if err := json.Unmarshal(post("/setup", setup), &session); err != nil {
		t.Fatal(err)
	}
	for name, server := range map[string][2]string{"demo": {everything, everythingPolicy}, "files": {files, allowAll}} {
		post("/orgs/acme/servers", map[string]string{"name": name, "url": server[0]})
		post("/orgs/acme/servers/"+name+"/policies", map[string]string{"name": "main", "text": server[1]})
		post("/orgs/acme/groups/"+team.Everyone+"/servers", map[string]string{"server": name, "policy": "main"})
	}
	token := signintest.AccessToken(t, site, session.Token, team.AllServers, "")
	expect := func(calls string, want ...string) {
		t.Helper()
		client := exec.CommandContext(t.Context(), "node", "testdata/gateway-client.cjs", calls, site+string(team.AllServers))
		var complaints strings.Builder
		client.Env, client.Stderr = append(os.Environ(), "NODE_PATH="+modules, "TOKEN="+token), &complaints
		out, err := client.Output()
		if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(string(out)), "\n")); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s\n%s", err, diff, &complaints)
		}
	}
	expect(fmt.Sprintf(`[
		{"name": "demo__echo", "arguments": {"message": "hi"}}, {"name": "demo__get-env"},
		{"name": "files__read_text_file", "arguments": {"path": "%s/ok/a.txt"}},
		{"name": "demo__trigger-sampling-request", "arguments": {"prompt": "hi"}}, {"name": "demo__get-resource-links", "arguments": {}},
		{"name": "demo__simulate-research-query", "arguments": {"topic": "tides"}, "task": true}]`, root),
		"demo__echo ok", "demo__get-env unlisted denied hide", "files__read_text_file ok", "demo__trigger-sampling-request ok",
		"demo__get-resource-links ok", "demo__simulate-research-query task ok")
	filesProcess.Stop()
	expect(`[{"name": "demo__echo", "arguments": {"message": "still"}}]`, "demo__echo ok")
}
