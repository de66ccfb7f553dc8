package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// smallDisk moves the fleet to a file system of its own, and returns a function that fills or frees it.
func (f *gatewayFleet) smallDisk() (setFull func(bool)) {
	policy, err := os.ReadFile(filepath.Join(f.dir, "policy.json"))
	f.must(err)
	if err := unix.Mount("tmpfs", f.dir, "tmpfs", 0, "size=64m"); err != nil {
		f.Skipf("mounting a tmpfs takes root: %v", err)
	}
	f.Cleanup(func() { f.must(unix.Unmount(f.dir, unix.MNT_DETACH)) })
	f.must(os.WriteFile(filepath.Join(f.dir, "policy.json"), policy, 0o600))
	ballast := filepath.Join(f.dir, "ballast")
	return func(full bool) {
		if !full {
			f.must(os.Remove(ballast))
		} else if err := os.WriteFile(ballast, make([]byte, 65<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			f.Fatalf("filling the disk: %v", err)
		}
	}
}

// survivesFullDisk has a limit of 100 calls span a time without space.
func (f *gatewayFleet) survivesFullDisk(url, token string, setFull func(bool)) {
	site, _, _ := strings.Cut(url, "/mcp")
	for range 10 {
		f.pay(url, token)
	}
	setFull(true)
	f.payConcurrentlyAs(token, url)
	if got := f.pay(url, token); f.ran.Load() != 10 || !strings.Contains(got, "could not be recorded") {
		f.Errorf("%d calls have run, want the 10 from before the disk was full; the last got %s", f.ran.Load(), got)
	}
	f.wantPage(site+"/metrics", `toolward_gateway_decisions_total{decision="unrecorded"} 193`)
	f.wantPage(site+"/readyz", "ok")
	setFull(false)
	f.payConcurrentlyAs(token, url)
	if recorded := len(f.records()); recorded != 100 || f.ran.Load() != 100 {
		f.Errorf("with space again, %d calls have run and %d are recorded; want 100 and 100", f.ran.Load(), recorded)
	}
}

func TestGatewayOnAFullDisk(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	setFull := f.smallDisk()
	_, url := f.start()
	f.survivesFullDisk(url, "key", setFull)
}

func TestReplicaOnAFullDisk(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	setFull := f.smallDisk()
	path, token := f.host()
	_, site := f.serve("--upstream-allow", f.upstream)
	f.survivesFullDisk(site+path, token, setFull)
}

// A limit on the size of files needs no privilege, and fails writes with another error.
func TestGatewayThatCannotGrowItsFiles(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	process, url := f.start()
	var usual unix.Rlimit
	f.must(unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, nil, &usual))
	f.survivesFullDisk(url, "key", func(full bool) {
		limit := usual
		if full {
			limit.Cur = 0
		}
		f.must(unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
	})
}

func TestCrawlThatFillsTheDiskLosesNoServer(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	setFull := f.smallDisk()
	var list strings.Builder
	for i := range 300 {
		fmt.Fprintf(&list, `{"id":"npm:server-%d","tools":[{"name":"read_%d","description":%q}]}`+"\n", i, i, strings.Repeat("Reads a note. ", 100))
	}
	file := filepath.Join(t.TempDir(), "servers.jsonl")
	f.must(os.WriteFile(file, []byte(list.String()), 0o600))
	_, site := f.serve()
	setFull(true)
	ballast, err := os.Stat(filepath.Join(f.dir, "ballast"))
	f.must(err)
	f.must(os.Truncate(filepath.Join(f.dir, "ballast"), ballast.Size()-512<<10)) // enough free space for the crawl to begin
	if out, err := f.command("crawl", file).CombinedOutput(); err == nil || !strings.Contains(string(out), "disk is full") {
		t.Errorf("the crawl ended with %v:\n%s", err, out)
	}
	f.wantPage(site+"/api/v1/stats", `"servers":`)
	setFull(false)
	f.succeed("crawl", file)
	f.wantPage(site+"/api/v1/stats", `"servers":300,`)
	f.wantPage(site+"/metrics", `toolward_catalog_servers{tools="known"} 300`)
}
