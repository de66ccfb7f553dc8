package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// watchMemory prints the peak private memory of a stdio gateway, with the guard on and 4 KB results, in each fifth of a long run.
func (b *bench) watchMemory(calls int) error {
	if runtime.GOOS != "linux" {
		fmt.Println("Memory is measured only on Linux.")
		return nil
	}
	pidFile, done := filepath.Join(b.dir, "pid"), make(chan error, 1)
	go func() {
		_, err := b.load(slices.Concat(
			[]string{"stdio", "-c", "32", "-n", strconv.Itoa(calls), "-timeout", "1h", "--", "sh", "-c", `echo $$ >"$0"; exec "$@"`, pidFile},
			b.guarded("soak"), []string{b.mcpload, "echo-stdio", "-page", "4096"})...)
		done <- err
	}()
	var samples []float64
	for len(done) == 0 {
		if megabytes, ok := privateMemory(pidFile); ok {
			samples = append(samples, megabytes)
		}
		time.Sleep(50 * time.Millisecond)
	}
	if err := <-done; err != nil || len(samples) == 0 {
		return err
	}
	fmt.Printf("\nPeak private MB in each fifth of %d calls with the guard on (target: flat):", calls)
	for fifth := range slices.Chunk(samples, (len(samples)+4)/5) {
		fmt.Printf(" %.1f", slices.Max(fifth))
	}
	fmt.Println()
	return nil
}

// privateMemory returns the resident memory that no file backs. The rest is mostly the executable, which all gateways share.
func privateMemory(pidFile string) (megabytes float64, ok bool) {
	pid, err := os.ReadFile(pidFile)
	if err != nil {
		return 0, false
	}
	status, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/status") // empty once it has ended
	_, line, _ := strings.Cut(string(status), "RssAnon:")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	return kibibytes * 1024 / 1e6, err == nil
}
