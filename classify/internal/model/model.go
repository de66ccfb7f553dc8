// Package model holds the trained weights: a linear model over the features of a
// reading, with one output for each category and one for each flag.
package model

import (
	_ "embed"
	"math"
	"slices"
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

// Unit is the weight that adds 1 to a score.
const Unit = 20

// Weights are one feature's. Whole numbers sum alike on every machine.
type Weights [Outputs]int8

// Scores are log-odds. A flag applies if its score is positive.
type Scores [Outputs]float64

// Bias is the feature that every reading has. [Scale] does not apply to it.
var Bias = reading.Feature{Kind: "bias"}

//go:embed weights.bin
var embedded string

// Embedded returns the model that is built into the program.
func Embedded() *Model { return &Model{embedded} }

// Scale is what a reading's values are multiplied by, given the sum of their squares.
// It keeps a long definition from outweighing a short one by its length alone.
func Scale(squares int) float64 {
	const typical = 2500
	return math.Sqrt(math.Sqrt(typical/float64(max(squares, 1)))) / reading.Full
}

type term struct {
	key   uint64
	value int
}

// A scratch is the working space of one call of Score.
type scratch struct {
	terms []term
	seen  [slots / 64]uint64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (t *scratch) add(f reading.Feature, value int) { t.terms = append(t.terms, term{key(f), value}) }

// Score weighs a reading.
func (m *Model) Score(r *reading.Reading) (scores Scores) {
	t := scratches.Get().(*scratch)
	defer scratches.Put(t)
	t.terms = t.terms[:0]
	clear(t.seen[:])
	r.Features(t.add)
	// Looked up together, the features wait for memory at the same time.
	var sums [Outputs]int
	squares := 0
	for _, x := range t.terms {
		squares += x.value * x.value
		i, known := find(m.table, x.key)
		if !known || t.seen[i/64]&(1<<(i%64)) != 0 {
			continue
		}
		t.seen[i/64] |= 1 << (i % 64)
		weights := m.weights(i)
		for output := range sums {
			sums[output] += int(int8(weights[output])) * x.value
		}
	}
	bias, _ := find(m.table, key(Bias))
	scale := Scale(squares)
	for i, sum := range sums {
		// The conversion forbids a fused multiply-add, which only some processors have.
		scores[i] = (float64(float64(sum)*scale) + float64(int8(m.weights(bias)[i]))) / Unit
	}
	return scores
}

// Knows reports whether the model has weights for a feature.
func (m *Model) Knows(f reading.Feature) bool {
	_, known := find(m.table, key(f))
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
