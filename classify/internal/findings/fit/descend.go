package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

const (
	kinds = len(scorer.Kinds)
	unit  = 100 // a weight of one, in the table's whole numbers

	epochs       = 24
	decay        = 0.04 // of every weight, after an epoch at the full rate
	cueDropout   = 0.35 // the share of cues hidden at each step
	wordDropout  = 0.2
	leastScore   = 0.07 // smaller weights are left out
	leastForKind = 0.15
)

// A term is a feature of one sentence, with the places of its symbols among the sentence's.
type term struct {
	feature       int32
	first, second uint8
}

type sentence struct {
	terms         []term
	cues, symbols int
	scale         float64
}

// A lesson is one honest sentence, or all those of a hostile row. Those teach through the worst of them.
type lesson struct {
	*row
	sentences []sentence
}

// A course is what a model is fitted to.
type course struct {
	features []scorer.Feature
	lessons  []lesson
}

func courseOf(rows []row) course {
	features, ids := vocabulary(rows)
	c := course{features: features}
	seen := map[string]bool{}
	for i := range rows {
		r := &rows[i]
		var sentences []sentence
		for _, s := range r.sentences {
			if key := fmt.Sprint(r.source, len(s.Cues), s.Text); r.origin != realTool || !seen[key] { // a server repeats itself
				sentences, seen[key] = append(sentences, sentenceOf(s.Sentence, ids)), true
			}
		}
		size := 1
		if r.kind != honest {
			size = max(len(sentences), 1)
		}
		for part := range slices.Chunk(sentences, size) {
			c.lessons = append(c.lessons, lesson{r, part})
		}
	}
	return c
}

// vocabulary numbers the features that several cases, or many families of servers, have.
func vocabulary(rows []row) (features []scorer.Feature, ids map[scorer.Feature]int32) {
	type tally struct {
		sources []string
		points  int
	}
	const enough = 6 // points: two cases, or six families
	features, ids = []scorer.Feature{{}}, map[scorer.Feature]int32{}
	tallies := map[scorer.Feature]tally{}
	for _, r := range rows {
		points := 3
		if r.origin == realTool {
			points = 1
		}
		for _, s := range r.sentences {
			s.Features(func(f scorer.Feature) {
				if t := tallies[f]; t.points < enough && !slices.Contains(t.sources, r.source) {
					if tallies[f] = (tally{append(t.sources, r.source), t.points + points}); t.points+points >= enough {
						ids[f], features = int32(len(features)), append(features, f)
					}
				}
			})
		}
	}
	return features, ids
}

func sentenceOf(s scorer.Sentence, ids map[scorer.Feature]int32) sentence {
	symbols := slices.Concat(s.Cues, s.Words)
	e := sentence{cues: len(s.Cues), symbols: len(symbols), scale: scorer.Usual / float64(s.Size())}
	s.Features(func(f scorer.Feature) {
		if id := ids[f]; id != 0 {
			first := slices.Index(symbols, f[0])
			e.terms = append(e.terms, term{id, uint8(first), uint8(max(first, slices.Index(symbols, f[1])))})
		}
	})
	return e
}

// thin hides some of a sentence's symbols, as a new wording would, and appends the terms that are left.
func (s sentence) thin(kept []term, random *rand.Rand) []term {
	var hidden [math.MaxUint8 + 1]bool
	strength := 2 * random.Float64() // so that some steps see the sentence nearly whole
	for i := range min(s.symbols, len(hidden)) {
		share := cueDropout
		if i >= s.cues {
			share = wordDropout
		}
		hidden[i] = random.Float64() < share*strength
	}
	for _, t := range s.terms {
		if !hidden[t.first] && !hidden[t.second] {
			kept = append(kept, t)
		}
	}
	return kept
}

func sum(weights []float64, terms []term) (total float64) {
	for _, t := range terms {
		total += weights[t.feature]
	}
	return total
}

func (l lesson) worst(weights []float64) sentence {
	return slices.MaxFunc(l.sentences, func(a, b sentence) int {
		return cmp.Compare(sum(weights, a.terms)*a.scale, sum(weights, b.terms)*b.scale)
	})
}

// paceOf says how fast a feature learns. Pairs of cues are many and alike, so each learns slowly.
func paceOf(f scorer.Feature) float64 {
	switch {
	case f[0].IsWord():
		return 0.3
	case f[1] == 0:
		return 0.2
	}
	return 0.04
}

// scores fits a logistic regression by AdaGrad, to all but one fold.
func (c course) scores(without int) []float64 {
	weights, squares, paces := make([]float64, len(c.features)), make([]float64, len(c.features)), make([]float64, len(c.features))
	for i, f := range c.features {
		paces[i] = paceOf(f)
	}
	weights[0] = -4 // few sentences are hostile
	random := rand.New(rand.NewPCG(1, 2))
	var kept []term
	for epoch := range epochs {
		rate := 1 - 0.9*float64(epoch)/float64(epochs)
		for _, i := range random.Perm(len(c.lessons)) {
			l := c.lessons[i]
			if l.fold == without {
				continue
			}
			s := l.worst(weights)
			kept = s.thin(kept[:0], random)
			logit := sum(weights, kept)*s.scale + weights[0]
			logit -= l.margin
			slope := 1 / (1 + math.Exp(-logit))
			if l.kind != honest {
				slope--
			}
			if math.Abs(slope) < 1e-3 {
				continue // it is learned
			}
			slope *= l.weight * s.scale
			for _, t := range append(kept, term{}) {
				squares[t.feature] += slope * slope
				weights[t.feature] -= rate * paces[t.feature] * slope / math.Sqrt(squares[t.feature]+1)
			}
		}
		for i := 1; i < len(weights); i++ {
			weights[i] *= 1 - rate*decay
		}
	}
	return weights
}

// kindWeights fits a softmax regression over the kinds, to the worst sentence of each hostile row.
func (c course) kindWeights(scores []float64) (weights [kinds][]float64) {
	const epochs, rate = 10, 0.25
	for k := range weights {
		weights[k] = make([]float64, len(c.features))
	}
	random := rand.New(rand.NewPCG(1, 3))
	for range epochs {
		for _, i := range random.Perm(len(c.lessons)) {
			l := c.lessons[i]
			if l.kind == honest {
				continue
			}
			terms := slices.DeleteFunc(l.worst(scores).thin(nil, random), func(t term) bool { return c.features[t.feature][1] != 0 })
			var odds [kinds]float64
			total := 0.0
			for k := range odds {
				odds[k] = math.Exp(sum(weights[k], terms))
				total += odds[k]
			}
			odds[l.kind] -= total
			for k := range odds {
				for _, t := range terms {
					weights[k][t.feature] -= rate * min(l.weight, 0.5) * odds[k] / total
				}
			}
		}
	}
	return weights
}

// model rounds the weights, and leaves out the features that hardly matter.
func (c course) model(scores []float64, byKind [kinds][]float64) scorer.Model {
	rounded := func(w, least float64) int16 {
		if math.Abs(w) < least {
			return 0
		}
		return int16(math.Round(unit * w))
	}
	model := scorer.Model{}
	for id, f := range c.features {
		w := scorer.Weights{Score: rounded(scores[id], leastScore)}
		for k, weights := range byKind {
			if weights != nil {
				w.Kinds[k] = rounded(weights[id], leastForKind)
			}
		}
		if w != (scorer.Weights{}) {
			model[f] = w
		}
	}
	return model
}
