package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
)

// A Child is a server that runs as a process of ours and speaks over stdio.
// Each connection has its own process, in a process group that ends with it.
type Child struct {
	// Command returns a command that has not been started. Its Stdin and Stdout are replaced.
	Command func() (*exec.Cmd, error)
	MaxSize int           // of a message; jsonrpc.DefaultMaxSize if zero
	Grace   time.Duration // how long Close waits before SIGTERM, and again before SIGKILL; 1.5 s if zero
}

// An ExitError says that a child process has ended, and how.
type ExitError struct {
	Err error // from exec.Cmd.Wait: nil after status 0
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return "the server exited"
	}
	return fmt.Sprintf("the server exited (%v)", e.Err)
}

func (e *ExitError) Unwrap() error { return e.Err }

type childConn struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	grace         time.Duration
	exited        chan struct{}
	exit          ExitError // set before exited is closed
	stop          sync.Once
}

// Local implements Dialer.
func (Child) Local() bool { return true }

// Sessionless implements Dialer.
func (Child) Sessionless() bool { return false }

// Dial starts the process. The connection is a Pipe.
func (c Child) Dial(h Handler) (Conn, error) {
	cmd, err := c.Command()
	if err != nil {
		return nil, err
	}
	conn := &childConn{cmd: cmd, grace: cmp.Or(c.Grace, 1500*time.Millisecond), exited: make(chan struct{})}
	if err := conn.start(); err != nil {
		return nil, fmt.Errorf("start the server: %w", err)
	}
	go conn.wait()
	go conn.read(&h, cmp.Or(c.MaxSize, jsonrpc.DefaultMaxSize))
	return conn, nil
}

// start uses pipes of its own, because those of exec.Cmd are closed on exit with output unread.
func (c *childConn) start() error {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	c.stdin, c.stdout = stdin, stdout
	c.cmd.Stdin, c.cmd.Stdout = childIn, childOut
	c.cmd.WaitDelay = cmp.Or(c.cmd.WaitDelay, 250*time.Millisecond)
	ownGroup(c.cmd)
	if err := c.cmd.Start(); err != nil {
		return errors.Join(err, stdin.Close(), stdout.Close())
	}
	return nil
}

func (c *childConn) wait() {
	c.exit.Err = c.cmd.Wait()
	killGroup(c.cmd.Process)
	close(c.exited)
	// A process that left the group may still hold the output open.
	time.AfterFunc(2*c.grace, func() { c.stdout.Close() })
}

func (c *childConn) read(h *Handler, limit int) {
	lines := jsonrpc.NewLineReader(c.stdout, limit)
	for {
		line, err := lines.Read()
		if tooLarge, ok := errors.AsType[*jsonrpc.TooLargeError](err); ok {
			h.lost(tooLarge.Outline, "", tooLarge)
		} else if err != nil {
			break
		} else if len(line) > 0 {
			h.deliver(line, "", 0)
		}
		if h.Idle != nil && !lines.Ready() {
			h.Idle()
		}
	}
	c.Close()
	h.Closed(&c.exit)
}

func (c *childConn) Send(ctx context.Context, m *Outgoing) error {
	if ctx.Err() != nil {
		return notSent(context.Cause(ctx))
	}
	return c.SendAll([]*Outgoing{m})
}

func (c *childConn) SendAll(messages []*Outgoing) error {
	size := 0
	for _, m := range messages {
		size += len(m.Data) + 1
	}
	lines := make([]byte, 0, size)
	for _, m := range messages {
		lines = append(append(lines, m.Data...), '\n')
	}
	n, err := c.stdin.Write(lines) // a File keeps concurrent writes apart
	if err == nil {
		return nil
	}
	if c.gone(c.grace) {
		err = &c.exit
	}
	if n == 0 {
		return notSent(err)
	}
	return fmt.Errorf("write to the server: %w", err)
}

func (c *childConn) Close() error {
	c.stop.Do(func() {
		c.stdin.Close()
		if !c.gone(c.grace) {
			terminateGroup(c.cmd.Process)
		}
		if !c.gone(c.grace) {
			killGroup(c.cmd.Process)
		}
		<-c.exited
	})
	return nil
}

func (c *childConn) gone(within time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(within):
		return false
	}
}
