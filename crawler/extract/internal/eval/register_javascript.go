package eval

import (
	"regexp"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var otherToolVerb = regexp.MustCompile(`^(call|run|exec|invoke|get|on|use|track|wrap|with|create|define|make|handle)`)

// wrapsRegistration recognizes a dependency's own way to register: server.someTool(name, options, handler).
func wrapsRegistration(u use) bool {
	return u.callee.parent != nil && u.callee.path == "" && !otherToolVerb.MatchString(u.callee.name) &&
		len(u.args) >= 3 && is[str](u.args[0]) && is[*function](u.args[len(u.args)-1]) && onServer(u)
}

func isWrapperCall(n *syntax.Node) bool {
	return n.Is(syntax.Call) && len(n.List) >= 3 && n.List[0].Is(syntax.String) && strings.HasSuffix(n.X.LastName(), "Tool")
}

// readScriptTool reads (definition), (name, options, handler) or (name, [description], [shape], [annotations], handler).
func readScriptTool(r *recognizer, u use) value {
	d := definition{name: u.arg(0)}
	switch options, _ := settle(u.arg(1)).(*object); {
	case is[*object](settle(d.name)) || len(u.args) == 1:
		r.registerAll(u.rest(0)[:1], u.server, u.call, unchanged)
		return unknown
	case len(u.args) == 0:
		return unknown
	case options != nil && (options.get("inputSchema") != nil || textOf(options.get("description")) != "" || u.node != nil && strings.HasPrefix(u.node.X.LastName(), "register")):
		d = r.complete(d, options)
	default:
		for i, argument := range u.args[1:] {
			switch v := settle(argument); {
			case i == 0 && (is[str](v) || is[partial](v)):
				d.description = v
			case looksLikeAnnotations(v):
				d.annotations = v
			case d.input == nil && r.schemaOf(v, 0) != nil:
				d.input = v
			}
		}
	}
	d.run = u.args[len(u.args)-1]
	if len(u.args) > 2 && is[*object](d.run) { // options that follow the handler, which the SDK ignores
		d.run = u.args[len(u.args)-2]
	}
	r.register(d, u.server, u.call)
	handle := &term{parent: u.server, args: []value{d.name}, guard: r.guard}
	r.handles[handle] = true
	return handle
}

// requestNames returns all that the first argument of setRequestHandler is called.
func requestNames(c call) string {
	names := []string{textOf(c.arg(0))}
	if t, ok := c.arg(0).(*term); ok && !t.isCall {
		names = append(names, t.name)
	}
	if c.node != nil && len(c.node.List) > 0 {
		names = append(names, c.node.List[0].LastName())
	}
	return strings.Join(names, " ")
}

// mayList reports whether a setRequestHandler call is for tools/list, or for a request that a minifier has renamed.
func mayList(c call) bool {
	all, method := requestNames(c), textOf(c.arg(0))
	return strings.Contains(all, "ListTools") || method == "tools/list" || method == "" && !strings.Contains(all, "Request")
}

func readRequestHandler(r *recognizer, u use) value {
	if mayList(u.call) {
		r.addLister(lister{u.arg(max(len(u.args)-1, 0)), u.call, u.server, r.guard})
	} else if strings.Contains(requestNames(u.call), "CallTool") || u.arg(0) == str("tools/call") {
		r.addDispatcher(u.arg(len(u.args)-1), u.server)
	}
	return unknown
}

func readScriptTools(r *recognizer, u use) value {
	r.registerAll(r.items(u.arg(0)), u.server, u.call, unchanged)
	return unknown
}

// readAppTool reads registerAppTool(server, name, options, handler).
func readAppTool(r *recognizer, u use) value {
	if len(u.args) < 3 {
		return nil
	}
	r.register(r.complete(definition{name: u.arg(1), run: u.arg(3)}, u.arg(2)), serverIn(u.arg(0)), u.call)
	return unknown
}

// readToolChange reads a method of what a registration returned.
func readToolChange(r *recognizer, u use) value {
	switch tool := u.server; {
	case !r.handles[tool]:
	case u.callee.name == "disable":
		r.disable(tool.arg(0), r.guard.since(tool.guard))
		return unknown
	case u.callee.name == "update":
		r.updateTool(tool, u.call)
	case r.guard == tool.guard: // elsewhere a removal is a tool's end of life
		r.remove(tool.arg(0), tool.parent)
		return unknown
	}
	return nil
}

// readToolDecorator reads a TypeScript method that is decorated with @Tool({...}).
func readToolDecorator(r *recognizer, u use) value {
	d := r.complete(definition{run: u.arg(0)}, orUnknown(u.callee.arg(0)))
	if d.name == nil {
		d.name = r.member(u.arg(0), "name")
	}
	r.register(d, unknown, u.call)
	return unknown
}

// readToolClass reads a class that its framework finds and instantiates by itself.
func readToolClass(r *recognizer, u use) value {
	if d := r.definitionOf(r.instantiate(u.arg(0).(*class), call{}), 0); d.name != nil {
		r.register(d, unknown, u.call)
	}
	return unknown
}
