package identity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A server is one group of listings, sorted by whose word counts.
type server struct {
	parties  []*party
	byID     map[string]*party
	guests   map[string]bool   // the ids that anyone could have attached to it; they add only themselves
	standing []catalog.Listing // not withdrawn or borrowed, and without the packages that are another's
	attempts []catalog.Listing
}

func newServer(members []Member) server {
	listings := make([]catalog.Listing, len(members))
	for i, m := range members {
		listings[i] = m.Listing
	}
	s := server{parties: parties(listings), byID: map[string]*party{}, guests: map[string]bool{}}
	for _, p := range s.parties {
		s.byID[p.id] = p
	}
	s.findGuests()
	for _, m := range members {
		switch l, p := m.Listing, s.byID[m.ID]; {
		case l.Deleted, !p.stands(): // an attempt to get a listing's tools is withdrawn with it
		case l.Source.Kind == Attempt:
			s.attempts = append(s.attempts, l)
		case IsProbe(l):
			if p.trustAt(l.Source.Name) == read {
				l.Source.Name = "" // the record has the address already
				s.standing = append(s.standing, l)
			}
		case slices.ContainsFunc(p.listings, func(kept catalog.Listing) bool { return kept.Source == l.Source }):
			l.Packages = slices.DeleteFunc(slices.Clone(l.Packages), func(pkg catalog.Package) bool {
				return slices.Contains(m.Denied, pkg.Key()) || IsBridge(pkg.Key()) && pkg.Key() != l.ID
			})
			s.standing = append(s.standing, l)
		}
	}
	return s
}

// findGuests marks the open parties that nothing confirms. If all are such, the first is taken at its word, and a page last.
func (s server) findGuests() {
	var first *party
	hosted := false
	for _, p := range s.parties {
		confirmed := p.authority > webPage && (slices.ContainsFunc(s.parties, func(o *party) bool { return o.confirms(p.id) }) ||
			p.owns(p.subject) || !IsPackage(p.subject)) // without a package to join by, it was let in on evidence
		s.guests[p.id] = p.open() && !confirmed
		if p.stands() {
			hosted = hosted || !s.guests[p.id]
			if first == nil || first.authority == webPage && p.authority > webPage {
				first = p
			}
		}
	}
	if !hosted {
		s.guests[cmp.Or(first, s.parties[0]).id] = false
	}
}

// host returns the party with this id, unless it is withdrawn or a guest.
func (s server) host(id string) *party {
	if p := s.byID[id]; p != nil && p.stands() && !s.guests[id] {
		return p
	}
	return nil
}

// Merge combines one server's listings, given in the order in which they were
// first seen. It reports false if every one of them has been withdrawn.
func Merge(members []Member) (merged catalog.Server, home Home, exists bool) {
	if len(members) == 0 {
		return merged, home, false
	}
	s := newServer(members)
	if len(s.standing) == 0 {
		return merged, home, false
	}
	hosts := slices.DeleteFunc(slices.Clone(s.standing), func(l catalog.Listing) bool { return s.guests[l.ID] })
	// What a package, repository or entry says of its own versions and deprecation is the last word.
	published := func(l catalog.Listing) bool { return firsthand(l) || l.Source.Kind == "registry" }
	versioned := slices.ContainsFunc(hosts, func(l catalog.Listing) bool { return published(l) && l.Version != "" })
	merged.ID = hosts[0].ID
	for _, l := range hosts {
		if l.Version != "" && (published(l) || !versioned) {
			merged.Versions = appendNew(merged.Versions, l.Version)
		}
	}
	slices.SortStableFunc(merged.Versions, func(a, b string) int { return catalog.CompareVersions(b, a) })

	latest := latestOfEach(hosts)
	slices.SortStableFunc(latest, func(a, b catalog.Listing) int { return precedence(a) - precedence(b) })
	packaged := slices.ContainsFunc(latest, isRelease)
	for _, l := range latest {
		if versioned && !published(l) {
			l.Version, l.Deprecated = "", ""
		}
		if (isRelease(l) || !packaged) && catalog.CompareVersions(l.Version, merged.Version) > 0 {
			merged.Version = l.Version
		}
		absorb(&merged.Facts, l.Facts)
		merged.Sources = appendNew(merged.Sources, l.Source)
		if l.Failure != "" {
			merged.Failures = appendNew(merged.Failures, l.Failure)
		}
	}
	for _, m := range members {
		if m.Deleted || m.Source.Kind == Attempt || m.Source.Kind == Mirror || IsProbe(m.Listing) || !s.byID[m.ID].stands() {
			continue
		}
		if merged.Sources = appendNew(merged.Sources, m.Source); m.ID != merged.ID {
			merged.Aliases = appendNew(merged.Aliases, m.ID)
		}
	}
	if !slices.ContainsFunc(latest, firsthand) {
		merged.Failures = appendNew(merged.Failures, s.failedAttempts(merged.Packages)...)
	}
	merged.Name = cmp.Or(merged.Name, merged.ID)
	merged.Auth.Posture = cmp.Or(merged.Auth.Posture, catalog.AuthUnknown)
	merged.Identity, home = s.identity(members, latest, merged)
	return merged, home, true
}

