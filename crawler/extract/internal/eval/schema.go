package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A schemaReader makes JSON Schema of the ways in which programs describe arguments: zod, type hints and structs.
type schemaReader struct{ *machine }

const maxSchemaDepth = 12

// schemaOf returns JSON Schema for any of the ways to give one, or nil.
func (sr schemaReader) schemaOf(v value, depth int) value {
	if depth > 3 {
		return nil
	}
	switch v := settle(v).(type) {
	case str:
		if strings.HasPrefix(strings.TrimSpace(string(v)), "{") {
			return sr.schemaOf(parseData(sr.machine, v), depth+1)
		}
	case *class:
		if v.scope.module.language == syntax.Python {
			return sr.hintSchema(v, v.scope, 0)
		}
	case *object:
		return sr.objectSchema(v)
	case *term:
		if v.isZod() && v.name != "toJSONSchema" {
			return sr.zodSchema(v, 0)
		} else if schema := sr.typeArgumentSchema(v); schema != nil {
			return schema
		}
		return sr.schemaOf(v.arg(0), depth+1) // a converter
	}
	return nil
}

// objectSchema tells JSON Schema from a shape of zod expressions.
func (sr schemaReader) objectSchema(o *object) value {
	kind, properties := settle(sr.field(o, "type", "Type")), settle(sr.field(o, "properties", "Properties"))
	switch {
	case sr.language() != syntax.JavaScript, is[str](kind), is[*object](properties), is[*list](o.get("anyOf")), is[*list](o.get("oneOf")):
		return o
	case len(o.keys) == 0 && o.open:
		return nil
	}
	return sr.shapeSchema(o, 0)
}

// namesProperties reports whether at least one property of a schema is known by name.
func (sr schemaReader) namesProperties(schema value) bool {
	properties, ok := likeliest[*object](sr.field(schema, "properties", "Properties"))
	return ok && slices.ContainsFunc(sr.entries(properties, keyOnly), func(key item) bool { return is[str](key.value) })
}

func (sr schemaReader) arraySchema(items value) *object {
	schema := sr.record("type", str("array"))
	sr.put(schema, "items", items)
	return schema
}

func (sr schemaReader) enumSchema(members []item) *object {
	schema := sr.newObject()
	if len(members) > 0 && !is[num](members[0].value) && !is[boolean](members[0].value) {
		sr.put(schema, "type", str("string"))
	}
	sr.put(schema, "enum", sr.listOf(members))
	return schema
}

// A schemaBuilder makes the schema of an object.
type schemaBuilder struct {
	schemaReader
	properties *object
	required   *list
}

func (sr schemaReader) newSchemaBuilder() schemaBuilder {
	b := schemaBuilder{sr, sr.newObject(), sr.newList()}
	b.required.set = true
	return b
}

func (b schemaBuilder) add(name string, schema *object, required bool) {
	b.put(b.properties, name, schema)
	if required {
		b.push(b.required, item{str(name), always})
	}
}

func (b schemaBuilder) schema() *object {
	schema := b.record("type", str("object"))
	b.put(schema, "properties", b.properties)
	if len(b.required.items) > 0 {
		b.put(schema, "required", b.required)
	}
	return schema
}
