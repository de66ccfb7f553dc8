package project

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
	"github.com/toolward/toolward/internal/text/textfile"
)

// An npmPackage is a package.json.
type npmPackage struct {
	folder       string
	installed    bool // it is a dependency
	Name         string
	Version      string
	Main         targets
	Bin          targets
	Exports      json.RawMessage
	Imports      map[string]targets
	Scripts      map[string]string
	Dependencies map[string]string
}

// targets are the paths in a value that may be a string, or lists and conditions of them.
type targets []string

var quoted = regexp.MustCompile(`"([^"]*)"\s*(:?)`)

func (t *targets) UnmarshalJSON(data []byte) error {
	for _, match := range quoted.FindAllStringSubmatch(string(data), 200) {
		if match[2] == "" && !notCode.MatchString(match[1]) {
			*t = append(*t, match[1])
		}
	}
	return nil
}

// readJSON fills in what it can: a field of an unexpected type is no reason to lose the others.
func (p *Project) readJSON(name string, into any) {
	if clean, err := textfile.Standardize([]byte(p.Text(name))); err == nil {
		_ = json.Unmarshal(clean, into)
	}
}

func (p *Project) readPackage(name string) *npmPackage {
	pkg := &npmPackage{folder: path.Dir(name)}
	p.readJSON(name, pkg)
	p.packages = append(p.packages, pkg)
	return pkg
}

// exported returns the files that the package offers at a subpath such as "." or "./tools".
func (pkg *npmPackage) exported(subpath string) targets {
	var bySubpath map[string]targets
	if json.Unmarshal(pkg.Exports, &bySubpath) == nil && bySubpath[subpath] != nil {
		return bySubpath[subpath]
	}
	if subpath != "." {
		return append(matchPatterns(bySubpath, subpath), subpath, "src/"+subpath)
	}
	var all targets
	_ = all.UnmarshalJSON(pkg.Exports) // it cannot fail
	return slices.Concat(pkg.Main, all, targets{"index", "src/index"})
}

var scriptFile = regexp.MustCompile(`[\w./-]+\.[cm]?[jt]s\b`)

func (p *Project) npmEntries() (entries []Entry) {
	for _, pkg := range p.packages {
		files := p.resolveAll(pkg.folder, slices.Concat(pkg.Bin, p.bundledFrom(pkg)))
		if len(files) == 0 {
			files = p.resolveAll(pkg.folder, slices.Concat(scriptFile.FindAllString(pkg.Scripts["start"], 2), p.workerMain(pkg), pkg.exported(".")))
			files = files[:min(len(files), 1)]
		}
		for _, file := range files {
			entries = append(entries, Entry{Language: syntax.JavaScript, Path: file})
		}
	}
	return entries
}

var namedEntry = regexp.MustCompile(`["']?([\w./-]+)["']?\s*:\s*["']([\w./-]+\.[cm]?[jt]sx?)["']`)

// bundledFrom returns the sources that a bundler's configuration names for the package's commands.
func (p *Project) bundledFrom(pkg *npmPackage) (sources []string) {
	for _, bundler := range []string{"tsup", "tsdown", "rollup", "rolldown", "vite", "webpack"} {
		for _, match := range namedEntry.FindAllStringSubmatch(p.Text(p.script(path.Join(pkg.folder, bundler+".config"))), 100) {
			if slices.ContainsFunc(pkg.Bin, func(bin string) bool { return strings.HasSuffix(strings.TrimSuffix(bin, path.Ext(bin)), "/"+match[1]) }) {
				sources = append(sources, match[2])
			}
		}
	}
	return sources
}

var mainSetting = regexp.MustCompile(`(?m)^\s*"?main"?\s*[:=]\s*"([^"]+)"`)

// workerMain returns the file that a Cloudflare Worker starts from, if the package is one.
func (p *Project) workerMain(pkg *npmPackage) []string {
	for _, config := range []string{"wrangler.jsonc", "wrangler.json", "wrangler.toml"} {
		if match := mainSetting.FindStringSubmatch(p.Text(path.Join(pkg.folder, config))); match != nil {
			return match[1:]
		}
	}
	return nil
}

