package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// loadPackage declares all that a Go package has, and then runs its init functions.
func (m *machine) loadPackage(mod *module) {
	mod.methods = map[string][]*function{}
	var imports, inits []func()
	for _, name := range m.project.GoFiles(mod.path) {
		file := m.project.Parse(m.ctx, name)
		if file == nil {
			continue
		}
		mod.files = append(mod.files, file)
		s := m.newScope(mod.scope)
		s.file = name
		for _, n := range file.Body {
			switch {
			case n.Is(syntax.Import):
				imports = append(imports, func() { m.importPackage(n, s) })
			case n.Is(syntax.Method):
				mod.methods[n.Text] = append(mod.methods[n.Text], m.newFunction(n.Func, s))
			case n.X.Text == "init", n.X.Text == "_":
				inits = append(inits, func() { m.call(m.force(m.eval(n.Y, s)), call{}) })
			default:
				m.define(mod.scope, n.X.Text, m.eval(n.Y, s))
			}
		}
	}
	m.noteCollections(mod)
	for _, step := range slices.Concat(imports, inits) {
		step()
	}
}

// A collectionMethod is known by its name, and by whether its type is a "map" or a "[]".
type collectionMethod struct{ shape, name string }

// noteCollections files the methods of a package's named maps and slices, whose values do not carry their type.
// A type is left out if a method has a pointer for its receiver, because what that assigns would be lost.
func (m *machine) noteCollections(mod *module) {
	for _, file := range mod.files {
		for _, n := range file.Body {
			if !n.Y.Is(syntax.Lazy) || !n.Y.X.Is(syntax.Class) || !n.Y.X.Y.Is(syntax.TypeOf) {
				continue
			}
			methods := mod.methods[n.Y.X.Text]
			byPointer := slices.ContainsFunc(methods, func(f *function) bool { return f.code.Params[0].Type.Is(syntax.TypeOf) })
			for _, f := range methods {
				key := collectionMethod{n.Y.X.Y.Text, f.code.Name}
				if _, shared := m.collectionMethods[key]; shared || byPointer {
					f = nil
				}
				m.collectionMethods[key] = f
			}
		}
	}
}

// collectionMethod binds a method of a Go map or slice, if only one type of that shape has it. Otherwise it returns nil.
func (m *machine) collectionMethod(receiver value, name string) value {
	key := collectionMethod{name: name}
	if o, ok := receiver.(*object); ok && o.class == nil && o.kind == nil {
		key.shape = "map"
	} else if is[*list](receiver) {
		key.shape = "[]"
	}
	f := m.collectionMethods[key]
	if f == nil || m.language() != syntax.Go || !m.allocate(termSize) {
		return nil
	}
	bound := *f
	bound.bound, bound.this = []value{receiver}, receiver
	return &bound
}

func (m *machine) importPackage(n *syntax.Node, s *scope) {
	v, local := m.importModule(s, n.Text), n.X.Text
	if mod, ok := v.(*module); ok && n.Flags&syntax.Optional != 0 && len(mod.files) > 0 {
		local = mod.files[0].Package
	}
	if local == "." {
		s.module.stars = append(s.module.stars, v)
	}
	m.define(s, local, v)
}

func (m *machine) attachMethods(c *class, s *scope) {
	for _, f := range s.module.methods[c.name] {
		f.owner = c
		m.put(c.methods, f.code.Name, f)
	}
}

// isStruct reports whether a Go type has fields of its own.
func (c *class) isStruct() bool { return c.node.Y == nil }

