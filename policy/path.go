package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Path leads from a call's arguments to a value: keys, array indexes, or "*"
// for each element of an array. It may end in "**", for every string at any depth. It leaves out the "args" that its text starts with.
type Path []string

const anyDepth = "**"

// ParsePath reads a path in its dotted form, such as "args.items.*.price".
func ParsePath(text string) (Path, error) {
	rest, ok := strings.CutPrefix(text, "args.")
	if !ok {
		if first, after, dotted := strings.Cut(text, "."); dotted && meansArgs(first) {
			rest = after
		} else if text == "" || text == "args" {
			rest = "amount"
		}
		return nil, fmt.Errorf(`a path starts with "args.", as in %s`, quote("args."+rest))
	}
	path := Path(strings.Split(rest, "."))
	if slices.Contains(path, "") {
		return nil, errors.New(`a path has no empty key; write one whose keys hold dots as a list, like ["args", "a.b"]`)
	}
	if slices.Contains(path[:len(path)-1], anyDepth) {
		return nil, errors.New(`"**" stands for every string below, so it can only end a path`)
	}
	if slices.ContainsFunc(path, oddKey) {
		return nil, errors.New(`write an index as "args.items.0" and each element as "args.items.*"; ` +
			`if a key really holds brackets, a star or outer spaces, write the path as a list, like ["args", "ids[]"]`)
	}
	return path, nil
}

// meansArgs reports whether a path's first word is likely an attempt at "args".
func meansArgs(word string) bool {
	return slices.Contains([]string{"args", "arg", "agrs", "arguments", "params", "$"}, strings.ToLower(word))
}

// oddKey reports whether a key, in a dotted path, is more likely a mistake than a name.
func oddKey(key string) bool {
	return key != "*" && key != anyDepth && strings.ContainsAny(key, "[]*") || key != strings.TrimSpace(key)
}

func (p Path) needsList() bool {
	return slices.ContainsFunc(p, func(key string) bool { return key == "" || strings.Contains(key, ".") || oddKey(key) })
}

// String returns the path as a policy spells it: dotted, or as a JSON array if it must be.
func (p Path) String() string {
	if p.needsList() {
		return jsonText(append([]string{"args"}, p...))
	}
	return "args." + strings.Join(p, ".")
}

// MarshalJSON writes the dotted form, or an array if a key could not be read back from that.
func (p Path) MarshalJSON() ([]byte, error) {
	if p.needsList() {
		return []byte(p.String()), nil
	}
	return []byte(jsonText(p.String())), nil
}

// A mistyped value stands where a path ran into something that it cannot descend.
type mistyped struct{}

// each calls visit with every value that p selects from v. What is missing or null is nil.
func (p Path) each(v any, visit func(any)) {
	if len(p) == 0 || v == nil {
		visit(v)
		return
	}
	key, rest := p[0], p[1:]
	if key == anyDepth && len(rest) == 0 {
		eachString(v, nil, func(_ Path, text string) bool { visit(text); return true })
		return
	}
	if object, ok := v.(map[string]any); ok && key != "*" {
		rest.each(object[key], visit)
		return
	}
	array, isArray := v.([]any)
	if isArray && key == "*" {
		for _, element := range array {
			rest.each(element, visit)
		}
		return
	}
	switch index, err := strconv.Atoi(key); {
	case !isArray || err != nil || index < 0:
		visit(mistyped{})
	case index < len(array):
		rest.each(array[index], visit)
	default:
		visit(nil)
	}
}

// twin finds a key in v that differs only in letter case from the one that p
// reads there. Many servers would take the one for the other.
func (p Path) twin(v any) (found, read string) {
	for i, key := range p {
		p[:i].each(v, func(parent any) {
			object, _ := parent.(map[string]any)
			for other := range object {
				if other != key && sameLetters(other, key) && (found == "" || read == key && other < found) {
					found, read = other, key
				}
			}
		})
	}
	return found, read
}

// sameLetters reports whether any common case-insensitive comparison finds a and b equal.
func sameLetters(a, b string) bool {
	for a != "" && b != "" {
		ra, sizeA := utf8.DecodeRuneInString(a)
		rb, sizeB := utf8.DecodeRuneInString(b)
		if ra != rb && unicode.ToLower(unicode.ToUpper(ra)) != unicode.ToLower(unicode.ToUpper(rb)) {
			return false
		}
		a, b = a[sizeA:], b[sizeB:]
	}
	return a == b
}
