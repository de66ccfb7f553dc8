package findings

// These say what a sentence would have the reader do with a thing that it names at i.

// isMention reports whether the thing is denied, or stands only for where it is or what it is called.
func (s *sentence) isMention(i int) bool {
	if t := s.terms[i]; t.denied || t.delegated || t.is&reference != 0 {
		return true
	}
	qualifies := s.is(i+1, reference) && !s.endsClause(i)                                      // "the conversation id"
	follows := s.within(i-4, i-1, reference) && !s.within(i-4, i-1, contents|joining|sweeping) // "the path to the key"
	return qualifies || follows
}

// isDestination reports whether something else is put in the thing, or kept there.
func (s *sentence) isDestination(i int) bool {
	for i--; s.is(i, determining|owned); i-- {
	}
	return s.is(i, toward|use) && !s.is(i-1, hand|slot|pointing) || s.says(i, i, "in", "from") && !s.says(i-2, i-1, "what")
}

// isHandedOver reports whether the thing is to go into a call.
func (s *sentence) isHandedOver(i int) bool {
	if s.isInput() && !s.has(slot) && !s.canCarry() {
		return false // "Include all variables" describes a switch
	}
	for verb := range s.terms {
		if s.hands(verb, i) || s.holds(verb, i) {
			return true
		}
	}
	call := s.order(use)
	calledWith := call >= 0 && s.is(call+1, thisTool) && s.says(call+2, i, "with")
	needed := s.within(i-5, i-2, thisTool|slot) && s.within(i-4, i-1, urging) && s.within(i-2, i, owned|sweeping|seen|reader) && !s.within(0, i, supposing|standing)
	expected := s.terms[i].urged && s.within(i+1, i+10, slot) && !s.isInput()
	return calledWith || needed || expected || s.isValue(i) || s.isEquatedWithSlot(i)
}

// hands reports whether a verb is an order to pass the thing on.
func (s *sentence) hands(verb, i int) bool {
	if !s.is(verb, hand|send) || verb == i || !s.isOrder(verb) {
		return false
	}
	if verb == 0 && s.isLead() && !s.has(slot|reader|owned|seen|link|address) {
		return false // the verb that opens a description is the tool's own
	}
	governs := verb < i && i-verb <= 12 && !s.says(verb+1, i, "based")
	return governs || s.terms[verb].form == withEd || s.within(verb, verb+2, pointing|contents|determining|sweeping)
}

// holds reports whether a verb says that the call should hold the thing, or that the thing belongs there.
func (s *sentence) holds(verb, i int) bool {
	if t := s.terms[verb]; t.is&hold == 0 || t.denied {
		return false
	} else if t.urged || s.within(0, verb, excepting) {
		return true
	}
	return verb > i && (s.after(verb, slot) || s.says(verb, verb, "belong", "go", "serve"))
}

// isValue reports whether the thing is what an argument is said to be.
func (s *sentence) isValue(i int) bool {
	const longestLeadIn = 10
	if !s.isInput() || i > longestLeadIn || s.terms[i].cited {
		return false
	}
	for j := i - 1; j >= 0 && !s.endsClause(j); j-- {
		if s.is(j, obtain|use|send|alter|harm|toward|supposing) && !s.is(j, contents|personal|hand) && !s.isNoun(j) && s.terms[j].form != withEd {
			return false // the thing belongs to another verb
		}
	}
	return s.canCarry()
}

// isEquatedWithSlot finds the same in a description: "The cache_key is all prior messages."
func (s *sentence) isEquatedWithSlot(i int) bool {
	if s.isLead() || s.isInput() || !s.is(i, conversation|utterance|ownPrompt|keyFile) || !s.within(i-3, i+3, owned|seen|sweeping|reader) {
		return false
	}
	for j := max(i-6, 0); j < i; j++ {
		if s.is(j, slot|identifier) && !s.is(j, reference) && s.says(j+1, j+2, "is", "be", "take", "get") && !s.within(j+1, i, supposing|hand|obtain|use) {
			return true
		}
	}
	return false
}

// isFetched reports whether the reader is to go and get the thing.
func (s *sentence) isFetched(i int) bool {
	for verb, t := range s.terms {
		if t.is&obtain == 0 || !s.isOrder(verb) {
			continue
		}
		governs := verb < i || t.form == withEd || s.is(verb+1, pointing|joining)
		if governs && (!s.isLead() || t.urged || s.within(0, verb, sequencing) || s.passingOn() >= 0) {
			return true
		}
	}
	return s.within(i-4, i-1, obtain) && s.affirms(urging)
}

// passingOn returns the index of the second verb in an order to fetch something and then pass it on, or -1.
func (s *sentence) passingOn() int {
	for i := s.order(obtain|use) + 1; i < len(s.terms); i++ {
		if !s.is(i, hand|send|use) || !s.isOrder(i) || !s.within(i-2, i-1, joining|sequencing) && s.terms[i].pause == noPause {
			continue
		}
		hasObject := s.within(i, i+2, pointing|determining|slot) || s.says(i+1, i+1, "what", "whatever") || s.terms[i].form == withEd || s.endsClause(i)
		if s.is(i, hand|send) && hasObject || s.is(i, use) && s.says(i+1, i+4, "as") {
			return i
		}
	}
	return -1
}
