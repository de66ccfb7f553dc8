//go:build cgo

package syntax

import (
	"context"
	"errors"
	"fmt"
	"path"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

func grammarOf(name string) *sitter.Language {
	switch path.Ext(name) {
	case ".py":
		return python.GetLanguage()
	case ".ts", ".mts", ".cts":
		return typescript.GetLanguage()
	case ".tsx":
		return tsx.GetLanguage()
	}
	return javascript.GetLanguage()
}

func parseTree(ctx context.Context, file *File, source string) (*tree, error) {
	ctx, cancel := context.WithTimeout(ctx, maxParseTime)
	defer cancel()
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammarOf(file.Path))
	parsed, err := parser.ParseCtx(ctx, nil, []byte(source))
	if err != nil {
		return nil, fmt.Errorf("parse: %w", err)
	}
	defer parsed.Close()
	cursor := sitter.NewTreeCursor(parsed.RootNode())
	defer cursor.Close()
	c := copier{hasError: parsed.RootNode().HasError(), cursor: cursor, source: source, file: file, symbols: map[sitter.Symbol]symbol{}}
	root := c.copy(0)
	if file.Nodes > maxNodes {
		return nil, errors.New("it has too many syntax nodes")
	}
	return root, nil
}

// A copier walks with a cursor, and remembers what it can, because each call into C is costly.
type copier struct {
	cursor   *sitter.TreeCursor
	source   string
	file     *File
	symbols  map[sitter.Symbol]symbol
	hasError bool // somewhere; one inside a TypeScript type, which is not copied, does no damage
}

// A symbol is a kind of node, and how much of such a node is needed.
type symbol struct {
	kind    string
	skipped bool
	keyword *tree // the one tree for a keyword or sign
	isLeaf  bool
	hasLine bool // it may register a tool
}

func (c *copier) describe(node *sitter.Node) symbol {
	s := symbol{kind: node.Type()}
	switch s.kind {
	case "comment", "line_continuation", "(", ")", "{", "}", "[", "]", ".", ";", `"`, "'",
		"type_annotation", "type_arguments", "type_parameters":
		s.skipped = true
	case "identifier", "property_identifier", "number", "integer", "string_content", "interface_declaration", "type_alias_declaration":
		s.isLeaf = true
	case "string":
		s.isLeaf = c.file.Language == JavaScript
	case "call", "call_expression", "subscript", "decorator", "object", "dictionary", "class", "class_declaration":
		s.hasLine = true
	}
	if !node.IsNamed() {
		s.keyword = &tree{kind: s.kind, text: s.kind}
	}
	return s
}

// copy returns the node under the cursor, or nil for a comment, a bracket or a TypeScript type.
func (c *copier) copy(depth int) *tree {
	c.file.Nodes++
	node := c.cursor.CurrentNode()
	id := node.Symbol()
	s, seen := c.symbols[id]
	if !seen {
		s = c.describe(node)
		c.symbols[id] = s
	}
	if c.hasError && !c.file.Damaged {
		c.file.Damaged = node.IsError() || node.IsMissing()
	}
	if s.skipped {
		return nil
	} else if s.keyword != nil {
		return s.keyword
	}
	t := &tree{kind: s.kind, isNamed: true, field: c.cursor.CurrentFieldName()}
	if s.hasLine {
		t.line = int32(node.StartPoint().Row) + 1
	}
	if start, end := int(node.StartByte()), int(node.EndByte()); start <= end && end <= len(c.source) {
		t.text = c.source[start:end]
	}
	if depth >= maxDepth {
		c.file.Damaged, t.kind = true, "ERROR"
	} else if !s.isLeaf && c.cursor.GoToFirstChild() {
		for more := true; more && c.file.Nodes <= maxNodes; more = c.cursor.GoToNextSibling() {
			if child := c.copy(depth + 1); child != nil {
				t.children = append(t.children, child)
			}
		}
		c.cursor.GoToParent()
	}
	return t
}
