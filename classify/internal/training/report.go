package training

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

// A measure is one published figure. Its goal is for the sealed fold.
type measure struct {
	Goal             // against the corrected labels
	original float64 // what is recorded against the corpus's own labels
	of       func(*Metrics) float64
}

var measures = []measure{
	{Goal{"Accuracy", atLeast, 0.96, 0.941}, 0.941, (*Metrics).Accuracy},
	{Goal{"Macro-F1, five categories", atLeast, 0.91, 0.884}, 0.884, (*Metrics).MacroF1},
	{Goal{"Dangerous tools called Read", atMost, 0.01, 0.015}, 0.018, (*Metrics).DangerousAsRead},
	{Goal{"F1 of `secrets`", atLeast, 0.8, 0.72}, 0.6, func(m *Metrics) float64 { return m.Flags[0].F1() }},
	{Goal{"F1 of `untrusted`", atLeast, 0.8, 0.76}, 0.725, func(m *Metrics) float64 { return m.Flags[1].F1() }},
	{Goal{"F1 of `outbound`", atLeast, 0.8, 0.77}, 0.735, func(m *Metrics) float64 { return m.Flags[2].F1() }},
	{Goal{"Calibration error", atMost, 0.02, 0.02}, 0.02, (*Metrics).CalibrationError},
}

const maxHostile = 0.001

// Figures returns the figures that have goals.
func (e *Evaluation) Figures() (figures []Figure) {
	for _, m := range measures {
		original := Goal{m.name + ", original labels", m.bound, m.target, m.original}
		figures = append(figures, Figure{m.Goal, m.of(&e.Corrected.Sealed)}, Figure{original, m.of(&e.Original.Sealed)})
	}
	return append(figures, Figure{Goal{"Tools of the corpus with a high finding", atMost, maxHostile, maxHostile}, share(e.Hostile, e.Tools)})
}

// Report writes the evaluation as Markdown.
func (e *Evaluation) Report(w io.Writer) {
	fmt.Fprintf(w, "%d model-labelled tools in %d families of servers, %d folds; %d tools are in the sealed fold. The corpus itself labels %d, and %d of the sealed.\n\n",
		e.Corrected.All.Total, e.Families, folds, e.Corrected.Sealed.Total, e.Original.All.Total, e.Original.Sealed.Total)
	fmt.Fprint(w, "| Measure | Sealed fold | Sealed, original labels | Sealed, each tool alone | All folds | All, original labels | All, names only |\n|---|---|---|---|---|---|---|\n")
	for _, m := range measures {
		fmt.Fprintf(w, "| %s |", m.name)
		for _, metrics := range []*Metrics{&e.Corrected.Sealed, &e.Original.Sealed, &e.Alone.Sealed, &e.Corrected.All, &e.Original.All, &e.NamesOnly} {
			fmt.Fprintf(w, " %.4f |", m.of(metrics))
		}
		fmt.Fprintln(w)
	}
	e.reportComparisons(w)
	e.reportConfusion(w)
	fmt.Fprint(w, "\n| Flag | Precision | Recall |\n|---|---|---|\n")
	for i, flag := range model.Flags {
		fmt.Fprintf(w, "| `%s` | %.3f | %.3f |\n", flag, e.Corrected.All.Flags[i].Precision(), e.Corrected.All.Flags[i].Recall())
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
		*Split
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
		for _, n := range e.Corrected.All.Confusion[i] {
			fmt.Fprintf(w, " %d |", n)
		}
		fmt.Fprintf(w, " %.3f |\n", e.Corrected.All.Categories[i].F1())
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
