package eval

import (
	"cmp"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// readPythonDecorator reads @tool, with or without options, and tool(function).
func readPythonDecorator(r *recognizer, u use) value {
	subject := u.param(0, "fn")
	switch {
	case u.server.origin == "fastmcp" && u.server.path != "" && is[*function](subject):
		r.setMember(subject, str(toolMark), u.callee) // the decorator that belongs to no server
		r.consider(subject, u.scope)
	case u.callee.isCall:
		r.register(r.decorated(subject, u.callee), u.server, u.call)
	case functionIn(subject, 2) != nil || u.node.Is(syntax.Decorate):
		return readPythonTool(r, u)
	default:
		return nil
	}
	return subject
}

func readPythonLister(r *recognizer, u use) value {
	r.addLister(lister{u.param(0, "fn"), u.call, u.server, r.guard})
	return u.param(0, "fn")
}

// skipHandler reads a decorator whose function serves requests, and so need not be followed to find tools.
func skipHandler(r *recognizer, u use) value {
	if subject := u.param(0, "fn"); functionIn(subject, 1) != nil {
		if u.callee.name == "call_tool" {
			r.addDispatcher(subject, u.server)
		}
		return subject
	}
	return nil
}

func readPythonRemoval(r *recognizer, u use) value {
	r.remove(u.param(0, "name"), u.server)
	return nil
}

// readGenerator reads a call that makes tools of an API or of another server.
func readGenerator(r *recognizer, u use) value {
	r.siteOf(u.call).generated = true
	return nil
}

// toolMark is the attribute in which FastMCP keeps the options of a tool that is not registered yet.
const toolMark = "__fastmcp__"

// decorated reads a function together with the call of its decorator.
func (r *recognizer) decorated(subject value, decorator *term) definition {
	d := r.complete(definition{handler: subject}, decorator)
	if d.name == nil && !is[*function](decorator.arg(0)) {
		d.name = decorator.arg(0)
	}
	return r.completeFromFunction(d)
}

func readPythonTool(r *recognizer, u use) value {
	subject := u.param(0, "fn")
	if subject == undefined {
		subject = u.param(0, "tool")
	}
	given := definition{name: u.arg(1)}
	if u.named != nil {
		given = r.complete(given, u.named)
	}
	r.registerAll([]item{{subject, always}}, u.server, u.call, func(d definition) definition {
		for _, part := range [][2]*value{{&d.name, &given.name}, {&d.title, &given.title}, {&d.description, &given.description}, {&d.annotations, &given.annotations}} {
			if !missing(*part[1]) {
				*part[0] = *part[1]
			}
		}
		return d
	})
	return u.param(0, "fn")
}

// isToolTable reports whether n is the table in which FastMCP keeps its tools, which some servers fill themselves.
func isToolTable(n *syntax.Node) bool {
	return n.Is(syntax.Member) && n.Text == "_tools" && n.X.Is(syntax.Member) && n.X.Text == "_tool_manager"
}

// readStoredTool reads server._tool_manager._tools[name] = tool.
func readStoredTool(r *recognizer, u use) value {
	table := u.node.X
	if !isToolTable(table) || !is[*term](settle(r.eval(table.X, u.scope))) {
		return nil
	}
	d := r.definitionOf(settle(u.arg(0)), 0)
	d.name = r.eval(u.node.Y, u.scope)
	r.register(d, serverIn(r.eval(table.X.X, u.scope)), u.call)
	return unknown
}

// readPythonServer reads the tools, or their handler, that a server's constructor is given.
func readPythonServer(r *recognizer, u use) value {
	tools, handler := u.named.get("tools"), u.named.get("on_list_tools")
	if missing(tools) && missing(handler) {
		return nil
	}
	server := r.callResult(u.callee, u.call)
	r.addDispatcher(orUnknown(u.named.get("on_call_tool")), server)
	if !missing(handler) {
		r.addLister(lister{handler, u.call, server, r.guard})
	} else {
		r.registerAll(r.items(tools), server, u.call, unchanged)
	}
	return server
}

// readMount reads mount(child, prefix), and the older mount(prefix, child).
func readMount(r *recognizer, u use) value {
	child, prefix := u.param(0, "server"), u.param(1, "prefix")
	if is[str](child) {
		child, prefix = prefix, child
	}
	prefix = cmp.Or(u.named.get("namespace"), prefix)
	if r.knownServer(u.server) {
		r.noteInterference(sharingUnlessOurs, serverIn(child), serverIn(child).origin, u.call)
	}
	if !missing(u.named.get("tool_names")) {
		r.noteInterference(rewriting, u.server, "", u.call)
	}
	if server := serverIn(child); server != unknown && len(r.mounts) < maxMatches {
		r.mounts = append(r.mounts, mount{u.server, server, strings.Trim(textOf(prefix), "/")})
	}
	return nil
}

func readPythonDefinition(r *recognizer, u use) value {
	if u.callee.named.get("name") != nil {
		r.consider(u.callee, u.scope)
	}
	return nil
}

func isToolTableWrite(n *syntax.Node) bool {
	return (n.Is(syntax.Assign) || n.Is(syntax.Declare)) && n.X.Is(syntax.Index) && isToolTable(n.X.X)
}
