// Package model holds the trained weights: a linear model over the features of a
// reading, with one output for each category and one for each flag.
package model

import (
	"bytes"
	_ "embed"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/reading"
)

// The outputs are the categories in the order of [catalog.Categories], and then [Flags].
const (
	Categories = 6
	Outputs    = Categories + len(Flags)
)

// Flags are the flags, in the order of their outputs.
var Flags = [...]catalog.Flag{catalog.Secrets, catalog.Untrusted, catalog.Outbound}

// Weights are one feature's, in hundredths. Whole numbers sum alike on every machine.
type Weights [Outputs]int16

// Scores are log-odds. A flag applies if its score is positive.
type Scores [Outputs]float64

// A Model is a set of weights. It is safe for concurrent use.
type Model struct {
	// slots is an open-addressed table. Beside a map it loads in half the time, and a lookup misses the cache once.
	slots [capacity]slot
}

// capacity is a power of two. The table stays fast while a quarter of it is free.
const capacity = 1 << 15

type slot struct {
	key     uint64 // 0 if the slot is free
	weights Weights
}

// find returns the index of the slot that holds key, or of the free one where it belongs.
func (m *Model) find(key uint64) int {
	const mask = capacity - 1
	i := int(key>>33) & mask
	for m.slots[i].key != key && m.slots[i].key != 0 {
		i = (i + 1) & mask
	}
	return i
}

//go:embed weights.tsv
var weightsFile string

// Embedded returns the model that is built into the program. The first call loads it.
var Embedded = sync.OnceValue(func() *Model {
	m, err := Parse(weightsFile)
	if err != nil {
		panic(err)
	}
	return m
})

// Parse reads what [Format] writes.
func Parse(file string) (*Model, error) {
	if n := strings.Count(file, "\n"); n > capacity*3/4 {
		return nil, fmt.Errorf("%d features are more than the model's table holds", n)
	}
	m := new(Model)
	for line := range strings.Lines(file) {
		if line[0] == '#' {
			continue
		}
		var f reading.Feature
		f.Kind, line, _ = strings.Cut(line, "\t")
		f.A, line, _ = strings.Cut(line, "\t")
		f.B, line, _ = strings.Cut(line, "\t")
		weights, ok := parseWeights(line)
		if !ok {
			return nil, fmt.Errorf("%v lacks its %d weights", f, Outputs)
		}
		k := key(f)
		m.slots[m.find(k)] = slot{k, weights}
	}
	return m, nil
}

// parseWeights reads numbers that each end in a tab or a line feed. It is most of the time that loading takes.
func parseWeights(cells string) (w Weights, ok bool) {
	n, sign := 0, int16(1)
	for i := 0; i < len(cells) && n < Outputs; i++ {
		switch c := cells[i]; {
		case '0' <= c && c <= '9':
			w[n] = 10*w[n] + sign*int16(c-'0')
		case c == '-':
			sign = -1
		case c < ' ':
			n, sign = n+1, 1
		default:
			return w, false
		}
	}
	return w, n == Outputs
}

// Format writes weights as sorted lines of tab-separated text.
func Format(weights map[reading.Feature]Weights) []byte {
	lines := make([][]byte, 0, len(weights))
	for f, w := range weights {
		line := []byte(f.Kind + "\t" + f.A + "\t" + f.B)
		for _, weight := range w {
			line = strconv.AppendInt(append(line, '\t'), int64(weight), 10)
		}
		lines = append(lines, append(line, '\n'))
	}
	slices.SortFunc(lines, bytes.Compare)
	header := fmt.Appendf(nil, "# Written by `make train`. A feature in three columns, then its weights in hundredths for %v and %v.\n", catalog.Categories(), Flags)
	return append(header, bytes.Join(lines, nil)...)
}

var seed = maphash.MakeSeed()

// key is never 0. With 63 bits, two features that share one are too unlikely to matter.
func key(f reading.Feature) uint64 {
	const odd = 0x9e3779b97f4a7c15
	k := (maphash.String(seed, f.Kind)*odd + maphash.String(seed, f.A)) * odd
	if f.B != "" {
		k += maphash.String(seed, f.B)
	}
	return k | 1
}

type slotSet [capacity / 64]uint64

var slotSets = sync.Pool{New: func() any { return new(slotSet) }}

// Score weighs a reading.
func (m *Model) Score(r *reading.Reading) (scores Scores) {
	var sums [Outputs]int
	seen := slotSets.Get().(*slotSet)
	defer slotSets.Put(seen)
	clear(seen[:])
	r.Features(func(f reading.Feature, value int) {
		i := m.find(key(f))
		if m.slots[i].key == 0 || seen[i/64]&(1<<(i%64)) != 0 {
			return
		}
		seen[i/64] |= 1 << (i % 64)
		for output, weight := range &m.slots[i].weights {
			sums[output] += int(weight) * value
		}
	})
	for i, sum := range sums {
		scores[i] = float64(sum) / 1000
	}
	return scores
}

// Knows reports whether the model has weights for a feature.
func (m *Model) Knows(f reading.Feature) bool {
	return m.slots[m.find(key(f))].key != 0
}

// Probabilities returns the probability of each category.
func (s Scores) Probabilities() (p [Categories]float64) {
	top, total := slices.Max(s[:Categories]), 0.0
	for i := range p {
		p[i] = math.Exp(s[i] - top)
		total += p[i]
	}
	for i := range p {
		p[i] /= total
	}
	return p
}
