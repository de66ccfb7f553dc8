package eval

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
		if len(m.tools)+len(m.listers) > 0 {
			m.deadline = m.steps + patience
		}
		chance := maybe
		if cb.function.attributes.get(commandMark) != nil {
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
			c.args = append(c.args, m.blindArgument(f, p))
		}
	}
	return m.apply(f, c)
}
