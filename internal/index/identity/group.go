package identity

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// Group sorts listings, given in the order first seen, into servers. Listings belong together if
// they have an equal id, a link that both ends confirm, or one package as the source of their tools.
// Whatever else a listing names is only its claim, so no listing can draw two servers together.
//
// Groups that have a package's own listing come first: they keep a record that is split.
func Group(listings []catalog.Listing) [][]Member {
	g := &grouping{parties: parties(listings), byID: map[string]*party{}, parent: map[string]string{}, denied: map[string][]string{}}
	for _, p := range g.parties {
		g.byID[p.id] = p
	}
	g.joinLinked()
	g.joinSubjects()
	g.joinImages()
	var groups [][]Member
	index := map[string]int{}
	for _, l := range listings {
		root := g.root(l.ID)
		if _, seen := index[root]; !seen {
			index[root], groups = len(groups), append(groups, nil)
		}
		groups[index[root]] = append(groups[index[root]], Member{l, g.denied[l.ID]})
	}
	rank := func(group []Member) int {
		if slices.ContainsFunc(group, func(m Member) bool { return readable(m.ID) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(groups, func(a, b []Member) int { return rank(a) - rank(b) })
	return groups
}

// Names returns the ids that a group's record may be named after, best first, and those of its guests.
// A package that can be read goes before the entry that names it, which therefore does not get to name its page.
func Names(group []Member) (own, guests []string) {
	s := newServer(group)
	for _, p := range s.parties {
		first := group[slices.IndexFunc(group, func(m Member) bool { return m.ID == p.id })]
		switch local := scheme(p.id); {
		case s.guests[p.id]:
			guests = append(guests, p.id)
			continue
		case local == "registry" && readable(p.subject) && !slices.Contains(first.Denied, p.subject):
			own = append(own, p.subject)
		case (local == "local" || local == "command") && first.Name != "":
			own = append(own, local+":"+first.Name) // the end of its id is a digest that only keeps it apart from others
		}
		own = append(own, p.id)
	}
	return own, guests
}

// A grouping is a union-find over ids and package keys.
type grouping struct {
	parties []*party
	byID    map[string]*party
	parent  map[string]string // none for a root
	denied  map[string][]string
}

func (g *grouping) root(key string) string {
	for g.parent[key] != "" {
		key = g.parent[key]
	}
	return key
}

func (g *grouping) join(a, b string) {
	if a, b = g.root(a), g.root(b); a != b {
		g.parent[a] = b
	}
}

// joinLinked joins what both ends confirm. Only an id's own source speaks for its end.
func (g *grouping) joinLinked() {
	for _, p := range g.parties {
		for _, l := range p.listings {
			if p.authority == webPage || authorityOf(l) != p.authority {
				continue
			}
			for _, key := range linkKeys(l) {
				g.join(key, p.id)
			}
			for _, key := range packageKeys(l) {
				if g.byID[key].confirms(p.id) {
					g.join(p.id, key)
				}
			}
		}
	}
}

// joinSubjects joins each party that stands alone to the package that its tools come from.
// What a page lists for an image stays on a record of the page's own.
func (g *grouping) joinSubjects() {
	sizes := map[string]int{}
	for _, p := range g.parties {
		sizes[g.root(p.id)]++
	}
	var joining []*party
	for _, p := range g.parties {
		for _, l := range p.listings {
			for _, key := range packageKeys(l) {
				if g.root(key) != g.root(p.id) && g.disowns(key, p.id) {
					g.denied[p.id] = appendNew(g.denied[p.id], key)
				}
			}
		}
		alone := sizes[g.root(p.id)] == 1 && !slices.Contains(g.denied[p.id], p.subject)
		if alone && IsPackage(p.subject) && (p.authority > webPage || readable(p.subject)) {
			joining = append(joining, p)
		}
	}
	for _, p := range joining {
		g.join(p.id, p.subject)
	}
}

// joinImages joins a registry entry to what curated catalogs say of an image that it names, if the image
// is its publisher's: by its name, or by the repository that the first catalog gives. An image joins one entry.
func (g *grouping) joinImages() {
	seen := map[string]bool{}
	for _, curated := range g.parties {
		image := curated.subject
		if curated.open() || scheme(image) != "oci" || seen[image] {
			continue
		}
		seen[image] = true
		for _, p := range g.parties {
			// An entry that is a guest of one server must not bring another along.
			host := !IsPackage(p.subject) || p.owns(p.subject) || g.byID[p.subject].confirms(p.id)
			published := p.owns(image) || p.authority == issuer && ownsRepository(p.id, repositoryOf(curated.leading[0].Repository))
			certain := !slices.ContainsFunc(p.leading, func(l catalog.Listing) bool { return slices.Contains(l.Warnings, ImageRegistryUnknown) })
			if host && published && certain && names(p.leading, image) {
				g.join(image, p.id)
				break
			}
		}
	}
}

// disowns reports whether a package has shown that it is not the registry entry id's: it names
// another entry, or is proven to come from a repository that is not the entry's publisher's.
func (g *grouping) disowns(key, id string) bool {
	pkg := g.byID[key]
	if scheme(id) != "registry" || pkg == nil || pkg.confirms(id) {
		return false
	}
	return slices.ContainsFunc(pkg.listings, func(own catalog.Listing) bool {
		repository := repositoryOf(own.Repository)
		linked := slices.ContainsFunc(g.parties, func(other *party) bool {
			return scheme(other.id) == "github" && slices.ContainsFunc(other.listings, func(l catalog.Listing) bool {
				return repositoryOf(l.Repository) == repository && pointsTo(l, key)
			})
		})
		proven := repository != "" && (linked || repositoryOf(own.Links.BuiltFrom) == repository)
		return firsthand(own) && (len(own.Links.Names) > 0 || proven && !ownsRepository(id, repository))
	})
}
