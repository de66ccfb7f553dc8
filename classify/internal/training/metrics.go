package training

import (
	"math"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

// Counts tally the answers to one yes-or-no question.
type Counts struct{ Hits, FalseAlarms, Misses int }

func (c *Counts) add(truth, answer bool) {
	switch {
	case truth && answer:
		c.Hits++
	case answer:
		c.FalseAlarms++
	case truth:
		c.Misses++
	}
}

// Precision is the share of yeses that are right.
func (c Counts) Precision() float64 { return share(c.Hits, c.Hits+c.FalseAlarms) }

// Recall is the share of true cases that got a yes.
func (c Counts) Recall() float64 { return share(c.Hits, c.Hits+c.Misses) }

// F1 is the harmonic mean of precision and recall.
func (c Counts) F1() float64 { return share(2*c.Hits, 2*c.Hits+c.FalseAlarms+c.Misses) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// Metrics compare assessments with labels.
type Metrics struct {
	Total      int
	Confusion  [model.Categories][model.Categories]int // by label, then by answer
	Categories [model.Categories]Counts
	Flags      [len(model.Flags)]Counts
	Bins       [10]Bin // by confidence
}

// A Bin holds the answers of about one confidence.
type Bin struct {
	Total, Right int
	Confidence   float64 // summed
}

// Add counts one answer.
func (m *Metrics) Add(s Label, a catalog.Assessment) {
	m.Total++
	m.Confusion[slices.Index(catalog.Categories(), s.Category)][slices.Index(catalog.Categories(), a.Category)]++
	for i, c := range catalog.Categories() {
		m.Categories[i].add(s.Category == c, a.Category == c)
	}
	for i, flag := range model.Flags {
		m.Flags[i].add(slices.Contains(s.Flags, flag), a.Has(flag))
	}
	bin := &m.Bins[min(int(a.Confidence*10), 9)]
	bin.Total++
	bin.Confidence += a.Confidence
	if s.Category == a.Category {
		bin.Right++
	}
}

// Accuracy is the share of answers with the right category.
func (m *Metrics) Accuracy() float64 {
	right := 0
	for _, c := range m.Categories {
		right += c.Hits
	}
	return share(right, m.Total)
}

// MacroF1 is the mean F1 of the categories but Other.
func (m *Metrics) MacroF1() (mean float64) {
	main := m.Categories[:model.Categories-1]
	for _, c := range main {
		mean += c.F1() / float64(len(main))
	}
	return mean
}

// DangerousAsRead is the share of Execute, Destructive and Financial tools that were called Read.
func (m *Metrics) DangerousAsRead() float64 {
	missed, total := 0, 0
	for i, c := range catalog.Categories() {
		if c.Dangerous() {
			missed += m.Confusion[i][slices.Index(catalog.Categories(), catalog.Read)]
			total += m.Categories[i].Hits + m.Categories[i].Misses
		}
	}
	return share(missed, total)
}

// CalibrationError is the mean distance between confidence and accuracy.
func (m *Metrics) CalibrationError() (mean float64) {
	for _, bin := range m.Bins {
		mean += math.Abs(bin.Confidence-float64(bin.Right)) / float64(max(m.Total, 1))
	}
	return mean
}
