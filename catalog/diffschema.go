package catalog

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// A schemaChange is how one JSON Schema differs from another.
type schemaChange struct {
	wording   bool     // descriptions or titles
	structure bool     // anything else
	widenings []string // the ways in which it accepts arguments that it did not
}

func compareSchemas(before, after []byte) (c schemaChange) {
	if bytes.Equal(before, after) {
		return c
	}
	was, is := flatten(before), flatten(after)
	for _, sides := range [][2]flatSchema{{was, is}, {is, was}} {
		for at, value := range sides[0] {
			if value != sides[1][at] {
				prose := (at.keyword == "description" || at.keyword == "title") && value[0] == '"'
				c.wording, c.structure = c.wording || prose, c.structure || !prose
			}
		}
	}
	if c.structure {
		c.widenings = slices.Concat(widerParameters(Tool{InputSchema: before}.Parameters(), Tool{InputSchema: after}.Parameters()), looserBounds(was, is))
	}
	return c
}

// A flatSchema holds every value in a schema by its place. An object is "{}", and its members are entries of their own.
type flatSchema map[schemaPlace]string

type schemaPlace struct{ parent, keyword string }

func flatten(schema jsontext.Value) flatSchema {
	flat := flatSchema{}
	flat.add(schemaPlace{}, schema, 0)
	return flat
}

func (f flatSchema) add(at schemaPlace, value jsontext.Value, depth int) {
	path := at.parent + "/" + at.keyword
	switch kind := value.Kind(); {
	case len(value) == 0:
	case kind == '{' && depth < 4*maxParameterDepth:
		f[at] = "{}"
		for key, member := range rawjson.Members(value) {
			f.add(schemaPlace{path, key}, member, depth+1)
		}
	case kind == '[' && slices.Contains([]string{"required", "enum", "type"}, at.keyword): // sets
		f[at] = fmt.Sprintf("%q", slices.Sorted(slices.Values(appendScalars(nil, value))))
	case kind == '[' && depth < 4*maxParameterDepth:
		f[at] = "[]"
		for i, element := range slices.Collect(rawjson.Elements(value)) {
			f.add(schemaPlace{path, strconv.Itoa(i)}, element, depth+1)
		}
	default:
		canonical := value.Clone()
		_ = canonical.Canonicalize(jsontext.AllowInvalidUTF8(true)) // as written, if it cannot be
		f[at] = string(canonical)
	}
}

func widerParameters(before, after []Parameter) (ways []string) {
	old := map[string]Parameter{}
	for _, p := range before {
		old[strings.Join(p.Path, ".")] = p
	}
	var added []string
	for _, p := range after {
		name := strings.Join(p.Path, ".")
		was, existed := old[name]
		switch {
		case !existed && slices.ContainsFunc(added, func(parent string) bool { return strings.HasPrefix(name, parent+".") }):
		case !existed:
			added, ways = append(added, name), append(ways, fmt.Sprintf("the new parameter %.80q", name))
		case widerType(was.Type, p.Type), widerType(was.ItemType, p.ItemType) && was.Type == p.Type:
			ways = append(ways, fmt.Sprintf("another type for %.80q", name))
		case len(was.Enum) > 0 && (len(p.Enum) == 0 || len(missing(p.Enum, was.Enum)) > 0):
			ways = append(ways, fmt.Sprintf("more values for %.80q", name))
		case was.Required && !p.Required:
			ways = append(ways, fmt.Sprintf("%.80q may be left out", name))
		}
	}
	return ways
}

// widerType compares two values of [Parameter.Type], where the empty one allows anything.
func widerType(before, after string) bool {
	allowed := strings.Split(before, "|")
	if slices.Contains(allowed, "number") {
		allowed = append(allowed, "integer")
	}
	return before != "" && (after == "" || len(missing(strings.Split(after, "|"), allowed)) > 0)
}

// looserBounds finds the limits that were lifted or eased in subschemas that are still there.
func looserBounds(was, is flatSchema) []string {
	remains := map[string]bool{}
	for at := range is {
		remains[at.parent+"/"+at.keyword] = true
	}
	ways := map[string]bool{}
	for at, before := range was {
		after, kept := is[at]
		old, _ := strconv.ParseFloat(before, 64) // 0 for what is no number, on both sides
		now, _ := strconv.ParseFloat(after, 64)
		var looser bool
		switch at.keyword {
		case "maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties":
			looser = !kept || now > old
		case "minimum", "exclusiveMinimum", "minLength", "minItems":
			looser = !kept || now < old
		case "pattern", "format":
			looser = before != after // whether one pattern includes another cannot be told
		case "additionalProperties":
			looser = before == "false" && after != before
		}
		if looser && before != "{}" && remains[at.parent] {
			place := strings.Trim(strings.ReplaceAll(strings.ReplaceAll(at.parent, "/properties/", "/"), "/", "."), ".")
			ways[strings.TrimSuffix(fmt.Sprintf("a looser %s for %.80q", at.keyword, place), ` for ""`)] = true
		}
	}
	return slices.Sorted(maps.Keys(ways))
}
