package gateway_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/policy"
)

const (
	frontStdio = "stdio"
	frontHTTP  = "http"
	allowAll   = `{"version":"1","default":"allow"}`
)

var (
	bothFronts = []string{frontStdio, frontHTTP}
	allBacks   = []string{backStdio, backJSON, backStream, backSSE}
	newBacks   = []string{backStdio, backJSON, backStream} // those that carry the modern revision
	httpBacks  = []string{backJSON, backStream, backSSE}
)

// A rig is a gateway between a mock and raw clients, with a real state file. Adjust it before the first client.
type rig struct {
	*testing.T
	front, back string
	mock        *mock
	config      gateway.Config
	state       *statedb.Store
	gateway     *gateway.Gateway
	url         string

	mu      sync.Mutex
	policy  *policy.Policy
	observe bool
	revoked string
	log     bytes.Buffer
}

// over runs a test on each pair of transports.
func over(t *testing.T, fronts, backs []string, test func(*rig)) {
	t.Parallel()
	for _, front := range fronts {
		for _, back := range backs {
			t.Run(front+"-"+back, func(t *testing.T) {
				t.Parallel()
				test(newRig(t, front, back))
			})
		}
	}
}

func everywhere(t *testing.T, test func(*rig)) { over(t, bothFronts, allBacks, test) }

// emptyState is a migrated state file, which is quicker to copy than to make.
var emptyState = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "toolward-state")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	state, err := statedb.Open(context.Background(), filepath.Join(dir, "c.db"))
	if err != nil {
		return nil, err
	}
	state.Close()
	return os.ReadFile(filepath.Join(dir, "c-state.db"))
})

func newRig(t *testing.T, front, back string) *rig {
	r := &rig{T: t, front: front, back: back, mock: &mock{release: make(chan struct{}), sessions: map[string]*peer{}}}
	r.mock.tools.Store(mockTools)
	dir := t.TempDir()
	empty, err := emptyState()
	must(t, cmp.Or(err, os.WriteFile(filepath.Join(dir, "c-state.db"), empty, 0o600)))
	r.state, err = statedb.Open(t.Context(), filepath.Join(dir, "c.db"))
	must(t, err)
	t.Cleanup(func() { r.state.Close() })
	r.config = gateway.Config{
		Target: gateway.Target{Server: "mock"}, Ledger: r.state, Approvals: r.state, Authenticate: r.authenticate,
		Log: slog.New(slog.NewTextHandler(r, nil)),
	}
	r.use(allowAll)
	return r
}

// authenticate takes a token for the name of its grant.
func (r *rig) authenticate(_ context.Context, token string) (gateway.Caller, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	grant := cmp.Or(token, "local")
	if grant == r.revoked {
		return gateway.Caller{}, gateway.ErrUnauthenticated
	}
	return gateway.Caller{Grant: grant, Policy: r.policy, Observe: r.observe}, nil
}

func (r *rig) use(text string) {
	p, err := policy.Load([]byte(text))
	must(r, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.policy = p
}

// useTool allows everything, under some rules for one tool.
func (r *rig) useTool(name, rules string) {
	r.use(fmt.Sprintf(`{"version":"1","default":"allow","tools":{%q:%s}}`, name, rules))
}

func perHour(most int) string {
	return fmt.Sprintf(`"limits":[{"counter":"c","window":"hour","max":%d}]`, most)
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged(part string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.log.String(), part)
}

func (r *rig) start() {
	if r.gateway != nil {
		return
	}
	if r.config.Upstream == nil {
		r.config.Upstream = r.mock.start(r.T, r.back, r.config.MaxSize)
	}
	r.gateway = gateway.New(r.config)
	if r.front == frontHTTP {
		server := httptest.NewServer(r.gateway)
		r.url = server.URL
		r.Cleanup(server.Close)
	}
	r.Cleanup(func() {
		r.gateway.Shutdown(r.Context())
		if r.Failed() {
			r.Logf("the gateway's log:\n%s", &r.log)
		}
	})
}

func (r *rig) records() []audit.Record {
	must(r, r.state.Flush())
	records, err := r.state.Records(r.Context(), ledgerdb.Filter{})
	must(r, err)
	return records
}

// wantLog checks the audit log, as "tool decision rule outcome" for each record.
func (r *rig) wantLog(want ...string) {
	r.Helper()
	var got []string
	matches := func() bool {
		got = nil
		for _, e := range r.records() {
			got = append(got, strings.TrimSpace(fmt.Sprint(cmp.Or(e.Tool, e.Method, "?"), " ", e.Decision, " ", e.Rule, " ", e.Outcome)))
		}
		return slices.Equal(got, want)
	}
	if !wait.Within(3*time.Second, matches) {
		r.Errorf("the audit log has\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func (r *rig) wantForwarded(method string, want int) {
	r.Helper()
	if got := r.mock.received(method); len(got) != want {
		r.Errorf("%d %s reached the server, want %d", len(got), method, want)
	}
}

// awaitForwarded returns the nth message with a method to reach the server, counting from 1.
func (r *rig) awaitForwarded(method string, n int) *request {
	r.Helper()
	r.eventually(fmt.Sprintf("%s number %d reaches the server", method, n), func() bool { return len(r.mock.received(method)) >= n })
	return r.mock.received(method)[n-1]
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	wait.Until(r, what, holds)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
