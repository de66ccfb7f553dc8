package eval

import "slices"

// odds say how likely something is. "Usually" is what happens unless a setting says otherwise.
type odds uint8

const (
	always odds = iota
	usually
	maybe
	rarely
	never
)

func (o odds) not() odds { return never - o }

func certainty(b bool) odds {
	if b {
		return always
	}
	return never
}

// value returns a boolean that is true with these odds.
func (o odds) value() value {
	switch o {
	case always, never:
		return boolean(o == always)
	case maybe:
		return unknown
	}
	return &choice{[]item{{boolean(true), o}, {boolean(false), o.not()}}}
}

// A guard is an undecided condition on the way to the code being evaluated. nil is none.
type guard struct {
	parent *guard
	odds   odds
	depth  int
}

// maxGuardWalk bounds the conditions looked at in one comparison of guards.
const maxGuardWalk = 200

func (g *guard) with(o odds) *guard {
	if o == always {
		return g
	}
	return &guard{g, o, g.level() + 1}
}

func (g *guard) level() int {
	if g == nil {
		return 0
	}
	return g.depth
}

// since returns the odds of being at g, given that start was reached.
func (g *guard) since(start *guard) odds {
	o := always
	for i := 0; g != start && g != nil && i < maxGuardWalk; i++ {
		if start.level() > g.depth {
			start = start.parent
		} else {
			o, g = max(o, g.odds), g.parent
		}
	}
	return o
}

// under runs f as something that happens with the given odds.
func (m *machine) under(o odds, f func()) {
	saved := m.guard
	m.guard = saved.with(o)
	f()
	m.guard = saved
}

// A cell holds a variable or a member.
type cell struct {
	value value // nil if absent
	born  int   // the epoch of its making
	odds  odds  // of being present
}

// A change is a cell with a value that it had.
type change struct {
	cell  *cell
	value value
}

// store sets a cell, in a way that the branch being evaluated can undo.
func (m *machine) store(c *cell, v value) {
	if c.born < m.branchEpoch && m.allocate(itemSize) {
		m.trail = append(m.trail, change{c, c.value})
	}
	c.value = v
}

// overwrite returns what a member or an outer variable holds after v is assigned to it. Past a possible
// return, the assignment may not happen, and no fork will put the old value back.
func (m *machine) overwrite(old, v value, made *guard) value {
	chance := min(m.guard.since(m.branchGuard), m.guard.since(made))
	if old == nil || chance == always || is[*thunk](old) {
		return v
	}
	return m.join(item{v, chance}, item{old, chance.not()})
}

// A flow is how a statement ended.
type flow uint8

const (
	next flow = iota
	continued
	broke
	returned
	thrown
)

// An outcome is what one side of a fork did.
type outcome struct {
	flow    flow
	leaves  odds // of jumping past what follows
	cells   []*cell
	changes map[*cell]value
}

// branch runs f with the given odds, and then undoes its changes to older cells.
func (m *machine) branch(o odds, f func() flow) outcome {
	guard, epoch, mark := m.guard, m.branchEpoch, len(m.trail)
	m.epoch++
	m.guard, m.branchEpoch = guard.with(o), m.epoch
	inner, outer := m.guard, m.branchGuard
	m.branchGuard = inner
	out := outcome{flow: f(), leaves: o}
	switch out.flow {
	case next:
		out.leaves = max(o, m.guard.since(inner).not())
	case thrown:
		out.leaves = never // a program that fails has no tools to speak of
	}
	if len(m.trail) > mark {
		out.changes = map[*cell]value{}
	}
	for _, c := range m.trail[mark:] {
		if _, seen := out.changes[c.cell]; !seen {
			out.cells, out.changes[c.cell] = append(out.cells, c.cell), c.cell.value
			c.cell.value = c.value
		}
	}
	m.work(len(m.trail) - mark)
	m.guard, m.branchGuard, m.branchEpoch, m.trail = guard, outer, epoch, m.trail[:mark]
	return out
}

// fork runs then with the given odds and otherwise with the rest, and merges what they did.
func (m *machine) fork(o odds, then, otherwise func() flow) flow {
	switch o {
	case always:
		return then()
	case never:
		return otherwise()
	}
	a, b := m.branch(o, then), m.branch(o.not(), otherwise)
	after := func(out outcome, c *cell) value {
		if v, changed := out.changes[c]; changed || out.flow == thrown {
			return v
		}
		return c.value
	}
	for i, c := range slices.Concat(a.cells, b.cells) {
		if _, done := a.changes[c]; !done || i < len(a.cells) {
			if x, y := after(a, c), after(b, c); x != y {
				m.store(c, m.join(item{x, o}, item{y, o.not()}))
			} else if x != nil {
				m.store(c, x)
			}
		}
	}
	if a.flow != next && b.flow != next {
		return min(a.flow, b.flow)
	}
	m.guard = m.guard.with(min(a.leaves, b.leaves).not())
	return next
}

func proceed() flow { return next }

// perhaps runs f with the given odds.
func (m *machine) perhaps(o odds, f func()) {
	m.fork(o, func() flow { f(); return next }, proceed)
}
