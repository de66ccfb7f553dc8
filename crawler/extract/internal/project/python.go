package project

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// findPythonRoots lists the folders that an absolute import may start from.
func (p *Project) findPythonRoots() {
	p.pythonRoots = []string{".", "src"}
	for _, manifest := range p.pyprojects[:min(len(p.pyprojects), 200)] {
		if folder := path.Dir(manifest); !slices.Contains(p.pythonRoots, folder) {
			p.pythonRoots = append(p.pythonRoots, folder, path.Join(folder, "src"))
		}
	}
}

// ResolvePython returns the file that a dotted module name means, or the folder of
// a package that has no __init__.py, or "" if it is not in the project.
func (p *Project) ResolvePython(from, module string) string {
	dotted := strings.TrimLeft(module, ".")
	relative := strings.ReplaceAll(dotted, ".", "/")
	if dots := len(module) - len(dotted); dots > 0 {
		return p.PythonModule(path.Join(path.Dir(from), strings.Repeat("../", dots-1), relative))
	}
	// The folders above the file come first, but not those that are packages: inside one,
	// "import mcp" does not mean the neighbour mcp.py.
	var near, packages []string
	for folder := path.Dir(from); ; folder = path.Dir(folder) {
		if p.files[path.Join(folder, "__init__.py")] {
			packages = append(packages, folder)
		} else {
			near = append(near, folder)
		}
		if folder == "." {
			break
		}
	}
	if top, _, _ := strings.Cut(dotted, "."); top == "mcp" || top == "fastmcp" {
		return p.firstPythonFile(from, near, relative, true)
	}
	return p.firstPythonFile(from, slices.Concat(near, p.pythonRoots, packages), relative, false)
}

// firstPythonFile looks under each root. Where the name is also the SDK's, the SDK's own modules are left to it.
func (p *Project) firstPythonFile(from string, roots []string, relative string, shadowsSDK bool) string {
	if shadowsSDK && sdkModule.MatchString(relative) {
		return ""
	}
	namespace := ""
	for _, root := range roots {
		found := p.PythonModule(path.Join(root, relative))
		if p.files[found] && found != from {
			return found
		} else if namespace == "" && !p.files[found] {
			namespace = found
		}
	}
	if namespace == "" { // the folder that was given may be the package itself
		if _, rest, nested := strings.Cut(relative, "/"); nested && p.files["__init__.py"] && !shadowsSDK {
			return p.firstFile(rest+".py", rest+"/__init__.py")
		}
	}
	return namespace
}

var sdkModule = regexp.MustCompile(`^fastmcp|^mcp($|/(server|types|shared|client))`)

// PythonModule returns the file or folder of the module at a path without ending, or "".
func (p *Project) PythonModule(name string) string {
	if file := p.firstFile(path.Join(name, "__init__.py"), name+".py"); file != "" {
		return file
	}
	if names, ok := p.folders[name]; ok && slices.ContainsFunc(names, func(n string) bool {
		_, isFolder := p.folders[path.Join(name, n)]
		return isFolder || strings.HasSuffix(n, ".py")
	}) {
		return name
	}
	return ""
}

// script matches `name = "package.module:function"` in any of the manifests that declare commands.
var script = regexp.MustCompile(`=\s*["']?([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)`)

func (p *Project) pythonEntries() (entries []Entry) {
	for _, manifest := range p.pyprojects {
		for _, match := range script.FindAllStringSubmatch(p.Text(manifest), 100) {
			file := p.ResolvePython(manifest, match[1])
			if !p.files[file] {
				file = p.ResolvePython(path.Join(path.Dir(manifest), "src", "any"), match[1])
			}
			if p.files[file] {
				entries = append(entries, Entry{syntax.Python, file, match[2]})
			}
		}
	}
	declared := len(entries) > 0
	for _, name := range p.Sources {
		if base := path.Base(name); base == "__main__.py" || !declared && (base == "main.py" || base == "server.py") {
			entries = append(entries, Entry{Language: syntax.Python, Path: name})
		}
	}
	return entries
}
