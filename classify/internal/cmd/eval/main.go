// Command eval cross-validates the classifier on the corpus, and fails if it misses a target.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/toolward/toolward/classify/internal/training"
	"github.com/toolward/toolward/internal/text/plain"
)

func main() {
	dir := flag.String("corpus", "../shared/corpus", "`folder` of servers.jsonl and labels.jsonl")
	mistakes := flag.Bool("mistakes", false, "also list the mistakes, except those of the sealed fold")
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
	e, err := training.Evaluate(corpus, examples)
	if err != nil {
		log.Fatal(err)
	}
	e.Report(os.Stdout)
	if *mistakes {
		for _, m := range e.Mistakes {
			fmt.Printf("%s\t%v\t%s\t%v\t%.2f\t%s\t%s\n", m.Category, m.Flags, m.Answer.Category, m.Answer.Flags, m.Answer.Confidence,
				plain.Line(m.Tool.Name), plain.Clip(plain.Line(m.Tool.Description), 200))
		}
	}
	if missed := e.Missed(); len(missed) > 0 {
		log.Fatalf("missed: %s", strings.Join(missed, "; "))
	}
}
