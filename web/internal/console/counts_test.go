package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/testenv/wait"
)

func limited(scope string, most int) string {
	return fmt.Sprintf(`{"version":"1","default":"allow","tools":{"list_notes":{"limits":[{"counter":"lists","window":"day","max":%d,"scope":%q}]}}}`, most, scope)
}

func laptopSite(t *testing.T) person {
	t.Parallel()
	boss := newSite(t, Options{}).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	return boss
}

func TestAGrantOrServerInheritsNoCountsFromItsName(t *testing.T) {
	_, handler := notesServer()
	upstream := serve(t, handler)
	boss := newSite(t, Options{}, upstream).setUp()
	once := func(grant reply) {
		t.Helper()
		session := connect(t, grant.field("url"), grant.field("token"))
		contains(t, call(t, session, "list_notes"), "ran")
		contains(t, call(t, session, "list_notes"), "Denied")
	}
	for _, scope := range []string{"server", "server", "grant"} {
		boss.script(http.MethodPost, notes+"/delete", `{"confirm":"notes"}`)
		boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
		once(boss.grant("main", limited(scope, 1)))
	}
	boss.post(200, notes+"/grants/main/revoke")
	once(boss.post(200, notes+"/grants", "name", "main", "policy", "main"))
	contains(t, boss.get("/orgs/acme/activity"), `"server":"notes","grant":"main"`, `"used":1`)
	rotated := boss.post(200, notes+"/grants/main/rotate")
	contains(t, call(t, connect(t, rotated.field("url"), rotated.field("token")), "list_notes"), "Denied")
}

func TestAReissuedGrantStartsAfreshOnTheSameLaptop(t *testing.T) {
	boss := laptopSite(t)
	m := boss.newMachine()
	contains(t, call(t, m.start(boss.grant("main", limited("grant", 1)).field("token")), "list_notes"), "ran")
	boss.post(200, notes+"/grants/main/revoke")
	contains(t, call(t, m.start(boss.post(200, notes+"/grants", "name", "main", "policy", "main").field("token")), "list_notes"), "ran")
}

func TestOfflineLaptopsExceedNoCapThatTheyShare(t *testing.T) {
	for _, scope := range []string{"server", "global", "grant"} {
		t.Run(scope, func(t *testing.T) {
			boss := laptopSite(t)
			first, second := boss.newMachine(), boss.newMachine()
			token := boss.grant("ann", limited(scope, 2)).field("token")
			other := token
			if scope != "grant" {
				other = boss.grant("bob", limited(scope, 2)).field("token")
			}
			first.start(token)
			b, a := second.start(other), first.start(token)
			contains(t, call(t, a, "list_notes"), "ran")
			first.down.Store(true)
			second.down.Store(true)
			for range 2 { // as the outage is noticed, and after
				contains(t, call(t, a, "list_notes"), "shared with other machines")
				contains(t, call(t, b, "list_notes"), "shared with other machines")
			}
			contains(t, call(t, a, "delete_notes"), "ran")
			second.down.Store(false)
			wait.Until(t, "the rest is spent", func() bool { return strings.Contains(call(t, b, "list_notes"), "ran") })
			contains(t, call(t, b, "list_notes"), "is reached")
		})
	}
}

func TestOfflineCallsAreChargedEvenAfterARotation(t *testing.T) {
	boss := laptopSite(t)
	m := boss.newMachine()
	session := m.start(boss.grant("main", limited("grant", 3)).field("token"))
	m.down.Store(true)
	contains(t, call(t, session, "list_notes"), "ran")
	contains(t, call(t, session, "list_notes"), "ran")
	token := boss.post(200, notes+"/grants/main/rotate").field("token")
	m.down.Store(false)
	m.start(token)
	wait.Until(t, "the calls are charged", func() bool { return strings.Contains(boss.get("/orgs/acme/activity"), `"used":2,"max":3`) })
}

func TestABacklogIsChargedOnceAndOnlyToTheGrantsOwnLimits(t *testing.T) {
	boss := laptopSite(t)
	token, bare := boss.grant("main", limited("server", 2)).field("token"), boss.post(200, notes+"/grants", "name", "bare").field("token")
	send := func(token string, id int, fields string) {
		t.Helper()
		body := fmt.Sprintf(`[{"id":%d,"decision":"allow",%s"charges":[{"Counter":"lists","Window":86400000000000,"Scope":"server","Max":"2","Amount":"2"}]}]`, id, fields)
		if r := boss.send(http.MethodPost, laptop.Prefix+laptop.PathBacklog, body, "Authorization", "Bearer "+token); r.status != http.StatusOK {
			t.Fatalf("status %d: %s", r.status, r.body)
		}
	}
	send(token, 1, "")
	send(token, 1, "")
	send(token, 2, "") // it has run, so it counts though it does not fit
	send(token, 3, `"outcome":"not_sent",`)
	send(token, 4, `"time":"2020-01-01T00:00:00Z",`)
	send(bare, 5, "")
	contains(t, boss.get("/orgs/acme/activity"), `"used":4,"max":2`)
	if log := boss.get("/orgs/acme/log.jsonl"); strings.Count(log, `"decision":"allow"`) != 5 {
		t.Errorf("want five records:\n%s", log)
	}
}

func TestAReissuedGrantInheritsNoApproval(t *testing.T) {
	boss := laptopSite(t)
	boss.post(200, notes+"/grants", "name", "main")
	call := audit.Approval{ID: "first", Organization: "acme", Server: "notes", Grant: "main", Call: "same", Requested: time.Now(), Expires: time.Now().Add(time.Hour)}
	_, err := boss.state.Request(t.Context(), call)
	must(t, err)
	must(t, boss.state.Answer(t.Context(), "acme", "first", audit.Answer{Status: audit.Approved}))
	boss.post(200, notes+"/grants/main/revoke")
	boss.post(200, notes+"/grants", "name", "main")
	call.ID = "second"
	stored, err := boss.state.Request(t.Context(), call)
	if must(t, err); stored.Status != audit.Pending {
		t.Errorf("the new grant's call is %s", stored.Status)
	}
}
