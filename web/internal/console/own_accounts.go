package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	screens "github.com/toolward/toolward/templates/console"
)

const ownAccountPage = serverPage + "/account"

var errNotPersonal = conflict("This server does not take each person's own account.")

// ownAccount describes the user's own account at a server, which they need not have connected.
func (r *request) ownAccount(s team.Server) (out screens.OwnAccount, err error) {
	access, _ := r.Hub.Access(s) // what cannot be read cannot be connected to, which says why
	out = screens.OwnAccount{Server: s.Name, Address: s.Address, Keys: access.Personal.KeyNames(), Advice: access.Personal.Advice}
	if out.Grants, err = r.teams.AccountGrants(r.ctx, s.ID, r.user.ID); err != nil {
		return out, err
	}
	account, err := r.teams.Account(r.ctx, s.ID, r.user.ID)
	if errors.Is(err, db.ErrNotFound) {
		return out, nil
	}
	out.Connected, out.Problem = account.Created, r.Hub.AccountProblem(account, access)
	return out, err
}

func listOwnAccounts(r *request) (out screens.OwnAccountList, err error) {
	servers, err := r.teams.Servers(r.ctx, r.org.ID)
	for i := 0; i < len(servers) && err == nil; i++ {
		if servers[i].Personal {
			var account screens.OwnAccount
			account, err = r.ownAccount(servers[i])
			out.Accounts = append(out.Accounts, account)
		}
	}
	return out, err
}

// showOwnAccount is where a client's link leads. Whoever connects, connects for themselves; a link that was
// meant for another is refused so that nobody takes it to be for the client that showed it.
func showOwnAccount(r *request) (screens.OwnAccount, error) {
	if meant := r.QueryParam("for"); meant != "" && meant != r.user.ID {
		return screens.OwnAccount{}, echo.NewHTTPError(http.StatusForbidden, "This link is for someone else. You are signed in as "+r.user.Email+".")
	} else if !r.server.Personal {
		return screens.OwnAccount{}, errNotPersonal
	}
	return r.ownAccount(r.server)
}

// personalAccess returns the access of a server that takes keys, or of one that takes a login.
func (r *request) personalAccess(s team.Server, keys bool) (hosted.Access, error) {
	access, err := r.Hub.Access(s)
	switch takesKeys := access.Personal.KeyNames() != nil; {
	case !s.Personal:
		return access, errNotPersonal
	case err != nil:
		return access, team.InvalidBecause("", err)
	case takesKeys && !keys:
		return access, conflict("This server takes a key, and not a login.")
	case keys && !takesKeys:
		return access, conflict("This server takes a login, and not a key.")
	}
	return access, nil
}

var errServerMoved = conflict("An admin changed where this server is, or what it takes, while you were connecting. Look at it again.")

func connectKey(r *request, in struct {
	Keys    map[string]string `json:"keys"`
	Address string            `json:"address"` // that the person saw
	Form    url.Values        `json:"-"`
},
) (screens.OwnAccount, error) {
	access, err := r.personalAccess(r.server, true)
	if err != nil {
		return screens.OwnAccount{}, err
	} else if in.Address != "" && in.Address != r.server.Address {
		return screens.OwnAccount{}, errServerMoved
	}
	if !r.json {
		in.Keys = map[string]string{}
		for _, name := range access.Personal.KeyNames() {
			in.Keys[name] = in.Form.Get("keys." + name)
		}
	}
	account, err := r.Hub.KeyAccount(r.server, access, r.user.ID, in.Keys)
	if err != nil {
		return screens.OwnAccount{}, err
	}
	return r.connect(account, access.Terms())
}

