package policy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxSchemaDepth = 200
	maxWarnings    = 20
	// stepFormat marks the targets of references, so that following one can be counted.
	stepFormat = "toolward-step"
)

// A translation rewrites a real server's schema, in any dialect and with any
// flaws, as one in JSON Schema 2020-12 that is sure to compile. A validator
// takes a schema whole or not at all; this is how the sound parts stay checked.
// Leaving a part out only ever lets more through, also under "not", "if" and "oneOf".
type translation struct {
	result   map[string]any
	defs     map[string]any // the result's "$defs"
	warnings []string

	root    any
	legacy  bool // the dialect is draft 7 or older
	anchors map[string]any
	targets map[string]*target // by reference
	skipped int                // how many parts have been left out so far
	lossy   bool               // an earlier pass left something out
}

// A target is a schema that a reference leads to.
type target struct {
	name        string
	level       int // the place's level when the reference was first met
	done, whole bool
}

// A place is where a subschema is.
type place struct {
	pointer string
	depth   int // in schemas
	level   int // in the value that is validated
}

func (p place) at(key string) place { return place{p.pointer + "/" + key, p.depth + 1, p.level} }

func (p place) inside() place { return place{p.pointer, p.depth, p.level + 1} }

var dialects = regexp.MustCompile(`^https?://json-schema\.org/(?:(draft-0[467])/|draft/20(?:19-09|20-12)/)?schema#?$`)

func translateSchema(schema []byte) (*translation, error) {
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	object, ok := root.(map[string]any)
	if !ok {
		return nil, errors.New("it is not an object")
	}
	t := translatePass(object, false)
	if t.skipped > 0 && len(t.defs) > 0 {
		t = translatePass(object, true)
	}
	return t, nil
}

func translatePass(root map[string]any, lossy bool) *translation {
	t := &translation{root: root, lossy: lossy, defs: map[string]any{}, targets: map[string]*target{}}
	top := place{pointer: "#"}
	if declared, ok := root["$schema"].(string); ok {
		match := dialects.FindStringSubmatch(declared)
		if t.legacy = match != nil && match[1] != ""; match == nil {
			t.warn(top.at("$schema"), "names an unknown dialect; the schema is read as 2020-12")
		}
	}
	t.result = t.object(root, top)
	t.result["$defs"] = t.defs
	return t
}

func (t *translation) warn(at place, what string) {
	if len(t.warnings) < maxWarnings {
		t.warnings = append(t.warnings, plain.Line(plain.Clip(at.pointer, 200)+" "+what))
	}
}

func (t *translation) skip(at place, why string) {
	t.skipped++
	t.warn(at, "is not checked: "+why)
}

// schema translates a subschema, and reports whether nothing of it was left out.
func (t *translation) schema(v any, at place) (out any, whole bool) {
	before := t.skipped
	switch v := v.(type) {
	case bool:
		return v, true
	case map[string]any:
		if at.depth <= maxSchemaDepth {
			out = t.object(v, at)
			return out, t.skipped == before
		}
		t.skip(at, fmt.Sprintf("it is nested deeper than the limit of %d", maxSchemaDepth))
	default:
		t.skip(at, "it is not a schema")
	}
	return true, false
}

func (t *translation) object(in map[string]any, at place) map[string]any {
	if ref, ok := in["$ref"]; ok && t.legacy {
		in = map[string]any{"$ref": ref} // there, a reference replaces what is beside it
	}
	in = t.modernize(in, at)
	out := map[string]any{}
	before := t.skipped
	for _, key := range slices.Sorted(maps.Keys(in)) {
		t.keyword(out, key, in[key], at.at(key))
	}
	if t.skipped != before {
		loosen(in, out)
	}
	return out
}

// loosen drops the keywords that apply to whatever others do not, when one of those others was left out.
func loosen(in, out map[string]any) {
	lost := func(key string) bool {
		had, _ := in[key].(map[string]any)
		has, _ := out[key].(map[string]any)
		return in[key] != nil && (out[key] == nil || len(has) < len(had))
	}
	if lost("properties") || lost("patternProperties") {
		delete(out, "additionalProperties")
	}
	if lost("prefixItems") {
		delete(out, "items")
	}
	for _, key := range []string{"unevaluatedProperties", "unevaluatedItems", "maxContains"} {
		delete(out, key)
	}
}

// reference translates what ref leads to, once, and returns the reference to the result.
func (t *translation) reference(ref string, at place) (string, bool) {
	to := t.targets[ref]
	switch {
	case to == nil:
		schema := t.follow(ref)
		if schema == nil {
			t.skip(at, quote(ref)+" is not in this schema, and nothing is fetched")
			return "", false
		}
		to = &target{name: strconv.Itoa(len(t.targets)), level: at.level}
		t.targets[ref] = to
		out, whole := t.schema(schema, place{ref, at.depth, at.level})
		t.defs[to.name] = map[string]any{"format": stepFormat, "allOf": []any{out}}
		to.done, to.whole = true, whole
	case !to.done && to.level == at.level:
		t.skip(at, "it refers to itself without end")
		return "", false
	case to.done && !to.whole, !to.done && t.lossy:
		t.skipped++
	}
	return "#/$defs/" + to.name, true
}

// follow returns what a reference into the same schema leads to, or nil.
func (t *translation) follow(ref string) any {
	if t.anchors == nil {
		t.anchors = map[string]any{}
		t.findAnchors(t.root)
		t.anchors[""] = t.root
	}
	if named := t.anchors[ref]; named != nil {
		return named
	}
	base, fragment, _ := strings.Cut(ref, "#")
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if !jsontext.Pointer(fragment).IsValid() {
		return nil
	}
	at := t.anchors[base]
	for token := range jsontext.Pointer(fragment).Tokens() {
		object, _ := at.(map[string]any)
		array, _ := at.([]any)
		at = object[token]
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(array) {
			at = array[i]
		}
	}
	return at
}

func (t *translation) findAnchors(v any) {
	object, _ := v.(map[string]any)
	children, _ := v.([]any)
	if id, ok := object["$id"].(string); ok {
		t.anchors[id] = object
	}
	if anchor, ok := object["$anchor"].(string); ok {
		t.anchors["#"+anchor] = object
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		children = append(children, object[key])
	}
	for _, child := range children {
		t.findAnchors(child)
	}
}
