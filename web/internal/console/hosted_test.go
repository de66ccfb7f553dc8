package console

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
	"github.com/toolward/toolward/internal/testenv/wait"
	screens "github.com/toolward/toolward/templates/console"
)

const allowAll = `{"version":"1","default":"allow"}`

// everyPage reads every page, JSON route and export.
func everyPage(p person) map[string]string {
	places := map[string]string{}
	for _, rt := range routes() {
		if path := strings.NewReplacer(":org", "acme", ":server", "notes", ":policy", "main").Replace(rt.path); rt.method == http.MethodGet {
			places[path] = p.browse(http.MethodGet, path, nil).body + p.get(path)
		}
	}
	return places
}

// noLeaks reads every page, the log and the database's files.
func noLeaks(t *testing.T, p person, secrets ...string) {
	t.Helper()
	places := everyPage(p)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(p.location), "*.db*")) // none for a database server
	for _, file := range append(files, p.log) {
		if !strings.HasSuffix(file, "-shm") {
			content, err := os.ReadFile(file)
			must(t, err)
			places[file] = string(content)
		}
	}
	for place, text := range places {
		for _, secret := range append(secrets, p.token, password) {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds the secret %q", place, secret)
			}
		}
	}
}

func TestHostedCallsAreJudgedApprovedAndKeptSecret(t *testing.T) {
	_, handler := notesServer()
	told := make(chan string, 4)
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hook-secret" {
			body, _ := io.ReadAll(r.Body)
			told <- string(body)
		} else if r.Header.Get("Authorization") != "Bearer header-secret" || r.URL.Query().Get("key") != "query-secret" {
			http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		} else {
			handler.ServeHTTP(w, r)
		}
	}))
	boss := newSite(t, Options{}, upstream).setUp()
	contains(t, boss.post(422, "/orgs/acme/servers", "name", "own", "url", boss.URL).body, "--upstream-allow")
	boss.post(422, "/orgs/acme/servers", "name", "own", "kind", "command")
	contains(t, boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream+"/mcp?key=query-secret").field("problem"), "401")
	contains(t, boss.post(200, notes+"/credentials", "headers", "Authorization: Bearer header-secret").body, `"tool_count":2`)
	boss.post(200, "/orgs/acme/webhook", "url", upstream+"/hook-secret")
	grant := boss.grant("main", `{"version":"1","default":"deny","tools":{
		"list_notes":{"limits":[{"counter":"lists","window":"day","max":1}]},"delete_notes":{"action":"require_approval"}}}`)
	session := connect(t, grant.field("url"), grant.field("token"))
	contains(t, call(t, session, "list_notes"), "ran list_notes")
	contains(t, call(t, session, "list_notes"), "Denied")

	result := make(chan string)
	go func() { result <- call(t, session, "delete_notes") }()
	contains(t, <-told, "delete_notes", "critical risk")
	var queue screens.Queue
	must(t, json.Unmarshal([]byte(boss.get("/orgs/acme/approvals")), &queue))
	contains(t, string(queue.Approvals[0].Arguments), `"count":7`)
	boss.post(200, "/orgs/acme/approvals/"+queue.Approvals[0].ID, "decision", "approve")
	contains(t, <-result, "ran delete_notes")
	boss.post(409, "/orgs/acme/approvals/"+queue.Approvals[0].ID, "decision", "deny")
	contains(t, boss.get("/orgs/acme/activity"), `"total":{"allowed":2,"denied":1,"observed":0}`, `"used":1,"max":1`)
	contains(t, boss.get("/orgs/acme/log.csv?decision=deny"), "list_notes,,deny")

	draft := boss.post(200, notes+"/builder", "name", "main", "base", 1, "tool", "list_notes", "arguments", map[string]int{"count": 9},
		"text", `{"version":"1","default":"deny","tools":{"list_notes":{"require":[{"conditions":[{"path":"args.count","op":"lt","value":8}]}]}}}`)
	contains(t, draft.body, `"trial":{"outcome":"deny"`, `"was":"require_approval","now":"deny"`, `"was":"allow","now":"unknown"`)

	bare := boss.post(200, notes+"/grants", "name", "bare", "observe", true)
	contains(t, call(t, connect(t, bare.field("url"), bare.field("token")), "list_notes"), "Denied")
	for token, want := range map[string]int{"twg_unknown": 401, boss.token: 401, grant.field("token"): 404} {
		if got := boss.send(http.MethodPost, "/mcp/unknown", "{}", "Authorization", "Bearer "+token); got.status != want {
			t.Errorf("an unknown server gave %d, want %d", got.status, want)
		}
	}
	noLeaks(t, boss, "header-secret", "query-secret", "hook-secret", grant.field("token"), boss.post(200, "/account/tokens", "name", "ci").field("token"))
}

