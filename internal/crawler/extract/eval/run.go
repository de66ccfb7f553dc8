package eval

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/crawler/extract/project"
	"github.com/toolward/toolward/internal/crawler/extract/syntax"
)

// A Tool is a definition that the source registers.
type Tool struct {
	Name        string
	Body        []byte // a JSON object with the other members of the definition
	Conditional bool
}

// A Report is all that an evaluation found. Places are written as file:line.
type Report struct {
	Tools        []Tool
	Nameless     []string // places that register tools whose names are not known
	Generated    []string // places that have a library make tools from an API
	Presumed     int      // how many of the tools are defined, but were not seen to be registered
	Unregistered []string // names of the definitions that are left out, because nothing registers them
	Damaged      []string // files that register tools, and did not wholly parse
	CutShort     bool     // a limit was met
}

// Run evaluates the project's programs. If ctx ends, it reports what it has found so far.
func Run(ctx context.Context, p *project.Project) Report {
	m := newMachine(ctx, p)
	o := &outlines{done: map[*syntax.File]bool{}}
	var suspects []string
	languages := map[syntax.Language]bool{}
	for _, name := range p.Sources {
		if m.work(0) && mayRegister(name, p.Text(name)) {
			suspects, languages[syntax.LanguageOf(name)] = append(suspects, name), true
		}
	}
	for _, entry := range p.Entries() {
		if languages[entry.Language] || entry.Language == syntax.JavaScript && syntax.LanguageOf(entry.Path) == 0 {
			m.start(entry)
		}
	}
	m.callUnreached(o, false)
	foundNone := len(m.tools) == 0
	if foundNone {
		m.startUndeclared()
	}
	for _, name := range m.unloaded(suspects) {
		if language := syntax.LanguageOf(name); foundNone || m.importing[language] {
			m.start(project.Entry{Language: language, Path: moduleOf(name)})
		}
	}
	m.callUnreached(o, len(m.tools) == 0)
	return m.report(suspects)
}

var registeringText = map[syntax.Language]*regexp.Regexp{
	syntax.JavaScript: regexp.MustCompile(`\.(tool|addTools?)\s*[(<]|\.registerTool|registerAppTool|ListToolsRequestSchema|["']tools/list["']|@\w*Tool\(`),
	syntax.Python:     regexp.MustCompile(`\.(tool|add_tool|from_openapi|from_fastapi|as_proxy)\b|list_tools|FastApiMCP|["']tools/list["']|tools=`),
	syntax.Go:         regexp.MustCompile(`\.(AddTools?|SetTools|RegisterTool|NewTool\w*)[(\[]|mcp\.Tool\{|"tools/list"`),
}

// mayRegister is a quick look at a file's text. It only decides where to start.
func mayRegister(name, text string) bool {
	for _, word := range []string{"tool", "Tool", "FastApiMCP", "from_openapi", "from_fastapi"} {
		for rest := text; ; {
			at := strings.Index(rest, word)
			if at < 0 {
				break
			}
			at += len(text) - len(rest)
			if registeringText[syntax.LanguageOf(name)].MatchString(text[max(at-16, 0):min(at+32, len(text))]) {
				return true
			}
			rest = text[at+len(word):]
		}
	}
	return false
}

// moduleOf returns the path of the module that a file belongs to.
func moduleOf(name string) string {
	if syntax.LanguageOf(name) == syntax.Go {
		return path.Dir(name)
	}
	return name
}

func (m *machine) unloaded(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return m.modules[moduleKey(syntax.LanguageOf(name), moduleOf(name))] != nil
	})
}

// startUndeclared runs the files that start a server, though no manifest names them.
func (m *machine) startUndeclared() {
	for _, name := range m.unloaded(m.project.Sources) {
		text := m.project.Text(name)
		if m.work(0) && (strings.Contains(text, "new StdioServerTransport") || strings.Contains(text, `__main__`) && strings.Contains(text, "mcp")) {
			m.start(project.Entry{Language: syntax.LanguageOf(name), Path: moduleOf(name)})
		}
	}
}

// start runs one program.
func (m *machine) start(entry project.Entry) {
	mod := m.load(entry.Language, entry.Path, entry.Function == "")
	m.frame = &frame{scope: mod.scope}
	if entry.Function != "" {
		var main value = mod
		for name := range strings.SplitSeq(entry.Function, ".") {
			main = m.member(main, name)
		}
		if f, ok := main.(*function); ok {
			m.callBlind(f)
		}
	}
	m.finish()
}

