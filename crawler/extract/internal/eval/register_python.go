package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// otherHandlers are the decorators whose functions serve requests, and so need not be followed.
var otherHandlers = []string{
	"call_tool", "prompt", "resource", "list_prompts", "get_prompt", "list_resources", "read_resource", "list_resource_templates", "custom_route",
}

func (m *machine) interceptPython(t, server *term, c call) value {
	if !t.isServer() {
		return nil
	}
	subject := c.param(0, "fn")
	switch name := t.name; {
	case name == "tool" && server.origin == "fastmcp" && server.path != "" && is[*function](subject):
		m.setMember(subject, str(toolMark), t) // the decorator that belongs to no server
		m.consider(subject, c.scope)
		return subject
	case name == "tool" && t.isCall:
		m.register(m.decorated(subject, t), server, c)
		return subject
	case name == "tool" && (functionIn(subject, 2) != nil || c.node.Is(syntax.Decorate)), name == "add_tool" && !t.isCall:
		m.registerPythonTool(server, c)
		return subject
	case name == "list_tools" && t.isCall:
		m.addLister(lister{subject, c, server, m.guard})
		return subject
	case slices.Contains(otherHandlers, name) && functionIn(subject, 1) != nil:
		return subject
	case t.isCall:
	case name == "mount", name == "import_server":
		m.mountServer(server, c)
	case name == "remove_tool":
		m.remove(c.param(0, "name"), server)
	case name == "from_openapi", name == "from_fastapi", name == "FastApiMCP", name == "as_proxy", name == "create_proxy":
		m.siteOf(c).generated = true
	default:
		return m.constructPythonServer(t, c)
	}
	return nil
}

// toolMark is the attribute in which FastMCP keeps the options of a tool that is not registered yet.
const toolMark = "__fastmcp__"

// decorated reads a function together with the call of its decorator.
func (m *machine) decorated(subject value, decorator *term) definition {
	d := m.complete(definition{handler: subject}, decorator)
	if d.name == nil && !is[*function](decorator.arg(0)) {
		d.name = decorator.arg(0)
	}
	return m.completeFromFunction(d)
}

func (m *machine) registerPythonTool(server *term, c call) {
	subject := c.param(0, "fn")
	if subject == undefined {
		subject = c.param(0, "tool")
	}
	given := definition{name: c.arg(1)}
	if c.named != nil {
		given = m.complete(given, c.named)
	}
	m.registerAll([]item{{subject, always}}, server, c, func(d definition) definition {
		for _, part := range [][2]*value{{&d.name, &given.name}, {&d.title, &given.title}, {&d.description, &given.description}, {&d.annotations, &given.annotations}} {
			if !missing(*part[1]) {
				*part[0] = *part[1]
			}
		}
		return d
	})
}

// isToolTable reports whether n is the table in which FastMCP keeps its tools, which some servers fill themselves.
func isToolTable(n *syntax.Node) bool {
	return n.Is(syntax.Member) && n.Text == "_tools" && n.X.Is(syntax.Member) && n.X.Text == "_tool_manager"
}

// registerStored reads server._tool_manager._tools[name] = tool.
func (m *machine) registerStored(target *syntax.Node, tool value, s *scope) {
	d := m.definitionOf(settle(tool), 0)
	d.name = m.eval(target.Y, s)
	m.register(d, serverIn(m.eval(target.X.X.X, s)), call{node: target, scope: s})
}

// constructPythonServer reads the tools, or their handler, that a server's constructor is given.
func (m *machine) constructPythonServer(t *term, c call) value {
	tools, handler := c.named.get("tools"), c.named.get("on_list_tools")
	if missing(tools) && missing(handler) || t.name != "FastMCP" && t.name != "MCPServer" && t.name != "Server" {
		return nil
	}
	server := m.callResult(t, c)
	if !missing(handler) {
		m.addLister(lister{handler, c, server, m.guard})
	} else {
		m.registerAll(m.items(tools), server, c, unchanged)
	}
	return server
}

// mountServer reads mount(child, prefix), and the older mount(prefix, child).
func (m *machine) mountServer(parent *term, c call) {
	child, prefix := c.param(0, "server"), c.param(1, "prefix")
	if is[str](child) {
		child, prefix = prefix, child
	}
	if namespace := c.named.get("namespace"); namespace != nil {
		prefix = namespace
	}
	if m.knownServer(parent) {
		m.meddle(sharingUnlessOurs, serverIn(child), serverIn(child).origin, c)
	}
	if !missing(c.named.get("tool_names")) {
		m.meddle(rewriting, parent, "", c)
	}
	if server := serverIn(child); server != unknown && len(m.mounts) < maxMatches {
		m.mounts = append(m.mounts, mount{parent, server, strings.Trim(textOf(prefix), "/")})
	}
}

// noticeTerm looks at each call of a library, for the definition of a tool.
func (m *machine) noticeTerm(t *term, c call) {
	if t.name == "Tool" && t.named.get("name") != nil && t.isServer() {
		m.consider(t, c.scope)
	}
}
