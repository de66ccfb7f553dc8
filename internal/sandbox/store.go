package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/localfs/realpath"
)

// A Store is the folder that keeps what one server writes outside the folders that it was given.
// Each file lies in it under the path that the server knows it by.
type Store string

// systemFolders cannot be replaced by a folder of the store.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/proc", "/dev", "/sys"}

// IsSystem reports whether a path belongs to the operating system.
func IsSystem(path string) bool { return filepath.Dir(path) == path || withinAny(systemFolders, path) }

// WithStore gives the program a home, a working folder and a /tmp that outlast it. They have the names of
// the real ones, so that paths mean what they did, and show nothing of the real ones but what the spec names.
func (s Spec) WithStore(store Store, userHome, dir string) Spec {
	s.Store, s.Private, s.Dir = store, append(slices.Clip(s.Private), home), "/"
	if filepath.IsAbs(userHome) && !IsSystem(userHome) {
		s.Home, s.Private = userHome, append(s.Private, userHome)
	}
	if filepath.IsAbs(dir) && !IsSystem(dir) {
		s.Dir, s.Private = dir, append(s.Private, dir)
	}
	return s
}

// privateMounts makes the spec's folders in its store, and returns the mounts that show them beneath the named ones.
func (s Spec) privateMounts(named []mount) (private []mount, err error) {
	if s.Store == "" {
		return nil, nil
	} else if err := os.MkdirAll(string(s.Store), 0o700); err != nil {
		return nil, err
	}
	top, err := filepath.EvalSymlinks(string(s.Store))
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(slices.Values(s.Private)) {
		if innermost(named, path) != nil {
			continue
		}
		source := filepath.Join(top, inside(path))
		if err := checkDirect(source); err != nil {
			return nil, err
		} else if err := os.MkdirAll(source, 0o700); err != nil {
			return nil, err
		}
		for dir := source; dir != top; dir = filepath.Dir(dir) {
			if err := Entrust(dir); err != nil {
				return nil, err
			}
		}
		if innermost(private, path) == nil {
			private = append(private, mount{source: source, target: path, writable: true})
		}
	}
	for _, m := range named {
		if err := checkDirect(filepath.Join(top, inside(m.target))); err != nil {
			return nil, err
		}
	}
	return private, nil
}

// checkDirect refuses a place in a store that an earlier run has made lead elsewhere.
func checkDirect(path string) error {
	if resolved, err := realpath.Resolve(path); err != nil || resolved != path {
		return fmt.Errorf("the server has left a link or a file on the way to %s; remove it", path)
	}
	return nil
}

// Files returns the real paths of the files that the server has written. Empty ones are left out, as mounts leave those behind.
func (s Store) Files() (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(string(s)), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		info, err := d.Info()
		if err == nil && info.Size() > 0 {
			paths = append(paths, outside(name))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return paths, nil
	}
	return paths, err
}

// outside returns the real path of a name in a store.
func outside(name string) string {
	if volume, rest, _ := strings.Cut(name, "/"); runtime.GOOS == "windows" && len(volume) == 1 {
		return filepath.FromSlash(volume + ":/" + rest)
	}
	return filepath.FromSlash("/" + name)
}

// HandBack moves one of [Store.Files] to its real place. It replaces nothing, and makes nothing executable.
func (s Store) HandBack(path string) error {
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return err
	}
	defer root.Close()
	name := strings.TrimPrefix(inside(path), "/")
	in, err := root.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return root.Remove(name)
}
