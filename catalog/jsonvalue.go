package catalog

import (
	"bytes"
	"encoding/json"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// The helpers here read JSON of unknown shape: a value of another kind reads as empty.

func stringValue(v jsontext.Value) string {
	if v.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v) // invalid UTF-8 is replaced, and that will do
	return string(text)
}

func boolValue(v jsontext.Value) *bool {
	if kind := v.Kind(); kind == 't' || kind == 'f' {
		return new(kind == 't')
	}
	return nil
}

func unlessNull(v jsontext.Value) json.RawMessage {
	if len(v) == 0 || v.Kind() == 'n' {
		return nil
	}
	return json.RawMessage(v)
}

// objectMembers yields an object's members in the order written.
func objectMembers(v jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		for next := children(v, '{'); ; {
			key, value := next(), next()
			if value == nil || !yield(stringValue(key), value) {
				return
			}
		}
	}
}

func arrayElements(v jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		for next := children(v, '['); ; {
			if value := next(); value == nil || !yield(value) {
				return
			}
		}
	}
}

// children returns a function that gives the next value inside v, as a slice of v, and then nil.
// It follows only brackets and quotes, at a fraction of a decoder's cost: [ParseTool] has checked the rest.
func children(v jsontext.Value, kind jsontext.Kind) func() jsontext.Value {
	var rest jsontext.Value
	if v.Kind() == kind {
		rest = v[bytes.IndexByte(v, byte(kind))+1:]
	}
	return func() jsontext.Value {
		for len(rest) > 0 && (rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':') {
			rest = rest[1:]
		}
		n := valueLength(rest)
		if n == 0 {
			return nil
		}
		value := rest[:n:n]
		rest = rest[n:]
		return value
	}
}

// valueLength returns the length of the value that v starts with, or 0 if there is none or it does not end.
func valueLength(v jsontext.Value) int {
	depth := 0
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			for i++; i < len(v) && v[i] != '"'; i++ {
				if v[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth < 0 || depth == 0 && i < len(v) && (v[i] <= ' ' || v[i] == ',' || v[i] == ':') {
			return i
		}
	}
	return 0
}
