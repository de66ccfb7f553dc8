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

// A registry is what the program has told MCP libraries so far.
type registry struct {
	tools    []registration
	defined  []candidate // values that look like tools, registered or not
	sites    map[*syntax.Node]*site
	order    []*site
	listers  []lister
	mounts   []mount
	disabled map[string]odds
	texts    Texts
	progress int // the step at which any of the above last grew

	servers   map[*term]bool // the values that were given tools
	meddlings []meddling
	meddled   map[meddling]bool
}

// A registration is one tool given to one server.
type registration struct {
	name     string
	body     []byte
	odds     odds
	server   *term
	language syntax.Language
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
	server  *term
	guard   *guard
}

// A mount serves the tools of child through parent.
type mount struct {
	parent, child *term
	prefix        string
}

func (m *machine) siteOf(c call) *site {
	s := m.sites[c.node]
	if s == nil {
		s = &site{}
		if c.node != nil && c.scope != nil {
			s.file, s.line = c.scope.file, c.node.Line
		}
		m.sites[c.node], m.order = s, append(m.order, s)
	}
	return s
}

// register notes a tool under each name that it may have by default.
func (m *machine) register(d definition, server *term, c call) {
	m.progress = m.steps
	m.noticeServer(server, c)
	at, chance := m.siteOf(c), max(m.guard.since(server.guard), m.visibility(d))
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
	best := m.anyOf(names)
	if len(slices.DeleteFunc(slices.Clone(names), func(name item) bool { return name.odds != best })) > 1 {
		d = d.shared()
	}
	body := m.render(d)
	for _, name := range names {
		if len(m.tools) >= 4*maxTools || body == nil {
			m.cutShort = true
		} else if name.odds == best {
			if at.named = true; len(names) == 1 {
				name.odds = always
			}
			m.tools = append(m.tools, registration{string(name.value.(str)), body, max(chance, name.odds), server, m.language()})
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
	return name.odds >= maybe && slices.ContainsFunc(options(among), func(other item) bool {
		template, ok := other.value.(partial)
		if !ok || other.odds > name.odds || textOf(template) == "" {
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
func (m *machine) registerAll(tools []item, server *term, c call, extra func(definition) definition) {
	for _, tool := range tools {
		var named, nameless []definition
		for _, option := range options(tool.value) {
			if missing(option.value) || !m.work(1) {
				continue
			} else if d := extra(m.definitionOf(option.value, 0)); textOf(d.name) != "" {
				named = append(named, d)
			} else {
				nameless = append(nameless, d)
			}
		}
		if len(named) == 0 { // beside a tool, something without a name is what a failure would leave
			named = nameless
		}
		chance := tool.odds
		if slices.ContainsFunc(named, func(d definition) bool { return settle(d.name) != settle(named[0].name) }) {
			chance = max(chance, maybe)
		}
		for _, d := range named {
			m.under(chance, func() { m.register(d, server, c) })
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

// intercept acts on a call of an MCP library. It returns nil for any other.
func (m *machine) intercept(t *term, c call) value {
	server := t.parent
	if t.isCall {
		server = t.parent.parent
	}
	if server == nil {
		server = unknown
	}
	switch m.language() {
	case syntax.JavaScript:
		return m.interceptScript(t, server, c)
	case syntax.Python:
		return m.interceptPython(t, server, c)
	}
	return m.interceptGo(t, server, c)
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
func (m *machine) disable(name value, chance odds) {
	if known, ok := name.(str); ok && m.allocate(cellSize) {
		if m.disabled == nil {
			m.disabled = map[string]odds{}
		}
		m.disabled[string(known)] = max(m.disabled[string(known)], min(chance.not(), rarely))
	}
}

// remove notes that the server is told to forget a tool, which it may be given again later.
func (m *machine) remove(name value, server *term) {
	known, ok := name.(str)
	if !ok || !m.work(len(m.tools)/8) {
		return
	}
	left := kept(m.guard.since(server.guard))
	for i, r := range m.tools {
		if r.name == string(known) && (r.server == server || server.origin == "") {
			m.tools[i].odds = max(r.odds, left)
		}
	}
}

func (m *machine) addLister(l lister) {
	if m.progress = m.steps; m.allocate(2 * termSize) {
		m.listers = append(m.listers, l)
	}
}

// runListers answers tools/list with each handler.
func (m *machine) runListers() {
	for len(m.listers) > 0 && m.work(1) {
		l := m.listers[0]
		m.listers, m.guard = m.listers[1:], l.guard
		if l.call.scope != nil {
			m.frame = &frame{scope: l.call.scope}
		}
		m.noticeOverride(l)
		var answer value = unknown
		if f := functionIn(l.handler, 2); f != nil {
			m.usageOf(f.code).idleSteps = 0
			answer = m.callBlind(f)
		}
		m.registerListed(answer, l.server, l.call)
		m.guard = nil
	}
}

func (m *machine) registerListed(answer value, server *term, c call) {
	tools := m.across(answer, func(v value) value {
		if is[*list](v) || v == unknown {
			return v
		}
		if tools := m.field(v, "tools", "Tools"); tools != nil || !is[*choice](answer) {
			return tools
		}
		return undefined
	})
	if is[*list](settle(tools)) || m.language() == syntax.Python || c.arg(0) == str("tools/list") ||
		c.node != nil && len(c.node.List) > 0 && len(c.node.List[0].LastName()) > 6 {
		m.registerAll(m.items(tools), server, c, unchanged)
	}
}

// asksForList reports whether a condition compares something with "tools/list".
func asksForList(n *syntax.Node) bool {
	if n.Is(syntax.Logical) && n.Text == "||" {
		n = n.X
	}
	return n.Is(syntax.Binary) && strings.HasPrefix(n.Text, "==") && n.Y.Is(syntax.String) && n.Y.Text == "tools/list"
}

// noticeObject looks at each object that is made, for a tool or a hand-written answer to tools/list.
func (m *machine) noticeObject(o *object, n *syntax.Node, s *scope) {
	if tools := m.field(o, "tools", "Tools"); m.listed && tools != nil && !is[*object](tools) {
		m.registerAll(m.items(tools), &term{guard: m.guard}, call{node: n, scope: s}, unchanged)
	}
	if is[str](o.get("name")) && o.get("description") != nil && m.field(o, "inputSchema", "input_schema") != nil {
		m.consider(o, s)
	}
}

func (m *machine) consider(v value, s *scope) {
	if m.progress = m.steps; len(m.defined) < 4*maxTools && s != nil {
		m.defined = append(m.defined, candidate{v, s})
	}
}
