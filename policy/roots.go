package policy

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// Strings yields every string in the arguments, with the keys that lead to it; "*" stands for an element of an
// array. A key that is spelled like a file's name is yielded too, under its object's path. Each path is valid only until the next.
func (a Arguments) Strings() iter.Seq2[Path, string] {
	return func(yield func(Path, string) bool) { eachString(a.object, make(Path, 0, 8), yield) }
}

func eachString(v any, at Path, yield func(Path, string) bool) bool {
	switch v := v.(type) {
	case string:
		return yield(at, v)
	case []any:
		for _, element := range v {
			if !eachString(element, append(at, "*"), yield) {
				return false
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if strings.ContainsAny(key, `/\.`) && !yield(at, key) || !eachString(v[key], append(at, key), yield) {
				return false
			}
		}
	}
	return true
}

// Name returns the last key of the path that is not "*": the name of the parameter that it leads to.
func (p Path) Name() string {
	for _, key := range slices.Backward(p) {
		if key != "*" {
			return key
		}
	}
	return ""
}

// Describe returns what the input schema says of the parameter at a path, or of the array that holds it.
// It is empty for a nil definition.
func (d *Definition) Describe(at Path) string {
	if d == nil {
		return ""
	}
	d.described.Do(func() {
		d.descriptions = map[string]string{}
		for _, p := range d.tool.Parameters() {
			d.descriptions[strings.Join(p.Path, ".")] = p.Description
		}
	})
	return d.descriptions[strings.TrimRight(strings.Join(at, "."), ".*")]
}

// outsideRoots says which of a call's paths is not within the policy's roots, if any.
func (p *Policy) outsideRoots(call *Call) (why string) {
	if p.doc.Roots == nil {
		return ""
	}
	for at, value := range call.Arguments.Strings() {
		path, isPath := pathvalue.Read(value, pathvalue.RoleOf(call.Tool, at.Name(), call.Definition.Describe(at)), call.Home)
		if !isPath {
			continue
		}
		if v := p.confine(path, call); v.truth != holds {
			if v.truth == fails {
				v.why = "is outside the allowed folders"
			}
			return fmt.Sprintf("%s, %s, %s. Give an absolute path within %s.", at, quote(value), v.why, jsonText(p.doc.Roots))
		}
	}
	return ""
}

// confine judges a path by the roots. A relative one has to be within them from every folder that it may be taken from.
func (p *Policy) confine(path string, call *Call) verdict {
	switch {
	case pathvalue.IsAbsolute(path):
		return within(path, p.roots, call.Resolve)
	case climbs(path):
		return doubt(`has a ".." segment`)
	case strings.ContainsAny(path[:1], "~$%") && strings.ContainsAny(path, `/\`), path == "~":
		return doubt("starts in a folder that only the server knows")
	}
	result := plainly(true)
	for _, base := range call.Bases {
		result = result.and(within(strings.TrimRight(base, `/\`)+"/"+path, p.roots, call.Resolve))
	}
	if result.truth == fails {
		return doubt("is relative, and the server may take it from outside the allowed folders")
	}
	return result
}

// narrowRoots returns the folders that both lists allow. A nil list has no say.
func narrowRoots(a, b []string) []string {
	return intersect(a, b, func(folder string, by []string) bool {
		folders, _ := parseFolders(by) // Parse has accepted them
		return within(folder, folders, nil).truth == holds
	})
}

func parseFolders(texts []string) ([]filePath, error) {
	folders := make([]filePath, len(texts))
	for i, text := range texts {
		var err error
		if folders[i], err = parseFolder(text); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

func (r *reader) root(n node) string {
	folder := r.string(n)
	if _, err := parseFolder(folder); err != nil {
		r.failf(n, "the root %s %v", quote(folder), err)
	}
	return folder
}
