package training

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/reading"
)

// baseline answers for each sample by a plain, class-weighted logistic regression that has not seen its fold. It has
// no lexicon, parser or examples: only the words of the name, the parameters' names and the description.
func baseline(samples []Sample, foldOf map[string]int) []catalog.Category {
	x := index{ids: map[reading.Feature]int32{}}
	rows := make([]row, len(samples))
	for i, s := range samples {
		rows[i] = newRow(s)
		rows[i].terms = x.bagOfWords(s.Tool)
	}
	answers := make([]catalog.Category, len(samples))
	for fold := range folds {
		held := func(r row) bool { return foldOf[r.family] == fold }
		weights := learner{runs: 1, epochs: 10}.descend(balanced(slices.DeleteFunc(slices.Clone(rows), held)), len(x.features))
		for i, r := range rows {
			if held(r) {
				answers[i] = likeliest(score(weights, r.terms))
			}
		}
	}
	return answers
}

// balanced weights rows by the root of how rare their category is.
func balanced(rows []row) []row {
	var counts [model.Categories]float64
	for _, r := range rows {
		counts[r.category]++
	}
	for i, r := range rows {
		rows[i].weight = math.Sqrt(float64(len(rows)) / counts[r.category])
	}
	return rows
}

var plainWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\p{L}`)

func (x *index) bagOfWords(t catalog.Tool) []term {
	const labelled = 230 // as much of a description as the labels were made from
	terms := x.add(nil, model.Bias, 1)
	add := func(kind, text string, value float32) {
		for i, word := range plainWord.FindAllString(text, -1) {
			if terms = x.add(terms, reading.Feature{Kind: kind, A: strings.ToLower(word)}, value); i == 0 {
				terms = x.add(terms, reading.Feature{Kind: kind, A: strings.ToLower(word), B: "first"}, value)
			}
		}
	}
	add("name", t.Name, 1)
	add("description", t.Description[:min(len(t.Description), labelled)], 0.5)
	for _, p := range t.Parameters() {
		add("parameter", p.Name, 0.3)
	}
	return terms
}

func likeliest(s model.Scores) catalog.Category {
	return catalog.Categories()[slices.Index(s[:], slices.Max(s[:model.Categories]))]
}
