package eval

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A definition is a tool as the source gives it. Any part may be nil.
type definition struct {
	name, title, description value
	input, output            value
	annotations              value
	handler                  value
	enabled, gate            value // FastMCP's options that hide a tool: for all, or for some clients
}

// shared returns what holds under each of several names. A part that varies may be another tool's.
func (d definition) shared() definition {
	for _, part := range []*value{&d.title, &d.description, &d.input, &d.output, &d.annotations, &d.handler} {
		if is[*choice](*part) {
			*part = nil
		}
	}
	return d
}

// field returns the first of the named members that v is known to have, or nil.
func (m *machine) field(v value, names ...string) value {
	for _, name := range names {
		var found value
		switch v := v.(type) {
		case *term:
			found = v.named.get(name)
		case *object:
			if found = v.get(name); found != nil {
				found = m.read(found, v)
			} else if v.class != nil {
				found = m.instanceMember(v, name)
			}
		}
		if !missing(found) && found != str("") {
			return found
		}
	}
	return nil
}

// complete fills in what d lacks from an object of options.
func (m *machine) complete(d definition, from value) definition {
	from = settle(from)
	fill := func(part *value, names ...string) {
		if missing(*part) {
			*part = m.field(from, names...)
		}
	}
	fill(&d.name, "name", "Name")
	fill(&d.title, "title", "Title")
	fill(&d.description, "description", "Description")
	fill(&d.input, "RawInputSchema", "inputSchema", "input_schema", "InputSchema", "parameters", "schema", "input", "args")
	fill(&d.output, "outputSchema", "output_schema")
	fill(&d.annotations, "annotations", "Annotations")
	fill(&d.handler, "fn", "<handler>")
	fill(&d.enabled, "enabled")
	fill(&d.gate, "canAccess")
	return d
}

// visibility returns the odds that a registered tool is listed.
func (m *machine) visibility(d definition) odds {
	switch {
	case is[*function](d.gate):
		return min(m.truth(m.callBlind(d.gate.(*function))), rarely)
	case d.enabled != nil && m.language() == syntax.Python:
		return min(m.truth(d.enabled), rarely)
	}
	return always
}

// definitionOf reads a value that stands for a whole tool.
func (m *machine) definitionOf(v value, depth int) definition {
	if depth > 3 {
		return definition{}
	}
	switch v := v.(type) {
	case *function:
		if decorator, ok := v.attributes.get(toolMark).(*term); ok {
			return m.decorated(v, decorator)
		}
		return m.completeFromFunction(definition{handler: v})
	case *object:
		if inner := m.field(v, "Tool"); inner != nil && v.kind != nil {
			d := m.definitionOf(settle(inner), depth+1)
			if d.handler == nil {
				d.handler = m.field(v, "Handler")
			}
			return d
		}
		return m.complete(definition{}, v)
	case *term:
		if v.parent != nil && v.isCall && v.parent.isCall { // a decorator with options, applied
			return m.completeFromFunction(m.complete(definition{handler: v.arg(0)}, v.parent))
		}
		d := m.complete(definition{}, v)
		if o, ok := v.arg(0).(*object); ok { // a helper that only adds types
			d = m.complete(d, o)
		} else if inner, ok := v.arg(0).(*term); ok && d.name == nil { // a converter
			return m.definitionOf(inner, depth+1)
		} else if d.handler == nil && is[*function](v.arg(0)) {
			d.handler = v.arg(0)
		}
		return m.completeFromFunction(d)
	}
	return definition{}
}

// completeFromFunction fills in what Python's SDKs take from the function itself.
func (m *machine) completeFromFunction(d definition) definition {
	f := functionIn(d.handler, 2)
	if f == nil || f.scope.module.language != syntax.Python {
		return d
	}
	if missing(d.name) {
		d.name = m.member(f, "__name__")
	}
	if missing(d.description) {
		d.description = m.member(f, "__doc__")
	}
	if missing(d.input) {
		d.input = m.signatureSchema(f)
	}
	return d
}

