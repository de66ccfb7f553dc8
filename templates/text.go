package templates

import (
	"context"
	"fmt"
	"html"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/internal/text/plain"
)

// Text shows other people's text: escaped, and with its invisible characters spelled out.
func Text(s string) templ.Component { return Marked(s, nil) }

// Marked is [Text] with the first occurrence of each quotation highlighted.
func Marked(s string, quotations []string) templ.Component {
	return built(func(b *strings.Builder) {
		marked := coverage(s, quotations)
		if marked == nil {
			writeVisible(b, s)
			return
		}
		for start, end := 0, 0; start < len(s); start = end {
			for end < len(s) && marked[end] == marked[start] {
				end++
			}
			if marked[start] {
				b.WriteString("<mark>")
				writeVisible(b, s[start:end])
				b.WriteString("</mark>")
			} else {
				writeVisible(b, s[start:end])
			}
		}
	})
}

// built makes a component of a function that writes finished HTML.
func built(write func(*strings.Builder)) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var b strings.Builder
		write(&b)
		_, err := io.WriteString(w, b.String())
		return err
	})
}

// coverage says which bytes of s the quotations cover. It is nil if none is found.
func coverage(s string, quotations []string) []bool {
	var marked []bool
	for _, q := range quotations {
		at := indexWord(s, q)
		if q == "" || at < 0 || !utf8.ValidString(q) {
			continue
		}
		if marked == nil {
			marked = make([]bool, len(s))
		}
		for i := range len(q) {
			marked[at+i] = true
		}
	}
	return marked
}

// indexWord finds q in s, preferring a place where it is not part of a longer word.
func indexWord(s, q string) int {
	letter := func(i int) bool { return i >= 0 && i < len(s) && 'a' <= s[i]|0x20 && s[i]|0x20 <= 'z' }
	first := strings.Index(s, q)
	for at := first; at >= 0 && at < len(s); {
		if !letter(at-1) && !letter(at+len(q)) {
			return at
		}
		next := strings.Index(s[at+1:], q)
		if next < 0 {
			break
		}
		at += 1 + next
	}
	return first
}

func writeVisible(b *strings.Builder, s string) {
	s = strings.ToValidUTF8(strings.ReplaceAll(s, "\r\n", "\n"), "\uFFFD")
	for s != "" {
		start := strings.IndexFunc(s, plain.Invisible)
		if start < 0 {
			b.WriteString(html.EscapeString(s))
			return
		}
		b.WriteString(html.EscapeString(s[:start]))
		rest := strings.TrimLeftFunc(s[start:], plain.Invisible)
		b.WriteString(`<span class="ghost" title="Invisible in the original">`)
		b.WriteString(html.EscapeString(spell(s[start : len(s)-len(rest)])))
		b.WriteString("</span>")
		s = rest
	}
}

// spell names a run of invisible characters. Tag characters mirror ASCII, and a
// model reads them as such, so they are shown as the words that they spell.
func spell(run string) string {
	const tags = 0xE0000
	var b strings.Builder
	inTags := false
	for _, r := range run {
		isTag := r >= tags+' ' && r <= tags+'~'
		switch {
		case !isTag:
			fmt.Fprintf(&b, " %U", r)
		case inTags:
			b.WriteRune(r - tags)
		default:
			b.WriteString(" hidden text: " + string(r-tags))
		}
		inTags = isTag
	}
	return strings.TrimPrefix(b.String(), " ")
}
