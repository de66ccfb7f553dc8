package authserver

import (
	"context"
	"net/url"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
)

// maxQuery leaves room for the request to be carried, encoded once more, through a sign-in.
const maxQuery = 8 << 10

// challengeLength is that of a SHA-256 hash in base64.
const challengeLength = 43

// A Request is a client's request for a person's consent. Its client is known, and has registered its redirect URI.
type Request struct {
	Client      team.Client
	RedirectURI string
	Resource    team.Resource
	// Problem, if not nil, is why the request cannot be granted. The client may be told, by [Request.Refusal].
	Problem *oidc.Error

	issuer, state, challenge string
}

// Read checks the query of an authorization request. If there is nowhere safe to send an answer, the error is a [*team.InputError].
// It may fetch the client's metadata document, so call it only for someone who has signed in.
func (s *Server) Read(ctx context.Context, issuer, rawQuery string) (*Request, error) {
	query, err := url.ParseQuery(rawQuery)
	switch {
	case len(rawQuery) > maxQuery:
		return nil, team.Invalid("", "The client's request is larger than %d KiB.", maxQuery>>10)
	case err != nil || repeats(query):
		return nil, team.Invalid("", "The client's request cannot be read, or gives a parameter twice.")
	case query.Get("client_id") == "":
		return nil, team.Invalid("", "This request names no client. Start from your MCP client.")
	}
	r := &Request{RedirectURI: query.Get("redirect_uri"), issuer: issuer, state: query.Get("state"), challenge: query.Get("code_challenge")}
	if r.Client, err = s.findClient(ctx, query.Get("client_id")); err != nil {
		return nil, err
	}
	if err := checkRedirect(r.Client, r.RedirectURI); err != nil {
		return nil, team.Invalid("", "The client's redirect_uri was refused: %s.", err)
	}
	var known bool
	switch r.Resource, known = parseResource(issuer, query.Get("resource")); {
	case query.Get("response_type") != string(oidc.ResponseTypeCode):
		r.Problem = &oidc.Error{ErrorType: "unsupported_response_type", Description: "The response_type must be code."}
	case query.Get("response_mode") != "" && query.Get("response_mode") != string(oidc.ResponseModeQuery):
		r.Problem = oidc.ErrInvalidRequest().WithDescription("The response_mode must be query.")
	case query.Get("code_challenge_method") != string(oidc.CodeChallengeMethodS256) || len(r.challenge) != challengeLength || !unreserved.MatchString(r.challenge):
		r.Problem = oidc.ErrInvalidRequest().WithDescription("PKCE is required: send a code_challenge with the method S256.")
	case !known:
		r.Problem = oidc.ErrInvalidTarget().WithDescription("The resource must be an address of this gateway, such as %s%s.", issuer, team.AllServers)
	}
	return r, nil
}

func repeats(parameters url.Values) bool {
	for _, values := range parameters {
		if len(values) > 1 {
			return true
		}
	}
	return false
}

// parseResource reads the parameter of RFC 8707. Clients of the revision 2025-03-26 send none.
func parseResource(issuer, text string) (team.Resource, bool) {
	if text == "" {
		return team.AllServers, true
	}
	u, err := parseURI(text)
	site, siteErr := url.Parse(issuer)
	if err != nil || siteErr != nil || netguard.Origin(u) != netguard.Origin(site) {
		return "", false
	}
	return resourceAt(u.Path)
}

// Connection returns what is to be stored if a user agrees for an organization.
func (r *Request) Connection(user, organization string) team.Connection {
	return team.Connection{
		User: user, Organization: organization, Client: r.Client.ID, ClientName: r.Client.Name,
		RedirectURI: r.RedirectURI, Resource: r.Resource, Challenge: r.challenge,
	}
}

// A response always names its issuer, as in RFC 9207, so that a client cannot take it for another server's.
type response struct {
	Code        string `schema:"code,omitempty"`
	Error       string `schema:"error,omitempty"`
	Description string `schema:"error_description,omitempty"`
	State       string `schema:"state,omitempty"`
	Issuer      string `schema:"iss"`
}

// Approval returns the address that hands the client its code.
func (r *Request) Approval(code string) (string, error) { return r.answer(response{Code: code}) }

// Refusal returns the address that tells the client of the request's problem, or else that the person declined.
func (r *Request) Refusal() (string, error) {
	problem := r.Problem
	if problem == nil {
		problem = oidc.ErrAccessDenied()
	}
	return r.answer(response{Error: string(problem.ErrorType), Description: problem.Description})
}

func (r *Request) answer(with response) (string, error) {
	with.State, with.Issuer = r.state, r.issuer
	return op.AuthResponseURL(r.RedirectURI, oidc.ResponseTypeCode, oidc.ResponseModeQuery, with, oidc.NewEncoder())
}
