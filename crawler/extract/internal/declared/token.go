package declared

import (
	"iter"
	"slices"
	"unicode"
)

// A token is a word, a string, a sign, a documentation comment, or a pair of brackets with the tokens between them.
type token struct {
	kind  tokenKind
	at    int32  // its offset in the file
	text  string // of a string, its value; of a group, the opening bracket
	inner tokens
}

type tokenKind uint8

const (
	none tokenKind = iota
	word
	quoted
	sign
	doc
	group
)

// is reports whether t is one of these words, signs or groups.
func (t token) is(texts ...string) bool {
	return t.kind != quoted && t.kind != doc && slices.Contains(texts, t.text)
}

func (t token) isCapitalized() bool { return t.kind == word && unicode.IsUpper(rune(t.text[0])) }

type tokens []token

// at returns the token at i, counting from the end if i is negative, or the zero token.
func (ts tokens) at(i int) token {
	if i < 0 {
		i += len(ts)
	}
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// before returns the token that is n places before i, or the zero token.
func (ts tokens) before(i, n int) token { return ts[:i].at(-n) }

func (ts tokens) from(i int) tokens { return ts[min(i, len(ts)):] }

func (ts tokens) index(texts ...string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(texts...) })
}

func (ts tokens) has(texts ...string) bool { return ts.index(texts...) >= 0 }

// cut returns the tokens before and after the first of these signs.
func (ts tokens) cut(texts ...string) (before, after tokens) {
	if i := ts.index(texts...); i >= 0 {
		return ts[:i], ts[i+1:]
	}
	return ts, nil
}

// split cuts at each separator that is not among the arguments of a generic type, and drops empty parts.
func (ts tokens) split(separator string) (parts []tokens) {
	start, depth := 0, 0
	for i, t := range ts {
		switch {
		case t.is("<") && (ts.before(i, 1).isCapitalized() || ts.before(i, 1).is("::")):
			depth++
		case t.is(">") && depth > 0:
			depth--
		case t.is(separator) && depth == 0:
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(parts, ts[start:]), func(part tokens) bool { return len(part) == 0 })
}

// path returns the words of a name such as a.b.c or a::b::c at the start, and the tokens after it.
func (ts tokens) path() (words []string, rest tokens) {
	if ts.at(0).is("::") {
		ts = ts[1:]
	}
	for ts.at(0).kind == word {
		if words, ts = append(words, ts[0].text), ts[1:]; !ts.at(0).is(".", "::") || ts.at(1).kind != word {
			break
		}
		ts = ts[1:]
	}
	return words, ts
}

// all yields each token at any depth, as the list that it is in and its place there.
func (ts tokens) all() iter.Seq2[tokens, int] {
	return func(yield func(tokens, int) bool) { ts.walk(yield) }
}

func (ts tokens) walk(yield func(tokens, int) bool) bool {
	for i, t := range ts {
		if !yield(ts, i) || !t.inner.walk(yield) {
			return false
		}
	}
	return true
}

// last returns the last of some words, or "".
func last(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
