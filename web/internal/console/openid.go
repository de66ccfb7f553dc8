package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/labstack/echo/v4"
	"golang.org/x/oauth2"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

// OpenID is the operator's OpenID Connect provider. Without an Issuer there is none.
type OpenID struct {
	Issuer, ClientID, ClientSecret string
	SignUp                         bool     // anyone whom the provider signs in gets an account
	Scopes                         []string // asked for beside the standard ones

	Organizations  []string      // the ids of those that may go by the provider's groups
	GroupsClaim    string        // [DefaultGroupsClaim] if empty
	GroupsLifetime time.Duration // how long the groups of a sign-in count; a session's lifetime if zero
}

func (o OpenID) groupsClaim() string { return cmp.Or(o.GroupsClaim, DefaultGroupsClaim) }

func (o OpenID) groupsLifetime() time.Duration { return cmp.Or(o.GroupsLifetime, team.SessionLifetime) }

// scopes include the one that is named like the claim of groups, but only if the provider offers it, since some refuse any other.
func (o OpenID) scopes(p *oidc.Provider) []string {
	scopes := append([]string{oidc.ScopeOpenID, "email", "profile"}, o.Scopes...)
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if name := o.groupsClaim(); len(o.Organizations) > 0 && p.Claims(&offered) == nil && slices.Contains(offered.Scopes, name) && !slices.Contains(scopes, name) {
		scopes = append(scopes, name)
	}
	return scopes
}

// discovered holds the provider once it has answered, so that one that is down does not stop the site from starting.
type discovered = atomic.Pointer[oidc.Provider]

// An openIDFlow is a sign-in that waits for the browser to come back.
type openIDFlow struct{ Browser, Verifier, Nonce, Next, Invitation string }

func (r *request) provider() (context.Context, *oidc.Provider, *oauth2.Config, error) {
	if r.OpenID.Issuer == "" {
		return nil, nil, nil, echo.ErrNotFound
	}
	ctx, p := oidc.ClientContext(r.ctx, &http.Client{Timeout: 20 * time.Second}), r.discovered.Load()
	if p == nil {
		var err error
		if p, err = oidc.NewProvider(ctx, r.OpenID.Issuer); err != nil {
			return nil, nil, nil, echo.NewHTTPError(http.StatusBadGateway, "The sign-in provider cannot be reached.").SetInternal(err)
		}
		r.discovered.Store(p)
	}
	return ctx, p, &oauth2.Config{
		ClientID: r.OpenID.ClientID, ClientSecret: r.OpenID.ClientSecret, Endpoint: p.Endpoint(),
		RedirectURL: r.absolute(pagePrefix + "/sso/callback"), Scopes: r.OpenID.scopes(p),
	}, nil
}

// keepFlow stores what a redirect will need, under its state. takeFlow gives it back once, to the same user.
func (r *request) keepFlow(kind, state string, flow any) error {
	sealed, err := r.Hub.Vault.Seal(kind+" "+state, flow)
	if err != nil {
		return err
	}
	return r.teams.AddToken(r.ctx, &team.Token{Purpose: team.ForRedirect, User: r.user.ID, Data: sealed, Expires: r.now().Add(team.RedirectLifetime)}, state)
}

var errStaleFlow = echo.NewHTTPError(http.StatusBadRequest, "This sign-in has expired, or was started by someone else. Start it again.")

func (r *request) takeFlow(kind string, flow any) error {
	state := r.QueryParam("state")
	token, err := r.teams.SpendToken(r.ctx, team.ForRedirect, state)
	if errors.Is(err, db.ErrNotFound) || err == nil && (token.User != r.user.ID || r.Hub.Vault.Open(kind+" "+state, token.Data, flow) != nil) {
		return errStaleFlow
	}
	return err
}

func beginOpenID(r *request) error {
	_, _, config, err := r.provider()
	if err != nil {
		return err
	}
	state := rand.Text()
	flow := openIDFlow{formToken(r.cookie), oauth2.GenerateVerifier(), rand.Text(), r.QueryParam("next"), r.QueryParam("token")}
	if err := r.keepFlow("openid", state, flow); err != nil {
		return err
	}
	return r.Redirect(http.StatusSeeOther, config.AuthCodeURL(state, oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)))
}

