package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/team"
)

// intended says who may use each route. It is written apart from routes(), so that a slip in one shows against the other.
var intended = map[access]string{
	anyone: `GET/oauth/client.json GET/oauth/login.json
		GET/setup POST/setup GET/sign-in POST/sign-in GET/sign-up POST/sign-up GET/join POST/join GET/reset POST/reset GET/sso GET/sso/callback`,
	signedIn: `GET GET/limit GET/oauth/callback GET/account POST/account/password POST/account/tokens POST/account/tokens/:id/revoke
		GET/authorize POST/authorize GET/account/clients POST/account/clients/:id/revoke
		POST/orgs POST/sign-out GET/shown/:shown POST/shown/:shown/done`,
	viewer: `GET/O/accounts GET/S/account POST/S/account/key POST/S/account/login POST/S/account/disconnect POST/S/account/grants/:grant
		GET/O GET/O/servers GET/S GET/S/builder POST/S/builder GET/S/policies GET/S/policies/:policy GET/S/policies/:policy/policy.json
		GET/S/grants GET/O/connect GET/O/activity GET/O/log GET/O/log.csv GET/O/log.jsonl GET/O/changes GET/O/members GET/O/members/:id GET/O/groups GET/O/groups/:group GET/O/memory POST/O/memory/clear
		GET/O/fleet POST/O/fleet/:id/remove GET/O/approved POST/O/approved/ask`,
	manager: `POST/S/refresh POST/S/accept POST/S/dismiss POST/S/policies PUT/S/policies/:policy/policy.json POST/S/policies/:policy/rollback
		POST/S/policies/:policy/delete POST/S/grants/:grant POST/O/groups/:group/servers/:server GET/O/approvals POST/O/approvals/:id`,
	admin: `POST/S/accounts
		POST/O/groups POST/O/groups/:group/members POST/O/groups/:group/servers POST/O/groups/:group POST/O/groups/:group/move
		POST/O/groups/:group/delete POST/O/groups/:group/members/remove POST/O/groups/:group/servers/:server/remove
		POST/O/approved POST/O/approved/remove POST/O/approved/settings
		POST/O/servers GET/S/settings POST/S/settings POST/S/credentials POST/S/login POST/S/logout POST/S/delete POST/S/grants
		POST/S/grants/:grant/rotate POST/S/grants/:grant/revoke POST/O/members/:id POST/O/members/:id/remove POST/O/invitations
		POST/O/invitations/:id/revoke POST/O/approvers POST/O/webhook POST/O/webhook/test`,
	operator: `GET/operator/keys POST/operator/keys POST/operator/keys/:id/revoke GET/operator/messages POST/operator/messages/:id/delete
		GET/operator/overrides POST/operator/overrides POST/operator/overrides/clear GET/operator/crawls POST/operator/crawls GET/operator/changes`,
}

func intendedFor(t *testing.T, rt route) access {
	name := rt.method + strings.NewReplacer(serverPage, "/S", orgPage, "/O").Replace(rt.path)
	for needs, names := range intended {
		if slices.Contains(strings.Fields(names), name) {
			return needs
		}
	}
	t.Fatalf("nobody has said who may use %s", name)
	return ""
}

func TestEveryRouteGivesEachRoleExactlyItsDue(t *testing.T) {
	s := newSite(t, Options{OpenSignUp: true})
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	grantToken := boss.grant("main", `{"version":"1","default":"deny"}`).field("token")
	boss.post(200, notes+"/grants", "name", "keeper", "policy", "main")
	users := map[access]team.User{}
	for _, role := range team.Roles() {
		_, users[access(role)] = s.member(string(role), role)
	}
	_, users["outsider"] = s.member("rival", "")
	outsideOperator := team.User{Email: "ops@example.com", Operator: true}
	must(t, s.state.Teams().AddUser(t.Context(), &outsideOperator))
	users[operator] = outsideOperator

	for _, rt := range routes() {
		needs := intendedFor(t, rt)
		if needs != rt.needs {
			t.Errorf("%s %s needs %s, want %s", rt.method, rt.path, rt.needs, needs)
		}
		path := strings.NewReplacer(":org", "acme", ":server", "notes", ":policy", "main", ":grant", "main", ":group", team.Everyone, ":id", "unknown").Replace(rt.path)
		for _, who := range []access{"stranger", "agent", "outsider", operator, viewer, manager, admin} {
			for _, format := range []formats{asJSON, asPage} {
				if rt.formats&format == 0 {
					continue
				}
				p := person{s, map[access]string{"stranger": "unknown", "agent": grantToken}[who]}
				if p.token == "" {
					p = s.session(users[who])
				}
				before, err := s.state.Teams().Revision(t.Context())
				must(t, err)
				var got reply
				if format == asJSON {
					got = p.script(rt.method, path, "")
				} else {
					got = p.browse(rt.method, path, url.Values{})
				}
				after, err := s.state.Teams().Revision(t.Context())
				must(t, err)
				want := refusalFor(needs, who, format)
				if want != 0 && (got.status != want || after != before) || want == 0 && !admitted(rt, got) {
					t.Errorf("%s %s (format %d) as %s: status %d, want refusal %d, changes %d: %.200s", rt.method, path, format, who, got.status, want, after-before, got.body)
				}
				if strings.HasSuffix(path, "main/revoke") && want == 0 { // for the next caller
					boss.post(200, notes+"/grants", "name", "main", "policy", "main")
				}
			}
		}
	}
}

