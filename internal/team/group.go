package team

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Everyone names the group that holds all of an organization's members. It always comes last.
const Everyone = "everyone"

// MaxProviderGroup is the length, in bytes, of the longest value by which a provider may name a group.
const MaxProviderGroup = 512

// A Group gives servers to some of an organization's members.
type Group struct {
	Name string `json:"name"`
	// ProviderGroup is the value in the provider's claim that puts a member in the group, or empty.
	ProviderGroup string       `json:"provider_group,omitempty"`
	Admits        bool         `json:"admits"` // that value also makes someone a member of the organization
	Servers       []Assignment `json:"servers"`
}

// An Assignment is the terms on which a group has a server.
type Assignment struct {
	Group    string `json:"group"`
	ServerID string `json:"-"`
	Server   string `json:"server"`
	Policy   string `json:"policy"` // a name; with none, the server is kept from the group
	Observe  bool   `json:"observe"`
}

// ParseProviderGroup reads the name or id of a group at the provider, which may be empty.
func ParseProviderGroup(text string) (string, error) {
	value := strings.TrimSpace(text)
	if len(value) > MaxProviderGroup || !utf8.ValidString(value) || strings.ContainsFunc(value, isControl) {
		return "", Invalid("provider_group", "Give the group as the provider names it, on one line of up to %d bytes.", MaxProviderGroup)
	}
	return FoldProviderGroup(value), nil
}

var guid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// FoldProviderGroup puts a GUID in lower case. Any other name is compared exactly, since it may be another group's in another case.
func FoldProviderGroup(value string) string {
	if guid.MatchString(value) {
		return strings.ToLower(value)
	}
	return value
}

// A Claim is what the provider said of a person's groups when they last signed in.
type Claim struct {
	Groups   []string
	Complete bool      // false if the provider held the list back
	Expires  time.Time // the zero time if it has never said
}

// Current reports whether the claim is recent enough to count.
func (c Claim) Current(now time.Time) bool { return now.Before(c.Expires) }

// Known reports whether the claim tells which groups the person is in.
func (c Claim) Known(now time.Time) bool { return c.Complete && c.Current(now) }

// Admitting returns the first group through which the claim makes someone a member.
func (c Claim) Admitting(groups []Group, now time.Time) (Group, bool) {
	for _, g := range groups {
		if g.Admits && c.Known(now) && slices.Contains(c.Groups, g.ProviderGroup) {
			return g, true
		}
	}
	return Group{}, false
}

// A Person is a member, with all that decides which groups they are in.
type Person struct {
	Member
	Linked   bool     `json:"linked"`   // to an identity at the provider
	Admitted bool     `json:"admitted"` // a member only as long as the provider has them in a group that admits
	Added    []string `json:"-"`        // the groups that they were put in by hand
	Claim    Claim    `json:"-"`
}

// A Basis is why a person counts as one of a group.
type Basis string

// The bases. The empty one is for a person who is not in the group.
const (
	AsMember   Basis = "member"
	ByHand     Basis = "console"
	ByProvider Basis = "provider"
	// Unconfirmed is for a person whom the provider may or may not have in the group.
	Unconfirmed Basis = "unconfirmed"
)

// In says why the person is in a group.
func (p Person) In(g Group, now time.Time) Basis {
	switch {
	case g.Name == Everyone:
		return AsMember
	case slices.Contains(p.Added, g.Name):
		return ByHand
	case g.ProviderGroup == "" || !p.Linked:
		return ""
	case !p.Claim.Known(now):
		return Unconfirmed
	case slices.Contains(p.Claim.Groups, g.ProviderGroup):
		return ByProvider
	}
	return ""
}

// Suspended reports whether the person's membership rests on the provider's word, and that does not bear it out.
func (p Person) Suspended(groups []Group, now time.Time) bool {
	_, admits := p.Claim.Admitting(groups, now)
	return p.Admitted && !admits
}

// A Ruling is the assignment that decides what a person may do on one server.
type Ruling struct {
	Assignment
	Basis     Basis        `json:"basis"`
	Overruled []Assignment `json:"overruled"` // those of their later groups
}

// Opens reports whether the person may use the server. An unconfirmed group gives nothing, and yet
// it takes its turn, so that not knowing a person's groups never gets them a later group's laxer policy.
func (r Ruling) Opens() bool { return r.Policy != "" && r.Basis != Unconfirmed }

// Rulings returns, by server name, the assignment of the first of the person's groups that has each server.
// The groups are all of the organization's, in their order.
func (p Person) Rulings(groups []Group, now time.Time) []Ruling {
	if p.Suspended(groups, now) {
		return nil
	}
	var rulings []Ruling
	decided := map[string]int{}
	for _, g := range groups {
		basis := p.In(g, now)
		if basis == "" {
			continue
		}
		for _, a := range g.Servers {
			if i, ok := decided[a.ServerID]; !ok {
				decided[a.ServerID], rulings = len(rulings), append(rulings, Ruling{Assignment: a, Basis: basis})
			} else if basis != Unconfirmed {
				rulings[i].Overruled = append(rulings[i].Overruled, a)
			}
		}
	}
	slices.SortFunc(rulings, func(a, b Ruling) int { return strings.Compare(a.Server, b.Server) })
	return rulings
}

// MustSignIn reports whether the person has no access until they sign in at the provider again.
func (p Person) MustSignIn(groups []Group, now time.Time) bool {
	return !p.Claim.Current(now) && (p.Admitted || slices.ContainsFunc(p.Rulings(groups, now), func(r Ruling) bool { return r.Basis == Unconfirmed }))
}

// A HeldGrant is a grant as its holder's page shows it.
type HeldGrant struct {
	Server  string `json:"server"`
	Name    string `json:"name"`
	Policy  string `json:"policy"`
	Observe bool   `json:"observe"`
}

// Grant stands for the member on an assignment's server. It is not stored, and has no token. Its name is their
// address, which no stored grant's can be, and its counts stay theirs whichever group gives them the server.
func (m Member) Grant(a Assignment) Grant {
	return Grant{ID: m.ID + "." + a.ServerID, Server: a.ServerID, Name: m.Email, Policy: a.Policy, Holder: m.Email, Observe: a.Observe, Serial: m.ID, Group: a.Group}
}
