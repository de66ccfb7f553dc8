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

// A packageRegistry is npm's or PyPI's.
type packageRegistry interface {
	shelf
	// resolve returns the release that a task stands for, or known if that is unchanged. The error may be a [*removal].
	resolve(ctx context.Context, t Task, known release) (release, error)
}

// readPackage reads the release that a task stands for, and notices those that have been taken down.
func (r *Reader) readPackage(ctx context.Context, t Task, from packageRegistry, private bool) Result {
	var rel release
	key := "release " + t.String()
	r.recall(ctx, key, &rel)
	stored, err := r.memory.Listings(ctx, t.pkg().Key())
	if err != nil {
		return failure(err)
	}
	stored = slices.DeleteFunc(stored, func(l catalog.Listing) bool { return l.Source.Kind != t.Kind || len(l.Packages) == 0 })
	if rel, err = from.resolve(ctx, t, rel); err != nil {
		return r.unresolved(ctx, t, stored, err, private)
	}
	result := r.readRelease(ctx, t, rel, from, private)
	if rel.Validator != (fetch.Validator{}) {
		result.note(key, rel)
	}
	// A version above the latest may have been taken down, and one that was may be back.
	for _, l := range stored {
		order := catalog.CompareVersions(l.Version, rel.Listing.Version)
		if order == 0 || l.Version == "" || !(order > 0 && t.wantsLatest() || slices.ContainsFunc(l.Advisories, isTakedown)) {
			continue
		}
		_, err := from.resolve(ctx, Task{Kind: t.Kind, Name: t.Name, Version: l.Version, Target: t.Target}, release{})
		if gone, ok := errors.AsType[*removal](err); ok || err == nil {
			l.Advisories = slices.DeleteFunc(l.Advisories, isTakedown)
			result.observe(r.review(ctx, &result, t, l, gone, private), nil)
		}
	}
	return result
}

// unresolved reviews what is stored of a package of which no release could be found.
// One that is new to the catalog is recorded only if its registry or OSV condemns it.
func (r *Reader) unresolved(ctx context.Context, t Task, stored []catalog.Listing, err error, private bool) Result {
	result := Result{Errors: []error{err}}
	gone, _ := errors.AsType[*removal](err)
	for _, l := range stored {
		if gone == nil || gone.covers(l.Version) {
			result.observe(r.review(ctx, &result, t, l, gone, private), nil)
		}
	}
	if gone != nil && len(result.Observations) == 0 {
		p := t.pkg()
		p.Version = gone.version
		l := catalog.Listing{ID: p.Key(), Source: npmSource, Version: p.Version, Failure: "It has been removed from its registry."}
		if l.Name, l.Packages = t.Name, []catalog.Package{p}; t.Kind == PyPI {
			l.Source = pypiSource
		}
		var lookup Result
		if l = r.review(ctx, &lookup, t, l, gone, private); gone.declared || slices.ContainsFunc(l.Advisories, catalog.Advisory.Malware) {
			result.observe(l, nil)
			result.Notes = lookup.Notes
		}
		result.Warnings = append(result.Warnings, lookup.Warnings...)
	}
	if gone == nil || len(result.Observations) == 0 {
		result.count(Failed)
		return result
	}
	result.Errors[0] = fmt.Errorf("it has been taken down: %w", err)
	result.count(Withdrawn)
	return result
}

// review brings a stored version's advisories up to date, and adds one for its removal, if any.
func (r *Reader) review(ctx context.Context, result *Result, t Task, l catalog.Listing, gone *removal, private bool) catalog.Listing {
	var notice []catalog.Advisory
	if gone != nil {
		notice = append(notice, gone.advisory())
	} else if i := slices.IndexFunc(l.Advisories, isTakedown); i >= 0 {
		notice = append(notice, l.Advisories[i])
	}
	var known reading
	key := readingKey(l.ID, l.Version)
	r.recall(ctx, key, &known)
	known.Advisories, known.Advised = slices.DeleteFunc(l.Advisories, isTakedown), l.AdvisoriesChecked
	if r.wantsAdvisories(t, private) {
		r.advise(ctx, result, &l, &known)
		result.note(key, known)
	}
	l.Advisories, l.AdvisoriesChecked = slices.Concat(notice, known.Advisories), known.Advised
	return l
}

func isTakedown(a catalog.Advisory) bool { return a.ID == catalog.TakenDown }

func (t Task) pkg() catalog.Package {
	return catalog.Package{Registry: string(t.Kind), Identifier: t.Name}
}

func (t Task) wantsLatest() bool { return t.Version == "" || t.Version == "latest" }
