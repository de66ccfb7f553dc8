// Package identity decides which listings describe one server, what is then
// known about it, and how far it is what it claims to be. It does no I/O.
//
// Anyone can publish a listing that names any package, repository or URL. So a
// package's own metadata outweighs what directories say of it, and a claim
// counts as evidence only when the thing claimed agrees.
package identity

import (
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A Member is a listing within its server.
type Member struct {
	catalog.Listing
	// Denied holds the keys of the packages that listings with this id claim, and that belong to another server.
	Denied []string
}

func scheme(id string) string {
	s, _, _ := strings.Cut(id, ":")
	return s
}

// readable reports whether an id is that of a package whose own metadata and contents can be read.
func readable(id string) bool { return scheme(id) == "npm" || scheme(id) == "pypi" }

// firsthand reports whether a listing is a package's or repository's own word.
func firsthand(l catalog.Listing) bool {
	return string(l.Source.Kind) == scheme(l.ID) && (readable(l.ID) || scheme(l.ID) == "github")
}

// isRelease reports whether a listing is a package registry's word on one version of a package.
func isRelease(l catalog.Listing) bool { return firsthand(l) && readable(l.ID) && l.Version != "" }

func packageKeys(l catalog.Listing) (keys []string) {
	for _, p := range l.Packages {
		if key := p.Key(); IsPackage(key) && p.Identifier != "" && (!IsBridge(key) || key == l.ID) {
			keys = appendNew(keys, key)
		}
	}
	return keys
}

// mainPackage returns the key of the package that a listing is chiefly about, if it has any.
func mainPackage(l catalog.Listing) string {
	keys := packageKeys(l)
	if IsPackage(l.ID) {
		return l.ID
	}
	for _, want := range []string{"npm", "pypi", ""} {
		if i := slices.IndexFunc(keys, func(key string) bool { return want == "" || scheme(key) == want }); i >= 0 {
			return keys[i]
		}
	}
	return ""
}

// Keys returns what a listing may have in common with others of its server: its id,
// its packages and its links. A repository, a URL or a name alone is never a key.
func Keys(l catalog.Listing) []string {
	return slices.Concat([]string{l.ID}, packageKeys(l), linkKeys(l))
}

// linkKeys returns a key for each link between a repository and a package or registry entry.
// The two ends give the same key, so it is shared only when each names the other.
func linkKeys(l catalog.Listing) (keys []string) {
	repository := repositoryOf(l.Repository)
	switch {
	case repository == "":
	case firsthand(l) && scheme(l.ID) == "github":
		for _, name := range l.Links.Names {
			keys = append(keys, "link:"+repository+" "+name)
		}
	case firsthand(l), scheme(l.ID) == "registry":
		keys = append(keys, "link:"+repository+" "+l.ID)
	}
	return keys
}

// repositoryOf returns the host, owner and name in a repository's address, in lower case.
func repositoryOf(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil || u.Host == "" {
		return ""
	}
	path, _, _ := strings.Cut(strings.Trim(u.Path, "/"), "/-/")
	host, parts := strings.TrimPrefix(u.Host, "www."), strings.Split(path, "/")
	if len(parts) < 2 {
		return ""
	} else if host == "github.com" {
		parts = parts[:2]
	}
	return host + "/" + strings.TrimSuffix(strings.Join(parts, "/"), ".git")
}

// namespaceOf returns the domain that a registry entry's publisher had to control, such as "alice.github.io".
func namespaceOf(id string) string {
	name, ok := strings.CutPrefix(id, "registry:")
	reversed, _, hasName := strings.Cut(strings.ToLower(name), "/")
	if !ok || !hasName || !strings.Contains(reversed, ".") {
		return ""
	}
	labels := strings.Split(reversed, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

// ownsRepository reports whether a registry entry's namespace is the GitHub account that holds a repository.
func ownsRepository(id, repository string) bool {
	account, ok := strings.CutSuffix(namespaceOf(id), ".github.io")
	return ok && strings.HasPrefix(repository, "github.com/"+account+"/")
}

// pointsTo reports whether a package's or repository's own listing names an id.
func pointsTo(l catalog.Listing, id string) bool {
	return firsthand(l) && slices.ContainsFunc(l.Links.Names, func(name string) bool { return strings.EqualFold(name, id) })
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
