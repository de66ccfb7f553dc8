package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const groups = "/orgs/acme/groups"

// groupedSite has Ann in the groups readers and writers, which have the server notes under policies of their names.
func groupedSite(t *testing.T) (boss, ann person, endpoint string) {
	_, handler := notesServer()
	upstream := serve(t, handler)
	s := newSite(t, Options{}, upstream)
	boss = s.setUp()
	endpoint = s.URL + "/mcp/" + boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream).field("id")
	ann, _ = s.member("ann", team.Viewer)
	for _, g := range [][2]string{
		{"readers", `{"version":"1","default":"deny","tools":{"list_notes":{"limits":[{"counter":"lists","window":"day","max":5}]}}}`},
		{"writers", `{"version":"1","default":"allow","tools":{"delete_notes":{"action":"require_approval"}}}`},
	} {
		boss.post(200, notes+"/policies", "name", g[0], "text", g[1])
		boss.post(200, groups, "name", g[0])
		boss.post(200, groups+"/"+g[0]+"/members", "email", " Ann@example.com")
		boss.post(200, groups+"/"+g[0]+"/servers", "server", "notes", "policy", g[0])
	}
	return boss, ann, endpoint
}

func TestAPersonsPageFollowsTheOrderOfGroups(t *testing.T) {
	boss, ann, _ := groupedSite(t)
	contains(t, ann.get(annsPage), `"group":"readers","server":"notes","policy":"readers","observe":false,"basis":"console","overruled":[{"group":"writers"`,
		`"access":"hidden"`, `"access":"limited"`, "At most 5 calls per day.")
	contains(t, ann.browse(http.MethodGet, annsPage, nil).body, "It comes before writers (policy writers).", "policies are never merged")
	boss.post(200, groups+"/writers/move", "position", 1)
	contains(t, ann.get(annsPage), `"overruled":[{"group":"readers"`, `"access":"asks"`, `"access":"allowed"`)
	boss.post(200, groups+"/writers/servers/notes", "observe", true)
	contains(t, ann.browse(http.MethodGet, annsPage, nil).body, "only observes")
	boss.browse(http.MethodPost, groups+"/writers/servers/notes", url.Values{"policy": {"writers"}}) // with the box cleared
	contains(t, ann.get(annsPage), `"policy":"writers","observe":false`)
	boss.post(200, groups+"/writers/servers/notes", "policy", "")
	contains(t, ann.get(annsPage), `"tools":[]`)
	boss.post(200, groups+"/writers/members/remove", "email", "ann@example.com")
	contains(t, ann.get(annsPage), `"policy":"readers"`, `"overruled":[]`)
	boss.post(200, groups+"/readers/servers/notes/remove")
	boss.post(200, groups+"/writers/delete")
	contains(t, ann.get(annsPage), `"servers":[]`)
	contains(t, boss.get("/orgs/acme/changes"), "Made the group readers", "Added ann@example.com to the group readers", "Moved the group writers to position 1, before readers",
		"policy writers, observe-only on", "Kept the server notes from the group writers", "Took ann@example.com out", "Took the server notes from", "Deleted the group writers")

	boss.browse(http.MethodPost, groups+"/everyone/servers", url.Values{"server": {"notes/writers"}})
	contains(t, ann.get(annsPage), `"policy":"writers","observe":false,"basis":"member"`)
	boss.post(200, groups, "name", "zebras")
	if list := ann.get(groups); strings.Index(list, "zebras") > strings.Index(list, team.Everyone) {
		t.Errorf("everyone is not last: %s", list)
	}
}

