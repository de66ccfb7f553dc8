package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var (
	pythonTypes = map[string]string{
		"str": "string", "bytes": "string", "int": "integer", "float": "number", "bool": "boolean", "decimal": "number",
		"list": "array", "sequence": "array", "set": "array", "tuple": "array", "iterable": "array", "dict": "object", "mapping": "object",
		"path": "string", "datetime": "string", "date": "string", "uuid": "string", "anyurl": "string", "httpurl": "string", "emailstr": "string",
	}
	fieldKeywords = [][2]string{
		{"description", "description"}, {"ge", "minimum"}, {"le", "maximum"}, {"gt", "exclusiveMinimum"}, {"lt", "exclusiveMaximum"},
		{"min_length", "minLength"}, {"max_length", "maxLength"}, {"pattern", "pattern"},
	}
)

// hintSchema returns the JSON Schema of a Python type hint.
func (m *machine) hintSchema(hint value, s *scope, depth int) *object {
	if depth > maxSchemaDepth || !m.work(2) {
		return m.newObject()
	}
	switch hint := settle(hint).(type) {
	case nothing:
		if hint == null {
			return m.record("type", str("null"))
		}
	case str: // a forward reference
		return m.hintSchema(m.lookup(s, string(hint)), s, depth+1)
	case *class:
		if hint.isEnum {
			return m.enumSchema(m.enumValues(hint))
		}
		return m.modelSchema(hint, depth+2)
	case *term:
		return m.genericSchema(hint, s, depth+1)
	}
	return m.newObject()
}

func (m *machine) genericSchema(t *term, s *scope, depth int) *object {
	switch t.name {
	case "Optional", "Required", "NotRequired":
		return m.hintSchema(t.arg(0), s, depth)
	case "Annotated":
		schema := m.hintSchema(t.arg(0), s, depth)
		for _, note := range with(t.args...).rest(1) {
			m.applyField(schema, note.value)
		}
		return schema
	case "Literal":
		return m.enumSchema(with(t.args...).rest(0))
	case "Union":
		var alternatives []value
		for _, alternative := range t.args {
			if alternative != null {
				alternatives = append(alternatives, m.hintSchema(alternative, s, depth))
			}
		}
		if len(alternatives) == 1 {
			return alternatives[0].(*object)
		}
		return m.record("anyOf", m.newList(alternatives...))
	}
	switch kind := pythonTypes[strings.ToLower(t.name)]; {
	case kind == "array" && len(t.args) == 1:
		return m.arraySchema(m.hintSchema(t.args[0], s, depth))
	case kind != "":
		return m.record("type", str(kind))
	}
	return m.newObject()
}

// applyField adds what a Field(...), or a text in Annotated[...], says.
func (m *machine) applyField(schema *object, note value) {
	if text := textOf(note); text != "" {
		m.put(schema, "description", str(text))
	}
	if t, ok := note.(*term); ok {
		for _, keyword := range fieldKeywords {
			name := keyword[1]
			if schema.get("type") == str("array") {
				name = strings.Replace(name, "Length", "Items", 1)
			}
			if v := t.named.get(keyword[0]); v != nil {
				m.put(schema, name, v)
			}
		}
	}
}

// addHinted adds a parameter or a field, given its hint and what follows its "=".
func (b schemaBuilder) addHinted(name string, hint, initial value, s *scope, depth int) *object {
	schema, fallback := b.m.hintSchema(hint, s, depth), fieldDefault(initial)
	required := fallback == undefined
	if t, ok := initial.(*term); ok && t.isCall && strings.EqualFold(t.name, "field") {
		b.m.applyField(schema, t)
		required = fallback == initial && t.named.get("default_factory") == nil
		if alias := textOf(t.named.get("alias")); alias != "" {
			name = alias
		}
	}
	if t, ok := hint.(*term); ok && t.name == "NotRequired" {
		required = false
	} else if ok && t.name == "Annotated" && len(t.args) > 1 && fieldDefault(t.args[1]) != t.args[1] {
		required, fallback = false, fieldDefault(t.args[1])
	}
	if !missing(fallback) && !is[*term](fallback) {
		b.m.put(schema, "default", fallback)
	}
	b.add(name, schema, required)
	return schema
}

