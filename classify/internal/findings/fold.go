package findings

import (
	"unicode"
	"unicode/utf8"

	"github.com/toolward/toolward/internal/plain"
)

// A folded text is in lower case, without invisible characters, look-alike letters or emphasis,
// and with one space between words, even those of an identifier.
type folded struct {
	text, source string
}

func fold(text string) folded {
	out := make([]byte, 0, len(text)+8)
	foldEach(text, func(_ int, c rune) bool {
		out = utf8.AppendRune(out, c)
		return true
	})
	return folded{string(out), text}
}

// origin maps a place in the folded text back to the source.
func (f folded) origin(at int) int {
	place := len(f.source)
	foldEach(f.source, func(i int, c rune) bool {
		if at <= 0 {
			place = i
			return false
		}
		at -= utf8.RuneLen(c)
		return true
	})
	return place
}

// foldEach calls emit with each character of the folded text and its place in the source, until emit returns false.
func foldEach(text string, emit func(at int, c rune) bool) {
	last := ' '
	for i, c := range text {
		switch {
		case 'a' <= c && c <= 'z':
		case 'A' <= c && c <= 'Z':
			// A capital between two small letters starts a word of an identifier.
			if i > 0 && i+1 < len(text) && isSmall(text[i-1]) && isSmall(text[i+1]) && !emit(i, ' ') {
				return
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
		if (c != ' ' || last != ' ') && !emit(i, c) {
			return
		}
		last = c
	}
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