// functionIn returns v, or the function that a library wrapped to make v, or nil.
func functionIn(v value, depth int) *function {
	switch v := settle(v).(type) {
	case *function:
		return v
	case *term:
		for _, argument := range v.args[:min(len(v.args), 4*depth)] {
			if f := functionIn(argument, depth-1); f != nil {
				return f
			}
		}
	}
	return nil
}

// schemaOf returns JSON Schema for any of the ways to give one, or nil.
func (m *machine) schemaOf(v value, depth int) value {
	if depth > 3 {
		return nil
	}
	switch v := settle(v).(type) {
	case str:
		if strings.HasPrefix(strings.TrimSpace(string(v)), "{") {
			return m.schemaOf(m.parseData(v), depth+1)
		}
	case *class:
		if v.scope.module.language == syntax.Python {
			return m.hintSchema(v, v.scope, 0)
		}
	case *object:
		return m.objectSchema(v)
	case *term:
		if v.isZod() && v.name != "toJSONSchema" {
			return m.zodSchema(v, 0)
		} else if schema := m.typeArgumentSchema(v); schema != nil {
			return schema
		}
		return m.schemaOf(v.arg(0), depth+1) // a converter
	}
	return nil
}

// objectSchema tells JSON Schema from a shape of zod expressions.
func (m *machine) objectSchema(o *object) value {
	kind, properties := settle(m.field(o, "type", "Type")), settle(m.field(o, "properties", "Properties"))
	switch {
	case m.language() != syntax.JavaScript, is[str](kind), is[*object](properties), is[*list](o.get("anyOf")), is[*list](o.get("oneOf")):
		return o
	case len(o.keys) == 0 && o.open:
		return nil
	}
	return m.shapeSchema(o, 0)
}

// render returns the definition as tools/list would, but for its name.
func (m *machine) render(d definition) []byte {
	tool := m.newObject()
	if title := textOf(d.title); title != "" {
		m.put(tool, "title", str(title))
	}
	if description := textOf(d.description); description != "" {
		m.put(tool, "description", str(description))
	}
	input := m.schemaOf(d.input, 0)
	if !m.namesProperties(input) {
		if derived := m.handlerSchema(d.handler); derived != nil {
			input = derived
		}
	}
	if o, ok := input.(*object); !ok || len(o.keys) == 0 {
		input = m.record("type", str("object"))
	}
	m.put(tool, "inputSchema", input)
	m.put(tool, "outputSchema", m.schemaOf(d.output, 0))
	m.put(tool, "annotations", m.annotationsOf(d.annotations))
	if body := m.toJSON(tool); body != nil {
		return body
	}
	m.put(tool, "inputSchema", m.record("type", str("object")))
	m.put(tool, "outputSchema", nil)
	return m.toJSON(tool)
}

// namesProperties reports whether at least one property of a schema is known by name.
func (m *machine) namesProperties(schema value) bool {
	properties, ok := likeliest[*object](m.field(schema, "properties", "Properties"))
	return ok && slices.ContainsFunc(m.entries(properties, keyOnly), func(key item) bool { return is[str](key.value) })
}

var hints = []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

// annotationsOf keeps the hints that are known. One that could be either is left out.
func (m *machine) annotationsOf(v value) value {
	v = settle(v)
	annotations := m.newObject()
	if title := textOf(m.field(v, "title", "Title")); title != "" {
		m.put(annotations, "title", str(title))
	}
	for _, hint := range hints {
		given := m.field(v, hint, strings.ToUpper(hint[:1])+hint[1:], snakeCase(hint))
		if chance := m.truth(orUnknown(given)); chance != maybe && is[boolean](settle(given)) {
			m.put(annotations, hint, boolean(chance < maybe))
		}
	}
	if len(annotations.keys) == 0 {
		return nil
	}
	return annotations
}

func snakeCase(name string) string {
	var b strings.Builder
	for _, r := range name {
		if r >= 'A' && r <= 'Z' {
			b.WriteByte('_')
		}
		b.WriteRune(r)
	}
	return strings.ToLower(b.String())
}

// looksLikeAnnotations tells the two objects that server.tool() may be given apart.
func looksLikeAnnotations(v value) bool {
	o, ok := v.(*object)
	return ok && (is[str](o.get("title")) || slices.ContainsFunc(hints, func(hint string) bool { return o.get(hint) != nil }))
}
