package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/plain"
)

// Limits on one call's arguments.
const (
	maxArgumentDepth  = 128
	maxArgumentValues = 2_000_000
)

// Arguments are the arguments of one call, read once for every rule. The zero value is no arguments.
type Arguments struct {
	object map[string]any // of string, json.Number, bool, nil, []any and map[string]any
	values int
	err    error
}

// ParseArguments reads the "arguments" member of a tools/call request. Empty
// input and null are no arguments. It keeps no reference to data.
//
// What a server might read differently is not accepted: anything but an object,
// a repeated key, broken Unicode, a number such as 1e999. [Arguments.Err] then
// says why, and every policy denies the call.
func ParseArguments(data []byte) Arguments {
	if len(data) == 0 {
		return Arguments{}
	}
	v, count, err := decodeValue(data)
	object, ok := v.(map[string]any)
	if err == nil && !ok && v != nil {
		err = fmt.Errorf("they are %s, not an object", kindOf(v))
	}
	if err != nil {
		return Arguments{err: err}
	}
	return Arguments{object: object, values: count}
}

// Err says why the arguments could not be read, or is nil.
func (a Arguments) Err() error { return a.err }

// Names returns the names of the top-level arguments, sorted.
func (a Arguments) Names() []string {
	names := make([]string, 0, len(a.object))
	for name := range a.object {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// A valueDecoder reads JSON into the tree that rules and the schema validator share.
type valueDecoder struct {
	tokens jsontext.Decoder
	input  bytes.Buffer
	values int
}

var valueDecoders = sync.Pool{New: func() any { return new(valueDecoder) }}

// decodeValue reads one JSON value, and counts the values in it.
func decodeValue(data []byte) (any, int, error) {
	d := valueDecoders.Get().(*valueDecoder)
	defer func() {
		d.input = bytes.Buffer{} // the pool must not keep a large message alive
		d.tokens.Reset(&d.input)
		valueDecoders.Put(d)
	}()
	d.input, d.values = *bytes.NewBuffer(data), 0
	d.tokens.Reset(&d.input, jsontext.AllowDuplicateNames(true)) // found below, at no extra cost
	v, err := d.value()
	if err == nil && len(bytes.TrimLeft(data[d.tokens.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("something follows the JSON value")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON ends too early")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return v, d.values, err
}

func (d *valueDecoder) value() (any, error) {
	token, err := d.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	if d.values++; d.values > maxArgumentValues {
		return nil, fmt.Errorf("there are more values than the limit of %s", plain.Number(maxArgumentValues))
	}
	if d.tokens.StackDepth() > maxArgumentDepth {
		return nil, fmt.Errorf("nesting is deeper than the limit of %d", maxArgumentDepth)
	}
	switch token.Kind() {
	case '{':
		return d.object()
	case '[':
		return d.array()
	case '"':
		return token.String(), nil
	case '0':
		n := json.Number(token.String())
		if !inRange(n) {
			return nil, fmt.Errorf("the number %s is out of range", plain.Clip(string(n), 40))
		}
		return n, nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func (d *valueDecoder) object() (any, error) {
	object := map[string]any{}
	for {
		token, err := d.tokens.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if _, repeated := object[key]; repeated {
			return nil, fmt.Errorf("the key %s appears twice", quote(key))
		}
		if object[key], err = d.value(); err != nil {
			return nil, err
		}
	}
}

func (d *valueDecoder) array() (any, error) {
	array := []any{}
	for d.tokens.PeekKind() != ']' {
		element, err := d.value()
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := d.tokens.ReadToken()
	return array, err
}

// kindOf names a decoded value's type, for a message.
func kindOf(v any) string {
	switch v.(type) {
	case string:
		return "a string"
	case json.Number:
		return "a number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return "null"
}

// quote shows somebody else's text in a message: short, on one line, and with nothing invisible.
func quote(s string) string { return fmt.Sprintf("%q", plain.Clip(s, 100)) }
