package openapi

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// A Reflector describes what encoding/json makes of Go types. Each named struct
// becomes a component, so that client generators give it a name.
type Reflector struct {
	// Given are the schemas of types that marshal themselves, or that have a fixed set of values.
	Given map[reflect.Type]*Schema
	// Notes describe components, under a Go type's name, and fields, under "Type.json_name".
	Notes map[string]string
	// Components collects the schemas that Schema has referred to.
	Components map[string]*Schema

	named map[string]reflect.Type
}

// Schema returns the schema of t. It panics on a type that it cannot describe.
func (r *Reflector) Schema(t reflect.Type) *Schema {
	if given, ok := r.Given[t]; ok {
		return new(*given)
	}
	switch t.Kind() {
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &Schema{Type: "integer"}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Slice:
		return &Schema{Type: "array", Items: r.Schema(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object", AdditionalProperties: r.Schema(t.Elem())}
	case reflect.Pointer:
		return OrNull(r.Schema(t.Elem()))
	case reflect.Struct:
		return r.component(t)
	}
	panic(fmt.Sprintf("openapi: cannot describe %s", t))
}

func (r *Reflector) component(t reflect.Type) *Schema {
	if r.named == nil {
		r.named, r.Components = map[string]reflect.Type{}, map[string]*Schema{}
	}
	name := t.Name()
	if other, ok := r.named[name]; !ok {
		object := &Schema{Type: "object", Description: r.Notes[name], Properties: map[string]*Schema{}}
		r.named[name], r.Components[name] = t, object
		r.addFields(object, t)
	} else if other != t {
		panic(fmt.Sprintf("openapi: %s and %s would share a name", t, other))
	}
	return &Schema{Ref: refPrefix + name}
}

func (r *Reflector) addFields(object *Schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() {
			continue
		}
		if field.Anonymous && name == "" {
			r.addFields(object, field.Type)
			continue
		}
		name = cmp.Or(name, field.Name)
		kind := field.Type
		if !strings.Contains(options, "omit") {
			object.Required = append(object.Required, name)
		} else if kind.Kind() == reflect.Pointer {
			kind = kind.Elem() // left out rather than null
		}
		property := r.Schema(kind)
		property.Description = cmp.Or(r.Notes[t.Name()+"."+name], property.Description)
		object.Properties[name] = property
		object.Order = append(object.Order, name)
	}
}
