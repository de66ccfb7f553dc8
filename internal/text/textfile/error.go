package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// An Error is a fault at a place in a text. Lines and columns count from 1, and columns count characters.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// ErrorAt returns an error at a byte offset of text.
func ErrorAt(text []byte, offset int, message string) *Error {
	before := text[:max(0, min(offset, len(text)))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return &Error{bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[lineStart:]) + 1, message}
}

// syntaxError rewrites one of hujson's errors, whose place is only in its text, and names the likely cause.
func syntaxError(text []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if len(bytes.TrimSpace(text)) == 0 {
			return ErrorAt(text, 0, "there is no JSON here: it is empty")
		}
		return ErrorAt(text, len(bytes.TrimRight(text, " \t\r\n")), "the JSON ends too early; it is cut off, or lacks a closing bracket or quote")
	}
	var line, column int
	cause := errors.Unwrap(err)
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil || cause == nil {
		return ErrorAt(text, 0, err.Error())
	}
	offset := 0
	for range line - 1 {
		before, _, _ := bytes.Cut(text[min(offset, len(text)):], []byte("\n"))
		offset += len(before) + 1
	}
	offset = min(offset+column-1, len(text))
	message := cause.Error()
	if runes := []rune(message); len(runes) > 120 {
		message = string(runes[:120]) + "…"
	}
	return ErrorAt(text, offset, message+hint(text[offset:]))
}

func hint(rest []byte) string {
	switch r, _ := utf8.DecodeRune(rest); r {
	case '“', '”', '‘', '’', '\'':
		return `; JSON needs straight double quotes (")`
	case '\u00a0', '\u200b', '\ufeff':
		return "; replace this invisible character with a plain space"
	case '#':
		return "; comments start with //"
	case '`':
		return "; remove the Markdown fence around the JSON"
	}
	return ""
}
