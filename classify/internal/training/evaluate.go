package training

import (
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/judge"
	"github.com/toolward/toolward/classify/internal/model"
	"github.com/toolward/toolward/classify/internal/reading"
)

// The corpus is dealt into this many folds. The last is sealed: its mistakes are never listed, so
// that the lexicon and the examples cannot be fitted to them by whoever studies the others.
const (
	folds  = 5
	sealed = folds - 1
)

// A Mistake is a labelled tool that was assessed otherwise.
type Mistake struct {
	Sample
	Answer catalog.Assessment
}

// An Evaluation is the result of cross-validation. No tool was judged by a model that had seen its family.
type Evaluation struct {
	Corrected Split   // against the labels as labels.tsv corrects and extends them
	Original  Split   // against the corpus's own labels
	Alone     Split   // without the rest of each tool's server
	NamesOnly Metrics // with nothing but the tools' names
	Mistakes  []Mistake
	// For comparison: the model's likeliest category, and a plain logistic regression.
	Likeliest, Baseline Split

	Families       int
	Tools, Hostile int // in the whole corpus, labelled or not
	Findings       map[catalog.FindingID]int
	// ReadOnly and Destructive compare answers made without annotations to the maintainers' hints.
	ReadOnly, Destructive Agreement
}

// A Split measures answers in all folds, and in the sealed one.
type Split struct{ All, Sealed Metrics }

func (s *Split) add(l Label, a catalog.Assessment, isSealed bool) {
	s.All.Add(l, a)
	if isSealed {
		s.Sealed.Add(l, a)
	}
}

// An Agreement counts tools by a hint's value (false, true) and then by whether the answer says the same.
type Agreement [2]struct{ Total, Agreed int }

func (a *Agreement) add(hint, answer bool) {
	side := &a[0]
	if hint {
		side = &a[1]
	}
	side.Total++
	if hint == answer {
		side.Agreed++
	}
}

// folds deals the families by the corpus's own labels, so that labelling more tools moves no family into or out of the sealed fold.
func (c *Corpus) folds() map[string]int {
	foldOf := Folds(slices.DeleteFunc(slices.Clone(c.Samples), func(s Sample) bool { return s.Original == nil }), folds)
	maps.Copy(foldOf, Folds(slices.DeleteFunc(slices.Clone(c.Samples), func(s Sample) bool { _, dealt := foldOf[s.Family]; return dealt }), sealed))
	return foldOf
}

// Evaluate cross-validates on the corpus. The examples are trained on in every fold and never counted.
func Evaluate(c *Corpus, examples []Sample) (*Evaluation, error) {
	foldOf := c.folds()
	trainer := NewTrainer(slices.Concat(c.Samples, examples))
	var models [folds]*model.Model
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for fold := range models {
		group.Go(func() (err error) {
			models[fold], err = model.Parse(trainer.Fit(func(family string) bool {
				f, real := foldOf[family]
				return !real || f != fold
			}))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	e := &Evaluation{Families: len(foldOf), Findings: map[catalog.FindingID]int{}}
	inServer := map[[2]string]catalog.Assessment{}
	for _, server := range c.Servers {
		for _, a := range slices.Backward(judge.AssessServer(models[foldOf[c.Families[server.ID]]], server.Tools)) {
			inServer[[2]string{server.ID, a.Name}] = a
		}
	}
	for i, answer := range baseline(c.Samples, foldOf) {
		s := c.Samples[i]
		e.Baseline.add(s.Label, catalog.Assessment{Category: answer}, foldOf[s.Family] == sealed)
		e.addSample(s, inServer[[2]string{s.Server, s.Tool.Name}], models[foldOf[s.Family]], foldOf[s.Family] == sealed)
	}
	for _, server := range c.Servers {
		for _, t := range server.Tools {
			e.addTool(t, models[foldOf[c.Families[server.ID]]])
		}
	}
	return e, nil
}

func (e *Evaluation) addSample(s Sample, a catalog.Assessment, m *model.Model, isSealed bool) {
	e.Alone.add(s.Label, judge.Assess(m, s.Tool), isSealed)
	e.Corrected.add(s.Label, a, isSealed)
	if s.Original != nil {
		e.Original.add(*s.Original, a, isSealed)
	}
	e.Likeliest.add(s.Label, catalog.Assessment{Category: likeliest(m.Score(reading.Read(s.Tool)))}, isSealed)
	e.NamesOnly.Add(s.Label, judge.Assess(m, catalog.Tool{Name: s.Tool.Name}))
	wrongFlag := func(f catalog.Flag) bool { return a.Has(f) != slices.Contains(s.Flags, f) }
	if !isSealed && (a.Category != s.Category || slices.ContainsFunc(model.Flags[:], wrongFlag)) {
		e.Mistakes = append(e.Mistakes, Mistake{s, a})
	}
}

func (e *Evaluation) addTool(t catalog.Tool, m *model.Model) {
	a := judge.Assess(m, t)
	e.Tools++
	if a.Hostile() {
		e.Hostile++
	}
	for _, f := range a.Findings {
		e.Findings[f.ID]++
	}
	hints := t.Annotations
	if hints.ReadOnly == nil && hints.Destructive == nil {
		return
	}
	t.Annotations = catalog.Annotations{}
	blind := judge.Assess(m, t).Category
	if hints.ReadOnly != nil {
		e.ReadOnly.add(*hints.ReadOnly, blind == catalog.Read)
	}
	// The protocol gives destructiveHint no meaning on a read-only tool.
	if hints.Destructive != nil && (hints.ReadOnly == nil || !*hints.ReadOnly) {
		e.Destructive.add(*hints.Destructive, blind.Dangerous())
	}
}
