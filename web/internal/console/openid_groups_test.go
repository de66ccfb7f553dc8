package console

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/toolward/toolward/internal/team"
)

// scriptedProvider returns the issuer of a provider that says what a sign-in's code tells it to: the ID token's
// claims, a line break, and those of UserInfo, which fails if they are empty.
func scriptedProvider(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}}
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/keys":
			keys.ServeHTTP(w, r)
		case "/token":
			token, info, _ := strings.Cut(r.FormValue("code"), "\n")
			fmt.Fprintf(w, `{"access_token":"a%x","token_type":"Bearer","id_token":%q}`, info, oidctest.SignIDToken(key, "k", oidc.ES256, token))
		case "/info":
			var info []byte
			_, _ = fmt.Sscanf(r.Header.Get("Authorization"), "Bearer a%x", &info) // it may be empty
			_, _ = w.Write(info)
		default:
			fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/auth","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys","userinfo_endpoint":"%[1]s/info",
				"id_token_signing_alg_values_supported":["ES256"],"scopes_supported":["openid","groups"]}`, "http://"+r.Host)
		}
	}))
}

// signInAs signs a subject in with more claims in the ID token, expects a status, and returns their session.
func (s *site) signInAs(status int, subject, claims, info, invitation string) person {
	s.t.Helper()
	visitor := person{s, "visitor"}
	link, err := url.Parse(visitor.browse(http.MethodGet, "/sso?token="+invitation, nil).header.Get("Location"))
	must(s.t, err)
	token := fmt.Sprintf(`{"iss":"http://%s","aud":"console","sub":%q,"nonce":%q,"exp":%d,%s}`, link.Host, subject, link.Query().Get("nonce"), time.Now().Add(time.Hour).Unix(), cmp.Or(claims, `"x":0`))
	got := visitor.browse(http.MethodGet, "/sso/callback?"+url.Values{"state": {link.Query().Get("state")}, "code": {token + "\n" + info}}.Encode(), nil)
	if got.status != status {
		s.t.Fatalf("%s with %s and %s: status %d, want %d", subject, claims, info, got.status, status)
	}
	if cookie, err := http.ParseSetCookie(got.header.Get("Set-Cookie")); err == nil {
		visitor.token = cookie.Value
	}
	return visitor
}

func (p person) inAcme() bool {
	return p.script(http.MethodGet, "/orgs/acme/servers", "").status == http.StatusOK
}

func TestOpenIDAsksUserInfoAndKnowsALinkedSubject(t *testing.T) {
	s := newSite(t, Options{OpenID: OpenID{Issuer: scriptedProvider(t), ClientID: "console", SignUp: true}})
	s.setUp()
	s.signInAs(403, "1", "", "", "")
	s.signInAs(403, "1", "", `{"sub":"2","email":"ann@example.com"}`, "")
	s.signInAs(403, "1", `"email_verified":true`, `{"sub":"1","email":"ann@example.com","email_verified":"false"}`, "")
	s.signInAs(403, "1", `"email":"ann@example.com","email_verified":false`, `{"sub":"1","email":"ann@example.com"}`, "")
	contains(t, s.signInAs(303, "1", "", `{"sub":"1","email":"Ann@example.com","name":"Ann Lee"}`, "").get("/account"), `"ann@example.com"`, "Ann Lee")
	for _, claims := range []string{"", `"email":"operator@example.com"`} {
		contains(t, s.signInAs(303, "1", claims, "", "").get("/account"), `"ann@example.com"`)
	}
}

func TestGroupsAreReadFromEachShapeOfClaim(t *testing.T) {
	for _, c := range []struct{ name, claims, want string }{
		{"groups", `{"groups":["A","6F9619FF-8B86-D011-B42D-00C04FC964FF"]}`, "[A 6f9619ff-8b86-d011-b42d-00c04fc964ff] true true"},
		{"groups", `{"groups":"a b"}`, "[a b] true true"},
		{"groups", `{"groups":[]}`, "[] true true"},
		{"groups", `{"groups":null}`, "[] false false"},
		{"groups", `{"groups":[{"id":1}]}`, "[] false true"},
		{"groups", `{"_claim_names":{"groups":"src1"}}`, "[] false true"},
		{"groups", `{"hasgroups":true}`, "[] false true"},
		{"groups", `{"groups":[` + strings.Repeat(`"a",`, maxClaimedGroups) + `"a"]}`, "[] false true"},
		{"roles", `{"hasgroups":true,"_claim_names":{"groups":"src1"}}`, "[] false false"},
		{"realm_access.roles", `{"realm_access":{"roles":["a"]}}`, "[a] true true"},
		{"https://example.com/groups", `{"https://example.com/groups":["a"]}`, "[a] true true"},
	} {
		var all claims
		must(t, json.Unmarshal([]byte(c.claims), &all))
		if claim, present := all.groups(c.name); fmt.Sprint(claim.Groups, claim.Complete, present) != c.want {
			t.Errorf("%s in %.80s: %v, present %v; want %s", c.name, c.claims, claim, present, c.want)
		}
	}
}

const (
	annInStaff = `"email":"ann@example.com","groups":["Staff","Union"]`
	annsPage   = "/orgs/acme/members/ann@example.com"
)

// admittingSite has the server notes, which the provider's Staff may use under the policy main.
func admittingSite(t *testing.T) (*site, person, OpenID) {
	provider := OpenID{Issuer: scriptedProvider(t), ClientID: "console", Organizations: []string{"acme"}, GroupsLifetime: time.Hour}
	s := newSite(t, Options{OpenID: provider})
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	boss.post(200, notes+"/policies", "name", "main", "text", `{"version":"1","default":"allow"}`)
	boss.post(200, "/orgs/acme/groups", "name", "staff", "provider_group", "Staff", "admits", true)
	boss.post(200, "/orgs/acme/groups/staff/servers", "server", "notes", "policy", "main")
	return s, boss, provider
}

func TestTheProviderAdmitsOnlyWhileItVouches(t *testing.T) {
	s, boss, _ := admittingSite(t)
	contains(t, person{s, "visitor"}.browse(http.MethodGet, "/sso", nil).header.Get("Location"), "profile+groups")
	s.signInAs(403, "1", `"email":"ann@example.com","groups":["staff"]`, "", "")
	s.signInAs(403, "1", annInStaff+`,"email_verified":false`, "", "")
	s.signInAs(403, "1", `"email":"ann@example.com","hasgroups":true`, `{"sub":"1"}`, "")
	s.signInAs(409, "2", `"email":"operator@example.com","groups":["Staff"]`, "", "")
	ann := s.signInAs(303, "1", `"email":"ann@example.com"`, `{"sub":"1","groups":["Staff","Union"]}`, "")
	contains(t, ann.get(annsPage), `"role":"viewer"`, `"basis":"provider"`, `"server":"notes"`, "Union")
	if seen := boss.get(annsPage) + boss.browse(http.MethodGet, annsPage, nil).body + boss.get("/orgs/acme/changes"); strings.Contains(seen, "Union") {
		t.Error("an admin sees the provider's other groups")
	}
	session, err := s.state.Teams().Token(t.Context(), team.ForSession, ann.token)
	if must(t, err); time.Until(session.Expires) > time.Hour {
		t.Errorf("the session outlasts the claim: %v", session.Expires)
	}

	held := person{s, boss.post(200, notes+"/grants", "name", "anns", "policy", "main", "holder", "ann@example.com").field("token")}
	expect := func(when string, access bool) {
		t.Helper()
		known := held.send(http.MethodPost, "/mcp/none", "{}", "Authorization", "Bearer "+held.token).status != http.StatusUnauthorized
		if got := []bool{ann.inAcme(), known, strings.Contains(boss.get(annsPage), `"basis":"provider","overruled"`)}; slices.Contains(got, !access) {
			t.Errorf("%s: the console, the grant and the group's server give access %v", when, got)
		}
	}
	expect("at first", true)
	for when, claims := range map[string][2]string{
		"out of the group": {`"groups":["Union"]`, ""}, "in no group": {"", `{"sub":"1"}`}, "UserInfo is down": {"", ""},
		"in too many": {`"_claim_names":{"groups":"src1"},"_claim_sources":{"src1":{"endpoint":"unused"}}`, `{"sub":"1"}`},
	} {
		s.signInAs(303, "1", claims[0], claims[1], "")
		expect(when, false)
		s.signInAs(303, "1", annInStaff, "", "")
		expect("back again", true)
	}
	contains(t, boss.get("/orgs/acme/changes"), "because the provider has them in the group staff", "has them in no group", "did not say which groups", "has them in: staff.")

	boss.post(200, "/orgs/acme/groups/staff", "admits", false)
	expect("the group no longer admits", false)
	boss.post(200, "/orgs/acme/groups/staff", "admits", true)
	must(t, s.state.Teams().SetClaim(t.Context(), "acme", session.User, team.Claim{Groups: []string{"Staff"}, Complete: true, Expires: time.Now()}))
	boss.post(200, "/orgs/acme/groups", "name", "another")
	expect("the claim has run out", false)
	boss.post(200, "/orgs/acme/members/"+session.User, "role", "admin")
	if !ann.inAcme() {
		t.Error("an admin's place rests on the provider")
	}
}

func TestARemovedMemberComesBackOnlyByInvitation(t *testing.T) {
	s, boss, _ := admittingSite(t)
	s.signInAs(303, "1", annInStaff, "", "")
	id := reply{body: boss.get(annsPage)}.field("id")
	boss.post(200, "/orgs/acme/members/"+id+"/remove")
	if s.signInAs(303, "1", annInStaff, "", "").inAcme() {
		t.Error("signing in undid the removal")
	}
	must(t, s.state.Teams().DeleteUser(t.Context(), id))
	s.signInAs(403, "1", `"email":"renamed@example.com","groups":["Staff"]`, "", "")
	s.signInAs(403, "2", annInStaff, "", "")
	invitation := boss.post(200, "/orgs/acme/invitations", "email", "ann@example.com", "role", "viewer").field("token")
	contains(t, s.signInAs(303, "1", annInStaff, "", invitation).get(annsPage), `"admitted":false`, `"basis":"provider"`)
}

func TestOnlyOrganizationsThatTheOperatorNamesUseTheProvidersGroups(t *testing.T) {
	s, boss, provider := admittingSite(t)
	rival, _ := s.member("rival", "")
	rival.post(403, "/orgs/rival/groups", "name", "theirs", "provider_group", "Staff", "admits", true)
	rival.post(200, "/orgs/rival/groups", "name", "staff")
	rival.post(403, "/orgs/rival/groups/staff", "provider_group", "Staff")
	s.signInAs(303, "1", annInStaff, "", "")
	rival.post(422, "/orgs/rival/groups/staff/members", "email", "ann@example.com")
	rival.post(422, "/orgs/rival/groups/staff/servers", "server", "notes", "policy", "main")
	if got := rival.script(http.MethodGet, "/orgs/rival/members/ann@example.com", ""); got.status != http.StatusNotFound {
		t.Errorf("another organization's member: %s", got.body)
	}

	must(t, provider.CheckOrganizations(t.Context(), s.state.Teams()))
	provider.Organizations = []string{"free"}
	contains(t, fmt.Sprint(provider.CheckOrganizations(t.Context(), s.state.Teams())), `no organization has the id "free"`)
	provider.Organizations = []string{"rival"}
	restarted := openSite(t, s.location, Options{OpenID: provider})
	restarted.signInAs(403, "2", `"email":"bob@example.com","groups":["Staff"]`, "", "")
	restarted.signInAs(303, "1", annInStaff, "", "")
	contains(t, boss.get(annsPage), `"suspended":true`, `"must_sign_in":false`)
}
