package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// readBundle reads the manifest of an MCP bundle, which names the program, and sets aside the Python packages that it ships.
func (p *Project) readBundle() {
	var manifest struct {
		Server struct {
			EntryPoint string `json:"entry_point"`
		}
	}
	p.readJSON("manifest.json", &manifest)
	entry := p.scriptOrItsSource(path.Clean(manifest.Server.EntryPoint))
	if entry == "" || syntax.LanguageOf(entry) == 0 && !strings.HasPrefix(p.Text(entry), "#!") {
		return
	}
	p.bundleEntry = []Entry{{Language: cmp.Or(syntax.LanguageOf(entry), syntax.JavaScript), Path: entry}}
	shipped := map[string]bool{}
	for folder := range p.folders {
		if strings.HasSuffix(folder, ".dist-info") {
			for line := range strings.Lines(p.Text(folder + "/RECORD")) {
				file, _, _ := strings.Cut(line, ",")
				shipped[path.Join(path.Dir(folder), file)] = true
			}
		}
	}
	if shipped[entry] {
		return
	}
	for name := range shipped {
		delete(p.files, name)
	}
	p.Sources = slices.DeleteFunc(p.Sources, func(name string) bool { return shipped[name] })
}