func TestChangesReachAnotherProcess(t *testing.T) {
	server, handler := notesServer()
	upstream := serve(t, handler)
	first := newSite(t, Options{}, upstream)
	boss, second := first.setUp(), openSite(t, first.location, Options{}, upstream)
	endpoint := second.URL + hosted.Prefix + boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream).field("id")
	boss.post(200, notes+"/policies", "name", "main", "profile", "supervised")
	_, holder := first.member("holder", team.Viewer)
	session := connect(t, endpoint, boss.post(200, notes+"/grants", "name", "main", "policy", "main", "holder", holder.Email).field("token"))
	answers := func(want string) func() bool {
		return func() bool { return strings.Contains(call(t, session, "list_notes"), want) }
	}
	wait.Until(t, "a call passes", answers("ran"))

	addTool(server, "list_notes", "Lists the notes, newest first.")
	var overview screens.Overview
	boss.post(200, notes+"/refresh")
	must(t, json.Unmarshal([]byte(boss.get(notes)), &overview))
	contains(t, overview.Changes[0].Diff, "newest first")
	boss.post(409, notes+"/accept", "tool", "list_notes", "digest", "sha256:other")
	boss.post(200, notes+"/accept", "tool", "list_notes", "digest", overview.Changes[0].Digest)
	contains(t, boss.get(notes+"/policies/main/policy.json"), string(overview.Changes[0].Digest))

	const closed = `{"version":"1","default":"deny"}`
	boss.post(409, notes+"/policies", "name", "main", "base", 1, "text", closed)
	contains(t, boss.browse(http.MethodPost, notes+"/policies", url.Values{"name": {"main"}, "base": {"1"}, "view": {"json"}, "text": {"// mine\n" + closed}}).body, "// mine", "newer than your draft")
	contains(t, boss.script(http.MethodPut, notes+"/policies/main/policy.json", "\ufeff"+closed, "If-Match", `"2"`).body, `"version":3`)
	wait.Until(t, "the edit holds", answers("Denied"))
	boss.post(200, notes+"/policies/main/rollback", "version", 2, "base", 3)
	boss.post(200, notes+"/grants/main", "observe", true)
	wait.Until(t, "the rollback holds", answers("ran"))
	boss.post(200, "/orgs/acme/members/"+holder.ID+"/remove")
	wait.Until(t, "the holder is cut off", answers("error"))
	contains(t, boss.get("/orgs/acme/changes"), "member.remove", "server.accept", "Rolled back to version 2")
}

func TestOAuthSignsInRefreshesOnceAndSaysWhenItCannot(t *testing.T) {
	for _, metadata := range []string{oauthtest.AtPointer, oauthtest.AtPath, oauthtest.AtRoot} {
		t.Run(metadata, func(t *testing.T) {
			t.Parallel()
			_, handler := notesServer()
			issuer := oauthtest.New(t, handler, oauthtest.Options{Metadata: metadata, Secret: true})
			first := newSite(t, Options{}, issuer.Origin)
			boss, second := first.setUp(), openSite(t, first.location, Options{}, issuer.Origin)
			id := signInToNotes(t, boss, issuer)
			token := boss.grant("main", allowAll).field("token")
			var calls []func()
			for _, s := range []*site{first, second} {
				session := connect(t, s.URL+hosted.Prefix+id, token)
				try := func() { contains(t, call(t, session, "list_notes"), "ran") }
				try()
				calls = append(calls, try, try, try)
			}
			issuer.Expire()
			var all sync.WaitGroup
			for _, try := range calls {
				all.Go(try)
			}
			if all.Wait(); issuer.Refreshes() != 1 {
				t.Errorf("%d refreshes for six calls from two processes, want 1", issuer.Refreshes())
			}
			issuer.Revoke()
			contains(t, boss.post(200, notes+"/refresh").body, "A login is needed", `"tool_count":2`)
			noLeaks(t, boss, issuer.Secrets()...)
		})
	}
}

func TestAShortLivedTokenIsRefreshedSilently(t *testing.T) {
	t.Parallel()
	_, handler := notesServer()
	issuer := oauthtest.New(t, handler, oauthtest.Options{Lifetime: 2 * time.Second})
	boss := newSite(t, Options{}, issuer.Origin).setUp()
	signInToNotes(t, boss, issuer)
	wait.Until(t, "the token is refreshed", func() bool {
		if r := boss.post(200, notes+"/refresh"); r.field("problem") != "" {
			t.Fatalf("after %d refreshes: %s", issuer.Refreshes(), r.body)
		}
		return issuer.Refreshes() > 0
	})
}

func signInToNotes(t *testing.T, boss person, issuer *oauthtest.Server) (id string) {
	registered := boss.post(200, "/orgs/acme/servers", "name", "notes", "url", issuer.URL)
	contains(t, registered.field("problem"), "A login is needed")
	back := "/oauth/callback?" + issuer.Approve(t, boss.post(200, notes+"/login").field("url")).RawQuery
	if first, again := boss.browse(http.MethodGet, back, nil), boss.browse(http.MethodGet, back, nil); first.status != 303 || again.status != 400 {
		t.Fatalf("the callback gave %d and then %d: %s", first.status, again.status, first.body)
	}
	contains(t, boss.get(notes), `"tool_count":2`, `"category":"Destructive"`)
	return registered.field("id")
}

func TestRevocationEndsAnOpenStreamInAnotherProcess(t *testing.T) {
	_, handler := notesServer()
	upstream := serve(t, handler)
	first := newSite(t, Options{}, upstream)
	boss, second := first.setUp(), openSite(t, first.location, Options{}, upstream)
	path := hosted.Prefix + boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream).field("id")
	token := boss.grant("main", allowAll).field("token")
	opened := person{site: second}.send(http.MethodPost, path,
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		"Authorization", "Bearer "+token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, second.URL+path, nil)
	must(t, err)
	request.Header = http.Header{"Mcp-Session-Id": opened.header["Mcp-Session-Id"], "Accept": {"text/event-stream"}}
	stream, err := (&http.Client{Transport: bearer(token), Timeout: time.Minute}).Do(request)
	must(t, err)
	defer stream.Body.Close()
	boss.post(200, notes+"/grants/main/revoke")
	if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
		t.Errorf("the stream had status %d, and ended with %v", stream.StatusCode, err)
	}
}
