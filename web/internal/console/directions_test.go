package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/team"
)

func TestAViewerIsToldHowToConnectWithoutAToken(t *testing.T) {
	s := newSite(t, Options{})
	s.setUp()
	viewer, _ := s.member("viewer", team.Viewer)
	contains(t, viewer.get("/orgs/acme/connect"), `"url":"`+s.URL+`/mcp"`)
	page := viewer.browse(http.MethodGet, "/orgs/acme/connect", nil).body
	contains(t, page, "mcpServers", "mcp-remote", `href="/console/orgs/acme/connect" aria-current="page"`)
	for _, unwanted := range []string{"Authorization", "/acme/approvals", `aria-label="Site"`} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func TestEachRoleIsLedToItsNextStep(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	viewer, _ := s.member("viewer", team.Viewer)
	contains(t, boss.browse(http.MethodGet, "", nil).header.Get("Location"), "/acme/servers")
	contains(t, viewer.browse(http.MethodGet, "", nil).header.Get("Location"), "/acme/connect")
	invitation := boss.post(200, "/orgs/acme/invitations", "email", "new@example.com", "role", "viewer").field("token")
	joined := person{s, "unknown"}.browse(http.MethodPost, "/join", url.Values{"token": {invitation}, "name": {"New"}, "password": {password}})
	contains(t, joined.header.Get("Location"), "/acme/connect")
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	boss.post(200, notes+"/policies", "name", "main", "text", allowAll)
	const step = `href="/console/orgs/acme/groups">Give it to a group`
	asked := func(p person) bool { return strings.Contains(p.browse(http.MethodGet, notes, nil).body, step) }
	if !asked(boss) || asked(viewer) {
		t.Errorf("asked to give the server to a group: the admin %v, the viewer %v", asked(boss), asked(viewer))
	}
	contains(t, boss.browse(http.MethodGet, notes+"/policies/main", nil).body, step)
	if boss.post(200, groups+"/everyone/servers", "server", "notes", "policy", "main"); asked(boss) {
		t.Error("the step stays once a group has the server")
	}
}
