package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/crawler/extract/syntax"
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
	removed  map[string]odds
	progress int // the step at which any of the above last grew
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
	at, chance := m.siteOf(c), m.guard.since(server.guard)
	var names []item
	for _, option := range options(orUnknown(d.name)) {
		if name, ok := option.value.(str); ok && validName(string(name)) {
			names = append(names, option)
		}
	}
	if len(names) == 0 {
		at.nameless = at.nameless || chance != rarely || !at.named
		return
	}
	best, body := m.anyOf(names), m.render(d)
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

func (m *machine) interceptScript(t, server *term, c call) value {
	switch name := t.name; {
	case t.isCall:
		return nil
	case name == "bind" && server.parent != nil: // server.tool.bind(server)
		return server
	case (name == "call" || name == "apply") && server.parent != nil:
		if c.args = values(c.rest(1)); name == "apply" {
			c.args = values(m.items(c.arg(0)))
		}
		return m.call(server, c)
	case name == "registerAppTool" && len(c.args) > 2:
		m.register(m.complete(definition{name: c.arg(1)}, c.arg(2)), serverIn(c.arg(0)), c)
	case name == "registerTool", name == "registerToolTask", (name == "tool" || name == "addTool") && server.isServer():
		return m.registerScriptTool(server, c)
	case name == "addTools" && server.isServer():
		m.registerAll(m.items(c.arg(0)), server, c, unchanged)
	case name == "setRequestHandler":
		if handler := c.arg(max(len(c.args)-1, 0)); mayList(c) {
			m.addLister(lister{handler, c, server, m.guard})
		}
	case name == "disable" && server.name == "<tool>":
		m.withdraw(server.arg(0), m.guard.since(server.guard), rarely)
	case !slices.Contains([]string{"prompt", "registerPrompt", "addPrompt", "resource", "registerResource", "addResource"}, name):
		return nil
	}
	return unknown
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

// registerScriptTool reads (definition), (name, options, handler) or (name, [description], [shape], [annotations], handler).
func (m *machine) registerScriptTool(server *term, c call) value {
	d := definition{name: c.arg(0)}
	switch options, _ := settle(c.arg(1)).(*object); {
	case is[*object](settle(d.name)) || len(c.args) == 1:
		m.registerAll(c.rest(0)[:1], server, c, unchanged)
		return unknown
	case len(c.args) == 0:
		return unknown
	case options != nil && (options.get("inputSchema") != nil || textOf(options.get("description")) != "" || c.node != nil && strings.HasPrefix(c.node.X.LastName(), "register")):
		d = m.complete(d, options)
	default:
		for i, argument := range c.args[1:] {
			switch v := settle(argument); {
			case i == 0 && (is[str](v) || is[partial](v)):
				d.description = v
			case looksLikeAnnotations(v):
				d.annotations = v
			case d.input == nil && m.schemaOf(v, 0) != nil:
				d.input = v
			}
		}
	}
	m.register(d, server, c)
	return &term{parent: server, name: "<tool>", args: []value{d.name}, guard: m.guard}
}

// withdraw notes that a tool is taken away with some chance, after which it is there with the odds left.
func (m *machine) withdraw(name value, chance, left odds) {
	if known, ok := name.(str); ok && m.allocate(cellSize) {
		if m.removed == nil {
			m.removed = map[string]odds{}
		}
		m.removed[string(known)] = max(m.removed[string(known)], min(chance.not(), left))
	}
}

// mayList reports whether a setRequestHandler call is for tools/list, or for a request that a minifier has renamed.
func mayList(c call) bool {
	names := []string{textOf(c.arg(0))}
	if t, ok := c.arg(0).(*term); ok && !t.isCall {
		names = append(names, t.name)
	}
	if c.node != nil && len(c.node.List) > 0 {
		names = append(names, c.node.List[0].LastName())
	}
	all := strings.Join(names, " ")
	return strings.Contains(all, "ListTools") || names[0] == "tools/list" || names[0] == "" && !strings.Contains(all, "Request")
}

// registerDecorated reads a TypeScript method that is decorated with @Tool({...}).
func (m *machine) registerDecorated(decorator value, c call) {
	t, ok := decorator.(*term)
	if !ok || !t.isCall || !strings.HasSuffix(t.name, "Tool") || t.origin == "" || !t.isServer() {
		return
	}
	d := m.complete(definition{}, orUnknown(t.arg(0)))
	if d.name == nil {
		d.name = m.member(c.arg(0), "name")
	}
	m.register(d, unknown, c)
}

func (m *machine) addLister(l lister) {
	if m.progress = m.steps; m.allocate(2 * termSize) {
		m.listers = append(m.listers, l)
	}
}

// registerClass reads a subclass of MCPTool, which its framework finds and instantiates by itself.
func (m *machine) registerClass(c *class) {
	if c.scope.module.language == syntax.JavaScript {
		if d := m.definitionOf(m.instantiate(c, call{}), 0); d.name != nil {
			m.register(d, unknown, call{node: c.node, scope: c.scope})
		}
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
		return m.field(v, "tools", "Tools")
	})
	if tools != unknown || m.language() == syntax.Python || c.node != nil && len(c.node.List) > 0 && len(c.node.List[0].LastName()) > 6 {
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
