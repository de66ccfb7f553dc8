// Package sandbox runs a program that is not trusted, with only the folders,
// variables and network that it was given. Where that cannot be done it
// refuses: nothing here ever runs a program bare.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/text/plain"
)

// ErrUnavailable is wrapped by the error of [Find], which also says how to get a sandbox.
var ErrUnavailable = errors.New("no sandbox is available")

// nobody is the user and group that a program runs as when root starts it.
const nobody = 65534

// home is the home folder of a program that has no store: its private, empty scratch space.
const home = "/tmp"

// A Spec says what to run and what it may reach. All else is out of reach, but for the system's programs.
type Spec struct {
	Command  []string
	Dir      string   // the working folder, which must be among those below; default: an empty one
	ReadOnly []string // absolute paths, which keep their names inside
	Writable []string
	Env      []string // NAME=value; other users can see these in the process list
	PassEnv  []string // names of our own variables to hand on, which they cannot
	Network  bool     // all of it, this machine's own ports included
	Limits   Limits

	Environ []string  // NAME=value, for PassEnv, on top of our own environment
	Guarded []Guarded // out of reach even inside the folders above
	// These are set by [Spec.WithStore]. Without them, nothing outside Writable outlasts the program.
	Store   Store
	Private []string // folders that are the store's, and not this machine's
	Home    string
}

// Limits bound what a program can use up. A zero field has its value from [DefaultLimits].
type Limits struct {
	Memory    int64         // bytes
	Processes int           // threads count too
	Scratch   int64         // bytes in each of /tmp and /dev/shm
	CPU       time.Duration // processor time for each process; zero is no limit
}

// DefaultLimits suit a Node or Python server.
var DefaultLimits = Limits{Memory: 1 << 30, Processes: 256, Scratch: 256 << 20}

func (l Limits) orDefault() Limits {
	l.Memory = cmp.Or(l.Memory, DefaultLimits.Memory)
	l.Processes = cmp.Or(l.Processes, DefaultLimits.Processes)
	l.Scratch = cmp.Or(l.Scratch, DefaultLimits.Scratch)
	return l
}

func (l Limits) cpuSeconds() int64 { return int64((l.CPU + time.Second - 1) / time.Second) }

// A Launch is a command line that starts a program in its sandbox. It can be started any number of times.
type Launch struct {
	Command []string
	Env     []string // the whole environment to start it with; never nil
	dir     string   // where the command starts, if not here
	remove  func()
}

// Cmd returns the launch as a command that has not been started.
func (l Launch) Cmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.Command[0], l.Command[1:]...)
	cmd.Env, cmd.Dir = l.Env, l.dir
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Close removes any container that outlived its command. Call it once the commands have been stopped.
func (l Launch) Close() {
	if l.remove != nil {
		l.remove()
	}
}

// A Backend is a way of isolating programs. It is safe for concurrent use.
type Backend interface {
	// Name is "bubblewrap", "podman" or "docker".
	Name() string
	// Native reports whether programs and loopback are this machine's, rather than an image's.
	Native() bool
	// Prepare checks the spec and turns it into a command line.
	Prepare(Spec) (Launch, error)
}

// DefaultImage is the image that a container runs unless another is named.
const DefaultImage = "docker.io/library/node:22-slim"

// Options choose a back end.
type Options struct {
	Backend string // "bubblewrap", "podman", "docker", or "" or "auto" for the first that works
	Image   string // for a container; it is never pulled
}

// Find returns a back end that has just run a trial program.
func Find(ctx context.Context, o Options) (Backend, error) {
	names := []string{o.Backend}
	if o.Backend == "" || o.Backend == "auto" {
		names = []string{"podman", "docker"}
		if runtime.GOOS == "linux" && o.Image == "" {
			names = []string{"bubblewrap", "podman", "docker"}
		}
	}
	var reasons strings.Builder
	for _, name := range names {
		backend, err := open(ctx, name, cmp.Or(o.Image, DefaultImage))
		if err == nil {
			return backend, nil
		}
		fmt.Fprintf(&reasons, "\n  %s: %v", name, err)
	}
	return nil, fmt.Errorf("%w, so nothing was run:%s", ErrUnavailable, &reasons)
}

func open(ctx context.Context, name, image string) (Backend, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	switch name {
	case "bubblewrap":
		return openBubblewrap(ctx)
	case "podman", "docker":
		return openContainer(ctx, name, image)
	}
	return nil, errors.New("not a back end; choose bubblewrap, podman or docker")
}

// trial runs a program that does nothing, under every restriction.
func trial(ctx context.Context, b Backend) error {
	launch, err := b.Prepare(Spec{Command: []string{"/bin/sh", "-c", ":"}})
	if err != nil {
		return err
	}
	_, err = output(launch.Cmd(ctx))
	return err
}

// output runs a trusted command and returns what it printed, or an error with its complaint.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if complaint := plain.Clip(plain.Line(stderr.String()), 400); err != nil && complaint != "" {
		return "", fmt.Errorf("%s (%w)", complaint, err)
	}
	return strings.TrimSpace(string(out)), err
}
