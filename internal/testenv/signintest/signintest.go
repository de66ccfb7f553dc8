// Package signintest signs people in to a site over HTTP, as an MCP client and its user would.
package signintest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"testing"

	"golang.org/x/oauth2"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
)

// Session signs in to the console at site with a password, and returns the session's token.
func Session(t testing.TB, site, email, password string) string {
	t.Helper()
	return post(t, site+"/api/console/sign-in", "", map[string]string{"email": email, "password": password}).Token
}

// AccessToken registers a client, has the owner of a console session allow it, and returns its access token for a resource.
// The organization may be empty for a member of only one.
func AccessToken(t testing.TB, site, session string, resource team.Resource, organization string) string {
	t.Helper()
	const callback = "http://127.0.0.1/callback" // never visited
	registered := post(t, site+authserver.RegisterPath, "", map[string]any{"client_name": "Test client", "redirect_uris": []string{callback}, "token_endpoint_auth_method": "none"})
	config := oauth2.Config{ClientID: registered.ClientID, RedirectURL: callback, Endpoint: oauth2.Endpoint{TokenURL: site + authserver.TokenPath, AuthStyle: oauth2.AuthStyleInParams}}
	verifier, audience := oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", issuer(t, site)+string(resource))
	query := config.AuthCodeURL("", oauth2.S256ChallengeOption(verifier), audience)[1:]
	back, err := url.Parse(post(t, site+"/api"+authserver.AuthorizePath, session, map[string]string{"request": query, "decision": "allow", "organization": organization}).Redirect)
	must(t, err)
	token, err := config.Exchange(t.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier), audience)
	must(t, err)
	return token.AccessToken
}

type answer struct {
	Token, Redirect, Issuer string
	ClientID                string `json:"client_id"`
}

// issuer differs from site if that is one replica behind a public address.
func issuer(t testing.TB, site string) string {
	t.Helper()
	return send(t, http.MethodGet, site+authserver.MetadataPath, "", nil).Issuer
}

func post(t testing.TB, address, token string, fields any) answer {
	t.Helper()
	body, err := json.Marshal(fields)
	must(t, err)
	return send(t, http.MethodPost, address, token, body)
}

func send(t testing.TB, method, address, token string, body []byte) (a answer) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, bytes.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s: %s (%v)", method, address, response.Status, body, err)
	}
	must(t, json.Unmarshal(body, &a))
	return a
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
