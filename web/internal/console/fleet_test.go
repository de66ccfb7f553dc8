package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const (
	acmeFleet    = "/orgs/acme/fleet"
	acmeApproved = "/orgs/acme/approved"
)

// An enrolledMachine makes a machine's requests.
type enrolledMachine struct {
	*site
	laptop.Enrolled
}

func (p person) enrolMachine(name string) enrolledMachine {
	p.t.Helper()
	m, token := enrolledMachine{site: p.site}, signintest.AccessToken(p.t, p.URL, p.token, team.Enrolment, "acme")
	must(p.t, laptop.Post(p.t.Context(), p.URL+laptop.Enrolment, token, laptop.EnrolRequest{Name: name}, &m.Enrolled))
	return m
}

func (m enrolledMachine) tell(status int, path string, in any) string {
	m.t.Helper()
	body, err := json.Marshal(in)
	must(m.t, err)
	r := person{m.site, ""}.send(http.MethodPost, laptop.Enrolment+path, string(body), "Authorization", "Bearer "+m.Token)
	if r.status != status {
		m.t.Fatalf("POST %s: status %d, want %d: %s", path, r.status, status, r.body)
	}
	return r.body
}

func inventoryOf(identifiers ...string) (v team.Inventory) {
	for _, id := range identifiers {
		v.Servers = append(v.Servers, team.Installed{
			Identifier: id, Name: "<b>entry", Client: "Cursor", Version: "1.2.3", Grade: "C", Protection: team.LocalPolicy, Enrolled: true,
			Findings: []team.FindingInBrief{{Rule: "unpinned-version", Severity: "medium"}},
		})
	}
	return v
}

func TestOneSignInEnrolsOneMachine(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	enrol := func(token, name string) error {
		return laptop.Post(t.Context(), boss.URL+laptop.Enrolment, token, laptop.EnrolRequest{Name: name}, nil)
	}
	token := signintest.AccessToken(t, boss.URL, boss.token, team.Enrolment, "")
	if err := enrol(token, " "); err == nil || errors.Is(err, gateway.ErrUnauthenticated) {
		t.Errorf("a machine with no name: %v", err)
	}
	must(t, enrol(token, "desk"))
	m := boss.enrolMachine("second")
	for what, token := range map[string]string{
		"a used sign-in": token, "a session": boss.token, "a machine's token": m.Token,
		"a token for /mcp": signintest.AccessToken(t, boss.URL, boss.token, team.AllServers, ""),
	} {
		if err := enrol(token, "another"); !errors.Is(err, gateway.ErrUnauthenticated) {
			t.Errorf("%s: %v", what, err)
		}
	}
	person{boss.site, m.Token}.post(401, "/orgs/acme/approved/ask", "identifier", "npm:a")
	boss.post(200, "/account/password", "current", password, "password", password+"!")
	m.tell(401, laptop.PathStanding, none{})
}

func TestTheFleetShowsEachMemberTheirDue(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	ann, _ := s.member("ann", team.Viewer)
	bob, _ := s.member("bob", team.Viewer)
	rival, _ := s.member("rival", "")
	desk, other := ann.enrolMachine("Desk"), bob.enrolMachine("bobs")
	desk.tell(200, laptop.PathInventory, inventoryOf("npm:gone"))
	desk.tell(200, laptop.PathInventory, inventoryOf("npm:notes", "https://mcp.example.com/mcp"))
	other.tell(200, laptop.PathInventory, inventoryOf("npm:notes", "pypi:only-bob"))

	contains(t, boss.get(acmeFleet), `"owner":"ann@example.com"`, `"seen"`, `"version":"1.2.3"`, `"grade":"C"`, `"protection":"local"`, `"status":"unlisted"`, "only-bob")
	contains(t, boss.browse(http.MethodGet, acmeFleet, nil).body, "&lt;b&gt;entry", "Local policy", "Not approved", "unpinned-version")
	contains(t, boss.get(acmeApproved), `{"identifier":"npm:notes","machines":2,"unprotected":0,"worst_grade":"C"}`)
	for query, want := range map[string]int{"": 2, "dESK": 1, "bob@": 1, "NPM:notes": 2, "gone": 0, "%": 0} {
		if got := strings.Count(boss.get(acmeFleet+"?q="+url.QueryEscape(query)), `"owner"`); got != want {
			t.Errorf("%q finds %d machines, want %d", query, got, want)
		}
	}
	if seen := ann.get(acmeFleet) + ann.get(acmeApproved) + rival.get("/orgs/rival/fleet"); strings.Contains(seen, "bob") || !strings.Contains(seen, "Desk") {
		t.Errorf("others see: %s", seen)
	}
	ann.post(404, acmeFleet+"/"+other.Machine+"/remove")
	rival.post(404, "/orgs/rival/fleet/"+other.Machine+"/remove")
	ann.post(200, acmeFleet+"/"+desk.Machine+"/remove")
	desk.tell(401, laptop.PathInventory, inventoryOf())
	other.tell(200, laptop.PathLeave, none{})
	contains(t, boss.get(acmeApproved), `"unlisted":[]`)
}

