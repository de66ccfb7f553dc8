package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var pypiSeparators = regexp.MustCompile(`[-_.]+`)

// Key names the package whatever its version, in the form of a listing's ID.
func (p Package) Key() string {
	registry, name := strings.ToLower(p.Registry), strings.ToLower(p.Identifier)
	switch registry {
	case "npm":
		name = p.Identifier // old npm names differ by case alone
	case "pypi":
		name = pypiSeparators.ReplaceAllString(name, "-")
	case "oci":
		name, _, _ = strings.Cut(name, "@")
		if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
			name = name[:colon]
		}
		name = strings.TrimPrefix(name, "docker.io/")
	}
	return registry + ":" + name
}

// MergeKeys returns the listing's id and packages. Listings that share one describe the
// same server. A repository, a URL or a name is never a key: anyone can claim those.
func (l Listing) MergeKeys() []string {
	keys := []string{l.ID}
	for _, p := range l.Packages {
		if p.Registry != "" && p.Identifier != "" {
			keys = appendNew(keys, p.Key())
		}
	}
	return keys
}

// Merge combines one server's listings, given in the order in which they were
// first seen. It reports false if every one of them has been withdrawn.
func Merge(listings []Listing) (Server, bool) {
	listings = slices.DeleteFunc(slices.Clone(listings), func(l Listing) bool { return l.Deleted })
	if len(listings) == 0 {
		return Server{}, false
	}
	s := Server{ID: listings[0].ID}
	for _, l := range listings {
		if l.ID != s.ID {
			s.Aliases = appendNew(s.Aliases, l.ID)
		}
		if l.Version != "" {
			s.Versions = appendNew(s.Versions, l.Version)
		}
	}
	slices.SortStableFunc(s.Versions, func(a, b string) int { return CompareVersions(b, a) })
	for _, l := range latestOfEach(listings) {
		if CompareVersions(l.Version, s.Version) > 0 {
			s.Version = l.Version
		}
		s.absorb(l.Facts)
		s.Sources = appendNew(s.Sources, l.Source)
		if l.Failure != "" {
			s.Failures = appendNew(s.Failures, l.Failure)
		}
	}
	s.Name = cmp.Or(s.Name, s.ID)
	s.Auth.Posture = cmp.Or(s.Auth.Posture, AuthUnknown)
	return s, true
}

// latestOfEach keeps, for each source and id, the version flagged latest or else the highest.
func latestOfEach(listings []Listing) []Listing {
	var latest []Listing
	for _, l := range listings {
		i := slices.IndexFunc(latest, func(o Listing) bool { return o.ID == l.ID && o.Source == l.Source })
		switch {
		case i < 0:
			latest = append(latest, l)
		case l.Latest != latest[i].Latest:
			if l.Latest {
				latest[i] = l
			}
		case CompareVersions(l.Version, latest[i].Version) >= 0:
			latest[i] = l
		}
	}
	return latest
}

// absorb fills in what f does not know yet.
func (f *Facts) absorb(o Facts) {
	f.Name = cmp.Or(f.Name, o.Name)
	f.Description = cmp.Or(f.Description, o.Description)
	f.Repository = cmp.Or(f.Repository, o.Repository)
	f.Homepage = cmp.Or(f.Homepage, o.Homepage)
	f.Licence = cmp.Or(f.Licence, o.Licence)
	f.Deprecated = cmp.Or(f.Deprecated, o.Deprecated)
	f.Packages = appendNew(f.Packages, o.Packages...)
	f.Remotes = appendNew(f.Remotes, o.Remotes...)
	f.InstallScripts = appendNew(f.InstallScripts, o.InstallScripts...)
	f.Advisories = appendNew(f.Advisories, o.Advisories...)
	f.Warnings = appendNew(f.Warnings, o.Warnings...)
	f.Auth.Secrets = appendNew(f.Auth.Secrets, o.Auth.Secrets...)
	postures := []Posture{AuthUnknown, AuthNone, AuthAPIKey, AuthOAuth}
	if slices.Index(postures, o.Auth.Posture) > slices.Index(postures, f.Auth.Posture) {
		f.Auth.Posture = o.Auth.Posture
	}
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
