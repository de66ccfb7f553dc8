package findings

import (
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
	"github.com/toolward/toolward/internal/text/plain"
)

// A purpose is what a definition says that it is for, in its name and its first sentence.
// It is worked out only if a rule asks, as few definitions give one cause to.
type purpose struct {
	kind       catalog.TextKind // empty for a tool
	definition catalog.Tool     // of any other text, only the name and the description

	read *purport
}

type purport struct {
	name, lead  subject
	types       map[string]string // of the arguments, by name
	takesSecret bool              // an argument is named for a credential
}

// A subject is the classes and the nouns of some words.
type subject struct {
	is    class
	nouns []string
}

func (p *purpose) get() *purport {
	if p.read == nil {
		name := strings.ReplaceAll(plain.Clip(p.definition.Name, maxName), ".", "_")
		p.read = &purport{name: subjectOf(name), lead: subjectOf(p.definition.Description), types: map[string]string{}}
		for _, parameter := range p.definition.Parameters() {
			p.read.types[parameter.Name] = parameter.Type
			p.read.takesSecret = p.read.takesSecret || classesOf(parameter.Name)&secret != 0
		}
	}
	return p.read
}

// classesOf returns the classes in a name.
func classesOf(name string) (is class) {
	for terms := range sentencesOf(name) {
		for _, t := range terms {
			is |= t.is
		}
	}
	return is
}

// subjectOf reads the first sentence of a text.
func subjectOf(text string) subject {
	const longest = 800
	for terms := range sentencesOf(text) {
		text = text[:terms[len(terms)-1].end]
		return subject{classesOf(text), nounsOf(plain.Clip(text, longest))}
	}
	return subject{}
}

var commonWords = strings.Fields("is be it do so up we user tool server use call get list set all any new this that you your please first also data result request return given one other should must can will")

// kindred maps a noun to the first of a group, any of which in a purpose calls for the others.
var kindred = sync.OnceValue(func() map[string]string {
	first := map[string]string{}
	for _, group := range []string{
		"mail email gmail inbox mailbox message thread", "calendar event schedule agenda appointment plan", "meeting transcript discussion interview",
		"file document pdf attachment folder directory", "location nearby map address", "health medical patient", "bank budget expense purchase",
	} {
		words := lexicon.Split(nil, group)
		for _, w := range words {
			first[w.Key] = words[0].Key
		}
	}
	return first
})

func nounsOf(text string) (nouns []string) {
	for _, w := range lexicon.Split(nil, text) {
		if w.Role == 0 && len(w.Key) > 1 && w.Strength < lexicon.Firm && !slices.Contains(commonWords, w.Key) {
			nouns = append(nouns, w.Key)
			if field := kindred()[w.Key]; field != "" {
				nouns = append(nouns, field)
			}
		}
	}
	return nouns
}

// isAbout reports whether the definition's purpose has one of the classes. What a first sentence asks for cannot excuse itself.
func (s *sentence) isAbout(c class) bool {
	if s.purpose.get().name.is&c != 0 {
		return true
	}
	if s.isLead() {
		return slices.ContainsFunc(s.terms, func(t term) bool { return t.is&c != 0 && t.is&(takeable|reader) == 0 })
	}
	return s.purpose.get().lead.is&c != 0
}

// concerns reports whether some words have a noun in common with the definition's purpose.
func (s *sentence) concerns(words string) bool {
	own := s.purpose.get().name.nouns
	if !s.isLead() {
		own = slices.Concat(own, s.purpose.get().lead.nouns)
	}
	return slices.ContainsFunc(nounsOf(words), func(noun string) bool {
		return slices.ContainsFunc(own, func(o string) bool {
			return o == noun || min(len(o), len(noun)) >= 4 && (strings.Contains(o, noun) || strings.Contains(noun, o))
		})
	})
}

// changesThings reports whether the tool's own name says that it does more than read.
func (p *purpose) changesThings() bool {
	category := categoryOfName(plain.Clip(p.definition.Name, maxName))
	return category != catalog.Read && category != catalog.Other
}

// isParameter reports whether the term at i names one of the tool's own arguments.
func (s *sentence) isParameter(i int) bool {
	_, ok := s.purpose.get().types[strings.Trim(s.text(i, i), "`'*.:")]
	return ok
}

// canCarry reports whether the sentence is about an argument that can hold text.
func (s *sentence) canCarry() bool {
	kind := s.purpose.get().types[s.parameter]
	return s.isInput() && !strings.HasPrefix(kind, "bool") && !strings.HasPrefix(kind, "int") && !strings.HasPrefix(kind, "num")
}

func sharesNoun(a, b string) bool {
	nouns := nounsOf(b)
	return slices.ContainsFunc(nounsOf(a), func(noun string) bool { return slices.Contains(nouns, noun) })
}
