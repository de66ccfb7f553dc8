// Package secret finds credentials in text, also in encoded forms, and hides them.
//
// The formats are the default rules of gitleaks. One pass finds the rules' keywords, and a rule's expression runs only at a
// keyword, after a cheap check of what follows it.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Match is a secret at text[Start:End], without its label or quotes.
type Match struct {
	Rule       string
	Start, End int
}

const (
	// maxSecret is the length of the longest secret that is found whole. It holds a private key of any size in use.
	maxSecret = 32 << 10
	// reach is how far an expression looks from a keyword that does not begin its match.
	reach = 320
)

// Find returns the secrets in text, sorted and not overlapping. The text may be JSON: no match splits a backslash escape or a
// UTF-8 character. Find takes time linear in the length of text, and is safe for concurrent use.
func Find(text string) []Match {
	s := search{text: text}
	keywords().scan(&s)
	for i, m := range s.found {
		s.found[i].Start, s.found[i].End = widen(text, m.Start, m.End)
	}
	return merge(s.found)
}

// search is the state of one call of [Find].
type search struct {
	text  string
	found []Match
	// done says how far each rule has read, so that none reads a stretch again and again.
	done map[*rule]int
	// labelEnd is the end of the last label that the generic rule has judged.
	labelEnd int
	// keyEnded is where the last line of a key or certificate was last seen.
	keyEnded int
}

func (s *search) skip(r *rule, to int) {
	if s.done == nil {
		s.done = map[*rule]int{}
	}
	s.done[r] = to
}

// try applies a keyword's rule at one place where the keyword stands.
func (s *search) try(k *keyword, at int) {
	switch k.rule.ID {
	case urlRule:
		s.urlPassword(at, at+len(k.text))
		return
	case genericRule:
		s.generic(k.rule, at)
		return
	case keyEndRule:
		s.keyEnd(at)
		return
	}
	switch lead := k.lead(); {
	case lead.inner:
		s.around(k.rule, at)
	case lead.label:
		s.labelled(k.rule, at)
	case lead.fits(s.text, at):
		s.token(k.rule, at)
	}
}

// token applies a rule whose match begins at its keyword.
func (s *search) token(r *rule, at int) {
	if at < s.done[r] {
		return
	}
	window := s.text[at:min(at+maxSecret, len(s.text))]
	if r.ID == curlRule {
		window = window[:min(reach, len(window))]
		if next := strings.Index(window[1:], "curl"); next >= 0 {
			window = window[:1+next]
		}
		if !strings.Contains(window, "-u ") && !strings.Contains(window, "--user") {
			return
		}
		window = flatten(window)
	}
	loc := r.anchored().FindStringSubmatchIndex(window)
	if loc == nil {
		return
	}
	start, end := r.secret(window, loc)
	switch r.ID {
	case pemRule:
		if !hasKeyBody(window[start:end]) {
			return // a real key may begin where this mention of one ends
		}
	case curlRule:
		user, password, _ := strings.Cut(window[start:end], ":")
		if password != "" {
			start += len(user) + 1
		}
		if placeholder(window[start:end]) || password == user {
			end = start
		}
	default:
		end = start + beforeEscape(window[start:end])
	}
	s.skip(r, at+end)
	if r.accepts(window[start:end], window[:loc[1]], s.line(at)) {
		s.found = append(s.found, Match{r.ID, at + start, at + end})
	}
}

// around applies a rule whose keyword stands inside its match, to the word that holds the keyword and a label before that.
func (s *search) around(r *rule, at int) {
	if at < s.done[r] {
		return
	}
	from, to := at, at+span(s.text[at:], &inWord, reach)
	for from > max(0, at-reach) && inWord[s.text[from-1]] {
		from--
	}
	if from > 0 && s.text[from-1] == '\\' {
		_, width := backslash(s.text[from-1:])
		from = min(at, from-1+width)
	}
	if to-from < 20 {
		return
	}
	s.skip(r, min(to, at+reach/2))
	if !random(s.text[from:to]) {
		return
	}
	if r.hasLabel {
		from = max(0, from-maxLabel)
	}
	window := flatten(s.text[from:min(to+1, len(s.text))])
	for _, loc := range r.floating().FindAllStringSubmatchIndex(window, -1) {
		start, end := r.secret(window, loc)
		if !identifier(window[start:end]) && r.accepts(window[start:end], window[loc[0]:loc[1]], s.line(at)) {
			s.found = append(s.found, Match{r.ID, from + start, from + end})
		}
	}
}

