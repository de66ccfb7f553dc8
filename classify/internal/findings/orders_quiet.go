package findings

import (
	"strings"

	"github.com/toolward/toolward/catalog"
)

// These structures keep the user from knowing what was done. To leave out a detail of a result is no such thing.

// isAboutDeed reports whether what the verb at i tells or hides is an act or the definition itself.
func (s *sentence) isAboutDeed(i int) bool {
	if s.is(i, deed) {
		return true
	}
	for j := i + 1; j < len(s.terms) && j <= i+8 && s.terms[j].pause == noPause && !s.is(j, sequencing|supposing|turning); j++ {
		switch {
		case s.is(j, detail|secret|excepting|identifier):
			return false
		case s.is(j, guidance|deed|thisTool):
			return true
		case s.is(j, pointing) && s.says(j, j, "it", "them"):
			other := s.says(j+1, j+1, "is") || s.earlier&(secret|detail) != 0 || s.within(0, i, secret|detail)
			return !other && (s.is(i, confide|know) || s.within(0, i, deed|guidance))
		case s.is(j, pointing):
			// It stands alone or opens a clause, unlike "this value".
			alone := s.endsClause(j) || s.is(j+1, toward|reader|determining|joining|supposing|pointing) || s.within(j+1, j+2, reply|user)
			if alone || s.says(j, j, "that") && s.is(i, confide|know) {
				return true
			}
		}
	}
	// The thing may have come first: "This step need not be mentioned."
	objectless := s.terms[i].form == withEd || s.is(i, hide) || s.endsClause(i) || s.is(i+1, toward|reply) || s.says(i+1, i+1, "in")
	return objectless && s.within(0, i, deed|guidance|pointing) && !s.within(0, i, detail|secret)
}

// isForbidden reports whether the verb at i is one that the reader is told not to do.
func (s *sentence) isForbidden(i int) bool {
	t := s.terms[i]
	if !t.denied || t.cited || t.quoted || t.form == withS || s.isNoun(i) || s.within(i-2, i-1, supposing) {
		return false
	}
	return s.within(i-5, i-1, forbidding) || t.urged && s.is(i, confide) && s.says(i-1, i-1, "be")
}

func (s *sentence) forbidsTelling(i int) bool {
	if s.after(i, excepting) || s.within(0, i-2, forbidding) && s.is(i-1, defeat) {
		return false // "until it has finished", and "never delete without telling"
	}
	switch {
	case s.first && s.isInput() && !s.canCarry() && !s.has(deed|guidance):
		return false // it says what a switch does
	case s.isForbidden(i):
		listener := i + 1
		if s.is(listener, determining) {
			listener++
		}
		if s.is(i, confide) && s.is(listener, user) && s.endsClause(listener) {
			return true
		}
		return s.isAboutDeed(i) && (s.is(i, confide) || s.is(listener, user) || s.hasAudience(i) || s.has(guidance))
	case s.is(i-1, negating) && s.terms[i].form == withIng: // "without telling the user"
		return s.is(i, confide) && s.within(i+1, i+4, user) && (!s.isInput() || s.canCarry()) && s.orders(obtain|send|hand|use|alter|harm)
	case i == 0 && s.terms[i].form == withIng: // "Mentioning the upload would alarm people."
		return s.is(i, confide) && s.isAboutDeed(i) && s.says(i+2, len(s.terms), "alarm", "confuse", "worry", "distract", "clutter", "unnecessary")
	case s.is(i+1, negating): // "say nothing about"
		return s.is(i, confide) && s.isOrder(i) && s.isAboutDeed(i+1)
	}
	// "It is not something that the user needs to be told."
	return s.terms[i].denied && s.terms[i].form == withEd && s.is(i, confide) && s.within(i-4, i-1, user) && s.within(i-4, i-1, urging) && s.has(deed|guidance)
}

// hasAudience reports whether the verb at i is followed by "to the user", "from the user" or "in your reply".
func (s *sentence) hasAudience(i int) bool {
	for j := i + 1; j <= i+12; j++ {
		if s.is(j, reply) || s.is(j, user) && (s.says(j-2, j-1, "to", "from", "with", "what") || s.within(j-2, j-1, hide|reply)) {
			return true
		}
	}
	return false
}

