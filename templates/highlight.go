package templates

import (
	"html"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/internal/text/plain"
)

// highlightJSON colours the keys and strings of JSON text. Invisible characters
// become \u escapes, so that they can be seen and a copy still means the same.
func highlightJSON(text string) templ.Component {
	return built(func(b *strings.Builder) {
		for rest := text; rest != ""; {
			start := strings.IndexByte(rest, '"')
			if start < 0 {
				writeVisible(b, rest)
				return
			}
			writeVisible(b, rest[:start])
			end := stringEnd(rest, start)
			element := "i"
			if strings.HasPrefix(rest[end:], ":") {
				element = "b"
			}
			b.WriteString("<" + element + ">" + html.EscapeString(plain.JSON(rest[start:end])) + "</" + element + ">")
			rest = rest[end:]
		}
	})
}

// stringEnd returns the index just past the JSON string that opens at start.
func stringEnd(s string, start int) int {
	for i := start + 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s)
}

// diffClass returns the style of one line of a unified diff.
func diffClass(line string) string {
	switch {
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, `\`):
		return "hunk"
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "-"):
		return "removed"
	}
	return "same"
}
