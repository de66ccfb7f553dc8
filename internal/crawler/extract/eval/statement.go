package eval

import (
	"slices"

	"github.com/toolward/toolward/internal/crawler/extract/syntax"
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
	return m.fork(m.truth(m.eval(n.X, s)),
		func() flow {
			if asksForList(n.X) {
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

// execTry takes it that nothing fails unless it is sure to.
func (m *machine) execTry(n *syntax.Node, s *scope) flow {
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
	if unsure = m.guard != guard; len(m.frame.results) == results {
		m.guard = guard
	}
	return f, unsure
}

func (m *machine) execEach(n *syntax.Node, s *scope) flow {
	for _, it := range m.loopItems(n.Text, m.eval(n.Y, s)) {
		f, _ := m.round(func() flow {
			return m.fork(it.odds, func() flow {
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
	return m.entries(v, m.keyAndValue)
}

func (m *machine) enumerate(items []item) []item {
	pairs := make([]item, 0, len(items))
	for i, it := range items {
		if m.work(1) {
			pairs = append(pairs, item{m.newTuple(num(i), it.value), it.odds})
		}
	}
	return pairs
}

// execWhile follows a loop while its condition is known, and then once more.
func (m *machine) execWhile(n *syntax.Node, s *scope) flow {
	endless, rounds := n.X == nil || n.X.Is(syntax.Bool) || n.X.Is(syntax.Number), maxRounds
	if endless {
		rounds = 20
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

// items returns what iterating over v gives.
func (m *machine) items(v value) []item {
	switch v := v.(type) {
	case nothing:
		return nil
	case *list:
		if !m.work(len(v.items) / 8) {
			return nil
		}
		return slices.Clone(v.items)
	case *object:
		if v.isMap {
			return m.entries(v, m.keyAndValue)
		} else if v.class == nil {
			return m.entries(v, keyOnly)
		}
	case *class:
		if v.isEnum {
			return m.enumValues(v)
		}
	case *choice:
		return m.gather(v, m.items)
	}
	return []item{{unknown, maybe}}
}

// gather returns the items of all of a choice's options.
func (m *machine) gather(c *choice, of func(value) []item) (all []item) {
	for _, option := range options(m.present(c)) {
		if len(all) > maxItems {
			return append(all, item{unknown, maybe})
		}
		for _, it := range of(option.value) {
			all = append(all, item{it.value, max(it.odds, option.odds)})
		}
	}
	return all
}

func keyOnly(key, _ value) value                  { return key }
func valueOnly(_, v value) value                  { return v }
func (m *machine) keyAndValue(key, v value) value { return m.newTuple(key, v) }

// entries returns a view of each member of v.
func (m *machine) entries(v value, view func(key, v value) value) (all []item) {
	switch v := v.(type) {
	case nothing:
		return nil
	case *choice:
		return m.gather(v, func(option value) []item { return m.entries(option, view) })
	case *module:
		return m.entries(m.namespace(v), view)
	case *list:
		for i, it := range m.items(v) {
			all = append(all, item{view(num(i), it.value), it.odds})
		}
		return all
	case *object:
		for key, c := range v.all() {
			if !m.work(1) {
				return all
			}
			if key != "__esModule" {
				all = append(all, item{view(keyValue(key), m.read(c.value, v)), c.odds})
			}
		}
		if !v.open {
			return all
		}
	}
	return append(all, item{view(unknown, unknown), maybe})
}

// bind gives v to a pattern. Names are declared in the scope into, or assigned if that is nil.
func (m *machine) bind(target *syntax.Node, v value, s, into *scope) {
	if target == nil || !m.descend() {
		return
	}
	defer m.ascend()
	switch target.Kind {
	case syntax.Name:
		if into == nil {
			if into = s.holder(target.Text); into == nil {
				into = s.module.scope
			}
		}
		m.define(into, target.Text, v)
	case syntax.Member:
		m.setMember(m.eval(target.X, s), str(target.Text), v)
	case syntax.Index:
		m.setMember(m.eval(target.X, s), m.eval(target.Y, s), v)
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
		switch t, isTerm := v.(*term); {
		case target.Is(syntax.Spread):
			m.bind(target.X, m.slice(v, num(i), undefined), s, into)
		case isTerm && i == 0 && s.module.language == syntax.Go: // the result, before its error
			m.bind(target, t, s, into)
		default:
			m.bind(target, m.index(v, num(i)), s, into)
		}
	}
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
