package hosted

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"sync"

	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/team"
)

// sandboxNotConfigured is the problem of a local server whose operator has not said what it may reach.
const sandboxNotConfigured = `This server runs in a sandbox with no network and a home folder of its own. The operator gives it what it needs with "toolward admin servers sandbox".`

// A local starts the processes of a server on this machine. There is no way to start one outside a sandbox.
type local struct {
	hub    *Hub
	server team.Server
	access Access

	mu       sync.Mutex
	launches []sandbox.Launch
}

// prepare makes the sandbox anew for each process, since links on the way to its folders may have changed.
func (l *local) prepare(ctx context.Context) (sandbox.Launch, error) {
	if l.hub.Confine == nil {
		return sandbox.Launch{}, sandbox.ErrUnavailable
	}
	launch, err := l.hub.Confine(ctx, l.server, l.access)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && !slices.ContainsFunc(l.launches, func(other sandbox.Launch) bool { return slices.Equal(other.Command, launch.Command) }) {
		l.launches = append(l.launches, launch)
	}
	return launch, err
}

func (l *local) list(ctx context.Context) (probe.Result, error) {
	defer l.close()
	launch, err := l.prepare(ctx)
	if err != nil {
		return probe.Result{}, err
	}
	return probe.Sandboxed(ctx, launch, probe.Options{})
}

// command makes a process for a client. The reason for a failure is kept for members, since it names this machine's files.
func (l *local) command() (*exec.Cmd, error) {
	h := l.hub
	launch, err := l.prepare(h.life)
	if err != nil {
		h.warn("could not start a server in a sandbox", errors.Join(err, h.teams.SetProblem(h.life, l.server.ID, l.access.problem(err))), "server", l.server.Name)
		return nil, errors.New("the server could not be started in a sandbox; its page in the console says why")
	}
	child := launch.Cmd(context.WithoutCancel(h.life)) // the gateway stops it, gently at first
	return child, child.Err
}

// close removes what the processes, which have been stopped, left behind. l may be nil.
func (l *local) close() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, launch := range l.launches {
		launch.Close()
	}
}
