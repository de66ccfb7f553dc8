package console

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/team"
)

func TestAMemoryIsSeenAndClearedByItsPersonOrAManager(t *testing.T) {
	server, handler := notesServer()
	mcp.AddTool(server, &mcp.Tool{Name: "read_file", Description: "Reads a file."}, func(context.Context, *mcp.CallToolRequest, struct {
		Path string `json:"path"`
	},
	) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "The Leeds office closes in November, after the audit."}}}, nil, nil
	})
	upstream := serve(t, handler)
	s := newSite(t, Options{}, upstream)
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
	boss.post(200, notes+"/policies", "name", "main", "profile", "guarded")
	holder, user := s.member("holder", team.Viewer)
	other, _ := s.member("other", team.Viewer)
	grant := boss.post(200, notes+"/grants", "name", "main", "policy", "main", "holder", user.Email)
	session := connect(t, grant.field("url"), grant.field("token"))
	read := func() {
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "read_file", Arguments: map[string]string{"path": "/srv/plans.txt"}})
		must(t, err)
	}
	read()
	read()

	const memory, label = "/orgs/acme/memory", "/srv/plans.txt (read_file on notes)"
	contains(t, holder.browse(http.MethodGet, memory, nil).body, label, "private")
	contains(t, boss.get(memory+"?agent="+user.Email), label)
	contains(t, boss.get("/orgs/acme/log"), "After private data from "+label)
	for place, text := range everyPage(other) {
		if strings.Contains(text, "plans.txt") {
			t.Errorf("%s shows a viewer what a colleague has read", place)
		}
	}
	if got := other.script(http.MethodGet, memory+"?agent="+user.Email, ""); got.status != http.StatusForbidden {
		t.Errorf("a viewer got a colleague's memory with status %d", got.status)
	}
	other.post(403, memory+"/clear", "agent", user.Email)
	person{s, grant.field("token")}.post(401, memory+"/clear", "agent", user.Email)
	noLeaks(t, boss, "Leeds office")

	for _, who := range []person{holder, boss} {
		read()
		who.post(200, memory+"/clear", "agent", user.Email)
		contains(t, holder.get(memory), `"results":[]`)
	}
	contains(t, boss.get("/orgs/acme/changes"), "Cleared the guard's memory of "+user.Email)
}
