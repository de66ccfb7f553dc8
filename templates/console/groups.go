package console

import (
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
)

// ProviderTerms say whether and how an organization may go by the sign-in provider's groups.
type ProviderTerms struct {
	Present, Shared bool
	Claim           string
	Lifetime        time.Duration
}

// A GroupList is an organization's groups, in the order in which they win.
type GroupList struct {
	Groups   []GroupSummary `json:"groups"`
	Provider ProviderTerms  `json:"-"`
}

// A GroupSummary is a group with the number of its members.
type GroupSummary struct {
	team.Group
	Size int `json:"member_count"`
}

// A Roster is a group with its members.
type Roster struct {
	team.Group
	Members []GroupMember `json:"members"`
}

// A GroupMember is someone in a group, and why.
type GroupMember struct {
	team.Member
	Basis team.Basis `json:"basis"`
}

// A GroupDetail is a group, with what can be added to it.
type GroupDetail struct {
	Roster
	Position   int                 `json:"position"`
	People     []team.Person       `json:"-"`
	AllServers []team.Server       `json:"-"`
	Policies   map[string][]string `json:"-"` // by server id
	Provider   ProviderTerms       `json:"-"`
}

// PersonAccess is what a member may use, and why.
type PersonAccess struct {
	team.Person
	Suspended      bool             `json:"suspended"`
	MustSignIn     bool             `json:"must_sign_in"`
	ConfirmedUntil time.Time        `json:"confirmed_until,omitzero"`
	Claimed        []string         `json:"provider_groups,omitempty"` // only for the person themselves
	Groups         []Belonging      `json:"groups"`
	Servers        []team.Ruling    `json:"servers"`
	Grants         []team.HeldGrant `json:"grants"`
	Server         string           `json:"server,omitempty"` // the one that has the Tools
	Tools          []ToolAccess     `json:"tools"`
	Provider       ProviderTerms    `json:"-"`
}

// A Belonging is one of a person's groups.
type Belonging struct {
	Group string     `json:"group"`
	Basis team.Basis `json:"basis"`
}

// Access is what a policy does with a tool's calls.
type Access string

// The kinds of access.
const (
	ToolAllowed Access = "allowed"
	ToolLimited Access = "limited" // it depends on the call
	ToolAsks    Access = "asks"
	ToolDenied  Access = "denied"
	ToolHidden  Access = "hidden"
)

// ToolAccess is what a person may do with one tool.
type ToolAccess struct {
	Name   string       `json:"name"`
	Risk   catalog.Risk `json:"risk"`
	Access Access       `json:"access"`
	Why    []string     `json:"why"`
}

const (
	whichWins = "For each server, the first of a person's groups that has it decides. Its policy applies whole: policies are never merged."
	noPolicy  = "None: keep it from them"
)

var (
	accessTones = map[Access]templates.Tone{ToolAllowed: templates.Good, ToolLimited: templates.Info, ToolAsks: templates.Caution, ToolDenied: templates.Danger, ToolHidden: templates.Neutral}
	basisWords  = map[team.Basis]string{
		team.AsMember: "Every member is in it", team.ByHand: "Added in the console", team.ByProvider: "From the provider", team.Unconfirmed: "The provider has not said",
	}
)

func (f Frame) group(name string) string { return f.org("/groups/" + name) }

func (f Frame) person(id string) string { return f.org("/members/" + id) }

func (p ProviderTerms) delay() string {
	lifetime := plain.Count(int(p.Lifetime.Minutes()), "minute")
	if p.Lifetime%(24*time.Hour) == 0 {
		lifetime = plain.Count(int(p.Lifetime.Hours())/24, "day")
	} else if p.Lifetime%time.Hour == 0 {
		lifetime = plain.Count(int(p.Lifetime.Hours()), "hour")
	}
	return "A change at the provider counts from the person's next sign-in, and after " + lifetime + " at the latest. To end someone's access at once, remove them from the members."
}

// assignmentWords says on which terms a group has a server.
func assignmentWords(policy string, observe bool) string {
	switch {
	case policy == "":
		return "no access"
	case observe:
		return "policy " + policy + ", observing only"
	}
	return "policy " + policy
}

func (g GroupSummary) serverWords() string {
	var parts []string
	for _, a := range g.Servers {
		parts = append(parts, a.Server+" ("+assignmentWords(a.Policy, a.Observe)+")")
	}
	return strings.Join(parts, ", ")
}

func (d GroupDetail) policyOptions(server string) []templates.Option {
	return append(optionsOf(d.Policies[server], func(name string) string { return name }), options("", noPolicy)...)
}

// serverOptions offers each server that the group lacks, with each of its policies.
func (d GroupDetail) serverOptions() (all []templates.Option) {
	for _, s := range d.AllServers {
		if !slices.ContainsFunc(d.Servers, func(a team.Assignment) bool { return a.ServerID == s.ID }) {
			for _, name := range append(slices.Clone(d.Policies[s.ID]), "") {
				all = append(all, options(s.Name+"/"+name, s.Name+": "+assignmentWords(name, false))...)
			}
		}
	}
	return all
}

func (d GroupDetail) memberOptions() []templates.Option {
	others := slices.DeleteFunc(slices.Clone(d.People), func(p team.Person) bool { return slices.Contains(p.Added, d.Name) })
	return optionsOf(others, func(p team.Person) string { return p.Email })
}

func rulingWords(r team.Ruling) string {
	if r.Basis == team.Unconfirmed {
		return "No access while it is not known whether they are in this group."
	}
	return team.Sentence(assignmentWords(r.Policy, r.Observe))
}

func (p PersonAccess) observing() bool {
	return slices.ContainsFunc(p.Servers, func(r team.Ruling) bool { return r.Server == p.Server && r.Observe })
}

func (g GroupSummary) memberWords() string { return plain.Count(g.Size, "member") }
