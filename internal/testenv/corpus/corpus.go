// Package corpus finds the third-party data that some tests and benchmarks use.
// It lives in a folder named "shared" beside the checkout, and is not part of the project.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file under that folder, such as "corpus/servers.jsonl",
// or skips the test if the file is absent.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("needs ../shared/%s, which is absent", name)
	}
	return path
}

// Root returns the checkout's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	tb.Fatalf("no go.mod above the working directory (%v)", err)
	return ""
}
