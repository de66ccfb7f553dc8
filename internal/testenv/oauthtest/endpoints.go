package oauthtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

func refuse(w http.ResponseWriter, status int, code string) {
	reply(w, status, map[string]string{"error": code})
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || len(asked.Redirects) != 1 {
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
	c, known := s.clients[q.Get("client_id")]
	if !known || q.Get("redirect_uri") != c.redirect || q.Get("response_type") != "code" ||
		q.Get("code_challenge_method") != "S256" || q.Get("resource") != s.URL {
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
	case r.PostFormValue("resource") != s.URL:
		refuse(w, http.StatusBadRequest, "invalid_target")
	case !s.redeem(id, r.PostForm):
		refuse(w, http.StatusBadRequest, "invalid_grant")
	default:
		access, refresh := s.newSecret(), s.newSecret()
		s.access[access], s.refresh[refresh] = time.Now().Add(s.options.Lifetime), id
		reply(w, http.StatusOK, map[string]any{
			"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": int(s.options.Lifetime.Seconds()),
		})
	}
}

// redeem uses up a code or a refresh token, and reports whether it was good.
func (s *Server) redeem(clientID string, form url.Values) bool {
	if form.Get("grant_type") == "refresh_token" {
		defer delete(s.refresh, form.Get("refresh_token"))
		return s.refresh[form.Get("refresh_token")] == clientID
	}
	asked := s.codes[form.Get("code")]
	delete(s.codes, form.Get("code"))
	return asked.Get("client_id") == clientID && asked.Get("redirect_uri") == form.Get("redirect_uri") &&
		asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier"))
}
