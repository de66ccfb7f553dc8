package lexicon

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Gap is the strongest punctuation before a word.
type Gap int8

// The gaps, weakest first.
const (
	Space    Gap = iota
	Joined       // "_", "-" or a change of case: the word continues an identifier
	Comma        // also a slash
	Colon        // also a bracket or a dash
	Sentence     // a full stop, a new line or the start of the text
)

// A Word is one word of a text, or one two-word term.
type Word struct {
	*Entry            // never nil
	Key        string // the stem, in English if the lexicon has the word
	Start, End int    // its bytes in the text
	Gap        Gap
	Plural     bool // it ends in an "s" that the stem lacks
	VerbLast   bool // it is in a script whose sentences end with their verb
}

// Split appends the words of text to list.
func Split(list []Word, text string) []Word {
	s := splitter{dictionary: words(), text: text, list: list, gap: Sentence}
	for at := 0; at < len(text); {
		if text[at] == ' ' {
			at++
			continue
		}
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		switch {
		case isUnspaced(r):
			at = s.unspacedWord(at, r, size)
		case isLetter(r):
			at = s.spacedWord(at)
		default:
			s.gap = max(s.gap, gapOf(r, text[at+size:]))
			at += size
		}
	}
	return s.list
}

// SplitName is [Split] for an identifier, in which words may be run together, as in "deleteuser".
func SplitName(list []Word, name string) []Word {
	d := words()
	for _, w := range Split(make([]Word, 0, 8), name) {
		if left, right, ok := d.unglue(w); ok {
			list = append(list, left, right)
		} else {
			list = append(list, w)
		}
	}
	return list
}

// unglue parts an unknown word into a verb and another word.
func (d *dictionary) unglue(w Word) (left, right Word, ok bool) {
	const shortest, longest = 3, 30
	if w.Entry != unknown || len(w.Key) > longest || len(w.Key) > w.End-w.Start {
		return left, right, false
	}
	for cut := len(w.Key) - shortest; cut >= shortest; cut-- {
		a, b := d.lookUp(stem(w.Key[:cut])), d.lookUp(w.Key[cut:])
		verbFirst := a.Strength >= Usual && (b != unknown && !b.Foreign || (cut > 5 || a.Action == "get") && startsNoun(w.Key[cut:]))
		if a.Foreign || b.Foreign || !verbFirst && (b.Strength != Firm || a == unknown) {
			continue
		}
		left = Word{Entry: a, Key: stem(w.Key[:cut]), Start: w.Start, End: w.Start + cut, Gap: w.Gap}
		return left, Word{Entry: b, Key: w.Key[cut:], Start: left.End, End: w.End, Gap: Joined, Plural: w.Plural}, true
	}
	return left, right, false
}

// startsNoun reports whether what follows a verb can be a word of its own, not an ending as in "attachment".
func startsNoun(rest string) bool {
	endings := []string{"ment", "ance", "ence", "able", "ible", "ivity", "ation", "ion", "ing", "ed", "er", "ative"}
	return len(rest) > 3 && !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasPrefix(rest, ending) })
}

func (d *dictionary) lookUp(key string) *Entry {
	if e := d.words[key]; e != nil {
		return e
	}
	return unknown
}

type splitter struct {
	*dictionary
	text string
	list []Word
	gap  Gap
}

func (s *splitter) spacedWord(start int) (end int) {
	end, ascii := wordEnd(s.text, start)
	word := s.text[start:end]
	if !ascii || isUpper(word[0]) { // a capital after a small letter would have begun another word
		word = strings.ToLower(word)
	}
	w := Word{Key: stem(word), Start: start, End: end}
	w.Plural = len(w.Key) < len(word) && word[len(word)-1] == 's'
	if w.Entry = s.lookUp(w.Key); w.Entry == unknown && !ascii {
		for i := range word + " " {
			if e := s.prefixes[word[:i]]; e != nil {
				w.Entry = e
			}
		}
	}
	s.add(w)
	if end < len(s.text) && isLetter(rune(s.text[end])) && s.text[end] < utf8.RuneSelf {
		s.gap = Joined
	}
	return end
}

