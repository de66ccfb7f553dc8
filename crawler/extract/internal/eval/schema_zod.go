package eval

import (
	"slices"
	"strings"
)

// isZod reports whether t comes from zod, or from a library that is written like it.
func (t *term) isZod() bool {
	switch {
	case t.name == "parse", t.name == "safeParse", t.name == "parseAsync", t.name == "safeParseAsync", t.name == "_def", t.name == "_zod":
		return false
	case t.origin == "zod", strings.HasPrefix(t.origin, "zod/"):
		return t.parent == nil || t.parent.isZod()
	}
	for ; t != nil; t = t.parent {
		if t.name == "z" && !t.isCall && t.distance == 1 && t.origin != "" { // re-exported
			return true
		}
	}
	return false
}

// subject returns the schema that a method such as optional() was called on, or nil.
func (t *term) subject() *term {
	if t.isCall && t.parent.parent != nil && (t.parent.parent.isCall || t.parent.parent.origin == "") {
		return t.parent.parent
	}
	return nil
}

var (
	zodTypes = map[string]string{
		"string": "string", "number": "number", "int": "integer", "bigint": "integer", "boolean": "boolean", "null": "null",
		"date": "string", "array": "array", "tuple": "array", "set": "array", "record": "object", "map": "object",
		"object": "object", "strictObject": "object", "looseObject": "object", "stringbool": "string",
	}
	zodFormats = map[string]string{"url": "uri", "email": "email", "uuid": "uuid", "datetime": "date-time", "ipv4": "ipv4", "ipv6": "ipv6"}
	zodBounds  = map[string]map[string]string{
		"min": {"string": "minLength", "array": "minItems", "number": "minimum", "integer": "minimum"},
		"max": {"string": "maxLength", "array": "maxItems", "number": "maximum", "integer": "maximum"},
		"gte": {"number": "minimum", "integer": "minimum"},
		"lte": {"number": "maximum", "integer": "maximum"},
		"gt":  {"number": "exclusiveMinimum", "integer": "exclusiveMinimum"},
		"lt":  {"number": "exclusiveMaximum", "integer": "exclusiveMaximum"},
	}
)

// zodSchema returns the JSON Schema of a zod expression, as far as it is known.
func (sr schemaReader) zodSchema(v value, depth int) *object {
	t, ok := settle(v).(*term)
	if !ok || !t.isCall || depth > maxSchemaDepth || !sr.work(2) {
		return sr.newObject()
	}
	subject := t.subject()
	if subject == nil {
		return sr.zodConstructor(t, depth)
	}
	switch t.name {
	case "extend", "safeExtend", "merge", "pick", "omit", "partial", "and":
		if shape := sr.zodShape(t); shape != nil {
			return sr.shapeSchema(shape, depth)
		}
	case "array":
		return sr.arraySchema(sr.zodSchema(subject, depth+1))
	case "or":
		return sr.record("anyOf", sr.newList(sr.zodSchema(subject, depth+1), sr.zodSchema(t.arg(0), depth+1)))
	}
	schema := sr.zodSchema(subject, depth)
	sr.zodModify(schema, t)
	return schema
}

func (sr schemaReader) zodConstructor(t *term, depth int) *object {
	schema := sr.newObject()
	switch t.name {
	case "object", "strictObject", "looseObject", "intersection":
		return sr.shapeSchema(sr.zodShape(t), depth)
	case "array", "set":
		return sr.arraySchema(sr.zodSchema(t.arg(0), depth+1))
	case "optional", "nullable", "nullish", "readonly":
		return sr.zodSchema(t.arg(0), depth+1)
	case "preprocess":
		return sr.zodSchema(t.arg(1), depth+1)
	case "lazy":
		return sr.zodSchema(sr.call(orUnknown(t.arg(0)), call{}), depth+4)
	case "enum", "nativeEnum":
		return sr.enumSchema(sr.entries(orUnknown(t.arg(0)), valueOnly))
	case "literal":
		sr.put(schema, "type", typeName(orUnknown(t.arg(0))))
		sr.put(schema, "const", t.arg(0))
	case "union", "discriminatedUnion":
		alternatives := sr.newList()
		for _, it := range sr.items(with(t.args...).arg(max(len(t.args)-1, 0))) {
			sr.push(alternatives, item{sr.zodSchema(it.value, depth+1), always})
		}
		sr.put(schema, "anyOf", alternatives)
	default:
		if kind := zodTypes[t.name]; kind != "" {
			sr.put(schema, "type", str(kind))
		} else if format := zodFormats[t.name]; format != "" {
			sr.put(schema, "type", str("string"))
			sr.put(schema, "format", str(format))
		}
	}
	if description := sr.member(orUnknown(t.arg(0)), "description"); textOf(description) != "" {
		sr.put(schema, "description", description)
	}
	return schema
}

