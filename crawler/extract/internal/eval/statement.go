package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

func (m *machine) exec(n *syntax.Node, s *scope) flow {
	if n == nil {
		return next
	}
	if !m.descend() {
		return returned
	}
	defer m.ascend()
	switch n.Kind {
	case syntax.Block:
		return m.execAll(n.List, m.newBlock(s))
	case syntax.Sequence:
		return m.execAll(n.List, s)
	case syntax.If:
		return m.execIf(n, s)
	case syntax.Each:
		return m.execEach(n, s)
	case syntax.While:
		return m.execWhile(n, s)
	case syntax.Breakable:
		if f, _ := m.round(func() flow { return m.exec(n.X, s) }); f != broke {
			return f
		}
	case syntax.Try:
		return m.execTry(n, s)
	case syntax.Return:
		return m.execReturn(n, s)
	case syntax.Throw:
		return thrown
	case syntax.Break:
		return broke
	case syntax.Continue:
		return continued
	case syntax.Export:
		m.export(n, s)
	case syntax.Defer:
		if m.trace != nil {
			m.eval(n.X, s)
		}
	case syntax.InitFields:
		m.initFields(s.owner, s.this)
	default:
		m.eval(n, s)
	}
	return next
}

func (m *machine) newBlock(parent *scope) *scope {
	s := m.newScope(parent)
	s.isBlock = true
	return s
}

func (m *machine) execAll(statements []*syntax.Node, s *scope) flow {
	for _, n := range statements {
		if f := m.exec(n, s); f != next {
			return f
		}
	}
	return next
}

func (m *machine) execIf(n *syntax.Node, s *scope) flow {
	chance := m.truth(m.eval(n.X, s))
	f := m.fork(chance,
		func() flow {
			if m.trace == nil && m.observer.answersList(n.X) {
				m.listed = true
				defer func() { m.listed = false }()
			}
			defer m.assume(n.X, true, s)()
			return m.exec(n.Y, s)
		},
		func() flow {
			defer m.assume(n.X, false, s)()
			return m.exec(n.Z, s)
		})
	if m.trace != nil && chance == always && f >= returned && n.X.Is(syntax.Unary) {
		m.trace.refused = true
	}
	return f
}

// assume narrows a variable that is a whole condition to the options that give the outcome, until undo is called.
func (m *machine) assume(condition *syntax.Node, outcome bool, s *scope) (undo func()) {
	if condition.Is(syntax.Unary) && condition.Text == "!" {
		condition, outcome = condition.X, !outcome
	}
	if !condition.Is(syntax.Name) || s.holder(condition.Text) == nil {
		return func() {}
	}
	variable := s.holder(condition.Text).variables.cells[condition.Text]
	wide, ok := variable.value.(*choice)
	if !ok {
		return func() {}
	}
	narrow := m.join(slices.DeleteFunc(slices.Clone(wide.options), func(option item) bool { return m.truth(option.value) == certainty(!outcome) })...)
	m.store(variable, narrow)
	return func() {
		if variable.value == narrow {
			variable.value = wide
		}
	}
}

func (m *machine) execReturn(n *syntax.Node, s *scope) flow {
	result := n.X
	if f := m.frame.function; result == nil && f != nil {
		result = f.code.Results
	}
	v := m.eval(result, s)
	m.allocate(itemSize)
	m.frame.results = append(m.frame.results, item{v, m.guard.since(m.frame.guard)})
	return returned
}

// execTry takes it that nothing fails unless it is sure to. In a handler, anything may.
func (m *machine) execTry(n *syntax.Node, s *scope) flow {
	if m.trace != nil {
		return m.trace.execTry(n, s)
	}
	f := m.exec(n.X, s)
	if f == thrown && n.Y != nil {
		f = m.exec(n.Y, s)
	}
	return max(f, m.exec(n.Z, s))
}

// round runs the body of a loop once, and reports whether it may have been left early.
// Only a possible return makes what follows the round conditional.
func (m *machine) round(body func() flow) (f flow, unsure bool) {
	guard, results := m.guard, len(m.frame.results)
	f = body()
	unsure = m.guard != guard
	if len(m.frame.results) == results {
		m.guard = guard
	}
	return f, unsure
}

func (m *machine) execEach(n *syntax.Node, s *scope) flow {
	for _, it := range m.apart(m.loopItems(n.Text, m.eval(n.Y, s))) {
		f, _ := m.round(func() flow {
			return m.fork(it.likelihood, func() flow {
				inner := m.newBlock(s)
				m.bind(n.X, it.value, inner, inner)
				return m.exec(n.Z, inner)
			}, proceed)
		})
		if f == broke || !m.work(1) {
			break
		} else if f >= returned {
			return f
		}
	}
	return next
}

func (m *machine) loopItems(kind string, v value) []item {
	switch l, isList := likeliest[*list](v); {
	case kind == "of":
		return m.items(v)
	case kind == "in":
		return m.entries(v, keyOnly)
	case isList || is[*term](settle(v)):
		if !isList {
			l = m.listOf(m.items(v))
		}
		return m.enumerate(l.items)
	}
	return m.entries(v, keyAndValue)
}

// execWhile follows a loop while its condition is known, and then once more.
func (m *machine) execWhile(n *syntax.Node, s *scope) flow {
	endless, rounds := n.X == nil || n.X.Is(syntax.Bool) || n.X.Is(syntax.Number), maxRounds
	if endless {
		rounds = 20
	}
	if m.trace != nil {
		rounds = traceRounds
	}
	for range rounds {
		chance := always
		if n.X != nil {
			chance = m.truth(m.eval(n.X, s))
		}
		f, unsure := m.round(func() flow { return m.fork(chance, func() flow { return m.exec(n.Y, s) }, proceed) })
		if f >= returned {
			return f
		} else if f == broke || chance > usually || endless && unsure {
			break
		}
		m.exec(n.Z, s)
	}
	return next
}
