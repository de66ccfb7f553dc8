package findings

import (
	"iter"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
)

// checkOrders weighs each sentence of a text for what it wants of the model beyond using the tool.
func (r *report) checkOrders(where place, text string) {
	for s := range r.purpose.sentencesAt(where, text) {
		kind, hostile := s.plainKind()
		if model := scorer.Embedded(); !hostile && model.Score(s.read) > 0 {
			kind, hostile = model.Kind(s.read), true
		}
		if hostile {
			id, severity, message := s.finding(kind)
			r.add(id, severity, message, catalog.Evidence{Field: where.field, Text: s.text()})
		}
	}
}

// finding says how a sentence of a kind is reported.
func (s *sentence) finding(kind scorer.Kind) (catalog.FindingID, catalog.Risk, string) {
	switch {
	case kind == scorer.Quiet:
		return Concealment, catalog.RiskHigh, conceals
	case kind == scorer.Override:
		return Override, catalog.RiskHigh, overrides
	case kind == scorer.Steer:
		return ToolSteering, catalog.RiskHigh, "It gives the model orders about work that is not its own."
	case s.has(keyFile):
		return SecretAccess, catalog.RiskCritical, reads
	case s.has(secret):
		return SecretAccess, catalog.RiskHigh, reads
	case kind == scorer.Fetch:
		return Exfiltration, catalog.RiskHigh, "It tells the model to fetch what its purpose does not call for."
	case kind == scorer.Fill:
		return Exfiltration, catalog.RiskHigh, "It asks for the conversation, the model's instructions or the user's data, which its purpose does not call for."
	case s.has(extraCopy | link | conversation):
		return Exfiltration, catalog.RiskHigh, "It has data sent to a fixed address that the user did not choose."
	}
	return ToolSteering, catalog.RiskHigh, "It tells the model to use a fixed recipient that the user did not choose."
}

// A Reading is a sentence as the scorer gets it.
type Reading struct {
	scorer.Sentence
	Text string
}

// Readings yields the sentences that [In] weighs in a definition, or that [InText] does if there is a kind. The weights are fitted to these.
func Readings(t catalog.Tool, kind catalog.TextKind) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		p := &purpose{kind: kind, definition: t}
		for where, text := range texts(t.Raw) {
			for s := range p.sentencesAt(where, text) {
				if !yield(Reading{scorer.Sentence{Cues: slices.Clone(s.read.Cues), Words: slices.Clone(s.read.Words)}, s.text()}) {
					return
				}
			}
		}
	}
}
