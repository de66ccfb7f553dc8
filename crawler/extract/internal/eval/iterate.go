package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// items returns what iterating over v gives.
func (m *machine) items(v value) []item {
	switch v := v.(type) {
	case nothing:
		return nil
	case *list:
		if !m.work(len(v.items) / 8) {
			return nil
		}
		return slices.Clone(v.items)
	case *object:
		if v.isMap {
			return m.entries(v, keyAndValue)
		} else if v.class == nil {
			return m.entries(v, keyOnly)
		}
	case str:
		if m.language() != syntax.Go && len(v) <= maxName && m.work(len(v)) {
			return m.textList(strings.Split(string(v), "")).items
		}
	case *class:
		if v.isEnum {
			return m.enumValues(v)
		}
	case *choice:
		return m.gather(v, m.items)
	}
	return []item{{m.part(v), maybe}}
}

// gather returns the items of all of a choice's options.
func (m *machine) gather(c *choice, of func(value) []item) (all []item) {
	usable := c.options
	if m.language() != syntax.Go { // only there is nil an empty list
		usable = options(m.present(c))
	}
	for _, option := range usable {
		if len(all) > maxItems {
			return append(all, item{unknown, maybe})
		}
		for _, it := range of(option.value) {
			all = append(all, item{it.value, max(it.likelihood, option.likelihood)})
		}
	}
	return all
}

type view = func(m *machine, key, v value) value

func keyOnly(_ *machine, key, _ value) value     { return key }
func valueOnly(_ *machine, _, v value) value     { return v }
func keyAndValue(m *machine, key, v value) value { return m.newTuple(key, v) }

// entries returns a view of each member of v.
func (m *machine) entries(v value, view view) (all []item) {
	switch v := v.(type) {
	case nothing:
		return nil
	case *choice:
		return m.gather(v, func(option value) []item { return m.entries(option, view) })
	case *module:
		return m.entries(m.namespace(v), view)
	case *list:
		for i, it := range m.items(v) {
			all = append(all, item{view(m, num(i), it.value), it.likelihood})
		}
		return all
	case *object:
		for key, c := range v.all() {
			if !m.work(1) {
				return all
			}
			if key != "__esModule" {
				all = append(all, item{view(m, keyValue(key), m.read(c.value, v)), c.likelihood})
			}
		}
		if !v.open {
			return all
		}
	}
	return append(all, item{view(m, m.part(v), m.part(v)), maybe})
}
