package site

import (
	"regexp"
	"strings"

	"github.com/toolward/toolward/internal/text/plain"
)

var (
	markdownLink  = regexp.MustCompile(`!?\[([^\]]*)\]\([^)\s]*\)`)
	markdownMarks = strings.NewReplacer("**", "", "`", "", "### ", "", "## ", "")
)

// blurb is the opening of a description as one line of up to n characters, without Markdown's punctuation.
// It is for lists only: a tool's own page shows every character.
func blurb(description string, n int) string {
	const shortestParagraph = 30 // anything less is a heading
	text := strings.TrimSpace(plain.Clip(description, 2*n))
	if end := strings.Index(text, "\n\n"); end > shortestParagraph {
		text = text[:end]
	}
	if strings.Contains(text, "](") {
		text = markdownLink.ReplaceAllString(text, "$1")
	}
	return short(markdownMarks.Replace(text), n)
}

// short is other people's text as one line of up to n characters, cut between words if it can be.
func short(text string, n int) string {
	line := plain.Line(plain.Clip(text, 2*n))
	cut := plain.Clip(line, n)
	if space := strings.LastIndexByte(cut, ' '); cut != line && space > len(cut)*3/4 {
		return strings.TrimRight(cut[:space], ",;:.") + "…"
	}
	return cut
}
