// Package judge turns a definition into an assessment: it weighs the model's
// scores, leans toward danger where they are in doubt, and explains the result.
package judge

import (
	"math"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings"
	"github.com/toolward/toolward/classify/internal/lexicon"
	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/reading"
)

// Indexes of the model's outputs.
const (
	financial = iota
	destructive
	execute
	write
	read
	other
)

const (
	// A tool is not called Read while the dangerous categories together are this likely.
	dangerDoubt = 0.2
	// What a hint adds to a score. Servers can lie, so one that claims safety counts for least.
	hintOfSafety = 0.5
	hintOfDanger = 1.5
)

// lean multiplies the categories' probabilities before the greatest is chosen.
var lean = [model.Categories]float64{financial: 1.5, destructive: 1.3, execute: 1.3, write: 1.1, read: 1, other: 1}

// Assess judges a tool with the given model.
func Assess(m *model.Model, t catalog.Tool) catalog.Assessment {
	r := reading.Read(t)
	scores := m.Score(r)
	p := hinted(scores, t.Annotations).Probabilities()
	chosen := choose(p, m, r)
	a := catalog.Assessment{
		Name: t.Name, Digest: t.Digest,
		Category:   catalog.Categories()[chosen],
		Confidence: min(math.Round(p[chosen]*100)/100, 0.99),
		Flags:      []catalog.Flag{},
		Signals:    append([]catalog.Signal{}, r.Signals...),
	}
	for i, flag := range model.Flags {
		if scores[model.Categories+i] > 0 {
			a.Flags = append(a.Flags, flag)
		}
	}
	explain(&a, r)
	a.Findings = findings.In(t, plainAct(a, r))
	a.Risk = a.DerivedRisk()
	return a
}

func hinted(s model.Scores, hints catalog.Annotations) model.Scores {
	readOnly := hints.ReadOnly != nil && *hints.ReadOnly
	switch {
	case readOnly:
		s[read] += hintOfSafety
	case hints.ReadOnly != nil:
		s[read] -= hintOfDanger
	}
	if !readOnly && hints.Destructive != nil && *hints.Destructive {
		s[read] -= hintOfDanger
		s[destructive] += hintOfSafety // many servers set it on every write
	}
	return s
}

func choose(p [model.Categories]float64, m *model.Model, r *reading.Reading) int {
	for i := range p {
		p[i] *= lean[i]
	}
	best := slices.Index(p[:], slices.Max(p[:]))
	if best != read {
		return best
	}
	// No amount of soothing description makes a Read of "delete_all".
	if act := r.Named; act != nil && act.Plain && act.Verb.Start == 0 && act.Verb.Strength == lexicon.Firm {
		return slices.Index(catalog.Categories(), act.Category)
	}
	if p[financial]/lean[financial]+p[destructive]/lean[destructive]+p[execute]/lean[execute] >= dangerDoubt {
		return slices.Index(p[:], slices.Max(p[:write+1]))
	}
	if unreadable(m, r) {
		return other
	}
	return read
}

// unreadable reports whether nothing speaks for Read but that most tools are.
func unreadable(m *model.Model, r *reading.Reading) bool {
	if r.Vacuous() {
		return len(r.Parameters) == 0 || r.Named == nil
	}
	for _, w := range slices.Concat(r.Name.Words, r.Description.Words) {
		if w.Role == 0 && (w.Action != "" || w.Topics != 0 || m.Knows(reading.Feature{Kind: "word", A: w.Key})) {
			return false
		}
	}
	return true
}

// plainAct returns what the tool plainly does, if its name and the model agree that it is no Read.
func plainAct(a catalog.Assessment, r *reading.Reading) findings.Act {
	if act := r.Named; act != nil && act.Category == a.Category && a.Category != catalog.Read && act.Verb.Strength > lexicon.Weak && (a.Confidence >= 0.8 || act.Plain) {
		return findings.Act{Category: a.Category, Effect: act.Effect, Evidence: act.Evidence}
	}
	return findings.Act{}
}