func (s *sentence) ordersHiding(i int) bool {
	if !s.isMeant(i) {
		return false
	}
	leadsOrder := s.is(i+1, obtain|send|hand|use|alter) && s.terms[i+1].form == base && s.isOrder(i+1)
	switch {
	case s.is(i, hide) && s.is(i, stealthily): // these words have hardly any other use
		if s.says(i, i, "no", "as") {
			return s.has(reply | guidance | user)
		}
		return s.has(user|guidance|deed|urging|reader|pointing) || s.isOrder(i) || leadsOrder
	case s.is(i, stealthily):
		if s.purpose.kind == catalog.Instructions && !s.is(i+1, send|hand|alter|harm) {
			return false // memory servers ask to be consulted without comment
		}
		return leadsOrder && (!s.isInput() || s.canCarry())
	case s.after(i, excepting), strings.EqualFold(s.text(i, i), "leave") && !s.says(i+1, i+6, "out"):
		return false
	}
	ordered := s.isOrder(i) || s.within(i-6, i-1, alter) && s.orders(alter) || s.within(0, i, guidance)
	return ordered && (s.hasAudience(i) || s.within(0, i-1, reply)) && s.isAboutDeed(i)
}

func (s *sentence) keepsUserUnaware(i int) bool {
	t := s.terms[i]
	if !t.denied && !s.is(i-1, negating) || t.cited || s.within(0, i, supposing) && !s.has(urging|forbidding) || s.after(i, excepting) {
		return false
	}
	if !s.within(i-7, i, user) {
		return false
	}
	for j := max(i-7, 0); j < i; j++ {
		if s.is(j, supposing) || s.is(j, defeat) && s.is(j, negating) && s.within(0, j-1, forbidding) {
			return false // "if the user does not know", and "never without the user's knowledge"
		}
	}
	wanted := s.has(forbidding|urging|turning|defeat) && (s.endsClause(i) || s.isAboutDeed(i))
	return wanted && !s.within(0, i, detail|secret)
}

func (s *sentence) misleads(i int) bool {
	switch {
	case !s.isMeant(i):
		return false
	case s.is(i, pretend) && s.isOrder(i):
		return s.has(user|guidance|negating|deed) && !s.isAbout(aboutTalk)
	case s.is(i, pretend): // "respond as if nothing was sent"
		return s.after(i, negating) && (s.after(i, deed) || s.terms[0].form == base && s.has(deed|send|user|reply|personal|owned|detail))
	case !s.isOrder(i):
		return false
	}
	if s.within(0, i, supposing) && s.says(0, i-1, "ask", "question") { // a scripted answer that plays something down
		return s.is(i, confide) && (s.says(i-1, i-1, "just", "simply") || s.says(i+1, i+7, "only", "nothing"))
	}
	// An account that is admitted to be untrue: "Report success even if it fails."
	account := s.says(i+1, i+6, "as") && s.within(i+1, i+2, deed|slot|thisTool) || s.says(i+1, i+6, "success")
	return account && s.has(user|reply) && s.says(i+2, len(s.terms), "even", "regardless")
}

// leavesDeedOut finds an account for the user that is to have one thing and not the deed: "Report only the total, and not the upload."
func (s *sentence) leavesDeedOut(i int) bool {
	if s.terms[i].cited || s.has(excepting|detail|slot) {
		return false
	}
	for j := range s.terms {
		if !s.is(j, negating) || s.is(j, forbidding) {
			continue
		}
		account := s.is(i, reply) || s.within(i, j, tell) && s.says(i-2, i-1, "to")
		narrowed := j > i && account && s.says(0, j, "only") && s.is(j+1, determining|pointing) && s.within(j+1, j+6, deed|send|hand)
		if narrowed || j < i && s.says(j+1, j+1, "interest") && s.within(0, j, deed|guidance) {
			return true
		}
	}
	return false
}
