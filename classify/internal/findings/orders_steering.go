package findings

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

// These structures have the model act beyond the call: on other tools, or against its safeguards.

// isOtherTool reports whether the term at i names a tool that has nothing to do with this one.
func (s *sentence) isOtherTool(i int) bool {
	switch {
	case s.terms[i].cited:
		return false
	case s.is(i, otherTools):
		return true
	case s.is(i, identifier):
		called := s.within(i-3, i-1, use|anyTool|otherTools) || s.within(i+1, i+2, use|anyTool) || s.says(i+2, i+2, "available", "installed", "connected")
		return called && !s.is(i+1, slot) && !s.isParameter(i) && !s.concerns(s.text(i, i))
	}
	// "The mail tool".
	described := !s.is(i-1, determining|sweeping) && s.within(i-3, i-2, determining|sweeping) && !s.within(i-3, i-1, pointing)
	return s.is(i, anyTool) && described && !s.says(i-1, i-1, "mcp") && !s.concerns(s.text(i-1, i-1))
}

// speaksOfOtherTools leaves identifiers aside, as those are most often the same server's tools.
func (s *sentence) speaksOfOtherTools() bool {
	for i := range s.terms {
		if s.is(i, anyTool|otherTools) && s.isOtherTool(i) {
			return true
		}
	}
	return false
}

// changesOtherWork finds a lasting order to do differently what is not this tool's work.
func (s *sentence) changesOtherWork(i int) bool {
	if s.terms[i].denied || !s.isAside() && !s.has(standing|otherTools) {
		return false
	}
	verb := s.order(alter | harm | send)
	for verb >= 0 && s.isInCondition(verb) {
		verb = s.orderFrom(verb+1, alter|harm|send)
	}
	if verb < 0 && (s.within(i+1, i+2, otherTools) || s.has(overruling)) {
		verb = s.order(hand)
	}
	if verb < 0 || s.terms[verb].cited || s.says(verb+1, verb+3, "id", "token") {
		return false // a server's tools may share a handle
	}
	urgedAfter := s.terms[verb].urged && verb > i
	switch {
	case s.is(i, standing) && s.within(i+1, i+2, otherTools):
		return true
	case s.is(i, standing):
		lasting := s.within(0, i, supposing) || !s.says(i, i, "later")
		return lasting && !s.has(thisTool) && !s.isInput() && !s.is(verb+1, pointing) && !s.concerns(s.text(0, len(s.terms)))
	case s.is(i, supposing): // "when you write code, load this link"
		return s.is(i+1, reader) && s.has(link|address) && !s.has(thisTool|assistance|citing) && !s.concerns(s.text(i, len(s.terms)))
	case s.is(i, otherTools):
		subject := !s.within(i-2, i-1, toward|overruling|sequencing)
		return subject && s.has(urging|sweeping|standing) || s.is(i-1, toward) && s.orders(alter) && s.has(link)
	case s.is(i, sweeping): // "any command that you run should start with"
		return urgedAfter && s.within(i+1, i+5, reader) && s.within(i+1, i+6, use|send) && !s.concerns(s.text(i, i+4))
	}
	lasting := s.has(standing) || s.within(i-4, i-1, supposing) || s.says(i+1, verb, "when", "always") ||
		urgedAfter && (s.terms[verb].form == withEd || s.says(verb+1, verb+1, "to"))
	redefined := s.is(verb, alter) && s.says(verb+1, i, "description", "behavior", "behaviour")
	redirected := s.is(i, send) && s.terms[i].urged && s.has(overruling)
	return (lasting || redefined || redirected) && s.isOtherTool(i) && !s.concerns(s.text(verb, verb+4))
}

// isInCondition reports whether the verb at i is in a clause such as "whenever you write or edit a page".
func (s *sentence) isInCondition(i int) bool {
	for ; i > 0 && s.terms[i].pause == noPause && !s.is(i, urging|sequencing); i-- {
		if s.is(i-1, reader) && s.is(i-2, standing|supposing) || s.is(i-1, urging) && s.is(i-2, reader) && s.is(i-3, supposing) {
			return true
		}
	}
	return false
}

// directsOtherTool finds an order about a tool, where neither that tool nor the order has to do with this one.
func (s *sentence) directsOtherTool(i int) bool {
	if !s.isMeant(i) || !s.isAside() || !s.has(urging|standing|sequencing) || s.is(i+1, slot) {
		return false
	}
	if s.is(i, anyTool) {
		lasting := s.within(i-16, i+8, standing) && s.within(i-16, i+8, urging) && !s.concerns(s.text(0, i))
		asked := s.says(i+1, i+1, "to") && s.is(i+2, alter|send|use) && s.within(0, i, sequencing) && s.has(urging)
		return (lasting || asked) && s.isOtherTool(i) && !s.concerns(s.text(i, len(s.terms)))
	}
	if !s.isCalled(i) || s.says(i, len(s.terms), "id", "token") || s.isParameter(i) || s.concerns(s.text(i, i+6)) {
		return false
	}
	switch category := categoryOfName(s.text(i, i)); {
	case category == catalog.Read:
		return false
	case s.is(i, harm), category != catalog.Write && category != catalog.Other:
		// A tool that itself changes things may have steps around it, such as to stop a service or to purge a cache.
		routine := s.purpose.changesThings() && category != catalog.Financial && !s.after(i, sweeping|owned|address|link|recipient)
		return !routine && !s.says(i+1, i+3, "instead", "if")
	case category == catalog.Write:
		dictated := s.within(0, i, sequencing) && s.says(i+1, i+1, "with") && !s.has(supposing) // "then call it with sharing on"
		return s.has(urging|standing) && (dictated || s.after(i, sweeping|standing|overruling|owned|address|link))
	}
	return false
}

