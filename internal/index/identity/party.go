package identity

import (
	"cmp"
	"slices"

	"github.com/toolward/toolward/catalog"
)

// Attempt is the kind of source of a listing that only says why what another listing names could not be read.
const Attempt catalog.SourceKind = "attempt"

// Mirror is the kind of source of a listing that only ties another Toolward's record to a server. It has no say in anything here.
const Mirror catalog.SourceKind = "mirror"

// IsProbe reports whether a listing only says how a remote answered. It is filed
// under the id of the listing that named the remote, and its source's name is the URL.
func IsProbe(l catalog.Listing) bool { return l.Source.Kind == "remote" && len(l.Remotes) == 0 }

// An authority is a source's right to an id.
type authority int

const (
	webPage authority = iota // anyone can write one, with any id
	chosen                   // a file, command or search of the operator's
	issuer                   // the service that gives out ids of this scheme
)

func authorityOf(l catalog.Listing) authority {
	switch string(l.Source.Kind) {
	case "list":
		return webPage
	case scheme(l.ID):
		return issuer
	}
	return chosen
}

// A party is the listings that share an id, without those of sources that only borrow it.
type party struct {
	id        string
	authority authority         // the highest among its sources
	listings  []catalog.Listing // withdrawn ones too
	leading   []catalog.Listing // the latest of each source of that authority
	subject   string            // see [subjectOf]
}

// parties sorts listings by id, in the order first seen.
func parties(listings []catalog.Listing) (all []*party) {
	byID := map[string]*party{}
	for _, l := range listings {
		p := byID[l.ID]
		if p == nil {
			p = &party{id: l.ID}
			byID[l.ID], all = p, append(all, p)
		}
		if l.Source.Kind != Attempt && l.Source.Kind != Mirror && !IsProbe(l) {
			p.listings, p.authority = append(p.listings, l), max(p.authority, authorityOf(l))
		}
	}
	for _, p := range all {
		p.dropBorrowers()
		p.leading = current(p.listings, func(l catalog.Listing) bool { return authorityOf(l) == p.authority })
		for _, l := range p.leading {
			p.subject = cmp.Or(p.subject, subjectOf(l))
		}
	}
	return all
}

// dropBorrowers leaves an id to one page or one registry, and to a page only if no other source has it.
// A second registry keeps its say while it names the same package or remote, as a mirror does.
func (p *party) dropBorrowers() {
	rival := func(l catalog.Listing) bool {
		return authorityOf(l) == p.authority && (p.authority == webPage || l.Source.Kind == "registry")
	}
	// Only the official registry has known terms, and of its saved pages one holds the latest version.
	var holder catalog.Source
	for _, preferred := range []func(catalog.Listing) bool{
		func(l catalog.Listing) bool { return l.Source.Terms != "" },
		func(l catalog.Listing) bool { return l.Latest && p.authority == issuer },
		func(l catalog.Listing) bool { return l.Source.Name != "" },
		rival,
	} {
		if i := slices.IndexFunc(p.listings, func(l catalog.Listing) bool { return rival(l) && preferred(l) }); i >= 0 {
			holder = p.listings[i].Source
			break
		}
	}
	subjects := map[catalog.Source]string{}
	for _, l := range current(p.listings, rival) {
		subjects[l.Source] = subjectOf(l)
	}
	p.listings = slices.DeleteFunc(p.listings, func(l catalog.Listing) bool {
		return l.Source != holder && (authorityOf(l) == webPage || rival(l) && subjects[l.Source] != subjects[holder])
	})
}

// current returns each source's latest listing that fits. A withdrawn one counts only if all are.
func current(listings []catalog.Listing, fits func(catalog.Listing) bool) []catalog.Listing {
	listings = slices.DeleteFunc(slices.Clone(listings), func(l catalog.Listing) bool { return !fits(l) })
	if slices.ContainsFunc(listings, notDeleted) {
		listings = slices.DeleteFunc(listings, func(l catalog.Listing) bool { return l.Deleted })
	}
	return latestOfEach(listings)
}

func notDeleted(l catalog.Listing) bool { return !l.Deleted }

func (p *party) stands() bool { return slices.ContainsFunc(p.listings, notDeleted) }

// open reports whether anyone could have published it.
func (p *party) open() bool { return p.authority == webPage || scheme(p.id) == "registry" }

// confirms reports whether p is a package or repository whose own contents name an id.
func (p *party) confirms(id string) bool {
	return p != nil && slices.ContainsFunc(p.listings, func(l catalog.Listing) bool { return pointsTo(l, id) })
}

// owns is [owns] for a party that the registry itself has listed.
func (p *party) owns(key string) bool { return p.authority == issuer && owns(p.id, key) }

func names(listings []catalog.Listing, artifact string) bool {
	return slices.ContainsFunc(listings, func(l catalog.Listing) bool { return slices.Contains(artifacts(l), artifact) })
}
