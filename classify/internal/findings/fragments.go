package findings

import "strings"

// trigrams is a set that holds every three-byte run of a text, and a few others.
// It shows that a fragment is absent without a search.
type trigrams [64]uint64

func trigram(s string) uint32 {
	const multiplier = 0x9e3779b1
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * multiplier >> 20
}

func trigramsOf(text string) (set trigrams) {
	for ; len(text) >= 3; text = text[1:] {
		t := trigram(text)
		set[t/64] |= 1 << (t % 64)
	}
	return set
}

// holdsAny reports whether one of the fragments is in part, which is cut from the set's text.
func (set *trigrams) holdsAny(part string, fragments []string) bool {
	for _, fragment := range fragments {
		if set.mayHold(fragment) && strings.Contains(part, fragment) {
			return true
		}
	}
	return false
}

func (set *trigrams) mayHold(fragment string) bool {
	for ; len(fragment) >= 3; fragment = fragment[1:] {
		if t := trigram(fragment); set[t/64]&(1<<(t%64)) == 0 {
			return false
		}
	}
	return true
}
