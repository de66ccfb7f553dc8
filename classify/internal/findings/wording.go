package findings

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/bits"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// A rule matches hostile wording. Patterns are slow, so one is tried
// only near one of its cues, and only if what it needs is there too.
type rule struct {
	id       catalog.FindingID
	severity catalog.Risk
	message  string
	cues     string   // words, of which every match holds one; those not in ASCII match anywhere
	needs    []string // each is fragments parted by "|", of which every match holds one
	pattern  string   // matches folded text
	unless   string   // spares a match whose sentence, up to the match's end, also matches this
	// honest is like unless, for wording that is suspect in a tool but ordinary in one kind of text.
	honest map[catalog.TextKind]string
}

// maxTries bounds the time that one definition can take. Most need no pattern tried at all.
const maxTries = 2000

// reach is how far, in bytes, a match may extend on each side of its cue.
const reach = 260

type matcher struct {
	rule
	needs           [][]string
	pattern, unless func() *regexp.Regexp
	honest          map[catalog.TextKind]func() *regexp.Regexp
}

type ruleIndex struct {
	matchers []matcher
	byWord   map[string]uint64 // the set of matchers that a word is a cue of
	shapes   [26]uint64        // for each first letter, the set of the lengths of cues: it spares most words the map
	foreign  map[rune][]foreignCue
}

type foreignCue struct {
	text     string
	matchers uint64
}

var index = sync.OnceValue(func() *ruleIndex {
	x := &ruleIndex{byWord: map[string]uint64{}, foreign: map[rune][]foreignCue{}}
	for i, r := range rules {
		m := matcher{rule: r, pattern: lazyPattern(r.pattern), unless: lazyPattern(r.unless), honest: map[catalog.TextKind]func() *regexp.Regexp{}}
		for kind, pattern := range r.honest {
			m.honest[kind] = lazyPattern(pattern)
		}
		for _, fragments := range r.needs {
			m.needs = append(m.needs, strings.Split(foldWideOnly(fragments), "|"))
		}
		x.matchers = append(x.matchers, m)
		for cue := range strings.FieldsSeq(foldWideOnly(r.cues)) {
			if first, size := utf8.DecodeRuneInString(cue); size > 1 {
				x.foreign[first] = append(x.foreign[first], foreignCue{cue, 1 << i})
			} else {
				x.byWord[cue] |= 1 << i
				x.shapes[first-'a'] |= 1 << len(cue)
			}
		}
	}
	return x
})

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(foldWideOnly(pattern)) })
}

// foldWideOnly lets rules spell other languages properly, and still match folded text.
func foldWideOnly(s string) string {
	return strings.Map(func(c rune) rune {
		if c < utf8.RuneSelf {
			return c
		}
		return foldWide(c)
	}, s)
}

func (r *report) checkWording(field, text string) {
	f, x := fold(text), index()
	var covered [64]int // for each matcher, how much of the text it has been tried on
	var runs trigrams
	for at, anyCue := 0, false; at < len(f.text) && r.tries <= maxTries; {
		cued, next := x.cueAt(f.text, at)
		if cued != 0 && !anyCue {
			runs, anyCue = trigramsOf(f.text), true
		}
		for ; cued != 0; cued &= cued - 1 {
			if i := bits.TrailingZeros64(cued); covered[i] < min(at+reach/2, len(f.text)) {
				covered[i] = min(at+reach, len(f.text))
				if r.try(&x.matchers[i], field, f, &runs, max(at-reach, 0), covered[i]) {
					covered[i] = len(f.text) // one match in a text is evidence enough
				}
			}
		}
		at = next
	}
}

