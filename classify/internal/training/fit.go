package training

import (
	"cmp"
	"math"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/reading"
)

const (
	partialWeight = 0.1 // of a sample seen by its name alone, or its description alone
	exampleWeight = 2   // of an invented example, against a tool of a server that has ten
	innerFolds    = 3
)

var standard = learner{runs: 4, epochs: 10, dropout: 0.45, margin: 1.5}

type term struct {
	feature int32
	value   float32
}

// A row is one view of a sample, ready for fitting.
type row struct {
	terms    []term // the first is the bias
	family   string
	category int
	flags    [len(model.Flags)]bool
	weight   float64
	real     bool // a whole definition from the corpus
}

func newRow(s Sample) row {
	r := row{family: s.Family, category: slices.Index(catalog.Categories(), s.Category), weight: 1, real: s.Server != ""}
	for i, flag := range model.Flags {
		r.flags[i] = slices.Contains(s.Flags, flag)
	}
	return r
}

// An index numbers features in the order in which it meets them.
type index struct {
	features []reading.Feature
	ids      map[reading.Feature]int32
}

// add appends a feature to terms, unless they have it.
func (x *index) add(terms []term, f reading.Feature, value float32) []term {
	id, known := x.ids[f]
	if !known {
		id = int32(len(x.features))
		x.ids[f], x.features = id, append(x.features, f)
	}
	if slices.ContainsFunc(terms, func(t term) bool { return t.feature == id }) {
		return terms
	}
	return append(terms, term{id, value})
}

// A Trainer holds samples as features, so that many models can be fitted to parts of them.
type Trainer struct {
	index
	rows    []row
	samples []Sample
}

// NewTrainer prepares the samples.
func NewTrainer(samples []Sample) *Trainer {
	t := &Trainer{index: index{ids: map[reading.Feature]int32{}}, samples: samples}
	copies := map[[2]string]float64{}
	sizes := map[string]float64{}
	for _, s := range samples {
		sizes[s.Family]++
		copies[[2]string{s.Family, s.Tool.Name}]++
	}
	for _, s := range samples {
		r := newRow(s)
		r.weight /= math.Sqrt(copies[[2]string{s.Family, s.Tool.Name}])
		if r.real {
			r.weight *= math.Pow(sizes[s.Family]/10, -0.3) / exampleWeight // the tools of one server say much the same
		}
		t.addRow(r, s.Tool)
		if s.Tool.Description != "" && s.Category != catalog.Other {
			r.real, r.weight = false, r.weight*partialWeight
			t.addRow(r, catalog.Tool{Name: s.Tool.Name})
			t.addRow(r, catalog.Tool{Description: s.Tool.Description})
		}
	}
	return t
}

func (t *Trainer) addRow(r row, tool catalog.Tool) {
	squares := 0
	r.terms = t.add(nil, model.Bias, 1)
	reading.Read(tool).Features(func(f reading.Feature, value int) {
		squares += value * value
		r.terms = t.add(r.terms, f, float32(value))
	})
	scale := float32(model.Scale(squares))
	for i := 1; i < len(r.terms); i++ {
		r.terms[i].value *= scale
	}
	t.rows = append(t.rows, r)
}

// Fit returns the text of a model fitted to the families for which include is true. The vocabulary,
// the weights, the scale of the scores and the flags' thresholds all come from those families alone.
func (t *Trainer) Fit(include func(family string) bool) string {
	rows := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return !include(r.family) })
	scale, thresholds := calibrate(t.heldOutScores(rows, include))
	fitted := standard.descend(rows, len(t.features))
	weights := map[reading.Feature]model.Weights{}
	for _, id := range t.weightiest(fitted) {
		var w model.Weights
		for i, x := range fitted[id] {
			weight := float64(x)
			if i < model.Categories {
				weight *= scale
			} else if t.features[id] == model.Bias {
				weight -= thresholds[i-model.Categories]
			}
			w[i] = int8(min(max(math.Round(model.Unit*weight), math.MinInt8), math.MaxInt8))
		}
		weights[t.features[id]] = w
	}
	return model.Format(weights)
}

// weightiest returns the features with the greatest weights, as many as a model holds.
func (t *Trainer) weightiest(fitted []vector) (ids []int) {
	sizes := make([]float32, len(fitted))
	for id, weights := range fitted {
		if sizes[id] = max(slices.Max(weights[:]), -slices.Min(weights[:])); sizes[id] > 0 {
			ids = append(ids, id)
		}
	}
	sizes[t.ids[model.Bias]] = math.MaxFloat32
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return ids[:min(len(ids), model.MaxFeatures)]
}

// heldOutScores scores each real row with a model that has not seen its family.
func (t *Trainer) heldOutScores(rows []row, include func(string) bool) (scored []scoredRow) {
	folds := Folds(slices.DeleteFunc(slices.Clone(t.samples), func(s Sample) bool { return s.Server == "" || !include(s.Family) }), innerFolds)
	for fold := range innerFolds {
		held := func(r row) bool { f, real := folds[r.family]; return real && f == fold }
		weights := standard.descend(slices.DeleteFunc(slices.Clone(rows), held), len(t.features))
		for _, r := range rows {
			if r.real && held(r) {
				scored = append(scored, scoredRow{r, score(weights, r.terms)})
			}
		}
	}
	return scored
}
