package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var listMethods = aliased(library{
	"push append add unshift":           on(pushAll),
	"insert":                            on(func(m *machine, l *list, c call) value { return pushAll(m, l, with(c.arg(1))) }),
	"extend update":                     on(extend),
	"concat union":                      func(m *machine, c call) value { return flatten(m, append([]item{{c.this, always}}, c.rest(0)...)) },
	"sort reverse toSorted values keys": receiver,
	"copy":                              func(m *machine, c call) value { return m.listOf(m.items(c.this)) },
	"slice":                             func(m *machine, c call) value { return m.slice(c.this, c.arg(0), c.arg(1)) },
	"at":                                func(m *machine, c call) value { return m.index(c.this, c.arg(0)) },
	"includes has":                      func(m *machine, c call) value { return m.contains(c.this, c.arg(0)).value() },
	"entries":                           func(m *machine, c call) value { return m.listOf(m.enumerate(m.items(c.this))) },
	"flat":                              func(m *machine, c call) value { return flatten(m, m.items(c.this)) },
	"flatMap":                           func(m *machine, c call) value { return flatten(m, mapItems(m, m.items(c.this), c.arg(0))) },
	"map forEach":                       func(m *machine, c call) value { return m.listOf(mapItems(m, m.items(c.this), c.arg(0))) },
	"filter":                            func(m *machine, c call) value { return m.listOf(filter(m, m.items(c.this), c.arg(0))) },
	"some":                              func(m *machine, c call) value { return m.anyOf(filter(m, m.items(c.this), c.arg(0))).value() },
	"every":                             func(m *machine, c call) value { return allTrue(m, mapItems(m, m.items(c.this), c.arg(0))).value() },
	"find":                              find,
	"reduce":                            reduce,
	"pop shift":                         on(pop),
	"remove delete discard":             on(remove),
	"indexOf index":                     func(m *machine, c call) value { return indexOf(m, c.this, c.arg(0)) },
	"splice":                            on(splice),
	"clear difference_update":           on(func(_ *machine, l *list, _ call) value { return markUncertain(l) }),
	"difference":                        on(func(m *machine, l *list, c call) value { return sift(m, l, c.arg(0), false) }),
	"intersection":                      on(func(m *machine, l *list, c call) value { return sift(m, l, c.arg(0), true) }),
	"join":                              joinList,
})

var mapMethods = aliased(library{
	"get":           on(get),
	"set":           func(m *machine, c call) value { m.setMember(c.this, c.arg(0), c.arg(1)); return c.this },
	"has":           func(m *machine, c call) value { return m.contains(c.this, c.arg(0)).value() },
	"keys":          viewOf(keyOnly),
	"values":        viewOf(valueOnly),
	"entries items": viewOf(keyAndValue),
	"copy":          func(m *machine, c call) value { return m.clone(c.this) },
	"update":        on(update),
	"setdefault":    on(setDefault),
	"pop delete":    on(take),
	"forEach": func(m *machine, c call) value {
		for _, it := range m.entries(c.this, keyAndValue) {
			m.perhaps(it.likelihood, func() { m.call(c.arg(0), with(m.index(it.value, num(1)), m.index(it.value, num(0)))) })
		}
		return undefined
	},
})

func viewOf(pick view) libraryFunction {
	return func(m *machine, c call) value { return m.listOf(m.entries(c.this, pick)) }
}

// on makes a method of a function that takes its receiver.
func on[T value](f func(m *machine, this T, c call) value) libraryFunction {
	return func(m *machine, c call) value { return f(m, c.this.(T), c) }
}

func pushAll(m *machine, l *list, c call) value {
	for _, it := range c.rest(0) {
		m.push(l, it)
	}
	return l
}

func extend(m *machine, l *list, c call) value {
	for _, it := range m.items(c.arg(0)) {
		m.push(l, it)
	}
	return null
}

func joinList(m *machine, c call) value {
	if c.arg(0) == undefined {
		return joinText(m, c.this, str(","))
	}
	return joinText(m, c.this, c.arg(0))
}

// markUncertain marks every item as one that may have been taken out.
func markUncertain(l *list) value {
	for i := range l.items[:min(len(l.items), maxTools)] {
		l.items[i].likelihood = max(l.items[i].likelihood, usually)
	}
	return l
}

func pop(m *machine, l *list, c call) value {
	if len(l.items) == 0 || !m.exact(l) {
		return nil
	}
	at := len(l.items) - 1
	if c.arg(0) == num(0) || c.node != nil && c.node.X.LastName() == "shift" {
		at = 0
	}
	v := l.items[at].value
	l.items = slices.Delete(l.items, at, at+1)
	return v
}

func remove(m *machine, l *list, c call) value {
	chance := m.guard.since(l.guard)
	m.work(len(l.items))
	for i, it := range l.items {
		if it.value == c.arg(0) && it.value != unknown {
			l.items[i].likelihood = max(it.likelihood, chance.not())
		}
	}
	l.items = slices.DeleteFunc(l.items, func(it item) bool { return it.likelihood == never })
	return unknown
}

func flatten(m *machine, items []item) *list {
	flat := m.newList()
	for _, it := range items {
		for _, option := range options(it.value) {
			inner := []item{{option.value, always}}
			if is[*list](option.value) || option.value == unknown {
				inner = m.items(option.value)
			}
			for _, leaf := range inner {
				m.push(flat, item{leaf.value, max(it.likelihood, option.likelihood, leaf.likelihood)})
			}
		}
	}
	return flat
}