// connect stores an account, unless the server's terms have changed since it was made.
func (r *request) connect(account team.Account, terms string) (screens.OwnAccount, error) {
	err := r.change("account.connect", "Connected their own account to "+r.server.Name+".", func(t *teamdb.Store) error {
		s, err := t.Server(r.ctx, r.server.ID)
		if access, _ := r.Hub.Access(s); err != nil || !s.Personal || access.Terms() != terms {
			return cmp.Or(err, errServerMoved)
		}
		return t.SetAccount(r.ctx, account)
	})
	if err != nil {
		return screens.OwnAccount{}, err
	}
	r.next = hosted.AccountPath(r.server) + "?done=connected"
	if r.server.Listed.IsZero() && r.Hub.ListAs(r.ctx, r.server, r.user.ID) != nil {
		r.next = hosted.AccountPath(r.server) + "?done=unlisted"
	}
	return r.ownAccount(r.server)
}

func beginOwnLogin(r *request, _ none) (out screens.Departure, err error) {
	access, err := r.personalAccess(r.server, false)
	if err != nil {
		return out, err
	}
	login, err := r.Hub.BeginAccountLogin(r.ctx, r.server, access, r.user.ID, r.absolute(""))
	if err != nil {
		return out, team.InvalidBecause("", err)
	}
	flow := loginFlow{Server: r.server.ID, Address: r.server.Address, Login: login, Terms: access.Terms()}
	return screens.Departure{URL: login.URL, Origin: originOf(login.URL)}, r.keepFlow("login", login.State, flow)
}

func (r *request) finishOwnLogin(flow loginFlow) error {
	if err := r.enter(r.server.Organization, team.Viewer); err != nil {
		return err
	}
	account, err := r.Hub.FinishAccountLogin(r.ctx, r.server, flow.Terms, r.user.ID, flow.Login, r.QueryParams())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, team.Sentence(err.Error()))
	}
	out, err := r.connect(account, flow.Terms)
	if err != nil {
		return err
	} else if r.json {
		return r.answer(out)
	}
	return r.Redirect(http.StatusSeeOther, r.next)
}

func disconnectAccount(r *request, _ none) (none, error) {
	return none{}, r.change("account.disconnect", "Disconnected their own account from "+r.server.Name+".", func(t *teamdb.Store) error {
		if _, err := t.Account(r.ctx, r.server.ID, r.user.ID); err != nil {
			return notConnected(err)
		}
		return t.DeleteAccount(r.ctx, r.server.ID, r.user.ID)
	})
}

func notConnected(err error) error {
	if errors.Is(err, db.ErrNotFound) {
		return conflict("You have not connected an account to this server.")
	}
	return err
}

func allowGrant(r *request, in struct {
	Allow bool `json:"allow"`
},
) (none, error) {
	event := &team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: "account.grant"}
	return none{}, r.record(event, func(t *teamdb.Store) error {
		account, err := t.Account(r.ctx, r.server.ID, r.user.ID)
		if err != nil {
			return notConnected(err)
		}
		grant, err := t.Grant(r.ctx, r.server.ID, r.Param("grant"))
		if err != nil {
			return err
		}
		event.Summary = fmt.Sprintf("Turned the use of their own account at %s %s for the grant %s.", r.server.Name, onOff(in.Allow), grant.Name)
		return t.AllowGrant(r.ctx, account, grant.ID, in.Allow)
	})
}

// An accountChoice is an admin's word on whose account a server takes.
type accountChoice struct {
	Account string `json:"account"`
	Header  string `json:"header"`
	Prefix  string `json:"prefix"`
	Advice  string `json:"advice"`
	hosted.Provider
}

