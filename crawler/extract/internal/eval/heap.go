package eval

import "slices"

// A heap makes and changes values. It tracks the undecided conditions under which that happens, and knows no language.
type heap struct {
	budget
	guard              *guard
	branchGuard        *guard // at the start of the innermost branch
	epoch, branchEpoch int
	watchedKey         string
	onStore            func(value) // is told of each value that is put under watchedKey
	trail              []change
	// stirred counts the texts that a handler has stored in cells from before the epoch handlerStart.
	handlerStart, stirred int
}

func (h *heap) newObject() *object {
	h.allocate(objectSize)
	return &object{guard: h.guard, born: h.epoch}
}

func (h *heap) newList(values ...value) *list {
	h.allocate(objectSize + itemSize*len(values))
	l := &list{guard: h.guard, born: h.epoch, items: make([]item, len(values))}
	for i, v := range values {
		l.items[i].value = v
	}
	return l
}

func (h *heap) listOf(items []item) *list {
	l := h.newList()
	if len(items) <= maxItems && h.allocate(itemSize*len(items)) {
		l.items = append(l.items, items...)
	} else {
		l.items = []item{{unknown, maybe}}
	}
	return l
}

func (h *heap) newTuple(values ...value) *list {
	l := h.newList(values...)
	l.tuple = true
	return l
}

// push adds to a list, with the likelihood of getting here from where the list was made.
func (h *heap) push(l *list, added item) {
	added.likelihood = max(added.likelihood, h.guard.since(l.guard))
	if l.set {
		h.work(len(l.items) / 8)
		for i, old := range l.items {
			if old.value == added.value {
				l.items[i].likelihood = min(old.likelihood, added.likelihood)
				return
			}
		}
	}
	if len(l.items) >= maxItems {
		l.items[maxItems-1] = item{unknown, maybe}
	} else if h.allocate(2 * itemSize) {
		l.items = append(l.items, added)
	}
}

// exact reports whether the length of l, and the place of each item, is known.
func (h *heap) exact(l *list) bool {
	h.work(len(l.items) / 16)
	return !slices.ContainsFunc(l.items, item.uncertain)
}

// put sets a member; a nil value removes it.
func (h *heap) put(o *object, key string, v value) {
	h.work(len(key) / 64)
	if key == h.watchedKey && h.onStore != nil {
		h.onStore(v)
	}
	c := o.cells[key]
	if c == nil {
		if v == nil || !h.allocate(cellSize) {
			return
		}
		if o.cells == nil {
			o.cells = map[string]*cell{}
		}
		c = &cell{born: o.born, likelihood: never}
		o.cells[key], o.keys = c, append(o.keys, key)
	}
	c.likelihood = min(c.likelihood, h.guard.since(o.guard))
	h.store(c, v)
}

// putText sets a member, unless its text is empty.
func (h *heap) putText(o *object, key, text string) {
	if text != "" {
		h.put(o, key, str(text))
	}
}

// record makes an object of one member.
func (h *heap) record(key string, v value) *object {
	o := h.newObject()
	h.put(o, key, v)
	return o
}

func (h *heap) newText(s string) value {
	if !h.allocate(len(s)) {
		return unknown
	}
	return str(s)
}

// fresh returns an unknown value with an identity of its own.
func (h *heap) fresh() *term {
	h.allocate(termSize)
	return &term{guard: h.guard}
}

func (h *heap) textList(texts []string) *list {
	l := h.newList()
	for _, s := range texts {
		h.push(l, item{str(s), always})
	}
	return l
}

// anyOf returns the likelihood that at least one of the items is there.
func (h *heap) anyOf(items []item) likelihood {
	best := never
	for _, it := range items {
		best = min(best, it.likelihood)
		if best == always || !h.work(1) {
			break
		}
	}
	return best
}

func (h *heap) enumerate(items []item) []item {
	pairs := make([]item, 0, len(items))
	for i, it := range items {
		if h.work(1) {
			pairs = append(pairs, item{h.newTuple(num(i), it.value), it.likelihood})
		}
	}
	return pairs
}
