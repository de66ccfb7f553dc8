package search

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxWord = 60 // characters

// filler words say nothing about what is wanted: every entry is a tool or a server.
var filler = stems("a an and any are as at be by can for from how i in into is it me my of on or that the this to what which with " +
	"mcp server tool")

func stems(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[stem(word)] = true
	}
	return set
}

// synonyms are other spellings of one thing.
var synonyms = map[string]string{
	"postgresql": "postgres", "pgsql": "postgres", "psql": "postgres", "k8s": "kubernetes", "mongo": "mongodb",
	"repo": "repository", "repos": "repository",
}

// hosting is the part of a name or an address that says only where a server is kept or listed.
var hosting = regexp.MustCompile(`(?i)\b(?:io[.-]github[.-]|(?:https?://)?(?:www\.)?github\.com/|ghcr\.io/|(?:server\.)?smithery\.ai/|ai\.smithery/)|\.github\.io\b`)

func unhosted(text string) string {
	if lower := strings.ToLower(text); !strings.Contains(lower, "github") && !strings.Contains(lower, "ghcr") && !strings.Contains(lower, "smithery") {
		return text // the pattern is slow, and this runs for every description
	}
	return hosting.ReplaceAllString(text, " ")
}

// words returns the stems of a text's words.
func words(text string, humps bool) []string {
	found := spellings(text, humps)
	for i, word := range found {
		found[i] = stem(word)
	}
	return found
}

// spellings cuts text into its words, in lower case. Scripts that are written without
// spaces give overlapping pairs of characters. With humps, camelCase is cut too.
func spellings(text string, humps bool) []string {
	var found []string
	var run []rune
	flush := func() {
		if len(run) > 2 && unspaced(run[0]) {
			for i := range len(run) - 1 {
				found = append(found, string(run[i:i+2]))
			}
		} else if len(run) > 0 {
			found = append(found, strings.ToLower(string(run[:min(len(run), maxWord)])))
		}
		run = run[:0]
	}
	runes := []rune(norm.NFKC.String(unhosted(text)))
	for i, r := range runes {
		if !inWord(r) {
			flush()
			continue
		}
		if len(run) > 0 && (unspaced(r) != unspaced(run[0]) || humps && isHump(runes, i)) {
			flush()
		}
		run = append(run, r)
	}
	flush()
	return found
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func unspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// isHump reports whether a word starts at i, as at the U of getUser and the Q of SQLQuery.
func isHump(runes []rune, i int) bool {
	return unicode.IsUpper(runes[i]) &&
		(!unicode.IsUpper(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2]))
}

// stem brings the common forms of an English word together. The result need not be a word.
func stem(word string) string {
	if same, ok := synonyms[word]; ok {
		word = same
	}
	if rest, ok := strings.CutSuffix(word, "ies"); ok && len(rest) > 2 {
		return rest + "y"
	}
	if strings.HasSuffix(word, "ss") {
		return word
	}
	for _, suffix := range []string{"s", "ing", "ed", "e"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) > 2 {
			word = rest
		}
	}
	return word
}

// telling leaves out filler and repeats, unless nothing else would remain.
func telling(all []string) []string {
	var kept []string
	for _, word := range all {
		if !filler[word] && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	if kept == nil {
		return slices.Compact(all)
	}
	return kept
}

// trailingVerbs end names that put the verb last, such as session.list.
var trailingVerbs = stems("add create delete get list read remove search set update write")

// subject returns the one word that a tool's name acts on, or none if the name has no words.
func subject(name []string) []string {
	if n := len(name); n > 1 && trailingVerbs[name[n-1]] && !trailingVerbs[name[0]] {
		name = name[:n-1]
	}
	return name[max(len(name)-1, 0):]
}

// key is a name without its case and punctuation, so that createIssue is create_issue.
func key(name string) string {
	var kept []rune
	for _, r := range norm.NFKC.String(name) {
		if inWord(r) && len(kept) < 2*maxWord {
			kept = append(kept, unicode.ToLower(r))
		}
	}
	return string(kept)
}

// terseKey is the key of a phrase without its filler.
func terseKey(phrase string) string {
	return key(strings.Join(slices.DeleteFunc(strings.Fields(strings.ToLower(phrase)), func(word string) bool { return filler[stem(word)] }), ""))
}

// serverKey is a server's name without the words that any server's might have.
func serverKey(name string) string { return key(strings.Join(telling(words(name, false)), "")) }

// Kinship says how alike two tools' names are. A shared subject counts for more than a shared verb.
func Kinship(name string) func(other string) int {
	own := words(name, true)
	return func(other string) (score int) {
		theirs := words(other, true)
		for i, word := range own {
			if slices.Contains(theirs, word) {
				score += 2 + 2*min(i, 1)
			}
		}
		if score > 0 && len(theirs) == len(own) {
			score++
		}
		return score
	}
}

// NamesTool reports whether a query spells out a tool's name of several words, or the start of it.
// One word is as likely to mean a server.
func NamesTool(query, name string) bool {
	_, query = unqualify(readRequest(query).subject)
	asked := telling(words(query, true))
	return len(asked) > 1 && strings.HasPrefix(strings.Join(telling(words(name, true)), ""), strings.Join(asked, ""))
}