func (sr schemaReader) zodModify(schema *object, t *term) {
	kind := textOf(schema.get("type"))
	switch t.name {
	case "describe":
		sr.put(schema, "description", t.arg(0))
	case "meta", "openapi":
		sr.copyInto(schema, t.arg(0))
	case "default", "prefault":
		sr.put(schema, "default", t.arg(0))
	case "int":
		sr.put(schema, "type", str("integer"))
	case "positive":
		sr.put(schema, "exclusiveMinimum", num(0))
	case "nonnegative":
		sr.put(schema, "minimum", num(0))
	case "regex":
		if p, ok := t.arg(0).(*pattern); ok {
			sr.put(schema, "pattern", str(p.source))
		}
	default:
		if bound := zodBounds[t.name][kind]; bound != "" {
			sr.put(schema, bound, t.arg(0))
		} else if format := zodFormats[t.name]; format != "" {
			sr.put(schema, "format", str(format))
		}
	}
}

// zodOptional reports whether a property with this schema may be left out. One that is not known may.
func zodOptional(v value) bool {
	t, ok := settle(v).(*term)
	for depth := 0; ok && t.isCall && depth < maxDistance; depth++ {
		switch {
		case slices.Contains([]string{"optional", "nullish", "default", "prefault", "catch", "any", "unknown"}, t.name):
			return true
		case t.name == "preprocess":
			t, ok = settle(t.arg(1)).(*term)
		case t.subject() == nil:
			return false
		default:
			t = t.subject()
		}
	}
	return true
}

// zodShape returns the properties of an object's schema, each a zod expression, or nil.
func (sr schemaReader) zodShape(v value) *object {
	if o, ok := settle(v).(*object); ok {
		return sr.clone(o)
	}
	t, ok := settle(v).(*term)
	if !ok || !t.isCall || !sr.descend() {
		return nil
	}
	defer sr.ascend()
	var shape *object
	switch subject := t.subject(); {
	case subject != nil:
		shape = sr.zodShape(subject)
	case t.name == "preprocess":
		return sr.zodShape(t.arg(1))
	case t.name == "intersection":
		return sr.reshape(sr.zodShape(t.arg(0)), "merge", t.arg(1))
	case zodTypes[t.name] == "object" && t.name != "record", t.name == "optional":
		return sr.zodShape(t.arg(0))
	}
	return sr.reshape(shape, t.name, t.arg(0))
}

func (sr schemaReader) reshape(shape *object, method string, argument value) *object {
	if shape == nil {
		return nil
	}
	mask, _ := argument.(*object)
	for key, c := range shape.all() {
		sr.work(1)
		if listed := mask.get(key) != nil; method == "pick" && !listed || method == "omit" && listed {
			sr.put(shape, key, nil)
		} else if method == "partial" && (listed || mask == nil) {
			sr.put(shape, key, sr.callMethod(c.value, "optional", call{}))
		}
	}
	if slices.Contains(zodExtenders, method) {
		sr.copyInto(shape, sr.zodShape(argument))
	}
	return shape
}

func (sr schemaReader) shapeSchema(shape *object, depth int) *object {
	b := sr.newSchemaBuilder()
	for name, c := range shape.all() {
		if v := sr.read(c.value, shape); !missing(v) && sr.work(1) {
			b.add(name, sr.zodSchema(v, depth+1), !zodOptional(v) && c.likelihood == always)
		}
	}
	return b.schema()
}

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
