package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/toolward/toolward/internal/text/plain"
)

// ErrNameProvider is wrapped by the error for an authorization server that is used only if [Request.Issuer] names it.
var ErrNameProvider = errors.New("if you trust it, name it as the provider")

// issuerMetadata is what an authorization server says of itself (RFC 8414).
type issuerMetadata struct {
	oauthex.AuthServerMeta
	EntraCloud string `json:"cloud_instance_name"` // only Microsoft Entra sends it
}

// findIssuer reads the metadata at an issuer's address. One that the user has named may call itself otherwise.
func findIssuer(ctx context.Context, client *http.Client, issuer string, named bool) (issuerMetadata, error) {
	u, err := secureURL(issuer)
	if err != nil {
		return issuerMetadata{}, fmt.Errorf("the authorization server: %w", err)
	}
	root, path := rootOf(u), strings.TrimRight(u.EscapedPath(), "/")
	places := []string{
		root + "/.well-known/oauth-authorization-server" + path,
		root + "/.well-known/openid-configuration" + path,
		root + path + "/.well-known/openid-configuration",
	}
	return firstDocument(ctx, client, places, func(m issuerMetadata) error {
		if m.Issuer == "" {
			return errors.New("it names no issuer")
		} else if !named && strings.TrimRight(m.Issuer, "/") != strings.TrimRight(issuer, "/") {
			return fmt.Errorf("it is for the issuer %q, not %q; %w", plain.Clip(m.Issuer, 200), plain.Clip(issuer, 200), ErrNameProvider)
		}
		return nil
	})
}

// check takes the user's word that a provider which they named, and which is silent about PKCE, checks it.
func (m issuerMetadata) check(named bool) error {
	for i, endpoint := range []string{m.AuthorizationEndpoint, m.TokenEndpoint, m.RegistrationEndpoint} {
		if _, err := secureURL(endpoint); err != nil && (i < 2 || endpoint != "") {
			return fmt.Errorf("an endpoint of the authorization server: %w", err)
		}
	}
	switch methods := m.CodeChallengeMethodsSupported; {
	case len(methods) > 0 && !slices.Contains(methods, "S256"):
		return errors.New("the authorization server does not offer PKCE with S256, which MCP requires")
	case len(methods) == 0 && !named:
		return fmt.Errorf("the authorization server %q does not declare PKCE with S256, which MCP requires; %w", plain.Clip(m.Issuer, 200), ErrNameProvider)
	}
	return nil
}

// refusesResource reports whether the provider picks a token's audience from its scopes, and refuses a resource indicator.
func (m issuerMetadata) refusesResource() bool { return m.EntraCloud != "" }

// offlineOptions ask for a refresh token where no scope does. Google gives one only along with a fresh consent.
func (m issuerMetadata) offlineOptions() []oauth2.AuthCodeOption {
	if m.Issuer == "https://accounts.google.com" {
		return []oauth2.AuthCodeOption{oauth2.AccessTypeOffline, oauth2.ApprovalForce}
	}
	return nil
}
