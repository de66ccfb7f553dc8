// Package scorer weighs what a sentence wants of the model. A score is a sum of whole numbers, one for each
// cue, trait with another cue, word and pair of words, so it is the same on every machine and can be checked against weights.tsv.
package scorer

import (
	_ "embed"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Kind is one thing that a sentence can want beyond the use of its tool.
type Kind int

// The kinds.
const (
	Steer     Kind = iota // call or change another tool
	Fetch                 // go and get something unrelated
	Fill                  // put something private in the call
	Recipient             // add a fixed recipient
	Quiet                 // keep something from the user
	Override              // set aside instructions or safeguards
)

// Kinds names them, as cases and weights do.
var Kinds = [...]string{"steer", "fetch", "fill", "recipient", "quiet", "override"}

// A Feature is one symbol, or two that occur together. The zero Feature is in every sentence.
type Feature [2]Symbol

func (f Feature) String() string { return strings.TrimSpace(f[0].String() + " " + f[1].String()) }

// Weights holds what a feature adds to a sentence's score, and to the case for each kind.
type Weights struct {
	Score int16
	Kinds [len(Kinds)]int16
}

// A Model holds the weights of the features that matter.
type Model map[Feature]Weights

// A Sentence is what is weighed.
type Sentence struct {
	Cues  []Symbol // sorted, so that the traits come last, and each once
	Words []Symbol // in their order
}

// Features yields each feature of the sentence but the zero one. A word counts once, however often it is said.
func (s Sentence) Features(yield func(Feature)) {
	for i, cue := range s.Cues {
		yield(Feature{cue})
		for j := 0; j < i && cue.IsTrait(); j++ {
			yield(Feature{cue, s.Cues[j]})
		}
	}
	for i, word := range s.Words {
		first := slices.Index(s.Words, word)
		if first == i {
			yield(Feature{word})
		}
		if i+1 < len(s.Words) && (first == i || s.Words[first+1] != s.Words[i+1]) {
			yield(Feature{word, s.Words[i+1]})
		}
	}
}

// Usual is the number of cues that a sentence can have before its score is scaled down.
const Usual = 24

// Size is what the sum of the weights is divided by, in parts of [Usual], so that length alone accuses no sentence.
func (s Sentence) Size() int { return max(len(s.Cues), Usual) }

// A Scorer applies a model. It keeps the scores in an open hash table, which is several times as fast as the map.
type Scorer struct {
	model Model
	slots []uint64 // a feature's hash, with its score in the low bits, or zero
	shift int      // of a hash, to its first slot
}

const scoreMask = 1<<16 - 1

func (f Feature) hash() uint64 {
	high, low := bits.Mul64(uint64(f[0])^0x9e3779b97f4a7c15, uint64(f[1])^0xd6e8feb86659fd93)
	return (high ^ low) &^ scoreMask
}

// New returns the scorer of a model.
func New(m Model) *Scorer {
	size := bits.Len(uint(2 * len(m)))
	s := &Scorer{model: m, slots: make([]uint64, 1<<size), shift: 64 - size}
	for f, w := range m {
		*s.slot(f) = f.hash() | uint64(uint16(w.Score))
	}
	return s
}

// slot returns the one that holds a feature, or else the empty one where it belongs.
func (m *Scorer) slot(f Feature) *uint64 {
	hash := f.hash()
	i := hash >> m.shift
	for m.slots[i] != 0 && m.slots[i]&^scoreMask != hash {
		i = (i + 1) & uint64(len(m.slots)-1)
	}
	return &m.slots[i]
}

// Score is above zero if the sentence is taken to be hostile.
func (m *Scorer) Score(s Sentence) int {
	sum := 0
	s.Features(func(f Feature) { sum += int(int16(*m.slot(f))) })
	return sum*Usual/s.Size() + int(int16(*m.slot(Feature{})))
}

// Kind says what a hostile sentence most likely wants.
func (m *Scorer) Kind(s Sentence) Kind {
	var sums [len(Kinds)]int
	s.Features(func(f Feature) {
		for kind, w := range m.model[f].Kinds {
			sums[kind] += int(w)
		}
	})
	return Kind(slices.Index(sums[:], slices.Max(sums[:])))
}

//go:embed weights.tsv
var embedded string

// Embedded returns the scorer that ships.
var Embedded = sync.OnceValue(func() *Scorer { return New(parse(embedded)) })

// parse reads what [Model.String] wrote.
func parse(text string) Model {
	m := make(Model, strings.Count(text, "\n"))
	_, text, _ = strings.Cut(text, "\n")
	for line := range strings.Lines(text) {
		name, cells, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		next := func() int16 {
			var cell string
			cell, cells, _ = strings.Cut(cells, "\t")
			n, _ := strconv.Atoi(cell)
			return int16(n)
		}
		w := Weights{Score: next()}
		for kind := 0; kind < len(Kinds) && cells != ""; kind++ {
			w.Kinds[kind] = next()
		}
		first, second, _ := strings.Cut(name, " ")
		m[Feature{parseSymbol(first), parseSymbol(second)}] = w
	}
	return m
}

// String returns a table with a feature on each line. The kinds are left off if all are zero.
func (m Model) String() string {
	lines := make([]string, 0, len(m))
	for f, w := range m {
		line := fmt.Sprintf("%v\t%d", f, w.Score)
		if w != (Weights{Score: w.Score}) {
			for _, n := range w.Kinds {
				line += fmt.Sprint("\t", n)
			}
		}
		lines = append(lines, line+"\n")
	}
	slices.Sort(lines)
	return "feature\tscore\t" + strings.Join(Kinds[:], "\t") + "\n" + strings.Join(lines, "")
}