func TestAReportHasLimits(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	m := boss.enrolMachine("desk")
	m.tell(200, laptop.PathInventory, inventoryOf("npm:kept"))
	for _, id := range []string{"", "/home/ann/server.js", "https://ann:secret@example.com", "https://example.com/?key=1", "npm:a\x1b[2J", "npm:" + strings.Repeat("a", 300)} {
		m.tell(422, laptop.PathInventory, inventoryOf(id))
	}
	claimed := inventoryOf("npm:a")
	claimed.Servers[0].Protection = team.Managed
	m.tell(422, laptop.PathInventory, claimed)
	m.tell(422, laptop.PathInventory, inventoryOf(strings.Fields(strings.Repeat("npm:a ", team.MaxInstalled+1))...))
	m.tell(413, laptop.PathInventory, team.Inventory{System: strings.Repeat("a", maxMachineBody)})
	contains(t, boss.get(acmeFleet), "npm:kept")
	for i := range 20 {
		m.tell(200, laptop.PathRequest, laptop.ServerRequest{Identifier: fmt.Sprint("npm:wish-", i)})
	}
	contains(t, m.tell(422, laptop.PathRequest, laptop.ServerRequest{Identifier: "npm:one-more"}), "20 requests")
	var err error
	for i := 0; i < 3*reportRate && err == nil; i++ {
		err = laptop.Post(t.Context(), boss.URL+laptop.Enrolment+laptop.PathInventory, m.Token, inventoryOf(), nil)
	}
	contains(t, fmt.Sprint(err), "429")
}

func TestPeopleAskForServersAndAnAdminAnswers(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	ann, _ := s.member("ann", team.Viewer)
	m, bosses := ann.enrolMachine("desk"), boss.enrolMachine("desk")
	m.tell(200, laptop.PathInventory, inventoryOf("pypi:my-tool"))
	m.tell(200, laptop.PathRequest, laptop.ServerRequest{Identifier: "pypi:My_Tool", Reason: "For <reports>"})
	contains(t, boss.post(200, acmeApproved+"/ask", "identifier", "pypi:my-tool").body, `"asked_by":"ann@example.com"`)
	ann.post(422, acmeApproved+"/ask", "identifier", "npm:notes@1.2.3")
	ann.browse(http.MethodPost, acmeApproved+"/ask", url.Values{"identifier": {"https://MCP.example.com/mcp/"}})
	contains(t, boss.browse(http.MethodGet, acmeApproved, nil).body, "For &lt;reports&gt;", "https://mcp.example.com/mcp<", "keeps running")

	boss.post(422, acmeApproved, "identifier", "pypi:my-tool", "decision", "approve", "server", "missing")
	boss.post(200, acmeApproved, "identifier", "pypi:my-tool", "decision", "decline", "note", "Use the wiki.")
	boss.post(200, acmeApproved+"/settings", "unapproved", "block")
	contains(t, m.tell(200, laptop.PathStanding, none{}), `"block_unapproved":true`, `"status":"declined","note":"Use the wiki."`)
	if others := bosses.tell(200, laptop.PathStanding, none{}); strings.Contains(others, "wiki") || strings.Contains(others, "ann") {
		t.Errorf("another's machine is told: %s", others)
	}
	contains(t, ann.get(acmeFleet), `"protection":"blocked"`)
	boss.post(200, acmeApproved, "identifier", "pypi:my-tool", "decision", "approve")
	contains(t, m.tell(200, laptop.PathRequest, laptop.ServerRequest{Identifier: "pypi:my-tool"}), `"status":"approved"`)
	contains(t, ann.get(acmeFleet), `"protection":"local"`, `"status":"approved"`)
	boss.post(200, acmeApproved+"/remove", "identifier", "pypi:my-tool")
	contains(t, ann.get(acmeFleet), `"protection":"blocked"`, `"status":"unlisted"`)
	contains(t, boss.get("/orgs/acme/changes"), "list.ask", "list.decline", "list.settings", "list.remove", "machine.enrol")
}

