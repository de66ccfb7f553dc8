package resident

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

func trim() {
	self, err := os.Executable()
	if err != nil {
		return
	}
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, r := range cleanRanges(string(maps), self) {
		// These are advice: if the kernel declines, the pages stay.
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, syscall.MADV_NOHUGEPAGE)
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, r.start, r.end-r.start, syscall.MADV_DONTNEED)
	}
}

type addressRange struct{ start, end uintptr }

// cleanRanges finds the read-only mappings of a file in which no page differs from the file.
// Those that the loader has relocated do differ, and dropping them would lose that work.
func cleanRanges(smaps, file string) (clean []addressRange) {
	var current addressRange
	var candidate, unchanged bool
	for line := range strings.Lines(smaps) {
		var r addressRange
		var permissions string
		fields := strings.Fields(line)
		if len(fields) > 1 && strings.HasSuffix(fields[0], ":") {
			switch fields[0] {
			case "Anonymous:":
				unchanged = fields[1] == "0"
			case "Swap:":
				if candidate && unchanged && fields[1] == "0" {
					clean = append(clean, current)
				}
			}
			continue
		}
		_, err := fmt.Sscanf(line, "%x-%x %s", &r.start, &r.end, &permissions)
		current, unchanged = r, false
		candidate = err == nil && strings.HasPrefix(permissions, "r-") && strings.HasSuffix(line, " "+file+"\n")
	}
	return clean
}
