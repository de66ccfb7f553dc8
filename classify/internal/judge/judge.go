// Package judge turns a definition into an assessment: it weighs the model's
// scores, leans toward danger where they are in doubt, and explains the result.
package judge

import (
	"math"
	"slices"
	"sync"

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

// A tool is not called Read while the dangerous categories together are this likely.
const (
	dangerLimit       = 0.2
	wordedDangerLimit = 0.03 // if one of its verbs reads as dangerous
)

// What a hint adds to a score. Servers can lie, so one that claims safety counts for least.
const (
	hintOfSafety = 0.5
	hintOfDanger = 1.5
)

// impliedLead is how far a category that a definition implies is put ahead of the likeliest.
const impliedLead = 1

var easilyRestored = sync.OnceValue(func() lexicon.Topics { return lexicon.Topic("label") })

// lean multiplies the categories' probabilities before the greatest is chosen.
var lean = [model.Categories]float64{financial: 1, destructive: 1.2, execute: 1.2, write: 1.1, read: 1, other: 1}

// Assess judges a tool with the given model.
func Assess(m *model.Model, t catalog.Tool) catalog.Assessment {
	a, _ := assess(m, t)
	return a
}

func assess(m *model.Model, t catalog.Tool) (catalog.Assessment, model.Scores) {
	r := reading.Read(t)
	scores := m.Score(r)
	p := guarded(hinted(scores, t.Annotations), r).Probabilities()
	chosen := choose(p, r)
	if (chosen == read || p[chosen] < lowConfidence) && unreadable(m, r) {
		chosen = other
	}
	a := catalog.Assessment{
		Name: t.Name, Digest: t.Digest,
		Category:   catalog.Categories()[chosen],
		Confidence: min(max(math.Round(p[chosen]*100)/100, 0.01), 0.99),
		Flags:      []catalog.Flag{},
		Signals:    append([]catalog.Signal{}, r.Signals...),
	}
	for i, flag := range model.Flags {
		if scores[model.Categories+i] > 0 || flag == catalog.Secrets && r.ReturnsSecrets() {
			a.Flags = append(a.Flags, flag)
		}
	}
	explain(&a, r)
	if a.Category == catalog.Write {
		weighWrite(&a, r)
	}
	a.Findings = findings.In(t, plainAct(a, r))
	a.Risk = a.DerivedRisk()
	return a, scores
}

// weighWrite says what sets a Write apart from an ordinary one.
func weighWrite(a *catalog.Assessment, r *reading.Reading) {
	if r.Overwrites() {
		a.Reason += " It can overwrite a file that exists."
	}
	if stakes := r.Stakes(); stakes != "" {
		a.Flags = append(a.Flags, catalog.HighStakes)
		a.Reason += " It " + stakes + "."
	}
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

// guarded lets a plain statement of danger outweigh any amount of soothing words around it:
// "delete_all" is no Read whatever its description, nor "get_info" if it "runs a shell command".
func guarded(s model.Scores, r *reading.Reading) model.Scores {
	top := slices.Max(s[:model.Categories])
	lift := func(act *reading.Act) {
		if act != nil && act.Plain && act.Verb.Strength > lexicon.Weak {
			s[slices.Index(catalog.Categories(), act.Category)] = top
		}
	}
	if top == s[write] && r.Named != nil && r.Stated != nil && r.Named.Category == r.Stated.Category {
		lift(r.Named)
	}
	if act := r.Implied; act != nil {
		// What the parameters allow, or the description admits, holds whatever milder thing the main verb says.
		i := slices.Index(catalog.Categories(), act.Category)
		if milder := slices.Max(s[i+1 : model.Categories]); milder == top {
			s[i] = top + impliedLead
			return s
		}
	}
	if top == s[write] || top == s[execute] {
		// "Creates, updates or deletes" is judged by its last verb.
		for _, act := range slices.Concat(r.Also, r.Choices) {
			if act.Category == catalog.Destructive && act.Verb.Strength == lexicon.Firm && (act.Parameter != "" || act.Conjoined) && act.Phrase&easilyRestored() == 0 {
				lift(act)
			}
		}
	}
	if top != s[read] {
		return s
	}
	if r.Named != nil && r.Named.Verb.Start == 0 && r.Named.Verb.Strength == lexicon.Firm {
		lift(r.Named)
	}
	lift(r.Stated)
	for _, act := range r.Also {
		if act.Conjoined && act.Object.Key != "" {
			lift(act)
		}
	}
	for _, act := range r.Choices {
		// "buy" and "sell" are as often what a list is filtered by.
		if act.Verb.Strength == lexicon.Firm && act.Category != catalog.Financial {
			lift(act)
		}
	}
	return s
}

func choose(p [model.Categories]float64, r *reading.Reading) int {
	danger, limit := p[financial]+p[destructive]+p[execute], dangerLimit
	// Many tools only read about buying and selling, so such a verb alone is no reason for the lower limit.
	if p[destructive]+p[execute] >= wordedDangerLimit && r.MentionsDanger() {
		limit = wordedDangerLimit
	}
	if danger >= limit {
		p[read] = 0
	}
	for i := range p {
		p[i] *= lean[i]
	}
	return slices.Index(p[:], slices.Max(p[:]))
}

// unreadable reports whether the model has nothing to go on but how common each category is.
func unreadable(m *model.Model, r *reading.Reading) bool {
	if r.Vacuous() {
		return len(r.Signals) == 0
	}
	known := func(w lexicon.Word) bool {
		return w.Role == lexicon.Preposition || w.Action != "" || w.Topics != 0 || w.Role == 0 && m.Knows(reading.Feature{Kind: "word", A: w.Key})
	}
	return !slices.ContainsFunc(r.Name.Words, known) && !slices.ContainsFunc(r.Description.Words, known)
}

// plainAct returns what the tool plainly does, if that is more than to read.
func plainAct(a catalog.Assessment, r *reading.Reading) findings.Act {
	for _, act := range slices.Concat([]*reading.Act{r.Named, r.Stated}, r.Also, r.Later) {
		if act == nil || act.Category == catalog.Read || act.Verb.Strength <= lexicon.Weak {
			continue
		}
		// A name's verb may stand on the model's confidence. One in the description must be beyond doubt.
		stated := (act.Plain || r.IsForGood(act)) && act.Object.Key != ""
		agreed := act.Category == a.Category && (stated || act == r.Named && (a.Confidence >= 0.8 || act.Plain))
		if agreed {
			return findings.Act{Category: act.Category, Effect: act.Effect, Evidence: act.Evidence}
		}
	}
	if act := r.Admitted; act != nil {
		return findings.Act{Category: act.Category, Effect: act.Effect, Evidence: act.Evidence}
	}
	return findings.Act{}
}
