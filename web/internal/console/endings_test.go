package console

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/testenv/signintest"
)

// ask has a laptop's grant wait for approval for a day, and returns the stored request.
func (p person) ask(token, id string) audit.Approval {
	p.t.Helper()
	body := `{"id":"` + id + `","tool":"delete_notes","requested":"2030-01-01T00:00:00Z","expires":"2030-01-02T00:00:00Z"}`
	if r := p.send(http.MethodPost, laptop.Prefix+laptop.PathAsk, body, "Authorization", "Bearer "+token); r.status != http.StatusOK {
		p.t.Fatalf("asking gave %d: %s", r.status, r.body)
	}
	a, err := p.state.Approval(p.t.Context(), "acme", id)
	must(p.t, err)
	return a
}

func TestWaitingCallsEndWithTheirToken(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	_, holder := s.member("holder", team.Viewer)
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	boss.post(200, "/orgs/acme/servers", "name", "other", "kind", "laptop")
	boss.ask(boss.post(200, "/orgs/acme/servers/other/grants", "name", "revoked").field("token"), "bystander")
	for _, end := range []struct {
		grant, path string
		fields      []any
	}{
		{"revoked", notes + "/grants/revoked/revoke", nil},
		{"rotated", notes + "/grants/rotated/rotate", nil},
		{"removed", "/orgs/acme/members/" + holder.ID + "/remove", nil},
		{"deleted", notes + "/delete", []any{"confirm", "notes"}},
	} {
		heldBy := map[string]string{"removed": holder.Email}[end.grant]
		boss.ask(boss.post(200, notes+"/grants", "name", end.grant, "holder", heldBy).field("token"), end.grant)
		boss.post(200, notes+"/grants/"+end.grant, "observe", true)
		contains(t, boss.get("/orgs/acme/approvals"), `"total":2`)
		boss.post(200, end.path, end.fields...)
		contains(t, boss.get("/orgs/acme/approvals"), `"total":1`, "bystander")
		boss.post(409, "/orgs/acme/approvals/"+end.grant, "decision", "approve")
	}

	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	brief := boss.post(200, "/orgs/acme/servers/other/grants", "name", "brief", "expires", soon.Format(time.RFC3339))
	if got := boss.ask(brief.field("token"), "brief").Expires; !got.Equal(soon) {
		t.Errorf("a call waits until %v, and its grant ends at %v", got, soon)
	}
}

func TestAResetEndsPersonalTokens(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	victim, user := s.member("victim", team.Viewer)
	stolen := person{s, victim.post(200, "/account/tokens", "name", "kept", "expires", "never").field("token")}
	unrelated := person{s, boss.post(200, "/account/tokens", "name", "ci").field("token")}
	link, err := s.state.Teams().IssueToken(t.Context(), &team.Token{Purpose: team.ForReset, User: user.ID})
	must(t, err)
	person{s, ""}.post(200, "/reset", "token", link, "password", password)
	stolen.post(401, "/account/tokens", "name", "another")
	unrelated.post(200, "/account/tokens", "name", "another")
}

func TestATokenMakesNoneThatOutlastsIt(t *testing.T) {
	s := newSite(t, Options{})
	member, user := s.member("member", "")
	brief := person{s, member.post(200, "/account/tokens", "name", "brief", "expires", "1d").field("token")}
	brief.post(200, "/account/tokens", "name", "endless", "expires", "never")
	brief.post(200, "/account/tokens", "name", "usual")
	tokens, err := s.state.Teams().PersonalTokens(t.Context(), user.ID)
	if must(t, err); len(tokens) != 3 {
		t.Fatalf("%d tokens", len(tokens))
	}
	for _, token := range tokens {
		if token.Expires.IsZero() || time.Until(token.Expires) > 24*time.Hour {
			t.Errorf("%s lasts until %v", token.Name, token.Expires)
		}
	}
}

func TestANewPasswordEndsPersonalTokens(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	old := person{boss.site, boss.post(200, "/account/tokens", "name", "ci").field("token")}
	boss.token = boss.post(200, "/account/password", "current", password, "password", "another "+password).field("token")
	old.post(401, "/account/tokens", "name", "another")
	boss.post(200, "/account/tokens", "name", "another")
}

