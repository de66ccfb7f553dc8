package console

import (
	"net/http"
	"slices"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

// startPage is where a member begins. A viewer sets nothing up, and has come to connect.
func startPage(organization string, role team.Role) string {
	if role == team.Viewer {
		return pagePrefix + "/orgs/" + organization + "/connect"
	}
	return pagePrefix + "/orgs/" + organization + "/servers"
}

// home takes someone with one organization straight to it.
func home(r *request) (screens.Profile, error) {
	if len(r.memberships) == 1 && !r.json {
		return screens.Profile{}, r.Redirect(http.StatusSeeOther, startPage(r.memberships[0].ID, r.memberships[0].Role))
	}
	return account(r)
}

func account(r *request) (screens.Profile, error) {
	tokens, err := r.teams.PersonalTokens(r.ctx, r.user.ID)
	return screens.Profile{User: r.user, Organizations: r.memberships, Tokens: tokens, MayCreateOrganization: r.mayCreateOrganization(), OpenID: r.OpenID.Issuer != ""}, err
}

func (r *request) mayCreateOrganization() bool { return r.user.Operator || r.OpenSignUp }

// changePassword ends every session and personal token, and starts a new one for the caller.
func changePassword(r *request, in struct {
	Current  string `json:"current"`
	Password string `json:"password"`
},
) (session, error) {
	if _, ok, err := r.tryPassword(r.user.Email, in.Current); err != nil {
		return session{}, err
	} else if !ok {
		return session{}, team.Invalid("current", "This is not your current password.")
	}
	hash, err := team.HashPassword(in.Password)
	if err != nil {
		return session{}, err
	}
	if err := r.change("account.password", "Changed their password.", func(t *teamdb.Store) error { return t.SetPassword(r.ctx, r.user.ID, hash) }); err != nil {
		return session{}, err
	}
	return r.startSession(r.user, pagePrefix+accountPage+"?done=password")
}

func createToken(r *request, in struct {
	Name    string `json:"name"`
	Expires string `json:"expires"`
},
) (out screens.NewSecret, err error) {
	token := team.Token{Purpose: team.ForScripts, User: r.user.ID}
	if token.Name, err = team.ParseName("name", in.Name); err != nil {
		return out, err
	}
	if token.Expires, err = team.ParseExpiry(in.Expires, r.now()); err != nil {
		return out, err
	}
	if maker := r.token; maker.Purpose == team.ForScripts && !maker.Expires.IsZero() && (token.Expires.IsZero() || token.Expires.After(maker.Expires)) {
		token.Expires = maker.Expires // or a token could renew itself for ever
	}
	out = screens.NewSecret{Title: "Your personal token", Advice: "It acts with your roles. Send it as Authorization: Bearer to " + r.absolute(jsonPrefix) + "."}
	err = r.change("token.create", "Made the personal token "+token.Name+".", func(t *teamdb.Store) error {
		maker, err := t.Reread(r.ctx, r.token) // a removal or a new password may have come meanwhile
		if err != nil {
			return err
		}
		token.Barred = maker.Barred
		out.Token, err = t.IssueToken(r.ctx, &token)
		return err
	})
	out.ID = token.ID
	return out, err
}

// findToken returns the token that the path names, if it is among those listed.
func (r *request) findToken(tokens []team.Token, err error) (team.Token, error) {
	i := slices.IndexFunc(tokens, func(t team.Token) bool { return t.ID == r.Param("id") })
	if err != nil {
		return team.Token{}, err
	} else if i < 0 {
		return team.Token{}, db.ErrNotFound
	}
	return tokens[i], nil
}

func revokeToken(r *request, _ none) (none, error) {
	token, err := r.findToken(r.teams.PersonalTokens(r.ctx, r.user.ID))
	if err != nil {
		return none{}, err
	}
	return none{}, r.change("token.revoke", "Revoked the personal token "+token.Name+".", func(t *teamdb.Store) error { return t.DeleteToken(r.ctx, token.ID) })
}

func createOrganization(r *request, in struct {
	Name string `json:"name"`
},
) (org team.Organization, err error) {
	if !r.mayCreateOrganization() {
		return org, r.authorize(operator)
	}
	name, err := team.ParseName("name", in.Name)
	if err != nil {
		return org, err
	}
	event := &team.Event{Actor: r.user.Email, Action: "organization.create", Summary: "Made the organization " + name + "."}
	err = r.record(event, func(t *teamdb.Store) (err error) {
		org, err = t.AddOrganization(r.ctx, name, r.user.ID)
		event.Organization = org.ID
		return err
	})
	r.next = startPage(org.ID, team.Admin)
	return org, err
}