// personal returns what people are to connect, given what they were to before.
func (in accountChoice) personal(kind team.Kind, old hosted.Personal) (p hosted.Personal, err error) {
	p = hosted.Personal{Variables: old.Variables, Advice: strings.TrimSpace(in.Advice)}
	account := screens.AccountKind(in.Account)
	switch {
	case !slices.Contains([]screens.AccountKind{screens.SharedAccount, screens.OwnLogin, screens.OwnKey}, account):
		return p, team.Invalid("account", "The account must be shared, login or key.")
	case len(in.Advice+in.Header+in.Prefix+in.Issuer+in.ClientID+in.ClientSecret+in.Scopes) > 8<<10:
		return p, team.Invalid("", "These settings may be 8 KiB in all.")
	case account == screens.SharedAccount:
	case kind == team.Laptop:
		return p, team.Invalid("account", "A server on laptops uses each laptop's own credentials already.")
	case kind == team.Command && (account == screens.OwnLogin || p.Variables == nil):
		return p, team.Invalid("account", `A server on this machine takes a key in a variable, which the operator names with "toolward admin servers sandbox --personal-env NAME".`)
	case kind == team.Command:
	case account == screens.OwnKey:
		p.Header, p.Prefix = http.CanonicalHeaderKey(strings.TrimSpace(in.Header)), strings.TrimSpace(in.Prefix)
		if header, err := hosted.ParseHeaders(p.Header + ": " + p.Prefix); err != nil || len(header[p.Header]) != 1 || strings.ContainsAny(p.Prefix, " \r\n") {
			return p, team.Invalid("header", "Name a header that does not belong to the protocol, such as Authorization, and at most one word to go before the key.")
		}
	default:
		p.Provider = in.Provider
		p.Provider.Issuer = strings.TrimSpace(in.Issuer)
		if was := old.Provider; in.ClientSecret == "" && in.ClientID == was.ClientID && p.Provider.Issuer == was.Issuer {
			p.Provider.ClientSecret = was.ClientSecret
		}
	}
	return p, nil
}

// setAccountKind drops the shared credentials of a server that stops using them, and people's own once they no longer fit.
func setAccountKind(r *request, in accountChoice) (none, error) {
	r.next = r.fill(settingsPage) + "?done=saved"
	personal, summary := screens.AccountKind(in.Account) != screens.SharedAccount, "Had "+r.server.Name+" take each person's own "+in.Account+"."
	if !personal {
		summary = "Had " + r.server.Name + " use one account for everyone."
	}
	return none{}, r.changeServer("server.accounts", summary, func(t *teamdb.Store, s *team.Server) error {
		access, err := r.Hub.Access(*s)
		if err != nil {
			return team.InvalidBecause("", err)
		}
		terms := access.Terms()
		if access.Personal, err = in.personal(s.Kind, access.Personal); err != nil || s.Kind == team.Laptop {
			return err
		}
		if s.Personal = personal; personal {
			access.Header, err = nil, errors.Join(t.SetLogin(r.ctx, s.ID, ""), t.SetProblem(r.ctx, s.ID, ""))
		}
		if err == nil && (!s.Personal || access.Terms() != terms) {
			err = t.DeleteAccounts(r.ctx, s.ID)
		}
		return cmp.Or(err, access.Seal(r.Hub.Vault, s))
	})
}

func (r *request) accountSettings(access hosted.Access) (out screens.AccountSettings, err error) {
	p := access.Personal
	out = screens.AccountSettings{
		Kind: screens.SharedAccount, Header: p.Header, Prefix: p.Prefix, Variables: p.Variables, Advice: p.Advice,
		Provider: p.Provider.Issuer, OmitResource: p.Provider.OmitResource, ClientID: p.Provider.ClientID, Register: p.Provider.Register, Scopes: p.Provider.Scopes,
	}
	if r.server.Personal {
		if out.Kind = screens.OwnLogin; p.KeyNames() != nil {
			out.Kind = screens.OwnKey
		}
	}
	out.Connected, err = r.teams.AccountHolders(r.ctx, r.server.ID)
	return out, err
}

// clientDocument describes the console to the authorization servers of the servers that it signs in to.
func clientDocument(r *request) error {
	return r.JSON(http.StatusOK, oauth.NewClientDocument(r.absolute(hosted.ClientDocumentPath), r.absolute(hosted.CallbackPath)))
}

// loginDocument describes "toolward login", which has no address of its own to publish that at.
func loginDocument(r *request) error {
	return r.JSON(http.StatusOK, oauth.NewClientDocument(r.absolute(r.Path()), oauth.LoopbackRedirect))
}
