package training

import (
	_ "embed"
	"errors"
	"fmt"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/judge"
	"github.com/toolward/toolward/classify/internal/model"
)

// HeldOutMoney is tools that commit money, and near misses. Their mistakes are never listed.
// Whoever studies them must move the file to the examples and have a new one written.
//
//go:embed heldout/money.txt
var HeldOutMoney string

// Money counts the answers for tools that commit money, and for near misses.
type Money struct {
	Counts
	NearMisses int
}

// MeasureMoney measures the embedded model on lines in the format of the examples. It needs no corpus.
func MeasureMoney(text string) (m Money, err error) {
	samples, err := ParseExamples(text)
	if err != nil {
		return m, err
	}
	for _, s := range samples {
		m.add(s.Category == catalog.Financial, judge.Assess(model.Embedded(), s.Tool).Category == catalog.Financial)
	}
	if m.NearMisses = len(samples) - m.Hits - m.Misses; m.NearMisses == 0 || m.NearMisses == len(samples) {
		return m, errors.New("want both Financial tools and others")
	}
	return m, nil
}

func (m Money) String() string {
	return fmt.Sprintf("Found %d of %d tools that commit money (%.1f%%), and called %d of %d near misses Financial (%.1f%%).",
		m.Hits, m.Hits+m.Misses, 100*m.Recall(), m.FalseAlarms, m.NearMisses, 100*share(m.FalseAlarms, m.NearMisses))
}

// Figures returns the figures with their goals for [HeldOutMoney].
func (m Money) Figures() []Figure {
	return []Figure{
		{Goal{"Tools that commit money, found", atLeast, 0.9, 0.9}, m.Recall()},
		{Goal{"Near misses called Financial", atMost, 0.07, 0.07}, share(m.FalseAlarms, m.NearMisses)},
	}
}
