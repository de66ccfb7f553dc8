package realpath

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A View is how a server sees this machine's files.
type View struct {
	Home   string   // what it takes "~" for
	Bases  []string // the folders that it may take a relative path from, by its own names for them
	Mounts []Mount  // of its container, the deepest first
}

// A Mount shows a folder of this machine inside a container.
type Mount struct{ Host, Inside string }

// OnHost returns this machine's name for a path of the server's.
func (v View) OnHost(name string) string {
	for _, m := range v.Mounts {
		if rest, ok := strings.CutPrefix(path.Clean(name)+"/", strings.TrimSuffix(m.Inside, "/")+"/"); ok {
			return filepath.Join(m.Host, rest)
		}
	}
	return name
}

// Resolve is the function [Resolve] for a path of the server's.
func (v View) Resolve(name string) (string, error) { return Resolve(v.OnHost(name)) }

// maxLinks is more links than any supported system follows in one path.
const maxLinks = 64

// Follow returns the file that the system would open or create for an absolute path. Unlike [Resolve],
// it follows dangling links too, and takes ".." from where a link has led.
func Follow(name string) string {
	at := filepath.VolumeName(name) + string(filepath.Separator)
	rest := name[len(at)-1:]
	for links := 0; rest != ""; {
		var segment string
		if segment, rest, _ = strings.Cut(filepath.ToSlash(rest), "/"); segment == "" {
			continue
		}
		next := filepath.Join(at, segment)
		info, err := os.Lstat(next)
		if err != nil {
			return filepath.Join(next, rest)
		}
		if at, next = next, at; info.Mode()&(os.ModeSymlink|os.ModeIrregular) == 0 || links == maxLinks {
			continue
		}
		if target, err := os.Readlink(at); err == nil {
			if links++; filepath.IsAbs(target) {
				next = filepath.VolumeName(target) + string(filepath.Separator)
				target = target[len(next)-1:]
			}
			at, rest = next, target+"/"+rest
		}
	}
	return at
}
