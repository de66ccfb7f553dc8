package eval

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var goScalars = map[string]string{
	"string": "string", "bool": "boolean", "float32": "number", "float64": "number", "Time": "string", "Duration": "integer",
	"int": "integer", "int32": "integer", "int64": "integer", "uint": "integer", "uint32": "integer", "uint64": "integer",
}

// goSchema returns the JSON Schema of a Go type.
func (sr schemaReader) goSchema(kind *syntax.Node, s *scope, depth int) *object {
	if kind == nil || depth > maxSchemaDepth || !sr.work(2) {
		return sr.newObject()
	}
	if kind.Is(syntax.TypeOf) {
		switch kind.Text {
		case "[]":
			return sr.arraySchema(sr.goSchema(kind.X, s, depth+1))
		case "map":
			return sr.record("type", str("object"))
		}
		return sr.goSchema(kind.X, s, depth+1)
	}
	switch t := sr.eval(kind, s).(type) {
	case *class:
		if !t.isStruct() {
			return sr.goSchema(t.node.Y, t.scope, depth+1)
		}
		return sr.structSchema(t, depth)
	case *term:
		if scalar := goScalars[t.name]; scalar != "" {
			return sr.record("type", str(scalar))
		}
	}
	return sr.newObject()
}

func (sr schemaReader) structSchema(c *class, depth int) *object {
	b := sr.newSchemaBuilder()
	sr.addStructFields(b, c, depth+2)
	return b.schema()
}

func (sr schemaReader) addStructFields(b schemaBuilder, c *class, depth int) {
	for _, field := range c.node.List {
		if depth > maxSchemaDepth || !sr.work(2+len(field.Text)/16) {
			return
		}
		tag := reflect.StructTag(field.Text)
		name, flags, _ := strings.Cut(tag.Get("json"), ",")
		if field.Flags&syntax.Embedded != 0 && name == "" {
			if inner, ok := sr.eval(field.Z, c.scope).(*class); ok {
				sr.addStructFields(b, inner, depth+1)
			}
			continue
		}
		if name == "-" || field.X.Text == "" || field.X.Text[0] < 'A' || field.X.Text[0] > 'Z' {
			continue
		}
		schema := sr.goSchema(field.Z, c.scope, depth)
		b.add(cmp.Or(name, field.X.Text), schema, sr.applyTag(schema, tag, !strings.Contains(flags, "omit")))
	}
}

// applyTag reads both styles of the jsonschema tag, a plain description or a
// list of keywords, and returns whether the field is required.
func (sr schemaReader) applyTag(schema *object, tag reflect.StructTag, required bool) bool {
	for _, key := range []string{"jsonschema_description", "description"} {
		sr.putText(schema, "description", tag.Get(key))
	}
	text := tag.Get("jsonschema")
	keywords := strings.Split(strings.ReplaceAll(text, `\,`, "\x00"), ",")
	if key, _, ok := strings.Cut(keywords[0], "="); keywords[0] != "required" && (!ok || strings.Contains(key, " ")) {
		sr.putText(schema, "description", text)
		return required
	}
	var members []item
	for _, keyword := range keywords {
		switch key, v, _ := strings.Cut(strings.ReplaceAll(keyword, "\x00", ","), "="); key {
		case "description", "format", "pattern":
			sr.put(schema, key, str(v))
		case "minimum", "maximum", "minLength", "maxLength":
			sr.put(schema, key, parseNumber(v))
		case "enum":
			members = append(members, item{str(v), always})
		}
	}
	if members != nil && schema.get("type") == str("string") {
		sr.put(schema, "enum", sr.listOf(members))
	}
	return slices.Contains(keywords, "required")
}

// handlerSchema returns the schema of the struct that a typed handler takes last, or nil.
func (sr schemaReader) handlerSchema(handler value) value {
	f := functionIn(handler, 2)
	if f == nil || len(f.code.Params) == 0 || f.scope.module.language != syntax.Go {
		return nil
	}
	if c, ok := sr.eval(f.code.Params[len(f.code.Params)-1].Type, f.scope).(*class); ok && c.isStruct() && len(f.code.Params) > len(f.bound) {
		return sr.structSchema(c, 0)
	}
	for _, c := range f.scope.variables.all() { // a generic wrapper has the typed handler in its surroundings
		if inner, ok := c.value.(*function); ok && inner.scope != f.scope && sr.descend() {
			defer sr.ascend()
			return sr.handlerSchema(inner)
		}
	}
	return nil
}

// typeArgumentSchema returns the schema of T for a call such as For[T](), or nil.
func (sr schemaReader) typeArgumentSchema(t *term) value {
	if t.isCall && t.parent.isCall && sr.language() == syntax.Go {
		if c, ok := t.parent.arg(0).(*class); ok {
			return sr.structSchema(c, 0)
		}
	}
	return nil
}
