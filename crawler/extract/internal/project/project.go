// Package project knows how a body of source is laid out: which files are the product's,
// where its programs start, and which file an import means. It is not API.
package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
	"github.com/toolward/toolward/internal/text/textfile"
)

// Limits of one project. What lies past them is left out, and named in Problems.
const (
	maxFiles     = 100_000
	maxManifests = 1000
	maxDepth     = 32
	maxFileSize  = 12 << 20
	maxRead      = 128 << 20
	maxNodes     = 8_000_000
)

// A Project is the source in one file system. It is not safe for concurrent use.
type Project struct {
	Sources []string // source files, without tests, examples and dependencies
	// Compiled are the files of Rust, Java and C#, likewise, and BuildFiles those of Maven, Gradle and MSBuild.
	Compiled, BuildFiles []string
	OnlyAsides           bool     // Sources are examples or the like, for lack of any others
	Problems             []string // sentences on what could not be read

	fsys    fs.FS
	files   map[string]bool
	folders map[string][]string // the names in each
	texts   map[string]string
	parsed  map[string]*syntax.File
	read    int
	nodes   int

	packages    []*npmPackage
	bundleEntry []Entry
	only        []Entry // see Narrow
	unread      map[string]*Dependency
	install     func(from, name string) bool // see Follow
	tsconfigs   map[string]*tsconfig
	pythonRoots []string
	pyprojects  []string
	goModules   map[string]string // module path to folder
}

// Open lists the files of fsys and reads its manifests.
func Open(ctx context.Context, fsys fs.FS) (*Project, error) {
	p := &Project{
		fsys: fsys, files: map[string]bool{}, folders: map[string][]string{}, texts: map[string]string{},
		parsed: map[string]*syntax.File{}, tsconfigs: map[string]*tsconfig{}, goModules: map[string]string{}, unread: map[string]*Dependency{},
	}
	var manifests, asides, compiledAsides []string
	err := p.walk(ctx, ".", func(name string) {
		switch isSource := syntax.LanguageOf(name) != 0 && !notCode.MatchString(name); {
		case compiled.MatchString(name):
			if place := javaPackage.ReplaceAllString(name, "$1"); tests.MatchString(place) || compiledTests.MatchString(place) {
				return
			} else if aside.MatchString(place) {
				compiledAsides = append(compiledAsides, name)
			} else {
				p.Compiled = append(p.Compiled, name)
			}
		case tests.MatchString(name):
		case buildFile.MatchString(name):
			p.BuildFiles = append(p.BuildFiles, name)
		case aside.MatchString(name):
			if isSource {
				asides = append(asides, name)
			}
		case isSource:
			p.Sources = append(p.Sources, name)
		case slices.Contains([]string{"package.json", "pyproject.toml", "setup.py", "setup.cfg", "entry_points.txt", "go.mod"}, path.Base(name)):
			manifests = append(manifests, name)
		}
	})
	if err != nil {
		return nil, err
	}
	if len(p.Sources)+len(p.Compiled) == 0 {
		p.Compiled = compiledAsides
	}
	if len(p.Sources) == 0 {
		p.Sources, p.OnlyAsides = asides, true
	}
	for _, name := range manifests[:min(len(manifests), maxManifests)] {
		p.readManifest(name)
	}
	p.readBundle()
	p.findPythonRoots()
	return p, nil
}

var (
	dependencies = regexp.MustCompile(`^(node_modules|site-packages|__pycache__|venv|\.git|\.venv|\.tox|\.next|\.yarn)$`)
	tests        = regexp.MustCompile(`(^|/)(tests?|__tests__|__mocks__|testdata|fixtures?|e2e|[\w-]+[-_]tests|test[-_]?(utils?|helpers?))/` +
		`|[._-](test|spec)\.[cm]?[jt]sx?$|(^|/)(test[_-][^/]*\.(py|[cm]?[jt]s)|conftest\.py)$|_test\.(go|py)$`)
	aside   = regexp.MustCompile(`(^|/)(examples?|samples?|demos?|benchmarks?|evals?|vendor|third[-_]party|\.[^/]+)/|^(docs?|templates?)/`)
	notCode = regexp.MustCompile(`\.d\.[cm]?ts$|(^|/)setup\.py$`)

	compiled      = regexp.MustCompile(`\.(rs|java|cs)$`)
	compiledTests = regexp.MustCompile(`(^|[/.])(\w*Tests?|benches|target|obj)/|(^|[/_])tests?\.rs$`)
	buildFile     = regexp.MustCompile(`(^|/)(pom\.xml|build\.gradle(\.kts)?|libs\.versions\.toml|Directory\.Packages\.props)$|\.csproj$`)
	// javaPackage matches the folders of a package, whose names, such as com/example, say nothing of what the code is for.
	javaPackage = regexp.MustCompile(`((^|/)src/main/).*`)
)

