// Package oauth signs Toolward in to an upstream MCP server, and keeps it signed in.
//
// [Begin] finds the authorization server, registers a client and gives a link for
// the user to open. [Login.Finish] turns the redirect into [Credentials], which a
// [Transport] sends and refreshes. The HTTP client that each is given fetches
// addresses chosen by the upstream, so it should be a guarded one.
package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

// stepTimeout bounds each step: beginning, finishing, refreshing.
const stepTimeout = 30 * time.Second

// A Request says where to sign in.
type Request struct {
	Server      string   // the MCP server's URL
	RedirectURL string   // where the browser is sent afterwards
	Scopes      []string // default: those that the server asks for
	// A client that was registered by hand, for an authorization server that has no dynamic registration.
	ClientID, ClientSecret string
	// ClientDocument is the URL of a [ClientDocument], for an authorization server that reads those.
	ClientDocument string
	// Issuer names the authorization server, in place of the one that the MCP server names. The user vouches for it,
	// so it need not declare PKCE, or have its address as its name.
	Issuer string
	// OmitResource leaves the resource indicator out, for a named authorization server that refuses it.
	OmitResource bool
	// Earlier is the login that this one replaces, if any. The scopes that the server has demanded of it are asked for too.
	Earlier Credentials
}

// A Login is a sign-in that waits for the user. It marshals to JSON, and holds secrets.
type Login struct {
	URL   string `json:"url"`   // for the user to open
	State string `json:"state"` // comes back as the redirect's "state", by which to find this login

	Pending     Credentials `json:"pending"`
	Verifier    string      `json:"verifier"`
	RedirectURL string      `json:"redirect_url"`
	NamesIssuer bool        `json:"names_issuer"` // the redirect must carry "iss"
}

// Begin starts a sign-in.
func Begin(ctx context.Context, client *http.Client, r Request) (Login, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	server, err := secureURL(r.Server)
	if err != nil {
		return Login{}, err
	}
	if r.OmitResource && r.Issuer == "" {
		return Login{}, errors.New("the resource can be left out only for a provider that you name")
	}
	resource, issuer, err := discover(ctx, client, server, r)
	if err != nil {
		return Login{}, err
	}
	l := Login{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), RedirectURL: r.RedirectURL, NamesIssuer: issuer.AuthorizationResponseIssParameterSupported}
	l.Pending = Credentials{
		Resource: resource.Resource, OmitResource: r.omitsResource(issuer), Issuer: issuer.Issuer, TokenURL: issuer.TokenEndpoint,
		Scopes: r.scopes(resource, issuer), Demanded: r.Earlier.Demanded,
	}
	if l.Pending.Client, err = register(ctx, client, issuer, r); err != nil {
		return Login{}, err
	}
	config := l.Pending.config()
	config.Endpoint.AuthURL, config.RedirectURL, config.Scopes = issuer.AuthorizationEndpoint, r.RedirectURL, l.Pending.Scopes
	options := append(issuer.offlineOptions(), oauth2.S256ChallengeOption(l.Verifier))
	if !l.Pending.OmitResource {
		options = append(options, oauth2.SetAuthURLParam("resource", resource.Resource))
	}
	l.URL = config.AuthCodeURL(l.State, options...)
	return l, nil
}

func (r Request) omitsResource(issuer issuerMetadata) bool {
	return r.Issuer != "" && (r.OmitResource || issuer.refusesResource())
}

// Answers reports whether the query of a redirect belongs to this login.
func (l Login) Answers(query url.Values) bool {
	return l.State != "" && subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(l.State)) == 1
}

// Finish checks the query of the redirect, and exchanges its code for tokens.
func (l Login) Finish(ctx context.Context, client *http.Client, query url.Values) (Credentials, error) {
	switch {
	case !l.Answers(query):
		return Credentials{}, errors.New("this answer belongs to another sign-in; start again")
	case (l.NamesIssuer || query.Has("iss")) && query.Get("iss") != l.Pending.Issuer:
		return Credentials{}, errors.New("the answer did not come from the authorization server that was asked")
	case query.Get("code") == "":
		return Credentials{}, errors.New(describe("the sign-in was refused", query.Get("error"), query.Get("error_description")))
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	config := l.Pending.config()
	config.RedirectURL = l.RedirectURL
	token, err := config.Exchange(l.Pending.using(ctx, client), query.Get("code"), oauth2.VerifierOption(l.Verifier))
	if err != nil {
		return Credentials{}, fmt.Errorf("exchange the code: %w", tokenError(err))
	}
	return l.Pending.with(token), nil
}