// composite evaluates T{...}.
func (m *machine) composite(n *syntax.Node, s *scope) value {
	kind, shape := value(unknown), n.Z
	if shape != nil && !shape.Is(syntax.TypeOf) {
		kind = m.eval(shape, s)
	}
	c, isClass := kind.(*class)
	if isClass && !c.isStruct() {
		shape = c.node.Y
	}
	keyed := len(n.List) > 0 && n.List[0].Is(syntax.Pair)
	isMap := shape.Is(syntax.TypeOf) && shape.Text == "map"
	if !isMap && !keyed && (shape.Is(syntax.TypeOf) || len(n.List) > 0 && (!isClass || !c.isStruct())) {
		return m.listOf(m.evalItems(n.List, s))
	}
	o := m.newObject()
	if t, ok := kind.(*term); ok && !isMap {
		o.kind = t
	} else if isClass && c.isStruct() {
		o.class, c.instances = c, append(c.instances[:min(len(c.instances), maxOptions)], o)
	}
	for i, element := range n.List {
		switch {
		case !element.Is(syntax.Pair):
			if o.class != nil && i < len(c.node.List) {
				m.put(o, c.node.List[i].X.Text, m.eval(element, s))
			}
		case element.X.Is(syntax.Name) && !isMap:
			m.put(o, element.X.Text, m.eval(element.Y, s))
		default:
			m.setMember(o, m.eval(element.X, s), m.eval(element.Y, s))
		}
	}
	if m.trace == nil {
		m.observer.noticeObject(o, n, s)
	}
	return o
}

// zero returns the zero value of a Go type.
func (m *machine) zero(kind *syntax.Node, s *scope) value {
	if kind == nil || kind.Is(syntax.TypeOf) || !m.descend() {
		return null
	}
	defer m.ascend()
	switch t := m.eval(kind, s).(type) {
	case *class:
		if !t.isStruct() {
			return m.zero(t.node.Y, t.scope)
		}
		o := m.newObject()
		o.class = t
		return o
	case *term:
		switch {
		case t.origin != globalOrigin:
			o := m.newObject()
			o.kind = t
			return o
		case t.name == "string":
			return str("")
		case t.name == "bool":
			return boolean(false)
		case goScalars[t.name] != "":
			return num(0)
		}
	}
	return null
}

// structMember returns a field that was never set, or what an embedded field has, or nil.
func (m *machine) structMember(o *object, name string) value {
	fields := o.class.node.List
	m.work(len(fields) / 8)
	for _, field := range fields {
		if field.X.Text == name {
			if o.open {
				return unknown
			}
			v := m.zero(field.Z, o.class.scope)
			if is[*object](v) {
				m.put(o, name, v)
			}
			return v
		}
	}
	for _, field := range fields {
		if field.Flags&syntax.Embedded != 0 {
			if v := m.member(m.member(o, field.X.Text), name); v != unknown {
				return v
			}
		}
	}
	return nil
}

// libraryField returns an unset field, or a method, of a struct whose type is a library's.
func (m *machine) libraryField(o *object, name string) value {
	if run := m.library.builderMethods[name]; run != nil && (o.kind.name == "Builder" || o.kind.name == "Buffer") {
		return m.method(run, o)
	}
	if run := m.library.atomicMethods[name]; run != nil && o.kind.origin == "sync/atomic" {
		return m.method(run, o)
	}
	if o.kind.name == "Once" && name == "Do" {
		return &native{func(m *machine, c call) value { return m.call(c.arg(0), call{}) }}
	}
	if o.base == nil {
		o.base = m.callResult(o.kind, call{})
	}
	return m.termMember(o.base, name)
}

// expose accounts for a library's writing through the pointers that it is given, as flags and decoders do.
func (m *machine) expose(t *term, c call) {
	if c.node == nil {
		return
	}
	for i, argument := range c.node.List {
		if !argument.Is(syntax.Unary) || argument.Text != "&" || i >= len(c.args) {
			continue
		}
		o, isObject := c.args[i].(*object)
		switch {
		case isObject:
			o.open = true
		case i == 0 && strings.HasSuffix(t.name, "Var") && len(c.args) == 4:
			m.bind(argument.X, m.setting(c.args[2]), c.scope, nil)
		case i == 0 && strings.HasSuffix(t.name, "VarP") && len(c.args) == 5:
			m.bind(argument.X, m.setting(c.args[3]), c.scope, nil)
		default:
			m.bind(argument.X, unknown, c.scope, nil)
		}
	}
}
