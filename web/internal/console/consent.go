package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
	screens "github.com/toolward/toolward/templates/console"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	consentPage = "/authorize" // authserver.AuthorizePath
	clientsPage = accountPage + "/clients"
)

// readConsent checks a client's request, and finds the organizations that the user can agree for.
func (r *request) readConsent(query string) (*authserver.Request, screens.ConsentRequest, error) {
	view := screens.ConsentRequest{Request: query}
	if err := r.limitRate("consent "+r.user.ID, consentRate); err != nil {
		return nil, view, err
	}
	asked, err := r.auth.Read(r.ctx, r.Hub.Issuer(r.Request()), query)
	if err != nil {
		return nil, view, err
	}
	view.Client, view.Publisher, view.RedirectURI, view.Resource = asked.Client.Name, authserver.DocumentHost(asked.Client.ID), asked.RedirectURI, asked.Resource
	view.Destination, view.Local = authserver.Destination(asked.RedirectURI)
	if view.Refusal, err = asked.Refusal(); err != nil {
		return nil, view, err
	} else if asked.Problem != nil {
		view.Problem = asked.Problem.Description
		return asked, view, nil
	}
	candidates, err := r.teams.Memberships(r.ctx, r.user.ID) // also those that a sign-in at the provider would revive
	if err != nil {
		return nil, view, err
	}
	candidates = slices.DeleteFunc(candidates, func(m team.Membership) bool { return slices.Contains(r.token.Barred, m.ID) })
	view.Problem = "You are in no organization. Ask an admin of yours for an invitation."
	if id, ok := asked.Resource.Server(); ok {
		server, err := r.teams.Server(r.ctx, id)
		if err != nil && !errors.Is(err, db.ErrNotFound) {
			return nil, view, err
		}
		candidates = slices.DeleteFunc(candidates, func(m team.Membership) bool { return m.ID != server.Organization })
		view.Problem = "None of your organizations has a server at this address."
		if slices.ContainsFunc(r.memberships, func(m team.Membership) bool { return m.ID == server.Organization }) {
			view.Server = server.Name
		}
	}
	for _, m := range candidates {
		if admitted, err := r.Hub.Admits(r.ctx, m.ID, r.user.ID); err != nil {
			return nil, view, err
		} else if admitted {
			view.Organizations = append(view.Organizations, m)
		} else {
			view.Unconfirmed = append(view.Unconfirmed, m)
			view.Problem = "Your team's provider has to confirm your groups first."
		}
	}
	if len(view.Organizations) > 0 {
		view.Problem = ""
	}
	return asked, view, nil
}

// showConsent never redirects by itself, even to report an error: anyone can register a client, and so choose where that would lead.
func showConsent(r *request) (screens.ConsentRequest, error) {
	query := r.Request().URL.RawQuery
	if r.failed != nil {
		query = r.failed.Values.Get("request")
	}
	_, view, err := r.readConsent(query)
	if view.Problem != "" {
		r.status = http.StatusUnprocessableEntity
	} else if err == nil {
		router.LetFormsLeave(r.Context)
	}
	return view, err
}

// A consentAnswer is where the person's browser takes their decision.
type consentAnswer struct {
	Redirect string `json:"redirect"`
}

func answerConsent(r *request, in struct {
	Request      string `json:"request"` // the query of the client's request
	Decision     string `json:"decision"`
	Organization string `json:"organization"`
},
) (consentAnswer, error) {
	if r.token.Purpose != team.ForSession { // a connection would outlast the token that made it
		return consentAnswer{}, echo.NewHTTPError(http.StatusForbidden, "A personal token cannot connect a client. Sign in, and use that session.")
	}
	asked, view, err := r.readConsent(in.Request)
	if in.Organization == "" && len(view.Organizations) == 1 {
		in.Organization = view.Organizations[0].ID
	}
	switch {
	case err != nil:
	case in.Decision == "deny":
		r.next = view.Refusal
	case in.Decision != "allow":
		err = team.Invalid("decision", "The decision must be allow or deny.")
	case view.Problem != "":
		err = team.Invalid("", "%s", view.Problem)
	case !slices.ContainsFunc(view.Organizations, func(m team.Membership) bool { return m.ID == in.Organization }):
		err = team.Invalid("organization", "Choose one of your organizations.")
	default:
		r.next, err = r.connectClient(asked, in.Organization, view.Destination)
	}
	return consentAnswer{r.next}, err
}

// connectClient returns the address that hands the client its code.
func (r *request) connectClient(asked *authserver.Request, organization, destination string) (string, error) {
	connection, code := asked.Connection(r.user.ID, organization), ""
	event := &team.Event{Organization: organization, Actor: r.user.Email, Action: "client.connect",
		Summary: fmt.Sprintf("Connected the client %s, at %s, to %s.", asked.Client.Name, destination, asked.Resource)}
	err := r.record(event, func(t *teamdb.Store) error {
		session, err := t.Reread(r.ctx, r.token) // a removal or a new password may have come meanwhile
		if err != nil || slices.Contains(session.Barred, organization) {
			return cmp.Or(err, db.ErrNotFound)
		}
		code, err = t.ConnectClient(r.ctx, &connection)
		return err
	})
	if err != nil {
		return "", err
	}
	return asked.Approval(code)
}

func listClients(r *request) (out screens.ClientList, err error) {
	connections, err := r.teams.ClientConnections(r.ctx, r.user.ID)
	out.Address = r.Hub.Issuer(r.Request()) + string(team.AllServers)
	for _, c := range connections {
		if !slices.Contains(r.token.Barred, c.Organization) {
			destination, _ := authserver.Destination(c.RedirectURI)
			out.Clients = append(out.Clients, screens.ConnectedClient{Connection: c, Destination: destination})
		}
	}
	return out, err
}

func disconnectClient(r *request, _ none) (none, error) {
	list, err := listClients(r)
	i := slices.IndexFunc(list.Clients, func(c screens.ConnectedClient) bool { return c.ID == r.Param("id") })
	if err != nil || i < 0 {
		return none{}, cmp.Or(err, db.ErrNotFound)
	}
	c := list.Clients[i]
	event := &team.Event{Organization: c.Organization, Actor: r.user.Email, Action: "client.revoke", Summary: "Disconnected the client " + c.ClientName + "."}
	return none{}, r.record(event, func(t *teamdb.Store) error { return t.EndConnection(r.ctx, c.ID) })
}
