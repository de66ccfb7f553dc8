// Package document reads JSON with comments, and TOML, into one kind of tree, and edits
// the text in place: comments, order, layout, line ends and encoding stay as they were.
//
// Its errors give a place and never quote the text, which may hold secrets.
package document

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/internal/text/textfile"
)

// A Syntax is a language that documents are written in.
type Syntax int

// The syntaxes.
const (
	JSON Syntax = iota
	TOML
)

// A Kind is the type of a value.
type Kind int

// The kinds.
const (
	Scalar Kind = iota // a number, a boolean or a date
	Null
	String
	Array
	Object
)

// A Node is one value. Nodes are void once their document has been edited.
type Node struct {
	Kind     Kind
	Key      string  // of an object's member
	Text     string  // a string's content, or a scalar as it is written
	Children []*Node // in order; of a repeated key only the last, which is what JavaScript reads

	value   span   // empty for a TOML table that has no braces
	member  int    // where its member starts, with the whole of a dotted key
	keyAt   int    // where its own key starts
	headers []span // the TOML headers that open it
	braced  bool   // it stands between braces, where commas separate members
}

type span struct{ start, end int }

// Get returns the value at a path of keys. It is nil if there is none, or n is nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		members := n.Members()
		i := slices.IndexFunc(members, func(m *Node) bool { return m.Key == key })
		if i < 0 {
			return nil
		}
		n = members[i]
	}
	return n
}

// Members returns an object's members, and none for any other value or for nil.
func (n *Node) Members() []*Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	return n.Children
}

// String returns Text, or nothing for nil.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// A Document is a parsed file.
type Document struct {
	Root *Node

	syntax   Syntax
	text     []byte
	encoding encoding.Encoding // that gives back the file as it was saved; nil if none does
	lineEnds []int
}

// Parse reads a file's bytes, in any encoding that [textfile] knows. An empty file is an empty object.
func Parse(data []byte, syntax Syntax) (*Document, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	d := &Document{syntax: syntax}
	if err := d.load(text); err != nil {
		return nil, err
	}
	for _, e := range encodings {
		if again, err := e.NewEncoder().Bytes(text); err == nil && bytes.Equal(again, data) {
			d.encoding = e
			break
		}
	}
	return d, nil
}

// encodings are those that [textfile] reads.
var encodings = []encoding.Encoding{
	unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func (d *Document) load(text []byte) error {
	parse := parseJSON
	if d.syntax == TOML {
		parse = parseTOML
	}
	root, err := parse(text)
	if err == nil {
		d.Root, d.text, d.lineEnds = root, text, nil
	}
	return err
}

// Bytes returns the file, in the encoding that it came in.
func (d *Document) Bytes() ([]byte, error) {
	if d.encoding == nil {
		return nil, errors.New("the file holds broken Unicode, which would not survive rewriting")
	}
	return d.encoding.NewEncoder().Bytes(d.text)
}

// Line returns the line, counted from 1, on which a member starts.
func (d *Document) Line(n *Node) int {
	if d.lineEnds == nil {
		d.lineEnds = []int{-1}
		for i, c := range d.text {
			if c == '\n' {
				d.lineEnds = append(d.lineEnds, i)
			}
		}
	}
	line, _ := slices.BinarySearch(d.lineEnds, n.keyAt)
	return line
}

// Raw returns a value as it is written. A TOML table without braces is given them.
func (d *Document) Raw(n *Node) string {
	if n.written() {
		return string(d.text[n.value.start:n.value.end])
	}
	var fields []Field
	for _, m := range n.Children {
		fields = append(fields, Field{m.Key, d.Raw(m)})
	}
	return d.Table(fields...)
}

// written reports whether the value is one stretch of text.
func (n *Node) written() bool { return n.value.end > n.value.start }
