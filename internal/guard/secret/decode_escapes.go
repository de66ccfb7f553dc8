package secret

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escapedLines yields each line that has escapes, with those resolved. In a query a plus stands for a space, and in Base64 for
// itself, so a line that may hold a query with a plus comes in both readings.
func escapedLines(text string, yield func(piece) bool) bool {
	if !strings.Contains(text, "%") && !strings.Contains(text, `\`) && !strings.Contains(text, "+") {
		return true
	}
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		p := piece{line, end - len(line), end, true}
		percent := strings.Contains(line, "%")
		if percent || strings.Contains(line, `\`) {
			if p.text = unescape(line); len(p.text) < len(line) && !yield(p) {
				return false
			}
		}
		if strings.Contains(line, "+") && (percent && len(p.text) < len(line) || strings.Contains(line, "://")) {
			if p.text = unescape(strings.ReplaceAll(line, "+", " ")); !yield(p) {
				return false
			}
		}
	}
	return true
}

// unescape resolves the percent-encoding and the backslash escapes in s, and keeps whatever is neither.
func unescape(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		if s[i] != '%' && s[i] != '\\' {
			out = append(out, s[i])
			i++
			continue
		}
		var width int
		out, width = appendUnit(out, s[i:])
		i += width
	}
	return string(out)
}

// appendUnit appends what the first escape or byte of s stands for, and returns its width in s.
func appendUnit(out []byte, s string) ([]byte, int) {
	switch s[0] {
	case '%':
		if b := hexNumber(s[1:], 2); b >= 0 {
			return append(out, byte(b)), 3
		}
	case '\\':
		if r, width := backslash(s); r >= 0 {
			return utf8.AppendRune(out, r), width
		}
	}
	return append(out, s[0]), 1
}

// backslash reads the escape at the start of s: one of JSON's, \' or \xNN. The rune is negative for any other.
func backslash(s string) (r rune, width int) {
	if len(s) < 2 || s[1] >= utf8.RuneSelf {
		return -1, 1
	}
	if i := strings.IndexByte(`"'\/bfnrt`, s[1]); i >= 0 {
		return rune("\"'\\/\b\f\n\r\t"[i]), 2
	}
	if r = hexNumber(s[2:], 2); s[1] == 'x' && r >= 0 {
		return r, 4
	}
	if r = hexNumber(s[2:], 4); s[1] != 'u' || r < 0 {
		return -1, 2
	}
	if strings.HasPrefix(s[6:], `\u`) {
		if pair := utf16.DecodeRune(r, hexNumber(s[8:], 4)); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// hexNumber reads n hex digits at the start of s, and is negative if there are fewer.
func hexNumber(s string, n int) rune {
	if span(s, &inHex, n) < n {
		return -1
	}
	number, _ := strconv.ParseUint(s[:n], 16, 16) // the digits are checked
	return rune(number)
}
