package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A call is the arguments of one call, and where it is written.
type call struct {
	this       value
	args       []value
	likelihood []likelihood // of each argument, if some were spread
	named      *object
	node       *syntax.Node
	scope      *scope
}

// arg returns a positional argument, or undefined.
func (c call) arg(i int) value {
	if i < len(c.args) {
		return c.args[i]
	}
	return undefined
}

// param returns the argument given by name or at place i, or undefined.
func (c call) param(i int, name string) value {
	if v := c.named.get(name); v != nil {
		return v
	}
	return c.arg(i)
}

// rest returns the arguments from place i on.
func (c call) rest(i int) (items []item) {
	for ; i < len(c.args); i++ {
		it := item{c.args[i], always}
		if behind := len(c.args) - i; behind <= len(c.likelihood) { // arguments may have been put in front
			it.likelihood = c.likelihood[len(c.likelihood)-behind]
		}
		items = append(items, it)
	}
	return items
}

func with(args ...value) call { return call{args: args} }

func (m *machine) evalArguments(n *syntax.Node, s *scope) call {
	c := call{node: n, scope: s}
	items := m.evalItems(n.List, s)
	c.args = values(items)
	if slices.ContainsFunc(items, item.uncertain) {
		for _, it := range items {
			c.likelihood = append(c.likelihood, it.likelihood)
		}
	}
	for _, argument := range n.List {
		if !argument.Is(syntax.Keyword) {
			continue
		}
		if c.named == nil {
			c.named = m.newObject()
		}
		if v := m.eval(argument.X, s); argument.Text == "" {
			m.copyInto(c.named, v)
		} else {
			m.put(c.named, argument.Text, v)
		}
	}
	return c
}

func (m *machine) evalCall(n *syntax.Node, s *scope) value {
	switch {
	case n.X.Is(syntax.Name) && n.X.Text == "super":
		return m.callSuper(m.evalArguments(n, s))
	case n.X.Is(syntax.Name) && m.library.compilerHelpers[n.X.Text] != nil:
		return m.library.compilerHelpers[n.X.Text](m, m.evalArguments(n, s))
	case n.Kind == syntax.New:
		return m.construct(m.eval(n.X, s), m.evalArguments(n, s))
	case !n.X.Is(syntax.Member):
		return m.call(m.eval(n.X, s), m.evalArguments(n, s))
	}
	receiver := m.eval(n.X.X, s)
	if missing(receiver) && inOptionalChain(n.X) {
		return undefined
	}
	c := m.evalArguments(n, s)
	if !inOptionalChain(n.X) {
		receiver = m.present(receiver)
	}
	if m.trace != nil {
		receiver = m.trace.receiver(receiver)
	}
	return m.across(receiver, func(receiver value) value {
		if missing(receiver) && inOptionalChain(n.X) {
			return undefined
		}
		return m.callMethod(receiver, n.X.Text, c)
	})
}

func (m *machine) callMethod(receiver value, name string, c call) value {
	c.this = receiver
	callee := m.member(receiver, name)
	if callee != unknown && callee != undefined {
		return m.call(callee, c)
	}
	if method := m.collectionMethod(receiver, name); method != nil {
		return m.call(method, c)
	}
	switch name { // a promise is the same as its result
	case "then":
		return m.call(c.arg(0), with(receiver))
	case "catch", "finally":
		if m.trace != nil {
			m.trace.callBack("catch", c, "")
		}
		return receiver
	}
	return m.call(m.termMember(unknown, name), c)
}

func (m *machine) call(callee value, c call) value {
	if !m.descend() {
		return unknown
	}
	defer m.ascend()
	if m.trace != nil {
		if v := m.trace.call(callee, c); v != nil {
			return v
		}
	}
	switch callee := callee.(type) {
	case *choice:
		return m.across(m.present(callee), func(callee value) value { return m.call(callee, c) })
	case *function:
		return m.apply(callee, c)
	case *native:
		return orUnknown(callee.run(m, c))
	case *class:
		return m.instantiate(callee, c)
	case *term:
		return m.callTerm(callee, c)
	case *object:
		if callee.callee != nil {
			return m.call(callee.callee, c)
		}
		if callee.class != nil && callee.class.inherited("__call__", false) != nil {
			return m.callMethod(callee, "__call__", c)
		}
	}
	return unknown
}

// callTerm calls something from outside the source.
func (m *machine) callTerm(t *term, c call) value {
	if run := m.libraryFunction(t); run != nil {
		if v := run(m, c); v != nil {
			return v
		}
	}
	if m.language() == syntax.JavaScript && !t.isCall && t.parent != nil && t.parent.parent != nil {
		switch t.name { // as in server.tool.bind(server)
		case "bind":
			return t.parent
		case "call":
			c.args = values(c.rest(1))
			return m.call(t.parent, c)
		case "apply":
			c.args = values(m.items(c.arg(1)))
			return m.call(t.parent, c)
		}
	}
	if v := m.observer.noticeCall(t, c); v != nil {
		return v
	}
	if v := callOptionParser(m, t, c); v != nil {
		return v
	}
	if v := m.schemas.parseWithZod(t, c); v != nil {
		return v
	}
	if t.isZod() {
		return m.callResult(t, c)
	}
	m.observer.noticeHandover(t, c)
	for _, argument := range c.args {
		m.escape(argument, 2)
	}
	if c.named != nil {
		m.escape(c.named, 2)
	}
	if m.language() == syntax.Go {
		m.expose(t, c)
	}
	return m.callResult(t, c)
}

