//go:build unix

package e2etest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A Server is a throwaway PostgreSQL or Redis on loopback. It is stopped and deleted when the test ends.
type Server struct {
	URL      string
	Password string

	tb      testing.TB
	command func() *exec.Cmd
	ready   string    // what it prints once it takes connections
	crash   os.Signal // ends it, with all its processes, without saving anything
	process *Process
}

// StartPostgres starts PostgreSQL with its default settings, but for those given as "name=value".
func StartPostgres(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	dir, owner := serverFolder(tb)
	port, password := freePort(tb), rand.Text()
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(postgresProgram(tb, name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	check(tb, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	initdb := command("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", "--username=toolward", "--auth=scram-sha-256", "--pwfile=password")
	if output, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	args := []string{"-h", "127.0.0.1", "-p", port, "-k", ""}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	s := &Server{
		URL: fmt.Sprintf("postgres://toolward:%s@127.0.0.1:%s/postgres?sslmode=disable", password, port), Password: password,
		tb: tb, command: func() *exec.Cmd { return command("postgres", args...) }, ready: "ready to accept connections", crash: syscall.SIGQUIT,
	}
	s.Start()
	return s
}

// StartPgBouncer puts PgBouncer, in a pool_mode, in front of PostgreSQL.
func StartPgBouncer(tb testing.TB, postgres *Server, mode string) *Server {
	tb.Helper()
	dir, owner := serverFolder(tb)
	u, err := url.Parse(postgres.URL)
	check(tb, err)
	port := freePort(tb)
	check(tb, os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", "toolward", postgres.Password), 0o644))
	check(tb, os.WriteFile(filepath.Join(dir, "config"), fmt.Appendf(nil, "[databases]\n* = host=127.0.0.1 port=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\n"+
		"unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = %s\n", u.Port(), port, mode), 0o644))
	u.Host = "127.0.0.1:" + port
	s := &Server{URL: u.String(), Password: postgres.Password, tb: tb, ready: "process up", crash: syscall.SIGKILL, command: func() *exec.Cmd {
		program, _ := exec.LookPath("pgbouncer") // Debian's is not on every user's path
		cmd := exec.Command(cmp.Or(program, "/usr/sbin/pgbouncer"), "config")
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}}
	s.Start()
	return s
}

// StartRedis starts Redis. It saves a snapshot only when told to, and loads that when it starts again.
func StartRedis(tb testing.TB) *Server {
	tb.Helper()
	dir, port, password := tb.TempDir(), freePort(tb), rand.Text()
	s := &Server{
		URL: fmt.Sprintf("redis://:%s@127.0.0.1:%s", password, port), Password: password,
		tb: tb, ready: "Ready to accept connections", crash: syscall.SIGKILL,
		command: func() *exec.Cmd {
			return exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", "", "--requirepass", password)
		},
	}
	s.Start()
	return s
}

// Start starts the server again, at the same address and with what it had on disk.
func (s *Server) Start() {
	s.tb.Helper()
	s.process = Start(s.tb, s.command())
	s.process.Await(s.ready)
}

// Stop shuts the server down, cutting off its clients.
func (s *Server) Stop() { s.process.Stop() }

// Crash ends the server with no chance to save anything.
func (s *Server) Crash() {
	check(s.tb, s.process.Cmd.Process.Signal(s.crash))
	<-s.process.exited
}

// Freeze suspends the server and its children, so that it accepts connections and answers none, until thaw is called.
func (s *Server) Freeze() (thaw func()) {
	s.tb.Helper()
	pids := []int{s.process.Cmd.Process.Pid}
	check(s.tb, syscall.Kill(pids[0], syscall.SIGSTOP))
	// PostgreSQL puts each child in a process group of its own.
	children, err := exec.Command("pgrep", "-P", strconv.Itoa(pids[0])).Output()
	for field := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(field); err == nil && syscall.Kill(pid, syscall.SIGSTOP) == nil {
			pids = append(pids, pid)
		}
	}
	thaw = sync.OnceFunc(func() {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGCONT) // fails only if it has ended
		}
	})
	s.tb.Cleanup(thaw)
	if _, childless := errors.AsType[*exec.ExitError](err); !childless {
		check(s.tb, err)
	}
	return thaw
}

// serverFolder returns an empty folder and the user to run PostgreSQL as, which refuses to be root.
func serverFolder(tb testing.TB) (string, *syscall.Credential) {
	tb.Helper()
	dir, err := os.MkdirTemp("", "toolward-postgres-") //nolint:usetesting // another user could not enter the test's own folder
	check(tb, err)
	tb.Cleanup(func() { check(tb, os.RemoveAll(dir)) })
	if os.Geteuid() != 0 {
		return dir, nil
	}
	nobody, err := user.Lookup("nobody")
	check(tb, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	check(tb, os.Chown(dir, uid, gid))
	return dir, &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// postgresProgram also looks where Debian puts the server's programs, which is not on the path.
func postgresProgram(tb testing.TB, name string) string {
	tb.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		return found[len(found)-1]
	}
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Fatalf("%v; install PostgreSQL", err)
	}
	return path
}

func freePort(tb testing.TB) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	check(tb, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
