package eval

import "slices"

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

// isOneOfNamed reports whether v is one of several objects with different names.
// Each must be followed by itself, or one tool's name would meet another's description.
func isOneOfNamed(v value) bool {
	var name value
	for _, option := range options(v) {
		if o, ok := option.value.(*object); ok && is[str](o.get("name")) {
			if name != nil && name != o.get("name") {
				return true
			}
			name = o.get("name")
		}
	}
	return false
}

// apart replaces each item that is one of several named objects with all of them.
func (m *machine) apart(items []item) []item {
	if !slices.ContainsFunc(items, func(it item) bool { return isOneOfNamed(it.value) }) {
		return items
	}
	var all []item
	for _, it := range items {
		if !isOneOfNamed(it.value) || !m.allocate(itemSize*len(options(it.value))) {
			all = append(all, it)
			continue
		}
		for _, option := range options(m.present(it.value)) {
			all = append(all, item{option.value, max(it.odds, option.odds)})
		}
	}
	return all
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
