package console

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/templates"
)

// A MachineList is one page of an organization's enrolled machines.
type MachineList struct {
	Machines []ShownMachine `json:"machines"`
	Next     int            `json:"next,omitzero"` // the offset of the next page, if there is one

	Console, Query string `json:"-"`
	Offset, Size   int    `json:"-"`
}

// A ShownMachine is a machine whose servers are set against the organization's list.
type ShownMachine struct {
	team.Machine
	Servers []ShownServer `json:"servers"`
}

// A ShownServer is a machine's server, with where it stands.
type ShownServer struct {
	team.Installed
	Status team.ListStatus `json:"status"`
}

// An ApprovedList is an organization's list of servers.
type ApprovedList struct {
	team.Standing
	Unlisted      []team.Use `json:"unlisted"` // on machines that the member may see
	LaptopServers []string   `json:"-"`        // the registered servers that can manage one
}

func (p MachineList) pages() (previous, next string) {
	at := func(offset int) string {
		return "?" + url.Values{"q": {p.Query}, "offset": {strconv.Itoa(offset)}}.Encode()
	}
	if p.Offset > 0 {
		previous = at(max(p.Offset-p.Size, 0))
	}
	if p.Next > 0 {
		next = at(p.Next)
	}
	return previous, next
}

func (p ApprovedList) with(statuses ...team.ListStatus) []team.Listed {
	return slices.DeleteFunc(slices.Clone(p.Servers), func(l team.Listed) bool { return !slices.Contains(statuses, l.Status) })
}

func (p ApprovedList) policyOptions() []templates.Option {
	all := options("", "Each machine's own")
	for _, name := range p.LaptopServers {
		all = append(all, options(name, "The policies of "+name)...)
	}
	return all
}

func (p ApprovedList) unapproved() string {
	if p.BlockUnapproved {
		return "block"
	}
	return "mark"
}

func (f Frame) fleetTabs(current string) []templates.Link {
	return tabs(current, link("Machines", f.org("/fleet")), link("Approved servers", f.org("/approved")))
}

var (
	protectionTones = map[team.Protection]templates.Tone{
		team.Unprotected: templates.Danger, team.Observed: templates.Warning, team.Disabled: templates.Neutral,
		team.LocalPolicy: templates.Info, team.Managed: templates.Good, team.Hosted: templates.Good, team.Blocked: templates.Caution,
	}
	listTones = map[team.ListStatus]templates.Tone{
		team.Approved: templates.Good, team.Asked: templates.Caution, team.Declined: templates.Danger, team.Unlisted: templates.Warning,
	}
)