// finish runs what was put off.
func (m *machine) finish() {
	for len(m.queue)+len(m.listers) > 0 && m.work(1) {
		m.runCallbacks()
		m.runListers()
	}
}

func (m *machine) report(suspects []string) Report {
	var r Report
	for _, s := range m.order {
		if place := fmt.Sprintf("%s:%d", s.file, s.line); s.generated {
			r.Generated = append(r.Generated, place)
		} else if s.nameless {
			r.Nameless = append(r.Nameless, place)
		}
	}
	r.CutShort = m.halted || m.steps > maxSteps*9/10 || m.cutShort && len(m.tools) == 0 || len(m.tools) >= 4*maxTools
	r.Tools = m.resolve()
	// Where something unknown is registered, or a framework does the registering, it is most likely these.
	if rest := m.unregistered(); len(rest) > len(r.Tools) && (len(r.Nameless) > 0 || len(r.Tools) == 0 && m.importsServer()) {
		r.Tools, r.Presumed = append(r.Tools, rest...), len(rest)
	} else if len(r.Tools) > 0 {
		for _, tool := range rest {
			r.Unregistered = append(r.Unregistered, tool.Name)
		}
	}
	if len(r.Tools) > maxTools {
		r.Tools, r.CutShort = r.Tools[:maxTools], true
	}
	for _, mod := range m.loaded {
		for _, file := range mod.files {
			if file.Damaged && slices.Contains(suspects, file.Path) {
				r.Damaged = append(r.Damaged, file.Path)
			}
		}
	}
	return r
}

// resolve gives each tool its mounted name, and lists it once.
func (m *machine) resolve() []Tool {
	var all []registration
	places, usual := map[string]int{}, never
	for _, r := range m.tools {
		r.odds = max(r.odds, m.removed[r.name])
		for _, prefix := range m.prefixes(r.server, 0) {
			named := r
			named.name, usual = prefix+r.name, min(usual, r.odds)
			if at, seen := places[named.name]; !seen {
				places[named.name], all = len(all), append(all, named)
			} else if old := &all[at]; r.odds < old.odds || r.odds == old.odds && len(r.body) > len(old.body) {
				*old = named
			}
		}
	}
	var tools []Tool
	for _, r := range all {
		if r.odds != never { // a condition on all of the tools is one on the server
			tools = append(tools, Tool{r.name, r.body, r.odds > max(usual, usually)})
		}
	}
	return tools
}

// prefixes returns what mounting puts before the names of a server's tools.
func (m *machine) prefixes(server *term, depth int) (all []string) {
	for _, mounted := range m.mounts {
		if mounted.child != server || depth > 3 || len(all) > 8 || !m.work(len(m.mounts)) {
			continue
		}
		for _, outer := range m.prefixes(mounted.parent, depth+1) {
			if mounted.prefix != "" && len(mounted.prefix) <= maxName {
				outer += mounted.prefix + "_"
			}
			all = append(all, outer)
		}
	}
	if len(all) == 0 {
		return []string{""}
	}
	return all
}

// importsServer reports whether the source uses a library for MCP servers.
func (m *machine) importsServer() bool {
	for _, t := range m.externals {
		if t.origin != globalOrigin && serverLibrary.MatchString(t.origin) && !strings.Contains(t.origin, "client") {
			return true
		}
	}
	return false
}

// unregistered returns the tools that were defined but not seen to be registered.
func (m *machine) unregistered() (tools []Tool) {
	seen := map[string]bool{}
	for _, r := range m.tools {
		for at, c := range " " + r.name { // a definition's name may have been given a prefix
			if strings.ContainsRune(" _-.:/", c) {
				seen[r.name[at:]] = true
			}
		}
	}
	m.halted, m.memory, m.stepLimit = false, min(m.memory, maxMemory*3/4), m.steps+maxSteps/10
	for _, c := range m.defined {
		m.frame = &frame{scope: c.scope}
		d := m.definitionOf(c.value, 0)
		if name, ok := settle(d.name).(str); ok && validName(string(name)) && !seen[string(name)] {
			if body := m.render(d); body != nil {
				seen[string(name)], tools = true, append(tools, Tool{Name: string(name), Body: body})
			}
		}
	}
	return tools
}
