package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A Tool is a definition that the source registers.
type Tool struct {
	Name        string
	Body        []byte // a JSON object with the other members of the definition
	Conditional bool
	code        *catalog.Code
	binding     binding
}

// Code returns what the tool's handler does.
func (t Tool) Code() catalog.Code {
	code := catalog.Code{Effects: []catalog.CodeEffect{}, Unread: []string{"Handlers in its language are not read."}}
	if t.code != nil {
		code = *t.code
	}
	code.Tool = t.Name
	return code
}

// A Report is all that an evaluation found. Places are written as file:line.
type Report struct {
	Tools        []Tool
	Texts        Texts
	Nameless     []string // places that register tools whose names are not known
	Generated    []string // places that have a library make tools from an API
	Rewritten    []string // places that let a framework change the list after registration
	Shared       []string // places where code that was not read makes or is given the server
	Presumed     int      // how many of the tools are defined, but were not seen to be registered
	Unregistered []string // names of the definitions that are left out, because nothing registers them
	Damaged      []string // files that register tools, and did not wholly parse
	CutShort     bool     // a limit was met
}

func (e *explorer) report() Report {
	r := Report{Tools: e.resolve(), Texts: e.texts}
	r.CutShort = e.halted || e.steps > maxSteps*9/10 || e.cutShort && len(e.tools) == 0 || len(e.tools) >= 4*maxTools
	r.Rewritten, r.Shared = e.interferencePlaces()
	for _, s := range e.order {
		if place := fmt.Sprintf("%s:%d", s.file, s.line); s.generated {
			r.Generated = append(r.Generated, place)
		} else if s.nameless || s.missed && !s.named {
			r.Nameless = append(r.Nameless, place)
		}
	}
	for _, mod := range e.loaded {
		for _, file := range mod.files {
			if file.Damaged && slices.Contains(e.suspects, file.Path) {
				r.Damaged = append(r.Damaged, file.Path)
			}
		}
	}
	// Where something unknown is registered, or a framework does the registering, it is most likely what was defined.
	defined := e.unregistered()
	r.weigh(defined, len(defined) > len(r.Tools) && (len(r.Nameless) > 0 || len(r.Tools) == 0 && len(e.usesSDK) > 0))
	r.weigh(e.unused(r.Tools), false)
	if len(r.Tools) > maxTools {
		r.Tools, r.CutShort = r.Tools[:maxTools], true
	}
	e.readHandlers(r.Tools)
	return r
}

// weigh adds tools that were not seen to be registered, or notes that they are left out.
func (r *Report) weigh(tools []Tool, presume bool) {
	if presume {
		r.Tools, r.Presumed = append(r.Tools, tools...), r.Presumed+len(tools)
		return
	}
	for _, tool := range tools {
		r.Unregistered = append(r.Unregistered, tool.Name)
	}
}

// unused returns the other tools that files which nothing imports, and functions that nothing calls, would register.
func (e *explorer) unused(known []Tool) []Tool {
	seen := map[string]bool{}
	for _, tool := range known {
		seen[tool.Name] = true
	}
	for _, r := range e.tools {
		seen[r.name] = true
	}
	e.tools = e.tools[:min(len(e.tools), 1)] // one tells that this is a server
	for _, name := range e.unloaded(e.suspects) {
		e.start(project.Entry{Language: syntax.LanguageOf(name), Path: moduleOf(name)})
	}
	e.callUnreached(true)
	return slices.DeleteFunc(e.resolve(), func(tool Tool) bool { return seen[tool.Name] })
}

// resolve gives each tool its mounted name, and lists it once.
func (e *explorer) resolve() []Tool {
	var all []registration
	places, usual := map[string]int{}, never
	throughSDK := slices.ContainsFunc(e.tools, func(r registration) bool { return e.usesSDK[r.language] })
	for _, r := range e.tools {
		if throughSDK && !e.usesSDK[r.language] {
			continue // a plug-in for some other host, beside the server
		}
		r.likelihood = max(r.likelihood, e.disabled[r.name])
		for _, prefix := range e.prefixes(r.server, 0) {
			named := r
			named.name, usual = prefix+r.name, min(usual, r.likelihood)
			if at, seen := places[named.name]; !seen {
				places[named.name], all = len(all), append(all, named)
			} else if old := &all[at]; r.likelihood < old.likelihood || r.likelihood == old.likelihood && len(r.body) > len(old.body) {
				*old = named
			}
		}
	}
	var tools []Tool
	for _, r := range all {
		if r.likelihood != never { // a condition on all of the tools is one on the server
			tools = append(tools, Tool{Name: r.name, Body: r.body, Conditional: r.likelihood > max(usual, usually), binding: r.binding})
		}
	}
	return tools
}

// prefixes returns what mounting puts before the names of a server's tools.
func (e *explorer) prefixes(server *term, depth int) (all []string) {
	for _, mounted := range e.mounts {
		if mounted.child != server || depth > 3 || len(all) > 8 || !e.work(len(e.mounts)) {
			continue
		}
		for _, outer := range e.prefixes(mounted.parent, depth+1) {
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

// unregistered returns the tools that were defined but not seen to be registered.
func (e *explorer) unregistered() (tools []Tool) {
	seen := map[string]bool{}
	for _, r := range e.tools {
		for at, c := range " " + r.name { // a definition's name may have been given a prefix
			if strings.ContainsRune(" _-.:/", c) {
				seen[r.name[at:]] = true
			}
		}
	}
	e.halted, e.memory, e.stepLimit = false, min(e.memory, maxMemory*3/4), e.steps+maxSteps/10
	for _, c := range e.defined {
		e.frame = &frame{scope: c.scope}
		d := e.definitionOf(c.value, 0)
		if name, ok := settle(d.name).(str); ok && validName(string(name)) && !seen[string(name)] {
			if body := e.render(d); body != nil {
				seen[string(name)], tools = true, append(tools, Tool{Name: string(name), Body: body, binding: e.bindingOf(d, string(name), unknown)})
			}
		}
	}
	return tools
}
