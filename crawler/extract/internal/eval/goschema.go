package eval

import (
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
func (m *machine) goSchema(kind *syntax.Node, s *scope, depth int) *object {
	if kind == nil || depth > maxSchemaDepth || !m.work(2) {
		return m.newObject()
	}
	if kind.Is(syntax.TypeOf) {
		switch kind.Text {
		case "[]":
			return m.arraySchema(m.goSchema(kind.X, s, depth+1))
		case "map":
			return m.record("type", str("object"))
		}
		return m.goSchema(kind.X, s, depth+1)
	}
	switch t := m.eval(kind, s).(type) {
	case *class:
		if !t.isStruct() {
			return m.goSchema(t.node.Y, t.scope, depth+1)
		}
		return m.structSchema(t, depth)
	case *term:
		if scalar := goScalars[t.name]; scalar != "" {
			return m.record("type", str(scalar))
		}
	}
	return m.newObject()
}

func (m *machine) structSchema(c *class, depth int) *object {
	b := m.newSchemaBuilder()
	m.addStructFields(b, c, depth+2)
	return b.schema()
}

func (m *machine) addStructFields(b schemaBuilder, c *class, depth int) {
	for _, field := range c.node.List {
		if depth > maxSchemaDepth || !m.work(2+len(field.Text)/16) {
			return
		}
		tag := reflect.StructTag(field.Text)
		name, flags, _ := strings.Cut(tag.Get("json"), ",")
		if field.Flags&syntax.Embedded != 0 && name == "" {
			if inner, ok := m.eval(field.Z, c.scope).(*class); ok {
				m.addStructFields(b, inner, depth+1)
			}
			continue
		}
		if name == "-" || field.X.Text == "" || field.X.Text[0] < 'A' || field.X.Text[0] > 'Z' {
			continue
		} else if name == "" {
			name = field.X.Text
		}
		schema := m.goSchema(field.Z, c.scope, depth)
		b.add(name, schema, m.applyTag(schema, tag, !strings.Contains(flags, "omit")))
	}
}

// applyTag reads both styles of the jsonschema tag, a plain description or a
// list of keywords, and returns whether the field is required.
func (m *machine) applyTag(schema *object, tag reflect.StructTag, required bool) bool {
	for _, key := range []string{"jsonschema_description", "description"} {
		if text := tag.Get(key); text != "" {
			m.put(schema, "description", str(text))
		}
	}
	text := tag.Get("jsonschema")
	keywords := strings.Split(strings.ReplaceAll(text, `\,`, "\x00"), ",")
	if key, _, ok := strings.Cut(keywords[0], "="); keywords[0] != "required" && (!ok || strings.Contains(key, " ")) {
		if text != "" {
			m.put(schema, "description", str(text))
		}
		return required
	}
	var members []item
	for _, keyword := range keywords {
		switch key, v, _ := strings.Cut(strings.ReplaceAll(keyword, "\x00", ","), "="); key {
		case "description", "format", "pattern":
			m.put(schema, key, str(v))
		case "minimum", "maximum", "minLength", "maxLength":
			m.put(schema, key, parseNumber(v))
		case "enum":
			members = append(members, item{str(v), always})
		}
	}
	if members != nil && schema.get("type") == str("string") {
		m.put(schema, "enum", m.listOf(members))
	}
	return slices.Contains(keywords, "required")
}

// handlerSchema returns the schema of the struct that a typed handler takes last, or nil.
func (m *machine) handlerSchema(handler value) value {
	f := functionIn(handler, 2)
	if f == nil || len(f.code.Params) == 0 || f.scope.module.language != syntax.Go {
		return nil
	}
	if c, ok := m.eval(f.code.Params[len(f.code.Params)-1].Type, f.scope).(*class); ok && c.isStruct() && len(f.code.Params) > len(f.bound) {
		return m.structSchema(c, 0)
	}
	for _, c := range f.scope.variables.all() { // a generic wrapper has the typed handler in its surroundings
		if inner, ok := c.value.(*function); ok && inner.scope != f.scope && m.descend() {
			defer m.ascend()
			return m.handlerSchema(inner)
		}
	}
	return nil
}

var (
	optionTypes = map[string]string{
		"WithString": "string", "WithNumber": "number", "WithInteger": "integer", "WithBoolean": "boolean",
		"WithArray": "array", "WithObject": "object", "WithAny": "",
	}
	optionHints = map[string]string{
		"WithTitleAnnotation": "Title", "WithReadOnlyHintAnnotation": "ReadOnlyHint", "WithDestructiveHintAnnotation": "DestructiveHint",
		"WithIdempotentHintAnnotation": "IdempotentHint", "WithOpenWorldHintAnnotation": "OpenWorldHint",
	}
	propertyOptions = map[string]string{
		"Description": "description", "Title": "title", "DefaultString": "default", "DefaultNumber": "default", "DefaultBool": "default",
		"Min": "minimum", "Max": "maximum", "MinLength": "minLength", "MaxLength": "maxLength", "Pattern": "pattern",
		"MinItems": "minItems", "MaxItems": "maxItems", "Items": "items", "Properties": "properties",
	}
)

// newGoTool is NewTool(name, options...), or one of its kin that take a description second.
func (m *machine) newGoTool(t *term, c call) value {
	tool := m.record("Name", c.arg(0))
	tool.kind = m.external("Tool", t.origin)
	if textOf(c.arg(1)) != "" {
		m.put(tool, "Description", c.arg(1))
		if is[*object](c.arg(2)) && c.arg(2).(*object).class != nil {
			m.put(tool, "InputSchema", m.structSchema(c.arg(2).(*object).class, 0))
		} else if schema := m.handlerSchema(c.arg(2)); schema != nil {
			m.put(tool, "InputSchema", schema)
		} else {
			m.put(tool, "RawInputSchema", c.arg(2))
		}
	} else {
		for _, option := range c.rest(1) {
			m.perhaps(option.odds, func() { m.call(option.value, with(tool)) })
		}
	}
	m.noticeStruct(tool, c.node, c.scope)
	return tool
}

// applyOption applies one of mcp-go's options to a tool.
func (m *machine) applyOption(tool *object, option *term) {
	if kind, ok := optionTypes[option.name]; ok {
		m.addOptionProperty(tool, kind, option)
		return
	}
	if hint := optionHints[option.name]; hint != "" {
		annotations := m.clone(tool.get("Annotations"))
		annotations.kind = tool.kind
		m.put(annotations, hint, option.arg(0))
		m.put(tool, "Annotations", annotations)
		return
	}
	switch option.name {
	case "WithDescription":
		m.put(tool, "Description", option.arg(0))
	case "WithToolTitle":
		m.put(tool, "Title", option.arg(0))
	case "WithToolAnnotation":
		m.put(tool, "Annotations", option.arg(0))
	case "WithRawInputSchema":
		m.put(tool, "RawInputSchema", option.arg(0))
	case "WithInputSchema":
		m.put(tool, "InputSchema", m.typeArgumentSchema(option))
	}
}

// typeArgumentSchema returns the schema of T for a call such as For[T](), or nil.
func (m *machine) typeArgumentSchema(t *term) value {
	if t.isCall && t.parent.isCall && m.language() == syntax.Go {
		if c, ok := t.parent.arg(0).(*class); ok {
			return m.structSchema(c, 0)
		}
	}
	return nil
}

func (m *machine) addOptionProperty(tool *object, kind string, option *term) {
	schema, ok := tool.get("InputSchema").(*object)
	if !ok {
		schema = m.newSchemaBuilder().schema()
		m.put(tool, "InputSchema", schema)
	}
	name, property := textOf(option.arg(0)), m.newObject()
	if name == "" {
		return
	} else if kind != "" {
		m.put(property, "type", str(kind))
	}
	for _, setting := range option.args[1:] {
		t, ok := settle(setting).(*term)
		switch {
		case !ok || !m.work(1):
		case t.name == "Required":
			m.put(schema, "required", appendTo(m, with(m.lookupKey(schema, str("required"), null), str(name))))
		case t.name == "Enum":
			m.put(property, "enum", m.newList(t.args...))
		case t.name == "WithStringItems":
			m.put(property, "items", m.record("type", str("string")))
		case propertyOptions[t.name] != "":
			m.put(property, propertyOptions[t.name], t.arg(0))
		}
	}
	m.setMember(schema.get("properties"), str(name), property)
}
