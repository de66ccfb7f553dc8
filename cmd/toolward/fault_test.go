//go:build unix

package main

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (f *gatewayFleet) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("never saw %s", what)
		}
	}
}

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
	f.await("it turn unready", func() bool { return strings.HasPrefix(f.page(site+"/readyz", ""), "503") })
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
