// Package plain words text for people to read. It keeps other people's text inert where it is shown,
// writes counts, and suggests what a mistyped word was meant to be.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Invisible reports whether r shows nothing, or acts on the display instead of
// showing: controls, direction changes, zero-width and tag characters, fillers.
// Tabs and line feeds are not counted.
func Invisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\t' && r != '\n'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) ||
		unicode.Is(unicode.Variation_Selector, r) && r != '\ufe0f' // that one follows most emoji
}

// Text spells out the invisible characters of s, as in <U+202E>. It keeps line feeds and tabs.
func Text(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if Invisible(r) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// JSON writes the invisible characters of JSON as escapes, which mean the same. Its lines must end without a carriage return.
func JSON(text string) string {
	var b strings.Builder
	for _, r := range text {
		if !Invisible(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// Line is [Text] on one line, with each run of white space as one space.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

// Clip shortens s to at most n characters, the last of them an ellipsis if it was cut.
func Clip(s string, n int) string {
	count, cut := 0, 0
	for i := range s {
		if count++; count == n {
			cut = i
		} else if count > n {
			return strings.TrimRight(s[:cut], " ") + "…"
		}
	}
	return s
}

// Cell makes s safe as a CSV field: a spreadsheet will not take it for a formula.
func Cell(s string) string {
	s = Text(s)
	if rest := strings.TrimLeftFunc(s, unicode.IsSpace); rest != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(rest)[0]) {
		return "'" + s
	}
	return s
}

// Count writes a number with its noun, as in "1 tool" and "12,000 tools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Number writes n with commas between thousands.
func Number(n int) string {
	if n > -1000 && n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), max(n%1000, -(n%1000)))
}
