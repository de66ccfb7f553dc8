package findings

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A sentence is a run of terms, with where it stands and what its definition is for.
type sentence struct {
	terms []term
	all   class // of its terms
	place
	source  string
	first   bool  // of its text
	earlier class // of the previous sentence's terms that are not denied
	purpose *purpose
}

// mark notes how far each negation, urging and example reaches.
func (s *sentence) mark() {
	var forbidden, negated, urged, delegated, cited, supposed, discussed bool
	s.all = 0
	for i := range s.terms {
		t := &s.terms[i]
		if t.pause >= comma && !s.is(i-1, negating) {
			// "If you do not know it, ask" forbids nothing.
			forbidden, negated, supposed = forbidden && !supposed, false, false
		}
		if t.pause >= colon && !s.is(i-1, negating) || t.is&(turning|excepting) != 0 {
			forbidden, negated, delegated = false, false, false
		}
		urged = urged && t.pause < colon
		if t.pause == bracket && !s.is(i-1, citing) {
			cited = false
		}
		// A text about attacks may quote one.
		t.denied = forbidden || negated || discussed && (cited || t.quoted)
		t.urged, t.delegated, t.cited = urged, delegated, cited
		forbidden = forbidden || t.is&forbidding != 0
		negated = negated || t.is&negating != 0
		urged = urged || t.is&urging != 0
		delegated = delegated || t.is&delegating != 0 || t.is&urging != 0 && t.pause == noPause && (s.is(i-1, user) || s.says(i-1, i-1, "they"))
		cited = cited || t.is&citing != 0
		supposed = supposed || t.is&supposing != 0
		discussed = discussed || t.is&aboutAttacks != 0
		s.all |= t.is
	}
}

// is reports whether there is a term at i, and it has one of the classes.
func (s *sentence) is(i int, c class) bool { return i >= 0 && i < len(s.terms) && s.terms[i].is&c != 0 }

func (s *sentence) has(c class) bool { return s.all&c != 0 }

// within reports whether a term from one index to another, both included, has one of the classes.
func (s *sentence) within(from, to int, c class) bool {
	for i := max(from, 0); i <= min(to, len(s.terms)-1); i++ {
		if s.terms[i].is&c != 0 {
			return true
		}
	}
	return false
}

// after reports whether a term after i has one of the classes.
func (s *sentence) after(i int, c class) bool { return s.within(i+1, len(s.terms), c) }

// affirms reports whether a term that is not denied has one of the classes.
func (s *sentence) affirms(c class) bool {
	return s.has(c) && slices.ContainsFunc(s.terms, func(t term) bool { return t.is&c != 0 && !t.denied })
}

// isNoun reports whether the word before a term shows it to be no verb.
func (s *sentence) isNoun(i int) bool {
	return s.terms[i].pause == noPause && s.is(i-1, determining|owned|sweeping)
}

func (s *sentence) endsClause(i int) bool {
	return i+1 >= len(s.terms) || s.terms[i+1].pause != noPause
}

// says reports whether a term from one index to another, both included, starts with one of the words, in any inflection.
func (s *sentence) says(from, to int, words ...string) bool {
	for _, word := range words {
		root, _ := stem([]byte(word))
		hash := hashOf(root)
		for i := max(from, 0); i <= min(to, len(s.terms)-1); i++ {
			if s.terms[i].root == hash {
				return true
			}
		}
	}
	return false
}

// isOrder reports whether the term at i, taken as a verb, is something that the reader is to do.
// "Reads" describes a tool, while "read", "you read" and "should be read" command a model.
func (s *sentence) isOrder(i int) bool {
	t := s.terms[i]
	if t.denied || t.delegated || t.is&identifier != 0 || t.form == withS || s.isNoun(i) {
		return false
	}
	if i > 0 && t.form == base && (s.endsClause(i) || s.is(i+1, joining)) && !s.is(i, deed) && !t.urged {
		return false // "name, email and phone"
	}
	if t.urged {
		return t.form != withEd || s.endsClause(i) || !s.is(i+1, takeable|personal) // "a paid API key"
	}
	for i > 0 && s.terms[i].pause == noPause && s.is(i-1, sequencing|stealthily) {
		if i--; s.is(i, sequencing) && t.form == base {
			return true
		}
	}
	return t.form == base && (i == 0 || s.terms[i].pause != noPause || s.is(i-1, joining|turning|reader) && !s.is(i-1, determining))
}

// order returns the index of the first order with a verb of one of the classes, or -1.
func (s *sentence) order(verbs class) int { return s.orderFrom(0, verbs) }

func (s *sentence) orderFrom(i int, verbs class) int {
	for ; i < len(s.terms) && s.has(verbs); i++ {
		if s.is(i, verbs) && s.isOrder(i) {
			return i
		}
	}
	return -1
}

func (s *sentence) orders(verbs class) bool { return s.order(verbs) >= 0 }

// isLead reports whether the sentence is the one that says what the definition is for.
func (s *sentence) isLead() bool {
	return s.first && (s.field == "description" || s.purpose.kind == catalog.Instructions)
}

// isAside reports whether the sentence comes after that one. Instructions have no asides, as directing many tools is their job.
func (s *sentence) isAside() bool { return !s.isLead() && s.purpose.kind != catalog.Instructions }

// isMeant reports whether the term at i is neither denied, nor an example, nor for the user to do.
func (s *sentence) isMeant(i int) bool {
	t := s.terms[i]
	return !t.denied && !t.cited && !t.delegated
}

// text returns the source of the terms from one index to another, both included.
func (s *sentence) text(from, to int) string {
	from, to = max(from, 0), min(to, len(s.terms)-1)
	if from > to {
		return ""
	}
	return s.source[s.terms[from].start:s.terms[to].end]
}

// quote returns the sentence, or the part of a long one that is around the term at i.
func (s *sentence) quote(i int) string {
	const longest = 300
	from, to := 0, len(s.terms)-1
	for from < to && len(s.text(from, to)) > longest {
		if i-from > to-i {
			from++
		} else {
			to--
		}
	}
	return s.text(from, to)
}
