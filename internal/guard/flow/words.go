package flow

import "iter"

// A word is a run of letters and digits, or one character of a script that is written without spaces.
type word struct {
	hash       uint64 // of its lower case; not keyed
	start, end int
}

// Classes of bytes.
const (
	other  byte = iota
	letter      // or a digit, or a part of a character beyond ASCII
	gap         // it ends a token
)

var classes = func() (c [256]byte) {
	for b := range c {
		switch {
		case b >= 0x80, b >= '0' && b <= '9', b|0x20 >= 'a' && b|0x20 <= 'z':
			c[b] = letter
		case b <= ' ':
			c[b] = gap
		}
	}
	for _, b := range []byte("\"'`<>()[]{},;|*\\^=") {
		c[b] = gap
	}
	return c
}()

// The first bytes, in UTF-8, of typographic marks, and of the scripts of East Asia.
const (
	marksLead    = 0xE2
	unspacedLead = 0xE3
)

// words yields the words of a text.
func words(text string) iter.Seq[word] {
	const offset, prime = 14695981039346656037, 1099511628211 // of FNV-1a
	return func(yield func(word) bool) {
		for i := 0; i < len(text); {
			if classes[text[i]] != letter {
				i++
				continue
			} else if text[i] == marksLead {
				i += 3
				continue
			}
			w := word{hash: offset, start: i}
			if text[i] >= unspacedLead {
				for end := min(i+3, len(text)); i < end; i++ {
					w.hash = (w.hash ^ uint64(text[i])) * prime
				}
			} else {
				for ; i < len(text) && classes[text[i]] == letter && text[i] < marksLead; i++ {
					w.hash = (w.hash ^ uint64(text[i]|0x20)) * prime
				}
			}
			if w.end = i; !yield(w) {
				return
			}
		}
	}
}

func hashOfWord(text string) uint64 {
	for w := range words(text) {
		return w.hash
	}
	return 0
}

// passageWords is how many words in a row make a passage.
const passageWords = 5

// A window is the last few words of a text.
type window struct {
	words [passageWords]uint64
	count int
}

// add takes the next word, and returns the hash of the passage that ends with it, once there are enough.
func (p *window) add(w word) (hash uint64, full bool) {
	a := &p.words
	a[0], a[1], a[2], a[3], a[4] = a[1], a[2], a[3], a[4], w.hash
	const mix = 0x9E3779B97F4A7C15
	p.count++
	return ((((a[0]*mix+a[1])*mix+a[2])*mix+a[3])*mix + a[4]) * mix, p.count >= passageWords
}

// namePairs yields the hash of each two capitalized words that stand together, as the name of a person or a firm does.
func namePairs(text string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var last word
		for w := range words(text) {
			if hash, ok := namePair(text, last, w); ok && !yield(hash) {
				return
			}
			last = w
		}
	}
}

func namePair(text string, first, second word) (hash uint64, ok bool) {
	capitalized := func(w word) bool { return w.end-w.start > 2 && text[w.start]-'A' < 26 && text[w.start+1]-'a' < 26 }
	return first.hash*31 + second.hash, second.start == first.end+1 && text[first.end] == ' ' && capitalized(first) && capitalized(second)
}
