//go:build unix && !linux

package isolate

import (
	"runtime"
	"syscall"
)

// resident returns the most bytes of memory that this process has held, or 0.
func resident() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss)
	}
	return int64(usage.Maxrss) << 10
}
