//go:build e2e && unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/internal/vault"
)

// A hostedSite is "serve" with one server behind it. Of its tools, "limited" has a limit and "guarded" needs approval.
type hostedSite struct {
	storeSet
	t                *testing.T
	process          *e2etest.Process
	upstream         *countingServer
	state            *statedb.Store
	url, path, token string
}

func startHostedSite(t *testing.T, kind string) *hostedSite {
	const policy = `{"version": "1", "default": "allow", "tools": {"guarded": {"action": "require_approval"},
		"limited": {"limits": [{"counter": "c", "window": "hour", "max": 1000}]}}}`
	s := &hostedSite{storeSet: installOn(t, kind), t: t, upstream: newCountingServer(t)}
	ctx, key := t.Context(), filepath.Join(t.TempDir(), "secret.key")
	s.Env = append(s.Env, "TOOLWARD_SECRET_KEY=") // so that serve makes the file
	s.url, s.process = s.Serve("--log-format", "json", "--secret-key-file", key, "--upstream-allow", s.upstream.url)
	s.Run("admin", "users", "add", "admin@example.com", "--org", "acme")
	s.state = must(statedb.Open(ctx, s.DB))
	t.Cleanup(func() { s.state.Close() })
	server := team.Server{ID: team.NewID(), Organization: "acme", Name: "counting"}
	must(0, hosted.Access{URL: s.upstream.url}.Seal(must(vault.ReadFile(key)), &server))
	must(0, s.state.Teams().Change(ctx, &team.Event{Organization: "acme"}, func(teams *teamdb.Store) (err error) {
		must(0, teams.AddServer(ctx, server))
		must(0, teams.AddVersion(ctx, server.ID, &team.Version{Policy: "default", Number: 1, Text: policy}))
		s.token, err = teams.IssueGrant(ctx, &team.Grant{Server: server.ID, Name: "agent", Policy: "default"})
		return err
	}))
	s.path = hosted.Prefix + server.ID
	s.wantIn(s.call("limited"), "it ran")
	return s
}

// call returns the status and the body of the answer.
func (s *hostedSite) call(tool string) string {
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{}}}`, tool)
	request := must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url+s.path, strings.NewReader(message)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + s.token}}
	response, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a reply that broke off is reported as it is
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (s *hostedSite) wantIn(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Fatalf("want %q in %s", part, text)
		}
	}
}

func (s *hostedSite) awaitCallsPassing(tool string) {
	s.t.Helper()
	wait.Until(s.t, "calls to pass", func() bool { return strings.Contains(s.call(tool), "it ran") })
}

func TestStoresRefuseHostedCallsWhilePostgresIsFrozen(t *testing.T) {
	s := startHostedSite(t, "postgres")
	thaw := s.postgres.Freeze()
	// A call that comes while the grant is still fresh in memory is denied for want of its record, or of the accepted definition.
	calls, reply := 1, s.call("echo")
	for ; strings.Contains(reply, `"rule":"store"`) || strings.Contains(reply, "could not be compared with the accepted one"); calls++ {
		reply = s.call("echo")
	}
	s.wantIn(reply, "503 ", `"code":-31005`, "nothing was forwarded")
	s.wantIn(string(download(t, s.url+"/metrics")), fmt.Sprintf(`decisions_total{decision="unrecorded"} %d`, calls))
	thaw()
	if s.awaitCallsPassing("echo"); s.upstream.calls.Load() != 2 {
		t.Errorf("%d calls ran, want one before and one after", s.upstream.calls.Load())
	}
}

func TestStoresKeepAnApprovalThroughAnOutage(t *testing.T) {
	s, reply := startHostedSite(t, "postgres"), make(chan string, 1)
	go func() { reply <- s.call("guarded") }()
	id := s.process.Await(`waiting for approval".*"id":"(\w+)"`)[1]
	s.postgres.Stop()
	s.process.Await("the database cannot be read")
	s.wantIn(s.call("echo"), "Try again later")
	s.postgres.Start()
	s.process.Await("the database can be read again")
	wait.Until(t, "the approval to be stored", func() bool {
		return s.state.Answer(t.Context(), "acme", id, audit.Answer{Status: audit.Approved}) == nil
	})
	s.wantIn(<-reply, "it ran")
	if log := s.process.Output(); strings.Count(log, "the database cannot be read") != 1 || strings.Contains(log, "webhook delivery failed") {
		t.Error("want the outage in the log once, and no delivery blamed")
	}
}

func TestStoresGoOnWhileRedisIsFrozen(t *testing.T) {
	s := startHostedSite(t, "postgres+redis")
	thaw := s.redis.Freeze()
	for range 2 {
		s.wantIn(s.call("limited"), `"rule":"store"`)
		s.wantIn(s.call("echo"), "it ran")
	}
	thaw()
	s.awaitCallsPassing("limited")
	s.process.Stop()
	s.wantIn(s.process.Output(), `"msg":"made a secret key`, `"msg":"calls with limits are denied until Redis answers"`,
		`"msg":"Redis answers again"`, `"msg":"shutting down"`, `"msg":"stopped serving"`)
}

func TestStoresNameTheCauseOfAFailedConnection(t *testing.T) {
	s := installOn(t, "postgres+redis")
	preferringTLS := strings.Replace(s.postgres.URL, "sslmode=disable", "sslmode=prefer", 1)
	for want, args := range map[string][]string{
		"the schema in search_path (nos) does not exist": {"log", "--db", s.postgres.URL + "&search_path=nos"},
		"password authentication failed":                 {"log", "--db", strings.Replace(preferringTLS, s.postgres.Password, "hunter2", 1)},
		`database "nod" does not exist`:                  {"log", "--db", strings.Replace(preferringTLS, "/postgres?", "/nod?", 1)},
		"if this Redis does not use TLS":                 {"serve", "--listen", "127.0.0.1:0", "--counters", strings.Replace(s.redis.URL, "redis:", "rediss:", 1)},
	} {
		output, err := s.Command(args...).CombinedOutput()
		if text := string(output); err == nil || !strings.Contains(text, want) || strings.Count(text, "\n") != 1 {
			t.Errorf("want one line with %q, got %v: %s", want, err, text)
		}
	}
}
