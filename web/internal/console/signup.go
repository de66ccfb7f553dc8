package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

// SetupPath returns a new one-time link that makes the operator's account, or "" if there is one.
func SetupPath(ctx context.Context, teams *teamdb.Store) (string, error) {
	if ready, err := teams.HasOperator(ctx); err != nil || ready {
		return "", err
	}
	secret, err := teams.IssueToken(ctx, &team.Token{Purpose: team.ForSetup, Expires: time.Now().Add(team.LinkLifetime)})
	return pagePrefix + "/setup?token=" + secret, err
}

// A newAccount is what someone enters to make an account.
type newAccount struct {
	Token        string `json:"token"`
	Name         string `json:"name"`
	Email        string `json:"email"`
	Password     string `json:"password"`
	Organization string `json:"organization"`
	Next         string `json:"next"`
}

func (n newAccount) user() (u team.User, err error) {
	if u.Name, err = team.ParseName("name", n.Name); err != nil {
		return u, err
	}
	if u.Email, err = team.ParseEmail(n.Email); err != nil {
		return u, err
	}
	u.Password, err = team.HashPassword(n.Password)
	return u, err
}

func (r *request) addUser(t *teamdb.Store, u *team.User) error {
	err := t.AddUser(r.ctx, u)
	if errors.Is(err, team.ErrTaken) {
		return team.Invalid("email", "There is an account with this address already. Sign in to it.")
	}
	return err
}

// createAccount makes an account and its first organization, if allowed agrees.
func (r *request) createAccount(in newAccount, isOperator bool, allowed func(*teamdb.Store) error) (session, error) {
	if err := allowed(r.teams); err != nil {
		return session{}, err
	}
	user, err := in.user()
	name, nameErr := team.ParseName("organization", in.Organization)
	if err = cmp.Or(err, nameErr); err != nil {
		return session{}, err
	}
	user.Operator = isOperator
	event := &team.Event{Actor: user.Email, Action: "organization.create", Summary: "Made the organization " + name + "."}
	err = r.record(event, func(t *teamdb.Store) error {
		if err := cmp.Or(allowed(t), r.addUser(t, &user)); err != nil {
			return err
		}
		org, err := t.AddOrganization(r.ctx, name, user.ID)
		event.Organization = org.ID
		return cmp.Or(err, t.DeleteTokens(r.ctx, team.ForSetup, ""))
	})
	if err != nil {
		return session{}, err
	}
	return r.startSession(user, in.Next)
}

func (r *request) maySetUp(t *teamdb.Store, token string) error {
	ready, err := t.HasOperator(r.ctx)
	if err == nil && ready {
		return linkError(db.ErrNotFound)
	}
	_, tokenErr := t.Token(r.ctx, team.ForSetup, token)
	return cmp.Or(err, linkError(tokenErr))
}

func setupForm(r *request) (screens.SignInOptions, error) {
	return screens.SignInOptions{Token: r.FormValue("token")}, r.maySetUp(r.teams, r.FormValue("token"))
}

func setUp(r *request, in newAccount) (session, error) {
	return r.createAccount(in, true, func(t *teamdb.Store) error { return r.maySetUp(t, in.Token) })
}

func (r *request) maySignUp(t *teamdb.Store) error {
	ready, err := t.HasOperator(r.ctx)
	if err == nil && (!ready || !r.OpenSignUp) {
		return echo.NewHTTPError(http.StatusForbidden, "Accounts here are by invitation. Ask an admin of your organization for one.")
	}
	return err
}

func signUpForm(r *request) (screens.SignInOptions, error) {
	d, err := signInOptions(r)
	return d, cmp.Or(err, r.maySignUp(r.teams))
}

func signUp(r *request, in newAccount) (session, error) {
	return r.createAccount(in, false, r.maySignUp)
}

func joinForm(r *request) (screens.Invitation, error) {
	invitation, err := r.teams.Token(r.ctx, team.ForInvitation, r.FormValue("token"))
	if err != nil {
		return screens.Invitation{}, linkError(err)
	}
	d, optionsErr := signInOptions(r)
	org, orgErr := r.teams.Organization(r.ctx, invitation.Organization)
	_, userErr := r.teams.UserByEmail(r.ctx, invitation.Name)
	return screens.Invitation{SignInOptions: d, Organization: org.Name, Email: invitation.Name, Role: invitation.Role, HasAccount: userErr == nil}, cmp.Or(optionsErr, orgErr)
}

// join accepts an invitation, for the account that is signed in or for a new one.
func join(r *request, in newAccount) (session, error) {
	invitation, err := r.teams.Token(r.ctx, team.ForInvitation, in.Token)
	if err != nil {
		return session{}, linkError(err)
	}
	user := r.user
	in.Email = invitation.Name
	if user.Email != in.Email {
		if user, err = in.user(); err != nil {
			return session{}, err
		}
	}
	if err := r.accept(in.Token, &user); err != nil {
		return session{}, err
	}
	// An invitation to one organization does not lift the bars of others.
	barred := slices.DeleteFunc(slices.Clone(r.token.Barred), func(id string) bool { return id == invitation.Organization || user.ID != r.user.ID })
	return r.startSession(user, startPage(invitation.Organization, invitation.Role), barred...)
}

// accept spends an invitation on a user, who is added if they have no id yet.
func (r *request) accept(secret string, user *team.User) error {
	event := &team.Event{Actor: user.Email, Action: "member.join"}
	return r.record(event, func(t *teamdb.Store) error {
		invitation, err := t.SpendToken(r.ctx, team.ForInvitation, secret)
		if err != nil {
			return linkError(err)
		} else if invitation.Name != user.Email {
			return echo.NewHTTPError(http.StatusForbidden, "This invitation is for another address.")
		}
		if user.ID == "" {
			if err := r.addUser(t, user); err != nil {
				return err
			}
		}
		event.Organization, event.Summary = invitation.Organization, "Joined as "+string(invitation.Role)+"."
		if err = t.AddMember(r.ctx, invitation.Organization, user.ID, invitation.Role); errors.Is(err, team.ErrTaken) {
			return conflict("You are a member already.")
		}
		return err
	})
}
