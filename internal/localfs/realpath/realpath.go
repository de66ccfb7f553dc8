// Package realpath tells where a path on this machine really leads.
package realpath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxLength is the longest path that any supported system opens.
const maxLength = 32767

// Resolve returns an absolute path with the links resolved on its deepest
// ancestor that exists. A dangling link is an error, since writing through one
// creates its target. It is a policy.Resolver.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) || len(path) > maxLength {
		return "", errors.New("not an absolute path on this system")
	}
	path = filepath.Clean(path)
	existing := path
	for {
		_, err := os.Lstat(existing)
		if err == nil {
			break
		}
		parent := filepath.Dir(existing)
		if !errors.Is(err, fs.ErrNotExist) || parent == existing {
			return "", fmt.Errorf("resolve links: %w", err)
		}
		existing = parent
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", fmt.Errorf("resolve links: %w", err)
	}
	return filepath.Join(resolved, path[len(existing):]), nil
}
