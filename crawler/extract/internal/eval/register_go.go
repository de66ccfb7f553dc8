package eval

import (
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

func (m *machine) interceptGo(t, server *term, c call) value {
	if tool, ok := c.arg(0).(*object); ok && t.isCall && tool.kind != nil && strings.HasPrefix(t.name, "With") {
		m.applyOption(tool, t)
		return null
	}
	if t.origin != "" && !isGoSDK(t.origin) {
		return nil
	}
	switch t.name {
	case "NewTool", "NewToolWithRawSchema", "NewServerTool":
		return m.newGoTool(t, c)
	case "AddTool":
		if len(c.args) == 3 { // AddTool(server, tool, handler)
			server, c.args = serverIn(c.args[0]), c.args[1:]
		}
		m.registerGoTool(server, c)
	case "RegisterTool":
		if len(c.args) == 3 && !is[*object](c.arg(0)) { // RegisterTool(name, description, handler)
			m.register(definition{name: c.arg(0), description: c.arg(1), handler: c.arg(2)}, server, c)
		} else {
			m.registerGoTool(server, c)
		}
	case "AddTools", "SetTools":
		m.registerAll(c.rest(0), server, c, unchanged)
	case "DeleteTools", "RemoveTools":
		for _, name := range c.rest(0) {
			m.under(name.odds, func() { m.remove(name.value, server) })
		}
	case "AddPrompt", "AddResource", "AddResourceTemplate":
	default:
		return nil
	}
	return null
}

func (m *machine) registerGoTool(server *term, c call) {
	m.registerAll([]item{{c.arg(0), always}}, server, c, func(d definition) definition {
		if d.handler == nil {
			d.handler = c.arg(1)
		}
		return d
	})
}

// noticeStruct looks at each struct that is made, for a tool or a callback.
func (m *machine) noticeStruct(o *object, n *syntax.Node, s *scope) {
	switch {
	case o.kind == nil:
		m.noticeObject(o, n, s)
	case o.kind.name == "Tool" && isGoSDK(o.kind.origin):
		m.put(o, "<handler>", m.typedHandlerAtHand())
		m.consider(o, s)
	case !isGoSDK(o.kind.origin):
		m.escape(o, 1)
	}
}

// typedHandlerAtHand returns the handler that the helper which is making a tool was given, or nil.
// Such helpers derive the schema from it by reflection.
func (m *machine) typedHandlerAtHand() value {
	for _, argument := range m.frame.args {
		if is[*function](argument) && m.handlerSchema(argument) != nil {
			return argument
		}
	}
	return nil
}
