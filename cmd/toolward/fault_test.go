//go:build unix

package main

import (
	"encoding/json"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/toolward/toolward/internal/testenv/wait"
)

func TestGatewayDrainsItsCalls(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	process, out := f.spawn("gateway", "--policy", "policy.json", "--listen", "127.0.0.1:0", "--upstream", f.upstream, "--log-format", "json", "--shutdown-grace", "5m")
	var started struct{ URL string }
	if err := json.NewDecoder(out).Decode(&started); err != nil {
		t.Fatal(err)
	}
	f.drains(process, started.URL, "")
}

func TestReplicaDrainsItsCalls(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	path, token := f.host()
	process, site := f.serve("--upstream-allow", f.upstream, "--shutdown-grace", "5m")
	f.drains(process, site+path, token)
}

func TestKilledReplicaLosesNoChargeAndNoRecord(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	var victim atomic.Pointer[os.Process]
	f.onRun = func(n int64) {
		if n == 30 {
			_ = victim.Load().Kill()
		}
	}
	path, token := f.host()
	process, first := f.serve("--upstream-allow", f.upstream)
	_, second := f.serve("--upstream-allow", f.upstream)
	victim.Store(process)
	f.payConcurrentlyAs(token, first+path, second+path)
	f.payConcurrentlyAs(token, second+path)
	if got := f.page(first+"/healthz", ""); strings.HasPrefix(got, "200") {
		t.Fatal("the first replica was not killed")
	}
	_, third := f.serve("--upstream-allow", f.upstream)
	if got := f.pay(third+path, token); !strings.Contains(got, `"isError":true`) || !strings.Contains(got, "payments") {
		t.Errorf("a new replica should know that the limit is spent: %s", got)
	}
	// Each of the victim's 32 callers may have had a call recorded and never forwarded.
	if recorded := len(f.records()); recorded != 100 || f.ran.Load() < 100-32 || f.ran.Load() > 100 {
		t.Errorf("%d calls ran and %d are recorded; want 68 to 100, and 100", f.ran.Load(), recorded)
	}
}

// drains stops a process during a call, which must still be answered.
func (f *gatewayFleet) drains(process *os.Process, url, token string) {
	site, _, _ := strings.Cut(url, "/mcp")
	arrived, release, result := make(chan struct{}), make(chan struct{}), make(chan string, 1)
	f.onRun = func(int64) {
		close(arrived)
		select {
		case <-release:
		case <-f.Context().Done():
		}
	}
	go func() { result <- f.pay(url, token) }()
	select {
	case <-arrived:
	case got := <-result:
		f.Fatalf("the call got %s", got)
	}
	f.wantPage(site+"/readyz", "200 ok")
	f.wantPage(site+"/metrics", "\ntoolward_gateway_calls_in_flight 1\n")
	f.must(process.Signal(syscall.SIGTERM))
	wait.Until(f, "it turn unready", func() bool { return strings.HasPrefix(f.page(site+"/readyz", ""), "503") })
	close(release)
	if got := <-result; !strings.Contains(got, "paid") {
		f.Errorf("the call in flight got %s", got)
	}
	if state, err := process.Wait(); err != nil || !state.Success() {
		f.Errorf("it ended with %v, %v", state, err)
	}
	if records := f.records(); len(records) != 1 || records[0].Outcome != "ok" {
		f.Errorf("the log has %+v, want the call and its outcome", records)
	}
}
