package console

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/team"
)

func TestViewersReachNoValueOfACall(t *testing.T) {
	const secret = "hunter2-secret"
	server, handler := notesServer()
	server.AddTool(&mcp.Tool{Name: "tag", InputSchema: map[string]any{"type": "object", "properties": map[string]any{"key": map[string]string{"type": "string", "pattern": "^x"}}}}, nil)
	upstream := serve(t, handler)
	s := newSite(t, Options{}, upstream)
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
	boss.post(200, notes+"/settings", "record_values", true)
	grant := boss.grant("main", allowAll)
	session := connect(t, grant.field("url"), grant.field("token"))
	for _, tool := range []string{"list_notes", "tag"} { // the second breaks its schema, and the denial quotes the value
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"key": secret}})
		must(t, err)
	}
	_, _ = session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "notes://me:" + secret + "@host/all?key=" + secret}) // the server has none
	records, err := s.state.Records(t.Context(), ledgerdb.Filter{Organization: "acme"})
	must(t, err)

	viewer, _ := s.member("viewer", team.Viewer)
	manager, _ := s.member("manager", team.Manager)
	for _, path := range []string{"/log", "/log.csv", "/log.jsonl"} {
		contains(t, manager.get("/orgs/acme"+path), secret)
		contains(t, viewer.get("/orgs/acme"+path), "list_notes", "key", "host/all", "Denied by the rule schema")
	}
	for place, text := range everyPage(viewer) {
		if strings.Contains(text, secret) || strings.Contains(text, records[0].ArgumentsDigest) {
			t.Errorf("%s shows a viewer a value, or its digest", place)
		}
	}

	replay := func(p person, guess string) string {
		draft := `{"version":"1","default":"allow","tools":{"list_notes":{"deny_if":[{"conditions":[{"path":"args.key","op":"eq","value":"` + guess + `"}]}]}}}`
		_, outcome, _ := strings.Cut(p.post(200, notes+"/builder", "name", "main", "base", 1, "text", draft).body, `"differences"`)
		outcome, _, _ = strings.Cut(outcome, "]")
		return outcome
	}
	contains(t, replay(manager, secret), `"now":"deny"`)
	if right, wrong := replay(viewer, secret), replay(viewer, "wrong"); right != wrong {
		t.Errorf("a replay tells a viewer which guess is right:\n%s\n%s", right, wrong)
	}
}
