package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// diffCode tells of the effects and findings that the code of each tool has gained, whether or not its definition changed.
// Code that was not read before is no event.
func diffCode(before, after []Entry, now Sighting) (changes []Change) {
	earlier := make(map[string]*CodeReview, len(before))
	for _, e := range before {
		earlier[e.Tool.Name] = e.Code
	}
	for _, e := range after {
		was, is := earlier[e.Tool.Name], e.Code
		// Beside a running server's list, other code for the same version is only a new reading of the same source.
		if was == nil || is == nil || !was.Complete && len(was.Effects) == 0 && is.Severity().Rank() < RiskHigh.Rank() || now.Method != Static && was.Version == is.Version {
			continue
		}
		if c, ok := codeChange(*was, *is); ok {
			c.Tool = e.Tool.Name
			changes = append(changes, c)
		}
	}
	return changes
}

func codeChange(was, is CodeReview) (c Change, changed bool) {
	known := map[string]bool{}
	for _, e := range was.Effects {
		known[e.Deed()] = true
	}
	c = Change{Kind: EffectAdded, Severity: RiskLow}
	var deeds, places []string
	for _, e := range is.Effects {
		if deed := e.Deed(); !known[deed] {
			known[deed], deeds, places = true, append(deeds, deed), append(places, e.Position()+": "+e.Text)
			if e.Kind != CodeFileRead && e.Kind != CodeEnvironment {
				c.Severity = RiskMedium
			}
		}
	}
	if len(deeds) > 0 {
		c.Summary = "Its code now " + summarize(deeds) + "."
		if !was.Complete {
			c.Summary += " The earlier code was read only in part."
		}
	}
	for _, f := range is.Findings {
		if slices.ContainsFunc(was.Findings, func(had CodeFinding) bool { return had.ID == f.ID && had.Severity.Rank() >= f.Severity.Rank() }) || f.Severity.Rank() <= RiskLow.Rank() {
			continue
		}
		if f.Severity.Rank() > c.Severity.Rank() || c.Summary == "" {
			c.Severity, c.Summary = f.Severity, strings.TrimSpace(c.Summary+" "+f.Message)
		}
		for _, at := range f.Evidence {
			places = append(places, missing([]string{at.Position() + ": " + at.Text}, places)...)
		}
	}
	c.After = clipText(strings.Join(places, "\n"))
	c.Diff = unified("", c.After)
	return c, c.Summary != ""
}

// Deed says what an effect does, in words that stay the same when its code is moved or tidied.
func (e CodeEffect) Deed() string {
	first, _, _ := strings.Cut(strings.Join(strings.Fields(e.Subject), " "), " ")
	isFixed := first != "" && !strings.ContainsAny(first, Unresolved+"‹")
	switch {
	case e.Kind == CodeExec && e.Interpreter == ByEval:
		return "evaluates code"
	case e.Kind == CodeExec && isFixed:
		return "runs " + first[strings.LastIndexByte(first, '/')+1:]
	case e.Kind == CodeSQL && isFixed:
		return "runs SQL " + strings.ToUpper(first)
	case e.Kind == CodeNetwork && (e.Host != "" || e.Method != ""):
		return strings.Join(strings.Fields("sends "+e.Method+" requests to "+cmp.Or(e.Host, "a host that it does not fix")), " ")
	case e.Kind == CodeEnvironment && e.Subject == WholeEnvironment:
		return "reads the whole environment"
	}
	return e.Kind.Phrase()
}
