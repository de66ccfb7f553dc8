package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxStderr  = 16 << 20 // past this a server is stopped
	keptStderr = 8 << 10
	shownTail  = 600 // characters
)

// Command starts a server as it is, with no sandbox, and lists its tools over stdio.
// It is for commands that the user gave; anything crawled goes to [Package].
func Command(ctx context.Context, argv []string, o Options) (Result, error) {
	if len(argv) == 0 {
		return Result{}, errors.New("there is no command to run")
	}
	result, stderr, err := askChild(ctx, func() (*exec.Cmd, error) {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env, cmd.Dir = append(os.Environ(), o.Env...), o.Dir
		return cmd, nil
	}, catalog.Live, o)
	for _, entry := range o.Env {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 6 {
			stderr = strings.ReplaceAll(stderr, value, "$"+name) // it may be a secret
		}
	}
	return result, withTail(err, stderr)
}

// askChild also returns the end of what the server wrote to standard error.
func askChild(ctx context.Context, command func() (*exec.Cmd, error), method catalog.Method, o Options) (Result, string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stderr := &tail{stop: stop}
	result, err := ask(ctx, transport.Child{Command: func() (*exec.Cmd, error) {
		cmd, err := command()
		if err == nil {
			cmd.Stderr = stderr
		}
		return cmd, err
	}}, method, o)
	return result, stderr.String(), err
}

// withTail adds a server's last words to an error, without the stack frames that would crowd out the cause.
func withTail(err error, stderr string) error {
	if err == nil {
		return nil
	}
	var kept strings.Builder
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, "    at ") {
			kept.WriteString(line)
		}
	}
	text := []rune(plain.Line(kept.String()))
	if len(text) == 0 {
		return err
	} else if len(text) > shownTail {
		text = append([]rune("…"), text[len(text)-shownTail:]...)
	}
	return fmt.Errorf("%w; its standard error ends: %s", err, string(text))
}

// A tail keeps the end of what is written to it.
type tail struct {
	stop  context.CancelCauseFunc
	mu    sync.Mutex
	end   []byte
	total int64
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, p...)
	t.end = t.end[max(0, len(t.end)-keptStderr):]
	t.total += int64(len(p))
	if t.total > maxStderr {
		err := fmt.Errorf("the server wrote more than %d MiB to standard error", maxStderr>>20)
		t.stop(err)
		return 0, err
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.end)
}

// Sandboxed lists the tools of a server whose sandbox has been prepared.
func Sandboxed(ctx context.Context, launch sandbox.Launch, o Options) (Result, error) {
	result, stderr, err := askChild(ctx, func() (*exec.Cmd, error) { return launch.Cmd(context.WithoutCancel(ctx)), nil }, catalog.Sandbox, o)
	return result, withTail(err, stderr)
}
