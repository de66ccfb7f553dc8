package install

import (
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// NPXFolder returns the folder of npm's cache in which npx installs the package.
func (in Invocation) NPXFolder(npmCache string) string {
	spec := strings.TrimSuffix(in.Package.Identifier+"@"+in.Package.Version, "@")
	return filepath.Join(npmCache, "_npx", fmt.Sprintf("%x", sha512.Sum512([]byte(spec)))[:16])
}

// Holds reports whether the package is installed in a folder.
func (in Invocation) Holds(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "node_modules", in.Package.Identifier, "package.json"))
	return err == nil
}

// CopyTo puts a copy of an installation at a path that holds none, all at once.
func (in Invocation) CopyTo(path, installation string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(path), ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := errors.Join(os.CopyFS(partial, os.DirFS(installation)), os.Chmod(partial, 0o755)); err != nil {
		return err
	}
	_ = os.Remove(path) // npx may have left it empty
	// The rename fails if another process has finished first, which is as good.
	if err := os.Rename(partial, path); err != nil && !in.Holds(path) {
		return err
	}
	return nil
}
