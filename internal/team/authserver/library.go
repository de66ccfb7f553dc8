package authserver

import (
	"time"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolward/toolward/internal/team"
)

// A libraryClient is a client as package op wants it. All are native to it, which admits loopback and apps' schemes beside https.
// The methods about ID tokens and scopes say that there are none.
type libraryClient struct{ team.Client }

func (c libraryClient) GetID() string                      { return c.ID }
func (c libraryClient) RedirectURIs() []string             { return c.Client.RedirectURIs }
func (libraryClient) ApplicationType() op.ApplicationType  { return op.ApplicationTypeNative }
func (libraryClient) ResponseTypes() []oidc.ResponseType   { return responseTypes }
func (libraryClient) GrantTypes() []oidc.GrantType         { return grantTypes }
func (libraryClient) AccessTokenType() op.AccessTokenType  { return op.AccessTokenTypeBearer }
func (libraryClient) LoginURL(string) string               { return AuthorizePath }
func (libraryClient) PostLogoutRedirectURIs() []string     { return nil }
func (libraryClient) IDTokenLifetime() time.Duration       { return 0 }
func (libraryClient) ClockSkew() time.Duration             { return 0 }
func (libraryClient) DevMode() bool                        { return false }
func (libraryClient) IsScopeAllowed(string) bool           { return false }
func (libraryClient) IDTokenUserinfoClaimsAssertion() bool { return false }

func (libraryClient) RestrictAdditionalIdTokenScopes() func([]string) []string     { return noScopes } //nolint:revive // the library's spelling
func (libraryClient) RestrictAdditionalAccessTokenScopes() func([]string) []string { return noScopes }

func noScopes([]string) []string { return nil }

func (c libraryClient) AuthMethod() oidc.AuthMethod {
	if c.Secret == "" {
		return oidc.AuthMethodNone
	}
	return oidc.AuthMethodBasic
}

// failure is an error of ours, which the library logs and does not tell the client.
func failure(err error) error {
	return oidc.ErrServerError().WithDescription("Something went wrong on our side. Try again.").WithParent(err)
}
