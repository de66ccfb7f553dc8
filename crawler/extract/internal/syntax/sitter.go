//go:build cgo

package syntax

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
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
}

// A symbol is a kind of node, and how much of such a node is needed.
type symbol struct {
	kind    string
	skipped bool
	keyword *tree // the one tree for a keyword or sign
	isLeaf  bool
	hasLine bool // it may register a tool, or have an effect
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
			g.symbols = append(g.symbols, describe(g.SymbolName(id), g.SymbolType(id) == sitter.SymbolTypeRegular, language))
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
	case "call", "call_expression", "new_expression", "subscript", "decorator", "object", "dictionary", "class", "class_declaration", "class_definition":
		s.hasLine = true
	}
	if !isNamed {
		s.keyword = &tree{kind: s.kind, text: s.kind}
	}
	return s
}

func parseTree(ctx context.Context, file *File, source string) (*tree, error) {
	ctx, cancel := context.WithTimeout(ctx, maxParseTime)
	defer cancel()
	g, parser := grammarOf(file.Path), sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(g.Language)
	parsed, err := parser.ParseCtx(ctx, nil, withImportAttributes(source))
	if err != nil {
		return nil, fmt.Errorf("parse: %w", err)
	}
	defer parsed.Close()
	c := copier{grammar: g, cursor: sitter.NewTreeCursor(parsed.RootNode()), source: source, file: file, hasError: parsed.RootNode().HasError()}
	defer c.cursor.Close()
	root := c.copy(0)
	if file.Nodes > maxNodes {
		return nil, errors.New("it has too many syntax nodes")
	}
	return root, nil
}

var importAssertion = regexp.MustCompile(`^assert\s*\{\s*type\s*:`)

// withImportAttributes rewrites the older "assert { type: … }" of an import, which the grammars lack, as "with { type: … }".
// Every byte keeps its place, so the nodes' text can still be taken from the source.
func withImportAttributes(source string) []byte {
	text := []byte(source)
	for rest := text; ; rest = rest[len("assert"):] {
		at := bytes.Index(rest, []byte("assert"))
		if at < 0 {
			return text
		}
		before := bytes.TrimRight(rest[:at], " \t")
		if rest = rest[at:]; len(before) > 0 && bytes.ContainsAny(before[len(before)-1:], `"'`) && importAssertion.Match(rest[:min(len(rest), 100)]) {
			copy(rest, "with  ")
		}
	}
}

// A copier makes a tree of a parse. Each question to the binding is a call into C, so it asks only what is needed.
type copier struct {
	*grammar
	cursor   *sitter.TreeCursor
	source   string
	file     *File
	hasError bool
}

// copy takes the node at the cursor with its children, and returns nil for a comment, a bracket or a
// TypeScript type. An error inside such a type is not seen, and does no damage.
func (c *copier) copy(depth int) *tree {
	node, s := c.cursor.CurrentNode(), symbol{kind: "ERROR"}
	if id := int(node.Symbol()); id < len(c.symbols) {
		s = c.symbols[id]
	}
	c.file.Nodes++
	c.file.Damaged = c.file.Damaged || c.hasError && (node.IsError() || node.IsMissing())
	if s.skipped {
		return nil
	} else if s.keyword != nil {
		return s.keyword
	}
	t := &tree{kind: s.kind, isNamed: true, field: c.cursor.CurrentFieldName()}
	if start, end := node.StartByte(), node.EndByte(); start <= end && int(end) <= len(c.source) {
		t.text = c.source[start:end]
	}
	if s.hasLine || t.text == "process.env" {
		t.line = int32(node.StartPoint().Row) + 1
	}
	if depth >= maxDepth {
		c.file.Damaged, t.kind = true, "ERROR"
		return t
	}
	if s.isLeaf || !c.cursor.GoToFirstChild() {
		return t
	}
	for more := true; more && c.file.Nodes <= maxNodes; more = c.cursor.GoToNextSibling() {
		if child := c.copy(depth + 1); child != nil {
			t.children = append(t.children, child)
		}
	}
	c.cursor.GoToParent()
	return t
}
