package isolate

import (
	"fmt"
	"os"
)

// resident returns the bytes of memory that this process holds, or 0. The peak that getrusage gives would be the parent's.
func resident() int64 {
	var size, pages int64
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &size, &pages) // the kernel's format is fixed
	}
	return pages * int64(os.Getpagesize())
}
