package source

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/textfile"
)

const (
	maxManifest = 1 << 20
	maxSearched = 16 << 20 // of one source file, for the names of secrets
)

// A manifest is what a tree of source says about itself. Anyone can copy one, so it proves nothing alone.
type manifest struct {
	Facts   catalog.Facts
	Version string
	IDs     []string // of the packages and the registry entry that it declares
	Secrets []string
}

func readManifest(files fs.FS) manifest {
	var m manifest
	var npm npmManifest
	if readJSON(files, "package.json", &npm) && npm.Name != "" {
		l := npm.listing()
		m.Facts, m.Version, m.IDs = l.Facts, l.Version, append(l.Links.Names, l.ID)
	}
	var python struct {
		Project struct{ Name, Version, Description string }
	}
	if toml.Unmarshal(readText(files, "pyproject.toml", maxManifest), &python) == nil && python.Project.Name != "" {
		p := python.Project
		m.Facts.Name, m.Facts.Description = cmp.Or(m.Facts.Name, p.Name), cmp.Or(m.Facts.Description, p.Description)
		m.Version = cmp.Or(m.Version, p.Version)
		m.IDs = append(m.IDs, catalog.Package{Registry: string(PyPI), Identifier: p.Name}.Key())
	}
	var entry registryServer
	if readJSON(files, "server.json", &entry) && entry.Name != "" {
		l := entry.listing()
		m.Facts.Description = cmp.Or(m.Facts.Description, l.Description)
		m.IDs, m.Secrets = append(m.IDs, l.ID), l.Auth.Secrets
	}
	m.Facts.Packages = nil // a fork declares its parent's package
	return m
}

func readJSON(files fs.FS, name string, v any) bool {
	data, err := textfile.Standardize(readText(files, name, maxManifest))
	if err == nil {
		_, err = decode(data, v)
	}
	return err == nil
}

// readText returns the start of a file, or nothing.
func readText(files fs.FS, name string, limit int64) []byte {
	f, err := files.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(textfile.NewReader(f), limit)) // what could be read will do
	return text
}

var variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)

// documentedSecrets returns the environment variables that look like
// credentials and that both the README and the code mention. The README alone
// holds placeholders, and the code alone holds whatever it bundles.
func documentedSecrets(files fs.FS) []string {
	var candidates, found []string
	for _, pattern := range []string{"[Rr][Ee][Aa][Dd][Mm][Ee]*", "*.dist-info/METADATA"} {
		names, _ := fs.Glob(files, pattern) // the patterns are valid
		for _, name := range names {
			candidates = append(candidates, variableName.FindAllString(string(readText(files, name, maxManifest)), -1)...)
		}
	}
	candidates = distinct(slices.DeleteFunc(candidates, func(name string) bool {
		return !namesSecret(name) || strings.HasPrefix(name, "YOUR_")
	}))
	if len(candidates) == 0 {
		return nil
	}
	for name := range codeFiles(files) {
		code := readText(files, name, maxSearched)
		candidates = slices.DeleteFunc(candidates, func(candidate string) bool {
			if bytes.Contains(code, []byte(candidate)) {
				found = append(found, candidate)
				return true
			}
			return false
		})
		if len(candidates) == 0 {
			break
		}
	}
	slices.Sort(found)
	return found
}

// codeFiles yields the paths of the source files that are the project's own.
func codeFiles(files fs.FS) func(yield func(string) bool) {
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".py", ".go", ".rs", ".java", ".cs"}
	return func(yield func(string) bool) {
		_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read is passed over
			switch {
			case err != nil:
			case entry.IsDir() && name != "." && foreignFolder(entry.Name()):
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains(extensions, path.Ext(name)) && !yield(name):
				return fs.SkipAll
			}
			return nil
		})
	}
}

func foreignFolder(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages", "__MACOSX"}, name)
}
