package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A class is a class of JavaScript or Python, or a named type of Go.
type class struct {
	name, doc string
	node      *syntax.Node
	scope     *scope
	lineage   []*class // itself, then its ancestors in the source
	base      *term    // its ancestor in a library
	methods   *object
	statics   *object // in Python, the same as methods
	instances []*object
	isEnum    bool
}

const maxLineage = 32

func (m *machine) newClass(n *syntax.Node, s *scope) value {
	c := &class{name: n.Text, node: n, scope: m.newScope(s), methods: m.newObject(), statics: m.newObject()}
	c.lineage, c.scope.owner, c.scope.this = []*class{c}, c, c
	if !m.allocate(4 * objectSize) {
		return unknown
	}
	switch s.module.language {
	case syntax.Go:
		m.attachMethods(c, s)
		return c
	case syntax.Python:
		c.statics, c.doc = c.methods, n.Z.Text
	default:
		if isBundledServer(n) {
			return m.external("McpServer", "mcp")
		}
		m.define(c.scope, c.name, c)
	}
	m.inherit(c, m.evalItems(n.X.List, s))
	m.defineMembers(c)
	m.classes = append(m.classes, c)
	if c.base != nil {
		m.observer.noticeClass(c)
	}
	if s.module.language == syntax.Python && len(c.lineage) > 1 {
		if hook, ok := c.lineage[1].inherited("__init_subclass__", true).(*function); ok {
			m.apply(hook, with(c))
		}
	}
	return c
}

func (m *machine) inherit(c *class, bases []item) {
	for _, base := range bases {
		switch base := settle(base.value).(type) {
		case *class:
			c.lineage, c.isEnum = append(c.lineage, base.lineage...), c.isEnum || base.isEnum
			c.lineage = c.lineage[:min(len(c.lineage), maxLineage)]
			c.base = cmp.Or(c.base, base.base)
		case *term:
			c.isEnum = c.isEnum || strings.HasSuffix(base.name, "Enum")
			if c.base == nil && !slices.Contains([]string{"ABC", "Generic", "Protocol", "object"}, base.name) {
				c.base = base
			}
		}
	}
}

func (m *machine) defineMembers(c *class) {
	body := c.scope
	if c.scope.module.language == syntax.Python { // its body sees its members, and its methods do not
		body = m.newScope(c.scope)
		body.variables = c.statics
	}
	for _, field := range c.node.List {
		if field.Flags&(syntax.Static|syntax.IsMethod) == 0 || field.Y == nil {
			continue
		}
		if field.Y.Is(syntax.Block) {
			m.exec(field.Y, body)
			continue
		}
		key, v, into := m.eval(field.X, body), m.eval(field.Y, body), c.methods
		if f, ok := v.(*function); ok && f.scope == body {
			f.scope = c.scope
		} else if t, ok := v.(*term); ok && c.isEnum && t.name == "auto" {
			v = str(strings.ToLower(textOf(key)))
		}
		if field.Flags&syntax.Static != 0 {
			into = c.statics
		}
		m.setMember(into, key, v)
		if c.isEnum && isScalar(v) {
			m.enumNames[v] = textOf(key)
		}
	}
}

func (m *machine) enumValues(c *class) []item {
	return slices.DeleteFunc(m.entries(c.statics, valueOnly), func(it item) bool { return is[*function](it.value) })
}

// inherited finds a member in a class or its ancestors, or returns nil.
func (c *class) inherited(name string, static bool) value {
	for _, c := range c.lineage {
		members := c.methods
		if static {
			members = c.statics
		}
		if v := members.get(name); v != nil {
			return v
		}
	}
	return nil
}

// bindMethod returns what a member of a class gives when it is read from receiver, an instance or the class.
func (m *machine) bindMethod(v, receiver value) value {
	f, ok := v.(*function)
	if !ok {
		return v
	}
	bound := *f
	m.allocate(termSize)
	instance, isInstance := receiver.(*object)
	switch {
	case f.scope.module.language == syntax.JavaScript:
		bound.this = receiver
		if f.code.Getter {
			return m.apply(&bound, call{})
		}
	case f.role == classMethod && isInstance:
		bound.bound = []value{instance.class}
	case f.role == classMethod:
		bound.bound = []value{receiver}
	case f.role == staticMethod || !isInstance || len(f.bound) > 0:
		return f
	default:
		bound.bound, bound.this = []value{receiver}, receiver
		if f.role == property {
			return m.apply(&bound, call{})
		}
	}
	return &bound
}

// instanceMember returns what an instance has from its class, or nil.
func (m *machine) instanceMember(o *object, name string) value {
	if v := o.class.inherited(name, false); v != nil && name != "constructor" {
		v = m.bindMethod(fieldDefault(v), o)
		if o.open && isSettable(v) {
			return m.setting(v)
		}
		return v
	}
	switch name {
	case "constructor", "__class__":
		return o.class
	case "__doc__":
		return str(o.class.doc)
	case "__dict__":
		return m.clone(o)
	case "model_dump", "dict":
		return &native{func(m *machine, _ call) value { return m.clone(o) }}
	}
	if o.class.scope.module.language == syntax.Go {
		return m.structMember(o, name)
	}
	return nil
}

// fieldDefault returns the default that a Field(...) of pydantic or dataclasses gives, or else v.
func fieldDefault(v value) value {
	if t, ok := v.(*term); ok && t.isCall && strings.EqualFold(t.name, "field") {
		if fallback := (call{args: t.args, named: t.named}).param(0, "default"); fallback != undefined {
			return fallback
		}
	}
	return v
}

func (m *machine) classMember(c *class, name string) value {
	if v := c.inherited(name, true); v != nil {
		return m.bindMethod(v, c)
	}
	switch name {
	case "name", "__name__":
		return str(c.name)
	case "__doc__":
		return str(c.doc)
	case "__module__":
		return m.moduleName(c.scope.module)
	case "__dict__":
		return m.clone(c.statics)
	case "prototype":
		return c.methods
	case "model_json_schema", "schema":
		if m.language() == syntax.Python {
			return &native{func(m *machine, _ call) value { return m.schemas.hintSchema(c, c.scope, 0) }}
		}
	case "model_validate", "parse_obj":
		return &native{func(m *machine, given call) value { return m.instantiate(c, call{named: m.clone(given.arg(0))}) }}
	case "__subclasses__":
		return &native{func(m *machine, _ call) value { return m.subclasses(c) }}
	}
	if c.base != nil {
		return m.termMember(m.callResult(c.base, call{}), name)
	}
	return undefined
}

func (m *machine) subclasses(c *class) *list {
	found := m.newList()
	for _, other := range m.classes {
		if m.work(1) && len(other.lineage) > 1 && other.lineage[1] == c {
			m.push(found, item{other, always})
		}
	}
	return found
}
