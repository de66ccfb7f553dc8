package site

import (
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
)

// The most bytes of others' text that a page shows. Findings are quoted from the whole text, whatever is left out.
const (
	maxDescription   = 64 << 10
	maxParameterText = 8 << 10   // one parameter's description
	maxParameters    = 128 << 10 // all of them, with their names
	maxDefinition    = 128 << 10
	maxPolicy        = 256 << 10
	maxExcerpt       = 2 << 10
)

// clip cuts a text to at most n bytes, and counts the characters that it leaves out.
func clip(text string, n int) (start string, omitted int) {
	if len(text) <= n {
		return text, 0
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n], utf8.RuneCountInString(text[n:])
}

// clipParameters returns those that fit on a page. References let a small schema repeat a long text thousands of times.
func clipParameters(all []catalog.Parameter) (shown []catalog.Parameter, omitted int) {
	room := maxParameters
	for i, p := range all {
		room -= min(len(p.Description), maxParameterText) + len(p.Type) + len(p.ItemType)
		for _, key := range p.Path {
			room -= len(key)
		}
		if room < 0 {
			return all[:i], len(all) - i
		}
	}
	return all, 0
}

// joinStart joins the first values of a list, enough to pass n characters.
func joinStart(values []string, n int) string {
	var b strings.Builder
	for i, value := range values {
		if b.Len() > utf8.UTFMax*n {
			break
		} else if i > 0 {
			b.WriteString(", ")
		}
		value, _ = clip(value, utf8.UTFMax*(n+1))
		b.WriteString(value)
	}
	return b.String()
}

// definitionPath is the address of a tool's whole definition.
func definitionPath(tool catalog.Tool) string { return "/api/v1/tools/" + string(tool.Digest) }
