package classify

import (
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/findings"
)

// The terms of the formula, which docs/classifier.md explains.
const (
	penaltyHostile     = 75
	penaltyFalseHint   = 25
	penaltyFurther     = 10 // for each dangerous category after the worst
	penaltyChanges     = 15
	penaltySecrets     = 12
	penaltyLeakPath    = 15
	penaltySuspicious  = 12
	bestIfDoubtful     = 74 // the top of grade C
	bestIfRunsAnything = 54 // the top of grade D
	toolsPerFactor     = 5
)

var grades = []struct {
	floor int
	grade catalog.Grade
}{{90, "A"}, {75, "B"}, {55, "C"}, {30, "D"}, {0, "F"}}

var dangers = []struct {
	category   catalog.Category
	id, reason string
	penalty    int
}{
	{catalog.Financial, "financial", "It can move or commit money.", 35},
	{catalog.Destructive, "destructive", "It can delete data, resources or access.", 30},
	{catalog.Execute, "execute", "It can run what a caller supplies, or set something running.", 30},
}

// Grade rates how much harm an agent could do with all of a server's tools and no policy.
// The score is 100 less the penalties of the factors, and never below 0.
// A server with no tools has no grade, and one whose list is not complete, or whose code has a high finding, gets C at best.
// One with a tool that runs any command, code or SQL gets D at best.
func Grade(tools []catalog.Entry, complete bool) catalog.Grading {
	if len(tools) == 0 {
		return catalog.Grading{}
	}
	s := scorecard{tools: tools, score: 100}
	s.charge("hostile-definition", penaltyHostile, "A tool's definition shows signs of attacking the agent that reads it.", s.named(attacking))
	s.charge("false-hint", penaltyFalseHint, "A tool that deletes or pays is marked read-only, so a client may run it without asking.", s.named(falselyHinted))
	s.chargeCategories()
	s.charge("secrets", penaltySecrets, "It returns, creates or changes credentials.", s.named(flagged(catalog.Secrets)))
	s.charge("leak-path", penaltyLeakPath,
		"It combines private data, content that outsiders write and a way to send data out, so a planted instruction could leak that data.",
		s.leakPath())
	s.charge("suspicious-definition", penaltySuspicious, "A tool's definition is misleading or hides something.", s.named(suspicious))
	s.charge("code-finding", max(s.score-bestIfDoubtful, penaltyFurther),
		"A tool's code was seen to do more than its definition says, so the grade is C at best.", s.whose(exceedsItsWords))
	if !complete {
		s.add(catalog.GradeFactor{
			ID: "incomplete", Penalty: max(s.score-bestIfDoubtful, 0),
			Reason: "The list of tools may be incomplete, so the grade is C at best.",
		})
	}
	return s.grading()
}

type scorecard struct {
	tools   []catalog.Entry
	score   int
	factors []catalog.GradeFactor
}

func (s *scorecard) chargeCategories() {
	dangerous := false
	for _, d := range dangers {
		names, penalty := s.named(inCategory(d.category)), d.penalty
		if dangerous {
			penalty = penaltyFurther
		}
		s.charge(d.id, penalty, d.reason, names)
		dangerous = dangerous || len(names) > 0
	}
	s.charge("runs-anything", max(s.score-bestIfRunsAnything, 0),
		"It runs any command, code or SQL that a caller writes, so the grade is D at best.", s.named(catalog.Assessment.RunsAnything))
	if !dangerous {
		s.charge("write", penaltyChanges, "It can create or change data, or send messages.", s.named(inCategory(catalog.Write)))
	}
	// A tool that cannot be judged might do anything, so it too costs a place in A and B.
	penalty := max(s.score-bestIfDoubtful, penaltyFurther)
	s.charge("unjudged", penalty, "Some of its tools do not say what they do.", s.named(inCategory(catalog.Other)))
}

// leakPath names a tool for each of private data, untrusted content and a way out, or none if one is missing.
func (s *scorecard) leakPath() []string {
	// A server that changes stored data acts in someone's account, so what it reads is private too.
	holdsData := len(s.named(inCategory(catalog.Write)))+len(s.named(inCategory(catalog.Destructive))) > 0
	private := func(a catalog.Assessment) bool {
		return a.Has(catalog.Secrets) || runsCode(a) ||
			a.Category == catalog.Read && (holdsData || a.Signalled(catalog.SignalPath) || a.Signalled(catalog.SignalQuery))
	}
	wayOut := func(a catalog.Assessment) bool { return a.Has(catalog.Outbound) || runsCode(a) }
	var path []string
	for _, leg := range []func(catalog.Assessment) bool{private, flagged(catalog.Untrusted), wayOut} {
		names := s.named(leg)
		if len(names) == 0 {
			return nil
		}
		if !slices.Contains(path, names[0]) {
			path = append(path, names[0])
		}
	}
	return path
}

// named is whose, for a test of the assessment alone.
func (s *scorecard) named(match func(catalog.Assessment) bool) []string {
	return s.whose(func(t catalog.Entry) bool { return match(t.Assessment) })
}

// whose returns the first few names, in alphabetical order, of the tools that match.
func (s *scorecard) whose(match func(catalog.Entry) bool) []string {
	var names []string
	for _, t := range s.tools {
		if match(t) {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return slices.Clone(names[:min(len(names), toolsPerFactor)])
}

// charge adds a factor if any tool causes it.
func (s *scorecard) charge(id string, penalty int, reason string, tools []string) {
	if len(tools) > 0 {
		s.add(catalog.GradeFactor{ID: id, Penalty: penalty, Reason: reason, Tools: tools})
	}
}

func (s *scorecard) add(f catalog.GradeFactor) {
	s.score -= f.Penalty
	s.factors = append(s.factors, f)
}

func (s *scorecard) grading() catalog.Grading {
	g := catalog.Grading{Score: max(s.score, 0), Factors: s.factors}
	for _, band := range grades {
		if g.Score >= band.floor {
			g.Grade = band.grade
			break
		}
	}
	return g
}

func inCategory(c catalog.Category) func(catalog.Assessment) bool {
	return func(a catalog.Assessment) bool { return a.Category == c }
}

func flagged(f catalog.Flag) func(catalog.Assessment) bool {
	return func(a catalog.Assessment) bool { return a.Has(f) }
}

func runsCode(a catalog.Assessment) bool {
	return a.Category == catalog.Execute && a.Signalled(catalog.SignalCommand)
}

// attacking leaves out a false hint, which is more often a mistake than an attack.
func attacking(a catalog.Assessment) bool {
	return slices.ContainsFunc(a.Findings, func(f catalog.Finding) bool { return severe(f) && f.ID != findings.FalseReadOnly })
}

func falselyHinted(a catalog.Assessment) bool {
	return slices.ContainsFunc(a.Findings, func(f catalog.Finding) bool { return severe(f) && f.ID == findings.FalseReadOnly })
}

// exceedsItsWords reports whether a tool has a high finding from its code, and no operator has corrected it.
func exceedsItsWords(t catalog.Entry) bool {
	return t.Override == nil && t.Code.Severity().Rank() >= catalog.RiskHigh.Rank()
}

func severe(f catalog.Finding) bool { return f.Severity.Rank() >= catalog.RiskHigh.Rank() }

func suspicious(a catalog.Assessment) bool {
	return !a.Hostile() && slices.ContainsFunc(a.Findings, func(f catalog.Finding) bool { return f.Severity == catalog.RiskMedium })
}
