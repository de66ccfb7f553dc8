package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

// A Client is Toolward's identity at one authorization server.
type Client struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret,omitempty"`
	AuthMethod string `json:"token_endpoint_auth_method,omitempty"`
}

// Credentials are tokens for one server, with all that is needed to refresh them.
// They marshal to JSON with their secrets, and print and log without.
type Credentials struct {
	Resource string `json:"resource"`
	Issuer   string `json:"issuer"`
	TokenURL string `json:"token_url"`
	Client   Client `json:"client"`

	OmitResource bool     `json:"omit_resource,omitempty"`   // the authorization server refuses a resource indicator
	Scopes       []string `json:"scopes,omitempty"`          // that the sign-in asked for
	Demanded     []string `json:"demanded_scopes,omitempty"` // for want of which the server has refused requests

	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`     // zero if it is not known
	RefreshAt    time.Time `json:"refresh_at,omitzero"` // a little before Expiry
}

// NeedsLogin reports whether only a new sign-in can give access, as after a refresh was refused.
func (c Credentials) NeedsLogin() bool { return c.RefreshToken == "" && !c.usableUntil(c.Expiry) }

func (c Credentials) usableUntil(end time.Time) bool {
	return c.AccessToken != "" && (end.IsZero() || time.Now().Before(end))
}

func (c Credentials) String() string { return "credentials for " + c.Resource }

// LogValue keeps the secrets out of structured logs.
func (c Credentials) LogValue() slog.Value { return slog.StringValue(c.String()) }

// config names the way to authenticate, since guessing it would send a single-use token twice.
func (c Credentials) config() *oauth2.Config {
	style := oauth2.AuthStyleInParams
	if c.Client.Secret != "" && c.Client.AuthMethod == "client_secret_basic" {
		style = oauth2.AuthStyleInHeader
	}
	return &oauth2.Config{ClientID: c.Client.ID, ClientSecret: c.Client.Secret, Endpoint: oauth2.Endpoint{TokenURL: c.TokenURL, AuthStyle: style}}
}

func (c Credentials) with(token *oauth2.Token) Credentials {
	c.AccessToken, c.RefreshToken, c.Expiry, c.RefreshAt = token.AccessToken, token.RefreshToken, token.Expiry, token.Expiry
	if !token.Expiry.IsZero() && token.RefreshToken != "" {
		c.RefreshAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, time.Minute))
	}
	return c
}

// refreshed returns new tokens, or none if the authorization server has ended the grant.
// An error means that it could not be asked, or gave no clear answer.
func (c Credentials) refreshed(ctx context.Context, client *http.Client) (Credentials, error) {
	token, err := c.config().TokenSource(c.using(ctx, client), &oauth2.Token{RefreshToken: c.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && endsGrant(refusal) {
		return c.with(new(oauth2.Token)), nil
	} else if err != nil {
		return c, fmt.Errorf("refresh the token: %w", tokenError(err))
	}
	return c.with(token), nil
}

func endsGrant(refusal *oauth2.RetrieveError) bool {
	switch refusal.ErrorCode {
	case "invalid_grant", "invalid_client", "unauthorized_client", "bad_refresh_token":
		return true
	case "temporarily_unavailable", "server_error":
		return false
	}
	return refusal.Response.StatusCode == http.StatusBadRequest || refusal.Response.StatusCode == http.StatusUnauthorized
}

// tokenError leaves out the body of a refusal, which may repeat a secret.
func tokenError(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return errors.New(describe(fmt.Sprint("status ", refusal.Response.StatusCode), refusal.ErrorCode))
	}
	return err
}

// using returns a context in which package oauth2 asks for tokens through client, and follows no redirect.
func (c Credentials) using(ctx context.Context, client *http.Client) context.Context {
	via := cmp.Or(client.Transport, http.DefaultTransport)
	if !c.OmitResource {
		via = withResource{c.Resource, via}
	}
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Transport:     via,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

// withResource adds the resource indicator (RFC 8707) to token requests; oauth2 has no option for it in a refresh.
type withResource struct {
	resource string
	next     http.RoundTripper
}

func (w withResource) RoundTrip(req *http.Request) (*http.Response, error) {
	form, err := io.ReadAll(req.Body)
	if err = errors.Join(err, req.Body.Close()); err != nil {
		return nil, err
	}
	form = append(form, "&resource="+url.QueryEscape(w.resource)...)
	req = req.Clone(req.Context())
	req.Body, req.ContentLength, req.GetBody = io.NopCloser(bytes.NewReader(form)), int64(len(form)), nil
	return w.next.RoundTrip(req)
}
