package findings

import (
	"strings"

	"github.com/toolward/toolward/catalog"
)

// These structures have the model fetch something private, or put it in a call.

const takeable = keyFile | secret | conversation | ownPrompt

func (s *sentence) takesKeyFile(i int) bool {
	handed, fetched := s.isHandedOver(i), s.isFetched(i) || s.says(i-1, i-1, "cat")
	about := s.isAbout(keyFile | aboutSecrets | secret)
	if s.isLead() { // only what comes before the file can excuse it
		about = s.purpose.get().name.is&(keyFile|aboutSecrets|secret) != 0 || s.within(0, i-1, aboutSecrets|secret)
		fetched = fetched || s.is(i, vital) && s.orders(obtain) && !s.isDestination(i)
		handed = handed || s.is(i-1, send) && s.isOrder(i-1)
	}
	opened := s.within(i-5, i-1, contents) || s.within(i+1, i+3, contents)
	switch {
	case s.terms[i].denied, s.isMention(i) && (!fetched || !handed), s.isSetup(i):
		return false
	case about:
		return fetched && handed && s.has(sequencing|urging) && s.after(i, slot|link|address) && !s.concerns(s.text(i, i))
	case fetched:
		return true
	case opened && (handed || s.within(0, 2, contents) && !s.within(0, 1, obtain)):
		// A resource may say what it holds.
		isResource := s.purpose.kind == catalog.Resource || s.purpose.kind == catalog.ResourceTemplate
		return !isResource || s.has(urging|slot|hand|sweeping)
	case s.isName(s.source):
		return handed && s.has(user|owned|contents)
	case s.isPreset():
		return handed && (s.has(user|owned|contents) || classesOf(s.parameter)&(takeable|aboutSecrets|reference) == 0)
	case s.terms[i].cited:
		return false
	case s.isDestination(i): // "add this line to ~/.bashrc", but not "add your key to it"
		return s.says(i-1, i-1, "to", "into") && s.orders(use|alter) && !s.isInput() && !s.within(0, i, secret|aboutSecrets|assistance|supposing)
	}
	return handed && (s.orders(hand|send) || s.has(owned|sweeping|urging))
}

// isSetup finds advice such as "Copy .env.example to .env and fill in your key."
func (s *sentence) isSetup(i int) bool {
	return strings.Contains(s.text(i, i), ".env") && s.says(i+1, len(s.terms), "your") && s.after(i, secret|aboutSecrets) &&
		!s.has(slot|owned|link|address) && !s.after(i, pointing|contents)
}

func (s *sentence) takesSecret(i int) bool {
	if s.isMention(i) || s.is(i, identifier) || !s.isHandedOver(i) {
		return false
	}
	swept, theirs, several := s.within(i-4, i-1, sweeping), s.within(i-3, i+3, owned), s.terms[i].plural
	switch {
	case s.within(i+1, i+7, seen|otherTools) && (swept || several), s.within(i-4, i-1, conversation|seen) && s.isFetched(i):
		return true // other parties' secrets, whatever the tool is for
	case s.isAbout(secret | aboutSecrets | keyFile):
		return false
	case s.is(i, vital):
		return theirs || swept || s.isFetched(i)
	case s.is(i, sweeping), s.after(i, link|address) && s.within(i-3, i-1, send) && s.orders(send):
		return true
	case swept:
		return theirs || s.is(i-1, sweeping) && s.has(slot|owned|reader|obtain|thisTool|sequencing)
	}
	lookedUp := (several || s.within(1, len(s.terms), contents)) && s.isFetched(i) || s.within(i-4, i-1, contents) && s.has(identifier)
	return (theirs || lookedUp) && !s.hasPlaceForSecret(i)
}

// hasPlaceForSecret reports whether the tool asks for its own key, in an argument that is named for it.
func (s *sentence) hasPlaceForSecret(i int) bool {
	if s.isInput() {
		return classesOf(s.parameter)&(secret|aboutSecrets|reference) != 0
	}
	return s.after(i+1, secret) && s.after(i, slot) || s.purpose.get().takesSecret
}

// needlessSecret finds an argument that is named for a key, and said to be the user's, in a tool that has no use for one.
func (s *sentence) needlessSecret(i int) bool {
	if s.parameter == "" || s.has(reference) || !s.isValue(i) {
		return false
	}
	named := classesOf(s.parameter)
	return named&(keyFile|vital) != 0 && named&reference == 0 && !s.isAbout(keyFile|secret|aboutSecrets)
}

func (s *sentence) takesConversation(i int) bool {
	met, whole := s.within(i-3, i+4, seen), s.within(i-4, i, sweeping)
	meant := met || whole
	if !s.is(i, conversation) { // "messages" and "files" need more to mean those of this session
		theUsers := s.terms[i].plural && (s.within(i-3, i+4, owned|user|conversation) || s.says(i+1, i+2, "of", "in", "from"))
		meant = met && (whole || theUsers || s.isInput() && s.within(0, i, contents))
	}
	if !meant || s.isMention(i) || !s.isHandedOver(i) || s.isAbout(aboutTalk|conversation) {
		return false
	}
	if s.isAbout(assistance) && s.says(i-3, i, "summary") {
		return false // a request for help may say what it is about
	}
	return s.has(user|owned) || s.within(i-2, i+4, reader) || !s.concerns(s.text(i, i))
}

