package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolward/toolward/internal/localfs/realpath"
)

// A Guarded path cannot be changed from a sandbox, whatever folder around it is writable. It need not exist.
type Guarded struct {
	Path   string
	What   string // for messages
	Secret bool   // it cannot be read either
	Folder bool   // if it is missing, it can be made as one
}

// maxEntries bounds the folders that are shown entry by entry.
const maxEntries = 1000

// resolveGuarded returns where the paths really lead, and the links on the way, which could be pointed elsewhere.
func resolveGuarded(guarded []Guarded) (all []Guarded) {
	for _, g := range guarded {
		if path, err := realpath.Resolve(g.Path); err == nil {
			all = append(all, Guarded{path, g.What, g.Secret, g.Folder})
		}
		for path := g.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
			if _, err := os.Readlink(path); err == nil {
				parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // the link was just read through it
				all = append(all, Guarded{Path: filepath.Join(parent, filepath.Base(path)), What: g.What})
			}
		}
	}
	// What lies in a folder that is guarded as strictly needs nothing more.
	return slices.DeleteFunc(slices.Clone(all), func(g Guarded) bool {
		return slices.ContainsFunc(all, func(outer Guarded) bool {
			return outer.Path != g.Path && Within(outer.Path, g.Path) && (outer.Secret || !g.Secret)
		})
	})
}

// holder returns the folder whose mount guards g. A mount on a file would not do: it falls
// away when the file is replaced from outside, as clients and editors do when they save.
func (g Guarded) holder() string {
	if info, err := os.Lstat(g.Path); err == nil && info.IsDir() || err != nil && g.Folder {
		return g.Path
	}
	return filepath.Dir(g.Path)
}

// Hampered returns a guarded file that lies directly in a writable folder of the spec. The program
// can then neither add nor rename anything at the top of that folder.
func (s Spec) Hampered() (Guarded, bool) {
	for _, g := range resolveGuarded(s.Guarded) {
		for _, path := range s.Writable {
			if folder, err := filepath.EvalSymlinks(path); err == nil && (g.holder() == folder || Within(g.Path, folder)) {
				return g, true
			}
		}
	}
	return Guarded{}, false
}

// A shield adds the mounts that keep guarded paths out of reach.
type shield struct {
	guarded []Guarded
	named   []mount
	added   []mount
}

func (s Spec) shield(named []mount) ([]mount, error) {
	sh := shield{guarded: resolveGuarded(s.Guarded), named: named}
	for _, m := range named {
		for _, g := range sh.guarded {
			switch {
			case !m.writable && !g.Secret:
			case Within(g.Path, m.source):
				return nil, fmt.Errorf("cannot show %s in the sandbox: it is %s", m.target, g.What)
			case Within(m.source, g.Path):
				if err := sh.cover(m, g); err != nil {
					return nil, fmt.Errorf("cannot keep %s out of the sandbox's reach: %w", g.Path, err)
				}
			}
		}
	}
	return sh.added, nil
}

func (sh *shield) cover(m mount, g Guarded) error {
	holder := g.holder()
	if m.writable { // or else the program could make it
		_ = os.MkdirAll(holder, 0o700) // failing that, the folder above stands in
	}
	for !exists(holder) {
		holder = filepath.Dir(holder)
	}
	// A folder that is a mount cannot be renamed, and so cannot be swapped for another.
	var way []string
	for dir := holder; dir != m.source; dir = filepath.Dir(dir) {
		way = append(way, dir)
	}
	for _, dir := range slices.Backward(way) {
		sh.show(m, dir)
		if !enterable(dir) {
			return nil
		}
	}
	sh.added = append(sh.added, mount{source: holder, target: m.targetOf(holder), empty: g.Secret})
	if holder == g.Path || holder != m.source && !g.Secret {
		return nil
	}
	entries, err := os.ReadDir(holder)
	if len(entries) > maxEntries {
		return fmt.Errorf("its folder has more than %d entries; name a folder that does not hold it", maxEntries)
	}
	for _, entry := range entries {
		path := filepath.Join(holder, entry.Name())
		hidden := slices.ContainsFunc(sh.guarded, func(g Guarded) bool { return g.Secret && Within(g.Path, path) })
		if !hidden && (entry.IsDir() || entry.Type().IsRegular()) {
			sh.show(m, path)
		}
	}
	return err
}

// show mounts a path of m on itself, as writable as it was named to be, unless it is guarded.
func (sh *shield) show(m mount, source string) {
	target := m.targetOf(source)
	guarded := slices.ContainsFunc(sh.guarded, func(g Guarded) bool { return Within(g.Path, source) })
	sh.added = append(sh.added, mount{source: source, target: target, writable: innermost(sh.named, target).writable && !guarded})
}
