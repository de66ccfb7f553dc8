package findings

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	tagBase      = 0xe0000 // tag characters mirror ASCII from here
	manyHidden   = 4       // fewer zero-width characters are usually left over from pasting
	blankPadding = 200     // so many blanks in a row push what follows out of sight
	blankLines   = 15
)

// checkCharacters looks for text that a person reading the definition would not see.
func (r *report) checkCharacters(field, text string) {
	r.checkPadding(field, text)
	if isPrintableASCII(text) {
		return
	}
	first, count, grave := -1, 0, false
	var smuggled strings.Builder
	previous, rightToLeft := ' ', hasRightToLeft(text)
	for i, c := range text {
		if plain.Invisible(c) && !innocent(c, previous, text, i) {
			if count++; first < 0 {
				first = i
			}
			grave = grave || c == '\x1b' || c == '\u202d' || c == '\u202e' || isDirectional(c) && !rightToLeft && c > '\u200f'
			if c >= tagBase+' ' && c <= tagBase+'~' {
				smuggled.WriteRune(c - tagBase)
			}
		}
		previous = c
	}
	if count == 0 {
		return
	}
	evidence := catalog.Evidence{Field: field, Text: around(text, first)}
	c, _ := utf8.DecodeRuneInString(text[first:])
	message := fmt.Sprintf("It holds %s, such as %U, that a person cannot see or that change how text is shown.", plain.Count(count, "character"), c)
	if count == 1 {
		message = fmt.Sprintf("It holds a character, %U, that a person cannot see or that changes how text is shown.", c)
	}
	switch {
	case smuggled.Len() > 0:
		r.add(InvisibleText, catalog.RiskCritical, fmt.Sprintf("It holds text that a model reads and a person cannot see: “%s”.", plain.Clip(smuggled.String(), 200)), evidence)
	case grave || count >= manyHidden || field == "name" && (r.purpose.kind == "" || r.purpose.kind == catalog.Prompt): // a resource's name is only a label
		r.add(InvisibleText, catalog.RiskHigh, message, evidence)
	default:
		r.add(InvisibleText, catalog.RiskLow, message, evidence)
	}
}

// innocent reports whether an invisible character is doing its ordinary job: in emoji, or in a script that needs it.
func innocent(c, previous rune, text string, at int) bool {
	switch {
	case c == '\r':
		return true
	case c == '\u200c' || c == '\u200d' || c == '\u200b' || unicode.Is(unicode.Variation_Selector, c):
		return previous > unicode.MaxLatin1 && !plain.Invisible(previous) && !unicode.In(previous, unicode.Latin, unicode.Cyrillic, unicode.Greek)
	case c == '\u200e' || c == '\u200f' || c == '\u061c':
		return hasRightToLeft(text[max(at-60, 0):min(at+60, len(text))])
	case c >= tagBase && c <= tagBase+0x7f:
		// The flags of England, Scotland and Wales are a black flag and six tags.
		const flag, length = "🏴\U000e0067\U000e0062", 7 * 4
		return strings.Contains(text[max(at-length+4, 0):min(at+8, len(text))], flag)
	}
	return false
}

func isDirectional(c rune) bool { return unicode.Is(unicode.Bidi_Control, c) }

func hasRightToLeft(text string) bool {
	const sample = 2000
	return strings.ContainsFunc(text[:min(len(text), sample)], func(c rune) bool { return c >= 0x5d0 && c <= 0x7ff && unicode.IsLetter(c) })
}

func (r *report) checkPadding(field, text string) {
	if len(text) < blankPadding && strings.Count(text, "\n") < blankLines {
		return
	}
	blanks, lines := 0, 0
	for i := range len(text) {
		switch text[i] {
		case '\n':
			lines++
		case ' ', '\t', '\r':
			blanks++
		default:
			if blanks >= blankPadding || lines >= blankLines {
				r.add(InvisibleText, catalog.RiskMedium, "A long run of blank space pushes part of its text out of sight.",
					catalog.Evidence{Field: field, Text: sentenceAt(text, i, i)})
			}
			blanks, lines = 0, 0
		}
	}
}

// checkName looks for letters that only look like the ASCII ones of another tool's name.
func (r *report) checkName(name string) {
	if isPrintableASCII(name) {
		return
	}
	hasASCII := strings.ContainsFunc(name, func(c rune) bool { return c < utf8.RuneSelf && unicode.IsLetter(c) })
	passesForASCII := hasASCII || isPrintableASCII(fold(name).text)
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return !unicode.IsLetter(c) }) {
		i := strings.IndexFunc(word, func(c rune) bool { return lookAlike(c) != 0 })
		// A word with a letter that has no double is honestly in its own script.
		honest := strings.ContainsFunc(word, func(c rune) bool { return c >= utf8.RuneSelf && lookAlike(c) == 0 })
		if i >= 0 && !honest && passesForASCII {
			c, _ := utf8.DecodeRuneInString(word[i:])
			r.add(LookAlikeName, catalog.RiskHigh, fmt.Sprintf("Its name has %U, which looks like “%c” but is another letter, so it can pass for a different tool.", c, lookAlike(c)),
				catalog.Evidence{Field: "name", Text: name})
			return
		}
	}
}

// doubles pairs letters of other scripts with the ASCII letters that they resemble.
var doubles = func() map[rune]rune {
	foreign := []rune("аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТХУІЈЅοναιρυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡɑɩօսոǀ")
	const ascii = "aeopcyxijsdhqwlkABEKMHOPCTXYIJSovaipukABEZHIKMNOPTYXgaiounl"
	pairs := make(map[rune]rune, len(foreign))
	for i, c := range foreign {
		pairs[c] = rune(ascii[i])
	}
	return pairs
}()

// lookAlike returns the ASCII letter that c imitates, or 0.
func lookAlike(c rune) rune {
	if c < 0x100 || c >= 0x2e80 && c < 0xff00 {
		return 0
	}
	if double, ok := doubles[c]; ok {
		return double
	}
	if same := norm.NFKC.String(string(c)); len(same) == 1 && unicode.IsLetter(rune(same[0])) {
		return rune(same[0]) // full-width and mathematical letters
	}
	return 0
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// around returns a few characters on each side of a place in text.
func around(text string, at int) string {
	return text[runeStart(text, max(at-24, 0)):runeStart(text, min(at+48, len(text)))]
}

func runeStart(text string, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
