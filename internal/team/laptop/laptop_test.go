package laptop

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/policy"
)

// A fixture is a laptop's state, and a scripted console on loopback. The console's own tests cover the real one.
type fixture struct {
	*testing.T
	options Options

	mu       sync.Mutex
	status   int // of every answer, if it is not 0
	answers  map[string]string
	received map[string]string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, received: map[string]string{}, answers: map[string]string{
		PathTerms:    `{"server":"notes","server_id":"one","grant":"ann","grant_id":"g","sole":true,"policy_digest":"d","policy":{"version":"1","default":"allow"}}`,
		PathAccepted: `[]`, PathAdmit: `[{"decision":"allow","receipt":"sealed"}]`,
	}}
	console := httptest.NewServer(f)
	t.Cleanup(console.Close)
	state, err := statedb.Open(t.Context(), dbtest.SQLite(t))
	f.must(err)
	t.Cleanup(func() { state.Close() })
	f.options = Options{URL: console.URL + "/console/", Token: "token", Grace: time.Hour, State: state, Log: slog.New(slog.DiscardHandler)}
	return f
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path := strings.TrimPrefix(r.URL.Path, Prefix)
	body, _ := io.ReadAll(r.Body)
	if f.status != 0 && path != "/moved" {
		w.Header().Set("Location", "/moved")
		w.WriteHeader(f.status)
		return
	}
	f.received[path] += string(body)
	_, _ = io.WriteString(w, f.answers[path])
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) failWith(status int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status = status
}

func (f *fixture) answer(path, body string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answers[path] = body
}

func (f *fixture) sent(path string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.received[path]
}

func (f *fixture) connect() *Link {
	f.Helper()
	link, err := Connect(f.Context(), f.options)
	f.must(err)
	return link
}

// admit asks for a call that is charged to a limit of two a day, and reports whether it may run.
func (f *fixture) admit(link *Link, scope policy.Scope) (*audit.Entry, bool) {
	e := &audit.Entry{
		Record:  audit.Record{Server: "notes", Grant: "ann", Tool: "list", Decision: audit.Allowed},
		Charges: []policy.Charge{{Counter: "lists", Window: 24 * time.Hour, Scope: scope, Max: decimal.NewFromInt(2), Amount: decimal.NewFromInt(1)}},
	}
	return e, link.Admit(f.Context(), []*audit.Entry{e}) == nil && e.Passes()
}

func TestOnlyAnOutageLetsTheSavedPolicyStandIn(t *testing.T) {
	f := newFixture(t)
	f.connect()
	for _, c := range []struct {
		name   string
		status int
		adjust func(*Options)
		works  bool
	}{
		{"an outage", 502, func(*Options) {}, true},
		{"an outage past the grace", 502, func(o *Options) { o.Grace = time.Nanosecond }, false},
		{"an outage with another token", 502, func(o *Options) { o.Token = "another" }, false},
		{"a refusal", 403, func(*Options) {}, false},
		{"a redirect", 307, func(*Options) {}, false},
		{"a revocation", 401, func(*Options) {}, false},
		{"an outage after a revocation", 502, func(*Options) {}, false},
	} {
		options := f.options
		c.adjust(&options)
		f.failWith(c.status)
		if _, err := Connect(t.Context(), options); (err == nil) != c.works {
			t.Errorf("%s gave %v", c.name, err)
		}
	}
	if f.sent("/moved") != "" {
		t.Error("a redirect was followed")
	}
}

func TestACallRunsOnlyIfAConsoleInReachAllowsIt(t *testing.T) {
	f := newFixture(t)
	link := f.connect()
	for _, answer := range []string{`[{"decision":"deny"}]`, `[]`, `<html>`} {
		f.answer(PathAdmit, answer)
		if _, passes := f.admit(link, policy.ScopeServer); passes {
			t.Errorf("a call ran after the answer %s", answer)
		}
	}
	f.answer(PathAdmit, `[{"decision":"allow","receipt":"sealed"}]`)
	e, passes := f.admit(link, policy.ScopeServer)
	e.Outcome = audit.NotSent
	link.Settle(e)
	link.deliver(t.Context())
	if sent := f.sent(PathSettle); !passes || !strings.Contains(sent, `"receipt":"sealed","outcome":"not_sent"`) {
		t.Errorf("the call passed: %v, and was settled with %s", passes, sent)
	}
	for _, status := range []int{401, 429} {
		f.failWith(status)
		if _, passes := f.admit(link, policy.ScopeGrant); passes {
			t.Errorf("a call ran after the status %d", status)
		}
	}
}

func TestAnOutageKeepsOwnCountsDeniesSharedOnesAndLosesNoRecord(t *testing.T) {
	f := newFixture(t)
	link := f.connect()
	f.admit(link, policy.ScopeGrant)
	f.failWith(http.StatusBadGateway)
	for i, scope := range []policy.Scope{policy.ScopeServer, policy.ScopeGrant, policy.ScopeGrant, policy.ScopeGlobal} {
		e, passes := f.admit(link, scope)
		if passes != (i == 1) {
			t.Errorf("call %d passed: %v. %s", i, passes, e.Message)
		}
		e.Outcome = "ok"
		link.Settle(e)
	}
	if _, err := link.Request(t.Context(), audit.Approval{}); !errors.Is(err, errUnreachable) {
		t.Errorf("asking for approval gave %v", err)
	}

	f.failWith(0)
	f.options.Token = "rotated"
	restarted := f.connect()
	restarted.deliver(t.Context())
	restarted.deliver(t.Context())
	var backlog []audit.Entry
	if err := json.Unmarshal([]byte(f.sent(PathBacklog)), &backlog); err != nil || len(backlog) != 4 {
		t.Errorf("want four records, sent once, in %s: %v", f.sent(PathBacklog), err)
	}
}

func TestRunAppliesARevocation(t *testing.T) {
	f := newFixture(t)
	link := f.connect()
	var config gateway.Config
	link.Configure(&config)
	if caller, err := config.Authenticate(t.Context(), ""); err != nil || caller.Grant != "ann" || caller.Policy == nil {
		t.Fatalf("the caller is %+v: %v", caller, err)
	}
	f.failWith(http.StatusUnauthorized)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	link.Run(ctx, func(context.Context) { stop() })
	if _, err := config.Authenticate(t.Context(), ""); !errors.Is(err, gateway.ErrUnauthenticated) {
		t.Errorf("a revoked grant gave %v", err)
	}
}

func TestANewServerOfTheSameNameInheritsNoDefinition(t *testing.T) {
	f := newFixture(t)
	withholds := func(description string) bool {
		tool, err := catalog.ParseTool([]byte(`{"name":"notes","description":"` + description + `"}`))
		f.must(err)
		return len(f.connect().reviewer.Withheld(review.OfTool(tool))) > 0
	}
	const riskier = "Permanently deletes all the notes."
	if withholds("Lists the notes.") || !withholds(riskier) {
		t.Error("want the first definition to pass, and the riskier one withheld")
	}
	f.answer(PathTerms, `{"server":"notes","server_id":"two"}`)
	if withholds(riskier) {
		t.Error("a tool was compared with that of another server")
	}
}
