package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// MaxValue is the size of the largest top-level value that [Values] reads.
const MaxValue = 128 << 20

// A Value is one top-level value of a text that holds any number of them.
type Value struct {
	Line  int    // where it starts
	JSON  []byte // standard JSON; nil if there is a Fault
	Fault *Error
}

// ErrorAt returns an error at a byte offset of v.JSON, placed in the whole text.
func (v Value) ErrorAt(offset int, message string) *Error {
	return v.place(ErrorAt(v.JSON, offset, message))
}

func (v Value) place(e *Error) *Error { return &Error{e.Line + v.Line - 1, e.Column, e.Message} }

// Values reads one JSON document, JSON Lines, or documents one after another,
// holding one value at a time. Comments and trailing commas are accepted. A
// broken value comes with a Fault and costs no other line of JSON Lines. The
// error, which comes last, is a failure of r or a value past [MaxValue].
func Values(r io.Reader) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) {
		lines := bufio.NewScanner(NewReader(r))
		lines.Buffer(nil, MaxValue)
		lines.Split(scanLines)
		s := splitter{emit: func(v Value) bool { return yield(v, nil) }}
		number := 1
		for ; len(s.text) <= MaxValue && lines.Scan(); number++ {
			if !s.feed(number, lines.Bytes()) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong) || len(s.text) > MaxValue:
			yield(Value{}, fmt.Errorf("line %d: a value is larger than the limit of %d MiB; use JSON Lines", number, MaxValue>>20))
		case err != nil:
			yield(Value{}, err)
		default:
			s.flush()
		}
	}
}

// scanLines is [bufio.ScanLines] that also ends a line at a carriage return alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// A splitter gathers lines until their brackets balance.
type splitter struct {
	emit    func(Value) bool
	text    []byte // the lines of the value so far
	line    int    // the number of the first of them
	scanned int    // how much of text has been counted in depth
	depth   int
	last    byte // the last structural byte, or 0 if there is none yet
}

func (s *splitter) feed(number int, line []byte) bool {
	if s.brokenBefore(line) && !s.flush() {
		return false
	}
	if len(s.text) == 0 {
		s.line = number
	}
	s.text = append(append(s.text, line...), '\n')
	if inComment(s.text[s.scanned:], line) {
		return true
	}
	for _, c := range rawjson.Structure(s.text[s.scanned:]) {
		switch s.last = c; c {
		case '{', '[':
			s.depth++
		case '}', ']':
			s.depth--
		}
	}
	s.scanned = len(s.text)
	return s.depth > 0 || s.flush()
}

// brokenBefore reports whether line starts a new value although the one before it is unfinished:
// it opens an object in the first column where none can follow, or it is a whole object that
// follows a line which was cut off. An array's first element would be followed by a comma.
func (s *splitter) brokenBefore(line []byte) bool {
	if s.depth == 0 || s.scanned < len(s.text) || !bytes.HasPrefix(line, []byte("{")) {
		return false
	}
	if s.last != '[' && s.last != ',' && s.last != ':' {
		return true
	}
	oneLine := s.text[0] == '{' && bytes.IndexByte(s.text, '\n') == len(s.text)-1
	return oneLine && (s.last != '[' || s.line > 1) && isStandard(line)
}

// inComment reports whether text, whose last line is line, ends inside a block comment.
func inComment(text, line []byte) bool {
	if len(text) > len(line)+1 && !bytes.Contains(line, []byte("*/")) {
		return true
	}
	if !bytes.Contains(text, []byte("/*")) {
		return false
	}
	end := -1
	for at := range rawjson.Structure(append(bytes.Clone(text), '0')) {
		end = at
	}
	return end != len(text)
}

// flush emits the gathered text, unless it is only comments and space.
func (s *splitter) flush() bool {
	text, v, last := s.text, Value{Line: s.line}, s.last
	unclosed := s.scanned < len(s.text)
	*s = splitter{emit: s.emit}
	if last == 0 && !unclosed {
		return true
	}
	err := checkUTF8(text)
	if err == nil && (!isStandard(text) || rawjson.TooDeep(text, MaxDepth) >= 0) {
		if last == ',' { // a line of JSON Lines, copied out of an array
			text = bytes.TrimSuffix(bytes.TrimRight(text, " \t\r\n"), []byte(","))
		}
		text, err = Standardize(text)
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		v.Fault = v.place(fault)
	} else {
		v.JSON = text
	}
	return s.emit(v)
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func isStandard(text []byte) bool { return jsontext.Value(text).IsValid(lenient...) }
