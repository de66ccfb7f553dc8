// Package version says which build of Toolward this is.
package version

import "runtime/debug"

// stamped is set by the linker in release builds.
var stamped string

// String returns the release's version, else the module's, else "dev".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