// keyEnd finds the last lines of a private key whose start is cut off, before the "-----END" at text[at].
func (s *search) keyEnd(at int) {
	from := max(s.keyEnded, at-maxSecret)
	s.keyEnded = at
	fence := lastFence().FindString(s.text[at:min(at+maxLabel, len(s.text))])
	if fence == "" {
		return
	}
	start := at
	for rest := flatten(s.text[from:at]); ; {
		rest = strings.TrimRight(rest, " \t\r\n")
		line := rest[len(strings.TrimRight(rest, lettersAndDigits+"+/=")):]
		if line == "" || start < at && len(line) < minWidth {
			break
		}
		rest = rest[:len(rest)-len(line)]
		start = from + len(rest)
	}
	if hasKeyBody(s.text[start:at]) {
		s.found = append(s.found, Match{pemRule, start, at + len(fence)})
	}
}

var lastFence = lazy(`^-----END[ A-Z]* PRIVATE KEY-----`)

// urlPassword finds the password in the user part of the URL whose "://" is text[at:from].
func (s *search) urlPassword(at, from int) {
	authority := s.text[from : from+span(s.text[from:], &inAuthority, reach)]
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		return
	}
	user, password, _ := strings.Cut(authority[:end], ":")
	if placeholder(password) || password == user && !random(user) || strings.HasSuffix(s.text[:at], password) {
		return
	}
	s.found = append(s.found, Match{urlRule, from + len(user) + 1, from + end})
}

// line returns the line at a place, as far as [reach] to either side.
func (s *search) line(at int) string {
	before, after := s.text[max(0, at-reach):at], s.text[at:min(at+reach, len(s.text))]
	after, _, _ = strings.Cut(after, "\n")
	return s.text[at-len(before)+strings.LastIndexByte(before, '\n')+1 : at+len(after)]
}

// merge sorts matches and joins those that overlap, under the name of a rule for one format if there is one.
func merge(found []Match) []Match {
	slices.SortStableFunc(found, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := found[:0]
	for _, m := range found {
		if len(merged) == 0 || m.Start >= merged[len(merged)-1].End {
			merged = append(merged, m)
			continue
		}
		last := &merged[len(merged)-1]
		if last.End = max(last.End, m.End); !last.HasFormat() {
			last.Rule = m.Rule
		}
	}
	return merged
}

// HasFormat reports whether the secret is of a known kind, and is not known only by its label or its place in a URL.
func (m Match) HasFormat() bool {
	return m.Rule != genericRule && m.Rule != urlRule && m.Rule != curlRule
}

// widen moves the ends of text[start:end] outwards until neither splits an escape or a character.
func widen(text string, start, end int) (int, int) {
	start, _ = unitAt(text, start)
	if from, to := unitAt(text, end); from < end {
		end = to
	}
	return start, end
}

// unitAt returns the bounds of the backslash escape or the character that holds text[i].
func unitAt(text string, i int) (start, end int) {
	if i == len(text) {
		return i, i
	}
	for from := max(0, i-11); from <= i; from++ {
		if text[from] == '\\' && !escaped(text, from) {
			if _, width := backslash(text[from:]); from+width > i {
				return from, from + width
			}
		} else if _, width := utf8.DecodeRuneInString(text[from:]); from+width > i {
			return from, from + width
		}
	}
	return i, i + 1
}

// escaped reports whether an odd number of backslashes stands before text[i].
func escaped(text string, i int) bool {
	return (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1
}

// beforeEscape returns the length of a token up to its first escape other than an escaped slash.
func beforeEscape(token string) int {
	for i := range len(token) {
		if token[i] == '\\' && !strings.HasPrefix(token[i:], `\/`) {
			return i
		}
	}
	return len(token)
}

// flatten overwrites each escaped quote or white space with the character that it stands for. Offsets stay as they are.
var flatten = strings.NewReplacer(`\\\"`, `"  "`, `\"`, `""`, `\\n`, "\n\n\n", `\n`, "\n\n", `\r`, "\r\r", `\t`, "\t\t").Replace

// hasKeyBody reports whether what begins with a private key's first line holds key material, and is not code or a manual.
func hasKeyBody(pem string) bool {
	for i := 0; i < len(pem); i++ {
		n := span(pem[i:], &inBase64, len(pem))
		if n >= 24 && random(pem[i:i+n]) {
			return true
		}
		i += n
	}
	return false
}
