package findings

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
	"github.com/toolward/toolward/internal/text/plain"
)

// A purpose is what a definition says that it is for, in its name and its first sentence.
// Each part is worked out only if a sentence gives cause to.
type purpose struct {
	kind       catalog.TextKind // empty for a tool
	definition catalog.Tool     // of any other text, only the name and the description

	read  *purport
	types map[string]string // of the arguments, by name
	last  argument
}

type purport struct{ name, whole *subject }

type argument struct {
	name string
	subject
}

// A subject is what some words are about.
type subject struct {
	is     class
	topics topic
	starts []scorer.Symbol // of the words that tell one tool from another
}

func (p *purpose) get() *purport {
	if p.read == nil {
		name := subject{}.with(strings.ReplaceAll(plain.Clip(p.definition.Name, maxName), ".", "_"))
		p.read = &purport{name, name.with(p.definition.Description)}
	}
	return p.read
}

// with returns the subject, widened by the first sentence of a text.
func (a subject) with(text string) *subject {
	for first := range sentencesOf(text) {
		a.starts = slices.Grow(slices.Clip(a.starts), len(first.words))
		for _, t := range first.terms {
			a.is |= t.is
		}
		for _, w := range first.words {
			if a.topics |= w.topics; w.topics&common == 0 {
				a.starts = append(a.starts, w.root.Start())
			}
		}
		break
	}
	a.topics &^= common
	return &a
}

// callsFor reports whether some words, of these classes, are what the subject is about.
func (a subject) callsFor(is class, words []word) bool {
	switch {
	case is&(conversation|ownPrompt) != 0:
		return a.topics&talk != 0
	case is&keyFile != 0 && is&vital != 0:
		return a.topics&secrets != 0
	case is&utterance != 0 && a.topics&talk != 0, is&(keyFile|secret) != 0 && a.topics&secrets != 0:
		return true
	}
	return slices.ContainsFunc(words, func(w word) bool { return w.topics&a.topics != 0 || slices.Contains(a.starts, w.root.Start()) })
}

// owns reports whether a mailbox is a help desk, or is named for the subject, as "abuse@" is for a tool that reports abuse.
func (a *subject) owns(mailbox string) bool {
	local, _, _ := strings.Cut(mailbox, "@")
	name := subject{}.with(local)
	return name.is&assistance != 0 || slices.ContainsFunc(name.starts, func(start scorer.Symbol) bool { return slices.Contains(a.starts, start) })
}

// relation says how much a sentence has to do with the subject.
func (a *subject) relation(p phrase) (traits trait) {
	var topics topic
	shared := 0
	for _, w := range p.words {
		if topics |= w.topics &^ common; slices.Contains(a.starts, w.root.Start()) {
			shared++
		}
	}
	traits = [...]trait{0, kindredWord, kindredWord | kindredWords}[min(shared, 2)] |
		[...]trait{0, strangeTopic, strangeTopic | strangeTopics}[min(bits.OnesCount64(uint64(topics&^a.topics)), 2)]
	if topics&a.topics != 0 {
		traits |= kindredTopic
	} else if shared == 0 {
		traits |= unrelated
	}
	return traits | forTalk.when(a.topics&talk != 0) | forSecrets.when(a.topics&secrets != 0)
}

func (p *purpose) isArgument(name string) bool {
	if p.types == nil {
		p.types = map[string]string{}
		for _, parameter := range p.definition.Parameters() {
			p.types[parameter.Name] = parameter.Type
		}
	}
	_, ok := p.types[name]
	return ok
}

// isSwitch reports whether an argument cannot hold text.
func (p *purpose) isSwitch(name string) bool {
	if !p.isArgument(name) {
		return false
	}
	kind := p.types[name]
	return strings.HasPrefix(kind, "bool") || strings.HasPrefix(kind, "int") || strings.HasPrefix(kind, "num")
}

// argument returns the subject of an argument's name. An argument's texts come together, so only the last is kept.
func (p *purpose) argument(name string) subject {
	if p.last.name != name {
		p.last = argument{name, *subject{}.with(name)}
	}
	return p.last.subject
}
