package findings

import (
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/toolward/toolward/internal/text/plain"
)

// A folded text is in lower case, without invisible characters, look-alike letters or emphasis,
// and with one space between words, even those of an identifier.
type folded struct {
	text, source string
}

func fold(text string) folded {
	out, _ := foldUpTo(text, math.MaxInt)
	return folded{out, text}
}

// origin maps a place in the folded text back to the source.
func (f folded) origin(at int) int {
	_, read := foldUpTo(f.source, at)
	return read
}

// foldUpTo folds text until it has written limit bytes, and returns how many it has read.
func foldUpTo(text string, limit int) (string, int) {
	out, last := make([]byte, 0, 512), ' '
	for i, c := range text {
		if len(out) >= limit {
			return string(out), i
		}
		switch {
		case 'a' <= c && c <= 'z':
			out, last = append(out, byte(c)), c
			continue
		case 'A' <= c && c <= 'Z':
			// A capital between two small letters starts a word of an identifier.
			if i > 0 && i+1 < len(text) && isSmall(text[i-1]) && isSmall(text[i+1]) {
				out = append(out, ' ')
			}
			c += 'a' - 'A'
		case c == '*' || c == '`':
			continue
		case c == '_' || c <= ' ':
			c = ' '
		case c >= utf8.RuneSelf:
			if c = foldWide(c); c == 0 {
				continue
			}
		}
		if c != ' ' || last != ' ' {
			out = utf8.AppendRune(out, c)
		}
		last = c
	}
	return string(out), len(text)
}

func isSmall(c byte) bool { return 'a' <= c && c <= 'z' }

// foldWide folds a character outside ASCII. It returns 0 for one to leave out.
func foldWide(c rune) rune {
	switch {
	case c >= 0x3400 && c <= 0xd7a3:
		return c // ideographs and Hangul
	case c >= tagBase+' ' && c <= tagBase+'~':
		return unicode.ToLower(c - tagBase)
	case unicode.IsSpace(c):
		return ' '
	case plain.Invisible(c):
		return 0
	case c == '’':
		return '\''
	}
	if double := lookAlike(c); double != 0 {
		c = double
	}
	return unicode.ToLower(c)
}
