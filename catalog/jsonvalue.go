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
func children(v jsontext.Value, kind jsontext.Kind) func() jsontext.Value {
	if v.Kind() != kind {
		return func() jsontext.Value { return nil }
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	_, err := dec.ReadToken()
	return func() jsontext.Value {
		if next := dec.PeekKind(); err != nil || next == '}' || next == ']' {
			return nil
		}
		var value jsontext.Value
		if value, err = dec.ReadValue(); err != nil {
			return nil
		}
		end := int(dec.InputOffset())
		return v[end-len(value) : end : end]
	}
}
