package eval

import "slices"

// A likelihood says how likely something is. "Usually" is what happens unless a setting says otherwise.
type likelihood uint8

const (
	always likelihood = iota
	usually
	maybe
	rarely
	never
)

func (o likelihood) not() likelihood { return never - o }

func certainty(b bool) likelihood {
	if b {
		return always
	}
	return never
}

// value returns a boolean that is true with this likelihood.
func (o likelihood) value() value {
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
	parent     *guard
	likelihood likelihood
	depth      int
}

// maxGuardWalk bounds the conditions looked at in one comparison of guards.
const maxGuardWalk = 200

func (g *guard) with(o likelihood) *guard {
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

// since returns the likelihood of being at g, given that start was reached.
func (g *guard) since(start *guard) likelihood {
	o := always
	for i := 0; g != start && g != nil && i < maxGuardWalk; i++ {
		if start.level() > g.depth {
			start = start.parent
		} else {
			o, g = max(o, g.likelihood), g.parent
		}
	}
	return o
}

// under runs f as something that happens with the given likelihood.
func (h *heap) under(o likelihood, f func()) {
	saved := h.guard
	h.guard = saved.with(o)
	f()
	h.guard = saved
}

// A cell holds a variable or a member.
type cell struct {
	value      value      // nil if absent
	born       int        // the epoch of its making
	likelihood likelihood // of being present
}

// A change is a cell with a value that it had.
type change struct {
	cell  *cell
	value value
}

// store sets a cell, in a way that the branch being evaluated can undo.
func (h *heap) store(c *cell, v value) {
	if c.born < h.branchEpoch && h.allocate(itemSize) {
		h.trail = append(h.trail, change{c, c.value})
	}
	if c.born < h.handlerStart && (is[str](v) || handlerMarks(settle(v)) > 0) {
		h.stirred++
	}
	if c.born < h.handlerStart {
		for _, option := range options(v) {
			if o, ok := option.value.(*object); ok && o != nil {
				o.kept = true
			}
		}
	}
	c.value = v
}

// overwrite returns what a member or an outer variable holds after v is assigned to it. Past a possible
// return, the assignment may not happen, and no fork will put the old value back.
func (h *heap) overwrite(old, v value, made *guard) value {
	chance := min(h.guard.since(h.branchGuard), h.guard.since(made))
	if old == nil || chance == always || is[*thunk](old) {
		return v
	}
	return h.join(item{v, chance}, item{old, chance.not()})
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
	leaves  likelihood // of jumping past what follows
	cells   []*cell
	changes map[*cell]value
}

// branch runs f with the given likelihood, and then undoes its changes to older cells.
func (h *heap) branch(o likelihood, f func() flow) outcome {
	guard, epoch, mark := h.guard, h.branchEpoch, len(h.trail)
	h.epoch++
	h.guard, h.branchEpoch = guard.with(o), h.epoch
	inner, outer := h.guard, h.branchGuard
	h.branchGuard = inner
	out := outcome{flow: f(), leaves: o}
	switch out.flow {
	case next:
		out.leaves = max(o, h.guard.since(inner).not())
	case thrown:
		out.leaves = never // a program that fails has no tools to speak of
	}
	if len(h.trail) > mark {
		out.changes = map[*cell]value{}
	}
	for _, c := range h.trail[mark:] {
		if _, seen := out.changes[c.cell]; !seen {
			out.cells, out.changes[c.cell] = append(out.cells, c.cell), c.cell.value
			c.cell.value = c.value
		}
	}
	h.work(len(h.trail) - mark)
	h.guard, h.branchGuard, h.branchEpoch, h.trail = guard, outer, epoch, h.trail[:mark]
	return out
}

// fork runs then with the given likelihood and otherwise with the rest, and merges what they did.
func (h *heap) fork(o likelihood, then, otherwise func() flow) flow {
	switch o {
	case always:
		return then()
	case never:
		return otherwise()
	}
	a, b := h.branch(o, then), h.branch(o.not(), otherwise)
	after := func(out outcome, c *cell) value {
		if v, changed := out.changes[c]; changed || out.flow == thrown {
			return v
		}
		return c.value
	}
	for i, c := range slices.Concat(a.cells, b.cells) {
		if _, done := a.changes[c]; !done || i < len(a.cells) {
			if x, y := after(a, c), after(b, c); x != y {
				h.store(c, h.join(item{x, o}, item{y, o.not()}))
			} else if x != nil {
				h.store(c, x)
			}
		}
	}
	if a.flow != next && b.flow != next {
		return min(a.flow, b.flow)
	}
	h.guard = h.guard.with(min(a.leaves, b.leaves).not())
	return next
}

func proceed() flow { return next }

// perhaps runs f with the given likelihood.
func (h *heap) perhaps(o likelihood, f func()) {
	h.fork(o, func() flow { f(); return next }, proceed)
}
