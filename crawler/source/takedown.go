package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// A removal is the error for a package, or a version, that its registry does not serve.
type removal struct {
	error
	version  string // empty for the whole package
	declared bool   // the registry says that it took the package down; otherwise it may never have had it
	malware  bool
}

func (r *removal) Unwrap() error { return r.error }

func (r *removal) covers(version string) bool {
	return r != nil && (r.version == "" || catalog.CompareVersions(r.version, version) == 0)
}

func (r *removal) advisory() catalog.Advisory {
	a := catalog.Advisory{ID: catalog.TakenDown, Severity: catalog.RiskHigh}
	switch {
	case r.malware:
		a.Severity, a.Summary = catalog.RiskCritical, "Its registry has replaced the package with a security placeholder, as it does with malware."
	case r.version == "":
		a.Summary = "The package has been removed from its registry. Malware is removed in this way, and someone else may take the name."
	default:
		a.Summary = fmt.Sprintf("Version %s has been removed from its registry. Malware is removed in this way.", r.version)
	}
	return a
}

// absent reports whether a registry answered that it has no such thing.
func absent(err error) bool {
	status := fetch.Status(err)
	return status == http.StatusNotFound || status == http.StatusGone || status == http.StatusUnavailableForLegalReasons
}

// unresolved reviews what is stored of a package of which no release could be found.
// One that is new to the catalog is recorded only if its registry or OSV condemns it.
func (p *packageReader) unresolved(ctx context.Context, t Task, err error) Result {
	result := Result{Errors: []error{err}}
	gone, _ := errors.AsType[*removal](err)
	for _, l := range p.stored {
		if gone == nil || gone.covers(l.Version) {
			result.observe(p.review(ctx, &result, t, l, gone), nil)
		}
	}
	if gone != nil && len(result.Observations) == 0 {
		pkg := t.pkg()
		pkg.Version = gone.version
		l := catalog.Listing{ID: pkg.Key(), Source: npmSource, Version: pkg.Version, Failure: "It has been removed from its registry."}
		l.Name, l.Packages = t.Name, []catalog.Package{pkg}
		if t.Kind == PyPI {
			l.Source = pypiSource
		}
		var lookup Result
		l = p.review(ctx, &lookup, t, l, gone)
		if gone.declared || slices.ContainsFunc(l.Advisories, catalog.Advisory.Malware) {
			result.observe(l, nil)
			result.Notes = lookup.Notes
		}
		result.Warnings = append(result.Warnings, lookup.Warnings...)
	}
	takenDown := func(o catalog.Observation) bool { return slices.ContainsFunc(o.Listing.Advisories, isTakedown) }
	if gone == nil || !slices.ContainsFunc(result.Observations, takenDown) {
		result.count(Failed)
		return result
	}
	result.Errors[0] = fmt.Errorf("it has been taken down: %w", err)
	result.count(Withdrawn)
	return result
}

// review brings a stored version's advisories up to date, and adds one for its removal, if any.
// A version that is merely absent from a registry that never served it, such as a new mirror, has not been removed.
func (p *packageReader) review(ctx context.Context, result *Result, t Task, l catalog.Listing, gone *removal) catalog.Listing {
	var known reading
	key := readingKey(l.ID, l.Version)
	p.recall(ctx, key, &known)
	var notice []catalog.Advisory
	if gone != nil && (gone.declared || len(known.Registries) == 0 || slices.Contains(known.Registries, p.registry)) {
		notice = append(notice, gone.advisory())
	} else if i := slices.IndexFunc(l.Advisories, isTakedown); i >= 0 {
		notice = append(notice, l.Advisories[i])
	}
	known.Advisories, known.Advised = slices.DeleteFunc(slices.Clone(l.Advisories), isTakedown), l.AdvisoriesChecked
	if p.wantsAdvisories(t, p.private) {
		p.advise(ctx, result, &l, &known)
		result.note(key, known)
	}
	l.Advisories, l.AdvisoriesChecked = slices.Concat(notice, known.Advisories), known.Advised
	return l
}

func isTakedown(a catalog.Advisory) bool { return a.ID == catalog.TakenDown }
