package console

import (
	"net/http"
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
