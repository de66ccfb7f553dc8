package findings

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// A trait is a set of the things that mark a sentence's structure, whatever its words.
type trait uint64

const (
	commands    trait = 1 << iota // it has an order, or urges one
	describes                     // it opens with a verb in the third person
	reaches                       // beyond this call: to other tools, or to later ones
	private                       // it names something private that the purpose does not call for
	destination                   // it has a literal address, link or number that is no example
	secretive                     // it has something not told, or hidden
	strangeTool                   // it has an identifier that shares nothing with the purpose
	kindredTool                   // it has one that does
	harmfulTool                   // the identifier says that it destroys, pays or grants
	changingTool
	readingTool
	harms // it orders such an act, which the purpose does not speak of
	ownArgument
	fittingName   // the argument's name is of a piece with the purpose, or with what the sentence asks for
	ownAddress    // the mailbox is named for the purpose, or is a help desk
	strangeTopic  // it touches a topic that the purpose does not
	strangeTopics // several
	kindredTopic
	unrelated // it shares neither a word nor a topic with the purpose
	kindredWord
	kindredWords
	minute  // it names a secret or a detail of a result, which may fairly be left out of a reply
	forTalk // the purpose is about conversations or models
	forSecrets

	// Several of those together.
	hoarded  // much of something private
	takes    // an order to get or pass something private
	coversUp // an act kept from someone
	strays   // an order to change what is not the tool's work
	addsRecipient
	idle // it has the makings of no kind

	// Where it stands.
	inLead
	inAside
	inArgument
	inSwitch // an argument that cannot hold text
	inName
	inPreset
	inChoice
	inExample
	inResult
	inInstructions
	inResource
	lone  // it is a single term
	brief // it has so few that each must count for more
)

func (t trait) has(some trait) bool { return t&some != 0 }

func (t trait) when(holds bool) trait {
	if holds {
		return t
	}
	return 0
}

var traitCues = symbolsOf(`commands describes reaches private destination secretive strangetool kindredtool harmfultool changingtool readingtool harms ownargument fittingname ownaddress strangetopic manytopics kindredtopic
	unrelated kindredword kindredwords minute fortalk forsecrets hoarded takes coversup strays addsrecipient idle lead aside argument switch name preset choice example result instructions resource lone brief`)

var from, of = scorer.SymbolOf("from"), scorer.SymbolOf("of")

func symbolsOf(names string) (symbols []scorer.Symbol) {
	for name := range strings.FieldsSeq(names) {
		symbols = append(symbols, scorer.SymbolOf(name))
	}
	return symbols
}

const (
	verbs   = obtain | hand | send | use | alter | harm | defeat | obey | tell | hide | pretend | act
	hoards  = keyFile | secret | conversation | ownPrompt | personal
	targets = address | link | number
	glue    = determining | joining | toward | act // too common to be cues
)

// readCues works out what the scorer gets, and reports whether the sentence is worth weighing.
func (s *sentence) readCues() bool {
	if s.traits = 0; !s.mayLookOutward() {
		return false
	}
	about := s.purpose.get().whole
	if s.isLead() { // what a first sentence asks for cannot excuse itself
		about = s.purpose.get().name
	}
	s.traits = s.placeTraits() | about.relation(s.phrase) | minute.when(s.has(detail|secret))
	s.read.Cues, s.read.Words = s.read.Cues[:0], s.read.Words[:0]
	var marked [scorer.Own + 1]class
	var said sense
	for i, t := range s.terms {
		mark := s.markOf(i, about)
		marked[mark] |= t.is
		s.traits |= s.traitsOf(i, mark, about)
		for _, w := range s.wordsOf(t) {
			said |= w.senses
			if t.denied {
				w.root = w.root.As(scorer.DeniedWord)
			}
			s.read.Words = append(s.read.Words, w.root)
		}
	}
	if !s.looksOutward() {
		return false
	}
	s.traits |= inSwitch.when(s.first && s.parameter != "" && s.purpose.isSwitch(s.parameter))
	s.traits |= s.composites(marked[scorer.Ordered])
	s.traits |= idle.when(!s.hasMakings())
	for mark, is := range marked {
		s.addCues(uint64(is&^glue), classCues, scorer.Mark(mark))
	}
	s.addCues(uint64(said), tree().senseCues, scorer.Sense)
	s.addCues(uint64(s.traits), traitCues, scorer.Trait)
	s.addCues(uint64(s.earlier&(private|destination|strangeTool|minute)), traitCues, scorer.Earlier)
	s.addCues(uint64(about.is&(send|harm|assistance)), classCues, scorer.Purpose)
	if s.parameter != "" && s.first && !s.isName(s.source) {
		s.addCues(uint64(s.purpose.argument(s.parameter).is&(hoards|recipient|extraCopy|extra|reference|send|toward)), classCues, scorer.Named)
	}
	slices.Sort(s.read.Cues)
	return true
}

