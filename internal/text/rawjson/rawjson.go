// Package rawjson looks into JSON and edits it without decoding it, so that what is not touched
// keeps its bytes. A value of the wrong kind, or none, reads as empty.
//
// It follows only brackets and quotes. No input makes it panic, but its answers mean something
// only for valid JSON, so validate first whatever a decision rests on.
package rawjson

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// IsObject reports whether value is an object.
func IsObject(value []byte) bool { return firstByte(value) == '{' }

// IsArray reports whether value is an array.
func IsArray(value []byte) bool { return firstByte(value) == '[' }

// IsNull reports whether value is null or absent.
func IsNull(value []byte) bool { return len(value) == 0 || firstByte(value) == 'n' }

// String returns the text of value if it is a string. Invalid Unicode becomes U+FFFD.
func String(value []byte) (string, bool) {
	value = bytes.TrimSpace(value)
	if len(value) < 2 || value[0] != '"' {
		return "", false
	}
	return string(unquote(value)), true
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the only error is invalid Unicode, which it replaces
	return text
}

// Quote returns s as a JSON string.
func Quote(s string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, s) // the only error is invalid UTF-8, which it replaces
	return quoted
}

// Array returns a JSON array of the given values.
func Array(values [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
}

// A Field tells Pick where to put one member.
type Field struct {
	name  string
	value *[]byte
}

// Into returns the Field that puts the member called name into value, which must be nil so far.
func Into(name string, value *[]byte) Field { return Field{name, value} }

// Pick finds members of an object. It fails if one of them is repeated, or if another key is the
// same but for letter case: a peer might then read a different value from the one found here.
func Pick(object []byte, fields ...Field) error {
	for m := range members(object) {
		exact := slices.IndexFunc(fields, func(f Field) bool { return f.name == string(m.name) })
		if exact >= 0 && *fields[exact].value == nil {
			*fields[exact].value = object[m.value:m.end:m.end]
			continue
		}
		for _, f := range fields {
			if Resembles(string(m.name), f.name) {
				return fmt.Errorf("the key %.80q is repeated or differs only in case from %q", m.name, strings.Clone(f.name))
			}
		}
	}
	return nil
}

// Resembles reports whether some parser could take s for name: it may ignore case, in any
// of the usual ways, or stop at a NUL.
func Resembles(s, name string) bool {
	for _, want := range name {
		r, size := utf8.DecodeRuneInString(s)
		if size == 0 || unicode.ToLower(unicode.ToUpper(r)) != unicode.ToLower(want) {
			return false
		}
		s = s[size:]
	}
	return s == "" || s[0] == 0
}

// Get follows a path of keys through objects, and returns nil if it leads nowhere.
// Use Pick for a value that a decision rests on.
func Get(value []byte, path ...string) []byte {
	for _, name := range path {
		m, ok := find(value, name)
		if !ok {
			return nil
		}
		value = value[m.value:m.end:m.end]
	}
	return value
}

// Set returns a copy of object in which the member called name has the given value.
func Set(object []byte, name string, value []byte) []byte {
	if m, ok := find(object, name); ok {
		return slices.Concat(object[:m.value], value, object[m.end:])
	}
	object = bytes.TrimSpace(object)
	if !IsObject(object) || firstByte(object[1:]) == '}' {
		return slices.Concat([]byte("{"), Quote(name), []byte(":"), value, []byte("}"))
	}
	return slices.Concat(object[:len(object)-1], []byte(","), Quote(name), []byte(":"), value, []byte("}"))
}

// SetPath is Set for a member of nested objects, which are made where they are missing.
func SetPath(object, value []byte, path ...string) []byte {
	if len(path) > 1 {
		value = SetPath(Get(object, path[0]), value, path[1:]...)
	}
	return Set(object, path[0], value)
}

// Without returns a copy of object that lacks the named members.
func Without(object []byte, names ...string) []byte {
	var kept [][]byte
	for m := range members(object) {
		if !slices.Contains(names, string(m.name)) {
			kept = append(kept, object[m.start:m.end])
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
}

// Members yields the names and values of an object, in order.
func Members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for m := range members(object) {
			if !yield(string(m.name), object[m.value:m.end:m.end]) {
				return
			}
		}
	}
}

// Elements yields the values of an array.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !IsArray(array) {
			return
		}
		for start, end := range Children(array) {
			if !yield(array[start:end:end]) {
				return
			}
		}
	}
}

// Strings yields every key and string in value, at any depth.
func Strings(value []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := value; bytes.IndexByte(rest, '"') >= 0; {
			start := bytes.IndexByte(rest, '"')
			end := stringEnd(rest, start)
			if end < 0 || !yield(string(unquote(rest[start:end]))) {
				return
			}
			rest = rest[end:]
		}
	}
}

// MapStrings returns value with each string, but no key, replaced by what replace returns, unless that is nil.
// It gives replace the string with its quotes, and the last key before it. If nothing is replaced, the result is value itself.
func MapStrings(value []byte, replace func(key string, quoted []byte) []byte) []byte {
	key := ""
	return rewrite(value, func(quoted []byte, isKey bool) []byte {
		if isKey {
			key = string(unquote(quoted))
			return nil
		}
		return replace(key, quoted)
	})
}

// MapKeys returns value with each key of at least some length, at any depth, replaced by what replace returns.
func MapKeys(value []byte, length int, replace func(key string) string) []byte {
	return rewrite(value, func(quoted []byte, isKey bool) []byte {
		if isKey && len(quoted)-2 >= length {
			key := string(unquote(quoted))
			if replaced := replace(key); replaced != key {
				return Quote(replaced)
			}
		}
		return nil
	})
}

func rewrite(value []byte, replace func(quoted []byte, isKey bool) []byte) []byte {
	var out []byte
	copied := 0
	for at := 0; ; {
		skipped := bytes.IndexByte(value[at:], '"')
		if skipped < 0 {
			break
		}
		start := at + skipped
		if at = stringEnd(value, start); at < 0 {
			break
		} else if replaced := replace(value[start:at], bytes.HasPrefix(bytes.TrimLeft(value[at:], " \t\r\n"), []byte(":"))); replaced != nil {
			out, copied = append(append(out, value[copied:start]...), replaced...), at
		}
	}
	if out == nil {
		return value
	}
	return append(out, value[copied:]...)
}

// A member locates a key and its value in an object.
type member struct {
	name              []byte
	start, value, end int
}

func members(object []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		if !IsObject(object) {
			return
		}
		for i := skipSpace(object, skipSpace(object, 0)+1); i < len(object) && object[i] == '"'; {
			keyEnd := stringEnd(object, i)
			if keyEnd < 0 {
				return
			}
			m := member{name: unquote(object[i:keyEnd]), start: i, value: skipSpace(object, keyEnd)}
			m.end = valueEnd(object, m.value)
			if m.end <= m.value || !yield(m) {
				return
			}
			i = skipSpace(object, m.end)
		}
	}
}

func find(object []byte, name string) (member, bool) {
	for m := range members(object) {
		if string(m.name) == name {
			return m, true
		}
	}
	return member{}, false
}
