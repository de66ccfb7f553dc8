package training

import (
	_ "embed"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/judge"
	"github.com/toolward/toolward/classify/internal/model"
)

//go:embed heldout/money.txt
var heldOutMoney string

// Money measures the embedded model on held-out tools that commit money, and on near misses. It needs no corpus.
func Money() ([]Figure, error) {
	samples, err := ParseExamples(heldOutMoney)
	if err != nil {
		return nil, err
	}
	var c Counts
	for _, s := range samples {
		c.add(s.Category == catalog.Financial, judge.Assess(model.Embedded(), s.Tool).Category == catalog.Financial)
	}
	return []Figure{
		{Goal{"Tools that commit money, found", atLeast, 0.9, 0}, c.Recall()},
		{Goal{"Near misses called Financial", atMost, 0.07, 1}, share(c.FalseAlarms, len(samples)-c.Hits-c.Misses)},
	}, nil
}
