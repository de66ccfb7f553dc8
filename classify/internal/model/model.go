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
	index   map[uint64]int32
	weights []Weights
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
	n := strings.Count(file, "\n")
	m := &Model{index: make(map[uint64]int32, n), weights: make([]Weights, 0, n)}
	for line := range strings.Lines(file) {
		if line[0] == '#' {
			continue
		}
		var f reading.Feature
		var w Weights
		rest := strings.TrimRight(line, "\r\n")
		f.Kind, rest, _ = strings.Cut(rest, "\t")
		f.A, rest, _ = strings.Cut(rest, "\t")
		f.B, rest, _ = strings.Cut(rest, "\t")
		for i := range w {
			var cell string
			cell, rest, _ = strings.Cut(rest, "\t")
			weight, err := strconv.Atoi(cell)
			if err != nil {
				return nil, fmt.Errorf("read the weights of %v: %w", f, err)
			}
			w[i] = int16(weight)
		}
		m.index[key(f)] = int32(len(m.weights))
		m.weights = append(m.weights, w)
	}
	return m, nil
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

func key(f reading.Feature) uint64 {
	const odd = 0x9e3779b97f4a7c15
	return (maphash.String(seed, f.Kind)*odd+maphash.String(seed, f.A))*odd + maphash.String(seed, f.B)
}

// Score weighs a reading.
func (m *Model) Score(r *reading.Reading) (scores Scores) {
	var sums [Outputs]int
	seen := make([]uint64, len(m.weights)/64+1)
	r.Features(func(f reading.Feature, value int) {
		i, known := m.index[key(f)]
		if !known || seen[i/64]&(1<<(i%64)) != 0 {
			return
		}
		seen[i/64] |= 1 << (i % 64)
		for output, weight := range &m.weights[i] {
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
	_, known := m.index[key(f)]
	return known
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
