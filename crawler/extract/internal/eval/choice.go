package eval

import "slices"

// maxOptions bounds a choice. It is high because a table looked up by an unknown key gives all that it holds.
const maxOptions = 96

// join returns a value that stands for any of the given ones. Lists become one list.
func (h *heap) join(alternatives ...item) value {
	var all []item
	for _, alternative := range alternatives {
		if alternative.value == nil || alternative.likelihood == never {
			continue
		}
		for _, option := range options(alternative.value) {
			h.work(1 + len(all)/8)
			option.likelihood = max(option.likelihood, alternative.likelihood)
			if i := slices.IndexFunc(all, func(old item) bool { return alike(old.value, option.value) }); i >= 0 {
				all[i].likelihood = min(all[i].likelihood, option.likelihood)
			} else if len(all) < maxOptions {
				all = append(all, option)
			} else {
				all[maxOptions-1] = item{unknown, maybe}
			}
		}
	}
	all = h.mergeLists(all)
	switch {
	case len(all) == 1:
		return all[0].value
	case len(all) == 0 || !h.allocate(itemSize*len(all)):
		return unknown
	}
	return &choice{all}
}

// alike reports whether two values are the same, or are parts of something unknown, which nothing can tell apart.
func alike(x, y value) bool {
	a, aIsTerm := x.(*term)
	b, bIsTerm := y.(*term)
	return x == y || aIsTerm && bIsTerm && a.origin == "" && b.origin == "" && a.spelling == b.spelling && (a.parent != nil && b.parent != nil || a.spelling != "")
}

func (h *heap) mergeLists(all []item) []item {
	var lists []item
	best := never
	for _, option := range all {
		if is[*list](option.value) {
			lists, best = append(lists, option), min(best, option.likelihood)
		}
	}
	if len(lists) < 2 || !h.descend() {
		return all
	}
	defer h.ascend()
	rest := slices.DeleteFunc(all, func(option item) bool { return is[*list](option.value) })
	if tuple := h.mergeTuples(lists); tuple != nil {
		return append(rest, item{tuple, best})
	}
	return append(rest, item{h.union(lists), best})
}

// mergeTuples joins tuples of one length place by place, or returns nil.
func (h *heap) mergeTuples(tuples []item) *list {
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
			alternatives[j] = item{t.value.(*list).items[i].value, t.likelihood}
		}
		places[i] = unknown
		if h.work(1) {
			places[i] = h.join(alternatives...)
		}
	}
	return h.newTuple(places...)
}

// union lists each item once. One that is in all the lists is as sure as it was.
func (h *heap) union(lists []item) *list {
	type occurrence struct {
		place, lists, last int
		worst              likelihood
	}
	merged, occurrences := h.newList(), map[value]*occurrence{}
	for n, l := range lists {
		merged.set = merged.set || l.value.(*list).set
		for _, it := range l.value.(*list).items {
			t := occurrences[it.value]
			if !h.work(1) || t == nil && !h.allocate(itemSize) {
				return merged
			} else if t == nil {
				t = &occurrence{place: len(merged.items), last: -1}
				occurrences[it.value], merged.items = t, append(merged.items, item{it.value, never})
			}
			if t.last != n {
				t.lists, t.last, t.worst = t.lists+1, n, max(t.worst, it.likelihood)
			}
			place := &merged.items[t.place]
			place.likelihood = min(place.likelihood, max(it.likelihood, l.likelihood, usually))
			if t.lists == len(lists) {
				place.likelihood = min(place.likelihood, t.worst)
			}
		}
	}
	return merged
}

// across applies f to each option of v, and joins the results. A nil result is unknown.
func (h *heap) across(v value, f func(value) value) value {
	c, ok := v.(*choice)
	if !ok {
		return orUnknown(f(v))
	}
	results := make([]item, 0, len(c.options))
	for _, option := range c.options {
		if h.work(1) {
			h.under(option.likelihood, func() { results = append(results, item{orUnknown(f(option.value)), option.likelihood}) })
		}
	}
	return h.join(results...)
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
func (h *heap) apart(items []item) []item {
	if !slices.ContainsFunc(items, func(it item) bool { return isOneOfNamed(it.value) }) {
		return items
	}
	var all []item
	for _, it := range items {
		if !isOneOfNamed(it.value) || !h.allocate(itemSize*len(options(it.value))) {
			all = append(all, it)
			continue
		}
		for _, option := range options(h.present(it.value)) {
			all = append(all, item{option.value, max(it.likelihood, option.likelihood)})
		}
	}
	return all
}

// present drops the options of v that could not be used without failing.
func (h *heap) present(v value) value {
	c, ok := v.(*choice)
	if !ok {
		return v
	}
	return h.join(slices.DeleteFunc(slices.Clone(c.options), func(option item) bool { return missing(option.value) })...)
}

// likelihoodOver returns the likelihood that a test holds for v.
func likelihoodOver(v value, test func(value) likelihood) likelihood {
	c, ok := v.(*choice)
	if !ok {
		return test(v)
	}
	holds, fails := never, never
	for _, option := range c.options {
		o := test(option.value)
		holds, fails = min(holds, max(o, option.likelihood)), min(fails, max(o.not(), option.likelihood))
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
func (h *heap) setting(fallback value) value {
	return h.join(item{fallback, usually}, item{unknown, rarely})
}

func orUnknown(v value) value {
	if v == nil {
		return unknown
	}
	return v
}

// maxPairs bounds the combinations that an operation on two choices is tried for.
const maxPairs = 128

func (h *heap) pairwise(x, y value, f func(x, y value) value) value {
	if !is[*choice](x) && !is[*choice](y) {
		return orUnknown(f(x, y))
	}
	if len(options(x))*len(options(y)) > maxPairs {
		return h.join(item{f(settle(x), settle(y)), maybe}, item{unknown, maybe})
	}
	return h.across(x, func(x value) value { return h.across(y, func(y value) value { return orUnknown(f(x, y)) }) })
}
