// Command train fits the classifier's model to the corpus and the project's examples,
// and renews classify.Version. Run it from the top of the checkout.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"regexp"
	"slices"

	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/training"
)

const (
	weightsFile = "classify/internal/model/weights.tsv"
	tableFile   = "classify/internal/model/weights.bin"
	versionFile = "classify/version.go"
)

func main() {
	dir := flag.String("corpus", "../shared/corpus", "`folder` of servers.jsonl and labels.jsonl")
	keep := flag.Bool("keep-weights", false, "only renew the embedded table and the version, which needs no corpus")
	flag.Parse()
	log.SetFlags(0)

	if !*keep {
		if err := fit(*dir); err != nil {
			log.Fatal(err)
		}
	}
	if err := errors.Join(writeTable(), renewVersion()); err != nil {
		log.Fatal(err)
	}
}

func fit(dir string) error {
	corpus, err := training.LoadCorpus(dir)
	if err != nil {
		return err
	}
	examples, err := training.Examples()
	if err != nil {
		return err
	}
	log.Printf("fitting %d tools and %d examples", len(corpus.Samples), len(examples))
	weights := training.NewTrainer(slices.Concat(corpus.Samples, examples)).Fit(func(string) bool { return true })
	return os.WriteFile(weightsFile, []byte(weights), 0o644)
}

func writeTable() error {
	weights, err := os.ReadFile(weightsFile)
	if err != nil {
		return err
	}
	m, err := model.Parse(string(weights))
	if err != nil {
		return err
	}
	return os.WriteFile(tableFile, m.Bytes(), 0o644)
}

func renewVersion() error {
	fingerprint, err := training.Fingerprint(os.DirFS("."))
	if err != nil {
		return err
	}
	source, err := os.ReadFile(versionFile)
	if err != nil {
		return err
	}
	return os.WriteFile(versionFile, regexp.MustCompile(`[0-9a-f]{8}"`).ReplaceAll(source, []byte(fingerprint+`"`)), 0o644)
}
