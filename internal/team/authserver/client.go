package authserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	httphelper "github.com/zitadel/oidc/v3/pkg/http"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/vault"
)

const (
	maxRedirectURIs = 20
	maxName         = 100
)

// clientMetadata is what is read of a registration or of a metadata document, as in RFC 7591.
type clientMetadata struct {
	ID            string              `json:"client_id"`
	Secret        string              `json:"client_secret,omitempty"`
	Name          string              `json:"client_name"`
	RedirectURIs  []string            `json:"redirect_uris"`
	AuthMethod    oidc.AuthMethod     `json:"token_endpoint_auth_method"`
	AuthMethods   []oidc.AuthMethod   `json:"token_endpoint_auth_methods_supported,omitempty"`
	GrantTypes    []oidc.GrantType    `json:"grant_types"`
	ResponseTypes []oidc.ResponseType `json:"response_types"`
}

// readMetadata checks all but the redirect URIs themselves, and how the client authenticates.
func readMetadata(body io.Reader) (m clientMetadata, err error) {
	data, err := io.ReadAll(io.LimitReader(body, maxBody+1))
	switch {
	case err != nil:
		return m, errors.New("it could not be read")
	case len(data) > maxBody:
		return m, fmt.Errorf("it is larger than %d KiB", maxBody>>10)
	case json.Unmarshal(data, &m) != nil:
		return m, errors.New("it is not a JSON object of client metadata")
	case len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirectURIs:
		return m, fmt.Errorf("it must have 1 to %d redirect_uris", maxRedirectURIs)
	case len(m.GrantTypes) > 0 && !slices.Contains(m.GrantTypes, oidc.GrantTypeCode):
		return m, errors.New("its grant_types must include authorization_code")
	case len(m.ResponseTypes) > 0 && !slices.Contains(m.ResponseTypes, oidc.ResponseTypeCode):
		return m, errors.New("its response_types must include code")
	}
	m.Name = cmp.Or(plain.Clip(plain.Line(m.Name), maxName), "Unnamed client")
	return m, nil
}

// ServeRegistration registers a client. The caller limits the rate.
func (s *Server) ServeRegistration(w http.ResponseWriter, r *http.Request) {
	answer, err := s.register(r.Context(), r.Body)
	if err != nil {
		op.WriteError(w, r, err, nil)
		return
	}
	httphelper.MarshalJSONWithStatus(w, answer, http.StatusCreated)
}

type registration struct {
	clientMetadata
	SecretExpires *int `json:"client_secret_expires_at,omitempty"` // required with a secret; 0 is never
}

func (s *Server) register(ctx context.Context, body io.Reader) (answer registration, err error) {
	m, err := readMetadata(body)
	m.AuthMethod = cmp.Or(m.AuthMethod, oidc.AuthMethodBasic)
	if err == nil && !slices.Contains(authMethods, m.AuthMethod) {
		err = errors.New("its token_endpoint_auth_method must be none, client_secret_basic or client_secret_post")
	}
	if err != nil {
		return answer, &oidc.Error{ErrorType: "invalid_client_metadata", Description: "The registration was refused: " + err.Error() + "."}
	}
	for i, uri := range m.RedirectURIs {
		if _, err := parseRedirect(uri); err != nil {
			return answer, &oidc.Error{ErrorType: "invalid_redirect_uri", Description: fmt.Sprintf("Redirect URI %d was refused: %s.", i+1, err)}
		}
	}
	answer.clientMetadata = clientMetadata{Name: m.Name, RedirectURIs: m.RedirectURIs, AuthMethod: m.AuthMethod, GrantTypes: grantTypes, ResponseTypes: responseTypes}
	client := team.Client{Name: m.Name, RedirectURIs: m.RedirectURIs}
	if m.AuthMethod != oidc.AuthMethodNone {
		answer.Secret, answer.SecretExpires = team.ForClient.NewSecret(), new(0)
		client.Secret = vault.Hash(answer.Secret)
	}
	if err := s.Teams.AddClient(ctx, &client); err != nil {
		return answer, failure(err)
	}
	answer.ID = client.ID
	return answer, nil
}

// DocumentHost returns the host that publishes a client's metadata document, or "" if its id is not the URL of one.
func DocumentHost(id string) string {
	u, err := parseURI(id)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || strings.Trim(u.Path, "/") == "" ||
		slices.ContainsFunc(strings.Split(u.Path, "/"), func(part string) bool { return part == "." || part == ".." }) {
		return ""
	}
	return u.Host
}

// findClient returns a [*team.InputError] for a client that cannot be identified.
func (s *Server) findClient(ctx context.Context, id string) (team.Client, error) {
	if host := DocumentHost(id); host != "" {
		client, err := s.fetchClient(ctx, id)
		if err != nil {
			return client, team.Invalid("", "The client's metadata document at %s cannot be used: %s.", host, err)
		}
		return client, nil
	}
	client, err := s.Teams.Client(ctx, id)
	if errors.Is(err, db.ErrNotFound) {
		err = team.Invalid("", "This client is not registered here, or its registration has expired. Clear the server's sign-in in the client, and connect again.")
	}
	return client, err
}

// fetchClient reads a metadata document. Its errors repeat nothing of the answer, which may be from a private network.
func (s *Server) fetchClient(ctx context.Context, id string) (team.Client, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return team.Client{}, errors.New("its address is not valid")
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.documents.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
		return team.Client{}, errors.New("it did not arrive in time")
	} else if err != nil {
		return team.Client{}, errors.New("it could not be fetched, or is at a private address that the operator has not allowed")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return team.Client{}, fmt.Errorf("the answer had the status %d", response.StatusCode)
	}
	m, err := readMetadata(response.Body)
	switch {
	case err != nil:
	case m.ID != id:
		err = errors.New("its client_id is not its own address")
	case m.Secret != "":
		err = errors.New("it holds a client_secret")
	case m.AuthMethod != "" && !slices.Contains(append(m.AuthMethods, m.AuthMethod), oidc.AuthMethodNone):
		err = errors.New("its token_endpoint_auth_method must be none")
	}
	return team.Client{ID: id, Name: m.Name, RedirectURIs: m.RedirectURIs}, err
}
