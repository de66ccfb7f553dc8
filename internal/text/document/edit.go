package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var errLayout = errors.New("it is written in a form that cannot be edited safely")

// An edit replaces a stretch of the text.
type edit struct {
	span
	text string
}

// apply makes edits that do not overlap. The document stays as it was if the result would not parse.
func (d *Document) apply(edits ...edit) error {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var text []byte
	done := 0
	for _, e := range edits {
		if e.start < done {
			return errLayout
		}
		text, done = append(append(text, d.text[done:e.start]...), e.text...), e.end
	}
	if d.load(append(text, d.text[done:]...)) != nil {
		return errLayout
	}
	return nil
}

// Set gives the object at path a member, in place of one with the same key or else at its end.
func (d *Document) Set(path []string, f Field) error { return d.Replace(path, []string{f.Key}, f) }

// Replace takes the members with the old keys out of the object at path, and puts the fields in their places,
// in order. Further fields follow the last of them. A Replace that swaps the two sets back restores the text.
// After an error, only some of this may have been done.
func (d *Document) Replace(path, old []string, fields ...Field) error {
	object := d.Root.Get(path...)
	if object == nil || object.Kind != Object {
		return fmt.Errorf("%s is not an object", strings.Join(path, "."))
	}
	var places, surplus []string
	for _, m := range object.Children {
		if !slices.Contains(old, m.Key) {
			continue
		}
		if m.written() && len(places) < len(fields) {
			places = append(places, m.Key)
		} else {
			surplus = append(surplus, m.Key)
		}
	}
	for _, key := range surplus {
		if err := d.apply(d.removal(d.Root.Get(path...), key)...); err != nil {
			return err
		}
	}
	object = d.Root.Get(path...)
	var edits []edit
	var anchor *Node
	for i, key := range places {
		anchor = object.Get(key)
		edits = append(edits, d.overwrite(anchor, fields[i]))
	}
	if rest := fields[len(places):]; len(rest) > 0 {
		addition, err := d.addition(object, anchor, rest)
		if err != nil {
			return err
		}
		edits = append(edits, addition)
	}
	return d.apply(edits...)
}

