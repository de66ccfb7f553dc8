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
)

// NoGrade filters for servers that have no grade.
const NoGrade catalog.Grade = "none"

// A Query asks for one page of servers or of tools. With no text it lists all that pass the filter.
type Query struct {
	// Text is a name, package, URL, install command or plain words.
	Text string
	Filter
	Offset, Limit int
}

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

// A Page is part of the results, best first.
type Page[T any] struct {
	Hits []T
	More bool // another page follows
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