func TestBadChangesToGroupsAreRefused(t *testing.T) {
	boss, _, _ := groupedSite(t)
	before := boss.get(groups)
	boss.post(422, groups, "name", "Everyone")
	boss.post(422, groups, "name", "readers")
	boss.post(422, groups, "name", "new", "admits", true)
	boss.post(422, groups, "name", "new", "provider_group", "a\nb")
	boss.post(422, groups+"/readers/move", "position", 3)
	boss.post(422, groups+"/readers/servers", "server", "notes", "policy", "missing")
	boss.post(409, groups+"/readers/members", "email", "ann@example.com")
	boss.post(409, groups+"/everyone/delete")
	boss.post(409, groups+"/everyone/servers/notes", "policy", "writers")
	boss.post(404, groups+"/missing/delete")
	contains(t, boss.post(409, notes+"/policies/readers/delete").body, "The group readers uses this policy")
	contains(t, boss.browse(http.MethodPost, groups, url.Values{"name": {"a<b"}}).body, `value="a&lt;b"`, "Give a name")
	if after := boss.get(groups); after != before {
		t.Errorf("the groups were %s and are %s", before, after)
	}
}

func TestPoliciesNameTheGroupsThatEnforceThem(t *testing.T) {
	boss, _, _ := groupedSite(t)
	contains(t, boss.browse(http.MethodGet, notes+"/builder", nil).body, "enforced on the calls of the group readers.", "The group writers has another policy", "Save and enforce")
	contains(t, boss.browse(http.MethodGet, notes+"/policies", nil).body, "the group writers")
	contains(t, boss.browse(http.MethodGet, notes+"/grants", nil).body, "policy readers")
	boss.post(200, notes+"/delete", "confirm", "notes")
	contains(t, boss.get(groups+"/readers"), `"servers":[]`)
}

func TestAMembersCallsCountWhereAGrantsDo(t *testing.T) {
	boss, ann, endpoint := groupedSite(t)
	session := connect(t, endpoint, signintest.AccessToken(t, ann.URL, ann.token, team.Resource(strings.TrimPrefix(endpoint, ann.URL)), ""))
	contains(t, call(t, session, "list_notes"), "ran list_notes")
	contains(t, call(t, session, "delete_notes"), "not available")
	boss.post(200, groups, "name", "empty")
	for query, want := range map[string]int{"grant=ann@example.com": 2, "group=readers": 2, "group=everyone&decision=deny": 1, "group=empty": 0} {
		if got := strings.Count(boss.get("/orgs/acme/log.jsonl?"+query), "\n"); got != want {
			t.Errorf("%s selects %d calls, want %d", query, got, want)
		}
	}
	contains(t, boss.browse(http.MethodGet, "/orgs/acme/log?group=readers", nil).body, `<option value="readers" selected`, `<option value="writers"`)
	contains(t, boss.get("/orgs/acme/log?group=missing"), "no group")
	contains(t, boss.get("/orgs/acme/activity"), `"counter":"lists"`, `"grant":"ann@example.com"`)
	for name, replayed := range map[string]bool{"readers": true, "writers": false} {
		draft := boss.post(200, notes+"/builder", "name", name, "base", 1, "text", `{"version":"1","default":"deny"}`).body
		if strings.Contains(draft, `"grant":"ann@example.com"`) != replayed {
			t.Errorf("a draft of %s: %s", name, draft)
		}
	}

	boss.post(200, groups+"/readers/servers/notes", "observe", true)
	contains(t, call(t, session, "delete_notes"), "ran delete_notes")
	boss.post(200, groups+"/readers/servers/notes", "policy", "")
	contains(t, call(t, session, "list_notes"), "error: ")
}

func TestAMembersCallsShareTheMemoryOfTheirGrants(t *testing.T) {
	boss, ann, endpoint := groupedSite(t)
	boss.post(200, notes+"/policies", "name", "guard", "profile", "guarded")
	boss.post(200, groups+"/readers/servers/notes", "policy", "guard")
	contains(t, ann.get(annsPage), "A call with no arguments needs approval, since it would destroy data")
	session := connect(t, endpoint, signintest.AccessToken(t, ann.URL, ann.token, team.Resource(strings.TrimPrefix(endpoint, ann.URL)), ""))
	contains(t, call(t, session, "list_notes"), "ran list_notes")
	wait.Until(t, "the result is remembered", func() bool { return strings.Contains(ann.get("/orgs/acme/memory"), "list_notes") })
	contains(t, boss.get("/orgs/acme/memory"), "ann@example.com")
}
