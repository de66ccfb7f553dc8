package isolate

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/toolward/toolward/internal/ops/version"
	"github.com/toolward/toolward/internal/text/plain"
)

// maxAnswer bounds the bytes of one answer.
const maxAnswer = 128 << 20

// passedOn are the only variables that a worker gets, since others may hold secrets.
var passedOn = []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "PATH", "GOCOVERDIR", "GORACE", "GOMAXPROCS"}

// A process is a worker as its parent sees it.
type process struct {
	cmd     *exec.Cmd
	limits  Limits
	jobs    *gob.Encoder
	answers *gob.Decoder
	stdin   io.Closer
	stdout  io.LimitedReader
	stderr  head
}

// start returns a worker that has answered its greeting.
func start(ctx context.Context, role string, limits Limits) (*process, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(path, roleFlag+role), limits: limits}
	if runtime.GOOS == "linux" {
		p.cmd.Path = "/proc/self/exe" // still this program once an upgrade has replaced its file
	}
	p.cmd.Env, p.cmd.Stderr = []string{}, &p.stderr
	for _, name := range passedOn {
		if value, ok := os.LookupEnv(name); ok {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if p.stdout.R, err = p.cmd.StdoutPipe(); err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	p.stdin, p.jobs, p.answers = stdin, gob.NewEncoder(stdin), gob.NewDecoder(&p.stdout)
	var theirs string
	err = p.exchange(ctx, limits, &theirs)
	if crash, ok := errors.AsType[*Crash](err); ok {
		return nil, errors.New(crash.Error()) // no job is to blame
	} else if err != nil {
		return nil, err
	}
	if theirs != version.String() {
		p.end()
		return nil, errors.New("the program was replaced while it ran; start it again")
	}
	return p, nil
}

// exchange sends a message and reads the answer. After an error the worker is gone.
func (p *process) exchange(ctx context.Context, message, answer any) error {
	limited, cancel := context.WithTimeout(ctx, p.limits.Time)
	defer cancel()
	spare := context.AfterFunc(limited, p.kill)
	p.stdout.N = maxAnswer
	err := p.jobs.Encode(message)
	if err == nil {
		err = p.answers.Decode(answer)
	}
	spared := spare()
	if spared && err == nil {
		return nil
	}
	p.end()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !spared:
		return &Crash{Reason: "took more than " + p.limits.Time.String(), timedOut: true}
	case p.cmd.ProcessState.ExitCode() == exitMemory:
		return &Crash{Reason: fmt.Sprintf("needed more than %s MiB of memory", plain.Number(int(p.limits.Memory>>20)))}
	case p.stdout.N <= 0:
		return &Crash{Reason: fmt.Sprintf("gave a result of more than %d MiB", maxAnswer>>20)}
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(string(p.stderr)), "\n")
	return &Crash{Reason: "crashed (" + plain.Clip(plain.Line(cmp.Or(cause, p.cmd.ProcessState.String())), 200) + ")"}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may be gone already

func (p *process) end() {
	p.stdin.Close()
	p.kill()
	_ = p.cmd.Wait() // ProcessState says how it ended
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 1024-len(*h))]...)
	return len(p), nil
}
