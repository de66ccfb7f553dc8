// Package oauth signs Toolward in to an upstream MCP server, and keeps it signed in.
//
// [Begin] finds the authorization server, registers a client and gives a link for
// the user to open. [Login.Finish] turns the redirect into [Credentials], which a
// [Transport] sends and refreshes. The HTTP client that each is given fetches
// addresses chosen by the upstream, so it should be a guarded one.
package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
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
	resource, issuer, err := discover(ctx, client, server)
	if err != nil {
		return Login{}, err
	}
	scopes := r.Scopes
	if len(scopes) == 0 {
		scopes = resource.ScopesSupported
		// Some issuers give a refresh token only for this scope.
		if len(scopes) > 0 && slices.Contains(issuer.ScopesSupported, "offline_access") && !slices.Contains(scopes, "offline_access") {
			scopes = append(scopes, "offline_access")
		}
	}
	l := Login{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), RedirectURL: r.RedirectURL, NamesIssuer: issuer.AuthorizationResponseIssParameterSupported}
	l.Pending = Credentials{Resource: resource.Resource, Issuer: issuer.Issuer, TokenURL: issuer.TokenEndpoint}
	if l.Pending.Client, err = register(ctx, client, issuer, r); err != nil {
		return Login{}, err
	}
	config := l.Pending.config()
	config.Endpoint.AuthURL, config.RedirectURL, config.Scopes = issuer.AuthorizationEndpoint, r.RedirectURL, scopes
	l.URL = config.AuthCodeURL(l.State, oauth2.S256ChallengeOption(l.Verifier), oauth2.SetAuthURLParam("resource", resource.Resource))
	return l, nil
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

// register returns the client that was given, or registers one (RFC 7591).
func register(ctx context.Context, client *http.Client, issuer issuerMetadata, r Request) (Client, error) {
	method := "client_secret_basic" // the standard's default
	if !slices.Contains(issuer.TokenEndpointAuthMethodsSupported, method) && slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "client_secret_post") {
		method = "client_secret_post"
	}
	if r.ClientID != "" {
		return Client{ID: r.ClientID, Secret: r.ClientSecret, AuthMethod: method}, nil
	}
	if issuer.RegistrationEndpoint == "" {
		return Client{}, fmt.Errorf("the authorization server does not register clients by itself; "+
			"register one there with the redirect URL %s, and give its client ID", r.RedirectURL)
	}
	if len(issuer.TokenEndpointAuthMethodsSupported) == 0 || slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "none") {
		method = "none"
	}
	registered, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Toolward", RedirectURIs: []string{r.RedirectURL}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}, client)
	if err != nil {
		return Client{}, fmt.Errorf("register with the authorization server: %w", registrationError(err))
	}
	return Client{ID: registered.ClientID, Secret: registered.ClientSecret, AuthMethod: cmp.Or(registered.TokenEndpointAuthMethod, method)}, nil
}

// registrationError makes an error of oauthex fit to show. After a colon it may quote a whole reply, with a secret.
func registrationError(err error) error {
	if refusal, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
		return errors.New(describe("status 400", refusal.ErrorCode, refusal.ErrorDescription))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	summary, _, _ := strings.Cut(err.Error(), ":")
	return errors.New(describe(summary))
}
