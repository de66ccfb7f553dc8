package identity

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// A Reading is a snapshot without its tools, and the id that it is filed under.
type Reading struct {
	ListingID string
	catalog.Sighting
}

// These stand for the URL in the source of a probe whose URL is not known.
const (
	EarlierAddress = "an earlier address" // one that the same publisher named
	UnknownAddress = "an unknown address" // it may be a stranger's
)

// A voice is how much weight a reading has within its server. Only the loudest count.
type voice int

const (
	silent  voice = iota // withdrawn, a guest's, or of something else
	hearsay              // someone's list
	former               // read at an address that the server has left
	read                 // read from its remote or repository
	own                  // read from its package
)

// Speaking returns the indexes of the readings that count for a server or, if one is given, for one of its artifacts.
func Speaking(members []Member, readings []Reading, artifact string) []int {
	return weigh(members).speaking(readings, artifact)
}

func (s server) speaking(readings []Reading, artifact string) (loudest []int) {
	best := hearsay
	for i, r := range readings {
		switch v := s.voice(r); {
		case v < best, artifact != "" && !s.isOf(r, artifact):
		case v > best:
			best, loudest = v, []int{i}
		default:
			loudest = append(loudest, i)
		}
	}
	if best > hearsay || len(loudest) == 0 {
		return loudest
	}
	// Lists cannot be checked, so the first source to give definitions keeps its say, unless the id's issuer has some too.
	first := readings[loudest[0]]
	for _, i := range loudest {
		r := readings[i]
		if first.NamesOnly && !r.NamesOnly || r.NamesOnly == first.NamesOnly && r.ListingID == first.ListingID && string(r.Source.Kind) == scheme(r.ListingID) {
			first = r
		}
	}
	return slices.DeleteFunc(loudest, func(i int) bool {
		return readings[i].ListingID != first.ListingID || readings[i].Source.Kind != first.Source.Kind
	})
}

func probed(r Reading) bool { return r.Source.Kind == "remote" && r.Source.Name != "" }

func (s server) voice(r Reading) voice {
	p := s.host(r.ListingID)
	switch {
	case p == nil:
		return silent
	case probed(r):
		return p.voiceAt(r.Source.Name)
	case r.Source.Kind == "list" && !slices.ContainsFunc(p.listings, func(l catalog.Listing) bool { return l.Source == r.Source }):
		return silent
	case r.Method == catalog.Listed:
		return hearsay
	case readable(p.id):
		return own
	}
	return read
}

// voiceAt weighs what was read at an address. It is nothing to a party that stands for a package.
func (p *party) voiceAt(address string) voice {
	key := AddressKey(address)
	switch {
	case !isAddress(p.subject):
		return silent
	case names(p.leading, key):
		return read
	case address == EarlierAddress, slices.ContainsFunc(p.listings, func(l catalog.Listing) bool {
		return authorityOf(l) == p.authority && !l.Deleted && slices.Contains(artifacts(l), key)
	}):
		return former
	}
	return silent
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
	s, holds := weigh(members), map[string]Hold{}
	for _, l := range latestOfEach(s.standing) {
		p := s.host(l.ID)
		if p == nil {
			continue
		}
		for _, key := range artifacts(l) {
			speaking := s.speaking(readings, key)
			wasRead := len(speaking) > 0 && readings[speaking[0]].Method != catalog.Listed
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
			case len(speaking) > 0:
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
	s := weigh(members)
	return slices.ContainsFunc(s.parties, func(p *party) bool { return s.host(p.id) != nil && (p.subject == artifact || p.owns(artifact)) })
}
