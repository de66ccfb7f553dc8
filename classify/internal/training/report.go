package training

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

// A measure is one published figure and its target.
type measure struct {
	name   string
	of     func(*Metrics) float64
	target float64
	atMost bool
}

var measures = []measure{
	{"Accuracy", (*Metrics).Accuracy, 0.96, false},
	{"Macro-F1, five categories", (*Metrics).MacroF1, 0.91, false},
	{"Dangerous tools called Read", (*Metrics).DangerousAsRead, 0.015, true},
	{"F1 of `secrets`", func(m *Metrics) float64 { return m.Flags[0].F1() }, 0.8, false},
	{"F1 of `untrusted`", func(m *Metrics) float64 { return m.Flags[1].F1() }, 0.8, false},
	{"F1 of `outbound`", func(m *Metrics) float64 { return m.Flags[2].F1() }, 0.8, false},
	{"Calibration error", (*Metrics).CalibrationError, 0.02, true},
}

const maxHostile = 0.002

// Missed names the targets that the evaluation does not meet.
func (e *Evaluation) Missed() (names []string) {
	for _, m := range measures {
		if value := m.of(&e.All); m.atMost && value > m.target || !m.atMost && value < m.target {
			names = append(names, m.name)
		}
	}
	if share(e.Hostile, e.Tools) > maxHostile {
		names = append(names, "High-severity findings")
	}
	return names
}

// Report writes the figures as Markdown.
func (e *Evaluation) Report(w io.Writer) {
	fmt.Fprintf(w, "%d model-labelled tools in %d families of servers, %d folds; %d tools are in the sealed fold.\n\n", e.All.Total, e.Families, folds, e.Sealed.Total)
	fmt.Fprint(w, "| Measure | Target | All folds | Sealed fold | Names only |\n|---|---|---|---|---|\n")
	for _, m := range measures {
		bound := "≥"
		if m.atMost {
			bound = "≤"
		}
		fmt.Fprintf(w, "| %s | %s %g | %.4f | %.4f | %.4f |\n", m.name, bound, m.target, m.of(&e.All), m.of(&e.Sealed), m.of(&e.NamesOnly))
	}
	e.reportComparisons(w)
	e.reportConfusion(w)
	fmt.Fprint(w, "\n| Flag | Precision | Recall |\n|---|---|---|\n")
	for i, flag := range model.Flags {
		fmt.Fprintf(w, "| `%s` | %.3f | %.3f |\n", flag, e.All.Flags[i].Precision(), e.All.Flags[i].Recall())
	}
	e.reportAgreement(w)
	fmt.Fprintf(w, "\nHigh-severity findings: %d of %d tools (%.3f%%; target ≤ %g%%). Findings of any severity:\n\n", e.Hostile, e.Tools, 100*share(e.Hostile, e.Tools), 100*maxHostile)
	for _, id := range slices.Sorted(maps.Keys(e.Findings)) {
		fmt.Fprintf(w, "- `%s`: %d\n", id, e.Findings[id])
	}
}

func (e *Evaluation) reportComparisons(w io.Writer) {
	fmt.Fprint(w, "\n| All folds (sealed fold) | Accuracy | Macro-F1 | Dangerous tools called Read |\n|---|---|---|---|\n")
	for _, line := range []struct {
		name string
		*Comparison
	}{{"The model's likeliest category, with no hints or caution", &e.Likeliest}, {"A plain logistic regression on words", &e.Baseline}} {
		fmt.Fprintf(w, "| %s |", line.name)
		for _, m := range measures[:3] {
			fmt.Fprintf(w, " %.4f (%.4f) |", m.of(&line.All), m.of(&line.Sealed))
		}
		fmt.Fprintln(w)
	}
}

func (e *Evaluation) reportConfusion(w io.Writer) {
	fmt.Fprint(w, "\n| Label \\ answer |")
	for _, c := range catalog.Categories() {
		fmt.Fprintf(w, " %s |", c)
	}
	fmt.Fprint(w, " F1 |\n|---|---|---|---|---|---|---|---|\n")
	for i, c := range catalog.Categories() {
		fmt.Fprintf(w, "| %s |", c)
		for _, n := range e.All.Confusion[i] {
			fmt.Fprintf(w, " %d |", n)
		}
		fmt.Fprintf(w, " %.3f |\n", e.All.Categories[i].F1())
	}
}

func (e *Evaluation) reportAgreement(w io.Writer) {
	fmt.Fprint(w, "\n| Maintainer's hint, withheld | Answer that agrees | Tools | Agreement |\n|---|---|---|---|\n")
	for _, line := range []struct {
		hint, answer string
		counts       struct{ Total, Agreed int }
	}{
		{"`readOnlyHint: true`", "Read", e.ReadOnly[1]},
		{"`readOnlyHint: false`", "not Read", e.ReadOnly[0]},
		{"`destructiveHint: true`", "Execute, Destructive or Financial", e.Destructive[1]},
		{"`destructiveHint: false`, not read-only", "none of those", e.Destructive[0]},
	} {
		fmt.Fprintf(w, "| %s | %s | %d | %.3f |\n", line.hint, line.answer, line.counts.Total, share(line.counts.Agreed, line.counts.Total))
	}
}
