package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// A Kind is what an entry stands for. It is the first letter of each of its terms.
type Kind string

// The kinds.
const (
	Servers Kind = "s"
	Tools   Kind = "t"
)

// The second letter of a term says where its word came from.
const (
	fieldKey     = "k" // the whole name
	fieldName    = "n"
	fieldOwner   = "o" // a tool's server's name; a server's ids and packages
	fieldMaker   = "m" // the account or domain in a server's id
	fieldSubject = "s" // what a tool's name says it acts on
	fieldAny     = "a" // all of the above, and the description
	fieldFacet   = "f"
)

// The facets of a server that no filter asks for.
const (
	facetAssessed  = "assessed"
	facetWellKnown = "known"
	facetBranded   = "branded"
)

// How much of a name and of a description is indexed, in characters.
const (
	maxName        = 200
	maxDescription = 400
)

// An Entry is what the index holds about a server or a tool.
type Entry struct {
	Rank  int    // from 0, the best
	Terms string // letters and digits, separated by spaces
}

type termSet struct {
	kind  Kind
	terms []string
}

func (s *termSet) add(field string, words ...string) {
	for _, word := range words {
		s.terms = append(s.terms, string(s.kind)+field+word)
	}
}

// addName indexes a name both whole and cut at its humps, so that GitHub is found as "github" and as "hub".
func (s *termSet) addName(field, name string) {
	name = plain.Clip(name, maxName)
	both := append(words(name, false), words(name, true)...)
	s.add(field, both...)
	s.add(fieldAny, both...)
}

func (s *termSet) addDescription(text string) {
	s.add(fieldAny, telling(words(plain.Clip(text, maxDescription), false))...)
}

func (s *termSet) addFacets(server catalog.Summary) {
	s.add(fieldFacet, "all")
	s.add(fieldFacet, Filter{Grade: cmp.Or(server.Grade, NoGrade), Auth: server.Auth.Posture}.facets()...)
	for _, source := range server.Sources {
		s.add(fieldFacet, Filter{Source: source.Kind}.facets()...)
	}
}

func (s *termSet) entry(rank int) Entry {
	slices.Sort(s.terms)
	return Entry{rank, strings.Join(slices.Compact(s.terms), " ")}
}

func (f Filter) facets() (facets []string) {
	for _, facet := range [][2]string{
		{"c", string(f.Category)}, {"r", string(f.Risk)}, {"g", string(f.Grade)}, {"p", string(f.Auth)}, {"s", string(f.Source)},
	} {
		if facet[1] != "" {
			facets = append(facets, facet[0]+key(facet[1]))
		}
	}
	return facets
}

// toolFacets is [Filter.facets] with a grade joined to a category or a risk. Each of those alone can match half of all tools, and an index reads a term's whole list.
func (f Filter) toolFacets() []string {
	facets := f.facets()
	if f.Grade == "" || f.Category == "" && f.Risk == "" {
		return facets
	}
	grade := slices.IndexFunc(facets, func(facet string) bool { return facet[0] == 'g' })
	facets[0] += facets[grade]
	return slices.Delete(facets, grade, grade+1)
}

// ServerEntry returns a server's entry.
func ServerEntry(server catalog.Summary) Entry {
	s := termSet{kind: Servers}
	title := plain.Clip(server.Name, maxName)
	s.add(fieldKey, serverKey(title), serverKey(title[strings.LastIndex(title, "/")+1:]))
	s.addName(fieldName, server.Name)
	for _, id := range idsOf(server) {
		parts := readID(id)
		s.add(fieldKey, serverKey(parts.name))
		s.add(fieldMaker, serverKey(parts.maker))
		s.addName(fieldName, parts.name)
		s.addName(fieldOwner, parts.whole)
	}
	for _, p := range server.Packages {
		s.addName(fieldOwner, p.Identifier)
	}
	s.addDescription(server.Description)
	s.addFacets(server)
	s.add(fieldFacet, Filter{Risk: server.Risk}.facets()...)
	for category, n := range server.Categories {
		if n > 0 {
			s.add(fieldFacet, Filter{Category: category}.facets()...)
		}
	}
	for facet, holds := range map[string]bool{facetAssessed: server.ToolCount > 0, facetWellKnown: wellKnown(server), facetBranded: branded(server)} {
		if holds {
			s.add(fieldFacet, facet)
		}
	}
	return s.entry(standing(server))
}

// ToolEntries returns a function that makes the entry of each of a server's tools.
func ToolEntries(server catalog.Summary) func(catalog.Assessment, catalog.Tool) Entry {
	shared := termSet{kind: Tools}
	shared.addName(fieldOwner, server.Name)
	shared.addFacets(server)
	rank, grade := standing(server), cmp.Or(server.Grade, NoGrade)
	return func(a catalog.Assessment, tool catalog.Tool) Entry {
		s := termSet{Tools, slices.Clone(shared.terms)}
		name := words(plain.Clip(tool.Name, maxName), true)
		s.add(fieldKey, key(tool.Name))
		s.add(fieldSubject, subject(name)...)
		s.addName(fieldName, tool.Name)
		s.addDescription(tool.Title + " " + tool.Description)
		s.add(fieldFacet, Filter{Category: a.Category, Risk: a.Risk}.facets()...)
		s.add(fieldFacet, Filter{Category: a.Category, Grade: grade}.toolFacets()...)
		s.add(fieldFacet, Filter{Risk: a.Risk, Grade: grade}.toolFacets()...)
		// Of names that hold the same words, the shortest is the closest match.
		length := min(len(name), 5)
		if tool.Description == "" {
			length += 2
		}
		return s.entry(rank*8 + length)
	}
}