// modelSchema returns the schema of a pydantic model, a dataclass or a TypedDict.
func (m *machine) modelSchema(model *class, depth int) *object {
	b := m.newSchemaBuilder()
	for _, c := range slices.Backward(model.lineage) {
		for _, field := range c.node.List {
			if !m.work(1) || field.Z == nil || strings.HasPrefix(field.X.Text, "_") || field.X.Text == "model_config" {
				continue
			}
			var initial value = undefined
			if v := c.statics.get(field.X.Text); v != nil {
				initial = v
			}
			b.addHinted(field.X.Text, m.eval(field.Z, c.scope), initial, c.scope, depth)
		}
	}
	schema := b.schema()
	if model.doc != "" {
		m.put(schema, "description", str(model.doc))
	}
	return schema
}

// signatureSchema returns the schema that the SDKs derive from a function's parameters.
func (m *machine) signatureSchema(f *function) *object {
	skip, fixed := len(f.bound), f.boundNames
	for i := 0; f.wraps != nil && i < maxLineage; i++ {
		f = f.wraps
		skip += len(f.bound)
	}
	b, documented := m.newSchemaBuilder(), documentedParams(f.code.Doc)
	m.work(len(f.code.Doc) / 4)
	for _, p := range f.code.Params[min(skip, len(f.code.Params)):] {
		name, hint, initial := p.Name(), m.eval(p.Type, f.scope), m.eval(p.Default, f.scope)
		if t, ok := initial.(*term); ok && (t.name == "Depends" || strings.HasPrefix(t.name, "Current")) {
			continue
		}
		if p.Rest || p.KeywordRest || name == "self" || name == "cls" || fixed.get(name) != nil || isContext(p.Type, 0) {
			continue
		}
		if schema := b.addHinted(name, hint, initial, f.scope, 0); schema.get("description") == nil && documented[name] != "" {
			m.put(schema, "description", str(documented[name]))
		}
	}
	return b.schema()
}

// isContext reports whether a hint asks for the SDK's request context, which is no argument of the tool.
func isContext(hint *syntax.Node, depth int) bool {
	switch {
	case hint == nil || depth > 3:
		return false
	case hint.Is(syntax.Index), hint.Is(syntax.Binary):
		return isContext(hint.X, depth+1) || hint.X.LastName() == "Optional" && isContext(hint.Y, depth+1)
	}
	return strings.HasSuffix(hint.Text, "Context")
}

var documentedParam = regexp.MustCompile(`(?m)^(?:[ \t]+(\w+)(?: \([^)\n]*\))?|:param (?:\w+ )?(\w+)): *(\S.*)`)

// documentedParams reads the first line that a docstring has on each parameter, in Google's or Sphinx's style.
func documentedParams(doc string) map[string]string {
	described := map[string]string{}
	for _, match := range documentedParam.FindAllStringSubmatch(doc, maxMatches) {
		if name := match[1] + match[2]; described[name] == "" {
			described[name] = strings.TrimSpace(match[3])
		}
	}
	return described
}

// functionMetadata is the SDK's func_metadata(fn, skip_names), as far as the schema of the arguments.
func functionMetadata(m *machine, c call) value {
	f, ok := likeliest[*function](c.arg(0))
	if !ok {
		return nil
	}
	rest := *f
	rest.boundNames = m.newObject()
	for _, skipped := range m.items(c.param(1, "skip_names")) {
		m.setMember(rest.boundNames, skipped.value, null)
	}
	schema := &native{func(m *machine, _ call) value { return m.signatureSchema(&rest) }}
	return m.record("arg_model", m.record("model_json_schema", schema))
}

var docSection = regexp.MustCompile(`(?m)^\s*(:\w+[^:\n]*:|(Args|Arguments|Parameters|Returns|Raises):)`)

// parseDocstring is docstring_parser.parse, as far as the prose before the sections.
func parseDocstring(m *machine, c call) value {
	doc, ok := settle(c.arg(0)).(str)
	if !ok || !m.work(len(doc)/4) {
		return nil
	}
	parsed := m.record("description", str(strings.TrimSpace(docSection.Split(string(doc), 2)[0])))
	m.put(parsed, "returns", null)
	parsed.open = true
	return parsed
}
