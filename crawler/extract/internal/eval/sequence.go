package eval

import "slices"

// sift returns the items of l that are among others, or those that are not.
func (m *machine) sift(l *list, others value, among bool) *list {
	sifted := m.listOf(m.filter(m.items(l), &native{func(m *machine, c call) value {
		if among {
			return m.contains(others, c.arg(0)).value()
		}
		return kept(m.contains(others, c.arg(0))).value()
	}}))
	sifted.set = l.set
	return sifted
}

// kept returns the odds that something stays, given those of its removal. A filter that cannot be decided most likely keeps it.
func kept(removal odds) odds {
	if removal == maybe {
		return usually
	}
	return removal.not()
}

// indexOf returns the place of an item, or -1.
func (m *machine) indexOf(l, sought value) value {
	items := m.items(l)
	m.work(len(items))
	at := slices.IndexFunc(items, func(it item) bool { return m.equal(it.value, sought, true) != never })
	if at < 0 {
		return num(-1)
	}
	chance := m.contains(l, sought)
	return m.join(item{num(at), chance}, item{num(-1), chance.not()})
}

// splice takes out a known stretch of a list, and adds the new items.
func splice(m *machine, l *list, c call) value {
	start, startKnown := place(c.arg(0), 0, len(l.items))
	count, countKnown := place(c.arg(1), len(l.items), len(l.items))
	if startKnown && countKnown && m.exact(l) {
		for i := start; i < min(start+count, len(l.items)); i++ {
			l.items[i].odds = m.guard.since(l.guard).not()
		}
		l.items = slices.DeleteFunc(l.items, func(it item) bool { return it.odds == never })
	} else {
		doubt(l)
	}
	for _, added := range c.rest(2) {
		m.push(l, added)
	}
	return unknown
}

// zip pairs the items of lists whose places are all known.
func zip(m *machine, c call) value {
	var columns [][]item
	rows := maxItems
	for _, argument := range c.args {
		column := m.listOf(m.items(argument))
		if !m.exact(column) {
			return nil
		}
		columns, rows = append(columns, column.items), min(rows, len(column.items))
	}
	zipped := m.newList()
	for i := 0; i < rows && len(columns) > 0 && m.work(len(columns)); i++ {
		row := m.newTuple()
		for _, column := range columns {
			m.push(row, column[i])
		}
		m.push(zipped, item{row, always})
	}
	return zipped
}

// filterBy is Python's filter(test, items).
func filterBy(m *machine, c call) value {
	test := c.arg(0)
	if missing(test) {
		test = &native{first}
	}
	return m.listOf(m.filter(m.items(c.arg(1)), test))
}

// firstItem is Python's next(items, default), on an iterator that is not used again.
func firstItem(m *machine, c call) value {
	if !is[*list](c.arg(0)) {
		return nil
	}
	return m.firstOf(m.items(c.arg(0)), c.arg(1))
}

// firstOf returns the first of the items that is there, or else the fallback.
func (m *machine) firstOf(items []item, fallback value) value {
	if i := slices.IndexFunc(items, func(it item) bool { return it.odds == always }); i >= 0 {
		return m.join(items[:i+1]...)
	}
	return m.join(append(items, item{fallback, m.anyOf(items).not()})...)
}

// deleteMatching is Go's slices.DeleteFunc.
func deleteMatching(m *machine, c call) value {
	return m.listOf(m.filter(m.items(c.arg(0)), &native{func(m *machine, each call) value {
		return m.truth(m.call(c.arg(1), with(each.arg(0)))).not().value()
	}}))
}

// firstSet is Go's cmp.Or.
func firstSet(m *machine, c call) value {
	var candidates []item
	reached := always
	for _, argument := range c.args {
		for _, option := range options(argument) {
			candidates = append(candidates, item{option.value, max(reached, option.odds, m.truth(option.value))})
		}
		reached = max(reached, m.truth(argument).not())
	}
	return m.join(append(candidates, item{c.arg(max(len(c.args)-1, 0)), reached})...)
}
