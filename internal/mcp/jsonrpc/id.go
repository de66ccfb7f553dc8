package jsonrpc

import (
	"math"
	"strconv"

	"github.com/toolward/toolward/internal/text/rawjson"
)

const maxIDSize = 1024

// An ID is a request's id, or a progress token, as it is spelled in JSON. It is empty when absent.
type ID string

// IntID returns the id n.
func IntID(n int64) ID { return ID(strconv.FormatInt(n, 10)) }

// Int reads id as an integer, however a peer has respelled it: 7, 7.0, 7e0 or "7".
func (id ID) Int() (int64, bool) {
	if n, err := strconv.ParseInt(string(id), 10, 64); err == nil {
		return n, true
	}
	text := string(id)
	if s, ok := rawjson.String([]byte(id)); ok {
		text = s
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= 1<<53 {
		return 0, false
	}
	return int64(f), true
}

// Key is the same for all spellings of one JSON value. A string never shares it with a number.
func (id ID) Key() ID {
	if id != "" && id[0] == '"' {
		s, _ := rawjson.String([]byte(id))
		return ID(`"` + s)
	}
	if _, err := strconv.ParseInt(string(id), 10, 64); err == nil {
		return id
	}
	if n, ok := id.Int(); ok {
		return IntID(n)
	}
	return id
}

// Answers reports whether a response with this id is for the request with the other.
func (id ID) Answers(request ID) bool {
	if id == request || id.Key() == request.Key() {
		return true
	}
	a, aOK := id.Int()
	b, bOK := request.Int()
	return aOK && bOK && a == b
}

func (id ID) valid() bool {
	return id != "" && len(id) <= maxIDSize && (id[0] == '"' || id[0] == '-' || '0' <= id[0] && id[0] <= '9')
}
