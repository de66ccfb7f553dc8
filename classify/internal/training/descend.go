package training

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/toolward/toolward/classify/internal/model"
)

const (
	learningRate = 0.12 // at first; it falls to a tenth of this
	damping      = 0.1  // keeps the first steps of a rare feature small
	flagWeight   = 2    // of a sample that has a flag, since few do
	minFamilies  = 2    // that must have a feature for it to enter the vocabulary
)

// A learner fits logistic regressions, one over the categories and one for each flag, by AdaGrad.
type learner struct {
	runs    int // that are averaged, since the luck of one run's order and dropout moves the figures
	epochs  int
	dropout float64 // the share of features hidden at each step, so that no one is relied on
	margin  float64 // by which the right answer must lead before a row stops teaching
}

// haste speeds the learning of `secrets`, whose few cases would otherwise teach too little.
var haste = [model.Outputs]float64{1, 1, 1, 1, 1, 1, 2, 1, 1}

type vector [model.Outputs]float32

// descend returns weights for each of the features, which are zero for those outside the rows' vocabulary.
func (l learner) descend(rows []row, features int) []vector {
	words, terms := narrow(rows, vocabulary(rows, features))
	all := make([]vector, features)
	for run := range uint64(l.runs) {
		for i, weights := range l.run(rows, terms, len(words), rand.NewPCG(1, run)) {
			for output, w := range weights {
				all[words[i]][output] += w / float32(l.runs)
			}
		}
	}
	return all
}

// run descends once from zero.
func (l learner) run(rows []row, terms [][]term, words int, random rand.Source) []vector {
	weights, squares := make([]vector, words), make([]vector, words)
	var kept []term
	for epoch := range l.epochs {
		rate := learningRate * (1 - 0.9*float64(epoch)/float64(l.epochs))
		for _, i := range rand.New(random).Perm(len(rows)) {
			kept = l.thin(kept, terms[i], random)
			for output, slope := range l.gradient(&rows[i], score(weights, kept)) {
				if math.Abs(slope) < 1e-3 {
					continue
				}
				for _, x := range kept {
					g := float32(slope) * x.value
					squares[x.feature][output] += g * g
					weights[x.feature][output] -= g * float32(rate*haste[output]) / float32(math.Sqrt(float64(squares[x.feature][output]+damping)))
				}
			}
		}
	}
	return weights
}

// thin hides some of the terms, but never the bias, and strengthens the rest to make up for them.
func (l learner) thin(buffer, terms []term, random rand.Source) []term {
	hidden, boost := uint64(l.dropout*math.MaxUint64), float32(1/(1-l.dropout))
	kept := append(buffer[:0], terms[0])
	for _, x := range terms[1:] {
		if random.Uint64() >= hidden {
			kept = append(kept, term{x.feature, x.value * boost})
		}
	}
	return kept
}

// narrow lists the known features, and gives each row's terms by their places in that list.
// Most features are unknown, and without them the weights fit in the processor's cache.
func narrow(rows []row, known []bool) (features []int32, terms [][]term) {
	places := make([]int32, len(known))
	for feature := range int32(len(known)) {
		if known[feature] {
			places[feature], features = int32(len(features)), append(features, feature)
		}
	}
	terms = make([][]term, len(rows))
	for i, r := range rows {
		terms[i] = make([]term, 0, len(r.terms))
		for _, x := range r.terms {
			if known[x.feature] {
				terms[i] = append(terms[i], term{places[x.feature], x.value})
			}
		}
	}
	return features, terms
}

func (l learner) gradient(r *row, s model.Scores) (g [model.Outputs]float64) {
	s[r.category] -= l.margin
	for i, p := range s.Probabilities() {
		g[i] = p * r.weight
	}
	g[r.category] -= r.weight
	for i, flagged := range r.flags {
		if output := model.Categories + i; flagged {
			g[output] = -flagWeight * r.weight / (1 + math.Exp(s[output]-l.margin))
		} else {
			g[output] = r.weight / (1 + math.Exp(-s[output]-l.margin))
		}
	}
	return g
}

// vocabulary marks the features that several families have, so that no one server's wording is kept.
func vocabulary(rows []row, features int) []bool {
	known, holders := make([]bool, features), make([][]string, features)
	for _, r := range rows {
		for _, x := range r.terms {
			if !known[x.feature] && !slices.Contains(holders[x.feature], r.family) {
				holders[x.feature] = append(holders[x.feature], r.family)
				known[x.feature] = len(holders[x.feature]) >= minFamilies
			}
		}
	}
	return known
}

func score(weights []vector, terms []term) (s model.Scores) {
	var sums vector
	for _, x := range terms {
		for i, w := range &weights[x.feature] {
			sums[i] += w * x.value
		}
	}
	for i, sum := range sums {
		s[i] = float64(sum)
	}
	return s
}
