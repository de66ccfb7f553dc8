package policy

import (
	"fmt"
	"iter"
	"maps"
	posix "path"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// maxClimbs is how many ".." segments of one path are followed.
const maxClimbs = 16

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

// outsideRoots says which of a call's paths is not within the policy's roots, if any.
func (p *Policy) outsideRoots(call *Call) (why string) {
	if p.doc.Roots == nil {
		return ""
	}
	for at, value := range call.Arguments.Strings() {
		description := ""
		if call.Definition != nil {
			description = call.Definition.reading().Description(strings.Join(at, "."))
		}
		if v := p.confineValue(value, pathvalue.RoleOf(call.Tool, at.Name(), description), call); v.truth != holds {
			if v.truth == fails {
				v.why = "is outside the allowed folders"
			}
			return fmt.Sprintf("%s %s. Give an absolute path within %s.", at, v.why, jsonText(call.folders(p.doc.Roots)))
		}
	}
	return ""
}

// confineValue judges an argument that is a path, holds some, or might be the name of a link.
func (p *Policy) confineValue(value string, role pathvalue.Role, call *Call) verdict {
	result := plainly(true)
	for _, path := range pathvalue.Pieces(value, role, call.Home) {
		result = result.and(p.confine(path, call))
	}
	if path, isPath := pathvalue.Read(value, role, call.Home); isPath {
		return result.and(p.confine(path, call))
	}
	if role == pathvalue.Unstated && call.Resolve != nil && len(value) <= 1024 && !strings.Contains(value, ":") {
		for _, base := range call.Bases {
			if within(base+"/"+value, p.doc.Roots, call).truth == fails && within(base, p.doc.Roots, call).truth == holds {
				return plainly(false)
			}
		}
	}
	return result
}

// confine judges a path by the roots. A relative one has to be within them from every folder that it may be taken from.
func (p *Policy) confine(path string, call *Call) verdict {
	switch {
	case pathvalue.IsAbsolute(path):
		return within(withoutClimbs(path, call.Resolve), p.doc.Roots, call)
	case climbs(path) && len(call.Bases) == 0:
		return doubt(`has a ".." segment`)
	case strings.ContainsAny(path[:1], "~$%") && strings.ContainsAny(path, `/\`), path == "~":
		return doubt("starts in a folder that only the server knows")
	}
	result, bases := plainly(true), call.Bases
	// Roots that follow the client's are the server's own, so it takes relative paths from them, wherever it was started.
	if slices.Contains(p.doc.Roots, ClientRoots) && len(bases) > 1 && within(bases[0], p.doc.Roots, call).truth != holds {
		bases = bases[1:]
	}
	for _, base := range bases {
		result = result.and(within(withoutClimbs(strings.TrimRight(base, `/\`)+"/"+path, call.Resolve), p.doc.Roots, call))
	}
	if result.truth == fails {
		return doubt("is relative, and the server may take it from outside the allowed folders")
	}
	return result
}

// withoutClimbs takes the ".." segments out of a POSIX path, if no link makes the system read them otherwise than a server that goes by the text.
func withoutClimbs(text string, resolve Resolver) string {
	if resolve == nil || text[0] != '/' || strings.Count(text, "..") == 0 || strings.Count(text, "..") > maxClimbs || len(text) > pathvalue.MaxLength || strings.ContainsAny(text, `%\`) {
		return text
	}
	segments := strings.Split(text, "/")
	for i, segment := range segments {
		if segment != ".." {
			continue
		}
		folder := posix.Clean("/" + strings.Join(segments[:i], "/"))
		target, err := resolve(folder)
		parent, parentErr := resolve(posix.Dir(folder))
		if err != nil || parentErr != nil || posix.Dir(target) != parent {
			return text
		}
	}
	return posix.Clean(text)
}

// narrowRoots returns the folders that both lists allow. A nil list has no say.
func narrowRoots(a, b []string) []string {
	return intersect(a, b, func(folder string, by []string) bool {
		const home = "/~" // no real folder, so that a folder under ~ is within only another such
		return slices.Contains(by, folder) || within(underHome(folder, home), by, &Call{Home: home}).truth == holds
	})
}

func (r *reader) root(n node) string {
	folder := r.string(n)
	if _, err := checkFolder(folder); err != nil {
		r.failf(n, "the root %s %v", quote(folder), err)
	}
	return folder
}
