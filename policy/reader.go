package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

// A reader turns JSON into typed values. It keeps the first fault that it
// meets, and from then on what it returns does not matter.
type reader struct {
	text   []byte // as written
	clean  []byte // with comments blanked out
	err    error
	counts map[countKey]json.Number // the max of each count so far

	patternSteps int
}

// A node is a JSON value, and the key that it is under.
type node struct {
	*hujson.Value
	key string
}

func (n node) kind() hujson.Kind { return n.Value.Value.Kind() }

func (r *reader) failf(n node, format string, args ...any) {
	if r.err == nil {
		r.err = placed(textfile.ErrorAt(r.text, n.StartOffset, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) source(n node) []byte { return r.clean[n.StartOffset:n.EndOffset] }

// is reports whether n is of the wanted kind, and fails if not.
func (r *reader) is(n node, kind hujson.Kind, want string) bool {
	got := n.kind()
	if got == 'f' {
		got = 't'
	}
	if got == kind {
		return r.err == nil
	}
	names := map[hujson.Kind]string{'"': "a string", '0': "a number", 't': "a boolean", 'n': "null", '[': "a list", '{': "an object"}
	hint := ""
	if got == '"' && kind == '[' {
		hint = "; put it in [ ]"
	} else if got == '"' && kind != '{' {
		hint = "; write it without quotes"
	}
	r.failf(n, "%s must be %s, not %s%s", n.key, want, names[got], hint)
	return false
}

// members calls visit with each key of an object and its value, refusing a repeated key.
func (r *reader) members(n node, visit func(name string, key, value node)) {
	if !r.is(n, '{', "an object") {
		return
	}
	seen := map[string]bool{}
	members := n.Value.Value.(*hujson.Object).Members
	for i := 0; i < len(members) && r.err == nil; i++ {
		key := node{&members[i].Name, "a key"}
		name := r.string(key)
		if seen[name] {
			r.failf(key, "%s appears twice; combine the two", quote(name))
		}
		seen[name] = true
		visit(name, key, node{&members[i].Value, quote(name)})
	}
}

// fields says how to read each key that an object may have.
type fields map[string]func(node)

func (r *reader) object(n node, known fields, required ...string) {
	r.members(n, func(name string, key, value node) {
		read, ok := known[name]
		if !ok {
			r.failf(key, "unknown key %s; %s", quote(name), plain.Suggest(name, slices.Sorted(maps.Keys(known))))
			return
		}
		required = slices.DeleteFunc(required, func(s string) bool { return s == name })
		read(value)
	})
	if len(required) > 0 {
		r.failf(n, "%s lacks %q; add %s", n.key, required[0], examples[required[0]])
	}
}

var examples = map[string]string{
	"version":    `"version": "1"`,
	"default":    `"default": "deny" or "default": "allow"`,
	"conditions": `"conditions": [], which always holds, or a list of conditions`,
	"path":       `one, such as "path": "args.amount"`,
	"op":         `one, such as "op": "lte"`,
	"value":      "the value to compare with",
	"effect":     `one or a list, such as "effect": "destroys"`,
	"action":     `"action": "require_approval", "deny" or "allow"`,
	"counter":    `a name for the count, such as "counter": "calls"`,
	"window":     `one, such as "window": "minute"`,
	"max":        `one, such as "max": 10`,
}

// into returns a field that stores what read returns.
func into[T any](target *T, read func(node) T) func(node) {
	return func(n node) { *target = read(n) }
}

// listOf returns a function that reads an array, element by element. Its result is never nil.
func listOf[T any](r *reader, read func(node) T) func(node) []T {
	return func(n node) []T {
		list := []T{}
		if !r.is(n, '[', "a list") {
			return list
		}
		elements := n.Value.Value.(*hujson.Array).Elements
		for i := 0; i < len(elements) && r.err == nil; i++ {
			list = append(list, read(node{&elements[i], "an entry of " + n.key}))
		}
		return list
	}
}

// keyword returns a function that reads one of the known words, in any letter case.
func keyword[K ~string](r *reader, known ...K) func(node) K {
	return func(n node) K {
		word := r.string(n)
		names := make([]string, len(known))
		for i, k := range known {
			if names[i] = string(k); strings.EqualFold(word, names[i]) {
				return k
			}
		}
		r.failf(n, "%s cannot be %s; %s", n.key, quote(word), plain.Suggest(word, names))
		return ""
	}
}

func (r *reader) string(n node) string {
	if !r.is(n, '"', "a string") {
		return ""
	}
	text, err := jsontext.AppendUnquote(nil, r.source(n))
	if err != nil {
		r.failf(n, `%s holds a \u escape that is half of a surrogate pair`, n.key)
	}
	return string(text)
}

func (r *reader) name(n node) string {
	name := r.string(n)
	if name == "" {
		r.failf(n, "%s is empty; fill it in or remove it", n.key)
	}
	return name
}

func (r *reader) boolean(n node) bool { return r.is(n, 't', "true or false") && n.kind() == 't' }

func (r *reader) optionalBoolean(n node) *bool { return new(r.boolean(n)) }

// number returns a number that is in range, and not negative.
func (r *reader) number(n node) json.Number {
	if !r.is(n, '0', "a number") {
		return "0"
	}
	number := json.Number(r.source(n))
	if !inRange(number) {
		r.failf(n, "%s is out of range; use a number that a 64-bit float can hold", n.key)
		return "0"
	}
	if exact(number).IsNegative() {
		r.failf(n, "%s cannot be negative", n.key)
	}
	return number
}
