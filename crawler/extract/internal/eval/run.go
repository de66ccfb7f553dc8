package eval

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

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
	m.startDeclared(slices.DeleteFunc(p.Entries(), func(entry project.Entry) bool {
		return !languages[entry.Language] && (entry.Language != syntax.JavaScript || syntax.LanguageOf(entry.Path) != 0)
	}))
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
	return m.report(o, suspects)
}

var registeringText = map[syntax.Language]*regexp.Regexp{
	syntax.JavaScript: regexp.MustCompile(`\.(tool|addTools?)\s*[(<]|\.\w+Tool\(\s*["']|\.registerTool|registerAppTool|ListToolsRequestSchema|["']tools/list["']|@\w*Tool\(|MCPTool\b`),
	syntax.Python:     regexp.MustCompile(`\.(tool|add_tool|from_openapi|from_fastapi|as_proxy)\b|@tool\b|list_tools|_tool_manager\._tools\[|FastApiMCP|["']tools/list["']|tools=`),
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
			if registeringText[syntax.LanguageOf(name)].MatchString(text[max(at-24, 0):min(at+32, len(text))]) {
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

var serverPath = regexp.MustCompile(`(?i)mcp|server`)

// startDeclared runs the programs that manifests name. Those that seem to be servers come first,
// and once there are tools, another program such as a command-line client cannot use up the steps.
func (m *machine) startDeclared(entries []project.Entry) {
	var others []project.Entry
	for _, entry := range entries {
		if serverPath.MatchString(entry.Path) {
			m.start(entry)
		} else {
			others = append(others, entry)
		}
	}
	limit, served := m.stepLimit, len(m.tools) > 0
	for _, entry := range others {
		if served {
			m.stepLimit = min(limit, m.steps+maxIdleSteps)
		}
		m.start(entry)
	}
	m.stepLimit = limit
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
