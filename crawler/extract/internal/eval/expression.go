package eval

import (
	"path"
	"strconv"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// eval returns the value of an expression, which is never nil.
func (m *machine) eval(n *syntax.Node, s *scope) value {
	if n == nil {
		return undefined
	}
	if !m.descend() {
		return unknown
	}
	v := m.evalOperation(n, s)
	m.ascend()
	if m.trace != nil {
		return m.trace.evaluated(n, s, orUnknown(v))
	}
	return orUnknown(v)
}

func (m *machine) evalOperation(n *syntax.Node, s *scope) value {
	switch n.Kind {
	case syntax.Name:
		return m.lookup(s, n.Text)
	case syntax.Member:
		if n.Text == "default" && n.X.Is(syntax.Import) && s.module.language == syntax.JavaScript {
			return m.defaultExport(n, m.eval(n.X, s))
		}
		return m.selectFrom(n, s, func(v value) value { return m.member(v, n.Text) })
	case syntax.Index:
		key := m.eval(n.Y, s)
		return m.selectFrom(n, s, func(v value) value { return m.index(v, key) })
	case syntax.Slice:
		return m.slice(m.eval(n.X, s), m.eval(n.Y, s), m.eval(n.Z, s))
	case syntax.Call, syntax.New:
		return m.evalCall(n, s)
	case syntax.Decorate:
		return m.decorate(n, s)
	case syntax.Import:
		return m.importModule(s, n.Text)
	case syntax.Lazy:
		return &thunk{node: n.X, scope: s}
	case syntax.TypeOf:
		return m.eval(n.X, s)
	case syntax.Unary:
		return m.unary(n, s)
	case syntax.Binary:
		return m.binary(n.Text, m.eval(n.X, s), m.eval(n.Y, s))
	case syntax.Logical:
		return m.logical(n, s)
	case syntax.Ternary:
		return m.ternary(n, s)
	case syntax.Declare:
		return m.declare(n, s)
	case syntax.Assign:
		v := m.eval(n.Y, s)
		m.bind(n.X, v, s, nil)
		return v
	case syntax.Yield:
		return m.yield(n, s)
	case syntax.Sequence, syntax.Unknown:
		var last value
		for _, part := range n.List {
			if v := m.eval(part, s); n.Kind == syntax.Sequence {
				last = v
			}
		}
		return last
	}
	return m.evalLiteral(n, s)
}

func (m *machine) selectFrom(n *syntax.Node, s *scope, pick func(value) value) value {
	from := m.eval(n.X, s)
	if !inOptionalChain(n) {
		return pick(from)
	}
	return m.across(from, func(v value) value {
		if missing(v) {
			return undefined
		}
		return pick(v)
	})
}

func inOptionalChain(n *syntax.Node) bool {
	for range 4 {
		if !n.Is(syntax.Member) && !n.Is(syntax.Index) && !n.Is(syntax.Call) {
			break
		} else if n.Flags&syntax.Optional != 0 {
			return true
		}
		n = n.X
	}
	return false
}

func (m *machine) evalLiteral(n *syntax.Node, s *scope) value {
	switch n.Kind {
	case syntax.String:
		return str(n.Text)
	case syntax.Number:
		return parseNumber(n.Text)
	case syntax.Bool:
		return boolean(n.Text == "true")
	case syntax.Null:
		return null
	case syntax.Undefined:
		return undefined
	case syntax.Regexp:
		return compile(m, n.Text, n.X.Text)
	case syntax.Template:
		var text value = str("")
		for _, part := range n.List {
			text = m.concat(text, m.eval(part, s))
		}
		return text
	case syntax.Array, syntax.Tuple:
		l := m.listOf(m.evalItems(n.List, s))
		l.tuple = n.Kind == syntax.Tuple
		return l
	case syntax.Object:
		return m.evalObject(n, s)
	case syntax.Composite:
		return m.composite(n, s)
	case syntax.Zero:
		return m.zero(n.X, s)
	case syntax.Func:
		return m.newFunction(n.Func, s)
	case syntax.Class:
		return m.newClass(n, s)
	case syntax.Lookup, syntax.Assert, syntax.Failed, syntax.Tagged:
		return &native{m.library.operations[n.Kind]}
	case syntax.Embed:
		return readFile(m, path.Join(path.Dir(s.file), n.Text))
	}
	return unknown
}

func parseNumber(text string) value {
	if len(text) > 64 {
		return unknown
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return num(n)
	}
	if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
		return num(f)
	}
	return unknown
}

