package eval

import "slices"

// Validators are taken to accept what they are given, and to add their defaults.

// parseWithZod returns the result of schema.parse(data) and its kin, or nil for any other call.
func (sr schemaReader) parseWithZod(t *term, c call) value {
	if t.isCall || t.parent == nil || !slices.Contains([]string{"parse", "parseAsync", "safeParse", "safeParseAsync"}, t.name) || !t.parent.isZod() {
		return nil
	}
	data := settle(c.arg(0))
	if t, ok := data.(*term); ok && t.path != "process.env" {
		return nil
	}
	parsed := sr.validated(t.parent, c.arg(0), 0)
	if t.name == "parse" || t.name == "parseAsync" {
		return parsed
	}
	result := sr.record("data", parsed)
	sr.put(result, "success", usually.value())
	return result
}

// validated returns what a zod expression makes of v.
func (sr schemaReader) validated(schema, v value, depth int) value {
	t, ok := settle(schema).(*term)
	if !ok || !t.isCall || depth > maxSchemaDepth || !sr.descend() {
		return v
	}
	defer sr.ascend()
	switch subject := t.subject(); {
	case t.name == "default" && subject != nil:
		return sr.across(v, func(v value) value {
			if v != undefined {
				return sr.validated(subject, v, depth)
			} else if f, ok := t.arg(0).(*function); ok {
				return sr.call(f, call{})
			}
			return sr.validated(subject, orUnknown(t.arg(0)), depth)
		})
	case (t.name == "optional" || t.name == "nullish") && subject != nil:
		return sr.across(v, func(v value) value {
			if missing(v) {
				return v
			}
			return sr.validated(subject, v, depth)
		})
	case t.name == "transform" && subject != nil:
		return sr.call(orUnknown(t.arg(0)), with(sr.validated(subject, v, depth)))
	case t.name == "pipe" && subject != nil:
		return sr.validated(t.arg(0), sr.validated(subject, v, depth), depth+1)
	case t.name == "preprocess":
		return sr.validated(t.arg(1), sr.call(orUnknown(t.arg(0)), with(v)), depth+1)
	case subject != nil && !slices.Contains(zodReshapers, t.name):
		return sr.validated(subject, v, depth)
	case t.name == "array" && is[*list](v):
		items := sr.items(v)
		for i, it := range items {
			items[i].value = sr.validated(t.arg(0), it.value, depth+1)
		}
		return sr.listOf(items)
	case is[str](settle(v)) && (t.name == "stringbool" || t.name != "string" && t.parent.parent != nil && t.parent.parent.name == "coerce"):
		return unknown
	}
	if shape := sr.zodShape(t); shape != nil {
		return sr.across(v, func(v value) value { return sr.validatedObject(shape, v, depth) })
	}
	return v
}

var (
	zodExtenders = []string{"extend", "safeExtend", "merge", "and"}
	zodReshapers = append([]string{"pick", "omit", "partial"}, zodExtenders...)
)

func (sr schemaReader) validatedObject(shape *object, v value, depth int) value {
	t, isTerm := v.(*term)
	if !is[*object](v) && (!isTerm || t.path != "process.env") {
		return v
	}
	parsed := sr.clone(v)
	for name, property := range shape.all() {
		if member := sr.validated(sr.read(property.value, shape), sr.member(v, name), depth+1); member != undefined {
			sr.put(parsed, name, member)
		}
	}
	return parsed
}
