package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
	screens "github.com/toolward/toolward/templates/console"
)

const askBeforeDeleting = `{"version":"1","default":"deny","tools":{"delete_notes":{"action":"require_approval"}}}`

// hold makes a call that needs approval, and returns it as p's inbox has it, with its route and its result to come.
func (p person) hold(session *mcp.ClientSession) (w screens.Waiting, path string, result chan string) {
	result = make(chan string, 1)
	tools, err := session.ListTools(p.t.Context(), nil) // the policy leaves one, whose name depends on the address
	must(p.t, err)
	go func() { result <- call(p.t, session, tools.Tools[0].Name) }()
	var queue screens.Queue
	wait.Until(p.t, "the call waits", func() bool {
		must(p.t, json.Unmarshal([]byte(p.get("/orgs/acme/approvals")), &queue))
		return len(queue.Approvals) == 1
	})
	return queue.Approvals[0], "/orgs/acme/approvals/" + queue.Approvals[0].ID, result
}

// notesByGroup gives the operator the server notes through a group, and returns its id.
func (p person) notesByGroup() string {
	p.post(200, notes+"/policies", "name", "open", "text", askBeforeDeleting)
	server, err := p.state.Teams().ServerByName(p.t.Context(), "acme", "notes")
	must(p.t, err)
	user, err := p.state.Teams().UserByEmail(p.t.Context(), "operator@example.com")
	must(p.t, err)
	signInFixture{site: p.site, resource: team.ServerResource(server.ID)}.giveNotes("staff", user)
	return server.ID
}

func TestSomeoneElseHasToApprove(t *testing.T) {
	_, handler := notesServer()
	upstream := serve(t, handler)
	for name, connectAsBoss := range map[string]func(boss person) *mcp.ClientSession{
		"hosted grant": func(boss person) *mcp.ClientSession {
			boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "remote", "url", upstream)
			grant := boss.grant("main", askBeforeDeleting)
			return connect(boss.t, grant.field("url"), grant.field("token"))
		},
		"signed in": func(boss person) *mcp.ClientSession {
			boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "remote", "url", upstream)
			boss.notesByGroup()
			return connect(boss.t, boss.URL+string(team.AllServers), signintest.AccessToken(boss.t, boss.URL, boss.token, team.AllServers, ""))
		},
		"enrolled laptop": func(boss person) *mcp.ClientSession {
			boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
			m, enrolled := boss.newMachine(), boss.enrolMachine("desk")
			m.options.Machine, m.options.ServerID = enrolled.Machine, boss.notesByGroup()
			return m.start(enrolled.Token)
		},
		"laptop": func(boss person) *mcp.ClientSession {
			boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
			return boss.newMachine().start(boss.grant("main", askBeforeDeleting).field("token"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, Options{}, upstream)
			boss := s.setUp()
			colleague, _ := s.member("colleague", team.Manager)
			session := connectAsBoss(boss)

			waiting, path, result := boss.hold(session)
			if waiting.Caller != "operator@example.com" || !waiting.MayApprove {
				t.Errorf("by default, the inbox has %+v", waiting)
			}
			boss.post(422, "/orgs/acme/approvers")
			boss.post(200, "/orgs/acme/approvers", "others_approve", true) // which holds for a call that waits already
			boss.post(403, path, "decision", "approve")
			contains(t, boss.browse(http.MethodPost, path, url.Values{"decision": {"approve"}}).body, "someone other than the caller approves")
			contains(t, boss.get("/orgs/acme/approvals"), `"may_approve":false`, `"others_approve":true`)
			colleague.post(200, path, "decision", "approve")
			contains(t, <-result, "ran delete_notes")

			_, path, result = boss.hold(session)
			boss.post(200, path, "decision", "deny", "note", "My mistake.")
			contains(t, <-result, "My mistake.")

			boss.browse(http.MethodPost, "/orgs/acme/approvers", url.Values{})
			_, path, result = boss.hold(session)
			boss.post(200, path, "decision", "approve")
			contains(t, <-result, "ran delete_notes")
			contains(t, boss.get("/orgs/acme/changes"), "Required that someone other", "Let people approve")
		})
	}
}

func TestWhoMayApproveACallThatIsNobodys(t *testing.T) {
	r := &request{user: team.User{Email: "a@example.com"}}
	r.org.OthersApprove = true
	if shared := (audit.Approval{Agent: team.Grant{Name: "bot"}.Agent()}); !r.mayApprove(shared) || r.mayApprove(audit.Approval{}) {
		t.Error("a shared agent's call can be approved, and one that names no caller cannot")
	}
}
