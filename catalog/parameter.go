package catalog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// Bounds on the walk of a schema, which may refer to itself or fan out without end.
const (
	maxParameterDepth = 6
	maxSchemaVisits   = 2000
)

// A Parameter is one named argument of a tool, at any depth.
type Parameter struct {
	Name        string   // the last key of Path
	Path        []string // keys from the arguments object down; "*" stands for each element of an array
	Type        string   // the JSON Schema type, "string|null" for several, empty if not stated
	ItemType    string   // likewise, for an array's elements
	Description string
	Format      string   // of the value, or of an array's elements
	Enum        []string // likewise; from "enum" and "const"
	Required    bool     // within its own object
}

// Parameters lists the arguments that the input schema names, parents before
// children, following local references and anyOf, oneOf and allOf. It returns
// what it could read of a malformed or enormous schema.
func (t Tool) Parameters() []Parameter {
	w := schemaWalk{root: jsontext.Value(t.InputSchema)}
	w.collect(w.read(w.root, nil), nil)
	return w.found
}

type schemaWalk struct {
	root   jsontext.Value
	visits int
	found  []Parameter
}

// A shape is a schema with its references and alternatives folded in.
type shape struct {
	types, enum, required []string
	description, format   string
	properties            []subschema
	items                 []subschema
}

// A subschema remembers the references that led to it, so that a cycle ends.
type subschema struct {
	name   string
	schema jsontext.Value
	via    []string
}

func (w *schemaWalk) collect(object shape, path []string) {
	if len(path) >= maxParameterDepth {
		return
	}
	for i, property := range object.properties {
		sameName := func(s subschema) bool { return s.name == property.name }
		if w.visits >= maxSchemaVisits {
			return
		}
		if slices.ContainsFunc(object.properties[:i], sameName) {
			continue
		}
		var value, item shape
		for _, alternative := range object.properties[i:] {
			if sameName(alternative) {
				w.fold(&value, alternative.schema, alternative.via, true)
			}
		}
		for _, s := range value.items {
			w.fold(&item, s.schema, s.via, true)
		}
		p := Parameter{
			Name:        property.name,
			Path:        append(slices.Clip(path), property.name),
			Type:        strings.Join(value.types, "|"),
			ItemType:    strings.Join(item.types, "|"),
			Description: value.description,
			Format:      value.format,
			Enum:        append(value.enum, item.enum...),
			Required:    slices.Contains(object.required, property.name),
		}
		if p.Format == "" {
			p.Format = item.format
		}
		w.found = append(w.found, p)
		w.collect(value, p.Path)
		w.collect(item, append(slices.Clip(p.Path), "*"))
	}
}

func (w *schemaWalk) read(schema jsontext.Value, via []string) shape {
	var s shape
	w.fold(&s, schema, via, true)
	return s
}

// fold adds what schema says to s. Its "required" counts only if it is binding, not one of several alternatives.
func (w *schemaWalk) fold(s *shape, schema jsontext.Value, via []string, binding bool) {
	if w.visits++; w.visits > maxSchemaVisits {
		return
	}
	for key, value := range rawjson.Members(schema) {
		switch key {
		case "type":
			s.types = appendScalars(s.types, value)
		case "enum", "const":
			s.enum = appendScalars(s.enum, value)
		case "required":
			if binding && rawjson.IsArray(value) {
				s.required = appendScalars(s.required, value)
			}
		case "description":
			if s.description == "" {
				s.description = stringValue(value)
			}
		case "format":
			s.format = stringValue(value)
		case "items":
			s.items = append(s.items, subschema{schema: value, via: via})
		case "properties":
			for name, property := range rawjson.Members(value) {
				s.properties = append(s.properties, subschema{name, property, via})
			}
		case "anyOf", "oneOf", "allOf":
			for alternative := range rawjson.Elements(value) {
				w.fold(s, alternative, via, binding && key == "allOf")
			}
		case "$ref":
			if ref := stringValue(value); !slices.Contains(via, ref) {
				w.fold(s, w.resolve(ref), append(slices.Clip(via), ref), binding)
			}
		}
	}
}

// resolve follows a reference into the same schema. Any other gives nil.
func (w *schemaWalk) resolve(ref string) jsontext.Value {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	return rawjson.Get(w.root, slices.Collect(jsontext.Pointer(pointer).Tokens())...)
}

// appendScalars adds a scalar, or an array's scalars, as text, leaving out those that list already had.
func appendScalars(list []string, v jsontext.Value) []string {
	had := list
	add := func(v jsontext.Value) {
		text := string(v)
		if v.Kind() == '"' {
			text = stringValue(v)
		}
		if v.Kind() != '{' && v.Kind() != '[' && !slices.Contains(had, text) {
			list = append(list, text)
		}
	}
	add(v)
	for element := range rawjson.Elements(v) {
		add(element)
	}
	return list
}
