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
	inner := m.guard
	out := outcome{flow: f(), leaves: o}
	if out.flow == next {
		out.leaves = max(o, m.guard.since(inner).not())
	} else if out.flow == thrown {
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
	m.guard, m.branchEpoch, m.trail = guard, epoch, m.trail[:mark]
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

// maxOptions bounds a choice. It is high because a table looked up by an unknown key gives all that it holds.
const maxOptions = 96

// join returns a value that stands for any of the given ones. Lists become one list.
func (m *machine) join(alternatives ...item) value {
	var all []item
	for _, alternative := range alternatives {
		if alternative.value == nil || alternative.odds == never {
			continue
		}
		for _, option := range options(alternative.value) {
			m.work(1 + len(all)/8)
			option.odds = max(option.odds, alternative.odds)
			if i := slices.IndexFunc(all, func(old item) bool { return alike(old.value, option.value) }); i >= 0 {
				all[i].odds = min(all[i].odds, option.odds)
			} else if len(all) < maxOptions {
				all = append(all, option)
			} else {
				all[maxOptions-1] = item{unknown, maybe}
			}
		}
	}
	switch all = m.mergeLists(all); {
	case len(all) == 1:
		return all[0].value
	case len(all) == 0 || !m.allocate(itemSize*len(all)):
		return unknown
	}
	return &choice{all}
}

// alike reports whether two values are the same, or are parts of something unknown, which nothing can tell apart.
func alike(x, y value) bool {
	a, aIsTerm := x.(*term)
	b, bIsTerm := y.(*term)
	return x == y || aIsTerm && bIsTerm && a.origin == "" && b.origin == "" && a.parent != nil && b.parent != nil
}

func (m *machine) mergeLists(all []item) []item {
	var lists, rest []item
	for _, option := range all {
		if is[*list](option.value) {
			lists = append(lists, option)
		}
	}
	if len(lists) < 2 || !m.descend() {
		return all
	}
	defer m.ascend()
	best := never
	for _, option := range all {
		if is[*list](option.value) {
			best = min(best, option.odds)
		} else {
			rest = append(rest, option)
		}
	}
	if tuple := m.mergeTuples(lists); tuple != nil {
		return append(rest, item{tuple, best})
	}
	return append(rest, item{m.union(lists), best})
}

// mergeTuples joins tuples of one length place by place, or returns nil.
func (m *machine) mergeTuples(tuples []item) *list {
	size := len(tuples[0].value.(*list).items)
	for _, t := range tuples {
		if l := t.value.(*list); !l.tuple || len(l.items) != size {
			return nil
		}
	}
	places := make([]value, size)
	for i := range places {
		alternatives := make([]item, len(tuples))
		for j, t := range tuples {
			alternatives[j] = item{t.value.(*list).items[i].value, t.odds}
		}
		if places[i] = unknown; m.work(1) {
			places[i] = m.join(alternatives...)
		}
	}
	return m.newTuple(places...)
}

// union lists each item once. One that is in all the lists is as sure as it was.
func (m *machine) union(lists []item) *list {
	type tally struct {
		place, lists, last int
		worst              odds
	}
	merged, tallies := m.newList(), map[value]*tally{}
	for n, l := range lists {
		merged.set = merged.set || l.value.(*list).set
		for _, it := range l.value.(*list).items {
			t := tallies[it.value]
			if !m.work(1) || t == nil && !m.allocate(itemSize) {
				return merged
			} else if t == nil {
				t = &tally{place: len(merged.items), last: -1}
				tallies[it.value], merged.items = t, append(merged.items, item{it.value, never})
			}
			if t.last != n {
				t.lists, t.last, t.worst = t.lists+1, n, max(t.worst, it.odds)
			}
			place := &merged.items[t.place]
			if place.odds = min(place.odds, max(it.odds, l.odds, usually)); t.lists == len(lists) {
				place.odds = min(place.odds, t.worst)
			}
		}
	}
	return merged
}

// across applies f to each option of v, and joins the results. A nil result is unknown.
func (m *machine) across(v value, f func(value) value) value {
	c, ok := v.(*choice)
	if !ok {
		return orUnknown(f(v))
	}
	results := make([]item, 0, len(c.options))
	for _, option := range c.options {
		if m.work(1) {
			m.under(option.odds, func() { results = append(results, item{orUnknown(f(option.value)), option.odds}) })
		}
	}
	return m.join(results...)
}

// present drops the options of v that could not be used without failing.
func (m *machine) present(v value) value {
	c, ok := v.(*choice)
	if !ok {
		return v
	}
	return m.join(slices.DeleteFunc(slices.Clone(c.options), func(option item) bool { return missing(option.value) })...)
}

// oddsOver returns the odds that a test holds for v.
func oddsOver(v value, test func(value) odds) odds {
	c, ok := v.(*choice)
	if !ok {
		return test(v)
	}
	holds, fails := never, never
	for _, option := range c.options {
		o := test(option.value)
		holds, fails = min(holds, max(o, option.odds)), min(fails, max(o.not(), option.odds))
	}
	switch {
	case fails == never:
		return always
	case holds == never:
		return never
	case fails == rarely && holds != rarely:
		return usually
	case holds == rarely && fails != rarely:
		return rarely
	}
	return maybe
}

// setting is a value that is fallback unless the user sets it.
func (m *machine) setting(fallback value) value {
	return m.join(item{fallback, usually}, item{unknown, rarely})
}

func orUnknown(v value) value {
	if v == nil {
		return unknown
	}
	return v
}
