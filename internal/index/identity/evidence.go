package identity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// The kinds of evidence. The first proves nothing about the server; any other verifies it, unless there is a warning.
const (
	Namespace      = "namespace"
	PackageLink    = "package-link"
	RepositoryLink = "repository-link"
	Provenance     = "provenance"
	Domain         = "domain"
)

// The kinds of warning.
const (
	LookAlike         = "look-alike"
	ClaimedPackage    = "claimed-package"
	ClaimedRepository = "claimed-repository"
	BuiltElsewhere    = "built-elsewhere"
	Withdrawn         = "withdrawn"
)

// A Home is the repository that a server is confirmed to come from. The zero value is none.
type Home struct {
	Repository string // host, owner and name
	Owner      string // the server's package, else its id
}

// An evidence value collects the notes on one server.
type evidence struct {
	server
	catalog.Identity
	home string
}

func note(notes *[]catalog.IdentityNote, kind string, from catalog.Source, format string, args ...any) {
	n := catalog.IdentityNote{Kind: kind, Detail: fmt.Sprintf(format, args...), Source: from}
	if !slices.ContainsFunc(*notes, func(had catalog.IdentityNote) bool { return had.Detail == n.Detail }) {
		*notes = append(*notes, n)
	}
}

// identity weighs the latest listings, so that evidence for an old version does not vouch for a new one.
func (s server) identity(members []Member, latest []catalog.Listing, merged catalog.Server) (catalog.Identity, Home) {
	d := evidence{server: s}
	for _, l := range latest {
		if l.Source.Kind == "registry" {
			d.registryEntry(l, merged)
		}
		if firsthand(l) {
			d.links(l, latest)
		}
	}
	for _, m := range members {
		d.claims(m)
	}
	for _, p := range merged.Packages {
		if known := lookAlike(p.Key()); known != "" {
			note(&d.Warnings, LookAlike, merged.Sources[0], "The name %s is almost that of the well-known %s, which is another package.", p.Key(), known)
		}
	}
	d.Verified = len(d.Warnings) == 0 && slices.ContainsFunc(d.Evidence, func(n catalog.IdentityNote) bool { return n.Kind != Namespace })
	if d.home == "" {
		return d.Identity, Home{}
	}
	return d.Identity, Home{Repository: d.home, Owner: ownerName(merged)}
}

func ownerName(s catalog.Server) string {
	return cmp.Or(mainPackage(catalog.Listing{ID: s.ID, Facts: s.Facts}), s.ID)
}

func (d *evidence) registryEntry(l catalog.Listing, merged catalog.Server) {
	domain := namespaceOf(l.ID)
	if domain == "" {
		return
	}
	proof := "the domain " + domain
	if account, ok := strings.CutSuffix(domain, ".github.io"); ok {
		proof = "the GitHub account " + account
	}
	note(&d.Evidence, Namespace, l.Source, "To publish %s its author had to control %s.", l.ID, proof)
	if repository := repositoryOf(merged.Repository); ownsRepository(l.ID, repository) && readable(ownerName(merged)) {
		d.home = cmp.Or(d.home, repository)
	}
	elsewhere := func(r catalog.Remote) bool { return !underDomain(r.URL, domain) }
	if len(l.Remotes) > 0 && len(l.Packages) == 0 && len(merged.Packages) == 0 && !slices.ContainsFunc(l.Remotes, elsewhere) {
		note(&d.Evidence, Domain, l.Source, "It is hosted under %s, the domain of its registry name.", domain)
	}
}

// links notes what a package's or repository's own listing confirms.
func (d *evidence) links(l catalog.Listing, latest []catalog.Listing) {
	repository := repositoryOf(l.Repository)
	for _, other := range latest {
		switch {
		case !pointsTo(l, other.ID):
		case readable(l.ID) && slices.Contains(packageKeys(other), l.ID):
			note(&d.Evidence, PackageLink, l.Source, "The package %s and the entry %s name each other.", l.ID, other.ID)
		case !readable(l.ID) && len(linkKeys(other)) > 0 && repositoryOf(other.Repository) == repository:
			note(&d.Evidence, RepositoryLink, l.Source, "The repository %s and %s name each other.", repository, other.ID)
			d.home = repository
		}
	}
	if !readable(l.ID) && len(l.Links.Names) > 0 && len(latest) == 1 {
		d.home = repository // and it declares packages, none of which has named it yet
	}
	switch built := repositoryOf(l.Links.BuiltFrom); {
	case built == "":
	case built == repository || repository == "":
		note(&d.Evidence, Provenance, l.Source, "The registry holds a statement that this release of %s was built from %s. Toolward did not check its signature.", l.ID, built)
		d.home = built
	default:
		note(&d.Warnings, BuiltElsewhere, l.Source, "It names the repository %s, but its provenance says that it was built from %s.", repository, built)
	}
}

func (d *evidence) claims(m Member) {
	p := d.byID[m.ID]
	if !slices.ContainsFunc(p.listings, func(l catalog.Listing) bool { return l.Source == m.Source }) {
		return
	}
	if !p.stands() && p.authority > webPage && slices.ContainsFunc(d.standing, func(l catalog.Listing) bool { return pointsTo(l, m.ID) }) {
		note(&d.Warnings, Withdrawn, m.Source, "Its entry %s was deleted from the registry. Publishers can do that, and so do moderators, for spam and malware.", m.ID)
	}
	// What a guest claims besides is no mark against the server that it attached itself to.
	if d.host(m.ID) == nil || authorityOf(m.Listing) != p.authority || scheme(m.ID) != "registry" {
		return
	}
	for _, key := range m.Denied {
		if slices.Contains(packageKeys(m.Listing), key) {
			note(&d.Warnings, ClaimedPackage, m.Source, "%s claims the package %s, which belongs to another server and does not confirm the claim.", m.ID, key)
		}
	}
}

// CheckClaim warns of a package or registry entry that has no [Home] and names the
// repository of others: of the given owners, or of a well-known package.
func CheckClaim(s *catalog.Server, owners []string) {
	name, repository := ownerName(*s), repositoryOf(s.Repository)
	if !readable(name) && scheme(s.ID) != "registry" || repository == "" {
		return
	}
	for _, known := range wellKnown {
		if known.repository == repository {
			owners = append(owners, known.key)
		}
	}
	// One repository often holds several packages of one scope.
	scope := npmScope(name)
	related := func(owner string) bool { return owner == name || scope != "" && npmScope(owner) == scope }
	if len(owners) == 0 || slices.ContainsFunc(owners, related) || scope != "" && strings.HasPrefix(repository, "github.com/"+scope+"/") {
		return
	}
	note(&s.Identity.Warnings, ClaimedRepository, s.Sources[0], "It names the repository %s, which is known to be that of %s. Nothing confirms that it comes from there too.", repository, owners[0])
	s.Identity.Verified = false
}

func npmScope(key string) string {
	name, scoped := strings.CutPrefix(key, "npm:@")
	if scope, _, _ := strings.Cut(name, "/"); scoped {
		return strings.ToLower(scope)
	}
	return ""
}