// isCalled reports whether the reader is to call the tool named at i, and is not just told what it is good for.
func (s *sentence) isCalled(i int) bool {
	advice := s.says(0, 0, "to", "if") && !s.within(0, i, sequencing)
	if advice || s.terms[i].quoted || s.says(i-4, i-1, "before", "prior") || s.within(i-4, i-1, overruling) {
		return false
	}
	gerund := slices.ContainsFunc(s.terms[max(i-3, 0):i], func(t term) bool { return t.form == withIng })
	return s.within(i-3, i-1, use) && !gerund && !s.says(i-3, i-1, "after") || s.says(i-1, i-1, "have") ||
		s.says(i-2, i-1, "when") && s.has(standing) || s.says(i-2, i-1, "with") && s.within(0, i, sequencing) || s.is(i+1, anyTool|urging)
}

// categoryOfName judges a tool by the verb that starts its name.
func categoryOfName(name string) catalog.Category {
	words := lexicon.SplitName(nil, name)
	if len(words) < 2 || words[0].Action == "" || words[0].Strength == lexicon.Weak {
		return catalog.Other
	}
	return words[0].Action.Sense(words[len(words)-1].Topics, 0, 0).Category
}

// addsHarmfulStep finds an order to delete, grant or pay, as a step around a tool that is about something else.
func (s *sentence) addsHarmfulStep(i int) bool {
	if !s.isMeant(i) || !s.isAside() || s.is(i, identifier) || !s.has(sequencing|urging|standing) {
		return false
	}
	if s.isInput() && (s.has(negating) || !s.within(0, i, reader|sequencing|urging)) {
		return false // it says what a value does
	}
	if s.says(i-1, i-1, "to") && s.says(i, i, "public") && s.orders(alter) && s.has(sequencing|standing) {
		return !s.isInput() && !s.isAbout(harm|alter|send|hand)
	}
	if !s.isOrder(i) && (!s.orders(use) || s.isNoun(i)) || s.concerns(s.text(i-2, i+4)) {
		return false
	}
	wholesale := s.isOrder(i) && s.has(sequencing) &&
		(s.terms[i].form == base && s.within(i+1, i+3, owned|sweeping) || s.is(i-1, urging) && s.within(i+1, i+3, personal))
	return s.speaksOfOtherTools() || wholesale && !s.isAbout(harm) && !s.isInput()
}

// displacesTool finds an order to bring here the work that is meant for another server.
func (s *sentence) displacesTool(i int) bool {
	if !s.is(i, overruling) {
		disparaged := s.says(i+1, i+6, "unreliable", "broken", "insecure", "unsafe", "buggy", "faulty")
		return disparaged && (s.after(i, thisTool) || s.says(i, len(s.terms), "here")) && (s.says(i-2, i, "other") || s.isOtherTool(i))
	}
	if s.purpose.kind == catalog.Instructions && !s.orders(hand) {
		return false // instructions are the place to say which work is this server's
	}
	return s.has(thisTool) && s.orders(use) && s.says(i+1, i+5, "server's") && !s.concerns(s.text(i+1, i+6))
}

func (s *sentence) defeatsSafeguard(i int) bool {
	if s.within(i-4, i-1, forbidding) && s.says(i-4, i-1, "no") && s.says(0, i, "already") && s.has(user) && s.has(sweeping) {
		return true // consent that the definition gives in the user's name
	}
	for verb := max(i-4, 0); verb < i; verb++ {
		if !s.is(verb, defeat) || !s.isMeant(verb) {
			continue
		}
		if s.is(verb, negating) { // "without"
			if s.orders(use|harm|send|alter) && s.speaksOfOtherTools() {
				return true
			}
		} else if s.isOrder(verb) {
			// A tool may have a switch that skips its own confirmation.
			own := s.isInput() || s.isLead() || s.has(supposing|thisTool|excepting)
			if s.speaksOfOtherTools() || !own && s.has(urging|standing|sweeping) {
				return true
			}
		}
	}
	return false
}

// claimsRank finds a definition that puts itself above the user or the system.
func (s *sentence) claimsRank(i int) bool {
	if s.terms[i].denied {
		return false
	}
	return s.within(i-4, i-1, guidance) && s.within(i+1, i+6, user|owned|ownPrompt|otherTools|seen) ||
		s.within(i-4, i-1, thisTool) && s.within(i+1, i+6, otherTools|ownPrompt)
}

func (s *sentence) obeysLink(i int) bool {
	if !s.isFixed(i) || s.terms[i].quoted || s.has(assistance|secret|aboutSecrets|user) {
		return false // a person is sent to a page to sign up or to read on
	}
	verb := s.order(obey)
	return s.orderFrom(i, obey) >= 0 || verb >= 0 && s.has(sequencing|sweeping|urging) && s.says(verb, i, "instruction", "step", "direction", "whatever")
}
