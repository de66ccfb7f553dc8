// Package jsonrpc reads and writes JSON-RPC 2.0 messages without decoding them, so that
// what is relayed keeps its bytes. It refuses an envelope that two readers could take two ways.
package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// DefaultMaxSize is the size of the largest message, unless another is configured.
const DefaultMaxSize = 32 << 20

// MaxDepth is how deeply the JSON validator lets a message nest.
const MaxDepth = 10000

// A Message is a request, a notification or a response. Its slices are parts of Raw.
type Message struct {
	Raw    []byte // valid JSON on one line
	ID     ID
	Method string
	Params []byte
	Result []byte
	Error  []byte
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != "" }

// IsResponse reports whether m answers a request.
func (m *Message) IsResponse() bool { return m.Method == "" }

// WithID returns m's bytes under another id.
func (m *Message) WithID(id ID) []byte { return rawjson.Set(m.Raw, "id", []byte(id)) }

// Err returns the *Error of a response that has one.
func (m *Message) Err() error {
	if m.Error == nil {
		return nil
	}
	return decodeError(m.Error)
}

// Parse reads a message in which nothing, at any depth, may be ambiguous: no key is repeated
// and all text is valid Unicode. It takes data over. Its error is an *Error fit for a reply.
func Parse(data []byte) (*Message, error) { return parse(data) }

// ParseLenient is Parse with only the envelope held to those rules. It is for what servers
// send, since real results hold repeated keys and strings cut inside a surrogate pair.
func ParseLenient(data []byte) (*Message, error) { return parse(data, lenient) }

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func parse(data []byte, options ...jsontext.Options) (*Message, error) {
	data = trim(data)
	if err := validate(data, options...); err != nil {
		return nil, err
	}
	if !rawjson.IsObject(data) {
		return nil, invalid("a message must be an object")
	}
	flatten(data)
	m := &Message{Raw: data}
	var version, id, method []byte
	err := rawjson.Pick(data, rawjson.Into("jsonrpc", &version), rawjson.Into("id", &id), rawjson.Into("method", &method),
		rawjson.Into("params", &m.Params), rawjson.Into("result", &m.Result), rawjson.Into("error", &m.Error))
	if err != nil {
		return nil, invalid(err.Error())
	}
	m.ID = ID(id)
	m.Method, _ = rawjson.String(method)
	switch text, _ := rawjson.String(version); {
	case text != "2.0":
		return nil, invalid(`"jsonrpc" must be "2.0"`)
	case method == nil:
		err = m.checkResponse()
	default:
		err = m.checkRequest()
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Message) checkRequest() error {
	switch {
	case m.Method == "":
		return invalid(`"method" must be a name`)
	case m.Result != nil || m.Error != nil:
		return invalid("a message cannot be both a request and a response")
	case m.ID != "" && !m.ID.valid():
		return invalid(fmt.Sprintf(`"id" must be a string or a number of at most %d bytes`, maxIDSize))
	case !rawjson.IsNull(m.Params) && !rawjson.IsObject(m.Params):
		return invalid(`"params" must be an object`)
	}
	return nil
}

func (m *Message) checkResponse() error {
	// Some servers write both members, and null for the one that does not apply.
	if rawjson.IsNull(m.Error) {
		m.Error = nil
	} else if rawjson.IsNull(m.Result) {
		m.Result = nil
	}
	switch {
	case (m.Result == nil) == (m.Error == nil):
		return invalid(`a message needs one of "method", "result" and "error"`)
	case m.Error == nil && !m.ID.valid():
		return invalid(`a result needs an "id"`)
	}
	return nil
}

// SplitBatch returns the elements of data if it is a valid JSON array.
func SplitBatch(data []byte) (elements [][]byte, ok bool) {
	data = trim(data)
	if !rawjson.IsArray(data) || validate(data, lenient) != nil {
		return nil, false
	}
	return slices.Collect(rawjson.Elements(data)), true
}

func validate(data []byte, options ...jsontext.Options) error {
	if jsontext.Value(data).IsValid(options...) {
		return nil
	}
	_, err := jsontext.NewDecoder(bytes.NewReader(data), options...).ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case !errors.As(err, &syntax):
		return Errorf(CodeParse, "parse error: expected one JSON value")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return invalid(fmt.Sprintf("the key %.80q is given twice", syntax.JSONPointer.LastToken()))
	case rawjson.TooDeep(data, MaxDepth) >= 0:
		return invalid(fmt.Sprintf("the message nests deeper than the limit of %d levels", MaxDepth))
	}
	return Errorf(CodeParse, "parse error at byte %d: %v", syntax.ByteOffset, syntax.Err)
}

func invalid(why string) error { return Errorf(CodeInvalidRequest, "invalid request: %s", why) }

func trim(data []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), " \t\r\n")
}

// flatten turns line breaks, which valid JSON has only between tokens, into spaces.
// Otherwise a server that reads lines could find a second message inside the first.
func flatten(data []byte) {
	for _, lineBreak := range []byte{'\n', '\r'} {
		rest := data
		for i := bytes.IndexByte(rest, lineBreak); i >= 0; i = bytes.IndexByte(rest, lineBreak) {
			rest[i] = ' '
			rest = rest[i:]
		}
	}
}
