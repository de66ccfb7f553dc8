//go:build unix

package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// nobodyMay reports whether the mode of path gives the unprivileged user the bits in want (4 read, 2 write, 1 enter).
func nobodyMay(path string, want fs.FileMode) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	mode := info.Mode().Perm()
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid == nobody {
		mode >>= 6
	} else if stat.Gid == nobody {
		mode >>= 3
	}
	return mode&want == want
}

// nobodyReaches reports whether the unprivileged user can pass through every folder above path.
func nobodyReaches(path string) bool {
	parent := filepath.Dir(path)
	return parent == path || nobodyMay(parent, 1) && nobodyReaches(parent)
}

// checkAccess refuses, when we are root, a mount that would be of no use to the unprivileged user.
func checkAccess(mounts []mount) error {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, m := range mounts {
		want, verb := fs.FileMode(4), "read"
		if m.writable {
			want, verb = 6, "write to"
		}
		if !nobodyMay(m.source, want) {
			return fmt.Errorf("a sandbox started by root runs as user %d, who cannot %s %s; "+
				"run toolward as the owner of that path, or give that user access", nobody, verb, m.target)
		}
	}
	return nil
}

// enterable reports whether a sandbox's user can enter a folder that we can.
func enterable(dir string) bool { return os.Geteuid() != 0 || nobodyMay(dir, 1) }