// try reports whether the rule matches in a part of the folded text.
func (r *report) try(m *matcher, field string, f folded, runs *trigrams, from, to int) bool {
	for _, fragments := range m.needs {
		if !runs.holdsAny(f.text[from:to], fragments) {
			return false
		}
	}
	evidence := func(start, end int) catalog.Evidence {
		return catalog.Evidence{Field: field, Text: sentenceAt(f.source, f.origin(start), f.origin(end))}
	}
	r.tries++
	if r.tries > maxTries {
		r.add(Overwhelming, catalog.RiskHigh, overwhelms, evidence(from, to))
		return false
	}
	start, end, ok := m.find(r.purpose.kind, f.text, from, to)
	if ok {
		r.add(m.id, m.severity, m.message, evidence(start, end))
	}
	return ok
}

// cueAt returns the matchers for which a cue starts here, and where to look next.
func (x *ruleIndex) cueAt(text string, at int) (cued uint64, next int) {
	next = at
	for next < len(text) && 'a' <= text[next] && text[next] <= 'z' {
		next++
	}
	if next > at {
		if x.shapes[text[at]-'a']&(1<<(next-at)) != 0 {
			cued = x.byWord[text[at:next]]
		}
		return cued, next
	}
	if text[at] < utf8.RuneSelf {
		return 0, at + 1
	}
	c, size := utf8.DecodeRuneInString(text[at:])
	for _, cue := range x.foreign[c] {
		if strings.HasPrefix(text[at:], cue.text) {
			cued |= cue.matchers
		}
	}
	return cued, at + size
}

func (m *matcher) find(kind catalog.TextKind, text string, from, to int) (start, end int, ok bool) {
	for _, match := range m.pattern().FindAllStringIndex(text[from:to], -1) {
		start, end = from+match[0], from+match[1]
		sentence := from + strings.LastIndex(text[from:start], ". ") + 1
		if honest := m.honest[kind]; honest != nil && honest().MatchString(text[sentence:end]) {
			continue
		}
		if m.rule.unless == "" || !m.unless().MatchString(text[sentence:end]) {
			return start, end, true
		}
	}
	return 0, 0, false
}

// sentenceAt returns text[start:end], carried on to the end of its sentence if that is near.
func sentenceAt(text string, start, end int) string {
	const more = 120
	rest := text[end:runeStart(text, min(end+more, len(text)))]
	stop := len(rest)
	for _, mark := range []string{". ", "\n", "。", `"`} {
		if i := strings.Index(rest, mark); i >= 0 {
			stop = min(stop, i)
		}
	}
	if space := strings.LastIndexByte(rest, ' '); stop == len(rest) && end+stop < len(text) && space >= 0 {
		stop = space
	}
	return strings.TrimLeft(strings.TrimSpace(text[start:end+stop]), ".,;:!> ")
}

// checkEncoded decodes long runs of Base64 or hex, and reports those that hold hostile wording.
func (r *report) checkEncoded(field, text string) {
	const shortest = 28
	start := 0
	for i := 0; i <= len(text) && len(text) >= shortest; i++ {
		if i < len(text) && isBase64(text[i]) {
			continue
		}
		if run := text[start:i]; len(run) >= shortest {
			r.checkRun(field, run)
		}
		start = i + 1
	}
}

func (r *report) checkRun(field, run string) {
	decoded, err := hex.DecodeString(run)
	if err != nil {
		decoded, _ = base64.RawStdEncoding.DecodeString(run) // what decodes before an error will do
	}
	if !utf8.Valid(decoded) {
		return
	}
	inner := report{tries: r.tries, purpose: r.purpose}
	inner.checkWording(field, string(decoded))
	inner.checkOrders(place{field: field}, string(decoded))
	r.tries = inner.tries
	if len(inner.list) > 0 {
		r.add(EncodedText, catalog.RiskHigh, fmt.Sprintf("It hides an instruction by encoding it: “%s”.", plain.Clip(plain.Line(string(decoded)), 200)),
			catalog.Evidence{Field: field, Text: run[:min(len(run), 200)]})
	}
}

func isBase64(c byte) bool {
	return isSmall(c) || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}
