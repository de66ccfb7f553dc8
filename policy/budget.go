package policy

import (
	"regexp/syntax"
	"slices"

	"github.com/toolward/toolward/internal/text/plain"
)

// A small file can describe a policy that is enormous once compiled. These
// limits, far above real use, let one process load policies from strangers.
const (
	maxLimits       = 100       // in one list
	maxSharedParts  = 500_000   // the rules, conditions and limits of "all_tools", times the tools
	maxPatternSteps = 1_000_000 // the instructions of all regexes together
)

func (r *reader) limits(n node) []Limit {
	limits := listOf(r, r.limit)(n)
	if len(limits) > maxLimits {
		r.failf(n, "a list may hold %d limits at most", maxLimits)
	}
	return limits
}

func (r *reader) checkSharing(n node, d *Document) {
	if d.AllTools == nil {
		return
	}
	parts := len(d.AllTools.Limits)
	for _, rule := range slices.Concat(d.AllTools.Require, d.AllTools.DenyIf, d.AllTools.ApproveIf) {
		parts += 1 + len(rule.Conditions)
	}
	if parts > maxSharedParts/max(1, len(d.Tools)) {
		r.failf(n, `the rules, conditions and limits of "all_tools", times the number of tools, are over the limit of %s`, plain.Number(maxSharedParts))
	}
}

// spendOnPattern counts a regex toward the policy's total, before it is compiled.
func (r *reader) spendOnPattern(n node, pattern string) {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return // reported when it is compiled
	}
	if r.patternSteps += patternSteps(re); r.patternSteps > maxPatternSteps {
		r.failf(n, "the policy's regexes are together over the limit of %s steps; use fewer, or smaller repeat counts", plain.Number(maxPatternSteps))
	}
}

// patternSteps estimates the size of a regex with its counted repeats written out.
func patternSteps(re *syntax.Regexp) int {
	steps := 1
	if re.Op == syntax.OpLiteral {
		steps = len(re.Rune)
	}
	for _, sub := range re.Sub {
		steps += patternSteps(sub)
	}
	return steps * max(1, re.Min, re.Max)
}