func (p *Project) resolveAll(folder string, names []string) (files []string) {
	for _, name := range names {
		if file := p.scriptOrItsSource(path.Join(folder, name)); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// ResolveScript returns the file that a JavaScript import means, or "" if it is not in the project.
// A specifier that starts with a slash is taken from the project's root.
func (p *Project) ResolveScript(from, specifier string) string {
	folder := path.Dir(from)
	switch {
	case strings.HasPrefix(specifier, "/"):
		return p.scriptOrItsSource(path.Join(".", specifier))
	case strings.HasPrefix(specifier, "."):
		return p.scriptOrItsSource(path.Join(folder, specifier))
	}
	if config := p.tsconfigOf(folder); config != nil {
		if files := p.resolveAll(config.base, config.expand(specifier)); len(files) > 0 {
			return files[0]
		}
	}
	for _, pkg := range p.packages {
		var names []string
		if rest, ok := strings.CutPrefix(specifier+"/", pkg.Name+"/"); ok && pkg.Name != "" {
			names = pkg.exported(strings.TrimSuffix("./"+rest, "/"))
		} else if pkg.folder == "." || strings.HasPrefix(from, pkg.folder+"/") {
			names = matchPatterns(pkg.Imports, specifier)
		}
		if files := p.resolveAll(pkg.folder, names); len(files) > 0 {
			return files[0]
		}
	}
	return p.resolveDependency(from, specifier)
}

var buildFolder = regexp.MustCompile(`(^|/)(dist|build|out|lib|bin)/((esm|cjs|src)/)?`)

// scriptOrItsSource finds a module, or the source that it would be built from.
func (p *Project) scriptOrItsSource(name string) string {
	if file := p.script(name); file != "" {
		return file
	}
	for _, at := range slices.Backward(buildFolder.FindAllStringIndex(name, maxDepth)) {
		for _, source := range []string{"src", "."} {
			if file := p.script(path.Join(name[:at[0]], source, name[at[1]:])); file != "" {
				return file
			}
		}
	}
	return ""
}

func (p *Project) script(name string) string {
	if p.files[name] {
		return name
	}
	stem := name
	if syntax.LanguageOf(name) == syntax.JavaScript {
		stem = strings.TrimSuffix(name, path.Ext(name))
	}
	for _, base := range []string{stem, path.Join(name, "index")} {
		for _, ending := range []string{".ts", ".js", ".tsx", ".mts", ".mjs", ".cts", ".cjs", ".jsx", ".json"} {
			if p.files[base+ending] {
				return base + ending
			}
		}
	}
	return ""
}

// A tsconfig holds the aliases of a tsconfig.json.
type tsconfig struct {
	base            string
	Extends         targets
	CompilerOptions struct {
		BaseURL string
		Paths   map[string]targets
	}
}

func (c *tsconfig) expand(specifier string) []string {
	names := matchPatterns(c.CompilerOptions.Paths, specifier)
	if c.CompilerOptions.BaseURL != "" && strings.Contains(specifier, "/") {
		names = append(names, specifier)
	}
	return names
}

// tsconfigOf returns the nearest configuration at or above folder that has aliases.
func (p *Project) tsconfigOf(folder string) *tsconfig {
	config, seen := p.tsconfigs[folder]
	if !seen {
		config = p.readTsconfig(path.Join(folder, "tsconfig.json"))
		if config == nil && folder != "." {
			config = p.tsconfigOf(path.Dir(folder))
		}
		p.tsconfigs[folder] = config
	}
	return config
}

func (p *Project) readTsconfig(name string) *tsconfig {
	for range 4 { // of "extends"
		config := &tsconfig{}
		p.readJSON(name, config)
		if options := config.CompilerOptions; options.BaseURL != "" || len(options.Paths) > 0 {
			config.base = path.Join(path.Dir(name), options.BaseURL)
			return config
		}
		if len(config.Extends) == 0 {
			break
		}
		name = path.Join(path.Dir(name), strings.TrimSuffix(config.Extends[0], ".json")+".json")
	}
	return nil
}

// matchPatterns expands the specifier by each pattern that fits it, the most specific first.
func matchPatterns(patterns map[string]targets, specifier string) (names []string) {
	for _, pattern := range slices.Backward(slices.Sorted(maps.Keys(patterns))) {
		prefix, suffix, wild := strings.Cut(pattern, "*")
		middle, starts := strings.CutPrefix(specifier, prefix)
		middle, ends := strings.CutSuffix(middle, suffix)
		if starts && ends && (wild || middle == "") {
			for _, target := range patterns[pattern] {
				names = append(names, strings.Replace(target, "*", middle, 1))
			}
		}
	}
	return names
}
