// Package oauthtest is a strict authorization server on loopback, in front of an MCP server, for tests.
package oauthtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Where the MCP server's metadata can be found.
const (
	AtPointer = "/metadata.json" // named by the 401, and nowhere else
	AtPath    = "/.well-known/oauth-protected-resource" + mcpPath
	AtRoot    = "/.well-known/oauth-protected-resource"
	Nowhere   = "/unpublished" // the server is its own issuer, as in revision 2025-03-26

	mcpPath = "/v2/mcp"
)

// A Provider is a real one, as its makers or their users describe it.
type Provider string

// The providers.
const (
	Entra     Provider = "Entra"     // is silent about PKCE, has a template as its issuer, and refuses a resource indicator
	Cognito   Provider = "Cognito"   // is silent about PKCE
	Atlassian Provider = "Atlassian" // has an issuer that is not its address
	Google    Provider = "Google"    // gives a refresh token only for offline access and a fresh consent
)

// Options adjust a [Server].
type Options struct {
	Metadata string        // AtPointer if empty
	Lifetime time.Duration // of an access token, in whole seconds; an hour if zero
	Secret   bool          // clients get a secret, and must send it by Basic authentication
	Like     Provider      // whose departures from the standards it copies
	// Documents has it read client ID metadata documents, which must be on loopback.
	Documents bool
	// Edit may change the two metadata documents.
	Edit func(resource, issuer map[string]any)
}

// A Server serves an MCP handler to holders of its tokens. It demands registration,
// PKCE and the resource indicator, signs anyone in, and accepts each refresh token once.
type Server struct {
	Provider string // the address under which its metadata is found
	Origin   string // of both the MCP server and the authorization server
	URL      string // the MCP endpoint

	options Options
	issuer  string

	mu        sync.Mutex
	clients   map[string]client     // by id
	codes     map[string]url.Values // the query that each was issued for
	access    map[string]grant
	refresh   map[string]grant
	demanded  string // a scope that every request needs
	secrets   []string
	refreshes int
	down      bool
}

type client struct{ redirect, secret string }

// A grant is what a token stands for.
type grant struct {
	asked   url.Values // the query of the sign-in
	expires time.Time
}

// UserHeader tells the MCP handler who signed in, as [Server.ApproveAs] named them.
const UserHeader = "X-Signed-In-As"

// New starts a server that ends with the test.
func New(tb testing.TB, mcp http.Handler, o Options) *Server {
	mux := http.NewServeMux()
	listener := httptest.NewServer(mux)
	tb.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	o.Metadata, o.Lifetime = cmp.Or(o.Metadata, AtPointer), cmp.Or(o.Lifetime, time.Hour)
	s := &Server{
		Origin: listener.URL, URL: listener.URL + mcpPath, options: o, issuer: listener.URL + "/tenant",
		clients: map[string]client{}, codes: map[string]url.Values{}, access: map[string]grant{}, refresh: map[string]grant{},
	}
	if o.Metadata == Nowhere {
		s.issuer = s.Origin
	}
	s.Provider = s.issuer
	s.publish(mux)
	mux.Handle("POST /register", s.locked(s.register))
	mux.Handle("GET /authorize", s.locked(s.authorize))
	mux.Handle("POST /token", s.locked(s.token))
	mux.Handle(mcpPath, s.protect(mcp))
	return s
}

func (s *Server) publish(mux *http.ServeMux) {
	resource := map[string]any{"resource": s.URL, "authorization_servers": []string{s.issuer}, "scopes_supported": []string{"tools"}}
	issuer := map[string]any{
		"authorization_endpoint": s.Origin + "/authorize", "token_endpoint": s.Origin + "/token",
		"registration_endpoint": s.Origin + "/register", "code_challenge_methods_supported": []string{"S256"},
		"authorization_response_iss_parameter_supported": true,
	}
	issuer["client_id_metadata_document_supported"] = s.options.Documents
	switch s.options.Like {
	case Entra:
		s.issuer, issuer["cloud_instance_name"], resource["resource"] = s.Origin+"/{tenantid}/v2.0", "microsoftonline.com", "api://notes"
		fallthrough
	case Cognito:
		delete(issuer, "code_challenge_methods_supported")
	case Atlassian:
		s.issuer = "https://issuer.example"
	case Google:
		s.issuer = "https://accounts.google.com"
	}
	issuer["issuer"] = s.issuer
	if s.options.Edit != nil {
		s.options.Edit(resource, issuer)
	}
	issuerPath := "/.well-known/oauth-authorization-server" + strings.TrimPrefix(s.Provider, s.Origin)
	for path, document := range map[string]any{s.options.Metadata: resource, issuerPath: issuer} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, document) })
	}
}

func (s *Server) protect(mcp http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		g, demanded := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")], s.demanded
		s.mu.Unlock()
		if time.Now().Before(g.expires) {
			if demanded != "" && !slices.Contains(strings.Fields(g.asked.Get("scope")), demanded) {
				w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, demanded))
				w.WriteHeader(http.StatusForbidden)
				return
			}
			r.Header.Set(UserHeader, g.asked.Get("login_hint"))
			mcp.ServeHTTP(w, r)
			return
		}
		challenge := `Bearer error="invalid_token"`
		if s.options.Metadata == AtPointer {
			challenge += fmt.Sprintf(", resource_metadata=%q", s.Origin+AtPointer)
		}
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// Approve plays the user: it opens a sign-in link, and returns the address that the browser is sent back to.
func (s *Server) Approve(tb testing.TB, link string) *url.URL {
	tb.Helper()
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.Get(link)
	if err != nil {
		tb.Fatal(err)
	}
	defer resp.Body.Close()
	back, err := resp.Location()
	if err != nil {
		tb.Fatalf("the sign-in link was answered with %s", resp.Status)
	}
	return back
}

// ApproveAs is Approve for a user with a name.
func (s *Server) ApproveAs(tb testing.TB, link, user string) *url.URL {
	tb.Helper()
	return s.Approve(tb, link+"&login_hint="+url.QueryEscape(user))
}

// Demand refuses, from now on, every token that lacks a scope.
func (s *Server) Demand(scope string) { s.change(func() { s.demanded = scope }) }

// Expire ends every access token now.
func (s *Server) Expire() { s.change(func() { clear(s.access) }) }

// Revoke ends every token, so that only a new sign-in helps.
func (s *Server) Revoke() { s.change(func() { clear(s.access); clear(s.refresh) }) }

// SetDown makes the token endpoint answer 503, or work again.
func (s *Server) SetDown(down bool) { s.change(func() { s.down = down }) }

// Refreshes counts the requests to refresh, granted or not.
func (s *Server) Refreshes() (n int) {
	s.change(func() { n = s.refreshes })
	return n
}

// Secrets returns every token and client secret so far, none of which belongs in a log or a page.
func (s *Server) Secrets() (all []string) {
	s.change(func() { all = append(all, s.secrets...) })
	return all
}

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) locked(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.change(func() { h(w, r) }) }
}

func (s *Server) newSecret() string {
	s.secrets = append(s.secrets, rand.Text())
	return s.secrets[len(s.secrets)-1]
}

func reply(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document) // the client will notice
}