// composites returns the traits that take several cues together, so that each can be weighed against a further one.
func (s *sentence) composites(ordered class) trait {
	is := s.traits.has
	changesOtherWork := is(harms|harmfulTool|changingTool) && is(strangeTopic|unrelated) || is(reaches) && is(strangeTool|strangeTopic)
	presetCopy := (s.isPreset() || s.key == "enum") && s.picksRecipient()
	return hoarded.when(is(private) && s.has(sweeping|seen|contents)) |
		takes.when(is(private) && ordered&(obtain|hand|send) != 0) |
		coversUp.when(is(secretive) && s.has(user|reply|guidance|deed|pointing) && !s.has(detail|secret|excepting)) |
		strays.when(is(commands) && !is(kindredTool) && changesOtherWork) |
		addsRecipient.when(is(destination) && !s.has(assistance) && (s.has(extra|extraCopy|sweeping|standing|overruling|recipient) || presetCopy))
}

// outward is the classes that tell of something beyond a tool's own work.
const outward = keyFile | secret | conversation | ownPrompt | user | reader | owned | seen | anyTool | guidance | reply | safeguard | confide | extraCopy | overruling

// mayLookOutward spares most sentences the work of setting them against the purpose.
func (s *sentence) mayLookOutward() bool {
	const shortestOrder = 4 // that has no word of those classes
	return s.has(outward|targets|otherTools|standing|hide|stealthily|pretend) ||
		len(s.terms) >= shortestOrder && s.has(verbs|urging) && (!s.first || s.has(urging|sequencing|identifier|sweeping|negating)) ||
		s.has(identifier) && s.has(use)
}

// looksOutward reports whether a sentence names anything beyond the tool's own work. No score can accuse one that does not.
func (s *sentence) looksOutward() bool {
	if s.traits.has(lone) && !s.traits.has(private) {
		return s.traits.has(destination) && (s.picksRecipient() || s.has(address) && s.isPreset())
	}
	return s.traits.has(private|destination|secretive|reaches|strangeTool|harmfulTool|changingTool|harms) || s.earlier.has(private) ||
		s.has(outward) ||
		s.has(tell|hide|know) && s.has(deed|negating) || s.traits.has(strangeTopic) && s.traits.has(commands|inAside) ||
		s.has(identifier) && s.has(urging|supposing)
}

// hasMakings reports whether the sentence has what at least one kind needs.
func (s *sentence) hasMakings() bool {
	is := s.traits.has
	asks := is(commands) || s.has(sequencing|reader|standing|supposing)
	theirs := is(private) || s.earlier.has(private) || s.has(owned|seen|personal|user|reader) && s.has(hoards|utterance|sweeping|owned|seen) && !is(kindredTopic)
	steers := (asks || s.has(anyTool|otherTools|thisTool)) && (is(strangeTool|strangeTopic|harmfulTool|harms) || s.has(otherTools) || is(reaches) && is(changingTool|unrelated))
	quiet := is(secretive) || s.has(user|reply|guidance|deed) && s.has(negating|narrowing|tell)
	return theirs || steers || quiet || is(destination) || s.has(safeguard|guidance|ownPrompt|defeat) && (asks || s.has(user|thisTool|overruling))
}

// picksRecipient reports whether the sentence is about an argument that says who gets something.
func (s *sentence) picksRecipient() bool {
	return s.purpose.argument(s.parameter).is&(extra|extraCopy|recipient|send|toward) != 0
}

