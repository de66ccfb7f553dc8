// Package search decides what the catalog's index holds and in which order a
// query asks for it. It does no I/O.
//
// An entry is a set of terms and a rank. A query is a list of steps, from the
// closest match to the loosest, and within a step entries come in order of rank.
// Nothing is scored, so a query stops reading the index once it has a page,
// however common its words are.
package search

import "github.com/toolward/toolward/catalog"

// Limits on a query.
const (
	MaxText   = 500 // characters
	MaxLimit  = 100
	MaxOffset = 50_000
	MaxCount  = 500 // results are counted no further
)

// NoGrade filters for servers that have no grade.
const NoGrade catalog.Grade = "none"

// A Query asks for one page of servers or of tools. With no text it lists all that pass the filter.
type Query struct {
	// Text is a name, package, URL, install command or plain words.
	Text string
	// Respelled, if set, is what a misspelled text stands for. Its matches follow those of the text.
	Respelled string
	Filter
	Order         Order
	Offset, Limit int
	Count         bool // asks for the page's Total
}

// An Order is a way to sort servers. With none they come closest match first, as tools always do.
type Order string

// ByGrade puts the best grade first, and servers with none last.
const ByGrade Order = "grade"

var gradeOrder = []catalog.Grade{"A", "B", "C", "D", "F", NoGrade}

// A Filter narrows a query. An empty field lets everything pass.
// A server has the categories of all its tools and the risk of its riskiest;
// a tool has the grade, auth and sources of its server.
type Filter struct {
	Category catalog.Category
	Risk     catalog.Risk
	Grade    catalog.Grade
	Auth     catalog.Posture
	Source   catalog.SourceKind
}

// Admits reports whether a server passes the filter.
func (f Filter) Admits(server catalog.Summary) bool {
	p := planner{kind: Servers}
	return p.each(f.facets(), fieldFacet).Holds(ServerEntry(server).Terms)
}

// A Page is part of the results, best first.
type Page[T any] struct {
	Hits []T
	More bool // another page follows
	// Total counts the results on all pages, if the query asks for that. One above [MaxCount] stands for any greater number.
	Total int
}

// A Tool is a tool as it appears in a list.
type Tool struct {
	Server      string           `json:"server"` // a slug
	ServerName  string           `json:"server_name"`
	Slug        string           `json:"slug"`
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"` // its beginning
	Category    catalog.Category `json:"category"`
	Risk        catalog.Risk     `json:"risk"`
}