func (p *Project) walk(ctx context.Context, root string, visit func(name string)) error {
	return fs.WalkDir(p.fsys, root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case name == root:
			if root != "." {
				p.folders[root] = nil
			}
			return err
		case err != nil:
			p.report(name, err)
			return nil
		case len(p.files)+len(p.folders) >= maxFiles:
			p.report(name, fmt.Errorf("it is past the limit of %d files", maxFiles))
			return fs.SkipAll
		case entry.IsDir() && (dependencies.MatchString(entry.Name()) || strings.Count(name, "/") >= maxDepth):
			return fs.SkipDir
		case entry.IsDir():
			p.folders[name] = nil
		case entry.Type().IsRegular():
			p.files[name] = true
			visit(name)
		default:
			return nil
		}
		p.folders[path.Dir(name)] = append(p.folders[path.Dir(name)], entry.Name())
		return nil
	})
}

func (p *Project) readManifest(name string) {
	switch path.Base(name) {
	case "package.json":
		p.readPackage(name)
	case "go.mod":
		p.readGoModule(name)
	default:
		p.pyprojects = append(p.pyprojects, name)
	}
}

func (p *Project) report(name string, err error) {
	p.Problems = append(p.Problems, fmt.Sprintf("%s was not read: %v.", name, err))
}

// IsFile reports whether the project has that file.
func (p *Project) IsFile(name string) bool { return p.files[name] }

// Folder returns the names in a folder, and whether it exists.
func (p *Project) Folder(name string) ([]string, bool) {
	names, ok := p.folders[name]
	return names, ok
}

// Text returns a file as UTF-8 with line feeds, or "" if it cannot be read.
func (p *Project) Text(name string) string {
	text, seen := p.texts[name]
	if seen || !p.files[name] {
		return text
	}
	text, err := p.readText(name)
	if err != nil {
		p.report(name, err)
	}
	p.texts[name] = text
	return text
}

func (p *Project) readText(name string) (string, error) {
	if p.read > maxRead {
		return "", fmt.Errorf("the source is over %d MiB in all", maxRead>>20)
	}
	file, err := p.fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), maxFileSize+1))
	p.read += len(data)
	if len(data) > maxFileSize {
		return "", fmt.Errorf("it is over %d MiB", maxFileSize>>20)
	}
	return lineEnds.Replace(strings.ToValidUTF8(string(data), "\ufffd")), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Parse returns a file's syntax tree, or nil if it cannot be had.
func (p *Project) Parse(ctx context.Context, name string) *syntax.File {
	file, seen := p.parsed[name]
	if seen || !p.files[name] || ctx.Err() != nil {
		return file
	}
	err := errors.New("the source has too many syntax nodes in all")
	if p.nodes <= maxNodes {
		file, err = syntax.Parse(ctx, name, p.Text(name))
	}
	if err != nil {
		p.report(name, err)
		p.nodes += len(p.Text(name)) / 4
	} else {
		p.nodes += file.Nodes
	}
	p.parsed[name] = file
	return file
}

// An Entry is where a program starts: a file (in Go, a folder), and perhaps a function to call in it.
type Entry struct {
	Language syntax.Language
	Path     string
	Function string
}

// Entries returns the programs that the project's manifests declare.
func (p *Project) Entries() []Entry {
	if p.only != nil {
		return p.only
	}
	return slices.Concat(p.bundleEntry, p.npmEntries(), p.pythonEntries(), p.goEntries())
}

// Narrow leaves the project one of its programs: that which starts in a file, or the Go program in a folder.
// A script that has not been built is read from its source. It reports whether there is such a program.
func (p *Project) Narrow(name, function string) bool {
	entry, folder := Entry{syntax.LanguageOf(name), name, function}, path.Dir(name)
	switch {
	case entry.Language == syntax.Go:
		entry = Entry{syntax.Go, folder, "main"}
	case len(p.GoFiles(name)) > 0:
		entry, folder = Entry{syntax.Go, name, "main"}, name
	case entry.Language != syntax.Python:
		entry = Entry{Language: syntax.JavaScript, Path: p.scriptOrItsSource(name)}
		folder = path.Dir(entry.Path)
	}
	p.only, p.Compiled = []Entry{entry}, nil
	p.Sources = slices.DeleteFunc(p.Sources, func(source string) bool {
		return syntax.LanguageOf(source) != entry.Language || folder != "." && !strings.HasPrefix(source, folder+"/")
	})
	if p.files[entry.Path] && !slices.Contains(p.Sources, entry.Path) {
		p.Sources = append(p.Sources, entry.Path)
	}
	return p.files[entry.Path] || entry.Language == syntax.Go
}

// Narrowed reports whether only one of the project's programs is wanted.
func (p *Project) Narrowed() bool { return p.only != nil }

// Extensions counts the project's files by the ending of their names.
func (p *Project) Extensions() map[string]int {
	counts := map[string]int{}
	for name := range p.files {
		counts[path.Ext(name)]++
	}
	return counts
}

// firstFile returns the first of the names that is a file, or "".
func (p *Project) firstFile(names ...string) string {
	for _, name := range names {
		if p.files[name] {
			return name
		}
	}
	return ""
}
