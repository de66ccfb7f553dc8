package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A callback is a function that a library was given, and may call.
type callback struct {
	function *function
	guard    *guard
}

// escape notes the functions in v, to the given depth, as callbacks.
func (m *machine) escape(v value, depth int) {
	if depth < 0 || !m.work(1) {
		return
	}
	switch v := v.(type) {
	case *function:
		if u := m.usageOf(v.code); u.callbacks < 3 {
			u.callbacks++
			m.queue = append(m.queue, callback{v, m.guard})
		}
	case *choice:
		for _, option := range v.options {
			m.escape(option.value, depth)
		}
	case *object:
		if v.class == nil && depth > 0 && len(v.keys) <= 64 {
			for _, c := range v.all() {
				m.escape(c.value, depth-1)
			}
		}
	}
}

// runCallbacks calls the callbacks, and those that they give rise to.
func (m *machine) runCallbacks() {
	for len(m.queue) > 0 && m.work(1) {
		cb := m.queue[0]
		m.queue, m.guard = m.queue[1:], cb.guard
		limit := m.stepLimit
		m.stepLimit -= (limit - m.steps) / 2 // keep some for the others
		if m.observer.hasFound() {
			m.deadline = m.steps + callbackSteps
		}
		chance := maybe
		if cb.function.command != nil {
			chance = usually
		}
		m.perhaps(chance, func() { m.callBlind(cb.function) })
		m.guard, m.stepLimit, m.deadline = nil, limit, 0
	}
}

// callBlind calls a function with unknown arguments.
func (m *machine) callBlind(f *function) value {
	var c call
	for _, p := range f.code.Params[min(len(f.bound), len(f.code.Params)):] {
		if !p.KeywordRest {
			c.args = append(c.args, blindArgument(m, f, p))
		}
	}
	return m.apply(f, c)
}

// callOnInstances calls a method on the instances of a class, making one of each kind if there are none.
func (m *machine) callOnInstances(owner *class, name string) {
	if f, ok := m.bindMethod(owner.statics.get(name), owner).(*function); ok && (owner.statics != owner.methods || f.role == staticMethod || f.role == classMethod) {
		m.callBlind(f)
		return
	}
	family := []*class{owner}
	for _, c := range m.classes {
		if m.work(1) && c != owner && slices.Contains(c.lineage, owner) {
			family = append(family, c)
		}
	}
	if !slices.ContainsFunc(family, func(c *class) bool { return len(c.instances) > 0 }) {
		for _, c := range family[min(1, len(family)-1):] {
			m.instantiateBlind(c)
		}
	}
	for _, c := range family {
		if len(c.instances) > 0 && name != "constructor" && name != "__init__" {
			if f, ok := m.member(c.instances[len(c.instances)-1], name).(*function); ok {
				m.callBlind(f)
			}
		}
	}
}

func (m *machine) instantiateBlind(c *class) {
	if c.scope.module.language == syntax.Go {
		o := m.newObject()
		o.class, o.open, c.instances = c, true, append(c.instances, o)
		return
	}
	var args call
	for _, name := range []string{"constructor", "__init__"} {
		if f, ok := c.inherited(name, false).(*function); ok {
			for range f.code.Params {
				args.args = append(args.args, m.fresh())
			}
		}
	}
	m.instantiate(c, args)
}
