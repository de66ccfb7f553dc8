package rawjson

import (
	"bytes"
	"iter"
)

// Children yields where each value directly inside an array or object starts and ends, keys included.
func Children(container []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if !IsArray(container) && !IsObject(container) {
			return
		}
		for i := skipSpace(container, skipSpace(container, 0)+1); ; {
			end := valueEnd(container, i)
			if end <= i || !yield(i, end) {
				return
			}
			i = skipSpace(container, end)
		}
	}
}

// firstByte returns the byte that value starts with, or 0 if it is blank.
func firstByte(value []byte) byte {
	if i := skipSpace(value, 0); i < len(value) {
		return value[i]
	}
	return 0
}

// skipSpace passes white space and the separators between tokens.
func skipSpace(data []byte, i int) int {
	for i < len(data) && (data[i] <= ' ' || data[i] == ',' || data[i] == ':') {
		i++
	}
	return i
}

// stringEnd returns the offset after the string whose opening quote is at i, or -1 if it does not end.
func stringEnd(data []byte, i int) int {
	for {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += 1 + n
		backslashes := 0
		for data[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

// valueEnd returns the offset after the value that starts at i, inside an array or object.
// If no value starts there, or it does not end, the result is no more than i.
func valueEnd(data []byte, i int) int {
	if i < len(data) && data[i] != '"' && data[i] != '{' && data[i] != '[' {
		return i + bytes.IndexAny(data[i:], ",]} \t\r\n")
	}
	for depth := 0; i < len(data); {
		next := i + 1
		switch data[i] {
		case '"':
			next = stringEnd(data, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 || next < 0 {
			return next
		}
		i = next
	}
	return -1
}

// Structure yields, with their offsets, the bytes of JSON text that lie outside
// comments and strings, and each string's opening quote. White space is left out.
// A string ends with its line at the latest, so one broken line hides no other.
func Structure(text []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		lineEnd := 0
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case c == ' ', c == '\t', c == '\r', c == '\n':
			case c == '/' && bytes.HasPrefix(text[i:], []byte("//")):
				i = lastOf(text, i, "\n")
			case c == '/' && bytes.HasPrefix(text[i:], []byte("/*")):
				i = lastOf(text, i+2, "*/")
			case !yield(i, c):
				return
			case c == '"':
				if lineEnd <= i {
					lineEnd = lastOf(text, i, "\n")
				}
				if end := stringEnd(text[:lineEnd], i); end >= 0 {
					i = end - 1
				} else {
					i = lineEnd
				}
			}
		}
	}
}

// lastOf returns the offset of the last byte of the first end at or after from, or else the text's length.
func lastOf(text []byte, from int, end string) int {
	if n := bytes.Index(text[from:], []byte(end)); n >= 0 {
		return from + n + len(end) - 1
	}
	return len(text)
}

// TooDeep returns the offset of the first bracket that nests deeper than limit, or -1.
func TooDeep(text []byte, limit int) int {
	depth := 0
	for at, c := range Structure(text) {
		switch c {
		case '{', '[':
			if depth++; depth > limit {
				return at
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}
