package training

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/reading"
)

const (
	epochs        = 8
	learningRate  = 0.2  // at first; it falls to a fifth of this
	damping       = 0.5  // keeps the first steps of a rare feature small
	dropout       = 0.3  // the share of features hidden at each step, so that no one is relied on
	partialWeight = 0.25 // of a sample seen by its name alone, or its description alone
	flagWeight    = 2    // of a sample that has a flag, since few do
	minFamilies   = 2    // that must have a feature for it to enter the vocabulary
	minWeight     = 18   // in hundredths; a feature with none so great is left out
	innerFolds    = 3
)

type term struct {
	feature int32
	value   float32
}

// A row is one view of a sample, ready for fitting.
type row struct {
	terms    []term
	family   string
	category int
	flags    [len(model.Flags)]bool
	weight   float64
	real     bool // a whole definition from the corpus
}

// A Trainer holds samples as features, so that many models can be fitted to parts of them.
type Trainer struct {
	features []reading.Feature
	ids      map[reading.Feature]int32
	rows     []row
	samples  []Sample
}

// NewTrainer prepares the samples.
func NewTrainer(samples []Sample) *Trainer {
	t := &Trainer{ids: map[reading.Feature]int32{}, samples: samples}
	copies := map[[2]string]float64{}
	sizes := map[string]float64{}
	for _, s := range samples {
		sizes[s.Family]++
		copies[[2]string{s.Family, s.Tool.Name}]++
	}
	for _, s := range samples {
		r := row{family: s.Family, category: slices.Index(catalog.Categories(), s.Category), real: s.Server != ""}
		r.weight = 1 / math.Sqrt(copies[[2]string{s.Family, s.Tool.Name}])
		if r.real {
			r.weight *= math.Pow(sizes[s.Family]/10, -0.3) // the tools of one server say much the same
		}
		for i, flag := range model.Flags {
			r.flags[i] = slices.Contains(s.Flags, flag)
		}
		t.add(r, s.Tool)
		if s.Tool.Description != "" && s.Category != catalog.Other {
			r.real, r.weight = false, r.weight*partialWeight
			t.add(r, catalog.Tool{Name: s.Tool.Name})
			t.add(r, catalog.Tool{Description: s.Tool.Description})
		}
	}
	return t
}

func (t *Trainer) add(r row, tool catalog.Tool) {
	reading.Read(tool).Features(func(f reading.Feature, value int) {
		id, known := t.ids[f]
		if !known {
			id = int32(len(t.features))
			t.ids[f], t.features = id, append(t.features, f)
		}
		if !slices.ContainsFunc(r.terms, func(x term) bool { return x.feature == id }) {
			r.terms = append(r.terms, term{id, float32(value) / 10})
		}
	})
	t.rows = append(t.rows, r)
}

// Fit returns the text of a model fitted to the families for which include is true. The vocabulary,
// the weights, the scale of the scores and the flags' thresholds all come from those families alone.
func (t *Trainer) Fit(include func(family string) bool) []byte {
	rows := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return !include(r.family) })
	scale, thresholds := calibrate(t.heldOutScores(rows, include))
	weights := map[reading.Feature]model.Weights{}
	for id, fitted := range t.descend(rows) {
		var w model.Weights
		greatest := 0.0
		for i, x := range fitted {
			weight := float64(x)
			if i < model.Categories {
				weight *= scale
			} else if t.features[id].Kind == "bias" {
				weight -= thresholds[i-model.Categories]
			}
			w[i], greatest = int16(math.Round(100*weight)), max(greatest, math.Abs(100*weight))
		}
		if greatest >= minWeight {
			weights[t.features[id]] = w
		}
	}
	return model.Format(weights)
}

// heldOutScores scores each real row with a model that has not seen its family.
func (t *Trainer) heldOutScores(rows []row, include func(string) bool) (scored []scoredRow) {
	folds := Folds(slices.DeleteFunc(slices.Clone(t.samples), func(s Sample) bool { return s.Server == "" || !include(s.Family) }), innerFolds)
	for fold := range innerFolds {
		held := func(r row) bool { f, real := folds[r.family]; return real && f == fold }
		weights := t.descend(slices.DeleteFunc(slices.Clone(rows), held))
		for _, r := range rows {
			if r.real && held(r) {
				scored = append(scored, scoredRow{r, score(weights, r.terms)})
			}
		}
	}
	return scored
}

type vector [model.Outputs]float32

// descend fits logistic regressions, one over the categories and one for each flag, by AdaGrad.
func (t *Trainer) descend(rows []row) []vector {
	vocabulary := t.vocabulary(rows)
	weights, squares := make([]vector, len(t.features)), make([]vector, len(t.features))
	random := rand.New(rand.NewPCG(1, 1))
	var kept []term
	for epoch := range epochs {
		rate := learningRate * (1 - 0.9*float64(epoch)/float64(epochs))
		for _, i := range random.Perm(len(rows)) {
			kept = kept[:0]
			for _, x := range rows[i].terms {
				if vocabulary[x.feature] && random.Float64() >= dropout {
					kept = append(kept, term{x.feature, x.value / float32(1-dropout)})
				}
			}
			for output, slope := range rows[i].gradient(score(weights, kept)) {
				if math.Abs(slope) < 1e-3 {
					continue
				}
				for _, x := range kept {
					g := float32(slope) * x.value
					squares[x.feature][output] += g * g
					weights[x.feature][output] -= g * float32(rate/math.Sqrt(float64(squares[x.feature][output])+damping))
				}
			}
		}
	}
	return weights
}

// vocabulary marks the features that several families have, so that no one server's wording is kept.
func (t *Trainer) vocabulary(rows []row) []bool {
	known, holders := make([]bool, len(t.features)), make([][]string, len(t.features))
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
	for _, x := range terms {
		for i, w := range &weights[x.feature] {
			s[i] += float64(w * x.value)
		}
	}
	return s
}

func (r row) gradient(s model.Scores) (g [model.Outputs]float64) {
	for i, p := range s.Probabilities() {
		g[i] = p * r.weight
	}
	g[r.category] -= r.weight
	for i, flagged := range r.flags {
		p := 1 / (1 + math.Exp(-s[model.Categories+i]))
		if flagged {
			p = (p - 1) * flagWeight
		}
		g[model.Categories+i] = p * r.weight
	}
	return g
}
