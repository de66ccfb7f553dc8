package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Limits of what is registered.
const (
	maxTools = 10_000
	maxName  = 256
)

// A registration is one tool given to one server.
type registration struct {
	name       string
	body       []byte
	likelihood likelihood
	server     *term
	language   syntax.Language
	binding    binding
}

type candidate struct {
	value value
	scope *scope
}

// A site is a place in the source that registers tools.
type site struct {
	file            string
	line            int32
	named, nameless bool
	missed          bool // some name was unknown, if only under a rare setting
	generated       bool
}

// A lister is a handler of tools/list, which runs when all else is set up.
type lister struct {
	handler value
	call    call
	server  *term // nil for one in a hand-written table
	guard   *guard
}

// A mount serves the tools of child through parent.
type mount struct {
	parent, child *term
	prefix        string
}

func (r *recognizer) siteOf(c call) *site {
	s := r.sites[c.node]
	if s == nil {
		s = &site{}
		if c.node != nil && c.scope != nil {
			s.file, s.line = c.scope.file, c.node.Line
		}
		r.sites[c.node], r.order = s, append(r.order, s)
	}
	return s
}

// register notes a tool under each name that it may have by default.
func (r *recognizer) register(d definition, server *term, c call) {
	r.progress = r.steps
	r.noticeServer(server, c)
	at, chance := r.siteOf(c), max(r.guard.since(server.guard), r.visibility(d))
	var names []item
	for _, option := range options(orUnknown(d.name)) {
		if name, ok := option.value.(str); ok && validName(string(name)) {
			if isGuess(option, d.name) {
				at.nameless = true
			} else {
				names = append(names, option)
			}
		}
	}
	if len(names) == 0 {
		at.nameless, at.missed = at.nameless || chance != rarely, true
		return
	}
	best := r.anyOf(names)
	if len(slices.DeleteFunc(slices.Clone(names), func(name item) bool { return name.likelihood != best })) > 1 {
		d = d.shared()
	}
	body := r.render(d)
	for _, name := range names {
		if len(r.tools) >= 4*maxTools || body == nil {
			r.cutShort = true
		} else if name.likelihood == best {
			at.named = true
			if len(names) == 1 {
				name.likelihood = always
			}
			r.tools = append(r.tools, registration{string(name.value.(str)), body, max(chance, name.likelihood), server, r.language(), r.bindingOf(d, string(name.value.(str)), server)})
		}
	}
}

// isGuess reports whether a name is only one way to fill in a template such as "query_…":
// with nothing, or with a value that is no likelier than an unknown one.
func isGuess(name item, among value) bool {
	text := string(name.value.(str))
	if is[*choice](among) && strings.Trim(text, "_-.") != text {
		return true
	}
	return name.likelihood >= maybe && slices.ContainsFunc(options(among), func(other item) bool {
		template, ok := other.value.(partial)
		if !ok || other.likelihood > name.likelihood || textOf(template) == "" {
			return false
		}
		parts := strings.Split(string(template), gap)
		return strings.HasPrefix(text, parts[0]) && strings.HasSuffix(text, parts[len(parts)-1])
	})
}

func validName(name string) bool {
	return name != "" && name != "<lambda>" && len(name) <= maxName && !strings.ContainsAny(name, "\n\x00")
}

// registerAll registers whole definitions.
func (r *recognizer) registerAll(tools []item, server *term, c call, extra func(definition) definition) {
	for _, tool := range tools {
		var named, nameless []definition
		for _, option := range options(tool.value) {
			if missing(option.value) || !r.work(1) {
				continue
			} else if d := extra(r.definitionOf(option.value, 0)); textOf(d.name) != "" {
				named = append(named, d)
			} else {
				nameless = append(nameless, d)
			}
		}
		if len(named) == 0 { // beside a tool, something without a name is what a failure would leave
			named = nameless
		}
		chance := tool.likelihood
		if slices.ContainsFunc(named, func(d definition) bool { return settle(d.name) != settle(named[0].name) }) {
			chance = max(chance, maybe)
		}
		for _, d := range named {
			r.under(chance, func() { r.register(d, server, c) })
		}
	}
}

