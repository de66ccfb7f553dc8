package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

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
	case wrapsRegistration(t, c) && server.isServer():
		return m.registerScriptTool(server, c)
	case name == "addTools" && server.isServer():
		m.registerAll(m.items(c.arg(0)), server, c, unchanged)
	case name == "setRequestHandler":
		if handler := c.arg(max(len(c.args)-1, 0)); mayList(c) {
			m.addLister(lister{handler, c, server, m.guard})
		}
	case name == "disable" && server.name == "<tool>":
		m.disable(server.arg(0), m.guard.since(server.guard))
	case name == "remove" && server.name == "<tool>" && m.guard == server.guard: // elsewhere it is a tool's end of life
		m.remove(server.arg(0), server.parent)
	case !slices.Contains([]string{"prompt", "registerPrompt", "addPrompt", "resource", "registerResource", "addResource"}, name):
		return nil
	}
	return unknown
}

var otherToolVerb = regexp.MustCompile(`^(call|run|exec|invoke|get|on|use|track|wrap|with|create|define|make|handle)`)

// wrapsRegistration recognizes a dependency's own way to register: server.someTool(name, options, handler).
func wrapsRegistration(t *term, c call) bool {
	return strings.HasSuffix(t.name, "Tool") && t.parent != nil && t.path == "" && !otherToolVerb.MatchString(t.name) &&
		len(c.args) >= 3 && is[str](c.args[0]) && is[*function](c.args[len(c.args)-1])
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

// registerClass reads a subclass of MCPTool, which its framework finds and instantiates by itself.
func (m *machine) registerClass(c *class) {
	if c.scope.module.language == syntax.JavaScript {
		if d := m.definitionOf(m.instantiate(c, call{}), 0); d.name != nil {
			m.register(d, unknown, call{node: c.node, scope: c.scope})
		}
	}
}
