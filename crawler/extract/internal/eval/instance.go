package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// construct is JavaScript's new.
func (m *machine) construct(callee value, c call) value {
	return m.across(m.present(callee), func(callee value) value {
		f, ok := callee.(*function)
		if !ok {
			return m.call(callee, c)
		}
		o := m.clone(m.functionMember(f, "prototype"))
		c.this = o
		if result, ok := m.apply(f, c).(*object); ok {
			return result
		}
		return o
	})
}

func (m *machine) instantiate(c *class, args call) value {
	language := c.scope.module.language
	if language == syntax.Go || c.isEnum { // a conversion
		return args.arg(0)
	}
	o := m.newObject()
	o.class = c
	if len(c.instances) < maxOptions {
		c.instances = append(c.instances, o)
	}
	if c.base != nil {
		o.base, o.open = m.callResult(c.base, call{}), strings.Contains(c.base.name, "Settings")
		m.observer.noticeInstance(c)
	}
	if language == syntax.JavaScript {
		m.initialize(c.lineage, o, args)
	} else if initializer := c.inherited("__init__", false); initializer != nil {
		m.call(m.bindMethod(initializer, o), args)
	} else {
		m.fillFields(o, args)
		if o.base != nil {
			m.observer.noticeBase(o.base, args)
		}
	}
	return o
}

// initialize runs the JavaScript constructor of the first class in the lineage.
func (m *machine) initialize(lineage []*class, o *object, args call) {
	if len(lineage) == 0 {
		if o.base != nil && o.class != nil {
			o.base = m.callResult(o.class.base, args)
		}
	} else if constructor, ok := lineage[0].methods.get("constructor").(*function); ok {
		args.this = o
		m.apply(constructor, args)
	} else {
		m.initialize(lineage[1:], o, args)
		m.initFields(lineage[0], o)
	}
}

func (m *machine) initFields(c *class, this value) {
	if c == nil {
		return
	}
	s := m.newScope(c.scope)
	s.this = this
	for _, field := range c.node.List {
		if field.Flags&(syntax.Static|syntax.IsMethod) == 0 {
			m.setMember(this, m.eval(field.X, s), m.eval(field.Y, s))
		}
	}
}

// fillFields is the constructor that dataclasses and pydantic give a Python class.
func (m *machine) fillFields(o *object, args call) {
	place := 0
	for _, c := range slices.Backward(o.class.lineage) {
		for _, field := range c.node.List {
			if !m.work(1) || field.Z == nil {
				continue
			}
			name := field.X.Text
			if t, ok := c.statics.get(name).(*term); ok && t.named.get("default_factory") != nil {
				m.put(o, name, m.call(t.named.get("default_factory"), call{}))
			}
			if place < len(args.args) {
				m.put(o, name, args.args[place])
			}
			place++
		}
	}
	m.copyInto(o, args.named)
	if hook := o.class.inherited("__post_init__", false); hook != nil {
		m.call(m.bindMethod(hook, o), call{})
	}
}

// callSuper is super(...): JavaScript's call of the parent's constructor, or Python's view of the parent.
func (m *machine) callSuper(c call) value {
	s := c.scope
	if s.module.language == syntax.Python {
		return m.parentView(s)
	}
	if o, ok := s.this.(*object); ok && s.owner != nil {
		m.initialize(s.owner.lineage[1:], o, c)
		m.initFields(s.owner, o)
	}
	return undefined
}

// parentView returns the members that the class of the running method inherits, bound to its receiver.
func (m *machine) parentView(s *scope) value {
	o, ok := s.this.(*object)
	if !ok || s.owner == nil || o.class == nil {
		return unknown
	}
	view := m.newObject()
	view.base = o.base
	ancestors := o.class.lineage[slices.Index(o.class.lineage, s.owner)+1:]
	for _, c := range slices.Backward(ancestors) {
		for name, member := range c.methods.all() {
			if f, ok := member.value.(*function); ok && f.role != property && !f.code.Getter && m.work(1) {
				m.put(view, name, m.bindMethod(f, o))
			}
		}
	}
	if s.module.language == syntax.Python && view.get("__init__") == nil {
		m.put(view, "__init__", &native{func(m *machine, c call) value {
			if o.base != nil {
				m.observer.noticeBase(o.base, c)
			}
			m.copyInto(o, c.named)
			return null
		}})
	}
	return view
}

func (m *machine) instanceOf(v, of value) likelihood {
	if l, ok := of.(*list); ok {
		best := never
		for _, it := range l.items[:min(len(l.items), maxOptions)] {
			if !is[*list](it.value) {
				best = min(best, m.instanceOf(v, it.value))
			}
		}
		return best
	}
	return likelihoodOver(v, func(v value) likelihood {
		o, isObject := v.(*object)
		switch of := of.(type) {
		case *class:
			if !is[*term](v) && !of.isEnum {
				return certainty(isObject && o.class != nil && slices.Contains(o.class.lineage, of))
			}
		case *term:
			return instanceOfLibrary(v, of)
		}
		return maybe
	})
}

func instanceOfLibrary(v value, of *term) likelihood {
	var names []string
	switch v := v.(type) {
	case str, partial:
		names = []string{"str"}
	case boolean:
		names = []string{"bool"}
	case num:
		names = []string{"int", "float"}
	case *list:
		names = []string{"list", "tuple", "set", "Array", "Set", "Sequence", "Iterable"}
	case *class:
		names = []string{"type"}
	case *object:
		names = []string{"dict", "Mapping", "Object", "Map"}
		if v.class != nil && v.base != nil {
			return maybe
		}
	case nothing:
	default:
		return maybe
	}
	return certainty(slices.Contains(names, of.name))
}
