//go:build cgo

package syntax

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// A grammar is a language of tree-sitter's, with what is needed of each kind of its nodes.
type grammar struct {
	*sitter.Language
	symbols []symbol
	open    []bool // by symbol: its children are needed
}

// A symbol is a kind of node, and how much of such a node is needed.
type symbol struct {
	kind    string
	skipped bool
	keyword *tree // the one tree for a keyword or sign
	isLeaf  bool
	hasLine bool // it may register a tool
}

var (
	pythonGrammar     = lazyGrammar(python.GetLanguage, Python)
	typescriptGrammar = lazyGrammar(typescript.GetLanguage, JavaScript)
	tsxGrammar        = lazyGrammar(tsx.GetLanguage, JavaScript)
	javascriptGrammar = lazyGrammar(javascript.GetLanguage, JavaScript)
)

func grammarOf(name string) *grammar {
	switch path.Ext(name) {
	case ".py":
		return pythonGrammar()
	case ".ts", ".mts", ".cts":
		return typescriptGrammar()
	case ".tsx":
		return tsxGrammar()
	}
	return javascriptGrammar()
}

func lazyGrammar(load func() *sitter.Language, language Language) func() *grammar {
	return sync.OnceValue(func() *grammar {
		g := &grammar{Language: load()}
		for id := range sitter.Symbol(g.SymbolCount()) {
			s := describe(g.SymbolName(id), g.SymbolType(id) == sitter.SymbolTypeRegular, language)
			g.symbols, g.open = append(g.symbols, s), append(g.open, !s.skipped && !s.isLeaf && s.keyword == nil)
		}
		return g
	})
}

func describe(kind string, isNamed bool, language Language) symbol {
	s := symbol{kind: kind}
	switch s.kind {
	case "comment", "line_continuation", "(", ")", "{", "}", "[", "]", ".", ";", `"`, "'",
		"type_annotation", "type_arguments", "type_parameters":
		s.skipped = true
	case "identifier", "property_identifier", "number", "integer", "string_content", "interface_declaration", "type_alias_declaration":
		s.isLeaf = true
	case "string":
		s.isLeaf = language == JavaScript
	case "call", "call_expression", "subscript", "decorator", "object", "dictionary", "class", "class_declaration", "class_definition":
		s.hasLine = true
	}
	if !isNamed {
		s.keyword = &tree{kind: s.kind, text: s.kind}
	}
	return s
}

func parseTree(ctx context.Context, file *File, source string) (root *tree, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxParseTime)
	defer cancel()
	g, parser := grammarOf(file.Path), sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(g.Language)
	parsed, err := parser.ParseCtx(ctx, nil, []byte(source))
	if err != nil {
		return nil, fmt.Errorf("parse: %w", err)
	}
	defer parsed.Close()
	err = flatten(parsed.RootNode(), g.open, func(nodes []flatNode) {
		if file.Nodes += len(nodes); file.Nodes <= maxNodes {
			root = (&copier{grammar: g, nodes: nodes, source: source, file: file, fields: map[uint16]string{}}).copy()
		}
	})
	if file.Nodes > maxNodes {
		return nil, errors.New("it has too many syntax nodes")
	}
	return root, err
}

// A copier makes a tree of a list of nodes.
type copier struct {
	*grammar
	nodes  []flatNode // those still to copy
	source string
	file   *File
	fields map[uint16]string
}

// copy takes the next node with its children, and returns nil for a comment, a bracket or a
// TypeScript type. An error inside such a type is not listed, and does no damage.
func (c *copier) copy() *tree {
	node, s := c.nodes[0], symbol{kind: "ERROR"}
	if c.nodes = c.nodes[1:]; int(node.symbol) < len(c.symbols) {
		s = c.symbols[node.symbol]
	}
	c.file.Damaged = c.file.Damaged || node.broken
	if s.skipped {
		return nil
	} else if s.keyword != nil {
		return s.keyword
	}
	t := &tree{kind: s.kind, isNamed: true, field: c.field(node.field)}
	if s.hasLine {
		t.line = int32(node.row) + 1
	}
	if node.start <= node.end && int(node.end) <= len(c.source) {
		t.text = c.source[node.start:node.end]
	}
	if node.depth >= maxDepth {
		c.file.Damaged, t.kind = true, "ERROR"
	}
	for len(c.nodes) > 0 && c.nodes[0].depth > node.depth {
		if child := c.copy(); child != nil {
			t.children = append(t.children, child)
		}
	}
	return t
}

func (c *copier) field(id uint16) string {
	name, known := c.fields[id]
	if !known {
		name = c.FieldName(int(id))
		c.fields[id] = name
	}
	return name
}
