package image

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A program is what an image starts.
type program struct {
	folder   string                 // that holds its source, or "" if there is none
	only     func(name string) bool // if set, which of the folder's files are its own
	start    string                 // the file that it starts from, if that is known
	entry    string                 // the name of that file in the bundle
	compiled bool
}

const maxWords = 64 // of a command, and folders of PATH

var (
	script = regexp.MustCompile(`\.([cm]?[jt]s|py)$`)
	// launchers start the program that a later word names.
	launchers = regexp.MustCompile(`^(node|npx|npm|bun|deno|tsx|python[\d.]*|uvx?|poetry|fastmcp|env|(ba|da)?sh|tini|dumb-init)$`)
	imported  = regexp.MustCompile(`(?m)^from (\w+)[\w.]* import `)
)

// find follows the image's command to a program. If it leads nowhere, as through a shell script, the working folder is taken.
func (f *files) find(config v1.Config) program {
	home := within("/", config.WorkingDir)
	folders := []string{home}
	for _, variable := range config.Env {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			folders = append(folders, strings.SplitN(list, ":", maxWords)...)
		}
	}
	folders = append(folders[:min(len(folders), maxWords)], "/usr/local/bin", path.Join(home, ".venv/bin"), path.Join(home, "node_modules/.bin"))
	words, compiled := strings.Fields(strings.Join(slices.Concat(config.Entrypoint, config.Cmd), " ")), false
	for i, word := range words[:min(len(words), maxWords)] {
		if launchers.MatchString(path.Base(word)) {
			continue
		} else if i > 0 && words[i-1] == "-m" {
			if p := f.pythonModule(home, word); p.folder != "" {
				return p
			}
		}
		for _, folder := range folders {
			name := f.follow(within(folder, word))
			if p := f.startedBy(home, name); p.folder != "" {
				return p
			}
			compiled = compiled || f.executables[name]
		}
	}
	for name := range f.source {
		if home != "/" && strings.HasPrefix(name, home+"/") && (script.MatchString(name) || path.Base(name) == "go.mod" || path.Base(name) == "Cargo.toml") {
			return program{folder: home}
		}
	}
	return program{compiled: compiled}
}

// follow returns the file that a chain of links ends at.
func (f *files) follow(name string) string {
	for range 16 {
		name = cmp.Or(f.links[name], name)
	}
	return name
}

// startedBy returns the program that a script belongs to.
func (f *files) startedBy(home, name string) program {
	text := f.text(name)
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch hasShebang := bytes.HasPrefix(first, []byte("#!")); {
	case text == nil:
	case script.MatchString(name), hasShebang && bytes.Contains(first, []byte("node")):
		folder := f.projectOf(home, name)
		p := program{folder: folder, start: name, entry: strings.TrimPrefix(strings.TrimPrefix(name, folder), "/")}
		if folder == "/" {
			p.only = func(name string) bool { return !systemFolder.MatchString(name) }
		}
		return p
	case hasShebang && bytes.Contains(text, []byte("python")): // a command that pip wrote, which imports the program last
		if matches := imported.FindAllSubmatch(text, maxWords); matches != nil {
			p := f.pythonModule(home, string(matches[len(matches)-1][1]))
			p.start, p.entry = name, "__main__.py"
			return p
		}
	}
	return program{}
}

var systemFolder = regexp.MustCompile(`^(usr|etc|var|lib|lib64|bin|sbin|opt|root|home|tmp)/`)

// projectOf returns the folder of the package that a script is in: the working folder, else the nearest with a manifest, else its own.
func (f *files) projectOf(home, name string) string {
	if !strings.Contains(name, "/node_modules/") && home != "/" && strings.HasPrefix(name, home+"/") {
		return home
	}
	for folder := path.Dir(name); folder != "/"; folder = path.Dir(folder) {
		if bytes.Contains(f.text(folder+"/package.json"), []byte(`"name"`)) || f.source[folder+"/pyproject.toml"] != nil {
			return folder
		}
	}
	return path.Dir(name)
}

// pythonModule returns the program in a module's package, which is in the working folder or installed.
func (f *files) pythonModule(home, module string) program {
	top, _, _ := strings.Cut(module, ".")
	roots := []string{home, path.Join(home, "src")}
	for _, name := range slices.Sorted(maps.Keys(f.source)) {
		if before, _, ok := strings.Cut(name, "-packages/"+top); ok && !slices.Contains(roots, before+"-packages") && len(roots) < maxWords {
			roots = append(roots, before+"-packages")
		}
	}
	relative := strings.ReplaceAll(module, ".", "/")
	for _, root := range roots {
		for _, entry := range []string{relative + "/__main__.py", relative + ".py", relative + "/__init__.py"} {
			if start := path.Join(root, entry); f.source[start] != nil {
				p := program{folder: root, start: start, entry: entry}
				if root == "/" || strings.HasSuffix(root, "-packages") {
					p.only = func(name string) bool { return strings.HasPrefix(name, top+"/") || name == top+".py" }
				}
				return p
			}
		}
	}
	return program{}
}
