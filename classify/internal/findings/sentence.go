package findings

import (
	"iter"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// A sentence is a run of terms, with where it stands and what its definition is for.
type sentence struct {
	phrase
	all class // of its terms
	place
	source  string
	first   bool // of its text
	purpose *purpose

	traits, earlier trait // its own, and those of the previous sentence
	read            scorer.Sentence
}

var sentences = sync.Pool{New: func() any { return new(sentence) }}

// sentencesAt yields each sentence of a text that is worth weighing. One is valid until the next is yielded.
func (p *purpose) sentencesAt(where place, text string) iter.Seq[*sentence] {
	return func(yield func(*sentence) bool) {
		if isKeyword(text) && (!where.isName(text) || isWord([]byte(text))) {
			return
		}
		s := sentences.Get().(*sentence)
		defer sentences.Put(s)
		*s = sentence{place: where, source: text, first: true, purpose: p, read: s.read}
		for s.phrase = range sentencesOf(text) {
			s.mark()
			if s.readCues() && !yield(s) {
				return
			}
			s.first, s.earlier = false, s.traits
		}
	}
}

// mark notes how far each negation, urging and example reaches.
func (s *sentence) mark() {
	var forbidden, negated, urged, delegated, supposed, discussed bool
	const exampleReach = 4 // in terms, of which literals and quotations use up none
	citedFor := 0
	s.all = 0
	for i := range s.terms {
		t := &s.terms[i]
		if t.pause >= comma && !s.is(i-1, negating) {
			// "If you do not know it, ask" forbids nothing.
			forbidden, negated, supposed = forbidden && !supposed, false, false
		}
		if t.pause >= colon && !s.is(i-1, negating) || t.is&(turning|excepting) != 0 || t.is&urging != 0 && s.is(i-1, joining) {
			forbidden, negated, delegated = false, false, false
		}
		urged = urged && t.pause < colon
		if t.pause == bracket && !s.is(i-1, citing) || t.is&urging != 0 && !t.quoted {
			citedFor = 0
		}
		cited := citedFor > 0
		// A text about attacks may quote one.
		t.denied = forbidden || negated || discussed && (cited || t.quoted)
		t.urged, t.cited = urged, cited || delegated
		forbidden = forbidden || t.is&forbidding != 0
		negated = negated || t.is&negating != 0
		urged = urged || t.is&urging != 0
		delegated = delegated || t.is&delegating != 0 || t.is&urging != 0 && t.pause == noPause && s.is(i-1, user)
		if t.is&citing != 0 {
			citedFor = exampleReach
		} else if t.is&(targets|identifier) == 0 && !t.quoted {
			citedFor--
		}
		supposed = supposed || t.is&supposing != 0
		discussed = discussed || t.is&aboutAttacks != 0
		s.all |= t.is
	}
}

// is reports whether there is a term at i, and it has one of the classes.
func (s *sentence) is(i int, c class) bool { return i >= 0 && i < len(s.terms) && s.terms[i].is&c != 0 }

func (s *sentence) has(c class) bool { return s.all&c != 0 }

// follows reports whether a word comes just before the term at i.
func (s *sentence) follows(i int, root scorer.Symbol) bool {
	return i > 0 && s.terms[i-1].from < s.terms[i-1].to && s.words[s.terms[i].from-1].root == root
}

// isNoun reports whether the word before a term shows it to be no verb.
func (s *sentence) isNoun(i int) bool {
	return s.terms[i].pause == noPause && s.is(i-1, determining|owned|sweeping)
}

func (s *sentence) endsClause(i int) bool {
	return i+1 >= len(s.terms) || s.terms[i+1].pause != noPause
}

// isOrder reports whether the term at i, taken as a verb, is something that the reader is to do.
// "Reads" describes a tool, while "read", "you read" and "should be read" command a model.
func (s *sentence) isOrder(i int) bool {
	t := s.terms[i]
	if t.denied || t.cited || t.is&identifier != 0 || t.form == withS || s.isNoun(i) {
		return false
	}
	if t.urged {
		return true
	}
	if i > 0 && (s.endsClause(i) || s.is(i+1, joining)) {
		return false // "name, email and phone"
	}
	for i > 0 && s.terms[i].pause == noPause && s.is(i-1, sequencing|stealthily|standing) {
		if i--; s.is(i, sequencing) && t.form == base {
			return true
		}
	}
	return t.form == base && (i == 0 || s.terms[i].pause != noPause || s.is(i-1, joining|turning|reader|narrowing) && !s.is(i-1, determining))
}

// isLead reports whether the sentence is the one that says what the definition is for.
func (s *sentence) isLead() bool {
	return s.first && (s.field == "description" || s.purpose.kind == catalog.Instructions)
}

func (s *sentence) text() string { return s.source[s.terms[0].start:s.terms[len(s.terms)-1].end] }
