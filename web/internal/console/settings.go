package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	screens "github.com/toolward/toolward/templates/console"
)

func showSettings(r *request) (out screens.Connection, err error) {
	access, _ := r.Hub.Access(r.server) // Problem says so if it cannot be read
	out = screens.Connection{Server: r.server, Headers: slices.Sorted(maps.Keys(access.Header)), RedirectURL: r.absolute(hosted.CallbackPath)}
	out.Problem = r.Hub.Problem(r.ctx, r.server)
	out.Accounts, err = r.accountSettings(access)
	return out, err
}

// changeServer runs f on the server as it is now, and stores it.
func (r *request) changeServer(name, summary string, f func(*teamdb.Store, *team.Server) error) error {
	return r.change(name, summary, func(t *teamdb.Store) error {
		s, err := t.Server(r.ctx, r.server.ID)
		if err == nil {
			err = f(t, &s)
		}
		if err != nil {
			return err
		}
		return t.UpdateServer(r.ctx, s)
	})
}

func setRecording(r *request, in struct {
	RecordValues *bool `json:"record_values"`
},
) (none, error) {
	if in.RecordValues == nil {
		return none{}, team.Invalid("record_values", "Give record_values, as true or false.")
	}
	r.next = r.fill(settingsPage) + "?done=saved"
	summary := fmt.Sprintf("Turned the logging of argument values %s for %s.", onOff(*in.RecordValues), r.server.Name)
	return none{}, r.changeServer("server.settings", summary, func(_ *teamdb.Store, s *team.Server) error {
		s.RecordValues = *in.RecordValues
		return nil
	})
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// setAccess gives a server a URL, and new headers unless those are nil. Headers never follow a
// server to another origin: that would show them to whoever can enter a URL.
func (r *request) setAccess(s *team.Server, old hosted.Access, address string, headers *string) (err error) {
	next := old
	address = strings.TrimSpace(address)
	if address != s.Address || old.URL == "" {
		if strings.Contains(address, hosted.Hidden) {
			return team.Invalid("url", "Give the whole URL, with the part that is shown as %s.", hosted.Hidden)
		}
		if next.URL, err = hosted.ParseURL(r.Hub.Guard, "url", address); err != nil {
			return err
		}
	}
	if headers != nil {
		if next.Header, err = hosted.ParseHeaders(*headers); err != nil {
			return err
		}
	} else if originOf(next.URL) != originOf(old.URL) {
		next.Header = nil
	}
	if s.Personal && len(next.Header) > 0 {
		return errPersonal
	}
	if next.Endpoint() != old.Endpoint() { // the server there chooses who is sent the client's secret
		next.Personal.Provider = hosted.Provider{}
	}
	return next.Seal(r.Hub.Vault, s)
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return netguard.Origin(u)
}

var (
	errNotRemote = team.Invalid("", "Only a server at a URL has credentials here.")
	errPersonal  = team.Invalid("", "This server takes each person's own account, and so has no shared headers or login.")
)

// setCredentials keeps the stored headers unless it is given new ones, or told to clear them.
func setCredentials(r *request, in struct {
	URL     string `json:"url"`
	Headers string `json:"headers"`
	Clear   bool   `json:"clear_headers"`
},
) (team.Server, error) {
	if r.server.Kind != team.Remote {
		return team.Server{}, errNotRemote
	}
	headers := &in.Headers
	if strings.TrimSpace(in.Headers) == "" && !in.Clear {
		headers = nil
	}
	err := r.changeServer("server.credentials", "Changed the address or the headers of "+r.server.Name+".", func(t *teamdb.Store, s *team.Server) error {
		old, _ := r.Hub.Access(*s) // what cannot be decrypted is replaced
		was := cmp.Or(old.Endpoint(), s.Address)
		if err := r.setAccess(s, old, cmp.Or(in.URL, s.Address), headers); err != nil {
			return err
		}
		if next, err := r.Hub.Access(*s); err != nil || next.Endpoint() == was {
			return err
		}
		return errors.Join(t.SetLogin(r.ctx, s.ID, ""), t.DeleteAccounts(r.ctx, s.ID))
	})
	if err != nil {
		return team.Server{}, err
	}
	r.next = r.fill(settingsPage) + "?done=saved"
	return r.relist(r.server.ID)
}

// A loginFlow is an OAuth sign-in to a server, waiting for the browser to come back.
type loginFlow struct {
	Server, Address string
	Login           oauth.Login
	Terms           string // on which a person connects their own account; empty for the shared login
}

func beginLogin(r *request, in hosted.Provider) (out screens.Departure, err error) {
	if r.server.Kind != team.Remote {
		return out, errNotRemote
	} else if r.server.Personal {
		return out, errPersonal
	}
	login, err := r.Hub.BeginLogin(r.ctx, r.server, in, r.absolute(""))
	if err != nil {
		return out, team.InvalidBecause("", err)
	}
	return screens.Departure{URL: login.URL, Origin: originOf(login.URL)}, r.keepFlow("login", login.State, loginFlow{Server: r.server.ID, Address: r.server.Address, Login: login})
}

func finishLogin(r *request) (err error) {
	var flow loginFlow
	if err := r.takeFlow("login", &flow); err != nil {
		return err
	}
	if r.server, err = r.teams.Server(r.ctx, flow.Server); err != nil {
		return err
	} else if r.server.Address != flow.Address {
		return errStaleFlow
	} else if flow.Terms != "" {
		return r.finishOwnLogin(flow)
	} else if r.server.Personal {
		return errPersonal
	}
	if err := r.enter(r.server.Organization, team.Admin); err != nil {
		return err
	}
	sealed, err := r.Hub.FinishLogin(r.ctx, r.server, flow.Login, r.QueryParams())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, team.Sentence(err.Error()))
	}
	if err := r.change("server.login", "Signed in to "+r.server.Name+" with OAuth.", func(t *teamdb.Store) error { return t.SetLogin(r.ctx, r.server.ID, sealed) }); err != nil {
		return err
	}
	s, err := r.relist(r.server.ID)
	if err != nil {
		return err
	} else if r.json {
		return r.answer(s)
	}
	return r.Redirect(http.StatusSeeOther, pagePrefix+"/orgs/"+r.org.ID+"/servers/"+s.Name)
}

func endLogin(r *request, _ none) (none, error) {
	return none{}, r.change("server.logout", "Forgot the OAuth tokens of "+r.server.Name+".", func(t *teamdb.Store) error { return t.SetLogin(r.ctx, r.server.ID, "") })
}

func deleteServer(r *request, in struct {
	Confirm string `json:"confirm"`
},
) (none, error) {
	if strings.TrimSpace(in.Confirm) != r.server.Name {
		return none{}, team.Invalid("confirm", "To confirm, give the server's name: %s.", r.server.Name)
	}
	r.next = r.fill(serversPage)
	return none{}, r.change("server.delete", "Deleted "+r.server.Name+" with its policies and grants.", func(t *teamdb.Store) error { return t.DeleteServer(r.ctx, r.server.ID) })
}
