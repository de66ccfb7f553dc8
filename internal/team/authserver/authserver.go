// Package authserver is the OAuth authorization server at which people let their MCP clients use the hosted gateway.
//
// Every token is an opaque secret, stored as a hash. Nothing is kept in memory between requests, so any replica
// can take any step of a sign-in. Who the person is, and whether they agree, is for the console to find out.
package authserver

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/zitadel/oidc/v3/pkg/oidc"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
)

// The paths of the endpoints.
const (
	MetadataPath         = "/.well-known/oauth-authorization-server"
	ResourceMetadataPath = "/.well-known/oauth-protected-resource" // and then the resource's own path
	AuthorizePath        = "/console/authorize"
	RegisterPath         = "/oauth/register"
	TokenPath            = "/oauth/token"
	RevokePath           = "/oauth/revoke"
)

const (
	maxBody      = 16 << 10 // of a request, or of a client's metadata document
	fetchTimeout = 5 * time.Second
)

var (
	grantTypes    = []oidc.GrantType{oidc.GrantTypeCode, oidc.GrantTypeRefreshToken}
	responseTypes = []oidc.ResponseType{oidc.ResponseTypeCode}
	authMethods   = []oidc.AuthMethod{oidc.AuthMethodNone, oidc.AuthMethodBasic, oidc.AuthMethodPost}
)

// Options say what a Server works with.
type Options struct {
	Teams *teamdb.Store
	// Transport fetches clients' metadata documents. Their addresses are anyone's choice, so it must be guarded.
	Transport http.RoundTripper
	// Admits reports whether a connection's person may still use it. No tokens are issued otherwise.
	Admits func(context.Context, team.Connection) (bool, error)
}

// A Server is safe for concurrent use. Its issuer is the site's origin, which callers pass in, since it may differ by request.
type Server struct {
	Options
	documents *http.Client
	tokens    func() http.Handler
}

// New returns a server.
func New(o Options) *Server {
	s := &Server{Options: o, documents: &http.Client{
		Transport: o.Transport, Timeout: fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.tokens = sync.OnceValue(s.tokenHandler)
	return s
}

// Metadata describes an authorization server, as in RFC 8414. The SDK's type would send an empty jwks_uri, which is no URL.
type Metadata struct {
	Issuer                string                     `json:"issuer"`
	AuthorizationEndpoint string                     `json:"authorization_endpoint"`
	TokenEndpoint         string                     `json:"token_endpoint"`
	RegistrationEndpoint  string                     `json:"registration_endpoint"`
	RevocationEndpoint    string                     `json:"revocation_endpoint"`
	ResponseTypes         []oidc.ResponseType        `json:"response_types_supported"`
	ResponseModes         []oidc.ResponseMode        `json:"response_modes_supported"`
	GrantTypes            []oidc.GrantType           `json:"grant_types_supported"`
	TokenAuthMethods      []oidc.AuthMethod          `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []oidc.AuthMethod          `json:"revocation_endpoint_auth_methods_supported"`
	ChallengeMethods      []oidc.CodeChallengeMethod `json:"code_challenge_methods_supported"`
	ClientDocuments       bool                       `json:"client_id_metadata_document_supported"`
	IssuerInResponses     bool                       `json:"authorization_response_iss_parameter_supported"`
}

// Describe returns the server's metadata.
func Describe(issuer string) Metadata {
	return Metadata{
		Issuer: issuer, AuthorizationEndpoint: issuer + AuthorizePath, TokenEndpoint: issuer + TokenPath,
		RegistrationEndpoint: issuer + RegisterPath, RevocationEndpoint: issuer + RevokePath,
		ResponseTypes: responseTypes, ResponseModes: []oidc.ResponseMode{oidc.ResponseModeQuery}, GrantTypes: grantTypes,
		TokenAuthMethods: authMethods, RevocationAuthMethods: authMethods, ChallengeMethods: []oidc.CodeChallengeMethod{oidc.CodeChallengeMethodS256},
		ClientDocuments: true, IssuerInResponses: true,
	}
}

// DescribeResource returns the metadata of the resource at a path, as in RFC 9728. Strangers cannot tell from it which servers exist.
func DescribeResource(issuer, path string) (_ oauthex.ProtectedResourceMetadata, ok bool) {
	_, ok = resourceAt(path)
	return oauthex.ProtectedResourceMetadata{
		Resource: issuer + path, AuthorizationServers: []string{issuer}, BearerMethodsSupported: []string{"header"}, ResourceName: "Toolward",
	}, ok
}

// resourceAt takes the site as a whole for its one endpoint.
func resourceAt(path string) (team.Resource, bool) {
	if path == "" || path == "/" {
		return team.AllServers, true
	}
	return team.ParseResource(path)
}