func mapItems(m *machine, items []item, f value) []item {
	var all value = undefined
	if callback, ok := f.(*function); ok && len(callback.code.Params) == 3 {
		all = m.listOf(items)
	}
	for i, it := range items {
		apply := func(v value) value {
			if all == undefined {
				return m.call(f, with(v, num(i)))
			}
			return m.call(f, with(v, num(i), all))
		}
		m.perhaps(it.likelihood, func() {
			if isOneOfNamed(it.value) {
				items[i].value = m.across(it.value, apply)
			} else {
				items[i].value = apply(it.value)
			}
		})
	}
	return items
}

func filter(m *machine, items []item, test value) (kept []item) {
	for i, result := range mapItems(m, slices.Clone(items), test) {
		if chance := m.truth(result.value); chance != never {
			kept = append(kept, item{items[i].value, max(result.likelihood, chance)})
		}
	}
	return kept
}

func allTrue(m *machine, items []item) likelihood {
	worst := always
	for _, it := range items {
		worst = max(worst, min(m.truth(it.value), it.likelihood.not()))
	}
	return worst
}

func find(m *machine, c call) value {
	return firstOf(m, filter(m, m.items(c.this), c.arg(0)), undefined)
}

func reduce(m *machine, c call) value {
	items, total := m.items(c.this), c.arg(1)
	if len(c.args) < 2 && len(items) > 0 {
		items, total = items[1:], items[0].value
	}
	for i, it := range items {
		var result value
		m.perhaps(it.likelihood, func() { result = m.call(c.arg(0), with(total, it.value, num(i))) })
		total = m.join(item{result, it.likelihood}, item{total, it.likelihood.not()})
	}
	return total
}

func get(m *machine, o *object, c call) value {
	if c.arg(1) == undefined && m.language() == syntax.Python {
		return m.lookupKey(o, c.arg(0), null)
	}
	return m.lookupKey(o, c.arg(0), c.arg(1))
}

func take(m *machine, o *object, c call) value {
	v := get(m, o, c)
	if key, known := m.keyOf(c.arg(0)); known {
		m.put(o, key, nil)
	}
	return v
}

func setDefault(m *machine, o *object, c call) value {
	if key, known := m.keyOf(c.arg(0)); known && o.get(key) != nil {
		return o.get(key)
	}
	m.setMember(o, c.arg(0), c.arg(1))
	return c.arg(1)
}

func update(m *machine, o *object, c call) value {
	if source := c.arg(0); is[*list](source) {
		for _, pair := range m.items(source) {
			m.under(pair.likelihood, func() { m.setMember(o, m.index(pair.value, num(0)), m.index(pair.value, num(1))) })
		}
	} else if o.isMap && is[*term](source) {
		o.open = true
	} else {
		m.copyInto(o, source)
	}
	m.copyInto(o, c.named)
	return o
}

func newDictionary(m *machine, c call) value { return update(m, m.newObject(), c) }

func newListOf(m *machine, c call) value { return m.listOf(m.items(c.arg(0))) }

func newSet(m *machine, c call) value {
	set := m.newList()
	set.set = true
	extend(m, set, c)
	return set
}

func toText(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value {
		if s, known := m.show(v); known {
			return str(s)
		} else if is[partial](v) {
			return v
		}
		return nil
	})
}

func toBoolean(m *machine, c call) value { return m.truth(c.arg(0)).value() }

func toNumber(m *machine, c call) value {
	return m.across(c.arg(0), func(v value) value {
		if s, known := m.show(v); known {
			return parseNumber(s)
		}
		return nil
	})
}

func lengthOf(m *machine, c call) value { return m.length(c.arg(0)) }

// sift returns the items of l that are among others, or those that are not.
func sift(m *machine, l *list, others value, among bool) *list {
	sifted := m.listOf(filter(m, m.items(l), &native{func(m *machine, c call) value {
		if among {
			return m.contains(others, c.arg(0)).value()
		}
		return kept(m.contains(others, c.arg(0))).value()
	}}))
	sifted.set = l.set
	return sifted
}

// kept returns the likelihood that something stays, given that of its removal. A filter that cannot be decided most likely keeps it.
func kept(removal likelihood) likelihood {
	if removal == maybe {
		return usually
	}
	return removal.not()
}

// indexOf returns the place of an item, or -1.
func indexOf(m *machine, l, sought value) value {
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
			l.items[i].likelihood = m.guard.since(l.guard).not()
		}
		l.items = slices.DeleteFunc(l.items, func(it item) bool { return it.likelihood == never })
	} else {
		markUncertain(l)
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
	return m.listOf(filter(m, m.items(c.arg(1)), test))
}

// firstItem is Python's next(items, default), on an iterator that is not used again.
func firstItem(m *machine, c call) value {
	if !is[*list](c.arg(0)) {
		return nil
	}
	return firstOf(m, m.items(c.arg(0)), c.arg(1))
}

// firstOf returns the first of the items that is there, or else the fallback.
func firstOf(m *machine, items []item, fallback value) value {
	if i := slices.IndexFunc(items, func(it item) bool { return it.likelihood == always }); i >= 0 {
		return m.join(items[:i+1]...)
	}
	return m.join(append(items, item{fallback, m.anyOf(items).not()})...)
}

// deleteMatching is Go's slices.DeleteFunc.
func deleteMatching(m *machine, c call) value {
	return m.listOf(filter(m, m.items(c.arg(0)), &native{func(m *machine, each call) value {
		return m.truth(m.call(c.arg(1), with(each.arg(0)))).not().value()
	}}))
}

// firstSet is Go's cmp.Or.
func firstSet(m *machine, c call) value {
	var candidates []item
	reached := always
	for _, argument := range c.args {
		for _, option := range options(argument) {
			candidates = append(candidates, item{option.value, max(reached, option.likelihood, m.truth(option.value))})
		}
		reached = max(reached, m.truth(argument).not())
	}
	return m.join(append(candidates, item{c.arg(max(len(c.args)-1, 0)), reached})...)
}
