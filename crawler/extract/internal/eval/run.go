// Package eval follows a program as far as its source decides, and notes the tools that it would register. It is not API.
//
// It is a partial evaluator. What the source cannot tell (a library's result, the environment,
// a request) is an unknown value; at a condition on one, both sides are followed and merged.
// It has no access to anything but the project's files, and its time and memory are bounded.
//
// Each of its parts builds on those before it:
//   - a [heap] makes values and merges branches, within a [budget];
//   - a [machine] interprets syntax, with the functions of the [standardLibrary] (library*.go);
//   - a [schemaReader] makes JSON Schema of values (schema*.go);
//   - a [recognizer] observes the machine, and reads registrations by the table [styles] (register*.go);
//   - an [explorer] chooses which files and functions to run, and writes the report;
//   - a [tracer] then runs each tool's handler, and notes its effects (trace*.go).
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

// An explorer chooses what to run.
type explorer struct {
	*recognizer
	outlines []*outline
	outlined map[*syntax.File]bool
	assigned map[string]bool // the names that are assigned to, after their declaration
	suspects []string        // the files whose text suggests a registration
}

// Run evaluates the project's programs. If ctx ends, it reports what it has found so far.
func Run(ctx context.Context, p *project.Project) Report { return run(ctx, p, styles) }

func run(ctx context.Context, p *project.Project, styles *styleTable) Report {
	e := &explorer{recognizer: newRecognizer(ctx, p, styles), outlined: map[*syntax.File]bool{}, assigned: map[string]bool{}}
	languages := map[syntax.Language]bool{}
	for _, name := range p.Sources {
		if e.work(0) && styles.mayRegister(syntax.LanguageOf(name), p.Text(name)) {
			e.suspects, languages[syntax.LanguageOf(name)] = append(e.suspects, name), true
		}
	}
	// A package may register nothing itself, and only start a dependency.
	languages[syntax.JavaScript] = languages[syntax.JavaScript] || len(e.suspects) == 0 && len(p.Dependencies()) > 0
	e.startDeclared(slices.DeleteFunc(p.Entries(), func(entry project.Entry) bool {
		return !p.Narrowed() && !languages[entry.Language] && (entry.Language != syntax.JavaScript || syntax.LanguageOf(entry.Path) != 0)
	}))
	e.callUnreached(false)
	foundNone := len(e.tools) == 0 && !p.Narrowed() // the tools of other programs are not those of the one that is wanted
	if foundNone {
		e.startUndeclared()
	}
	for _, name := range e.unloaded(e.suspects) {
		if language := syntax.LanguageOf(name); foundNone || e.importing[language] {
			e.start(project.Entry{Language: language, Path: moduleOf(name)})
		}
	}
	e.callUnreached(len(e.tools) == 0)
	if p.Narrowed() { // what it never loads is another program's, and is not left out of this one
		others := e.unloaded(e.suspects)
		e.suspects = slices.DeleteFunc(e.suspects, func(name string) bool { return slices.Contains(others, name) })
	}
	return e.report()
}

// moduleOf returns the path of the module that a file belongs to.
func moduleOf(name string) string {
	if syntax.LanguageOf(name) == syntax.Go {
		return path.Dir(name)
	}
	return name
}

func (e *explorer) unloaded(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return e.modules[moduleKey(syntax.LanguageOf(name), moduleOf(name))] != nil
	})
}

var serverPath = regexp.MustCompile(`(?i)mcp|server`)

// startDeclared runs the programs that manifests name. Those that seem to be servers come first,
// and once there are tools, another program such as a command-line client cannot use up the steps.
func (e *explorer) startDeclared(entries []project.Entry) {
	var others []project.Entry
	for _, entry := range entries {
		if serverPath.MatchString(entry.Path) {
			e.start(entry)
		} else {
			others = append(others, entry)
		}
	}
	limit, served := e.stepLimit, len(e.tools) > 0
	for _, entry := range others {
		if served {
			e.stepLimit = min(limit, e.steps+maxIdleSteps)
		}
		e.start(entry)
	}
	e.stepLimit = limit
}

// startUndeclared runs the files that start a server, though no manifest names them.
func (e *explorer) startUndeclared() {
	for _, name := range e.unloaded(e.project.Sources) {
		text := e.project.Text(name)
		if e.work(0) && (strings.Contains(text, "new StdioServerTransport") || strings.Contains(text, `__main__`) && strings.Contains(text, "mcp")) {
			e.start(project.Entry{Language: syntax.LanguageOf(name), Path: moduleOf(name)})
		}
	}
}

// start runs one program.
func (e *explorer) start(entry project.Entry) {
	mod := e.load(entry.Language, entry.Path, entry.Function == "")
	e.frame = &frame{scope: mod.scope}
	if entry.Function != "" {
		var main value = mod
		for name := range strings.SplitSeq(entry.Function, ".") {
			main = e.member(main, name)
		}
		if f, ok := main.(*function); ok {
			e.callBlind(f)
		}
	}
	e.finish()
}

// finish runs what was put off.
func (e *explorer) finish() {
	for len(e.queue)+len(e.listers) > 0 && e.work(1) {
		e.runCallbacks()
		e.runListers()
	}
}
