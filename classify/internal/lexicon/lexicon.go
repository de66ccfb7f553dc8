// Package lexicon knows words: which are verbs and what action they name, which
// topics they belong to, and what an action means given its object. The knowledge
// is in the text files beside this one, each of which describes its own format.
package lexicon

import (
	_ "embed"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

var (
	//go:embed actions.txt
	actionsFile string
	//go:embed topics.txt
	topicsFile string
	//go:embed translations.txt
	translationsFile string
)

// An Action is a family of verbs, named as in actions.txt.
type Action string

// A Strength says how surely a word is a verb.
type Strength int8

// The strengths.
const (
	Weak  Strength = 1 + iota // as often a noun: "order"
	Usual                     // "update"
	Firm                      // nearly always a verb: "delete"
)

// A Role is the part that a small word plays in a sentence.
type Role int8

// The roles.
const (
	Determiner Role = 1 + iota
	Preposition
	Conjunction
	Negation
)

var roles = map[Role]string{
	Determiner:  "a an the this that these those its their your each every all one some",
	Preposition: "to for from in on of by with at into as via using about within across against through between over if when which where whose after before based",
	Conjunction: "and or then also",
	Negation:    "not no never without cannot nor neither doesn don won instead",
}

// An Entry is what is known about a word.
type Entry struct {
	Stem     string // of the English word, if this is a translation
	Action   Action // empty unless it is a verb
	Strength Strength
	Gerund   bool // a noun made from the verb, such as its -ing form
	Foreign  bool
	Topics   Topics
	Role     Role

	next map[string]*Entry // two-word terms that start with this word
}

// unknown is the entry of every word that has none.
var unknown = &Entry{}

type dictionary struct {
	words    map[string]*Entry // by stem
	prefixes map[string]*Entry // of words in inflected languages
	unspaced map[string]*Entry // words of scripts that use no spaces; nil for a mere start of one
}

var words = sync.OnceValue(load)

func load() *dictionary {
	d := &dictionary{words: make(map[string]*Entry, 4000), prefixes: map[string]*Entry{}, unspaced: make(map[string]*Entry, 1500)}
	for role, list := range roles {
		for word := range strings.FieldsSeq(list) {
			d.entry(word).Role = role
		}
	}
	var current string
	var topic Topics
	for name, word := range sections(topicsFile) {
		if name != current {
			current, topic = name, topicNamed(name)
		}
		d.entry(word).Topics |= topic
	}
	d.addActions()
	d.addTranslations()
	return d
}

// entry returns the entry of a word or a two-word term, adding it if need be.
// A term can also be written as one word.
func (d *dictionary) entry(word string) *Entry {
	first, second, isTerm := strings.Cut(word, "-")
	key := stem(first + second)
	e := d.words[key]
	if e == nil {
		e = &Entry{Stem: key}
		d.words[key] = e
	}
	if isTerm {
		start := d.entry(first)
		if start.next == nil {
			start.next = map[string]*Entry{}
		}
		start.next[stem(second)] = e
	}
	return e
}

func (d *dictionary) addActions() {
	for name, marked := range sections(actionsFile) {
		word := strings.TrimRight(marked, "!?")
		e := d.entry(word)
		e.Action, e.Strength = Action(name), Usual
		switch marked[len(word):] {
		case "!":
			e.Strength = Firm
		case "?":
			e.Strength = Weak
			continue
		}
		for _, gerund := range derivatives(word) {
			if d.words[gerund] == nil {
				d.words[gerund] = &Entry{Stem: gerund, Action: e.Action, Strength: Weak, Gerund: true}
			}
		}
	}
}

// derivatives guesses at the nouns made from a verb: "deleting", "deletion", "dropping", "deployer".
func derivatives(verb string) []string {
	root, last := strings.TrimSuffix(verb, "e"), verb[len(verb)-1:]
	switch {
	case strings.Contains(verb, "-"):
		return nil
	case strings.HasSuffix(verb, "te"):
		return []string{root + "ing", root + "ion", root + "or"}
	case strings.Contains("bgnpt", last) && strings.Contains("aeiou", verb[len(verb)-2:len(verb)-1]):
		return []string{root + "ing", verb + last + "ing", verb + last + "er"}
	case len(verb) > 4:
		return []string{root + "ing", root + "er"}
	}
	return []string{root + "ing"}
}

// addTranslations leaves a word that is also English as it is.
func (d *dictionary) addTranslations() {
	for line := range lines(translationsFile) {
		english, list, _ := strings.Cut(line, ":")
		e := *d.entry(english)
		e.Foreign, e.next = true, nil
		for word := range strings.FieldsSeq(list) {
			if prefix, ok := strings.CutSuffix(word, "*"); ok {
				d.prefixes[prefix] = &e
			} else if first, _ := utf8.DecodeRuneInString(word); isUnspaced(first) {
				d.addUnspaced(word, &e)
			} else if d.words[stem(word)] == nil {
				d.words[stem(word)] = &e
			}
		}
	}
}

func (d *dictionary) addUnspaced(word string, e *Entry) {
	for i := range word {
		if _, known := d.unspaced[word[:i]]; !known {
			d.unspaced[word[:i]] = nil
		}
	}
	d.unspaced[word] = e
}

// Topics is a set of the topics of topics.txt.
type Topics uint64

var topicNames = sync.OnceValue(func() (names []string) {
	for line := range lines(topicsFile) {
		if line[0] == '[' {
			names = append(names, strings.Trim(line, "[]"))
		}
	}
	return names
})

// Topic returns the set of the named topics. It panics if one does not exist.
func Topic(names ...string) (set Topics) {
	for _, name := range names {
		set |= topicNamed(name)
	}
	return set
}

func topicNamed(name string) Topics {
	i := slices.Index(topicNames(), name)
	if i < 0 {
		panic("lexicon: no topic is named " + name)
	}
	return 1 << i
}

// Names yields the name of each topic in the set.
func (t Topics) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := uint64(t); rest != 0; rest &= rest - 1 {
			if !yield(topicNames()[bits.TrailingZeros64(rest)]) {
				return
			}
		}
	}
}

// lines yields a file's lines, without blank ones and comments.
func lines(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(file) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// sections yields each word of a file with the [name] that it stands under.
func sections(file string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var name string
		for line := range lines(file) {
			if line[0] == '[' {
				name = strings.Trim(line, "[]")
				continue
			}
			for word := range strings.FieldsSeq(line) {
				if !yield(name, word) {
					return
				}
			}
		}
	}
}
