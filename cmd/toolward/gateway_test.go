package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/testenv/wait"
)

// A gatewayFleet is real gateway processes that share a database and an official server.
type gatewayFleet struct {
	*testing.T
	dir, upstream string
	ran           atomic.Int64
	onRun         func(n int64)
}

func newGatewayFleet(t *testing.T, rules string) *gatewayFleet {
	f := &gatewayFleet{T: t, dir: t.TempDir(), onRun: func(int64) {}}
	if err := os.WriteFile(filepath.Join(f.dir, "policy.json"), []byte(`{"version":"1","default":"deny","tools":{"pay":`+rules+`}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "pay", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		f.onRun(f.ran.Add(1))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paid"}}}, nil
	})
	upstream := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(upstream.Close)
	f.upstream = upstream.URL
	return f
}

func (f *gatewayFleet) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.Context(), "toolward", args...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "TOOLWARD_DB=catalog.db", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// spawn starts a command and returns a reader of all that it prints.
func (f *gatewayFleet) spawn(args ...string) (*os.Process, *bufio.Reader) {
	cmd := f.command(args...)
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = cmd.Wait() })
	return cmd.Process, bufio.NewReader(out)
}

func (f *gatewayFleet) start() (*os.Process, string) {
	process, out := f.spawn("gateway", "--policy", "policy.json", "--listen", "127.0.0.1:0", "--token", "key", "--upstream", f.upstream)
	line, _ := out.ReadString('\n')
	_, url, ok := strings.Cut(strings.TrimSpace(line), "policy at ")
	if !ok {
		f.Fatalf("the gateway printed %q", line)
	}
	go io.Copy(io.Discard, out) //nolint:errcheck // ends with the process
	return process, url
}

func (f *gatewayFleet) pay(url, token string) string {
	req, _ := http.NewRequestWithContext(f.Context(), http.MethodPost, url,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"to":"shop"}}}`))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

// payConcurrently has 64 callers make three calls each.
func (f *gatewayFleet) payConcurrently(urls ...string) { f.payConcurrentlyAs("key", urls...) }

func (f *gatewayFleet) payConcurrentlyAs(token string, urls ...string) {
	var callers sync.WaitGroup
	for i := range 64 {
		callers.Go(func() {
			for range 3 {
				f.pay(urls[i%len(urls)], token)
			}
		})
	}
	callers.Wait()
}

func (f *gatewayFleet) output(args ...string) string {
	out, _ := f.command(args...).CombinedOutput()
	return string(out)
}

const hundredADay = `{"limits":[{"counter":"payments","window":"day","max":100}]}`

func TestGatewaysShareALimit(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	_, first := f.start()
	_, second := f.start()
	if got := f.pay(first, "wrong"); !strings.HasPrefix(got, "401") {
		t.Errorf("with a wrong token: %s", got)
	}
	if f.payConcurrently(first, second); f.ran.Load() != 100 {
		t.Errorf("%d calls ran, want 100", f.ran.Load())
	}
}

func TestKilledGatewayLosesNoChargeAndNoRecord(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	var victim atomic.Pointer[os.Process]
	f.onRun = func(n int64) {
		if n == 60 {
			_ = victim.Load().Kill()
		}
	}
	process, url := f.start()
	victim.Store(process)
	f.payConcurrently(url)
	_, url = f.start()
	f.payConcurrently(url)
	if recorded := strings.Count(f.output("log", "--json", "--decision", "allow"), "\n"); recorded != 100 || f.ran.Load() < 60 || f.ran.Load() > 100 {
		t.Errorf("%d calls ran and %d are recorded; want 60 to 100, and 100", f.ran.Load(), recorded)
	}
}

func TestApprovalFromTheCommandLine(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, `{"action":"require_approval"}`)
	_, url := f.start()
	_, followed := f.spawn("log", "--follow")
	for _, c := range []struct{ verb, result, logged string }{{"approve", "paid", "approved by"}, {"deny", "a person denied it", "deny "}} {
		result := make(chan string, 1)
		go func() { result <- f.pay(url, "key") }()
		var waiting struct{ ID string }
		wait.Until(t, "the call waits for approval", func() bool {
			return len(result) > 0 || json.Unmarshal([]byte(f.output("approvals", "--json")), &waiting) == nil
		})
		shown := f.output("approvals")
		answered := f.output("approvals", c.verb, waiting.ID)
		got, again := <-result, f.output("approvals", "approve", waiting.ID)
		logged, _ := followed.ReadString('\n')
		for text, want := range map[string]string{shown: `{"to":"shop"}`, answered: "pay on", got: c.result, again: "no longer waiting", logged: c.logged} {
			if !strings.Contains(text, want) {
				t.Errorf("%s: got %q, want %q in it", c.verb, text, want)
			}
		}
	}
}
