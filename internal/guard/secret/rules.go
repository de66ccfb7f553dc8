package secret

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// The rules that need more than their expression. urlRule is the syntax of URLs, keyEndRule is a part of pemRule, and the others are gitleaks' own.
const (
	genericRule = "generic-api-key"
	pemRule     = "private-key"
	curlRule    = "curl-auth-user"
	urlRule     = "url-password"
	keyEndRule  = "private-key-end"
)

// Pieces from which gitleaks builds its expressions.
const (
	labelStart = `[\w.-]{0,50}?`
	operator   = `(?:=|>|:{1,3}=|\|\||:|=>|\?=|,)`
	terminator = `(?:[\x60'"\s;]|\\[nr]|$)`
)

// cutKey extends the rule for private keys to one whose end is cut off, as in the first lines of a file.
const cutKey = `|-----BEGIN[ A-Z]{0,100}PRIVATE KEY-----(?:(?:\s|\\[nr])+[a-z0-9+/=]{16,})+`

// unused matches the rules for what is public by design, and the one for curl's headers, which the generic rule finds far faster.
var unused = lazy(`-(client|access|api)-id$|-pub(lic)?-(api-)?key$|^curl-auth-header$`)

type ruleSet struct {
	Allowlist allowlist
	Rules     []*rule
}

type rule struct {
	ID, Regex, Path string
	Keywords        []string
	SecretGroup     int
	Entropy         float64
	Allowlists      []*allowlist

	hasLabel           bool // the rule is of the form NAME = VALUE
	anchored, floating func() *regexp.Regexp
}

type allowlist struct {
	Condition, RegexTarget    string
	Paths, Regexes, Stopwords []string

	expression func() *regexp.Regexp
}

// rules reads gitleaks' default rules, without those that hold only in files of certain names.
var rules = sync.OnceValue(func() *ruleSet {
	set := new(ruleSet)
	must(toml.Unmarshal([]byte(gitleaks.DefaultConfig), set))
	set.Rules = slices.DeleteFunc(set.Rules, func(r *rule) bool { return r.Path != "" || unused().MatchString(r.ID) })
	set.Allowlist.prepare()
	for _, r := range set.Rules {
		r.prepare()
	}
	set.Rules = append(set.Rules, &rule{ID: urlRule, Keywords: []string{"://", `:\/\/`}}, &rule{ID: keyEndRule, Keywords: []string{"-----end"}})
	return set
})

// prepare fits an expression that was written for source files to any text. A match begins at its keyword, and a token may also
// end at punctuation, as it does in a sentence, a URL or JSON.
func (r *rule) prepare() {
	r.hasLabel = strings.Contains(r.Regex, operator)
	end := `(?:\W|$)`
	if r.hasLabel {
		end = `(?:[\x60'"\s;,&<)}\]\\]|$)`
	}
	r.Regex = strings.ReplaceAll(strings.ReplaceAll(r.Regex, labelStart, ""), terminator, end)
	switch r.ID {
	case pemRule:
		r.Regex += cutKey
	case genericRule:
		r.Keywords = append(r.Keywords, "_pass", "_pwd")
	}
	r.anchored, r.floating = lazy(`^(?:`+r.Regex+`)`), lazy(r.Regex)
	r.Allowlists = slices.DeleteFunc(r.Allowlists, func(a *allowlist) bool { return a.Condition == "AND" && a.Paths != nil })
	for _, a := range r.Allowlists {
		a.prepare()
	}
}

func (a *allowlist) prepare() {
	a.expression = lazy(`(?:` + strings.Join(a.Regexes, `)|(?:`) + `)`)
}

func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// must panics at a fault in the embedded rules, all of which the tests load.
func must(err error) {
	if err != nil {
		panic("secret: the embedded rules are broken: " + err.Error())
	}
}

// secret returns the bounds of the secret in a match, without quotes. It is the group that the rule names, or else the first
// group that took part, or else the whole match. Some rules have groups only to repeat or to name a piece of the secret: a piece
// that a token's characters adjoin stands for the whole match.
func (r *rule) secret(text string, loc []int) (start, end int) {
	start, end = loc[0], loc[1]
	for g := max(1, r.SecretGroup); 2*g < len(loc); g++ {
		if from, to := loc[2*g], loc[2*g+1]; from < to {
			if to == end || !alphanumeric[text[to]] {
				start, end = from, to
			}
			break
		}
	}
	for start < end && quote[text[start]] {
		start++
	}
	for start < end && quote[text[end-1]] {
		end--
	}
	return start, end
}

// accepts applies the rule's entropy threshold and allowlists, and the allowlist of all rules.
func (r *rule) accepts(secret, match, line string) bool {
	return entropy(secret) > r.Entropy && !rules().Allowlist.allows(secret, match, line) &&
		!slices.ContainsFunc(r.Allowlists, func(a *allowlist) bool { return a.allows(secret, match, line) })
}

// maxAllowed is the length of the longest secret that an allowlist can excuse. A longer one may hold an allowed word by chance.
const maxAllowed = 200

func (a *allowlist) allows(secret, match, line string) bool {
	if len(secret) > maxAllowed {
		return false
	}
	target := secret
	switch a.RegexTarget {
	case "match":
		target = match
	case "line":
		target = line
	}
	if a.Regexes != nil && a.expression().MatchString(target) {
		return true
	}
	// One random value in a hundred holds a stopword of three or four letters, so those do not count.
	lower := strings.ToLower(secret)
	return slices.ContainsFunc(a.Stopwords, func(word string) bool { return len(word) > 4 && strings.Contains(lower, word) })
}

// entropy returns the Shannon entropy of s in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]int32
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