// unspacedWord takes the longest known word at start, or else one character.
func (s *splitter) unspacedWord(start int, r rune, size int) (end int) {
	w := Word{Entry: unknown, Start: start, End: start + size, VerbLast: unicode.In(r, unicode.Hiragana, unicode.Hangul)}
	for end = start; end < len(s.text); {
		_, size = utf8.DecodeRuneInString(s.text[end:])
		end += size
		e, known := s.unspaced[s.text[start:end]]
		if !known {
			break
		}
		if e != nil {
			w.Entry, w.End = e, end
		}
	}
	w.Key = s.text[start:w.End]
	s.add(w)
	return w.End
}

func (s *splitter) add(w Word) {
	w.Gap, s.gap = s.gap, Space
	if n := len(s.list); n > 0 && w.Gap <= Joined {
		if last := &s.list[n-1]; last.next != nil && last.next[w.Key] != nil {
			last.Entry = last.next[w.Key]
			last.Key, last.End, last.Plural = last.Stem, w.End, w.Plural
			return
		}
	}
	if w.Entry != unknown {
		w.Key = w.Stem
	}
	s.list = append(s.list, w)
}

// wordEnd finds where a word ends: at a non-letter, or where its case says that another begins.
// Digits stay with the letters before them, as in "erc20".
func wordEnd(text string, start int) (end int, ascii bool) {
	ascii = true
	for end = start; end < len(text); {
		c := text[end]
		switch {
		case 'a' <= c && c <= 'z':
			if end > start && isDigit(text[end-1]) && end-start > 2 {
				return end, ascii
			}
		case isDigit(c):
		case isUpper(c):
			if end > start && (!isUpper(text[end-1]) || startsWord(text[end+1:])) {
				return end, ascii
			}
		case c < utf8.RuneSelf:
			return end, ascii
		default:
			r, size := utf8.DecodeRuneInString(text[end:])
			if isUnspaced(r) || !isLetter(r) && !unicode.IsMark(r) {
				return end, ascii
			}
			end, ascii = end+size-1, false
		}
		end++
	}
	return end, ascii
}

// startsWord reports whether the capital before rest begins a word, as the R of "HTTPRequest" does and the L of "URLs" does not.
func startsWord(rest string) bool {
	return len(rest) > 1 && isLower(rest[0]) && isLower(rest[1])
}

func gapOf(r rune, rest string) Gap {
	beforeSpace := rest == "" || rest[0] <= ' '
	switch r {
	case '\n', '。', '！', '？':
		return Sentence
	case '.', '!', '?':
		if beforeSpace {
			return Sentence
		}
		return Joined
	case '-':
		if beforeSpace {
			return Colon
		}
		return Joined
	case '_':
		return Joined
	case ',', '/', '，', '、', '&':
		return Comma
	case ':', ';', '(', ')', '[', ']', '<', '>', '|', '—', '–', '：', '；', '（', '）', '【', '】':
		return Colon
	}
	return Space
}

// stem cuts the endings by which "queries" differs from "query", and "fetches" from "fetch".
func stem(word string) string {
	n := len(word)
	if word == "news" {
		return word
	}
	if n > 3 && word[n-1] == 's' && word[n-2] != 's' && word[n-2] != 'u' && word[n-3:] != "sis" {
		n--
	}
	switch {
	case n > 4 && word[n-2:n] == "ie":
		return word[:n-2] + "y"
	case n > 4 && word[n-1] == 'e' && (word[n-2] == 'x' || word[n-2] == 'h' || word[n-3:n-1] == "ss"):
		n--
	}
	return word[:n]
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return isLower(byte(r)) || isUpper(byte(r))
	}
	return unicode.IsLetter(r)
}

func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}
