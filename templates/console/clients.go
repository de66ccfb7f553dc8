package console

import (
	"net/url"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/templates"
)

const consentPath = "/console/authorize"

// A ConsentRequest is what a client asks of a person.
type ConsentRequest struct {
	Request       string            `json:"request"`     // its query
	Client        string            `json:"client_name"` // its own claim
	Publisher     string            `json:"publisher,omitempty"`
	RedirectURI   string            `json:"redirect_uri"`
	Destination   string            `json:"destination"`
	Local         bool              `json:"local"` // the destination is on the person's computer
	Resource      team.Resource     `json:"resource"`
	Server        string            `json:"server,omitempty"` // its name, if the resource is one server
	Organizations []team.Membership `json:"organizations"`
	Unconfirmed   []team.Membership `json:"unconfirmed,omitempty"` // organizations that need a sign-in at the provider first
	Problem       string            `json:"problem,omitempty"`     // why it cannot be granted
	Refusal       string            `json:"refusal"`               // the address that tells the client no
}

func (c ConsentRequest) title() string {
	switch {
	case c.Problem != "":
		return "This client cannot connect"
	case c.Resource == team.Enrolment:
		return "Enrol a machine?"
	}
	return "Connect this client?"
}

// choices start with none, so that nobody agrees for an organization by oversight.
func (c ConsentRequest) choices() []templates.Option {
	all := options("", "Choose one")
	for _, m := range c.Organizations {
		all = append(all, options(m.ID, m.Name+" ("+m.ID+")")...)
	}
	return all
}

// viaProvider is the address that signs the person in at the provider, and comes back.
func (c ConsentRequest) viaProvider() string {
	return "/console/sso?next=" + url.QueryEscape(consentPath+"?"+c.Request)
}

// A ClientList is a person's connected clients.
type ClientList struct {
	Address string            `json:"address"` // to give a client
	Clients []ConnectedClient `json:"clients"`
}

// A ConnectedClient is a connection, with where its code was sent.
type ConnectedClient struct {
	team.Connection
	Destination string `json:"destination"`
}
