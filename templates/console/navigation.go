package console

import (
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/templates"
)

// A section is one entry of the navigation. A page marks it as current by giving its label to screen.
type section struct {
	label string
	path  string    // below the organization, or below /console outside one
	needs team.Role // the least that may open it
}

// organizationSections are shown in this order: what a member uses, what is managed, and what has happened.
var organizationSections = []section{
	{"Connect", "/connect", team.Viewer},
	{"Servers", "/servers", team.Viewer},
	{"Accounts", "/accounts", team.Viewer},
	{"Approvals", "/approvals", team.Manager},
	{"Fleet", "/fleet", team.Viewer},

	{"Members", "/members", team.Viewer},
	{"Groups", "/groups", team.Viewer},

	{"Activity", "/activity", team.Viewer},
	{"Log", "/log", team.Viewer},
	{"Memory", "/memory", team.Viewer},
	{"Changes", "/changes", team.Viewer},
}

// personalSections are shown outside an organization, and operatorSections after them to the operator.
var personalSections = []section{
	{label: "Account", path: "/account"},
	{label: "Connected clients", path: "/account/clients"},
}

var operatorSections = []section{
	{label: "Licence keys", path: "/operator/keys"},
	{label: "Messages", path: "/operator/messages"},
	{label: "Overrides", path: "/operator/overrides"},
	{label: "Crawls", path: "/operator/crawls"},
	{label: "Changes", path: "/operator/changes"},
}

// sections returns the navigation's links that the user may follow.
func (f Frame) sections(current string) (links []templates.Link) {
	add := func(prefix string, sections []section) {
		for _, s := range sections {
			if s.needs == "" || f.can(s.needs) {
				links = append(links, templates.Link{Label: s.label, Href: prefix + s.path, Current: s.label == current})
			}
		}
	}
	if f.Org.ID != "" {
		add(f.org(""), organizationSections)
		return links
	}
	if add("/console", personalSections); f.User.Operator {
		add("/console", operatorSections)
	}
	return links
}