func finishOpenID(r *request) error {
	var flow openIDFlow
	if err := r.takeFlow("openid", &flow); err != nil {
		return err
	} else if flow.Browser != formToken(r.cookie) {
		return errStaleFlow
	}
	claimed, groups, err := r.identity(flow)
	if err != nil {
		return err
	}
	user, err := r.userFor(claimed, groups, flow.Invitation)
	if err != nil {
		return err
	}
	if err := r.applyClaim(user, groups); err != nil {
		return err
	}
	if len(r.OpenID.Organizations) > 0 {
		r.sessionLifetime = min(team.SessionLifetime, r.OpenID.groupsLifetime())
	}
	if _, err := r.startSession(user, flow.Next); err != nil {
		return err
	}
	return r.Redirect(http.StatusSeeOther, r.next)
}

// identity returns whom the provider vouches for, as a user without an id and perhaps without an address, and their groups.
func (r *request) identity(flow openIDFlow) (u team.User, groups team.Claim, err error) {
	ctx, provider, config, err := r.provider()
	if err != nil {
		return u, groups, err
	}
	refused := echo.NewHTTPError(http.StatusForbidden, "The provider did not sign you in.")
	tokens, err := config.Exchange(ctx, r.QueryParam("code"), oauth2.VerifierOption(flow.Verifier))
	var id *oidc.IDToken
	if err == nil {
		raw, _ := tokens.Extra("id_token").(string)
		id, err = provider.Verifier(&oidc.Config{ClientID: config.ClientID}).Verify(ctx, raw)
	}
	var token, info claims
	if err == nil {
		err = id.Claims(&token)
	}
	if err != nil || id.Nonce != flow.Nonce || id.Subject == "" {
		r.log.Warn("an OpenID sign-in was refused", "error", err)
		return u, groups, refused
	}
	groups, listed := token.groups(r.OpenID.groupsClaim())
	if token.text("email") == "" || !listed && len(r.OpenID.Organizations) > 0 {
		if info, err = userInfo(ctx, provider, tokens, id.Subject); err != nil {
			r.log.Warn("the OpenID provider's UserInfo cannot be used", "error", err)
		}
	}
	if !listed {
		if groups, listed = info.groups(r.OpenID.groupsClaim()); !listed {
			groups.Complete = err == nil // providers leave the claim out for someone in no group
		}
	}
	groups.Expires = r.now().Add(r.OpenID.groupsLifetime())
	if u.Email = token.email(); token.text("email") == "" {
		u.Email = info.email()
	}
	name, _ := team.ParseName("", cmp.Or(token.text("name"), info.text("name")))
	u.Name, u.Subject = cmp.Or(name, u.Email), id.Issuer+" "+id.Subject
	return u, groups, nil
}

// userFor finds, links or makes the account of an identity. An equal address is never enough to get
// into an account, since nobody checked the address when that account was made.
func (r *request) userFor(claimed team.User, groups team.Claim, invitation string) (team.User, error) {
	user, err := r.teams.UserBySubject(r.ctx, claimed.Subject)
	if !errors.Is(err, db.ErrNotFound) {
		if err == nil && invitation != "" {
			err = r.accept(invitation, &user)
		}
		return user, err
	}
	if claimed.Email == "" {
		return user, echo.NewHTTPError(http.StatusForbidden, "The provider gave no verified email address for you.")
	}
	event := &team.Event{Actor: claimed.Email, Action: "account.openid", Summary: "Linked their account to the sign-in provider."}
	if r.user.Email == claimed.Email {
		return r.user, r.record(event, func(t *teamdb.Store) error { return t.SetSubject(r.ctx, r.user.ID, claimed.Subject) })
	}
	ready, readyErr := r.teams.HasOperator(r.ctx)
	welcome, err := r.welcome(claimed, groups)
	err = cmp.Or(readyErr, err)
	switch _, lookup := r.teams.UserByEmail(r.ctx, claimed.Email); {
	case err != nil:
	case lookup == nil:
		err = conflict("There is an account with this address. Sign in to it with its password, and link it on its account page.")
	case invitation != "":
		err = r.accept(invitation, &claimed)
	case ready && (welcome || r.OpenID.SignUp || r.OpenSignUp):
		err = r.record(event, func(t *teamdb.Store) error { return r.addUser(t, &claimed) })
	default:
		err = echo.NewHTTPError(http.StatusForbidden, "You have no account here. Ask an admin of your organization for an invitation.")
	}
	return claimed, err
}
