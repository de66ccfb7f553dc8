package eval

import "slices"

// Validators are taken to accept what they are given, and to add their defaults.

// parseWithZod returns the result of schema.parse(data) and its kin, or nil for any other call.
func (m *machine) parseWithZod(t *term, c call) value {
	if t.isCall || t.parent == nil || !slices.Contains([]string{"parse", "parseAsync", "safeParse", "safeParseAsync"}, t.name) || !t.parent.isZod() {
		return nil
	}
	data := settle(c.arg(0))
	if t, ok := data.(*term); ok && t.path != "process.env" {
		return nil
	}
	parsed := m.validated(t.parent, c.arg(0), 0)
	if t.name == "parse" || t.name == "parseAsync" {
		return parsed
	}
	result := m.record("data", parsed)
	m.put(result, "success", usually.value())
	return result
}

// validated returns what a zod expression makes of v.
func (m *machine) validated(schema, v value, depth int) value {
	t, ok := settle(schema).(*term)
	if !ok || !t.isCall || depth > maxSchemaDepth || !m.descend() {
		return v
	}
	defer m.ascend()
	switch subject := t.subject(); {
	case t.name == "default" && subject != nil:
		return m.across(v, func(v value) value {
			if v != undefined {
				return m.validated(subject, v, depth)
			} else if f, ok := t.arg(0).(*function); ok {
				return m.call(f, call{})
			}
			return m.validated(subject, orUnknown(t.arg(0)), depth)
		})
	case (t.name == "optional" || t.name == "nullish") && subject != nil:
		return m.across(v, func(v value) value {
			if missing(v) {
				return v
			}
			return m.validated(subject, v, depth)
		})
	case t.name == "transform" && subject != nil:
		return m.call(orUnknown(t.arg(0)), with(m.validated(subject, v, depth)))
	case t.name == "pipe" && subject != nil:
		return m.validated(t.arg(0), m.validated(subject, v, depth), depth+1)
	case t.name == "preprocess":
		return m.validated(t.arg(1), m.call(orUnknown(t.arg(0)), with(v)), depth+1)
	case subject != nil && !slices.Contains(zodReshapers, t.name):
		return m.validated(subject, v, depth)
	case t.name == "array" && is[*list](v):
		items := m.items(v)
		for i, it := range items {
			items[i].value = m.validated(t.arg(0), it.value, depth+1)
		}
		return m.listOf(items)
	case is[str](settle(v)) && (t.name == "stringbool" || t.name != "string" && t.parent.parent != nil && t.parent.parent.name == "coerce"):
		return unknown
	}
	if shape := m.zodShape(t); shape != nil {
		return m.across(v, func(v value) value { return m.validatedObject(shape, v, depth) })
	}
	return v
}

var zodReshapers = []string{"extend", "safeExtend", "merge", "and", "pick", "omit", "partial"}

func (m *machine) validatedObject(shape *object, v value, depth int) value {
	t, isTerm := v.(*term)
	if !is[*object](v) && (!isTerm || t.path != "process.env") {
		return v
	}
	parsed := m.clone(v)
	for name, property := range shape.all() {
		if member := m.validated(m.read(property.value, shape), m.member(v, name), depth+1); member != undefined {
			m.put(parsed, name, member)
		}
	}
	return parsed
}
