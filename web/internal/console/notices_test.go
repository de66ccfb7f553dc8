package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
	screens "github.com/toolward/toolward/templates/console"
)

// report sends a laptop's list, given as names and descriptions in turn, and returns the status.
func (p person) report(token string, pairs ...string) int {
	list := []map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, map[string]string{"name": pairs[i], "description": pairs[i+1]})
	}
	body, err := json.Marshal(list)
	must(p.t, err)
	return p.send(http.MethodPost, laptop.Prefix+laptop.PathTools, string(body), "Authorization", "Bearer "+token).status
}

// wantTools checks the descriptions of the tools that are shown and accepted, and returns the notices, of which there must be n.
func (p person) wantTools(shown, accepted string, n int) []team.ToolChange {
	p.t.Helper()
	var overview screens.Overview
	must(p.t, json.Unmarshal([]byte(p.get(notes)), &overview))
	tools, err := p.state.Teams().AcceptedTools(p.t.Context(), overview.ID)
	must(p.t, err)
	var gotShown, gotAccepted string
	for _, entry := range overview.Tools {
		gotShown += entry.Tool.Description
	}
	for _, tool := range tools {
		gotAccepted += tool.Description
	}
	if gotShown != shown || gotAccepted != accepted || len(overview.Changes) != n || overview.Changed != n {
		p.t.Fatalf("%q is shown and %q accepted, with %d notices; want %q, %q and %d", gotShown, gotAccepted, len(overview.Changes), shown, accepted, n)
	}
	return overview.Changes
}

func TestALaptopsReportOnlyAddsNotices(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	ann, bob := boss.grant("ann", allowAll).field("token"), boss.grant("bob", allowAll).field("token")
	bare := boss.post(200, notes+"/grants", "name", "bare").field("token")
	boss.report(bare, "list", "A.", "delete", "B.")
	boss.wantTools("A.B.", "A.B.", 0)
	boss.report(bare, "other", "X.")
	boss.report(ann)
	boss.wantTools("A.B.", "A.B.", 0)

	boss.report(bob, "list", "A2.", "share", "C.")
	boss.report(ann, "list", "A.", "delete", "B.")
	boss.report(bob, "list", "A3.")
	notices := boss.wantTools("A.B.", "A.B.", 3)
	contains(t, boss.browse(http.MethodGet, notes, nil).body, "A2.", "bob", "Dismiss")
	boss.post(200, notes+"/accept", "tool", "list", "digest", notices[2].Digest)
	boss.wantTools("A3.B.", "A3.B.", 2)
	boss.post(200, notes+"/dismiss", "tool", "list", "digest", notices[0].Digest)
	boss.post(409, notes+"/accept", "tool", "list", "digest", notices[0].Digest)
	boss.post(200, notes+"/accept", "tool", "share", "digest", notices[1].Digest)
	boss.wantTools("A3.B.C.", "A3.B.C.", 0)

	for i := range 12 { // a flood is refused, and takes no other laptop's room
		if status := boss.report(bob, "list", fmt.Sprint("Flood ", i)); (status == 200) != (i < 10) {
			t.Errorf("report %d got %d", i, status)
		}
	}
	boss.report(ann, "list", "A4.")
	boss.wantTools("A3.B.C.", "A3.B.C.", 11)
}

func TestANoticeOutlastsAHostedServersChangeBack(t *testing.T) {
	server, handler := notesServer()
	server.RemoveTools("delete_notes")
	upstream := serve(t, handler)
	boss := newSite(t, Options{}, upstream).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
	const first = "Lists the notes."
	addTool(server, "list_notes", "Changed.")
	boss.post(200, notes+"/refresh")
	digest := boss.wantTools("Changed.", first, 1)[0].Digest
	boss.post(409, notes+"/dismiss", "tool", "list_notes", "digest", digest)
	addTool(server, "list_notes", first)
	boss.post(200, notes+"/refresh")
	contains(t, boss.wantTools(first, first, 1)[0].Diff, "Changed.")
	boss.post(409, notes+"/accept", "tool", "list_notes", "digest", digest)
	boss.post(200, notes+"/dismiss", "tool", "list_notes", "digest", digest)
	boss.wantTools(first, first, 0)
}
