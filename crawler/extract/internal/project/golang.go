package project

import (
	"path"
	"regexp"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var (
	moduleLine   = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	mainFunction = regexp.MustCompile(`(?m)^func main\(\)`)
	ignoredFile  = regexp.MustCompile(`(?m)^//go:build (ignore|tools|e2e|integration|windows)\b`)
)

func (p *Project) readGoModule(name string) {
	if match := moduleLine.FindStringSubmatch(p.Text(name)); match != nil {
		p.goModules[match[1]] = path.Dir(name)
	}
}

// ResolveGo returns the folder of an imported package, or "" if it is not in the project.
func (p *Project) ResolveGo(imported string) string {
	for module := imported; module != "." && module != "/"; module = path.Dir(module) {
		if root, ok := p.goModules[module]; ok {
			folder := path.Join(root, strings.TrimPrefix(imported, module))
			if _, exists := p.folders[folder]; exists {
				return folder
			}
		}
	}
	if len(p.goModules) == 0 && strings.Count(imported, "/") > 2 && !strings.Contains(path.Base(imported), "mcp") {
		// A part of a module was given, so only the end of the path can be matched.
		for _, rest, more := strings.Cut(imported, "/"); more && strings.Contains(rest, "/"); _, rest, more = strings.Cut(rest, "/") {
			if _, exists := p.folders[rest]; exists {
				return rest
			}
		}
	}
	return ""
}

// GoFiles returns the files of the package in a folder.
func (p *Project) GoFiles(folder string) (files []string) {
	for _, base := range p.folders[folder] {
		name := path.Join(folder, base)
		if strings.HasSuffix(base, ".go") && !strings.HasSuffix(base, "_test.go") && !ignoredFile.MatchString(p.Text(name)) {
			files = append(files, name)
		}
	}
	return files
}

func (p *Project) goEntries() (entries []Entry) {
	for _, name := range p.Sources {
		if syntax.LanguageOf(name) == syntax.Go && strings.Contains(p.Text(name), "func main()") && mainFunction.MatchString(p.Text(name)) {
			entries = append(entries, Entry{syntax.Go, path.Dir(name), "main"})
		}
	}
	return entries
}
