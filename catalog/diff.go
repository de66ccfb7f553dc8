package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Diff returns the events that lead from one state of a record to the next.
// What was merely unknown before is no event.
func Diff(before, after Record) []Change {
	changes := slices.Concat(diffAuth(before.Server, after.Server), diffIdentity(before.Server, after.Server), diffFacts(before.Server, after.Server))
	if before.Observed == nil || after.Observed == nil {
		return changes
	}
	if !before.Observed.Comparable(*after.Observed) && after.Risk.Rank() > before.Risk.Rank() {
		changes = append(changes, Change{
			Kind: RiskRaised, Severity: severity(after.Risk), Before: string(before.Risk), After: string(after.Risk),
			Summary: fmt.Sprintf("A new reading of its tools puts its risk at %s, up from %s.", after.Risk, before.Risk),
		})
	}
	then, now := *before.Observed, *after.Observed
	return slices.Concat(changes, DiffTools(before.Tools, after.Tools, then, now), DiffTexts(before.Texts, after.Texts, then, now))
}

// severity turns a tool's risk into that of an event.
func severity(r Risk) Risk {
	if r == RiskUnknown || r.Rank() == 0 {
		return RiskMedium
	}
	return r
}

// missing returns the items of list that others lacks.
func missing[T comparable](list, others []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(others, item) })
}

// sameView reports whether two states of a server come from the same sources. If not, a new fact may be an old one.
func sameView(before, after Server) bool { return len(missing(after.Sources, before.Sources)) == 0 }

func diffAuth(before, after Server) []Change {
	then, now := before.Auth, after.Auth
	if then.Posture == AuthUnknown && (before.Version == after.Version || !sameView(before, after)) {
		return nil
	}
	c := Change{Kind: AuthChanged, Severity: RiskMedium, Before: string(then.Posture), After: string(now.Posture)}
	switch secrets := missing(now.Secrets, then.Secrets); {
	case then.Posture != now.Posture:
		c.Summary = fmt.Sprintf("Authentication changed from %s to %s.", then.Posture, now.Posture)
		if now.Posture == AuthNone && then.Posture != AuthUnknown {
			c.Severity = RiskHigh
		}
	case len(secrets) > 0 && sameView(before, after):
		c.Before, c.After = strings.Join(then.Secrets, ", "), strings.Join(now.Secrets, ", ")
		c.Summary = "It now asks for " + strings.Join(secrets, ", ") + "."
	default:
		return nil
	}
	c.Diff = unified(c.Before, c.After)
	return []Change{c}
}

func diffIdentity(before, after Server) (changes []Change) {
	add := func(severity Risk, summary, was, is string) {
		changes = append(changes, Change{Kind: IdentityChanged, Severity: severity, Summary: summary, Before: was, After: is, Diff: unified(was, is)})
	}
	for _, warning := range after.Identity.Warnings {
		if !slices.ContainsFunc(before.Identity.Warnings, func(had IdentityNote) bool { return had.Detail == warning.Detail }) {
			add(RiskHigh, warning.Detail, "", warning.Kind)
		}
	}
	switch {
	case before.Identity.Verified && !after.Identity.Verified:
		add(RiskHigh, "Its identity is no longer verified.", "verified", "unverified")
	case after.Identity.Verified && !before.Identity.Verified:
		add(RiskLow, "Its identity is now verified.", "unverified", "verified")
	}
	if !sameView(before, after) {
		return changes
	}
	if before.Repository != "" && !strings.EqualFold(before.Repository, after.Repository) {
		add(RiskMedium, "It names another repository.", before.Repository, after.Repository)
	}
	if was, is := remoteURLs(before), remoteURLs(after); len(was) > 0 && len(missing(is, was)) > 0 {
		add(RiskMedium, "It is hosted at a new address.", strings.Join(was, "\n"), strings.Join(is, "\n"))
	}
	return changes
}

func remoteURLs(s Server) (urls []string) {
	for _, r := range s.Remotes {
		urls = append(urls, r.URL)
	}
	return urls
}

func diffFacts(before, after Server) (changes []Change) {
	for _, a := range after.Advisories {
		if !slices.ContainsFunc(before.Advisories, func(had Advisory) bool { return had.ID == a.ID }) {
			changes = append(changes, Change{Kind: ServerUpdated, Severity: severity(a.Severity), Summary: "The advisory " + a.ID + " applies to it.", After: a.Summary})
		}
	}
	if len(missing(after.InstallScripts, before.InstallScripts)) > 0 && sameView(before, after) {
		was, is := strings.Join(before.InstallScripts, "\n"), strings.Join(after.InstallScripts, "\n")
		changes = append(changes, Change{Kind: ServerUpdated, Severity: RiskHigh, Summary: "Installing it runs a new script.", Before: was, After: is, Diff: unified(was, is)})
	}
	if before.Deprecated == "" && after.Deprecated != "" {
		changes = append(changes, Change{Kind: ServerUpdated, Severity: RiskLow, Summary: "It is deprecated.", After: after.Deprecated})
	}
	return changes
}
