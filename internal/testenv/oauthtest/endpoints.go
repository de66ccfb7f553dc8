package oauthtest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

func refuse(w http.ResponseWriter, status int, code string) {
	reply(w, status, map[string]string{"error": code})
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var asked description
	if !asked.read(r.Body) {
		refuse(w, http.StatusBadRequest, "invalid_redirect_uri")
		return
	}
	id, c, method := rand.Text(), client{redirect: asked.Redirects[0]}, "none"
	if s.options.Secret {
		c.secret, method = s.newSecret(), "client_secret_basic"
	}
	s.clients[id] = c
	reply(w, http.StatusCreated, map[string]string{"client_id": id, "client_secret": c.secret, "token_endpoint_auth_method": method})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	s.readDocument(q.Get("client_id"), q.Get("redirect_uri"))
	c, known := s.clients[q.Get("client_id")]
	if !known || q.Get("redirect_uri") != c.redirect || q.Get("response_type") != "code" ||
		q.Get("code_challenge_method") != "S256" || q.Get("resource") != s.resource() {
		refuse(w, http.StatusBadRequest, "invalid_request")
		return
	}
	code := rand.Text()
	s.codes[code] = q
	http.Redirect(w, r, c.redirect+"?"+url.Values{"code": {code}, "state": {q.Get("state")}, "iss": {s.issuer}}.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		id = r.PostFormValue("client_id")
	}
	if r.PostFormValue("grant_type") == "refresh_token" {
		s.refreshes++
	}
	switch c, known := s.clients[id]; {
	case s.down:
		refuse(w, http.StatusServiceUnavailable, "temporarily_unavailable")
	case !known || secret != c.secret:
		refuse(w, http.StatusUnauthorized, "invalid_client")
	case r.PostFormValue("resource") != s.resource():
		refuse(w, http.StatusBadRequest, "invalid_target")
	default:
		s.issue(w, s.redeem(id, r.PostForm))
	}
}

func (s *Server) issue(w http.ResponseWriter, asked url.Values) {
	if asked == nil {
		refuse(w, http.StatusBadRequest, "invalid_grant")
		return
	}
	access, g := s.newSecret(), grant{asked, time.Now().Add(s.options.Lifetime)}
	s.access[access] = g
	tokens := map[string]any{"token_type": "Bearer", "access_token": access, "expires_in": int(s.options.Lifetime.Seconds())}
	if s.options.Like != Google || asked.Get("access_type") == "offline" && asked.Get("prompt") == "consent" {
		refresh := s.newSecret()
		s.refresh[refresh], tokens["refresh_token"] = g, refresh
	}
	reply(w, http.StatusOK, tokens)
}

// resource is the indicator that requests must carry.
func (s *Server) resource() string {
	if s.options.Like == Entra {
		return ""
	}
	return s.URL
}

// redeem uses up a code or a refresh token. It returns the query of its sign-in, or nil if it was no good.
func (s *Server) redeem(clientID string, form url.Values) url.Values {
	asked := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	if form.Get("grant_type") == "refresh_token" {
		asked = s.refresh[form.Get("refresh_token")].asked
		delete(s.refresh, form.Get("refresh_token"))
	} else if asked.Get("redirect_uri") != form.Get("redirect_uri") || asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
		return nil
	}
	if asked.Get("client_id") != clientID {
		return nil
	}
	return asked
}

// A description is what a client says of itself, in a registration or a document.
type description struct {
	ID        string   `json:"client_id"`
	Redirects []string `json:"redirect_uris"`
	Type      string   `json:"application_type"`
}

// read insists on a native client, as an OpenID provider does for a redirect to loopback.
func (d *description) read(body io.Reader) bool {
	return json.NewDecoder(body).Decode(d) == nil && len(d.Redirects) == 1 && (d.Type == "native") == strings.HasPrefix(d.Redirects[0], "http://127.0.0.1")
}

// readDocument makes known the client that a document describes, if that allows the redirect, whose port may differ.
func (s *Server) readDocument(address, redirect string) {
	if !s.options.Documents || !strings.HasPrefix(address, "http://127.0.0.1:") {
		return
	}
	resp, err := http.Get(address)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	var d description
	if d.read(resp.Body) && d.ID == address && (d.Redirects[0] == redirect || d.Redirects[0] == port.ReplaceAllString(redirect, "")) {
		s.clients[address] = client{redirect: redirect}
	}
}

var port = regexp.MustCompile(`:\d+`)
