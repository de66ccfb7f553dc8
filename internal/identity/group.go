package identity

import (
	"cmp"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// Group sorts listings, given in the order first seen, into servers. Listings
// belong together if they have an equal id, an equal package or a link that both
// ends confirm, with two exceptions that keep strangers out. A registry entry does
// not join a package that vouches for another entry. And no listing, by naming
// two packages, joins servers that each stand by themselves.
//
// Groups that have a package's own listing come first: they keep a record that is split.
func Group(listings []catalog.Listing) [][]Member {
	g := newGrouping(listings)
	g.joinLinked()
	// Main packages go first, so that no listing's further packages can keep another from its own.
	for _, main := range []bool{true, false} {
		for _, id := range g.ids {
			g.joinPackages(id, main)
		}
	}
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

// Subject returns the id that a group's record is named after. That is its package if it can be
// read, so that the first directory entry to claim a package does not get to name its page.
func Subject(group []Member) string {
	first := group[0]
	if main := mainPackage(first.Listing); scheme(first.ID) == "registry" && readable(main) && !slices.Contains(first.Denied, main) {
		return main
	}
	// The end of a local id is a digest that only keeps it apart from others.
	if local := scheme(first.ID); (local == "local" || local == "command") && first.Name != "" {
		return local + ":" + first.Name
	}
	return first.ID
}

// A grouping is a union-find over ids and package keys.
type grouping struct {
	ids    []string
	byID   map[string][]catalog.Listing
	main   map[string]string   // of each id
	parent map[string]string   // none for a root
	holds  map[string][]string // for each root, the families of the main packages in its set
	denied map[string][]string
}

func newGrouping(listings []catalog.Listing) *grouping {
	g := &grouping{
		byID: map[string][]catalog.Listing{}, main: map[string]string{},
		parent: map[string]string{}, holds: map[string][]string{}, denied: map[string][]string{},
	}
	for _, l := range listings {
		if g.byID[l.ID] == nil {
			g.ids = append(g.ids, l.ID)
		}
		g.byID[l.ID] = append(g.byID[l.ID], l)
	}
	for _, id := range g.ids {
		for _, l := range latestOfEach(g.byID[id]) {
			g.main[id] = cmp.Or(g.main[id], mainPackage(l))
		}
		if main := g.main[id]; main != "" {
			g.holds[main] = []string{family(main)}
		}
	}
	return g
}

const sourceFamily = "npm or pypi"

// family is the same for kinds of package of which a server has one as a rule. It may well have an image besides.
func family(key string) string {
	if readable(key) {
		return sourceFamily
	}
	return scheme(key)
}

func (g *grouping) root(key string) string {
	for g.parent[key] != "" {
		key = g.parent[key]
	}
	return key
}

func (g *grouping) join(a, b string) {
	if a, b = g.root(a), g.root(b); a != b {
		g.parent[a], g.holds[b] = b, appendNew(g.holds[b], g.holds[a]...)
	}
}

// joinLinked joins what both ends confirm.
func (g *grouping) joinLinked() {
	for _, id := range g.ids {
		for _, l := range g.byID[id] {
			for _, key := range linkKeys(l) {
				g.join(key, id)
			}
			for _, key := range packageKeys(l) {
				if slices.ContainsFunc(g.byID[key], func(own catalog.Listing) bool { return pointsTo(own, id) }) {
					g.join(id, key)
				}
			}
		}
	}
}

// joinPackages joins an id to its main package, or to its other ones, as far as it may.
func (g *grouping) joinPackages(id string, main bool) {
	for _, l := range g.byID[id] {
		for _, key := range packageKeys(l) {
			a, b := g.root(id), g.root(key)
			switch {
			case a == b, (key == g.main[id]) != main:
			case g.disowns(key, id), g.bridges(id, a, b):
				g.denied[id] = appendNew(g.denied[id], key)
			default:
				g.join(id, key)
			}
		}
	}
}

// bridges reports whether id would join two sets that each stand for a server. One server
// can have two images, and a curated catalog is believed when it says so; an open registry is not.
func (g *grouping) bridges(id, a, b string) bool {
	return slices.ContainsFunc(g.holds[a], func(f string) bool {
		return slices.Contains(g.holds[b], f) && (f == sourceFamily || scheme(id) == "registry")
	})
}

// disowns reports whether a package, which does not name the registry entry id, has shown whose
// it is: it names another entry, or is proven to come from a repository that is not the entry's publisher's.
func (g *grouping) disowns(key, id string) bool {
	if scheme(id) != "registry" {
		return false
	}
	return slices.ContainsFunc(g.byID[key], func(own catalog.Listing) bool {
		repository := repositoryOf(own.Repository)
		linked := slices.ContainsFunc(g.ids, func(other string) bool {
			return scheme(other) == "github" && slices.ContainsFunc(g.byID[other], func(l catalog.Listing) bool {
				return repositoryOf(l.Repository) == repository && pointsTo(l, key)
			})
		})
		proven := repository != "" && (linked || repositoryOf(own.Links.BuiltFrom) == repository)
		return firsthand(own) && (len(own.Links.Names) > 0 || proven && !ownsRepository(id, repository))
	})
}
