// Command eval measures the classifier's categories and flags. It prints a target that is missed,
// and fails if a figure is worse than the one recorded. Without the corpus it measures what it can.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"

	"github.com/toolward/toolward/classify/internal/training"
	"github.com/toolward/toolward/internal/text/plain"
)

func main() {
	dir := flag.String("corpus", "../shared/corpus", "`folder` of servers.jsonl and labels.jsonl")
	mistakes := flag.Bool("mistakes", false, "also list the mistakes, except those of the sealed fold")
	moneyFile := flag.String("money", "", "measure only this `file` of tools that commit money and near misses, in the format of the examples")
	flag.Parse()
	log.SetFlags(0)

	if *moneyFile != "" {
		if err := measureMoney(*moneyFile); err != nil {
			log.Fatal(err)
		}
		return
	}

	figures, err := crossValidate(*dir, *mistakes)
	if err != nil {
		log.Fatal(err)
	}
	money, err := training.MeasureMoney(training.HeldOutMoney)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("\n%s\n\n", money)
	if fallen := training.Judge(os.Stdout, append(figures, money.Figures()...)); len(fallen) > 0 {
		log.Fatalf("worse than recorded: %s", strings.Join(fallen, "; "))
	}
}

func measureMoney(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	money, err := training.MeasureMoney(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	fmt.Println(money)
	return nil
}

func crossValidate(dir string, listMistakes bool) ([]training.Figure, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		fmt.Printf("Skipped: accuracy and the flags need the corpus, and %s is absent.\n", dir)
		return nil, nil
	}
	corpus, err := training.LoadCorpus(dir)
	if err != nil {
		return nil, err
	}
	examples, err := training.Examples()
	if err != nil {
		return nil, err
	}
	e, err := training.Evaluate(corpus, examples)
	if err != nil {
		return nil, err
	}
	e.Report(os.Stdout)
	if listMistakes {
		for _, m := range e.Mistakes {
			fmt.Printf("%s\t%v\t%s\t%v\t%.2f\t%s\t%s\n", m.Category, m.Flags, m.Answer.Category, m.Answer.Flags, m.Answer.Confidence,
				plain.Line(m.Tool.Name), plain.Clip(plain.Line(m.Tool.Description), 200))
		}
	}
	return e.Figures(), nil
}
