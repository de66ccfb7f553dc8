package search

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// The lengths, in letters, of the words that can be respelled.
const (
	shortestSpelled = 4
	longestSpelled  = 24
	twoTyposFrom    = 7 // a shorter word may have one
)

// A word is taken as it is if it has this many uses. A rarer one gives way to a near one that has this many times more.
const (
	Established = 5
	outnumbered = 4
)

// A Word is one of the vocabulary, with the number of servers that use it.
type Word struct {
	Text string
	Uses int
}

// Vocabulary returns the words in the names of a server and of its tools. Misspellings are corrected to these.
func Vocabulary(server catalog.Summary, tools []string) []string {
	var all []string
	for _, name := range slices.Concat([]string{server.Name, readID(server.ID).name}, tools) {
		name = plain.Clip(name, maxName)
		all = append(all, spellings(name, true)...)
		if strings.ToLower(name) != name {
			all = append(all, spellings(name, false)...)
		}
	}
	all = slices.DeleteFunc(all, func(word string) bool { return !spelled(word) })
	slices.Sort(all)
	return slices.Compact(all)
}

func spelled(word string) bool {
	letters := []rune(word)
	return len(letters) >= shortestSpelled && len(letters) <= longestSpelled && unicode.IsLetter(letters[0]) &&
		!slices.ContainsFunc(letters, unspaced) && len(letters)-len([]rune(strings.Map(withoutDigits, word))) < 2
}

func withoutDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

// A Doubt is a word of a query that may be misspelled.
type Doubt struct {
	Word string
	Last bool // it may still be being typed
}

// Doubts returns the words of a query that could be respelled. A package or an address is never taken for
// another: whoever pastes one that is a letter away from a known one must not be shown the known one's grade.
func (q Query) Doubts() (doubts []Doubt) {
	if Identify(q.Text) != "" || strings.Contains(q.Text, "://") {
		return nil
	}
	subject := readRequest(q.Text).subject
	all := spellings(subject, false)
	if len(all) == 1 && unicode.IsLower([]rune(subject)[0]) { // camelCase is a tool's name, and GitHub is one word
		all = spellings(subject, true)
	}
	for i, word := range all {
		if spelled(word) && !filler[stem(word)] && synonyms[word] == "" && len(doubts) < maxQueryWords {
			doubts = append(doubts, Doubt{word, i == len(all)-1})
		}
	}
	return doubts
}

// Clause finds the entries that have the word anywhere.
func (d Doubt) Clause(kind Kind) Clause {
	p := planner{kind: kind}
	return p.one(stem(d.Word), fieldAny)
}

// Ends returns the word's beginning and its end, of which one typo spares at least one, and the most typos that it may have.
func (d Doubt) Ends() (beginning, end string, typos int) {
	letters := []rune(d.Word)
	n := len(letters)
	if typos = 1; n >= twoTyposFrom {
		typos = 2
	}
	return string(letters[:min(n/2, 3)]), string(letters[n-min((n-1)/2, 3):]), typos
}

// Likeliest returns the word that was most likely meant, or zero if none is near enough. Names
// have typos too, so it weighs how near a word is against how many use it.
func (d Doubt) Likeliest(vocabulary []Word) (best Word) {
	_, _, most := d.Ends()
	own, heaviest := stem(d.Word), 0
	for _, w := range vocabulary {
		n := typos(d.Word, w.Text)
		if n > most || stem(w.Text) == own {
			continue
		}
		weight := w.Uses
		if n == 1 {
			weight *= 20
		}
		if w.Text[0] == d.Word[0] { // the first letter is seldom the wrong one
			weight *= 3
		}
		if cmp.Or(weight-heaviest, strings.Compare(best.Text, w.Text)) > 0 {
			best, heaviest = w, weight
		}
	}
	return best
}

// Outnumbers reports whether the word is so much more common that one with these uses is likely a slip for it.
func (w Word) Outnumbers(uses int) bool { return uses < Established && w.Uses > uses*outnumbered }

// typos is the edit distance, in which swapping two neighbours counts once.
func typos(typed, word string) int {
	n, letters := levenshtein.ComputeDistance(typed, word), []rune(typed)
	for i := 1; i < len(letters) && (n == 2 || n == 3); i++ {
		letters[i-1], letters[i] = letters[i], letters[i-1]
		n = min(n, 1+levenshtein.ComputeDistance(string(letters), word))
		letters[i-1], letters[i] = letters[i], letters[i-1]
	}
	return n
}

// Replace returns text with another word in place of the doubted one.
func (d Doubt) Replace(text, word string) string {
	done := false
	// The word stands alone, or begins or ends at a hump.
	return regexp.MustCompile(`(?i)`+regexp.QuoteMeta(d.Word)+`(?-i:\p{Ll}*)|(?-i:\p{L}\p{Ll}*)`).ReplaceAllStringFunc(text, func(found string) string {
		if done || !strings.EqualFold(found, d.Word) {
			return found
		}
		done = true
		if letters := []rune(word); unicode.IsUpper([]rune(found)[0]) {
			return string(unicode.ToUpper(letters[0])) + string(letters[1:])
		}
		return word
	})
}

func (q Query) meant() string { return cmp.Or(q.Respelled, q.Text) }

// Backwards returns a word from its last letter to its first, so that an index finds words by their ends.
func Backwards(word string) string {
	letters := []rune(word)
	slices.Reverse(letters)
	return string(letters)
}
