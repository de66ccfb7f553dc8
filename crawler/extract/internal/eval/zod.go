package eval

import (
	"slices"
	"strings"
)

const maxSchemaDepth = 12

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
func (m *machine) zodSchema(v value, depth int) *object {
	t, ok := settle(v).(*term)
	if !ok || !t.isCall || depth > maxSchemaDepth || !m.work(2) {
		return m.newObject()
	}
	subject := t.subject()
	if subject == nil {
		return m.zodConstructor(t, depth)
	}
	switch t.name {
	case "extend", "safeExtend", "merge", "pick", "omit", "partial", "and":
		if shape := m.zodShape(t); shape != nil {
			return m.shapeSchema(shape, depth)
		}
	case "array":
		return m.arraySchema(m.zodSchema(subject, depth+1))
	case "or":
		return m.record("anyOf", m.newList(m.zodSchema(subject, depth+1), m.zodSchema(t.arg(0), depth+1)))
	}
	schema := m.zodSchema(subject, depth)
	m.zodModify(schema, t)
	return schema
}

func (m *machine) arraySchema(items value) *object {
	schema := m.record("type", str("array"))
	m.put(schema, "items", items)
	return schema
}

func (m *machine) zodConstructor(t *term, depth int) *object {
	schema := m.newObject()
	switch t.name {
	case "object", "strictObject", "looseObject", "intersection":
		return m.shapeSchema(m.zodShape(t), depth)
	case "array", "set":
		return m.arraySchema(m.zodSchema(t.arg(0), depth+1))
	case "optional", "nullable", "nullish", "readonly":
		return m.zodSchema(t.arg(0), depth+1)
	case "preprocess":
		return m.zodSchema(t.arg(1), depth+1)
	case "lazy":
		return m.zodSchema(m.call(orUnknown(t.arg(0)), call{}), depth+4)
	case "enum", "nativeEnum":
		return m.enumSchema(m.entries(orUnknown(t.arg(0)), valueOnly))
	case "literal":
		m.put(schema, "type", typeName(orUnknown(t.arg(0))))
		m.put(schema, "const", t.arg(0))
	case "union", "discriminatedUnion":
		alternatives := m.newList()
		for _, it := range m.items(with(t.args...).arg(max(len(t.args)-1, 0))) {
			m.push(alternatives, item{m.zodSchema(it.value, depth+1), always})
		}
		m.put(schema, "anyOf", alternatives)
	default:
		if kind := zodTypes[t.name]; kind != "" {
			m.put(schema, "type", str(kind))
		} else if format := zodFormats[t.name]; format != "" {
			m.put(schema, "type", str("string"))
			m.put(schema, "format", str(format))
		}
	}
	if description := m.member(orUnknown(t.arg(0)), "description"); textOf(description) != "" {
		m.put(schema, "description", description)
	}
	return schema
}

func (m *machine) enumSchema(members []item) *object {
	schema := m.newObject()
	if len(members) > 0 && !is[num](members[0].value) && !is[boolean](members[0].value) {
		m.put(schema, "type", str("string"))
	}
	m.put(schema, "enum", m.listOf(members))
	return schema
}

func (m *machine) zodModify(schema *object, t *term) {
	kind := textOf(schema.get("type"))
	switch t.name {
	case "describe":
		m.put(schema, "description", t.arg(0))
	case "meta", "openapi":
		m.copyInto(schema, t.arg(0))
	case "default", "prefault":
		m.put(schema, "default", t.arg(0))
	case "int":
		m.put(schema, "type", str("integer"))
	case "positive":
		m.put(schema, "exclusiveMinimum", num(0))
	case "nonnegative":
		m.put(schema, "minimum", num(0))
	case "regex":
		if p, ok := t.arg(0).(*pattern); ok {
			m.put(schema, "pattern", str(p.source))
		}
	default:
		if bound := zodBounds[t.name][kind]; bound != "" {
			m.put(schema, bound, t.arg(0))
		} else if format := zodFormats[t.name]; format != "" {
			m.put(schema, "format", str(format))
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
func (m *machine) zodShape(v value) *object {
	if o, ok := settle(v).(*object); ok {
		return m.clone(o)
	}
	t, ok := settle(v).(*term)
	if !ok || !t.isCall || !m.descend() {
		return nil
	}
	defer m.ascend()
	var shape *object
	switch subject := t.subject(); {
	case subject != nil:
		shape = m.zodShape(subject)
	case t.name == "preprocess":
		return m.zodShape(t.arg(1))
	case t.name == "intersection":
		return m.reshape(m.zodShape(t.arg(0)), "merge", t.arg(1))
	case zodTypes[t.name] == "object" && t.name != "record", t.name == "optional":
		return m.zodShape(t.arg(0))
	}
	return m.reshape(shape, t.name, t.arg(0))
}

func (m *machine) reshape(shape *object, method string, argument value) *object {
	if shape == nil {
		return nil
	}
	mask, _ := argument.(*object)
	for key, c := range shape.all() {
		m.work(1)
		if listed := mask.get(key) != nil; method == "pick" && !listed || method == "omit" && listed {
			m.put(shape, key, nil)
		} else if method == "partial" && (listed || mask == nil) {
			m.put(shape, key, m.callMethod(c.value, "optional", call{}))
		}
	}
	if slices.Contains([]string{"extend", "safeExtend", "merge", "and"}, method) {
		if more := m.zodShape(argument); more != nil {
			m.copyInto(shape, more)
		}
	}
	return shape
}

func (m *machine) shapeSchema(shape *object, depth int) *object {
	b := m.newSchemaBuilder()
	for name, c := range shape.all() {
		if v := m.read(c.value, shape); !missing(v) && m.work(1) {
			b.add(name, m.zodSchema(v, depth+1), !zodOptional(v) && c.odds == always)
		}
	}
	return b.schema()
}

// A schemaBuilder makes the schema of an object.
type schemaBuilder struct {
	m          *machine
	properties *object
	required   *list
}

func (m *machine) newSchemaBuilder() schemaBuilder {
	b := schemaBuilder{m, m.newObject(), m.newList()}
	b.required.set = true
	return b
}

func (b schemaBuilder) add(name string, schema *object, required bool) {
	if b.m.put(b.properties, name, schema); required {
		b.m.push(b.required, item{str(name), always})
	}
}

func (b schemaBuilder) schema() *object {
	schema := b.m.record("type", str("object"))
	if b.m.put(schema, "properties", b.properties); len(b.required.items) > 0 {
		b.m.put(schema, "required", b.required)
	}
	return schema
}

// convertZod stands in for the libraries that make JSON Schema of a zod expression.
func convertZod(m *machine, c call) value {
	if t, ok := settle(c.arg(0)).(*term); ok && t.isZod() {
		return m.zodSchema(t, 0)
	}
	return nil
}
