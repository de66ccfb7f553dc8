package project

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Dependency is an npm package that the source imports, with the versions that its manifest accepts.
type Dependency struct {
	Name, Range string
	Paths       []string // as they are imported, such as "name/lib/server"
	Installed   bool     // it lies in a node_modules folder
}

// Follow lets imports lead into these dependencies, where they are installed. Their files never count among Sources.
func (p *Project) Follow(ctx context.Context, names []string) {
	p.install = func(from, name string) bool {
		folder := p.installedAt(from, name)
		if _, listed := p.folders[folder]; folder == "" || listed || !slices.Contains(names, name) {
			return false
		}
		if err := p.walk(ctx, folder, func(string) {}); err != nil {
			p.report(folder, err)
		}
		pkg := p.readPackage(path.Join(folder, "package.json"))
		pkg.Name, pkg.installed = name, true
		return true
	}
}

// installedAt returns the folder in which Node would find a package, or "".
func (p *Project) installedAt(from, name string) string {
	for folder := path.Dir(from); ; folder = path.Dir(folder) {
		at := path.Join(folder, "node_modules", name)
		if _, err := fs.Stat(p.fsys, path.Join(at, "package.json")); err == nil {
			return at
		} else if folder == "." {
			return ""
		}
	}
}

// resolveDependency is ResolveScript for an import that is none of the project's own. It notes one that it cannot follow.
func (p *Project) resolveDependency(from, specifier string) string {
	name := packageOf(specifier)
	owner := p.dependent(from, name)
	if owner == nil {
		return ""
	}
	d := p.unread[name]
	if d == nil {
		if p.install != nil && p.install(from, name) {
			return p.ResolveScript(from, specifier)
		}
		d = &Dependency{Name: name, Range: owner.Dependencies[name], Installed: p.installedAt(from, name) != ""}
		p.unread[name] = d
	}
	if !slices.Contains(d.Paths, specifier) && len(d.Paths) < 100 {
		d.Paths = append(d.Paths, specifier)
	}
	return ""
}

// dependent returns a package around a file that declares a dependency, or nil.
func (p *Project) dependent(file, dependency string) *npmPackage {
	for _, pkg := range slices.Backward(p.packages) {
		if _, declared := pkg.Dependencies[dependency]; declared && (pkg.folder == "." || strings.HasPrefix(file, pkg.folder+"/")) {
			return pkg
		}
	}
	return nil
}

// packageOf returns the name of the package that a specifier starts with.
func packageOf(specifier string) string {
	parts := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// Unread returns the dependencies that imports have named so far, and that were not followed.
func (p *Project) Unread() (all []Dependency) {
	for _, name := range slices.Sorted(maps.Keys(p.unread)) {
		all = append(all, *p.unread[name])
	}
	return all
}

// Followed returns the dependencies that imports have led into so far, as NAME@VERSION.
func (p *Project) Followed() (all []string) {
	for _, pkg := range p.packages {
		if pkg.installed {
			all = append(all, strings.TrimSuffix(pkg.Name+"@"+pkg.Version, "@"))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Name returns the name in the top package.json.
func (p *Project) Name() string { return p.top().Name }

// Dependencies returns the names of the packages that the top package.json depends on.
func (p *Project) Dependencies() []string { return slices.Sorted(maps.Keys(p.top().Dependencies)) }

func (p *Project) top() *npmPackage {
	for _, pkg := range p.packages {
		if pkg.folder == "." {
			return pkg
		}
	}
	return &npmPackage{}
}
