package site

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
)

// MaxCompared is how many servers fit side by side.
const MaxCompared = 4

// namedInColumn is how many tools, hosts or advisories a cell names.
const namedInColumn = 5

// A Comparison is servers side by side, with others that could join them.
type Comparison struct {
	Columns []Column
	LeftOut int // how many more were asked for than fit

	Sought, Respelled string // the search for another, if there is one
	Offered           []catalog.Summary
}

// A Column is what a comparison shows of one server.
type Column struct {
	server    Server
	dangerous []search.Tool // riskiest first
	code      codeSummary
}

// NewColumn sums a server up.
func NewColumn(record catalog.Record) Column {
	server := Server{Record: record}
	return Column{server, slices.DeleteFunc(server.listed(), func(t search.Tool) bool { return !t.Category.Dangerous() }), summarizeCode(record.Tools)}
}

// Has reports whether a server is in the comparison.
func (c Comparison) Has(slug string) bool { return slices.Contains(c.slugs(), slug) }

func (c Comparison) slugs() []string {
	return mapped(c.Columns, func(column Column) string { return column.server.Slug })
}

func (c Comparison) without(slug string) string {
	return comparePath(slices.DeleteFunc(c.slugs(), func(other string) bool { return other == slug })...)
}

// first returns as many items as a cell names.
func first[T any](items []T) []T { return items[:min(len(items), namedInColumn)] }
