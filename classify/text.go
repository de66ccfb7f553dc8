package classify

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings"
)

// Text returns the signs that a server's instructions, or the definition of a prompt or a resource,
// is hostile, the worst first. The list is never nil. It is safe for concurrent use.
func Text(t catalog.Text) []catalog.Finding { return findings.InText(t) }

// Texts examines each of a server's texts.
func Texts(texts []catalog.Text) (entries []catalog.TextEntry) {
	for _, t := range texts {
		entries = append(entries, catalog.TextEntry{Text: t, Findings: Text(t)})
	}
	return entries
}

// GradeTexts lowers what [Grade] gave a server by the findings in its texts. They cost what they would
// in a tool's definition, and like those are charged once. Hostile text gives a grade even to a server with no tools.
func GradeTexts(g catalog.Grading, texts []catalog.TextEntry) catalog.Grading {
	hostile := slices.ContainsFunc(texts, catalog.TextEntry.Hostile)
	s := scorecard{score: g.Score, factors: slices.Clone(g.Factors)}
	if g.Grade == "" {
		if !hostile {
			return g
		}
		s.score = 100
	}
	charge := func(id, like string, penalty int, reason string) {
		if slices.ContainsFunc(g.Factors, func(f catalog.GradeFactor) bool { return f.ID == like }) {
			penalty = 0
		}
		s.add(catalog.GradeFactor{ID: id, Penalty: penalty, Reason: reason})
	}
	if hostile {
		charge("hostile-text", "hostile-definition", penaltyHostile, "Its instructions, a prompt or a resource show signs of attacking the agent that reads them.")
	}
	if slices.ContainsFunc(texts, func(e catalog.TextEntry) bool { return e.Severity() == catalog.RiskMedium }) {
		charge("suspicious-text", "suspicious-definition", penaltySuspicious, "Its instructions, a prompt or a resource are misleading or hide something.")
	}
	if len(s.factors) == len(g.Factors) {
		return g
	}
	return s.grading()
}
