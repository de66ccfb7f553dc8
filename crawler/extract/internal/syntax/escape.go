package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// unescape reads the backslash escapes of a JavaScript or Python string.
func unescape(s string, language Language) string {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || rest == "" {
			return b.String()
		}
		if r, size := codePoint(rest); size > 0 {
			if next, ok := strings.CutPrefix(rest[size:], `\`); ok && utf16.IsSurrogate(r) && next != "" {
				low, more := codePoint(next)
				if more > 0 {
					r, size = utf16.DecodeRune(r, low), size+1+more
				}
			}
			b.WriteRune(r)
			s = rest[size:]
			continue
		}
		switch i := strings.IndexByte(`ntrbfv0\'"`, rest[0]); {
		case i >= 0:
			b.WriteByte("\n\t\r\b\f\v\x00\\'\""[i])
		case rest[0] == '\n':
		case language == Python:
			b.WriteString(`\` + rest[:1])
		default:
			b.WriteByte(rest[0])
		}
		s = rest[1:]
	}
}

// codePoint reads x41, u0041, u{41} or U00000041 from the start of s. The size is 0 if none is there.
func codePoint(s string) (r rune, size int) {
	var digits string
	switch {
	case strings.HasPrefix(s, "u{"):
		if end := strings.IndexByte(s[:min(len(s), 12)], '}'); end > 0 {
			digits, size = s[2:end], end+1
		}
	case s[0] == 'x' && len(s) >= 3:
		digits, size = s[1:3], 3
	case s[0] == 'u' && len(s) >= 5:
		digits, size = s[1:5], 5
	case s[0] == 'U' && len(s) >= 9:
		digits, size = s[1:9], 9
	default:
		return 0, 0
	}
	n, err := strconv.ParseUint(digits, 16, 21)
	if err != nil {
		return 0, 0
	}
	return rune(n), size
}

// Dedent removes the indentation that all lines after the first share, and
// the blank lines at both ends, as Python does with a docstring.
func Dedent(s string) string {
	lines := strings.Split(s, "\n")
	margin := len(s)
	for _, line := range lines[1:] {
		if rest := strings.TrimLeft(line, " \t"); rest != "" {
			margin = min(margin, len(line)-len(rest))
		}
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = lines[i][min(margin, len(lines[i])):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
