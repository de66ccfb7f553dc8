package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A mount shows one file or folder of this machine inside the sandbox.
type mount struct {
	source   string // without symbolic links
	target   string // as it was named
	writable bool
	empty    bool // it shows nothing but the mounts beneath it
}

func (m mount) targetOf(source string) string {
	return filepath.Join(m.target, strings.TrimPrefix(source, m.source))
}

// innermost returns the last of the mounts that show a path, or nil.
func innermost(mounts []mount, path string) *mount {
	for _, m := range slices.Backward(mounts) {
		if Within(m.target, path) {
			return &m
		}
	}
	return nil
}

// allMounts returns the named paths, over the store's folders and under what guards them, each after any that contains it.
func (s Spec) allMounts() ([]mount, error) {
	named, err := s.mounts()
	if err == nil {
		err = checkAccess(named)
	}
	if err != nil {
		return nil, err
	}
	private, err := s.privateMounts(named)
	if err != nil {
		return nil, err
	}
	guards, err := s.shield(named)
	all := slices.Concat(named, private, guards)
	// Of the mounts at one place, the strictest counts.
	slices.SortStableFunc(all, func(a, b mount) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.access(), b.access()))
	})
	return slices.CompactFunc(all, func(a, b mount) bool { return a.target == b.target }), err
}

func (m mount) access() int {
	switch {
	case m.empty:
		return 0
	case m.writable:
		return 2
	}
	return 1
}

// CheckWritable fails unless a sandbox could write to the paths.
func CheckWritable(paths []string) error {
	mounts, err := Spec{Command: []string{"any"}, Writable: paths}.mounts()
	if err != nil {
		return err
	}
	return checkAccess(mounts)
}

// mounts checks the spec and returns its paths, each after any that contains it.
func (s Spec) mounts() ([]mount, error) {
	if len(s.Command) == 0 || s.Command[0] == "" {
		return nil, errors.New("there is no command to run")
	}
	var all []mount
	for i, path := range slices.Concat(s.ReadOnly, s.Writable) {
		m, err := newMount(path, i >= len(s.ReadOnly))
		if err != nil {
			return nil, fmt.Errorf("cannot show %s in the sandbox: %w", path, err)
		}
		// A path that is named both ways is writable, as those come last.
		all = slices.DeleteFunc(all, func(other mount) bool { return other.target == m.target })
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b mount) int { return cmp.Compare(a.target, b.target) })
	return all, checkPlantedLinks(all)
}

// checkPlantedLinks refuses a path in a writable folder that leads out of it: an earlier run may have made the link.
func checkPlantedLinks(mounts []mount) error {
	for _, outer := range mounts {
		for _, inner := range mounts {
			if outer.writable && Within(outer.target, inner.target) && !Within(outer.source, inner.source) {
				return fmt.Errorf("%s is in a writable folder and leads out of it; if that is meant, name %s instead", inner.target, inner.source)
			}
		}
	}
	return nil
}

func newMount(path string, writable bool) (mount, error) {
	if !filepath.IsAbs(path) {
		return mount{}, errors.New("the path is not absolute")
	}
	source, err := filepath.EvalSymlinks(path)
	if err != nil {
		return mount{}, err
	}
	if filepath.Dir(source) == source || Within("/proc", source) {
		return mount{}, errors.New("that would leave nothing isolated; name the folders that the server needs")
	}
	return mount{source: source, target: filepath.Clean(path), writable: writable}, nil
}

// Within reports whether path is dir or lies under it, going by the names alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// passed returns those of the spec's named variables that are set, as NAME=value.
func (s Spec) passed() []string {
	env := []string{}
	for _, name := range s.PassEnv {
		if value, ok := s.lookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (s Spec) lookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(s.Environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return os.LookupEnv(name)
}

// fixed returns the defaults and then the spec's own variables, less any that are handed on.
func (s Spec) fixed(defaults ...string) []string {
	all := slices.Concat([]string{"HOME=" + inside(cmp.Or(s.Home, home)), "LANG=C.UTF-8"}, defaults, s.Env)
	return slices.DeleteFunc(all, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, set := s.lookupEnv(name)
		return set && slices.Contains(s.PassEnv, name)
	})
}

// Entrust makes a folder that we own writable from a sandbox, which for root means giving it away.
func Entrust(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}
