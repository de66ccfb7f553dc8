package document

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// A Change is the one stretch of text in which two states of a document differ.
type Change struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// Since returns how d differs from an earlier state.
func (d *Document) Since(earlier *Document) Change {
	before, after := earlier.text, d.text
	for len(before) > 0 {
		_, n := utf8.DecodeRune(before)
		if !bytes.HasPrefix(after, before[:n]) {
			break
		}
		before, after = before[n:], after[n:]
	}
	for len(before) > 0 {
		_, n := utf8.DecodeLastRune(before)
		if !bytes.HasSuffix(after, before[len(before)-n:]) {
			break
		}
		before, after = before[:len(before)-n], after[:len(after)-n]
	}
	return Change{string(before), string(after)}
}

// Without returns a copy of d with a change taken back. It is nil unless the
// change's new text is there exactly once, and the result parses.
func (d *Document) Without(c Change) *Document {
	if c.New == "" || bytes.Count(d.text, []byte(c.New)) != 1 {
		return nil
	}
	reverted := *d
	if reverted.load(bytes.Replace(d.text, []byte(c.New), []byte(c.Old), 1)) != nil {
		return nil
	}
	return &reverted
}

// Equal reports whether two values mean the same, whatever their layout and the order of their keys.
func (n *Node) Equal(other *Node) bool {
	if other == nil || n.Kind != other.Kind || n.Text != other.Text || len(n.Children) != len(other.Children) {
		return false
	} else if n.Kind != Object {
		return slices.EqualFunc(n.Children, other.Children, (*Node).Equal)
	}
	members := make(map[string]*Node, len(other.Children))
	for _, m := range other.Children {
		members[m.Key] = m
	}
	return !slices.ContainsFunc(n.Children, func(m *Node) bool { return !m.Equal(members[m.Key]) })
}
