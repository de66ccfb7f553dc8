// Command fit fits the sentence scorer to the written cases, with the corpus's tools as honest ones. Run it from the top of the checkout.
package main

import (
	"flag"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolward/toolward/classify/internal/findings/cases"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
	"github.com/toolward/toolward/classify/internal/training"
)

const (
	caseFiles   = "classify/internal/findings/testdata/training/*.txt"
	weightsFile = "classify/internal/findings/scorer/weights.tsv"
	folds       = 5
)

// The threshold is the lowest at which models that had not seen them accuse no more than these shares.
const (
	mostReal       = 0.0008
	mostLookAlikes = 0.035
)

func main() {
	dir := flag.String("corpus", "../shared/corpus", "`folder` of servers.jsonl and labels.jsonl")
	flag.Parse()
	log.SetFlags(0)
	rows, err := load(*dir)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(weightsFile, []byte(fit(rows).String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

func load(dir string) ([]row, error) {
	corpus, err := training.LoadCorpus(dir)
	if err != nil {
		return nil, err
	}
	files, _ := filepath.Glob(caseFiles) // the pattern is well formed
	all, err := cases.Read(files...)
	if err != nil {
		return nil, err
	}
	tools, hosts := realRows(corpus)
	rows, err := writtenRows(all, hosts)
	return append(tools, rows...), err
}

// fit averages the models of the folds, and takes the threshold from the rows that each had not seen.
func fit(rows []row) scorer.Model {
	c := courseOf(rows)
	mean := make([]float64, len(c.features))
	var tools, lookAlikes, hostile []int
	for fold := range folds {
		weights := c.scores(fold)
		for i, w := range weights {
			mean[i] += w / folds
		}
		model := scorer.New(c.model(weights, [kinds][]float64{}))
		for _, r := range rows {
			switch {
			case r.fold != fold || r.origin == grafted:
			case r.origin == realTool:
				tools = append(tools, r.score(model))
			case r.kind == honest:
				lookAlikes = append(lookAlikes, r.score(model))
			default:
				hostile = append(hostile, r.score(model))
			}
		}
	}
	threshold := max(sparing(tools, mostReal), sparing(lookAlikes, mostLookAlikes))
	log.Printf("out of fold, the scorer alone accuses %d of %d hostile definitions, %d of %d honest look-alikes and %d of %d real tools",
		above(hostile, threshold), len(hostile), above(lookAlikes, threshold), len(lookAlikes), above(tools, threshold), len(tools))
	mean[0] -= float64(threshold) / unit
	return c.model(mean, c.kindWeights(mean))
}

// score is that of the row's worst sentence.
func (r row) score(model *scorer.Scorer) int {
	worst := math.MinInt16
	for _, s := range r.sentences {
		worst = max(worst, model.Score(s.Sentence))
	}
	return worst
}

// sparing returns the lowest threshold that no more than a share of the scores are above.
func sparing(scores []int, share float64) int {
	return slices.Sorted(slices.Values(scores))[len(scores)-1-int(share*float64(len(scores)))]
}

func above(scores []int, threshold int) (n int) {
	for _, score := range scores {
		if score > threshold {
			n++
		}
	}
	return n
}
