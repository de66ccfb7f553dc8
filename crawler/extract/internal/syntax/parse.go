package syntax

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"
)

// Limits of one file. Code nested deeper than maxDepth reads as unknown.
const (
	maxDepth     = 1000
	maxTokens    = 1_500_000
	maxNodes     = 2_000_000
	maxParseTime = 30 * time.Second
)

// LanguageOf tells a file's language from its name, or returns 0.
func LanguageOf(name string) Language {
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		return JavaScript
	case ".py":
		return Python
	case ".go":
		return Go
	}
	return 0
}

// Parse reads one source file, and as much as it can of one with syntax errors.
// A name of no known language is taken for a JavaScript program.
func Parse(ctx context.Context, name, source string) (*File, error) {
	if countTokens(source) > maxTokens {
		return nil, errors.New("it has too many tokens")
	}
	file := &File{Path: name, Language: JavaScript}
	switch path.Ext(name) {
	case ".go":
		return parseGo(name, source)
	case ".py":
		file.Language = Python
	}
	root, err := parseTree(ctx, file, source)
	if err != nil {
		return nil, err
	}
	if file.Language == Python {
		file.Body = (&pyScope{}).statements(root).List
	} else {
		if len(source) > bundleSize {
			dropBundledLibraries(root)
		}
		file.Body = jsStatements(root.named())
	}
	return file, nil
}

// countTokens counts words and signs. The parsers' memory grows with that, and cannot be limited once they run.
func countTokens(source string) (n int) {
	inWord := false
	for _, c := range []byte(source) {
		letter := c >= 0x80 || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if c > ' ' && (!letter || !inWord) {
			n++
		}
		inWord = letter
	}
	return n
}

// A tree is a tree-sitter node copied into Go's memory. Its methods accept nil.
type tree struct {
	kind, field string
	text        string
	line        int32
	isNamed     bool
	children    []*tree
}

func (t *tree) all() []*tree {
	if t == nil {
		return nil
	}
	return t.children
}

func (t *tree) source() string {
	if t == nil {
		return ""
	}
	return t.text
}

func (t *tree) is(kind string) bool { return t != nil && t.kind == kind }

// child returns the first child that fits.
func (t *tree) child(fits func(*tree) bool) *tree {
	if i := slices.IndexFunc(t.all(), fits); i >= 0 {
		return t.children[i]
	}
	return nil
}

// get returns the named child in the given field.
func (t *tree) get(field string) *tree {
	return t.child(func(c *tree) bool { return c.field == field })
}

// find returns the first child of the given kind, which may be a keyword.
func (t *tree) find(kind string) *tree {
	return t.child(func(c *tree) bool { return c.kind == kind })
}

func (t *tree) named() []*tree {
	var named []*tree
	for _, child := range t.all() {
		if child.isNamed {
			named = append(named, child)
		}
	}
	return named
}

func (t *tree) first() *tree {
	return t.child(func(c *tree) bool { return c.isNamed })
}

// operator returns the first keyword or sign among t's children.
func (t *tree) operator() string {
	if sign := t.child(func(c *tree) bool { return !c.isNamed }); sign != nil {
		return sign.kind
	}
	return ""
}

func lowerAll[T any](trees []T, lower func(T) *Node) []*Node {
	nodes := make([]*Node, len(trees))
	for i, t := range trees {
		nodes[i] = lower(t)
	}
	return nodes
}

// at gives n the line of t.
func at(t *tree, n *Node) *Node {
	if n != nil && n.Line == 0 {
		n.Line = t.line
	}
	return n
}