func (m *machine) evalItems(nodes []*syntax.Node, s *scope) (items []item) {
	for _, n := range nodes {
		switch {
		case !m.work(0):
		case n.Is(syntax.Spread):
			if spread := m.items(m.eval(n.X, s)); m.allocate(itemSize * len(spread)) {
				items = append(items, spread...)
			}
		case !n.Is(syntax.Keyword):
			items = append(items, item{m.eval(n, s), always})
		}
	}
	return items
}

func (m *machine) evalObject(n *syntax.Node, s *scope) value {
	o := m.newObject()
	for _, member := range n.List {
		if member.Is(syntax.Pair) {
			m.setMember(o, m.eval(member.X, s), m.eval(member.Y, s))
		} else if member.Is(syntax.Spread) {
			m.copyInto(o, m.eval(member.X, s))
		}
	}
	if m.trace == nil {
		m.observer.noticeObject(o, n, s)
	}
	return o
}

func (m *machine) yield(n *syntax.Node, s *scope) value {
	items := m.evalItems([]*syntax.Node{n.X}, s)
	if m.frame.yields != nil {
		for _, it := range items {
			m.push(m.frame.yields, it)
		}
	}
	if len(items) != 1 {
		return unknown
	}
	return items[0].value // compilers write await as yield
}

func (m *machine) ternary(n *syntax.Node, s *scope) value {
	chance := m.truth(m.eval(n.X, s))
	var yes, no value
	side := func(result *value, branch *syntax.Node, outcome bool) func() flow {
		return func() flow {
			defer m.assume(n.X, outcome, s)()
			*result = m.eval(branch, s)
			return next
		}
	}
	m.fork(chance, side(&yes, n.Y, true), side(&no, n.Z, false))
	return m.join(item{yes, chance}, item{no, chance.not()})
}

func (m *machine) logical(n *syntax.Node, s *scope) value {
	enough := func(v value) likelihood { // the likelihood that the left side is the result
		switch n.Text {
		case "&&":
			return m.truth(v).not()
		case "||":
			return m.truth(v)
		}
		return m.equal(v, null, false).not()
	}
	left := m.eval(n.X, s)
	chance := likelihoodOver(left, enough)
	if chance == always {
		return left
	}
	if t, ok := left.(*term); ok && n.Text == "??" && chance == maybe && t.origin == "" {
		chance = rarely // a fallback for something unknown is its default
	}
	results := []item{{likelihood: chance.not()}}
	m.perhaps(chance.not(), func() { results[0].value = m.eval(n.Y, s) })
	for _, option := range options(left) {
		if enough(option.value) == never {
			continue
		} else if n.Text == "&&" && is[*term](option.value) {
			option.value = boolean(false)
		}
		results = append(results, item{option.value, max(option.likelihood, chance)})
	}
	return m.join(results...)
}

// truth returns the likelihood that v counts as true.
func (m *machine) truth(v value) likelihood {
	switch v := v.(type) {
	case nothing:
		return never
	case boolean:
		return certainty(bool(v))
	case str:
		return certainty(v != "")
	case num:
		return certainty(v != 0)
	case *choice:
		return likelihoodOver(v, m.truth)
	case partial:
		if m.trace != nil && !strings.ContainsFunc(string(v), func(r rune) bool { return !isMark(r) }) {
			return maybe
		}
	case *term:
		if m.trace != nil && handlerMarks(v) > 0 {
			return maybe
		} else if v.isOption() {
			return rarely
		} else if !m.exists(v) {
			return maybe
		}
	case *list:
		if m.language() == syntax.Python {
			return m.anyOf(v.items)
		}
	case *object:
		if m.language() == syntax.Python && v.class == nil {
			return m.anyOf(m.entries(v, keyOnly))
		}
	}
	return always
}

// isOption reports whether t is a member of something unknown: an option that nobody is known to have set.
func (t *term) isOption() bool { return t.origin == "" && t.parent != nil && !t.isCall }

// exists reports whether t is surely an object: a module, a class, an instance or a schema.
func (m *machine) exists(t *term) bool {
	if t.origin == "" || t.name == "" {
		return false
	}
	if m.language() == syntax.Go {
		return t.isCall && strings.HasPrefix(t.name, "New")
	}
	isClass := t.name[0] >= 'A' && t.name[0] <= 'Z' && strings.ToUpper(t.name) != t.name
	return t.parent == nil && t.path != "" && t.origin != globalOrigin || isClass && t.isCall && t.distance <= 2 || t.isZod()
}