// overwrite puts a field in a member's place, after any JSON comments that were inside the member.
func (d *Document) overwrite(m *Node, f Field) edit {
	if m.Key == f.Key {
		return edit{m.value, f.Raw}
	}
	var comments string
	if d.syntax == JSON {
		comments = commentsIn(string(d.text[m.keyAt:m.value.end]), d.newline()+strings.Trim(d.gapBefore(m.keyAt), "\r\n"))
	}
	return edit{span{m.keyAt, m.value.end}, comments + d.member(f)}
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|(?s:/\*.*?\*/)`)

// commentsIn returns the comments in JSON text, each followed by lineEnd.
func commentsIn(text, lineEnd string) (comments string) {
	for _, token := range stringOrComment.FindAllString(text, -1) {
		if token[0] == '/' {
			comments += token + lineEnd
		}
	}
	return comments
}

// addition writes fields after anchor, or after the object's last member.
func (d *Document) addition(object, anchor *Node, fields []Field) (edit, error) {
	for _, m := range slices.Backward(object.Children) {
		if anchor == nil && m.written() {
			anchor = m
		}
	}
	if anchor == nil {
		if !object.written() || len(object.Children) > 0 {
			return edit{}, errLayout
		}
		at := object.value.start + 1
		table := d.Table(fields...)
		return edit{span{at, at}, table[1 : len(table)-1]}, nil
	}
	at, separator := anchor.value.end, ","+d.gapBefore(anchor.member)
	if !anchor.braced {
		at, separator = d.lineEnd(at), d.gapBefore(anchor.member)
	}
	var text string
	for _, f := range fields {
		text += separator + string(d.text[anchor.member:anchor.keyAt]) + d.member(f)
	}
	return edit{span{at, at}, text}, nil
}

// removal takes a member out, and leaves the comments around it.
func (d *Document) removal(object *Node, key string) []edit {
	i := slices.Index(object.Children, object.Get(key))
	m := object.Children[i]
	if !m.braced || !m.written() {
		return d.lineRemovals(m)
	}
	member := span{m.member, m.value.end}
	if i > 0 && object.Children[i-1].written() {
		comma := d.skipBlank(object.Children[i-1].value.end)
		if len(bytes.TrimSpace(d.text[comma+1:member.start])) == 0 {
			return []edit{{span: span{comma, member.end}}}
		}
		return []edit{{span: span{comma, comma + 1}}, {span: member}}
	}
	if comma := d.skipBlank(member.end); d.text[comma] == ',' {
		return []edit{{span: member}, {span: span{comma, comma + 1}}}
	}
	return []edit{{span: member}}
}

// lineRemovals takes out the TOML lines that define n.
func (d *Document) lineRemovals(n *Node) []edit {
	var edits []edit
	spans := n.headers
	if n.written() {
		spans = []span{{n.member, n.value.end}}
	} else {
		for _, m := range n.Children {
			edits = append(edits, d.lineRemovals(m)...)
		}
	}
	for _, s := range spans {
		if end := d.lineEnd(s.end); len(bytes.TrimSpace(d.text[s.end:end])) == 0 {
			before := bytes.TrimRight(d.text[:s.start], " \t")
			s = span{len(bytes.TrimSuffix(bytes.TrimSuffix(before, []byte("\n")), []byte("\r"))), end}
		}
		edits = append(edits, edit{span: s})
	}
	return edits
}

// skipBlank returns the first offset from at on that is neither white space nor in a comment.
func (d *Document) skipBlank(at int) int {
	for {
		switch rest := d.text[at:]; {
		case bytes.HasPrefix(rest, []byte("/*")):
			at += bytes.Index(rest[2:], []byte("*/")) + 4
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("#")):
			at += bytes.IndexByte(rest, '\n')
		case len(rest) > 0 && strings.IndexByte(" \t\r\n", rest[0]) >= 0:
			at++
		default:
			return at
		}
	}
}

// Splice replaces n elements of the array at path, from index i on, with written values.
func (d *Document) Splice(path []string, i, n int, raws ...string) error {
	array := d.Root.Get(path...)
	if array == nil || array.Kind != Array || i+n > len(array.Children) {
		return fmt.Errorf("%s is not a list of %d or more", strings.Join(path, "."), i+n)
	}
	elements := array.Children
	switch {
	case len(elements) == 0:
		at := array.value.start + 1
		return d.apply(edit{span{at, at}, strings.Join(raws, ", ")})
	case n == len(elements):
		return d.replaceAll(array, raws)
	}
	separator := "," + d.gapBefore(elements[min(i, len(elements)-1)].value.start)
	if i+n < len(elements) {
		return d.apply(edit{span{elements[i].value.start, elements[i+n].value.start},
			d.commentsBetween(elements[i:i+n+1]) + strings.Join(append(slices.Clone(raws), ""), separator)})
	}
	return d.apply(edit{span{elements[i-1].value.end, elements[i+n-1].value.end}, strings.Join(append([]string{""}, raws...), separator)})
}

// commentsBetween returns the comments between the elements of an array, each with the white space that ends it.
func (d *Document) commentsBetween(elements []*Node) string {
	var comments []byte
	for i, next := range elements[1:] {
		end := elements[i].value.end
		comma := d.skipBlank(end)
		comments = append(comments, bytes.TrimLeft(slices.Concat(d.text[end:comma], d.text[comma+1:next.value.start]), " \t\r\n")...)
	}
	return string(comments)
}

func (d *Document) replaceAll(array *Node, raws []string) error {
	all := span{array.Children[0].value.start, array.Children[len(array.Children)-1].value.end}
	if next := d.skipBlank(all.end); len(raws) == 0 && d.text[next] == ',' {
		all.end = next + 1
	}
	return d.apply(edit{all, strings.Join(raws, ", ")})
}
