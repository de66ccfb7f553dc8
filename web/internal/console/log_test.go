package console

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
)

func TestTheLogReadsInWordsAndLocalTime(t *testing.T) {
	s := newSite(t, Options{})
	boss := s.setUp()
	viewer, _ := s.member("viewer", team.Viewer)
	late := time.Now().UTC().Truncate(24 * time.Hour).Add(-49 * time.Hour) // 23:00 in UTC, and 08:00 of the next day in Tokyo
	must(t, s.state.Admit(t.Context(), []*audit.Entry{
		{Record: audit.Record{
			Time: late, Organization: "acme", Server: "notes", Grant: "night", Tool: "purge", Decision: audit.Denied,
			Rule: "all_tools.deny_if[1]", Message: "Denied by policy (rule all_tools.deny_if[1]): the folder is shared.",
		}},
		{Record: audit.Record{Organization: "acme", Server: "files", Grant: "day", Tool: "read", Decision: audit.Denied, Rule: "hide"}},
		{Record: audit.Record{Organization: "rival", Server: "theirs", Grant: "theirs", Tool: "theirs", Decision: audit.Allowed}},
	}))
	page := func(p person, zone, query string) string {
		return p.send(http.MethodGet, pagePrefix+"/orgs/acme/log"+query, "", "Cookie", cookieName+"="+p.token+"; "+zoneCookie+"="+zone).body
	}
	lacks := func(text string, unwanted ...string) {
		t.Helper()
		for _, part := range unwanted {
			if strings.Contains(text, part) {
				t.Errorf("the page has %q", part)
			}
		}
	}
	const words = "Denying rule 2 for all tools"
	local := late.Add(9 * time.Hour)
	all := page(boss, "Asia/Tokyo", "")
	contains(t, all, words+": the folder is shared.", "The policy hides this tool.", ">"+local.Format("2 Jan 15:04:05")+"<",
		`<option value="night">`, `<option value="purge">`, `<option value="files">`)
	lacks(all, "theirs", "(rule ")
	contains(t, page(viewer, "", ""), words+".")
	lacks(page(viewer, "", ""), "folder is shared", "by the rule")
	lacks(page(boss, "", "?server=files"), "purge", "night")
	contains(t, page(boss, "", "?tool=gone"), `<option value="gone" selected>`, "No calls match")

	day := "?since=" + local.Format(time.DateOnly) + "&until=" + local.Format(time.DateOnly)
	contains(t, page(boss, "Asia/Tokyo", day), words)
	for _, zone := range []string{"", "Local", "Mars/Olympus", "../UTC"} {
		contains(t, page(boss, zone, day), "No calls match", "Times are in UTC")
	}
	contains(t, boss.get("/orgs/acme/log?period=week"), `"rule":"all_tools.deny_if[1]"`)
	lacks(boss.get("/orgs/acme/log?period=day"), "purge")
	contains(t, boss.get("/orgs/acme/log?period=year"), "must be hour, day, week or month")

	charts := boss.send(http.MethodGet, pagePrefix+"/orgs/acme/activity?period=month", "", "Cookie", cookieName+"="+boss.token+"; "+zoneCookie+"=Asia/Tokyo")
	contains(t, charts.body, local.Format("2 Jan")+" 00:00: 1 denied")
}
