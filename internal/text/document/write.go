package document

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// A Field is a member of an object: a key, and a value in the document's syntax.
type Field struct {
	Key string `json:"key"`
	Raw string `json:"raw"`
}

// Quote writes a string, in a form that JSON and TOML share.
func Quote(s string) string {
	return strings.ReplaceAll(string(rawjson.Quote(s)), "\x7f", `\u007f`)
}

// QuoteAll is [Quote] for each string.
func QuoteAll(texts []string) []string {
	raws := make([]string, len(texts))
	for i, text := range texts {
		raws[i] = Quote(text)
	}
	return raws
}

// List writes an array of written values.
func List(raws ...string) string { return "[" + strings.Join(raws, ", ") + "]" }

// Table writes an object on one line.
func (d *Document) Table(fields ...Field) string {
	members := make([]string, len(fields))
	for i, f := range fields {
		members[i] = d.member(f)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (d *Document) member(f Field) string {
	switch {
	case d.syntax == JSON:
		return Quote(f.Key) + ": " + f.Raw
	case bareKey.MatchString(f.Key):
		return f.Key + " = " + f.Raw
	}
	return Quote(f.Key) + " = " + f.Raw
}

// gapBefore returns the white space to put between the item at an offset and a new neighbour:
// a line end and the item's indentation if it starts its line, or else a space.
func (d *Document) gapBefore(offset int) string {
	indent := d.text[d.lineStart(offset):offset]
	if len(bytes.TrimLeft(indent, " \t")) > 0 {
		return " "
	}
	return d.newline() + string(indent)
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) lineStart(offset int) int { return bytes.LastIndexByte(d.text[:offset], '\n') + 1 }

// lineEnd returns the offset of the line end at or after an offset, or that of the end of the text.
func (d *Document) lineEnd(offset int) int {
	if i := bytes.IndexAny(d.text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(d.text)
}
