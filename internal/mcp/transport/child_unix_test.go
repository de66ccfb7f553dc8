//go:build unix

package transport

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestCloseEndsTheWrapperAndItsServer(t *testing.T) {
	for name, script := range map[string]string{
		"both ignore SIGTERM":      `trap '' TERM; sleep 600 & echo >&2; wait`,
		"the wrapper leaves first": `sleep 600 & echo >&2; cat`,
	} {
		t.Run(name, func(t *testing.T) {
			// Both processes hold the pipe, so it ends only when both have.
			alive, held, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer alive.Close()
			c := connect(t, Child{Grace: 20 * time.Millisecond, Command: func() (*exec.Cmd, error) {
				cmd := exec.Command("sh", "-c", script)
				cmd.Stderr = held
				return cmd, nil
			}})
			_, started := alive.Read(make([]byte, 1))
			if err := errors.Join(started, held.Close(), c.Close(), alive.SetDeadline(time.Now().Add(time.Minute))); err != nil {
				t.Fatal(err)
			}
			if _, err := io.ReadAll(alive); err != nil {
				t.Errorf("a process is left: %v", err)
			}
		})
	}
}

func TestLastWordsAndExitStatus(t *testing.T) {
	c := connect(t, Child{Command: func() (*exec.Cmd, error) {
		return exec.Command("sh", "-c", `read -r line; printf '{"jsonrpc":"2.0","id":1,"result":7}'; exit 3`), nil
	}})
	if result, err := c.Call(t.Context(), "ping", nil); string(result) != "7" {
		t.Errorf("got %s, %v; want 7", result, err)
	}
	_, err := c.Call(t.Context(), "ping", nil)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
		t.Errorf("got %v, want exit status 3", err)
	}
}
