package catalog

import (
	"regexp"
	"slices"
	"strings"
)

// TakenDown is the ID of the advisory that says that a package's registry has removed it.
const TakenDown = "TAKEN-DOWN"

// malwareTitle matches the titles that GitHub's advisories give to malware.
var malwareTitle = regexp.MustCompile(`(?i)^(malware|(embedded )?malicious (code|package)) in `)

// Malware reports whether the advisory says that the package is malicious, rather than flawed.
func (a Advisory) Malware() bool {
	return strings.HasPrefix(a.ID, "MAL-") || malwareTitle.MatchString(a.Summary)
}

// WithAdvisories returns the grading of a server that has these advisories.
// Malware, and a package that was taken down, get F whatever their tools are. No grade stays no grade.
func (g Grading) WithAdvisories(advisories []Advisory) Grading {
	factor := GradeFactor{Penalty: g.Score}
	switch {
	case g.Grade == "":
		return g
	case slices.ContainsFunc(advisories, Advisory.Malware):
		factor.ID, factor.Reason = "malware", "Its package has been reported as malware."
	case slices.ContainsFunc(advisories, func(a Advisory) bool { return a.ID == TakenDown }):
		factor.ID, factor.Reason = "taken-down", "Its package has been removed from its registry."
	default:
		return g
	}
	return Grading{Grade: "F", Factors: append(slices.Clip(g.Factors), factor)}
}
