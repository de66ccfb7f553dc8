package policy

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// modernize returns a schema with the forms of older dialects, and of OpenAPI, in their present spelling.
func (t *translation) modernize(in map[string]any, at place) map[string]any {
	in = maps.Clone(in)
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if exclusive, ok := in[pair[0]].(bool); ok {
			t.warn(at.at(pair[0]), "is a boolean, as in the draft-04 dialect, and is read that way")
			if delete(in, pair[0]); exclusive && in[pair[1]] != nil {
				in[pair[0]] = in[pair[1]]
			}
		}
	}
	if tuple, ok := in["items"].([]any); ok {
		in["prefixItems"] = tuple
		if delete(in, "items"); in["additionalItems"] != nil {
			in["items"] = in["additionalItems"]
		}
	}
	if dependencies, ok := in["dependencies"].(map[string]any); ok && in["dependentSchemas"] == nil {
		schemas := maps.Clone(dependencies)
		for name, dependency := range dependencies {
			if names, ok := dependency.([]any); ok {
				schemas[name] = map[string]any{"required": names}
			}
		}
		in["dependentSchemas"] = schemas
	}
	if name, ok := in["type"].(string); ok && in["nullable"] == true {
		in["type"] = []any{name, "null"}
	}
	return in
}

// keyword translates one keyword into out. Those that assert nothing, "format" among them, are dropped.
func (t *translation) keyword(out map[string]any, key string, v any, at place) {
	switch key {
	case "items", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties":
		out[key], _ = t.schema(v, at.inside())
	case "then", "else":
		out[key], _ = t.schema(v, at)
	case "not", "if":
		if schema, whole := t.schema(v, at); whole {
			out[key] = schema
		}
	case "properties", "patternProperties":
		t.schemasByName(out, key, v, at.inside())
	case "dependentSchemas":
		t.schemasByName(out, key, v, at)
	case "prefixItems":
		t.schemaList(out, key, v, at.inside())
	case "allOf", "anyOf", "oneOf":
		t.schemaList(out, key, v, at)
	case "$ref":
		if ref, ok := v.(string); !ok {
			t.skip(at, "it is not a string")
		} else if ref, ok = t.reference(ref, at); ok {
			out[key] = ref
		}
	case "$dynamicRef", "$recursiveRef":
		t.skip(at, "dynamic references are not followed")
	default:
		if read := assertions[key]; read != nil {
			if value, ok := read(v); ok {
				out[key] = value
			} else if key == "pattern" {
				t.skip(at, "it is not a pattern that RE2 supports")
			} else {
				t.skip(at, "its value is not valid")
			}
		}
	}
}

func (t *translation) schemasByName(out map[string]any, key string, v any, at place) {
	in, ok := v.(map[string]any)
	if !ok {
		t.skip(at, "it is not an object")
		return
	}
	schemas := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		translated := name
		if key == "patternProperties" {
			if translated, ok = goPattern(name); !ok {
				t.skip(at.at(name), "it is not a pattern that RE2 supports")
				continue
			}
		}
		schemas[translated], _ = t.schema(in[name], at.at(name))
	}
	out[key] = schemas
}

func (t *translation) schemaList(out map[string]any, key string, v any, at place) {
	in, ok := v.([]any)
	if !ok || len(in) == 0 {
		if !ok || key != "prefixItems" {
			t.skip(at, "it is not a list of schemas")
		}
		return
	}
	before := t.skipped
	schemas := make([]any, len(in))
	for i := range in {
		schemas[i], _ = t.schema(in[i], at.at(strconv.Itoa(i)))
	}
	if key == "oneOf" && t.skipped != before {
		// Alternatives that were told apart by the missing part now overlap.
		all, _ := out["allOf"].([]any)
		key, schemas = "allOf", append(all, map[string]any{"anyOf": schemas})
	}
	out[key] = schemas
}

// assertions reads the value of each keyword that holds no subschema, and reports whether it is valid.
var assertions = map[string]func(any) (any, bool){
	"type":  readTypes,
	"const": func(v any) (any, bool) { return v, allInRange(v) },
	"enum": func(v any) (any, bool) {
		list, _ := v.([]any)
		return v, len(list) > 0 && allInRange(v)
	},
	"multipleOf": func(v any) (any, bool) {
		n, ok := v.(json.Number)
		return v, ok && inRange(n) && exact(n).IsPositive()
	},
	"pattern": func(v any) (any, bool) {
		pattern, isText := v.(string)
		pattern, ok := goPattern(pattern)
		return pattern, isText && ok
	},
	"uniqueItems": func(v any) (any, bool) { return v, v == true || v == false },
	"required":    readNames, "dependentRequired": readNamesByName,
	"minimum": readBound, "maximum": readBound, "exclusiveMinimum": readBound, "exclusiveMaximum": readBound,
	"minLength": readCount, "maxLength": readCount, "minItems": readCount, "maxItems": readCount,
	"minContains": readCount, "maxContains": readCount, "minProperties": readCount, "maxProperties": readCount,
}

func readBound(v any) (any, bool) {
	n, ok := v.(json.Number)
	return v, ok && inRange(n)
}

// readCount caps a count at what an int holds everywhere, which is more than any message does.
func readCount(v any) (any, bool) {
	n, ok := v.(json.Number)
	if !ok || !inRange(n) || !exact(n).IsInteger() || exact(n).IsNegative() {
		return nil, false
	}
	return slices.MinFunc([]json.Number{n, "2147483647"}, compareNumbers), true
}

// readNames reads a list of strings, leaving out repeats.
func readNames(v any) (any, bool) {
	list, ok := v.([]any)
	names, seen := []any{}, map[string]bool{}
	for _, member := range list {
		name, isText := member.(string)
		if ok = ok && isText; !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names, ok
}

func readNamesByName(v any) (any, bool) {
	in, ok := v.(map[string]any)
	out := map[string]any{}
	for name, list := range in {
		names, valid := readNames(list)
		out[name], ok = names, ok && valid
	}
	return out, ok
}

func readTypes(v any) (any, bool) {
	if name, ok := v.(string); ok {
		v = []any{name}
	}
	v, ok := readNames(v)
	known := []any{"null", "boolean", "object", "array", "number", "integer", "string"}
	names := v.([]any)
	return v, ok && len(names) > 0 && !slices.ContainsFunc(names, func(name any) bool { return !slices.Contains(known, name) })
}

func allInRange(v any) bool {
	children, _ := v.([]any)
	switch v := v.(type) {
	case json.Number:
		return inRange(v)
	case map[string]any:
		children = slices.Collect(maps.Values(v))
	}
	return !slices.ContainsFunc(children, func(child any) bool { return !allInRange(child) })
}

var escapes = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\u\{[0-9a-fA-F]+\}|\\.`)

// goPattern respells a JavaScript pattern's \u escapes, and reports whether Go can run the result.
func goPattern(pattern string) (string, bool) {
	surrogate := false
	pattern = escapes.ReplaceAllStringFunc(pattern, func(escape string) string {
		if len(escape) < 4 || escape[1] != 'u' {
			return escape
		}
		digits := strings.Trim(escape[2:], "{}")
		code, _ := strconv.ParseUint(digits, 16, 32)
		surrogate = surrogate || code >= 0xD800 && code <= 0xDFFF
		return `\x{` + digits + `}`
	})
	_, err := regexp.Compile(pattern)
	return pattern, err == nil && !surrogate
}
