package textfile

import (
	"bytes"
	"iter"
)

// Structure yields, with their offsets, the bytes of JSON text that lie outside
// comments and strings, and each string's opening quote. White space is left out.
// A string ends with its line at the latest, so one broken line hides no other.
func Structure(text []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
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
				for i++; i < len(text) && text[i] != '"' && text[i] != '\n'; i++ {
					if text[i] == '\\' {
						i++
					}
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
