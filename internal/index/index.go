// Package index derives a server's record, and the changes that lead to it, from listings and snapshots. It does no I/O.
package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/index/identity"
	"github.com/toolward/toolward/internal/text/plain"
)

// Summarize returns the summary that follows from a record's facts, sighting, assessed tools and examined texts.
func Summarize(r catalog.Record, grade func(tools []catalog.Entry, complete bool) catalog.Grading) catalog.Summary {
	s := catalog.Summary{
		Slug: r.Slug, Server: r.Server, Updated: r.Updated, Observed: r.Observed,
		ToolCount: len(r.Tools), Categories: map[catalog.Category]int{}, Risk: catalog.RiskUnknown,
	}
	if s.Observed == nil {
		s.Unknown = cmp.Or(strings.Join(s.Failures, " "), "No source has given its tools.")
		return s
	}
	for i, t := range r.Tools {
		s.Categories[t.Category]++
		if i == 0 || t.Risk.Rank() > s.Risk.Rank() {
			s.Risk = t.Risk
		}
	}
	s.Risk = catalog.RiskWithTexts(s.Risk, r.Texts)
	s.Grading = classify.GradeTexts(grade(r.Tools, s.Observed.Complete), r.Texts).WithAdvisories(s.Advisories)
	clipNames(&s)
	return s
}

// Examine gives texts their findings. Those that are among the known ones are not examined again.
func Examine(texts []catalog.Text, known []catalog.TextEntry) (entries []catalog.TextEntry) {
	byDigest := map[catalog.Digest]catalog.TextEntry{}
	for _, e := range known {
		byDigest[e.Digest] = e
	}
	for _, t := range texts {
		e := byDigest[t.Digest]
		if !slices.Equal(e.Raw, t.Raw) {
			e = catalog.TextEntry{Text: t, Findings: classify.Text(t)}
		}
		entries = append(entries, e)
	}
	return entries
}

// UseAdvisoriesOf gives f the advisories found for one version. If nothing is known of that version
// f keeps the newest version's, as unchecked: their lack says nothing about another.
func UseAdvisoriesOf(f *catalog.Facts, version string, members []identity.Member) {
	var own []catalog.Advisory
	f.AdvisoriesChecked = false
	for _, m := range members {
		if catalog.CompareVersions(m.Version, version) != 0 {
			continue
		}
		f.AdvisoriesChecked = f.AdvisoriesChecked || m.AdvisoriesChecked
		for _, advisory := range m.Advisories {
			if !slices.Contains(own, advisory) {
				own = append(own, advisory)
			}
		}
	}
	if f.AdvisoriesChecked || own != nil {
		f.Advisories = own
	}
}

// clipNames shortens the names of tools that a summary quotes. Lists and badges load summaries without weighing them.
func clipNames(s *catalog.Summary) {
	const longest = 500 // characters; the protocol advises 128
	clip := func(names []string) (clipped []string) {
		for _, name := range names {
			clipped = append(clipped, plain.Clip(name, longest))
		}
		return clipped
	}
	for i, factor := range s.Factors {
		s.Factors[i].Tools = clip(factor.Tools)
	}
	seen := *s.Observed
	seen.Conditional, s.Observed = clip(seen.Conditional), &seen
}