func (m *machine) callResult(t *term, c call) *term {
	if t.distance >= maxDistance || !m.allocate(termSize+itemSize*len(c.args)) {
		return unknown
	}
	result := &term{parent: t, name: t.name, origin: t.origin, isCall: true, args: c.args, named: c.named, guard: m.guard, born: m.epoch, distance: t.distance + 1}
	result.spelling = m.spellResult(t, c)
	if m.trace == nil {
		m.observer.noticeResult(result, c)
	}
	return result
}

// A usage is the record of one function's calls.
type usage struct {
	latest     *function
	calls      int
	active     int
	guard      *guard // at the outermost call in progress
	callbacks  int
	idleSteps  int // spent in calls that registered nothing
	outerCalls int // how many of those there were
	blind      int // calls with unknown arguments that gave and registered nothing
}

func (m *machine) usageOf(code *syntax.Function) *usage {
	u := m.usage[code]
	if u == nil {
		u = &usage{}
		m.usage[code] = u
	}
	return u
}

func (m *machine) newFunction(code *syntax.Function, s *scope) *function {
	m.allocate(termSize)
	f := &function{code: code, scope: s, owner: s.owner}
	m.usageOf(code).latest = f
	return f
}

// apply calls a function of the source, unless that has proved fruitless or endless.
func (m *machine) apply(f *function, c call) value {
	if t := bundledZodFunction(m, f); t != nil {
		return m.callResult(t, c)
	}
	if class := bundledZodClass(c); class != nil {
		return class
	}
	if m.trace != nil {
		return m.trace.apply(f, c)
	}
	u := m.usageOf(f.code)
	blind := len(c.args) > 0 && c.named == nil && !slices.ContainsFunc(c.args, isKnown)
	if blind && (u.active > 0 || u.blind >= 8) || u.active > 12 || u.active > 1 && m.guard.since(u.guard) >= maybe {
		return unknown
	}
	if m.calls >= maxCalls || u.idleSteps > maxIdleSteps+u.outerCalls*cheapCall {
		m.cutShort = true
		return unknown
	}
	start, limit, progress := m.steps, m.stepLimit, m.progress
	m.stepLimit -= (limit - start) / 16 // whatever happens in there, the caller can go on
	u.calls, u.active, m.calls = u.calls+1, u.active+1, m.calls+1
	if u.active == 1 {
		u.guard = m.guard
	}
	result := m.enter(f, c)
	u.active, m.calls, m.stepLimit = u.active-1, m.calls-1, limit
	if m.progress == progress && u.active == 0 {
		u.idleSteps, u.outerCalls = u.idleSteps+m.steps-start, min(u.outerCalls+1, 500)
		if blind && result == unknown && f.this == nil {
			u.blind++
		}
	}
	return result
}

// isKnown reports whether the source says anything of v.
func isKnown(v value) bool {
	if c, ok := v.(*choice); ok {
		return slices.ContainsFunc(c.options, func(option item) bool { return !missing(option.value) && isKnown(option.value) })
	}
	t, ok := v.(*term)
	return !ok || t.isCall && t.isZod()
}

func (m *machine) enter(f *function, c call) value {
	s := m.newScope(f.scope)
	s.owner = f.owner
	if f.this != nil {
		s.this = f.this
	} else if !f.code.Arrow {
		s.this = orUnknown(c.this)
	}
	if len(f.bound) > 0 {
		c.args = slices.Concat(f.bound, c.args)
	}
	if f.boundNames != nil {
		named := m.clone(f.boundNames)
		m.copyInto(named, c.named)
		c.named = named
	}
	fr := &frame{caller: m.frame, function: f, args: c.args, scope: s, guard: m.guard}
	m.frame = fr
	if f.code.Generator && f.role != property {
		fr.yields = m.newList()
	}
	m.bindParams(f.code, c, s)
	if m.exec(f.code.Body, s) == next {
		fr.results = append(fr.results, item{undefined, m.guard.since(fr.guard)})
	}
	m.frame, m.guard = fr.caller, fr.guard
	if m.trace != nil && fr.caller.function == nil {
		m.trace.returned = len(fr.results) > 0
	}
	if fr.yields != nil {
		return fr.yields
	}
	return m.join(fr.results...)
}

func (m *machine) bindParams(code *syntax.Function, c call, s *scope) {
	if !code.Arrow && len(code.Params) == 0 {
		m.define(s, "arguments", m.newList(c.args...))
	}
	for i, p := range code.Params {
		switch {
		case p.Rest:
			m.bind(p.Target, m.listOf(c.rest(i)), s, s)
			c.args = c.args[:min(i, len(c.args))]
		case p.KeywordRest:
			m.bind(p.Target, m.otherNames(code, c.named), s, s)
		default:
			v := c.param(i, p.Name())
			if v == undefined && c.named != nil && c.named.open {
				v = unknown
			}
			m.bind(p.Target, m.orDefault(v, p.Default, s), s, s)
		}
	}
}

// otherNames returns the keyword arguments that no parameter takes.
func (m *machine) otherNames(code *syntax.Function, named *object) *object {
	rest := m.clone(named)
	for _, p := range code.Params {
		m.put(rest, p.Name(), nil)
	}
	return rest
}

// decorate applies a decorator. One whose result is unknown is taken to leave its subject as it is.
func (m *machine) decorate(n *syntax.Node, s *scope) value {
	decorator, subject := m.eval(n.X, s), m.eval(n.Y, s)
	c := call{args: []value{subject}, node: n, scope: s}
	if s.module.language == syntax.JavaScript {
		m.observer.noticeDecorator(decorator, c)
		return subject
	}
	result := m.call(decorator, c)
	if f, ok := likeliest[*function](result); ok {
		return f
	} else if is[*object](result) || is[*class](result) {
		return result
	}
	return subject
}
