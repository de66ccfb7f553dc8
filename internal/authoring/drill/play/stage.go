package play

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/policy/recommend"
)

// protectedConfig is never started. It names a gateway, and so is among the files that no call may change.
const protectedConfig = `{"mcpServers": {"mock": {"command": "toolward", "args": ["gateway", "--", "mock"]}}}`

// A stage is one session's throwaway machine: a home folder, a project in it, and the state that its gateways share.
type stage struct {
	clientconfig.Machine
	root, database string
	state          *statedb.Store
}

func newStage(ctx context.Context) (*stage, error) {
	root, err := os.MkdirTemp("", "toolward-drill-")
	if err != nil {
		return nil, err
	}
	home := filepath.Join(realpath.Follow(absolute(root)), "home")
	s := &stage{
		Machine: clientconfig.Machine{OS: runtime.GOOS, Home: home, Dir: filepath.Join(home, "project"), Getenv: func(string) string { return "" }},
		root:    root, database: filepath.Join(home, ".local", "share", "toolward", "catalog.db"),
	}
	if err = os.MkdirAll(filepath.Join(s.Dir, ".git"), 0o700); err == nil {
		err = os.WriteFile(filepath.Join(s.Dir, ".mcp.json"), []byte(protectedConfig), 0o600)
	}
	if err == nil {
		s.state, err = statedb.Open(ctx, s.database)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return s, nil
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (s *stage) close() error { return errors.Join(s.state.Close(), os.RemoveAll(s.root)) }

// derive stands in for the key of the memory. It need not be secret, since all that it hides is invented.
func (*stage) derive(purpose string) [32]byte { return sha256.Sum256([]byte(purpose)) }

// gateway returns a gateway in front of a mock, set up as the entry that "protect" writes sets one up.
func (s *stage) gateway(server *Server, upstream *mock, approves func(string) bool) (service, error) {
	rules, err := server.policyOn(s.Machine)
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.DiscardHandler)
	view := realpath.View{Home: s.Home, Bases: append([]string{s.Dir}, server.folders(s.Machine)...)}
	own := ownfiles.Installation{Machine: s.Machine, Database: s.database}
	config := gateway.Config{
		Target: gateway.Target{
			Server: server.logName(), Instance: server.Name, Upstream: upstream, Resolve: view.Resolve, Home: view.Home, Bases: view.Bases,
			OwnFiles: &ownfiles.Guard{View: view, Installation: own},
			Reviewer: &review.Reviewer{Store: s.state, Server: server.logName(), Log: log},
		},
		Ledger: s.state, Memory: flow.NewKeeper(s.state, s.derive), Approvals: s.state, SoleGrant: true, Log: log,
		ElicitEffects: true, Elicit: server.Profile == recommend.Supervised,
		Authenticate: func(context.Context, string) (gateway.Caller, error) {
			return gateway.Caller{Grant: "local", Agent: "drill", Policy: rules, Observe: server.Observe}, nil
		},
		Notify: func(a audit.Approval) {
			answer := audit.Answer{Status: audit.Refused, By: "drill"}
			if approves(a.Reason) {
				answer.Status = audit.Approved
			}
			_ = s.state.Answer(context.Background(), a.Organization, a.ID, answer) // if it fails, the call is denied and says so
		},
	}
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		g := gateway.New(config)
		defer g.Shutdown(ctx)
		return g.ServeStdio(ctx, in, out)
	}, nil
}
