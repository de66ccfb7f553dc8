package console

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

func TestOpenIDAdmitsOnlyTheInvitedAndTheLinked(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	provider := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}}
	issuer := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			provider.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json") // the code is the claims to sign
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "a", "token_type": "Bearer", "id_token": oidctest.SignIDToken(key, "k", oidc.ES256, r.FormValue("code"))})
	}))
	provider.SetIssuer(issuer)
	s := newSite(t, Options{OpenID: OpenID{Issuer: issuer, ClientID: "console"}})
	boss, visitor := s.setUp(), person{s, "visitor"}
	invitation := boss.post(200, "/orgs/acme/invitations", "email", "new@example.com", "role", "viewer").field("token")
	for _, c := range []struct {
		name              string
		starter, finisher person
		email, token      string
		verified          bool
		want              int
	}{
		{"not invited", visitor, visitor, "new@example.com", "", true, 403},
		{"unverified", visitor, visitor, "new@example.com", invitation, false, 403},
		{"another's invitation", visitor, visitor, "other@example.com", invitation, true, 403},
		{"another browser", visitor, person{s, "second"}, "new@example.com", invitation, true, 400},
		{"invited", visitor, visitor, "new@example.com", invitation, true, 303},
		{"returning", visitor, visitor, "new@example.com", "", true, 303},
		{"an equal address", visitor, visitor, "operator@example.com", "", true, 409},
		{"linking", boss, boss, "operator@example.com", "", true, 303},
		{"linked", visitor, visitor, "operator@example.com", "", true, 303},
	} {
		link, err := url.Parse(c.starter.browse(http.MethodGet, "/sso?token="+c.token, nil).header.Get("Location"))
		must(t, err)
		claims := fmt.Sprintf(`{"iss":%q,"aud":"console","sub":%q,"email":%[2]q,"email_verified":%v,"nonce":%q,"exp":%d}`,
			issuer, c.email, c.verified, link.Query().Get("nonce"), time.Now().Add(time.Hour).Unix())
		back := url.Values{"state": {link.Query().Get("state")}, "code": {claims}}
		if got := c.finisher.browse(http.MethodGet, "/sso/callback?"+back.Encode(), nil); got.status != c.want {
			t.Errorf("%s: status %d, want %d", c.name, got.status, c.want)
		}
	}
}
