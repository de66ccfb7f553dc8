package console

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// A machine is a laptop, with its own state and its own way to the console.
type machine struct {
	t       *testing.T
	down    atomic.Bool
	options laptop.Options
	link    *laptop.Link // of the latest gateway
	config  gateway.Config
}

func (s *site) newMachine() *machine {
	t, m := s.t, &machine{t: s.t}
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		s.Config.Handler.ServeHTTP(w, r)
	}))
	state, err := statedb.Open(t.Context(), filepath.Join(t.TempDir(), "laptop.db"))
	must(t, err)
	t.Cleanup(func() { state.Close() })
	m.options = laptop.Options{URL: front, Grace: time.Hour, State: state, Log: slog.New(slog.DiscardHandler)}
	return m
}

// start runs a gateway under a grant, and connects a client to it.
func (m *machine) start(token string) *mcp.ClientSession {
	t := m.t
	m.options.Token = token
	link, err := laptop.Connect(t.Context(), m.options)
	must(t, err)
	_, handler := notesServer()
	m.link, m.config = link, gateway.Config{Target: gateway.Target{Upstream: transport.Remote{URL: serve(t, handler)}}, Log: m.options.Log}
	m.config.Memory = flow.NewKeeper(m.options.State, func(purpose string) [32]byte { return sha256.Sum256([]byte(purpose)) })
	link.Configure(&m.config)
	g, stopped := gateway.New(m.config), make(chan struct{})
	go func() { defer close(stopped); link.Run(t.Context(), g.Refresh) }()
	session := connect(t, serve(t, g), "")
	t.Cleanup(func() { g.Shutdown(t.Context()); <-stopped })
	return session
}

func TestALaptopOutlastsItsConsole(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	token := boss.grant("main", `{"version":"1","default":"deny","tools":{
		"list_notes":{"limits":[{"counter":"lists","window":"day","max":2}]},"delete_notes":{"action":"require_approval"}}}`).field("token")
	m := boss.newMachine()
	session, down, options, link, config := m.start(token), &m.down, m.options, m.link, m.config

	contains(t, call(t, session, "list_notes"), "ran")
	wait.Until(t, "the tools are reported", func() bool { return strings.Contains(boss.get(notes), `"tool_count":2`) })
	down.Store(true)
	contains(t, call(t, session, "list_notes"), "ran")
	contains(t, call(t, session, "list_notes"), "Denied") // the call made while in reach still counts
	contains(t, call(t, session, "delete_notes"), "could not be asked for")
	_, err := laptop.Connect(t.Context(), options)
	must(t, err)
	options.Grace = time.Nanosecond
	if _, err := laptop.Connect(t.Context(), options); err == nil {
		t.Error("a policy was used past its grace")
	}
	down.Store(false)
	wait.Until(t, "the queued log arrives", func() bool {
		log := boss.get("/orgs/acme/log.jsonl")
		return strings.Count(log, "\n") == 4 && strings.Count(log, `"outcome":"ok"`) == 2
	})

	asked := audit.Approval{ID: "own", Tool: "delete_notes", Requested: time.Now(), Expires: time.Now().Add(time.Minute)}
	asked, err = link.Request(t.Context(), asked)
	must(t, err)
	if link.Leave(t.Context(), asked, audit.Approved) == nil {
		t.Error("a gateway approved its own call")
	}
	boss.post(200, notes+"/grants/main/rotate")
	wait.Until(t, "the old token ends", func() bool {
		_, err := config.Authenticate(context.Background(), "")
		return errors.Is(err, gateway.ErrUnauthenticated)
	})
}
