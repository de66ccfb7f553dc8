package identity

import (
	"cmp"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// Attempt is the kind of source of a listing that only says why what another listing names could not be read.
const Attempt catalog.SourceKind = "attempt"

// A Voice is how much weight a listing or snapshot has within its server. Only the loudest snapshots count.
type Voice int

// The voices.
const (
	Silent     Voice = iota // withdrawn, or not to be believed
	Secondhand              // a directory's word that nothing confirms
	Own                     // the package's own word, or that of a name that it confirms
)

// A server is one group of listings, weighed.
type server struct {
	standing []catalog.Listing // not withdrawn, and without the packages that are another's
	attempts []string          // why what the listings name could not be read
	own      map[string]bool   // the ids that speak with the package's own voice; empty if no package was read
}

func weigh(members []Member) server {
	s := server{own: map[string]bool{}}
	// An attempt to get a listing's tools is filed under its id, and is withdrawn with it.
	probe := func(l catalog.Listing) bool {
		return l.Source.Kind == Attempt || l.Source.Kind == "remote" && scheme(l.ID) != "remote"
	}
	listed := map[string]bool{}
	for _, m := range members {
		if !probe(m.Listing) {
			listed[m.ID] = listed[m.ID] || !m.Deleted
		}
	}
	for _, m := range members {
		if stands, known := listed[m.ID]; m.Deleted || known && !stands {
			continue
		}
		l := m.Listing
		if l.Source.Kind == Attempt {
			s.attempts = append(s.attempts, l.Failure)
			continue
		}
		if len(m.Denied) > 0 {
			l.Packages = slices.DeleteFunc(slices.Clone(l.Packages), func(p catalog.Package) bool { return slices.Contains(m.Denied, p.Key()) })
		}
		s.standing = append(s.standing, l)
	}
	if slices.ContainsFunc(s.standing, func(l catalog.Listing) bool { return firsthand(l) && readable(l.ID) }) {
		for _, l := range s.standing {
			s.own[l.ID] = s.own[l.ID] || firsthand(l) || slices.ContainsFunc(s.standing, func(o catalog.Listing) bool { return pointsTo(o, l.ID) })
		}
	}
	return s
}

// stranger reports whether an id is a registry entry, which anyone can publish, that the package has not confirmed.
func (s server) stranger(id string) bool {
	return len(s.own) > 0 && !s.own[id] && scheme(id) == "registry"
}

// Voices returns a function that weighs the snapshots of a server's listings.
func Voices(members []Member) func(listingID string, s catalog.Sighting) Voice {
	s := weigh(members)
	return func(id string, sighting catalog.Sighting) Voice {
		switch {
		case s.stranger(id), !slices.ContainsFunc(s.standing, func(l catalog.Listing) bool { return l.ID == id }):
			return Silent
		case s.own[id] && sighting.Method != catalog.Listed:
			return Own
		}
		return Secondhand
	}
}

// Merge combines one server's listings, given in the order in which they were
// first seen. It reports false if every one of them has been withdrawn.
func Merge(members []Member) (merged catalog.Server, home Home, exists bool) {
	s := weigh(members)
	if len(s.standing) == 0 {
		return merged, home, false
	}
	merged.ID = s.standing[slices.IndexFunc(s.standing, func(l catalog.Listing) bool { return !s.stranger(l.ID) })].ID
	for _, l := range s.standing {
		if l.ID != merged.ID {
			merged.Aliases = appendNew(merged.Aliases, l.ID)
		}
		if l.Version != "" {
			merged.Versions = appendNew(merged.Versions, l.Version)
		}
	}
	slices.SortStableFunc(merged.Versions, func(a, b string) int { return catalog.CompareVersions(b, a) })

	latest := latestOfEach(s.standing)
	slices.SortStableFunc(latest, func(a, b catalog.Listing) int { return s.precedence(a) - s.precedence(b) })
	for _, l := range latest {
		if s.stranger(l.ID) {
			l.Version, l.Deprecated, l.Failure = "", "", ""
		}
		if catalog.CompareVersions(l.Version, merged.Version) > 0 {
			merged.Version = l.Version
		}
		absorb(&merged.Facts, l.Facts)
		merged.Sources = appendNew(merged.Sources, l.Source)
		if l.Failure != "" {
			merged.Failures = appendNew(merged.Failures, l.Failure)
		}
	}
	if !slices.ContainsFunc(latest, firsthand) {
		merged.Failures = appendNew(merged.Failures, s.attempts...)
	}
	merged.Name = cmp.Or(merged.Name, merged.ID)
	merged.Auth.Posture = cmp.Or(merged.Auth.Posture, catalog.AuthUnknown)
	merged.Identity, home = s.identity(members, latest, merged)
	return merged, home, true
}

// precedence orders listings by whose facts win.
func (s server) precedence(l catalog.Listing) int {
	switch {
	case firsthand(l) && readable(l.ID):
		return 0
	case s.own[l.ID]:
		return 1
	case s.stranger(l.ID):
		return 3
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
