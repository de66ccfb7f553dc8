package eval

import (
	"cmp"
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
func (sr schemaReader) hintSchema(hint value, s *scope, depth int) *object {
	if depth > maxSchemaDepth || !sr.work(2) {
		return sr.newObject()
	}
	switch hint := settle(hint).(type) {
	case nothing:
		if hint == null {
			return sr.record("type", str("null"))
		}
	case str: // a forward reference
		return sr.hintSchema(sr.lookup(s, string(hint)), s, depth+1)
	case *class:
		if hint.isEnum {
			return sr.enumSchema(sr.enumValues(hint))
		}
		return sr.modelSchema(hint, depth+2)
	case *term:
		return sr.genericSchema(hint, s, depth+1)
	}
	return sr.newObject()
}

func (sr schemaReader) genericSchema(t *term, s *scope, depth int) *object {
	switch t.name {
	case "Optional", "Required", "NotRequired":
		return sr.hintSchema(t.arg(0), s, depth)
	case "Annotated":
		schema := sr.hintSchema(t.arg(0), s, depth)
		for _, note := range with(t.args...).rest(1) {
			sr.applyField(schema, note.value)
		}
		return schema
	case "Literal":
		return sr.enumSchema(with(t.args...).rest(0))
	case "Union":
		var alternatives []value
		for _, alternative := range t.args {
			if alternative != null {
				alternatives = append(alternatives, sr.hintSchema(alternative, s, depth))
			}
		}
		if len(alternatives) == 1 {
			return alternatives[0].(*object)
		}
		return sr.record("anyOf", sr.newList(alternatives...))
	}
	switch kind := pythonTypes[strings.ToLower(t.name)]; {
	case kind == "array" && len(t.args) == 1:
		return sr.arraySchema(sr.hintSchema(t.args[0], s, depth))
	case kind != "":
		return sr.record("type", str(kind))
	}
	return sr.newObject()
}

// applyField adds what a Field(...), or a text in Annotated[...], says.
func (sr schemaReader) applyField(schema *object, note value) {
	sr.putText(schema, "description", textOf(note))
	if t, ok := note.(*term); ok {
		for _, keyword := range fieldKeywords {
			name := keyword[1]
			if schema.get("type") == str("array") {
				name = strings.Replace(name, "Length", "Items", 1)
			}
			if v := t.named.get(keyword[0]); v != nil {
				sr.put(schema, name, v)
			}
		}
	}
}

// addHinted adds a parameter or a field, given its hint and what follows its "=".
func (b schemaBuilder) addHinted(name string, hint, initial value, s *scope, depth int) *object {
	schema, fallback := b.hintSchema(hint, s, depth), fieldDefault(initial)
	required := fallback == undefined
	if t, ok := initial.(*term); ok && t.isCall && strings.EqualFold(t.name, "field") {
		b.applyField(schema, t)
		required = fallback == initial && t.named.get("default_factory") == nil
		name = cmp.Or(textOf(t.named.get("alias")), name)
	}
	if t, ok := hint.(*term); ok && t.name == "NotRequired" {
		required = false
	} else if ok && t.name == "Annotated" && len(t.args) > 1 && fieldDefault(t.args[1]) != t.args[1] {
		required, fallback = false, fieldDefault(t.args[1])
	}
	if !missing(fallback) && !is[*term](fallback) {
		b.put(schema, "default", fallback)
	}
	b.add(name, schema, required)
	return schema
}

// modelSchema returns the schema of a pydantic model, a dataclass or a TypedDict.
func (sr schemaReader) modelSchema(model *class, depth int) *object {
	b := sr.newSchemaBuilder()
	for _, c := range slices.Backward(model.lineage) {
		for _, field := range c.node.List {
			if !sr.work(1) || field.Z == nil || strings.HasPrefix(field.X.Text, "_") || field.X.Text == "model_config" {
				continue
			}
			initial := cmp.Or[value](c.statics.get(field.X.Text), undefined)
			b.addHinted(field.X.Text, sr.eval(field.Z, c.scope), initial, c.scope, depth)
		}
	}
	schema := b.schema()
	sr.putText(schema, "description", model.doc)
	return schema
}

// signatureSchema returns the schema that the SDKs derive from a function's parameters.
func (sr schemaReader) signatureSchema(f *function) *object {
	skip, fixed := len(f.bound), f.boundNames
	for i := 0; f.wraps != nil && i < maxLineage; i++ {
		f = f.wraps
		skip += len(f.bound)
	}
	b, documented := sr.newSchemaBuilder(), documentedParams(f.code.Doc)
	sr.work(len(f.code.Doc) / 4)
	for _, p := range f.code.Params[min(skip, len(f.code.Params)):] {
		name, hint, initial := p.Name(), sr.eval(p.Type, f.scope), sr.eval(p.Default, f.scope)
		if t, ok := initial.(*term); ok && (t.name == "Depends" || strings.HasPrefix(t.name, "Current")) {
			continue
		}
		if p.Rest || p.KeywordRest || name == "self" || name == "cls" || fixed.get(name) != nil || isContext(p.Type, 0) {
			continue
		}
		if schema := b.addHinted(name, hint, initial, f.scope, 0); schema.get("description") == nil && documented[name] != "" {
			sr.put(schema, "description", str(documented[name]))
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
		name := match[1] + match[2]
		described[name] = cmp.Or(described[name], strings.TrimSpace(match[3]))
	}
	return described
}