func TestAServerRegisteredFromTheCatalogManagesItsPackage(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	must(t, boss.state.Teams().AddServer(t.Context(), team.Server{ID: "one", Organization: "acme", Name: "notes", Kind: team.Laptop, Address: "npx -y notes-server@1.0.0"}))
	m := boss.enrolMachine("desk")
	contains(t, m.tell(200, laptop.PathStanding, none{}), `{"identifier":"npm:notes-server","status":"approved","server":"notes","server_id":"one"}`)
	boss.post(200, acmeApproved, "identifier", "npm:notes-server", "decision", "decline")
	contains(t, m.tell(200, laptop.PathStanding, none{}), `{"identifier":"npm:notes-server","status":"declined"}`)
}

func TestAMachineHasItsOwnersPolicyWhileTheyAreAMember(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	ann, user := s.member("ann", team.Viewer)
	id := boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop").field("id")
	boss.post(200, notes+"/policies", "name", "readers", "text", `{"version":"1","default":"deny","tools":{"list_notes":{"limits":[{"counter":"lists","window":"day","max":3}]}}}`)
	boss.post(200, "/orgs/acme/groups", "name", "staff")
	boss.post(200, "/orgs/acme/groups/staff/servers", "server", "notes", "policy", "readers")
	laptopOf := func(e enrolledMachine) *machine {
		m := s.newMachine()
		m.options.Token, m.options.Machine, m.options.ServerID = e.Token, e.Machine, id
		return m
	}
	first := laptopOf(ann.enrolMachine("first"))
	if _, err := laptop.Connect(t.Context(), first.options); !errors.Is(err, gateway.ErrUnauthenticated) {
		t.Fatalf("outside the group: %v", err)
	}
	boss.post(200, "/orgs/acme/groups/staff/members", "email", user.Email)
	session := first.start(first.options.Token)
	contains(t, call(t, session, "list_notes"), "ran")
	contains(t, call(t, session, "delete_notes"), "Denied")
	first.down.Store(true)
	contains(t, call(t, session, "list_notes"), "ran") // a person's only machine counts alone
	first.down.Store(false)
	wait.Until(t, "the queued log arrives", func() bool { return strings.Count(boss.get("/orgs/acme/log.jsonl"), "list_notes") == 2 })

	enrolled := ann.enrolMachine("second")
	second := laptopOf(enrolled).start(enrolled.Token)
	contains(t, call(t, second, "list_notes"), "ran")
	contains(t, call(t, second, "list_notes"), "Denied") // the count is the person's

	boss.post(200, "/orgs/acme/members/"+user.ID+"/remove")
	wait.Until(t, "the gateway refuses", func() bool {
		_, err := first.config.Authenticate(t.Context(), "")
		return errors.Is(err, gateway.ErrUnauthenticated)
	})
	must(t, s.state.Teams().AddMember(t.Context(), "acme", user.ID, team.Viewer))
	enrolled.tell(401, laptop.PathStanding, none{})
	contains(t, boss.get(acmeFleet), `"machines":[]`)
}
