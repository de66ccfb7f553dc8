package authserver

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// unreserved is the alphabet of PKCE.
var unreserved = regexp.MustCompile(`^[\w.~-]+$`)

// ServeTokens answers a POST to [TokenPath] or [RevokePath]. The caller limits the rate.
func (s *Server) ServeTokens(w http.ResponseWriter, r *http.Request, issuer string) {
	r = r.WithContext(op.ContextWithIssuer(r.Context(), issuer))
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	if r.URL.RawQuery != "" || r.ParseForm() != nil || repeats(r.PostForm) {
		op.WriteError(w, r, oidc.ErrInvalidRequest().WithDescription("Send each parameter once, in a form of at most %d KiB, and none in the URL.", maxBody>>10), nil)
		return
	}
	s.tokens().ServeHTTP(w, r)
}

// endpoints are the parts of the token and revocation endpoints that the library leaves to its user.
type endpoints struct {
	op.UnimplementedServer
	*Server
}

func (s *Server) tokenHandler() http.Handler {
	paths := op.Endpoints{Token: op.NewEndpoint(TokenPath), Revocation: op.NewEndpoint(RevokePath)}
	return op.RegisterServer(endpoints{Server: s}, paths, op.WithServerCORSOptions(nil))
}

// VerifyClient fetches no metadata document. Such a client has no secret, and each code and token names its client.
func (e endpoints) VerifyClient(ctx context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	if DocumentHost(r.Data.ClientID) != "" {
		return libraryClient{team.Client{ID: r.Data.ClientID}}, nil
	}
	client, err := e.Teams.Client(ctx, r.Data.ClientID)
	switch {
	case errors.Is(err, db.ErrNotFound), err == nil && client.Secret != "" && subtle.ConstantTimeCompare([]byte(client.Secret), []byte(vault.Hash(r.Data.ClientSecret))) != 1:
		return nil, op.NewStatusError(oidc.ErrInvalidClient().WithDescription("The client is not registered, or its secret is wrong."), http.StatusUnauthorized)
	case err != nil:
		return nil, failure(err)
	}
	return libraryClient{client}, nil
}

func (e endpoints) CodeExchange(ctx context.Context, r *op.ClientRequest[oidc.AccessTokenRequest]) (*op.Response, error) {
	c, err := e.Teams.ConnectionByCode(ctx, r.Data.Code)
	if err := checkHolder(r.Client, c, err); err != nil {
		return nil, err
	}
	if r.Data.RedirectURI != c.RedirectURI {
		return nil, oidc.ErrInvalidGrant().WithDescription("The redirect_uri is not the one that the code was sent to.")
	}
	// This comes before the check for a second use, so that someone who has only seen the code cannot end the connection.
	if err := op.AuthorizeCodeChallenge(r.Data.CodeVerifier, &oidc.CodeChallenge{Challenge: c.Challenge, Method: oidc.CodeChallengeMethodS256}); err != nil {
		return nil, err
	} else if v := r.Data.CodeVerifier; len(v) < 43 || len(v) > 128 || !unreserved.MatchString(v) {
		return nil, oidc.ErrInvalidGrant().WithDescription("The code_verifier must have 43 to 128 letters, digits or -._~ signs.")
	}
	return e.issue(ctx, c, r.Form, "")
}

func (e endpoints) RefreshToken(ctx context.Context, r *op.ClientRequest[oidc.RefreshTokenRequest]) (*op.Response, error) {
	c, err := e.Teams.ConnectionByRefreshToken(ctx, r.Data.RefreshToken)
	if err := checkHolder(r.Client, c, err); err != nil {
		return nil, err
	}
	return e.issue(ctx, c, r.Form, r.Data.RefreshToken)
}

// checkHolder takes the result of looking up a code or a token, and refuses one that is not the client's.
func checkHolder(client op.Client, c team.Connection, err error) error {
	if errors.Is(err, db.ErrNotFound) || err == nil && c.Client != client.GetID() {
		return oidc.ErrInvalidGrant().WithDescription("This has expired, was revoked, or was never issued to this client. Sign in again.")
	} else if err != nil {
		return failure(err)
	}
	return nil
}

// issue spends a refresh token, or the connection's code if there is none. A second use means that two parties
// have it. Nothing tells which is the thief, so the connection ends.
func (e endpoints) issue(ctx context.Context, c team.Connection, form url.Values, refreshToken string) (*op.Response, error) {
	if asked := form.Get("resource"); asked != "" {
		if resource, ok := parseResource(op.IssuerFromContext(ctx), asked); !ok || resource != c.Resource {
			return nil, oidc.ErrInvalidTarget().WithDescription("The resource is not the one that the person agreed to.")
		}
	}
	if ok, err := e.Admits(ctx, c); err != nil {
		return nil, failure(err)
	} else if !ok {
		return nil, oidc.ErrInvalidGrant().WithDescription("The person has to sign in again.")
	}
	tokens, err := e.Teams.RenewConnection(ctx, c, refreshToken)
	if errors.Is(err, teamdb.ErrSpent) {
		if err = e.end(ctx, c, "client.reuse", "Disconnected the client %s, because its code or a refresh token was used twice."); err == nil {
			return nil, oidc.ErrInvalidGrant().WithDescription("This has been used before, so the connection has ended. Sign in again.")
		}
	}
	if err != nil {
		return nil, failure(err)
	}
	return op.NewResponse(oidc.AccessTokenResponse{
		AccessToken: tokens.Access, TokenType: oidc.BearerToken, RefreshToken: tokens.Refresh, ExpiresIn: uint64(max(tokens.Lifetime.Seconds(), 1)),
	}), nil
}

// Revocation ends the whole connection, whichever of its tokens is given. As RFC 7009 asks, an unknown token is no error.
func (e endpoints) Revocation(ctx context.Context, r *op.ClientRequest[oidc.RevocationRequest]) (*op.Response, error) {
	var c team.Connection
	var err error
	if team.ForAccess.Marks(r.Data.Token) {
		c, _, err = e.Teams.ConnectionByAccessToken(ctx, r.Data.Token)
	} else {
		c, err = e.Teams.ConnectionByRefreshToken(ctx, r.Data.Token)
	}
	if errors.Is(err, db.ErrNotFound) {
		return op.NewResponse(struct{}{}), nil
	} else if err := checkHolder(r.Client, c, err); err != nil {
		return nil, err
	} else if err := e.end(ctx, c, "client.revoke", "The client %s signed out."); err != nil {
		return nil, failure(err)
	}
	return op.NewResponse(struct{}{}), nil
}

// end ends a connection, unless it has ended already. The client cannot stop that by hanging up.
func (s *Server) end(ctx context.Context, c team.Connection, action, summary string) error {
	ctx = context.WithoutCancel(ctx)
	event := &team.Event{Organization: c.Organization, Action: action, Summary: fmt.Sprintf(summary, c.ClientName)}
	err := s.Teams.Change(ctx, event, func(t *teamdb.Store) error {
		user, err := t.User(ctx, c.User)
		if err != nil {
			return err
		}
		event.Actor = user.Email
		return t.EndConnection(ctx, c.ID)
	})
	if errors.Is(err, db.ErrNotFound) {
		return nil
	}
	return err
}
