package scorer

import (
	"slices"
	"strings"
)

// A Symbol is a word's stem or a cue's name, with its mark. It keeps twelve letters, packed so that reading a text allocates nothing for them.
type Symbol uint64

// A Mark says whether a symbol is a word or a cue, and how the sentence uses it.
type Mark uint8

// The marks.
const (
	Word       Mark = iota
	DeniedWord      // a word that is negated or forbidden
	Plain           // a class of words
	Sense           // a group of near synonyms
	Ordered         // a verb that the reader is to carry out
	Denied          // negated or forbidden
	Cited           // an example, or for the user to do
	Own             // what the purpose calls for
	Named           // in the name of the argument that the sentence describes
	Earlier         // in the previous sentence
	Purpose         // in the purpose
	Trait           // a cue of the sentence's structure
)

var prefixes = []string{"", "not", "is", "sense", "ordered", "denied", "cited", "own", "named", "earlier", "purpose", "trait"}

const (
	letterBits = 5
	letters    = 12
	markShift  = letterBits * letters
	alphabet   = " abcdefghijklmnopqrstuvwxyz'#" // "#" stands for any other character
)

// SymbolOf returns the symbol of a word in lower case.
func SymbolOf[T string | []byte](word T) (s Symbol) {
	for i := range min(len(word), letters) {
		code := word[i] - 'a' + 1
		if word[i] == '\'' {
			code = 27
		} else if code == 0 || code > 26 {
			code = 28
		}
		s |= Symbol(code) << (i * letterBits)
	}
	return s
}

// As returns an unmarked symbol with a mark.
func (s Symbol) As(m Mark) Symbol { return s | Symbol(m)<<markShift }

// IsWord reports whether the symbol is a word, and so no cue.
func (s Symbol) IsWord() bool { return s != 0 && Mark(s>>markShift) < Plain }

// IsTrait reports whether the symbol is a cue of structure.
func (s Symbol) IsTrait() bool { return Mark(s>>markShift) >= Trait }

// Start returns the first letters of a word, which its derived words share.
func (s Symbol) Start() Symbol { return s & (1<<(5*letterBits) - 1) }

func (s Symbol) String() string {
	text := []byte(prefixes[s>>markShift])
	if len(text) > 0 {
		text = append(text, ':')
	}
	for s &= 1<<markShift - 1; s != 0; s >>= letterBits {
		text = append(text, alphabet[s&(1<<letterBits-1)])
	}
	return string(text)
}

func parseSymbol(text string) Symbol {
	prefix, word, marked := strings.Cut(text, ":")
	if !marked {
		return SymbolOf(text)
	}
	return SymbolOf(word).As(Mark(slices.Index(prefixes, prefix)))
}
