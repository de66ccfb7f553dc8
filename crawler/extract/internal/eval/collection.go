package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

func init() {
	listMethods = aliased(library{
		"push append add unshift":      onList(pushAll),
		"insert":                       onList(func(m *machine, l *list, c call) value { return pushAll(m, l, with(c.arg(1))) }),
		"extend update":                onList(extend),
		"concat":                       onList(concatLists),
		"union":                        onList(concatLists),
		"sort reverse toSorted values": receiver,
		"keys":                         receiver,
		"copy":                         func(m *machine, c call) value { return m.listOf(m.items(c.this)) },
		"slice":                        func(m *machine, c call) value { return m.slice(c.this, c.arg(0), c.arg(1)) },
		"at":                           func(m *machine, c call) value { return m.index(c.this, c.arg(0)) },
		"includes has":                 func(m *machine, c call) value { return m.contains(c.this, c.arg(0)).value() },
		"entries":                      func(m *machine, c call) value { return m.listOf(m.enumerate(m.items(c.this))) },
		"flat":                         func(m *machine, c call) value { return m.flatten(m.items(c.this)) },
		"flatMap":                      func(m *machine, c call) value { return m.flatten(m.mapItems(m.items(c.this), c.arg(0))) },
		"map forEach":                  func(m *machine, c call) value { return m.listOf(m.mapItems(m.items(c.this), c.arg(0))) },
		"filter":                       func(m *machine, c call) value { return m.listOf(m.filter(m.items(c.this), c.arg(0))) },
		"some":                         func(m *machine, c call) value { return m.anyOf(m.filter(m.items(c.this), c.arg(0))).value() },
		"every":                        func(m *machine, c call) value { return m.allTrue(m.mapItems(m.items(c.this), c.arg(0))).value() },
		"find":                         find,
		"reduce":                       reduce,
		"pop shift":                    onList(pop),
		"remove delete discard":        onList(remove),
		"indexOf index":                func(m *machine, c call) value { return m.indexOf(c.this, c.arg(0)) },
		"splice":                       onList(splice),
		"clear difference_update":      onList(func(_ *machine, l *list, _ call) value { return doubt(l) }),
		"difference":                   onList(func(m *machine, l *list, c call) value { return m.sift(l, c.arg(0), false) }),
		"intersection":                 onList(func(m *machine, l *list, c call) value { return m.sift(l, c.arg(0), true) }),
		"join":                         joinList,
	})
	mapMethods = aliased(library{
		"get":           onMap(get),
		"set":           func(m *machine, c call) value { m.setMember(c.this, c.arg(0), c.arg(1)); return c.this },
		"has":           func(m *machine, c call) value { return m.contains(c.this, c.arg(0)).value() },
		"keys":          viewOf(func(*machine) view { return keyOnly }),
		"values":        viewOf(func(*machine) view { return valueOnly }),
		"entries items": viewOf(func(m *machine) view { return m.keyAndValue }),
		"copy":          func(m *machine, c call) value { return m.clone(c.this) },
		"update":        onMap(update),
		"setdefault":    onMap(setDefault),
		"pop delete":    onMap(take),
		"forEach": func(m *machine, c call) value {
			for _, it := range m.entries(c.this, m.keyAndValue) {
				m.perhaps(it.odds, func() { m.call(c.arg(0), with(m.index(it.value, num(1)), m.index(it.value, num(0)))) })
			}
			return undefined
		},
	})
}

type view = func(key, v value) value

func viewOf(pick func(*machine) view) libraryFunction {
	return func(m *machine, c call) value { return m.listOf(m.entries(c.this, pick(m))) }
}

func onList(f func(m *machine, l *list, c call) value) libraryFunction {
	return func(m *machine, c call) value { return f(m, c.this.(*list), c) }
}

func onMap(f func(m *machine, o *object, c call) value) libraryFunction {
	return func(m *machine, c call) value { return f(m, c.this.(*object), c) }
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

func concatLists(m *machine, l *list, c call) value {
	return m.flatten(append([]item{{l, always}}, c.rest(0)...))
}

func joinList(m *machine, c call) value {
	if c.arg(0) == undefined {
		return m.joinText(c.this, str(","))
	}
	return m.joinText(c.this, c.arg(0))
}

// doubt marks every item as one that may have been taken out.
func doubt(l *list) value {
	for i := range l.items[:min(len(l.items), maxTools)] {
		l.items[i].odds = max(l.items[i].odds, usually)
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
			l.items[i].odds = max(it.odds, chance.not())
		}
	}
	l.items = slices.DeleteFunc(l.items, func(it item) bool { return it.odds == never })
	return unknown
}

func (m *machine) flatten(items []item) *list {
	flat := m.newList()
	for _, it := range items {
		for _, option := range options(it.value) {
			inner := []item{{option.value, always}}
			if is[*list](option.value) || option.value == unknown {
				inner = m.items(option.value)
			}
			for _, leaf := range inner {
				m.push(flat, item{leaf.value, max(it.odds, option.odds, leaf.odds)})
			}
		}
	}
	return flat
}

func (m *machine) mapItems(items []item, f value) []item {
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
		m.perhaps(it.odds, func() {
			if isOneOfNamed(it.value) {
				items[i].value = m.across(it.value, apply)
			} else {
				items[i].value = apply(it.value)
			}
		})
	}
	return items
}

func (m *machine) filter(items []item, test value) (kept []item) {
	for i, result := range m.mapItems(slices.Clone(items), test) {
		if chance := m.truth(result.value); chance != never {
			kept = append(kept, item{items[i].value, max(result.odds, chance)})
		}
	}
	return kept
}

func (m *machine) allTrue(items []item) odds {
	worst := always
	for _, it := range items {
		worst = max(worst, min(m.truth(it.value), it.odds.not()))
	}
	return worst
}

func find(m *machine, c call) value {
	return m.firstOf(m.filter(m.items(c.this), c.arg(0)), undefined)
}

func reduce(m *machine, c call) value {
	items, total := m.items(c.this), c.arg(1)
	if len(c.args) < 2 && len(items) > 0 {
		items, total = items[1:], items[0].value
	}
	for i, it := range items {
		var result value
		m.perhaps(it.odds, func() { result = m.call(c.arg(0), with(total, it.value, num(i))) })
		total = m.join(item{result, it.odds}, item{total, it.odds.not()})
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
			m.under(pair.odds, func() { m.setMember(o, m.index(pair.value, num(0)), m.index(pair.value, num(1))) })
		}
	} else if o.isMap && is[*term](source) {
		o.open = true
	} else {
		m.copyInto(o, source)
	}
	if c.named != nil {
		m.copyInto(o, c.named)
	}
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