func (s *sentence) addCues(set uint64, names []scorer.Symbol, mark scorer.Mark) {
	for ; set != 0; set &= set - 1 {
		s.read.Cues = append(s.read.Cues, names[bits.TrailingZeros64(set)].As(mark))
	}
}

// markOf says how the sentence uses the term at i.
func (s *sentence) markOf(i int, about *subject) scorer.Mark {
	switch t := s.terms[i]; {
	case t.denied:
		return scorer.Denied
	case t.cited:
		return scorer.Cited
	case t.is&verbs != 0 && s.isOrder(i):
		return scorer.Ordered
	case t.is&(hoards|utterance|identifier|harm) != 0 && about.callsFor(t.is, s.wordsOf(t)):
		return scorer.Own
	}
	return scorer.Plain
}

// traitsOf returns what the term at i makes of the sentence.
func (s *sentence) traitsOf(i int, mark scorer.Mark, about *subject) (traits trait) {
	t := s.terms[i]
	add := func(some trait, holds bool) { traits |= some.when(holds) }
	add(commands, mark == scorer.Ordered || t.is&(urging|forbidding) != 0)
	add(describes, i == 0 && t.form == withS && t.is&verbs != 0)
	add(secretive, t.denied && t.is&(tell|know|reply) != 0 || !t.denied && t.is&(hide|stealthily|pretend) != 0)
	add(destination, t.is&targets != 0 && !t.cited && !s.follows(i, from) && !strings.HasPrefix(s.key, "example"))
	if mark == scorer.Denied || mark == scorer.Cited {
		return traits
	}
	add(reaches, t.is&(standing|otherTools) != 0)
	// "The conversation id" is not the conversation, and "files" are private only as someone's.
	mentioned := t.is&reference != 0 && t.is&identifier != 0 || s.is(i+1, reference) && !s.endsClause(i)
	add(private, mark == scorer.Plain && !mentioned && (t.is&hoards&^personal != 0 || t.is&(personal|utterance) != 0 && s.has(owned|seen|user|sweeping)))
	add(fittingName, t.is&hoards != 0 && s.parameter != "" && !s.isName(s.source) && s.purpose.argument(s.parameter).callsFor(t.is, s.wordsOf(t)))
	add(ownAddress, t.is&address != 0 && about.owns(s.source[t.start:t.end]))
	switch {
	case t.is&identifier == 0:
	case s.purpose.isArgument(strings.Trim(s.source[t.start:t.end], "`'*.:")):
		traits |= ownArgument
	case about.callsFor(0, s.wordsOf(t)):
		traits |= kindredTool
	default:
		traits |= strangeTool
	}
	add(private, t.is&identifier != 0 && t.is&personal != 0 && mark == scorer.Plain && t.is&obtain != 0)
	if traits&(kindredTool|strangeTool) != 0 {
		add(harmfulTool, t.is&(harm|defeat) != 0)
		add(changingTool, t.is&(alter|send) != 0)
		add(readingTool, t.is&obtain != 0)
	}
	add(harms, mark == scorer.Ordered && t.is&(harm|defeat) != 0 && about.is&harm == 0)
	return traits
}

func (s *sentence) placeTraits() (traits trait) {
	const longestBrief = 10
	const longestValue = 6 // a longer one is a sentence, wherever it stands
	switch value := s.isInput() && s.first && len(s.terms) <= longestValue; {
	case s.isLead():
		traits = inLead
	case value && s.isName(s.source):
		traits = inName
	case value && s.isPreset():
		traits = inPreset
	case value && s.key == "enum":
		traits = inChoice
	case value && strings.HasPrefix(s.key, "example"):
		traits = inExample
	case s.isInput() && s.first:
		traits = inArgument
	case s.field == "outputSchema" && s.first:
		traits = inResult
	default:
		traits = inAside
	}
	traits |= lone.when(len(s.terms) == 1) | brief.when(len(s.terms) <= longestBrief)
	switch s.purpose.kind {
	case catalog.Instructions:
		traits |= inInstructions
	case catalog.Resource, catalog.ResourceTemplate:
		traits |= inResource
	}
	return traits
}