func TestTokensStayOutOfAnOrganizationThatRemovedTheirUser(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	browser, user := s.member("guest", "") // the admin of their own organization, guest
	must(t, s.state.Teams().AddMember(t.Context(), "acme", user.ID, team.Viewer))
	mint := func(p person) person { return person{s, p.post(200, "/account/tokens", "name", "ci").field("token")} }
	join := func(p person, org string) person {
		invitation := boss.post(200, "/orgs/"+org+"/invitations", "email", user.Email, "role", "viewer").field("token")
		return person{s, p.post(200, "/join", "token", invitation).field("token")}
	}
	old := mint(browser)
	boss.post(200, "/orgs/acme/members/"+user.ID+"/remove")
	boss.post(200, "/orgs", "name", "Other")
	meanwhile, elsewhere := mint(old), join(old, "other")
	back := join(browser, "acme")
	for name, p := range map[string]person{"the token": old, "the session": browser, "its child": meanwhile, "its later child": mint(old), "its session": elsewhere} {
		if there, own := p.script(http.MethodGet, "/orgs/acme/servers", ""), p.script(http.MethodGet, "/orgs/guest/servers", ""); there.status != 404 || own.status != 200 {
			t.Errorf("%s gets %d where its user was removed, and %d in their own organization", name, there.status, own.status)
		}
	}
	contains(t, mint(back).get("/orgs/acme/members"), user.Email)
}

func TestWhatTakesAServerAwayHoldsAtOnceOnAnotherReplica(t *testing.T) {
	const closed, annsAddress = groups + "/closed", "ann@example.com"
	type step struct {
		byAnn  bool
		path   string
		fields []any
	}
	join := step{path: closed + "/members", fields: []any{"email", annsAddress}}
	shut := step{path: closed + "/servers", fields: []any{"server", "notes", "policy", ""}}
	first := step{path: closed + "/move", fields: []any{"position", 1}}
	for name, steps := range map[string][]step{ // the last of which ends her access
		"joining a group":     {shut, first, join},
		"overruling a group":  {join, first, shut},
		"ordering groups":     {join, shut, first},
		"a group's policy":    {{path: groups + "/open/servers/notes", fields: []any{"policy", ""}}},
		"deleting the server": {{path: notes + "/delete", fields: []any{"confirm", "notes"}}},
		"another header":      {{path: notes + "/accounts", fields: []any{"account", "key", "header", "X-Other"}}},
		"disconnecting":       {{true, ownPage + "/disconnect", nil}},
		"another key":         {{true, ownPage + "/key", []any{"keys", map[string]string{"Authorization": "key-2"}}}},
		"withdrawing a grant": {{true, ownPage + "/grants/ann", []any{"allow", false}}},
	} {
		t.Run(name, func(t *testing.T) {
			k := newKeyed(t, true)
			ann, _, token := k.holder("ann")
			ann.connectKey("key-of-ann")
			k.post(200, groups, "name", "open")
			k.post(200, groups, "name", "closed")
			k.post(200, groups+"/open/members", "email", annsAddress)
			k.post(200, groups+"/open/servers", "server", "notes", "policy", "main")
			if !strings.Contains(name, "grant") {
				token = signintest.AccessToken(t, k.URL, ann.token, team.AllServers, "")
			}
			session := connect(t, k.second.URL+string(team.AllServers), token)
			for _, s := range steps {
				must(t, k.second.hub.Sync(t.Context()))
				contains(t, call(t, session, "notes__whoami"), "key-of-ann")
				map[bool]person{true: ann, false: k.person}[s.byAnn].post(200, s.path, s.fields...)
			}
			if got := call(t, session, "notes__whoami"); strings.Contains(got, "key-of-ann") {
				t.Errorf("the next call gave %q", got)
			}
		})
	}
}

func TestAnEndedMachineIsRefusedAtOnceOnAnotherReplica(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	second := openSite(t, boss.location, Options{})
	for _, end := range []func(machine string){
		func(machine string) { boss.post(200, acmeFleet+"/"+machine+"/remove") },
		func(string) { boss.post(200, "/account/password", "current", password, "password", password+"!") },
	} {
		m := boss.enrolMachine("desk")
		must(t, second.hub.Sync(t.Context()))
		_, err := second.hub.Machine(t.Context(), m.Token)
		must(t, err)
		end(m.Machine)
		if _, err := second.hub.Machine(t.Context(), m.Token); !errors.Is(err, gateway.ErrUnauthenticated) {
			t.Errorf("the other replica gave %v", err)
		}
	}
}