// failedAttempts says why the server or its packages could not be read. Each reason begins with what was tried.
func (s server) failedAttempts(packages []catalog.Package) (reasons []string) {
	for _, l := range s.attempts {
		tried := func(p catalog.Package) bool { return strings.HasPrefix(l.Failure, p.Registry+":"+p.Identifier) }
		if s.host(l.ID) != nil && (!readable(l.Failure) || slices.ContainsFunc(packages, tried)) {
			reasons = append(reasons, l.Failure)
		}
	}
	return reasons
}

// precedence orders listings by whose facts win.
func precedence(l catalog.Listing) int {
	switch {
	case firsthand(l) && readable(l.ID):
		return 0
	case firsthand(l), l.Source.Kind == "registry":
		return 1
	}
	return 2
}

// latestOfEach keeps, for each source and id, the version flagged latest or else the highest.
func latestOfEach(listings []catalog.Listing) []catalog.Listing {
	var latest []catalog.Listing
	for _, l := range listings {
		i := slices.IndexFunc(latest, func(o catalog.Listing) bool { return o.ID == l.ID && o.Source == l.Source })
		switch {
		case i < 0:
			latest = append(latest, l)
		case l.Latest != latest[i].Latest:
			if l.Latest {
				latest[i] = l
			}
		case catalog.CompareVersions(l.Version, latest[i].Version) >= 0:
			latest[i] = l
		}
	}
	return latest
}

// absorb fills in what f does not know yet.
func absorb(f *catalog.Facts, o catalog.Facts) {
	f.Name = cmp.Or(f.Name, o.Name)
	f.Description = cmp.Or(f.Description, o.Description)
	f.Repository = cmp.Or(f.Repository, o.Repository)
	f.Homepage = cmp.Or(f.Homepage, o.Homepage)
	f.Licence = cmp.Or(f.Licence, o.Licence)
	f.Deprecated = cmp.Or(f.Deprecated, o.Deprecated)
	for _, p := range o.Packages {
		f.Packages = withPackage(f.Packages, p)
	}
	f.Remotes = appendNew(f.Remotes, o.Remotes...)
	f.InstallScripts = appendNew(f.InstallScripts, o.InstallScripts...)
	f.Advisories = appendNew(f.Advisories, o.Advisories...)
	f.AdvisoriesChecked = f.AdvisoriesChecked || o.AdvisoriesChecked
	f.Warnings = appendNew(f.Warnings, o.Warnings...)
	f.Auth.Secrets = appendNew(f.Auth.Secrets, o.Auth.Secrets...)
	postures := []catalog.Posture{catalog.AuthUnknown, catalog.AuthNone, catalog.AuthAPIKey, catalog.AuthOAuth}
	if slices.Index(postures, o.Auth.Posture) > slices.Index(postures, f.Auth.Posture) {
		f.Auth.Posture = o.Auth.Posture
	}
}

// withPackage adds p, or fills in the entry that it only repeats. One package may stand twice, for two transports.
func withPackage(packages []catalog.Package, p catalog.Package) []catalog.Package {
	for i, had := range packages {
		if had.Key() == p.Key() && (had.Transport == p.Transport || had.Transport == "" || p.Transport == "") {
			packages[i].Version, packages[i].Transport = cmp.Or(had.Version, p.Version), cmp.Or(had.Transport, p.Transport)
			return packages
		}
	}
	return append(packages, p)
}
