package secret

import (
	"strings"
	"sync"
)

type byteSet [256]bool

func setOf(members string) (set byteSet) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const (
	digits           = "0123456789"
	letters          = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	lettersAndDigits = letters + digits
)

var (
	letter       = setOf(letters)
	alphanumeric = setOf(lettersAndDigits)
	quote        = setOf("\"'`")
	blank        = setOf(" \t")
	inHex        = setOf(digits + "abcdefABCDEF")
	inBase64     = setOf(lettersAndDigits + "+/_-")
	inLabel      = setOf(lettersAndDigits + "_.-")
	inToken      = setOf(lettersAndDigits + "+/_-.=~")
	inWord       = setOf(lettersAndDigits + "+/_-.=~:@%|")
	inAuthority  = setOf(lettersAndDigits + "+_-.=~:@%|!$&()*,;^<>{}")
	inPassword   = setOf(lettersAndDigits + "+_-.=~:@%|!$&()*,;^<>[]{}/?#")
)

// span returns how many bytes at the start of s are in the set, up to a limit.
func span(s string, set *byteSet, limit int) int {
	s = s[:min(limit, len(s))]
	for i := range len(s) {
		if !set[s[i]] {
			return i
		}
	}
	return len(s)
}

// wordPairs says which letter commonly follows which in a word. It is counted from gitleaks' stopwords.
var wordPairs = sync.OnceValue(func() *[32][32]bool {
	var counts [32][32]int
	var common [32][32]bool
	for _, r := range rules().Rules {
		for _, a := range r.Allowlists {
			for _, word := range a.Stopwords {
				for i := 1; i < len(word); i++ {
					if a, b := word[i-1], word[i]; letter[a] && letter[b] {
						counts[a&31][b&31]++
						common[a&31][b&31] = counts[a&31][b&31] >= 3
					}
				}
			}
		}
	}
	return &common
})

// random reports whether s reads as generated, and not as words, a name in code or a number. Entropy cannot tell these apart
// in a short text, but the share of neighbouring characters that could be part of a word can.
func random(s string) bool {
	wordlike, odd := pairs(s)
	return odd >= 4 && 5*odd > 3*wordlike && varied(s)
}

// randomPassword is [random] with a lower bar, for a value that is labelled as a password and may be short.
func randomPassword(s string) bool {
	wordlike, odd := pairs(s)
	return odd >= 3 && 5*odd > 2*wordlike && varied(s)
}

// Guessable reports whether a secret is a word or two, such as "development", which a text may hold without meaning the secret.
func Guessable(value string) bool { return len(value) <= 24 && !randomPassword(value) }

// varied reports whether s has a letter, and does not mostly repeat its characters.
func varied(s string) bool {
	repeats := 0
	for i := 1; i < len(s); i++ {
		if s[i] == s[i-1] {
			repeats++
		}
	}
	return 2*repeats < len(s) && strings.ContainsAny(s, letters)
}

// pairs counts the neighbouring characters in s that could be part of a word, and those that could not. What divides words counts
// as neither.
func pairs(s string) (wordlike, odd int) {
	common := wordPairs()
	run := 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		hump := a >= 'a' && b <= 'Z'
		switch {
		case inLabel[a] && !alphanumeric[a] || inLabel[b] && !alphanumeric[b] || a == '/' || b == '/':
			run = 0
		case !letter[a] || !letter[b]:
			odd, run = odd+1, 0
		case hump && run >= 2:
			run = 0
		case !hump && common[a&31][b&31] && (a >= 'a' || b <= 'Z' || run == 0):
			wordlike, run = wordlike+1, run+1
		default:
			odd, run = odd+1, 0
		}
	}
	return wordlike, odd
}

// identifier reports whether s has the form of a UUID, a hash or an account's address on a blockchain.
func identifier(s string) bool {
	s = strings.TrimPrefix(s, "0x")
	if len(s) == 36 && strings.Count(s, "-") == 4 {
		s = strings.ReplaceAll(s, "-", "")
	}
	return span(s, &inHex, len(s)) == len(s)
}

var standIn = lazy(`(?i)^(|\$\w+|\$\(.*|%\w+%|%[a-z]|<.*>|\[.*\]|\{.*\}|:\w+|x+|\*+|\.+|` +
	`(my|db|the|some|test|user|admin|root|secure|strong|super)?[_-]?(pass(wd|word)?|pwd?|secret|token|(api[_-]?)?key)\d{0,3}|` +
	`postgres|mysql|root|admin|user|guest|test|foo|bar|baz|p|x-oauth-basic)$|` +
	`[$#]\{|\{\{|^<?your|>[@:]<|[_-](here|password|token)$|change[_-]?(me|it)|example|placeholder|redacted|xxxxx|\*\*\*|\.\.\.`)

// placeholder reports whether a value evidently stands in for a secret.
func placeholder(value string) bool { return standIn().MatchString(value) }
