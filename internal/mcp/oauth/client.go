package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolward/toolward/internal/netguard/addr"
)

// LoopbackRedirect is where [SignIn] has the browser sent, apart from the port, which a provider ignores (RFC 8252).
const LoopbackRedirect = "http://127.0.0.1/callback"

// A ClientDocument describes Toolward to authorization servers, which fetch it from the URL that is its id.
type ClientDocument struct {
	ID string `json:"client_id"`
	oauthex.ClientRegistrationMetadata
}

// NewClientDocument returns the document to publish at an address.
func NewClientDocument(address, redirectURL string) ClientDocument {
	return ClientDocument{address, describeClient(redirectURL, "none")}
}

func describeClient(redirectURL, method string) oauthex.ClientRegistrationMetadata {
	kind := "web"
	if onLoopback(redirectURL) {
		kind = "native"
	}
	return oauthex.ClientRegistrationMetadata{
		ClientName: "Toolward", RedirectURIs: []string{redirectURL}, TokenEndpointAuthMethod: method, ApplicationType: kind,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}
}

func onLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && addr.IsLoopback(u.Host)
}

// takesDocument reports whether the provider reads client ID metadata documents, and could fetch the one at an address.
func (m issuerMetadata) takesDocument(address string) bool {
	_, err := secureURL(address)
	return m.ClientIDMetadataDocumentSupported && err == nil && (!onLoopback(address) || onLoopback(m.TokenEndpoint))
}

// register returns the client that was given, else the one that a document describes, or else registers one (RFC 7591).
func register(ctx context.Context, client *http.Client, issuer issuerMetadata, r Request) (Client, error) {
	method := "client_secret_basic" // the standard's default
	if !slices.Contains(issuer.TokenEndpointAuthMethodsSupported, method) && slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "client_secret_post") {
		method = "client_secret_post"
	}
	if r.ClientID != "" {
		return Client{ID: r.ClientID, Secret: r.ClientSecret, AuthMethod: method}, nil
	}
	if issuer.takesDocument(r.ClientDocument) {
		return Client{ID: r.ClientDocument, AuthMethod: "none"}, nil
	}
	if issuer.RegistrationEndpoint == "" && issuer.ClientIDMetadataDocumentSupported {
		return Client{}, fmt.Errorf("the authorization server does not register clients by itself; give a client ID metadata "+
			"document that it can fetch over https, or the client ID of one that you register there with the redirect URL %s", r.RedirectURL)
	} else if issuer.RegistrationEndpoint == "" {
		return Client{}, fmt.Errorf("the authorization server does not register clients by itself; "+
			"register one there with the redirect URL %s, and give its client ID", r.RedirectURL)
	}
	if len(issuer.TokenEndpointAuthMethodsSupported) == 0 || slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "none") {
		method = "none"
	}
	registered, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, new(describeClient(r.RedirectURL, method)), client)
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
