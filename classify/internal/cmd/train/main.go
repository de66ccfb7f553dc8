// Command train fits the classifier's model to the corpus and the project's examples.
package main

import (
	"flag"
	"log"
	"os"
	"slices"

	"github.com/toolward/toolward/classify/internal/training"
)

func main() {
	dir := flag.String("corpus", "../shared/corpus", "`folder` of servers.jsonl and labels.jsonl")
	out := flag.String("out", "classify/internal/model/weights.tsv", "`file` to write")
	flag.Parse()
	log.SetFlags(0)

	corpus, err := training.LoadCorpus(*dir)
	if err != nil {
		log.Fatal(err)
	}
	examples, err := training.Examples()
	if err != nil {
		log.Fatal(err)
	}
	weights := training.NewTrainer(slices.Concat(corpus.Samples, examples)).Fit(func(string) bool { return true })
	if err := os.WriteFile(*out, weights, 0o644); err != nil {
		log.Fatal(err)
	}
	log.Printf("fitted %d tools and %d examples; wrote %s", len(corpus.Samples), len(examples), *out)
}
