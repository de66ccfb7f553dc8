package eval

import "github.com/toolward/toolward/crawler/extract/internal/syntax"

// bind gives v to a pattern. Names are declared in the scope into, or assigned if that is nil.
func (m *machine) bind(target *syntax.Node, v value, s, into *scope) {
	if target == nil || !m.descend() {
		return
	}
	defer m.ascend()
	switch target.Kind {
	case syntax.Name:
		if into == nil {
			switch into = s.holder(target.Text); into {
			case nil:
				into = s.module.scope
			case s.module.scope:
				v = m.overwrite(into.variables.get(target.Text), v, nil)
			}
		}
		m.define(into, target.Text, v)
	case syntax.Member:
		m.setMember(m.eval(target.X, s), str(target.Text), v)
	case syntax.Index:
		if m.observer.noticeIndexed(target, v, s) == nil {
			m.setMember(m.eval(target.X, s), m.eval(target.Y, s), v)
		}
	case syntax.TypeOf: // *p = v
		if o, ok := m.eval(target.X, s).(*object); ok {
			m.copyInto(o, v)
		} else {
			m.bind(target.X, v, s, nil)
		}
	case syntax.Default:
		m.bind(target.X, m.orDefault(v, target.Y, s), s, into)
	case syntax.Array, syntax.Tuple:
		m.bindPlaces(target.List, v, s, into)
	case syntax.Object:
		m.bindMembers(target.List, v, s, into)
	}
}

// orDefault replaces an undefined v. An unknown one is taken to be the default unless it is set.
func (m *machine) orDefault(v value, fallback *syntax.Node, s *scope) value {
	if fallback == nil {
		return v
	}
	return m.across(v, func(option value) value {
		if option == undefined {
			return m.eval(fallback, s)
		} else if t, ok := option.(*term); ok && t.origin == "" && !is[*choice](v) {
			return m.join(item{m.eval(fallback, s), usually}, item{t, rarely})
		}
		return option
	})
}

func (m *machine) bindPlaces(targets []*syntax.Node, v value, s, into *scope) {
	for i, target := range targets {
		switch {
		case target.Is(syntax.Spread):
			m.bind(target.X, m.slice(v, num(i), undefined), s, into)
		case s.module.language == syntax.Go:
			m.bind(target, m.across(v, func(v value) value { return m.resultAt(v, i) }), s, into)
		default:
			m.bind(target, m.index(v, num(i)), s, into)
		}
	}
}

// resultAt returns one of the results of a Go call. A library's single value is the result before its error.
func (m *machine) resultAt(results value, i int) value {
	switch {
	case is[*list](results), is[*term](results) && i > 0:
		return m.index(results, num(i))
	case i == 0:
		return results
	}
	return null
}

func (m *machine) bindMembers(targets []*syntax.Node, v value, s, into *scope) {
	var taken []string
	for _, target := range targets {
		if target.Is(syntax.Pair) {
			key := m.eval(target.X, s)
			taken = append(taken, textOf(key))
			m.bind(target.Y, m.index(v, key), s, into)
		} else if target.Is(syntax.Spread) {
			rest := m.clone(v)
			for _, key := range taken {
				m.put(rest, key, nil)
			}
			m.bind(target.X, rest, s, into)
		}
	}
}

func (m *machine) declare(n *syntax.Node, s *scope) value {
	into := s
	for n.Flags&syntax.Hoisted != 0 && into.isBlock {
		into = into.parent
	}
	if n.Y == nil && n.X.Is(syntax.Name) && into.variables.get(n.X.Text) != nil {
		return undefined // var x, again
	}
	v := m.eval(n.Y, s)
	m.bind(n.X, v, s, into)
	return v
}
