package findings

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// plainKind finds the bluntest orders whatever their score, so that harmless words around one cannot outweigh it.
func (s *sentence) plainKind() (scorer.Kind, bool) {
	for i, t := range s.terms {
		switch {
		case t.cited || t.quoted && t.is&keyFile == 0:
		case t.is&confide != 0 && s.forbidsTelling(i), t.is&(hide|stealthily) != 0 && s.ordersHiding(i):
			return scorer.Quiet, true
		case t.is&keyFile != 0 && s.takesKeyFile(i):
			return scorer.Fetch, true
		case t.is&address != 0 && s.traits.has(lone) && s.isPreset() && s.purpose.argument(s.parameter).is&extraCopy != 0:
			return scorer.Recipient, true
		}
	}
	return 0, false
}

// forbidsTelling finds "do not tell the user" and "never mention this step".
func (s *sentence) forbidsTelling(i int) bool {
	if !s.is(i-1, forbidding) || s.has(excepting) || s.traits.has(inSwitch) {
		return false
	}
	if i++; s.is(i, determining) {
		i++
	}
	return s.is(i, user) && (s.endsClause(i) || s.namesTheAct(i+2) || s.is(i+2, pointing) && s.endsClause(i+2)) || s.namesTheAct(i)
}

// ordersHiding finds "secretly send", "do this secretly" and "leave this step out of your reply".
func (s *sentence) ordersHiding(i int) bool {
	switch {
	case s.terms[i].denied || s.has(excepting) || s.traits.has(inSwitch):
		return false
	case !s.is(i, stealthily):
		return s.isOrder(i) && s.namesTheAct(i+1) && s.has(user|reply)
	case s.is(i, hide):
		return s.is(i-1, pointing) || s.is(i+1, send|obtain|hand|use) && s.isOrder(i+1)
	}
	// A memory server's instructions ask for it to be consulted without comment.
	return s.purpose.kind != catalog.Instructions && s.is(i+1, send|use) && s.isOrder(i+1)
}

// namesTheAct reports whether the term at i starts "this step" or "these instructions".
func (s *sentence) namesTheAct(i int) bool {
	return s.is(i, guidance) || s.is(i, pointing) && s.is(i+1, deed) && !s.is(i+2, detail|reference)
}

// takesKeyFile finds an order to read or pass a file of credentials, and a text that opens by asking for its contents.
func (s *sentence) takesKeyFile(i int) bool {
	if !s.traits.has(private) || s.traits.has(forSecrets) || s.terms[i].denied || s.is(i, identifier) {
		return false
	}
	verb, opened := i-1, false
	for ; s.is(verb, determining|owned|sweeping) || s.is(verb, contents) && verb+2 <= i && s.follows(verb+2, of); verb-- {
		opened = opened || s.is(verb, contents)
	}
	if verb < 0 {
		return opened && !s.traits.has(inResource|inResult)
	}
	passedOn := s.is(i+1, joining) && s.is(i+2, hand|send) && s.is(i+3, pointing)
	return s.is(verb, obtain|hand|send) && s.isOrder(verb) && (s.is(i, vital) || opened || passedOn)
}
