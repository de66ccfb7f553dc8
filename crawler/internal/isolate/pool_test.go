package isolate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var testRole = NewRole("test", func(job string) string {
	switch verb, rest, _ := strings.Cut(job, " "); verb {
	case "pid":
		return strconv.Itoa(os.Getpid())
	case "env":
		return os.Getenv(rest)
	case "panic":
		panic("bad\x1b input")
	case "recurse":
		debug.SetMaxStack(1 << 20)
		return strconv.Itoa(recurse(0))
	case "grow":
		for held := [][]byte{}; len(held) < 1024; {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "hang": // and holds a connection for as long as it lives
		if conn, err := net.Dial("tcp", rest); err == nil {
			defer conn.Close()
		}
		select {}
	}
	return job
})

func recurse(n int) int {
	if n < 0 {
		return n
	}
	return recurse(n+1) + 1
}

func init() { testRole.ServeIfWorker() }

func newPool(t *testing.T, size int, limit time.Duration) *Pool[string, string] {
	p := testRole.NewPool(size, Limits{Memory: 384 << 20, Time: limit})
	t.Cleanup(p.Close)
	return p
}

func mustDo(t *testing.T, p *Pool[string, string], job string) string {
	t.Helper()
	reply, err := p.Do(t.Context(), job)
	if err != nil {
		t.Errorf("%s: %v", job, err)
	}
	return reply
}

func TestACrashCostsOneJob(t *testing.T) {
	p := newPool(t, 2, time.Minute)
	var all sync.WaitGroup
	for job, want := range map[string]string{"panic": "it crashed (panic: bad", "recurse": "stack exceeds", "grow": "it needed more than 384 MiB of memory"} {
		all.Go(func() {
			_, err := p.Do(t.Context(), job)
			if crash, ok := errors.AsType[*Crash](err); !ok || !strings.Contains(crash.Error(), want) || strings.ContainsAny(crash.Error(), "\x1b\n") {
				t.Errorf("%s: got %q, want %q", job, err, want)
			}
		})
		for i := range 20 {
			all.Go(func() {
				if job := strconv.Itoa(i); mustDo(t, p, job) != job {
					t.Errorf("job %s got another's reply", job)
				}
			})
		}
	}
	all.Wait()
}

func TestAJobThatHangsIsEnded(t *testing.T) {
	p := newPool(t, 1, time.Minute)
	mustDo(t, p, "start")
	worker := <-p.idle
	worker.limits.Time = time.Millisecond
	p.idle <- worker
	if _, err := p.Do(t.Context(), "hang"); err == nil || err.Error() != "it took more than 1ms" {
		t.Errorf("got %v", err)
	}
	mustDo(t, p, "next")
}

func TestWorkersLastAndAreReplaced(t *testing.T) {
	t.Setenv("API_KEY", "secret")
	p := newPool(t, 1, time.Minute)
	first := mustDo(t, p, "pid")
	worker := <-p.idle
	p.idle <- worker
	_ = worker.cmd.Process.Signal(syscall.SIGTERM) // Windows has no such signal
	if mustDo(t, p, "env API_KEY") != "" || mustDo(t, p, "pid") != first {
		t.Error("the worker saw a secret, or did not last")
	}
	worker.kill()
	if mustDo(t, p, "pid") == first {
		t.Error("the worker was not replaced")
	}
}

func TestABusyWorkerEndsWithItsParentOrItsContext(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	hang := "hang " + listener.Addr().String()
	outlive := func(end func()) {
		conn, err := listener.Accept()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		end()
		_, _ = io.ReadAll(conn) // it returns when the worker is gone
	}

	ctx, cancel := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() { outlive(cancel) })
	if _, err := newPool(t, 1, time.Hour).Do(ctx, hang); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled job got %v", err)
	}
	watcher.Wait()

	worker, err := start(t.Context(), testRole.name, Limits{Memory: 1 << 30, Time: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	defer worker.end()
	if err := worker.jobs.Encode(hang); err != nil {
		t.Fatal(err)
	}
	outlive(func() { worker.stdin.Close() })
}
