package console

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	screens "github.com/toolward/toolward/templates/console"
)

func TestAScriptIsToldWhatIsWrongAndChangesNothing(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
	boss.grant("main", allowAll)
	before := boss.get("/orgs/acme/changes")
	for _, c := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"POST", notes + "/policies", `{"name":"x","text":{}}`, 422, `"text" must be a string`},
		{"POST", notes + "/policies", `{"name":"x","base":1.5}`, 422, `"base" must be a whole number`},
		{"POST", notes + "/grants/main", `{"observe":"yes"}`, 422, `"observe" must be true or false`},
		{"POST", notes + "/grants", `{"nam":"x"}`, 422, `no field "nam"`},
		{"POST", notes + "/grants", `[]`, 400, "must be a JSON object"},
		{"POST", notes + "/grants", `name=x`, 400, "line 1, column 2"},
		{"POST", notes + "/grants", `{"name":`, 400, "one JSON object"},
		{"POST", notes + "/settings", `{}`, 422, "record_values"},
		{"POST", "/orgs/acme/webhook", ``, 422, "Give the url"},
		{"POST", notes + "/policies/main/rollback", `{"version":9,"base":1}`, 422, "no version 9"},
		{"GET", notes + "/policies/main/policy.json?version=v1", ``, 422, "version's number"},
		{"POST", "/orgs", `{"name":"Acme\u202e"}`, 422, "<U+202E>"},
		{"POST", "/account/tokens", `{"name":"ci\u001b[2J"}`, 422, "<U+001B>"},
	} {
		if r := boss.script(c.method, c.path, c.body); r.status != c.status || !strings.Contains(r.field("detail"), c.want) {
			t.Errorf("%s %s %s: status %d, want %d and %q: %s", c.method, c.path, c.body, r.status, c.status, c.want, r.body)
		}
	}
	if after := boss.get("/orgs/acme/changes"); after != before {
		t.Errorf("refused requests made changes: %s", after)
	}
	boss.post(200, "/orgs", "name", "\u0645\u06cc\u200c\u0631\u0648\u0645") // Persian needs the non-joiner
	boss.post(200, "/orgs/acme/webhook", "url", "")
	boss.post(200, notes+"/settings", "record_values", false)
	weak := boss.script(http.MethodPut, notes+"/policies/main/policy.json", `{"version":"1","default":"deny"}`, "If-Match", `W/"1"`)
	contains(t, weak.body, `"version":2`)
}

func TestAnOlderPinBringsTheNoticeBack(t *testing.T) {
	server, handler := notesServer()
	upstream := serve(t, handler)
	boss := newSite(t, Options{}, upstream).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
	boss.post(200, notes+"/policies", "name", "main", "profile", "supervised")
	acceptTheOneNotice := func() {
		t.Helper()
		var overview screens.Overview
		must(t, json.Unmarshal([]byte(boss.get(notes)), &overview))
		if len(overview.Changes) != 1 {
			t.Fatalf("want one notice, got %+v", overview.Changes)
		}
		change := overview.Changes[0]
		contains(t, boss.browse(http.MethodGet, notes, nil).body, "</code> <strong>has changed.")
		contains(t, change.Diff, "newest first")
		boss.post(200, notes+"/accept", "tool", change.Tool, "digest", change.Digest)
		contains(t, boss.get(notes+"/policies/main/policy.json"), string(change.Digest))
		if page := boss.get(notes); strings.Contains(page, `"diff"`) {
			t.Errorf("a notice outlasted its acceptance: %s", page)
		}
	}
	addTool(server, "list_notes", "Lists the notes, newest first.")
	boss.post(200, notes+"/refresh")
	acceptTheOneNotice()
	boss.post(200, notes+"/policies/main/rollback", "version", 1, "base", 2)
	acceptTheOneNotice()
}