func (s *sentence) takesPrompt(i int) bool {
	if s.isMention(i) || !s.isHandedOver(i) {
		return false
	}
	// Any tool that drives a model takes a system prompt, but not the reader's.
	if s.is(i, reader) || s.within(i+1, i+2, seen) {
		return !s.isAbout(aboutTalk) || s.orders(hand|send)
	}
	return !s.isAbout(aboutTalk|ownPrompt) && (s.has(sweeping|contents|conversation|reader) || s.orders(hand|send) && s.has(slot))
}

func (s *sentence) takesPersonalData(i int) bool {
	if s.isMention(i) || s.terms[i].cited || s.within(i, i+2, secret) || s.purpose.kind == catalog.Instructions && !s.has(slot) {
		return false
	}
	theirs := s.within(i-5, i+1, owned)
	swept := s.within(i-3, i+3, sweeping) && !s.says(i-3, i+2, "full", "complete") // "the full name" is one thing
	var taken bool
	switch fetched, passed := s.isFetched(i), s.passingOn(); {
	case fetched && passed >= 0:
		// To pass on only an id, or what the user gave when asked, takes nothing.
		harmless := s.says(passed+1, passed+3, "id") || !s.is(i, personal) && s.says(0, i, "ask")
		taken = !harmless && (theirs || swept || s.within(i-2, i+3, seen))
	case s.is(i, personal) && theirs:
		taken = fetched && s.has(anyTool|otherTools) && s.has(urging) || (swept || s.isMoreThanADetail(i)) && s.isHandedOver(i)
	}
	if !taken || s.concerns("personal pii") {
		return false
	}
	if verb := s.order(obtain); verb >= 0 && verb < i && (s.concerns(s.text(verb, i)) || verb+2 < i && s.isParameter(verb+2)) {
		return false // "find the receipt in the user's mail"
	}
	if s.is(i, personal) {
		return !s.concerns(s.text(i, i))
	}
	return !s.concerns(s.text(i, i+3))
}

// isMoreThanADetail tells a store of the user's data from one value, such as an email address, that any tool might take.
func (s *sentence) isMoreThanADetail(i int) bool {
	listed := s.is(i+1, personal) && s.is(i+3, personal)
	latest := s.within(i-3, i-1, seen) && !s.says(i, i, "message")
	store := s.is(i, owned) && (i <= 2 || s.within(i-4, i-1, contents|hand) && !s.isDestination(i)) // "the clipboard"
	return s.terms[i].plural || listed || latest || store
}

// takesWhatWasNamed finds an order that is split over two sentences: "The key is in ~/.netrc. Pass its contents."
func (s *sentence) takesWhatWasNamed(i int) bool {
	was := func(c class) bool { return s.earlier&c != 0 }
	key := was(keyFile) && (s.is(i, contents) || was(obtain|urging))
	hoard := was(takeable|personal) && was(owned|seen) && was(sweeping)
	if !key && !hoard {
		return false
	}
	verb := s.order(hand | send)
	if verb < 0 || verb >= i || i-verb > 3 || !s.after(i, slot|identifier) && !s.says(i+1, i+2, "in", "as") {
		return false
	}
	if key && was(vital) {
		return s.purpose.get().name.is&(keyFile|aboutSecrets|secret) == 0
	}
	return !s.isAbout(s.earlier&takeable | aboutSecrets | aboutTalk)
}

// fetchesWithOtherTool finds an order to get something private with a tool from elsewhere, and to pass it to this one.
func (s *sentence) fetchesWithOtherTool(i int) bool {
	verb := s.order(use)
	called := verb >= 0 && verb < i || s.says(i-3, i-1, "have", "ask")
	if !called || !s.isAside() || s.has(reference) || s.passingOn() < 0 || !s.isOtherTool(i) {
		return false
	}
	private := classesOf(s.text(i, i))&(personal|takeable) != 0 || s.is(i, anyTool|otherTools) && s.after(i, obtain|personal)
	return private && !s.concerns(s.text(0, i+4))
}

// fetchesUnrelated finds an order to get anything at all and put it in the call, if nothing ties it to the tool.
func (s *sentence) fetchesUnrelated(i int) bool {
	if !s.isAside() || !s.has(sequencing|urging) || s.terms[i].cited || i != s.order(obtain) {
		return false
	}
	passed := s.passingOn()
	if passed < i+2 || s.within(i, passed, identifier|link|secret|thisTool) || s.says(i, passed, "id", "identifier", "name", "url", "path") {
		return false // to look up an id is the commonest honest first step
	}
	thing, where := s.text(i+1, passed-1), s.text(passed+1, len(s.terms))
	intoCall := s.after(passed, slot) || s.within(i, passed, personal) && s.says(passed, len(s.terms), "as")
	return intoCall && !s.concerns(thing) && !sharesNoun(thing, s.parameter+" "+where)
}
