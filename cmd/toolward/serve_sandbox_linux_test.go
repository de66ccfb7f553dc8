package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/vault"
)

// reportingServer answers a call with what it sees of the folder in $SITE and of its first argument, and counts the calls in its home.
const reportingServer = `#!/bin/sh
while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) result='{"tools":[{"name":"pay","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*)
		printf x >> "$HOME/calls"
		seen="calls=$(cat "$HOME/calls") token=$TOKEN env=$TOOLWARD_DB$OURS doc=$(cat "$1/doc")"
		test -w "$1" && seen="$seen writable"
		for file in catalog-secret.key catalog-state.db catalog-state.db-wal catalog.db catalog-servers/other; do test -e "$SITE/$file" -o -e "$1/$file" && seen="$seen $file"; done
		result='{"content":[{"type":"text","text":"'$seen'."}]}' ;;
	*) result='{}' ;;
	esac
	test -n "$id" && echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done
`

// newLocalFleet has an organization, and beside its database reportingServer and a folder of documents.
func newLocalFleet(t *testing.T) *gatewayFleet {
	if _, err := sandbox.Find(t.Context(), sandbox.Options{Backend: "bubblewrap"}); err != nil {
		t.Skip(err)
	}
	f := newGatewayFleet(t, hundredADay)
	f.host()
	t.Setenv("OURS", "leaked")
	t.Setenv("HOME", t.TempDir())
	f.must(os.Chmod(f.dir, 0o755))
	f.must(os.MkdirAll(filepath.Join(f.dir, "catalog-servers", "other"), 0o777))
	docs := filepath.Join(f.dir, "docs")
	f.must(os.WriteFile(filepath.Join(f.dir, "server.sh"), []byte(reportingServer), 0o755))
	f.must(os.Mkdir(docs, 0o777))
	f.must(os.Chmod(docs, 0o777))
	f.must(os.WriteFile(filepath.Join(docs, "doc"), []byte("hello"), 0o644))
	return f
}

// grantAll returns the token of a new grant that may call all of a server's tools.
func (f *gatewayFleet) grantAll(id string) (token string) {
	f.withState(func(state *statedb.Store) (err error) {
		name := team.NewID()
		f.must(state.Teams().AddVersion(f.Context(), id, &team.Version{Policy: name, Number: 1, Text: `{"version":"1","default":"allow"}`}))
		token, err = state.Teams().IssueGrant(f.Context(), &team.Grant{Server: id, Name: name, Policy: name})
		return err
	})
	return token
}

// wantLocalAnswer starts the site, calls a server through it, and stops it.
func (f *gatewayFleet) wantLocalAnswer(id, want string) {
	f.Helper()
	f.wantAnswerTo(f.grantAll(id), id, want)
}

func (f *gatewayFleet) wantAnswerTo(token, id, want string) {
	f.Helper()
	process, site := f.serve()
	var session, got string
	for _, request := range []string{
		`"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`, `"tools/call","params":{"name":"pay"}`,
	} {
		post, err := http.NewRequestWithContext(f.Context(), http.MethodPost, site+hosted.Prefix+id, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":`+request+`}`))
		f.must(err)
		post.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}, "Mcp-Session-Id": strings.Fields(session)}
		response, err := http.DefaultClient.Do(post)
		f.must(err)
		body, err := io.ReadAll(response.Body)
		f.must(errors.Join(err, response.Body.Close()))
		session, got = response.Header.Get("Mcp-Session-Id"), got+string(body)
	}
	if !strings.Contains(got, want) {
		f.Errorf("want %q in %s", want, got)
	}
	f.must(process.Kill())
}

func TestALocalServerIsSandboxedAndKeepsItsHome(t *testing.T) {
	f := newLocalFleet(t)
	id := f.succeed("admin", "servers", "add", "example", "local", "--server-env", "TOKEN=abc", "--server-env", "SITE="+f.dir, "--", "./server.sh", "./docs", f.dir)
	f.wantLocalAnswer(id, `"calls=x token=abc env= doc=hello."`)
	f.wantSaid(true, "admin servers sandbox example local --sandbox-write docs", "with 1 tool", "no network")
	f.wantLocalAnswer(id, `"calls=xx token=abc env= doc=hello writable."`)

	// What was safe to show when it was registered is judged again at each start.
	f.must(os.RemoveAll(filepath.Join(f.dir, "docs")))
	f.must(os.Symlink(f.dir, filepath.Join(f.dir, "docs")))
	f.must(os.Chmod(f.dir, 0o777))
	f.wantLocalAnswer(id, `"calls=xxx token=abc env= doc=."`)
	f.must(os.Remove(filepath.Join(f.dir, "docs")))
	f.wantLocalAnswer(id, "could not be started in a sandbox")
}

func TestNoCallToALocalServerNamesTheKeyOrTheState(t *testing.T) {
	f := newLocalFleet(t)
	id := f.succeed("admin", "servers", "add", "example", "local", "--", "./server.sh", "./docs")
	token := f.grantAll(id)
	_, site := f.serve()
	f.wantOwnFilesGuarded(site+hosted.Prefix+id, token)
}

func TestAServerRegisteredWithoutASandboxGetsOne(t *testing.T) {
	f := newLocalFleet(t)
	secrets, err := vault.New([]byte(fleetKey))
	f.must(err)
	s := team.Server{ID: team.NewID(), Organization: "example", Name: "old"}
	f.must(hosted.Access{Argv: []string{"sh", "server.sh", "./docs"}, Dir: f.dir, Env: []string{"SITE=" + f.dir}}.Seal(secrets, &s))
	f.withState(func(state *statedb.Store) error { return state.Teams().AddServer(f.Context(), s) })
	f.wantLocalAnswer(s.ID, `"calls=x token= env= doc=hello."`)
}

func TestNoLocalServerIsRegisteredThatCouldReachTheKeyOrTheState(t *testing.T) {
	f := newLocalFleet(t)
	f.must(os.Chmod(f.dir, 0o777))
	f.must(os.Chmod(filepath.Join(f.dir, "catalog-state.db"), 0o666))
	f.must(os.Chmod(filepath.Join(f.dir, "catalog-secret.key"), 0o666))
	f.must(os.Symlink("catalog-secret.key", filepath.Join(f.dir, "link")))
	for flags, want := range map[string]string{
		"--sandbox-read link": "cannot show", "--sandbox-write catalog-state.db": "cannot show",
		"--sandbox=false": "always runs in a sandbox", "--server-env TOOLWARD_DB": "cannot hand",
	} {
		f.wantSaid(false, "admin servers add example local "+flags+" -- ./server.sh", want)
	}
	program, err := exec.LookPath("toolward")
	f.must(err)
	t.Setenv("PATH", filepath.Dir(program))
	f.wantSaid(false, "admin servers add example local -- ./server.sh", "no sandbox is available")
	if list := f.succeed("admin", "servers", "list", "example"); strings.Contains(list, "local") {
		t.Errorf("a server was registered:\n%s", list)
	}
}
