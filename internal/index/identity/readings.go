package identity

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A Reading is a snapshot without its tools, and the id that it is filed under.
type Reading struct {
	Snapshot  int64 // its row in the store
	ListingID string
	catalog.Sighting
	// Overrides are those that came with it from a mirror.
	Overrides map[catalog.Digest]*catalog.Override
}

// These stand for the URL in the source of a probe whose URL is not known.
const (
	EarlierAddress = "an earlier address" // one that the same publisher named
	UnknownAddress = "an unknown address" // it may be a stranger's
)

// NotCurrent returns a test of whether a reading is of an earlier version of a package than the one that its registry calls
// the latest, or of a later release, such as a prerelease. The operator's own reading of a later version stays current.
func NotCurrent(members []Member) func(Reading) bool {
	latest := latestOfEach(slices.DeleteFunc(newServer(members).standing, func(l catalog.Listing) bool { return !isRelease(l) }))
	return func(r Reading) bool {
		return r.Version != "" && slices.ContainsFunc(latest, func(l catalog.Listing) bool {
			order := catalog.CompareVersions(r.Version, l.Version)
			return l.ID == r.ListingID && (order < 0 || order > 0 && r.Source.Kind == l.Source.Kind)
		})
	}
}

// A trust is how much weight a reading has within its server. Only the most trusted count.
type trust int

const (
	ignored trust = iota // withdrawn, a guest's, or of something else
	listed               // someone's list
	former               // read at an address that the server has left
	read                 // read from its remote or repository
	own                  // read from its package
)

// Trusted returns the readings that count for a server or, if one is given, for one of its artifacts.
func Trusted(members []Member, readings []Reading, artifact string) []Reading {
	return newServer(members).trusted(readings, artifact)
}

func (s server) trusted(readings []Reading, artifact string) (kept []Reading) {
	best := listed
	for _, r := range readings {
		switch v := s.trust(r); {
		case v < best, artifact != "" && !s.isOf(r, artifact):
		case v > best:
			best, kept = v, []Reading{r}
		default:
			kept = append(kept, r)
		}
	}
	if best > listed || len(kept) == 0 {
		return kept
	}
	// Lists cannot be checked, so the first source to give definitions keeps its say, unless the id's issuer has some too.
	first := kept[0]
	for _, r := range kept {
		if first.NamesOnly && !r.NamesOnly || r.NamesOnly == first.NamesOnly && r.ListingID == first.ListingID && string(r.Source.Kind) == scheme(r.ListingID) {
			first = r
		}
	}
	return slices.DeleteFunc(kept, func(r Reading) bool {
		return r.ListingID != first.ListingID || r.Source.Kind != first.Source.Kind
	})
}

func probed(r Reading) bool { return r.Source.Kind == "remote" && r.Source.Name != "" }

func (s server) trust(r Reading) trust {
	p := s.host(r.ListingID)
	switch {
	case p == nil:
		return ignored
	case probed(r):
		return p.trustAt(r.Source.Name)
	case r.Source.Kind == "list" && !slices.ContainsFunc(p.listings, func(l catalog.Listing) bool { return l.Source == r.Source }):
		return ignored
	case r.Method == catalog.Listed:
		return listed
	case readable(p.id):
		return own
	}
	return read
}

// trustAt weighs what was read at an address. It is nothing to a party that stands for a package.
func (p *party) trustAt(address string) trust {
	key := AddressKey(address)
	switch {
	case !isAddress(p.subject):
		return ignored
	case names(p.leading, key):
		return read
	case address == EarlierAddress, slices.ContainsFunc(p.listings, func(l catalog.Listing) bool {
		return authorityOf(l) == p.authority && !l.Deleted && slices.Contains(artifacts(l), key)
	}):
		return former
	}
	return ignored
}

// isOf reports whether a reading was taken from an artifact, or listed for it.
func (s server) isOf(r Reading, artifact string) bool {
	switch {
	case probed(r):
		return AddressKey(r.Source.Name) == artifact
	case r.ListingID == artifact:
		return true
	case r.Source.Kind == "github":
		return s.host(artifact) != nil && s.host(r.ListingID).confirms(artifact) // it is the package's source
	}
	return slices.ContainsFunc(s.standing, func(l catalog.Listing) bool {
		return l.ID == r.ListingID && l.Source.Kind == r.Source.Kind && slices.Contains(artifacts(l), artifact)
	})
}

// A Hold is how well a server is tied to an artifact. Of the servers that name one, the lowest answers for it.
type Hold int

// The holds. They are stored.
const (
	OwnedAndRead  Hold = iota
	Owned              // it is the server's id, or lies in its publisher's namespace
	Read               // tools were read from it
	Listed             // a catalog or the operator lists tools for it
	Claimed            // a listing names it
	ClaimedByPage      // only a web page names it
)

// Holds returns a server's hold on each artifact that it names.
func Holds(members []Member, readings []Reading) map[string]Hold {
	s, holds := newServer(members), map[string]Hold{}
	for _, l := range latestOfEach(s.standing) {
		p := s.host(l.ID)
		if p == nil {
			continue
		}
		for _, key := range artifacts(l) {
			trusted := s.trusted(readings, key)
			wasRead := len(trusted) > 0 && trusted[0].Method != catalog.Listed
			owned := p.owns(key) || key == l.ID && (wasRead || IsPackage(key) && p.authority > webPage)
			hold := Claimed
			switch {
			case owned && wasRead:
				hold = OwnedAndRead
			case owned:
				hold = Owned
			case wasRead:
				hold = Read
			case p.authority == webPage:
				hold = ClaimedByPage
			case len(trusted) > 0:
				hold = Listed
			}
			if had, known := holds[key]; !known || hold < had {
				holds[key] = hold
			}
		}
	}
	return holds
}

// Describes reports whether a server's facts are about an artifact, which it may otherwise only have named.
func Describes(members []Member, artifact string) bool {
	s := newServer(members)
	return slices.ContainsFunc(s.parties, func(p *party) bool { return s.host(p.id) != nil && (p.subject == artifact || p.owns(artifact)) })
}