// refusalFor returns the status with which a caller must be turned away, or 0.
func refusalFor(needs, who access, format formats) int {
	nameless := who == "stranger" || who == "agent"
	switch {
	case needs == anyone:
		return 0
	case nameless && format == asJSON:
		return http.StatusUnauthorized
	case nameless:
		return http.StatusSeeOther
	case needs == signedIn || needs == who || team.Role(who).Includes(team.Role(needs)):
		return 0
	case needs != operator && (who == "outsider" || who == operator):
		return http.StatusNotFound
	}
	return http.StatusForbidden
}

// admitted reports whether a request with no input reached its handler.
func admitted(rt route, r reply) bool {
	switch r.status {
	case http.StatusOK, http.StatusUnprocessableEntity, http.StatusConflict, http.StatusGone:
		return true
	case http.StatusSeeOther:
		return !strings.Contains(r.header.Get("Location"), "sign-in") || rt.path == "/sign-out"
	case http.StatusNotFound, http.StatusBadRequest, http.StatusUnauthorized, http.StatusTooManyRequests:
		return rt.needs == anyone || strings.Contains(rt.path, ":id") && r.status == http.StatusNotFound || rt.path == "/limit" || rt.path == "/oauth/callback"
	}
	return false
}

func TestAnotherOrganizationsIDsOpenNothing(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	grant := boss.grant("main", `{"version":"1","default":"deny"}`).field("id")
	invitation := boss.post(200, "/orgs/acme/invitations", "email", "new@example.com", "role", "admin").field("id")
	token := boss.post(200, "/account/tokens", "name", "ci").field("id")
	_, colleague := s.member("colleague", team.Viewer)
	rival, _ := s.member("rival", "")
	rival.post(200, "/orgs/rival/servers", "name", "notes", "kind", "laptop")
	for _, path := range []string{"/servers/notes/grants/" + grant + "/rotate", "/servers/notes/policies/main/delete", "/invitations/" + invitation + "/revoke", "/members/" + colleague.ID + "/remove"} {
		rival.post(404, "/orgs/rival"+path)
	}
	rival.post(404, "/account/tokens/"+token+"/revoke")
	rival.post(403, "/orgs", "name", "Second")
}

func TestFormsAndPasswordsAreGuarded(t *testing.T) {
	s := newSite(t, Options{})
	boss, nobody := s.setUp(), person{s, "unknown"}
	form := url.Values{"name": {"ci"}, "csrf": {formToken("another")}}
	forged := boss.browse(http.MethodPost, "/account/tokens", form)
	form.Set("csrf", formToken(boss.token))
	cookie := []string{"Cookie", cookieName + "=" + boss.token, "Content-Type", "application/x-www-form-urlencoded"}
	foreign := boss.send(http.MethodPost, "/console/account/tokens", form.Encode(), append(cookie, "Sec-Fetch-Site", "cross-site")...)
	byCookie := boss.send(http.MethodPost, "/api/console/account/tokens", `{"name":"ci"}`, cookie...)
	if got := []int{forged.status, foreign.status, byCookie.status}; !slices.Equal(got, []int{403, 403, 401}) {
		t.Errorf("forged requests got %v", got)
	}
	nobody.post(403, "/sign-up", "name", "A", "email", "a@example.com", "password", password, "organization", "A")
	if path, err := SetupPath(t.Context(), s.state.Teams()); path != "" || err != nil {
		t.Errorf("a second set-up link: %q, %v", path, err)
	}

	invitation := boss.post(200, "/orgs/acme/invitations", "email", "New@Example.com", "role", "viewer").field("token")
	again := nobody.browse(http.MethodPost, "/join", url.Values{"token": {invitation}, "name": {"Typed <b>"}, "password": {"short"}})
	contains(t, again.body, `value="Typed &lt;b&gt;"`, "12 to 1024 characters")
	nobody.post(200, "/join", "token", invitation, "name", "New", "password", password)
	nobody.post(404, "/join", "token", invitation, "name", "New", "password", password)

	second := person{s, nobody.post(200, "/sign-in", "email", "operator@example.com", "password", password).field("token")}
	second.post(200, "/account/password", "current", password, "password", password+"!")
	boss.post(401, "/account/tokens", "name", "ci")
	for range 10 {
		nobody.post(401, "/sign-in", "email", "new@example.com", "password", "wrong")
	}
	person{openSite(t, s.location, Options{}), ""}.post(429, "/sign-in", "email", "new@example.com", "password", password)
}
