package eval

import (
	"slices"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A definition is a tool as the source gives it. Any part may be nil.
type definition struct {
	name, title, description value
	input, output            value
	annotations              value
	handler                  value
	run, holder              value // a handler that says nothing of the definition; the object that has the parts
	enabled, gate            value // FastMCP's options that hide a tool: for all, or for some clients
}

// shared returns what holds under each of several names. A part that varies may be another tool's.
func (d definition) shared() definition {
	for _, part := range []*value{&d.title, &d.description, &d.input, &d.output, &d.annotations, &d.handler, &d.run, &d.holder} {
		if is[*choice](*part) {
			*part = nil
		}
	}
	return d
}

// complete fills in what d lacks from an object of options.
func (r *recognizer) complete(d definition, from value) definition {
	from = settle(from)
	fill := func(part *value, names ...string) {
		if missing(*part) {
			*part = r.field(from, names...)
		}
	}
	if d.holder == nil {
		d.holder = from
	}
	fill(&d.name, "name", "Name")
	fill(&d.title, "title", "Title")
	fill(&d.description, "description", "Description")
	fill(&d.input, "RawInputSchema", "inputSchema", "input_schema", "InputSchema", "parameters", "schema", "input", "args")
	fill(&d.output, "outputSchema", "output_schema")
	fill(&d.annotations, "annotations", "Annotations")
	fill(&d.handler, "fn")
	if o, ok := from.(*object); ok && missing(d.handler) {
		d.handler = r.handlers[o]
	}
	fill(&d.enabled, "enabled")
	fill(&d.gate, "canAccess")
	return d
}

// visibility returns the likelihood that a registered tool is listed.
func (r *recognizer) visibility(d definition) likelihood {
	switch {
	case is[*function](d.gate):
		return min(r.truth(r.callBlind(d.gate.(*function))), rarely)
	case d.enabled != nil && r.language() == syntax.Python:
		return min(r.truth(d.enabled), rarely)
	}
	return always
}

// definitionOf reads a value that stands for a whole tool.
func (r *recognizer) definitionOf(v value, depth int) definition {
	if depth > 3 {
		return definition{}
	}
	switch v := v.(type) {
	case *function:
		if decorator, ok := v.attributes.get(toolMark).(*term); ok {
			return r.decorated(v, decorator)
		}
		return r.completeFromFunction(definition{handler: v})
	case *object:
		if inner := r.field(v, "Tool"); inner != nil && v.kind != nil {
			d := r.definitionOf(settle(inner), depth+1)
			if d.handler == nil {
				d.handler = r.field(v, "Handler")
			}
			return d
		}
		return r.complete(definition{}, v)
	case *term:
		if v.parent != nil && v.isCall && v.parent.isCall { // a decorator with options, applied
			return r.completeFromFunction(r.complete(definition{handler: v.arg(0)}, v.parent))
		}
		d := r.complete(definition{}, v)
		if o, ok := v.arg(0).(*object); ok { // a helper that only adds types
			d = r.complete(d, o)
		} else if inner, ok := v.arg(0).(*term); ok && d.name == nil { // a converter
			return r.definitionOf(inner, depth+1)
		} else if d.handler == nil && is[*function](v.arg(0)) {
			d.handler = v.arg(0)
		}
		return r.completeFromFunction(d)
	}
	return definition{}
}

// completeFromFunction fills in what Python's SDKs take from the function itself.
func (r *recognizer) completeFromFunction(d definition) definition {
	f := functionIn(d.handler, 2)
	if f == nil || f.scope.module.language != syntax.Python {
		return d
	}
	if missing(d.name) {
		d.name = r.member(f, "__name__")
	}
	if missing(d.description) {
		d.description = r.member(f, "__doc__")
	}
	if missing(d.input) {
		d.input = r.signatureSchema(f)
	}
	return d
}

// render returns the definition as tools/list would, but for its name.
func (r *recognizer) render(d definition) []byte {
	tool := r.newObject()
	r.putText(tool, "title", textOf(d.title))
	r.putText(tool, "description", textOf(d.description))
	input := r.schemaOf(d.input, 0)
	if !r.namesProperties(input) {
		if derived := r.handlerSchema(d.handler); derived != nil {
			input = derived
		}
	}
	if o, ok := input.(*object); !ok || len(o.keys) == 0 {
		input = r.record("type", str("object"))
	}
	r.put(tool, "inputSchema", input)
	r.put(tool, "outputSchema", r.schemaOf(d.output, 0))
	r.put(tool, "annotations", r.annotationsOf(d.annotations))
	if body := r.toJSON(tool); body != nil {
		return body
	}
	r.put(tool, "inputSchema", r.record("type", str("object")))
	r.put(tool, "outputSchema", nil)
	return r.toJSON(tool)
}

// hints are the names of each hint on the wire, in Go and in Python.
var hints = [][]string{
	{"readOnlyHint", "ReadOnlyHint", "read_only_hint"}, {"destructiveHint", "DestructiveHint", "destructive_hint"},
	{"idempotentHint", "IdempotentHint", "idempotent_hint"}, {"openWorldHint", "OpenWorldHint", "open_world_hint"},
}

// annotationsOf keeps the hints that are known. One that could be either is left out.
func (r *recognizer) annotationsOf(v value) value {
	v = settle(v)
	annotations := r.newObject()
	r.putText(annotations, "title", textOf(r.field(v, "title", "Title")))
	for _, hint := range hints {
		given := r.field(v, hint...)
		if chance := r.truth(orUnknown(given)); chance != maybe && is[boolean](settle(given)) {
			r.put(annotations, hint[0], boolean(chance < maybe))
		}
	}
	if len(annotations.keys) == 0 {
		return nil
	}
	return annotations
}

// looksLikeAnnotations tells the two objects that server.tool() may be given apart.
func looksLikeAnnotations(v value) bool {
	o, ok := v.(*object)
	return ok && (is[str](o.get("title")) || slices.ContainsFunc(hints, func(hint []string) bool { return o.get(hint[0]) != nil }))
}
