// Package e2etest runs the real binary, and the real programs that it works with, for the tests in /e2e.
package e2etest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

// waitTimeout bounds every wait. It is long, because it only matters when a test fails.
const waitTimeout = 3 * time.Minute

var build struct {
	sync.Once
	output []byte
	err    error
}

// Binary builds bin/toolward, once for all tests, and returns its path.
func Binary(tb testing.TB) string {
	tb.Helper()
	root := corpus.Root(tb)
	path := filepath.Join(root, "bin", "toolward")
	build.Do(func() {
		build.output, build.err = exec.Command("go", "build", "-C", root, "-o", path, "./cmd/toolward").CombinedOutput()
	})
	if build.err != nil {
		tb.Fatalf("go build: %v\n%s", build.err, build.output)
	}
	return path
}

// NPM installs pinned packages, such as "name@1.2.3", without running their scripts,
// and returns the folder that holds their node_modules. The user's cache keeps it for later runs.
func NPM(tb testing.TB, packages ...string) string {
	tb.Helper()
	cache, err := os.UserCacheDir()
	check(tb, err)
	sum := sha256.Sum256([]byte(strings.Join(packages, " ")))
	dir := filepath.Join(cache, "toolward-e2e", fmt.Sprintf("%x", sum[:6]))
	check(tb, os.MkdirAll(dir, 0o755))
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	check(tb, err)
	defer unlock()
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err != nil {
		args := append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)
		if output, err := exec.CommandContext(tb.Context(), "npm", args...).CombinedOutput(); err != nil {
			tb.Fatalf("npm install %s: %v\n%s", packages, err, output)
		}
		check(tb, os.WriteFile(done, nil, 0o644))
	}
	return dir
}

// An Installation is the binary with a database of its own.
type Installation struct {
	tb  testing.TB
	DB  string
	Env []string // added to every command's environment
}

// Install returns an installation with an empty database.
func Install(tb testing.TB) *Installation {
	return &Installation{tb: tb, DB: filepath.Join(tb.TempDir(), "catalog.db")}
}

// InstallOn is Install on a given database. Its secret key is always the same, and not the user's own.
func InstallOn(tb testing.TB, database string) *Installation {
	in := Install(tb)
	in.DB, in.Env = database, append(in.Env, "TOOLWARD_SECRET_KEY="+strings.Repeat("ab", 32))
	return in
}

// Command returns a toolward command that has not been started.
func (in *Installation) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary(in.tb), args...)
	cmd.Env = append(append(os.Environ(), "TOOLWARD_DB="+in.DB), in.Env...)
	return cmd
}

// Run runs toolward, which must succeed, and returns its standard output.
func (in *Installation) Run(args ...string) string {
	in.tb.Helper()
	var stderr bytes.Buffer
	cmd := in.Command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		in.tb.Fatalf("toolward %s: %v\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// Serve starts the site on a free loopback port and returns its URL and its process.
func (in *Installation) Serve(flags ...string) (string, *Process) {
	in.tb.Helper()
	p := Start(in.tb, in.Command(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...))
	return p.Await(`Serving the catalog at(?: |","url":")([^\s"]+)["\n]`)[1], p
}

// A Process is a running program. It is stopped when the test ends.
type Process struct {
	Cmd    *exec.Cmd
	tb     testing.TB
	exited chan struct{}
	mu     sync.Mutex
	output bytes.Buffer
}

// Start starts cmd and collects what it prints.
func Start(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{Cmd: cmd, tb: tb, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p, p, 5*time.Second
	check(tb, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in cmd.ProcessState
		close(p.exited)
	}()
	tb.Cleanup(func() {
		if p.Stop(); tb.Failed() {
			tb.Logf("%s printed:\n%s", cmd, p.Output())
		}
	})
	return p
}

// Write collects the program's output.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns all that the program has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Await waits until the output matches pattern, and returns the match and its groups.
func (p *Process) Await(pattern string) []string {
	p.tb.Helper()
	re, deadline := regexp.MustCompile(pattern), time.After(waitTimeout)
	for over := false; ; {
		if match := re.FindStringSubmatch(p.Output()); match != nil {
			return match
		} else if over {
			p.tb.Fatalf("%s never printed %q", p.Cmd, pattern)
		}
		select {
		case <-p.exited:
			over = true
		case <-deadline:
			over = true
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop interrupts the program and waits for it, killing it if it lingers.
func (p *Process) Stop() {
	if p.Cmd.Process.Signal(os.Interrupt) != nil {
		p.Kill()
	}
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		p.Kill()
	}
}

// Kill ends the program at once and waits for it.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // fails only if it has ended
	<-p.exited
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