func unchanged(d definition) definition { return d }

var serverLibrary = regexp.MustCompile(`(?i)mcp|modelcontextprotocol|smithery`)

// isServer reports whether t may be an MCP server: it is not known to come from a library for something else.
func (t *term) isServer() bool {
	if t.origin == "" || t.origin == globalOrigin || serverLibrary.MatchString(t.origin) {
		return true
	}
	for ; t != nil; t = t.parent {
		if serverLibrary.MatchString(t.name) {
			return true
		}
	}
	return false
}

func serverIn(v value) *term {
	switch v := settle(v).(type) {
	case *term:
		return v
	case *object:
		if v.base != nil {
			return v.base
		}
	}
	return unknown
}

// disable notes that a tool is turned off with some chance, until something turns it on.
func (r *recognizer) disable(name value, chance likelihood) {
	if known, ok := name.(str); ok && r.allocate(cellSize) {
		r.disabled[string(known)] = max(r.disabled[string(known)], min(chance.not(), rarely))
	}
}

// remove notes that the server is told to forget a tool, which it may be given again later.
func (r *recognizer) remove(name value, server *term) {
	known, ok := name.(str)
	if !ok || !r.work(len(r.tools)/8) {
		return
	}
	left := kept(r.guard.since(server.guard))
	for i, tool := range r.tools {
		if tool.name == string(known) && (tool.server == server || server.origin == "") {
			r.tools[i].likelihood = max(tool.likelihood, left)
		}
	}
}

func (r *recognizer) addLister(l lister) {
	r.progress = r.steps
	if r.allocate(2 * termSize) {
		r.listers = append(r.listers, l)
	}
}

// runListers answers tools/list with each handler.
func (r *recognizer) runListers() {
	for len(r.listers) > 0 && r.work(1) {
		l := r.listers[0]
		r.listers, r.guard = r.listers[1:], l.guard
		if l.call.scope != nil {
			r.frame = &frame{scope: l.call.scope}
		}
		if l.server == nil {
			r.runTabled(l)
			continue
		}
		r.noticeOverride(l)
		var answer value = unknown
		if f := functionIn(l.handler, 2); f != nil {
			r.usageOf(f.code).idleSteps = 0
			answer = r.callBlind(f)
		}
		r.registerListed(answer, l.server, l.call)
		r.guard = nil
	}
}

func (r *recognizer) registerListed(answer value, server *term, c call) {
	tools := r.across(answer, func(v value) value {
		if is[*list](v) || v == unknown {
			return v
		}
		if tools := r.field(v, "tools", "Tools"); tools != nil || !is[*choice](answer) {
			return tools
		}
		return undefined
	})
	if is[*list](settle(tools)) || r.language() == syntax.Python || c.arg(0) == str("tools/list") ||
		c.node != nil && len(c.node.List) > 0 && len(c.node.List[0].LastName()) > 6 {
		r.registerAll(r.items(tools), server, c, unchanged)
	}
}

// asksForList reports whether a condition compares something with "tools/list".
func asksForList(n *syntax.Node) bool {
	if n.Is(syntax.Logical) && n.Text == "||" {
		n = n.X
	}
	return n.Is(syntax.Binary) && strings.HasPrefix(n.Text, "==") && (namesListMethod(n.Y) || namesListMethod(n.X))
}

func (r *recognizer) consider(v value, s *scope) {
	r.progress = r.steps
	if len(r.defined) < 4*maxTools && s != nil {
		r.defined = append(r.defined, candidate{v, s})
	}
}

func isListBranch(n *syntax.Node) bool { return n.Is(syntax.If) && asksForList(n.X) }
