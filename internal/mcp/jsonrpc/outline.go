package jsonrpc

import (
	"bytes"
	"slices"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// An Outline is what can still be learned from a message that is broken or too large to keep:
// enough to answer the right request with an error. Never act on it in any other way.
type Outline struct {
	ID     ID
	Method string
	answer bool // it has a result or an error
}

// IsResponse reports whether the message was meant as a response.
func (o Outline) IsResponse() bool { return o.answer && o.Method == "" }

// Salvage returns the outline of data, which need not be valid JSON.
func Salvage(data []byte) Outline {
	var o outliner
	o.write(data)
	return o.Outline
}

// An outliner reads a stream in constant memory, and notes the outermost object's id and method.
type outliner struct {
	Outline
	depth             int
	inString, escaped bool
	member            []byte // the start of the current member, without what is nested in it
}

func (o *outliner) write(data []byte) {
	for _, c := range data {
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
			continue
		case c == '}' || c == ']' || c == ',':
			if o.depth == 1 {
				o.endMember()
			}
			if c != ',' {
				o.depth--
			}
			continue
		}
		if o.depth == 1 && len(o.member) < 2*maxIDSize {
			o.member = append(o.member, c)
		}
	}
}

func (o *outliner) endMember() {
	object := slices.Concat([]byte("{"), o.member, []byte("}"))
	key, _, _ := bytes.Cut(o.member, []byte(":"))
	if key = bytes.TrimSpace(key); string(key) == `"result"` || string(key) == `"error"` {
		o.answer = true
	}
	o.member = o.member[:0]
	if validate(object) != nil {
		return
	}
	if id := ID(rawjson.Get(object, "id")); id.valid() {
		o.ID = id
	}
	if method, ok := rawjson.String(rawjson.Get(object, "method")); ok {
		o.Method = method
	}
}
