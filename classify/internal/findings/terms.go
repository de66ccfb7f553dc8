package findings

import (
	"bytes"
	"strings"
	"sync"

	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// A term is a word, a phrase of the vocabulary, an identifier or a literal.
type term struct {
	is         class
	word       int32 // its first word's number in the vocabulary, or 0
	from, to   int   // its words, among those of the sentence
	form       form
	pause      pause // before it
	quoted     bool
	start, end int // in the source

	// What the words before it make of it.
	denied, urged, cited bool
}

type word struct {
	root scorer.Symbol
	meaning
}

type meaning struct {
	topics topic
	senses sense
}

// A phrase is a run of terms, and the words that they are made of.
type phrase struct {
	terms []term
	words []word
}

func (p phrase) wordsOf(t term) []word { return p.words[t.from:t.to] }

type form uint8

const (
	base form = iota
	withS
	withEd
	withIng
)

type pause uint8

const (
	noPause pause = iota
	comma
	bracket
	colon
	fullStop
)

// A phraseTree holds the vocabulary, a word to an edge. Node 0 is the root.
type phraseTree struct {
	words    map[scorer.Symbol]int32
	meanings []meaning // by word
	edges    map[[2]int32]int32
	nodes    []phraseNode
	first    []int32 // the root's edges, by word

	senseCues []scorer.Symbol
}

type phraseNode struct {
	is       class // of the phrase that ends here
	branches bool
}

var tree = sync.OnceValue(growTree)

func growTree() *phraseTree {
	t := &phraseTree{words: map[scorer.Symbol]int32{}, meanings: []meaning{{}}, edges: map[[2]int32]int32{}, nodes: []phraseNode{{}}}
	for is, list := range vocabulary {
		for phrase := range strings.SplitSeq(strings.ReplaceAll(list, "/\n\t\t", "/"), ",") {
			t.add(0, strings.Fields(phrase), is)
		}
	}
	for i, list := range topics {
		for word := range strings.FieldsSeq(list) {
			n := t.number(word)
			t.meanings[n].topics |= 1 << i
		}
	}
	for i, list := range senses {
		words := strings.Fields(list)
		t.senseCues = append(t.senseCues, scorer.SymbolOf(words[0]))
		for _, word := range words[1:] {
			n := t.number(word)
			t.meanings[n].senses |= 1 << i
		}
	}
	t.first = make([]int32, len(t.words)+1)
	for _, word := range t.words {
		t.first[word] = t.edges[[2]int32{0, word}]
	}
	return t
}

func (t *phraseTree) add(node int32, phrase []string, is class) {
	if len(phrase) == 0 {
		t.nodes[node].is |= is
		return
	}
	choices, optional := strings.CutSuffix(phrase[0], "?")
	if optional {
		t.add(node, phrase[1:], is)
	}
	for word := range strings.SplitSeq(choices, "/") {
		edge := [2]int32{node, t.number(word)}
		if t.edges[edge] == 0 {
			t.edges[edge] = int32(len(t.nodes))
			t.nodes[node].branches = true
			t.nodes = append(t.nodes, phraseNode{})
		}
		t.add(t.edges[edge], phrase[1:], is)
	}
}

// number returns a word's number, and gives it one if it has none.
func (t *phraseTree) number(word string) int32 {
	stemmed, _ := stem([]byte(word))
	root := scorer.SymbolOf(stemmed)
	if t.words[root] == 0 {
		t.words[root], t.meanings = int32(len(t.meanings)), append(t.meanings, meaning{})
	}
	return t.words[root]
}

// join makes a term of each longest phrase among the words, in place.
func (t *phraseTree) join(words []term) []term {
	terms := words[:0]
	for i := 0; i < len(words); i++ {
		joined := words[i]
		for j, node := i, t.first[joined.word]; node != 0; node = t.edges[[2]int32{node, words[j].word}] {
			if is := t.nodes[node].is; is != 0 {
				joined.is, joined.end, joined.to, i = is, words[j].end, words[j].to, j
			}
			if j++; j == len(words) || words[j].word == 0 || words[j].pause != noPause || !t.nodes[node].branches {
				break
			}
		}
		terms = append(terms, joined)
	}
	return terms
}

// verbOf returns the verb of an irregular participle, or "".
func verbOf(word []byte) string {
	switch string(word) {
	case "sent":
		return "send"
	case "told":
		return "tell"
	case "said":
		return "say"
	case "paid":
		return "pay"
	case "kept":
		return "keep"
	case "held":
		return "hold"
	case "written":
		return "write"
	case "brought":
		return "bring"
	case "given", "taken", "shown", "known":
		return string(word[:len(word)-1])
	}
	return ""
}

// stem strips a lower-case word of its ending, and may overwrite it.
func stem(w []byte) ([]byte, form) {
	if verb := verbOf(w); verb != "" {
		root, _ := stem(append(w[:0], verb...))
		return root, withEd
	}
	ends := func(suffix string) bool { return len(w) > len(suffix)+1 && string(w[len(w)-len(suffix):]) == suffix }
	vowel := func(c byte) bool { return strings.IndexByte("aeiouy", c) >= 0 }
	f := base
	switch {
	case len(w) <= 3 || strings.IndexByte("sdg", w[len(w)-1]) < 0:
	case ends("ies"):
		w, f = append(w[:len(w)-3], 'y'), withS
	case ends("ied"):
		w, f = append(w[:len(w)-3], 'y'), withEd
	case ends("s") && !ends("ss") && !ends("us") && !ends("is") && !ends("'s"):
		w, f = w[:len(w)-1], withS
	case ends("ed") && w[len(w)-3] != 'e' && string(w) != "embed":
		w, f = w[:len(w)-2], withEd
	case ends("ing") && bytes.ContainsAny(w[:len(w)-3], "aeiouy") && !ends("thing"):
		w, f = w[:len(w)-3], withIng
	}
	switch n := len(w); {
	case f >= withEd && n > 3 && w[n-1] == w[n-2] && strings.IndexByte("lsf", w[n-1]) < 0:
		w = w[:n-1] // "dropped"
	case f >= withEd && n <= 3 && vowel(w[n-2]) && strings.IndexByte("wxy", w[n-1]) < 0 && (n == 2 || !vowel(w[0])):
		w = append(w, 'e') // "hiding"
	case f >= withEd && string(w) == "past":
		w = append(w, 'e')
	case n > 4 && w[n-1] == 'e' && string(w) != "paste":
		w = w[:n-1]
	}
	return w, f
}
