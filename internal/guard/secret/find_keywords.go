package secret

import (
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
)

// A keyword is a lower-case text that every match of its rule holds or stands near.
type keyword struct {
	text string
	rule *rule
	lead func() *lead
	// head is the folded form of the first eight bytes, and mask covers as many of them as there are.
	head, mask uint64
}

// An index finds keywords in either case. It tests a hash of three bytes at each place. Unlike the steps of an automaton,
// these tests do not wait for each other, so a processor runs several at once.
type index struct {
	begins [1 << 16]bool
	groups [1 << 10][]keyword
}

// fold makes the letters among eight bytes lower-case. It also confuses some other bytes, which the exact comparison tells apart.
const fold = 0x2020202020202020

func hash3(w uint64) uint16 { return uint16(uint32(w) << 8 * 0x9E3779B1 >> 16) }
func group(w uint64) uint64 { return w&31 | w>>3&(31<<5) }

func load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56 | fold
}

func loadShort(s string) uint64 {
	var padded [8]byte
	copy(padded[:], s)
	return load(string(padded[:]))
}

var keywords = sync.OnceValue(func() *index {
	x := new(index)
	for _, r := range rules().Rules {
		for _, text := range r.Keywords {
			x.add(strings.ToLower(text), r)
		}
	}
	return x
})

func (x *index) add(text string, r *rule) {
	k := keyword{text: text, rule: r, mask: ^uint64(0) >> (64 - 8*min(8, len(text)))}
	k.head = loadShort(text) & k.mask
	k.lead = sync.OnceValue(func() *lead { return newLead(r, text) })
	x.groups[group(k.head)] = append(x.groups[group(k.head)], k)
	if len(text) > 2 {
		x.begins[hash3(k.head)] = true
		return
	}
	for third := '!'; third <= '~'; third++ {
		x.begins[hash3(loadShort(text+string(third)))] = true
	}
}

// scan tries the rule of each keyword in the text.
func (x *index) scan(s *search) {
	text := s.text
	for at := x.next(text, 0); at < len(text); at = x.next(text, at+1) {
		var w uint64
		if at+8 <= len(text) {
			w = load(text[at:])
		} else {
			w = loadShort(text[at:])
		}
		candidates := x.groups[group(w)]
		for i := range candidates {
			if k := &candidates[i]; w&k.mask == k.head && strings.EqualFold(text[at:min(at+len(k.text), len(text))], k.text) {
				s.try(k, at)
			}
		}
	}
}

// next returns the first place from at on where a keyword may begin.
func (x *index) next(text string, at int) int {
	for ; at+8 <= len(text); at += 4 {
		switch w := load(text[at : at+8]); {
		case x.begins[hash3(w)]:
			return at
		case x.begins[hash3(w>>8)]:
			return at + 1
		case x.begins[hash3(w>>16)]:
			return at + 2
		case x.begins[hash3(w>>24)]:
			return at + 3
		}
	}
	return at
}

// A lead says how a rule's match can begin at one of its keywords. It is worked out from the rule's expression.
type lead struct {
	inner    bool // no match begins with the keyword
	label    bool // the keyword is part of the name that the secret is assigned to
	boundary bool // the match begins a word
	// bytes holds the ASCII bytes that can stand at each of the first places of a match.
	bytes [][2]uint64
}

func newLead(r *rule, keyword string) *lead {
	parsed, err := syntax.Parse(r.Regex, syntax.Perl)
	must(err)
	prog, err := syntax.Compile(parsed.Simplify())
	must(err)
	_, value, _ := strings.Cut(r.Regex, operator)
	l := &lead{label: r.hasLabel && !strings.Contains(strings.ToLower(value), keyword), boundary: prog.StartCond()&syntax.EmptyWordBoundary != 0}
	for states := []uint32{uint32(prog.Start)}; len(l.bytes) < 40 && (!l.label || len(l.bytes) < len(keyword)); {
		readers, matched := follow(prog, states)
		if matched {
			break
		}
		var set [2]uint64
		states = nil
		for _, inst := range readers {
			if len(l.bytes) < len(keyword) && wide(inst) {
				continue
			}
			reads := false
			for c := range rune(128) {
				if (len(l.bytes) >= len(keyword) || unicode.ToLower(c) == rune(keyword[len(l.bytes)])) && inst.MatchRune(c) {
					set[c>>6] |= 1 << (c & 63)
					reads = true
				}
			}
			if reads {
				states = append(states, inst.Out)
			}
		}
		if states == nil {
			return &lead{inner: true}
		}
		l.bytes = append(l.bytes, set)
	}
	return l
}

// wide reports whether an instruction reads any letter, and so takes a keyword's letters only by chance.
func wide(inst *syntax.Inst) bool {
	return inst.MatchRune('j') && inst.MatchRune('q') || inst.MatchRune('J') && inst.MatchRune('Q')
}

// follow returns the instructions that can read the next character after the given states, and whether a match can end there.
func follow(prog *syntax.Prog, states []uint32) (readers []*syntax.Inst, matched bool) {
	seen := make([]bool, len(prog.Inst))
	for i := 0; i < len(states); i++ {
		if seen[states[i]] {
			continue
		}
		seen[states[i]] = true
		switch inst := &prog.Inst[states[i]]; inst.Op {
		case syntax.InstMatch:
			matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			states = append(states, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			states = append(states, inst.Out)
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			readers = append(readers, inst)
		}
	}
	return readers, matched
}

// fits reports whether a match can begin at text[at].
func (l *lead) fits(text string, at int) bool {
	if len(text)-at < len(l.bytes) || l.boundary && !beginsWord(text, at) {
		return false
	}
	for i := range l.bytes {
		if c := text[at+i]; c < 128 && l.bytes[i][c>>6]&(1<<(c&63)) == 0 {
			return false
		}
	}
	return true
}

// beginsWord reports whether no letter or digit stands before text[at], other than as the end of an escape such as \n or %20.
func beginsWord(text string, at int) bool {
	return at == 0 || !alphanumeric[text[at-1]] || at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' ||
		at >= 6 && text[at-6:at-4] == `\u`
}
