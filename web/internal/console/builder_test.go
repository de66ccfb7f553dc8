package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/policy"
)

const onlyList = `{"version":"1","default":"deny","tools":{"list_notes":{}}}`

func withNotes(t *testing.T) person {
	_, handler := notesServer()
	upstream := serve(t, handler)
	admin := newSite(t, Options{}, upstream).setUp()
	admin.post(200, "/orgs/acme/servers", "name", "notes", "url", upstream)
	return admin
}

// builderForm returns what a browser would send from the builder, with some fields changed.
func (p person) builderForm(query string, pairs ...string) url.Values {
	page, err := goquery.NewDocumentFromReader(strings.NewReader(p.browse(http.MethodGet, notes+"/builder?"+query, nil).body))
	must(p.t, err)
	form := url.Values{}
	for _, input := range page.Find(".builder input:not([type=radio]), .builder input[checked]").EachIter() {
		form.Set(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	for _, choice := range page.Find(".builder select").EachIter() {
		form.Set(choice.AttrOr("name", ""), choice.Find("[selected]").AttrOr("value", choice.Find("option").AttrOr("value", "")))
	}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func (p person) saved(name string) *policy.Document {
	doc, err := policy.Parse([]byte(p.get(notes + "/policies/" + name + "/policy.json")))
	must(p.t, err)
	return doc
}

func TestSaveRefusesWhatItCannotKeep(t *testing.T) {
	admin := withNotes(t)
	admin.grant("default", allowAll)
	for want, fields := range map[string][]string{
		"give a value":        {"rule_test", "lte args.count"},
		"Choose the argument": {"rule_list", "deny_if"},
		"always denied":       {"rule_list", "approve_if", "rule_test", "daily_sum args.count", "rule_value", "5"},
		"Give the most calls": {"max list_notes", ""},
		"a whole number":      {"max list_notes", "1,5"},
		"at most 300":         {"note", strings.Repeat("a", 301)},
	} {
		r := admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("limit=list_notes", fields...))
		if r.status != http.StatusUnprocessableEntity {
			t.Fatalf("%q: status %d", fields, r.status)
		}
		contains(t, r.body, want, `value="`+fields[1]+`"`)
	}
	admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("limit=list_notes", "rule_list", "deny_if", "rule_test", "exists args.count"))
	if rules := admin.saved("default").Tools["list_notes"].DenyIf; len(rules) != 1 {
		t.Errorf("a rule that needs no value was saved as %v", rules)
	}
}

func TestTheDefaultLeavesEachToolAsItIsShown(t *testing.T) {
	admin := withNotes(t)
	admin.grant("closed", onlyList)
	admin.grant("open", allowAll)
	for name, c := range map[string]struct {
		fallback policy.Action
		want     policyedit.Mode
	}{"closed": {policy.ActionAllow, policyedit.Hide}, "open": {policy.ActionDeny, policyedit.Allow}} {
		admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("policy="+name, "default", string(c.fallback)))
		if doc := admin.saved(name); doc.Default != c.fallback || policyedit.ModeOf(doc, "delete_notes") != c.want {
			t.Errorf("%s: delete_notes was shown as %s, and saved as %s", name, c.want, policyedit.ModeOf(doc, "delete_notes"))
		}
	}
}

func TestLimitingAToolChangesThePolicyThatIsInUse(t *testing.T) {
	admin := withNotes(t)
	admin.post(200, notes+"/policies", "name", "a-draft", "text", allowAll)
	grant := admin.grant("production", allowAll)
	admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("limit=delete_notes&profile=read-only"))
	if result := call(t, connect(t, grant.field("url"), grant.field("token")), "delete_notes"); strings.Contains(result, "ran") {
		t.Errorf("the limited tool gave %q", result)
	}
	admin.grant("staging", allowAll)
	contains(t, admin.browse(http.MethodGet, notes+"/builder?limit=delete_notes", nil).body, "has another policy", "policy=staging&amp;limit=delete_notes")
}

func TestOnlyAPolicyThatAGrantEnforcesIsCalledInForce(t *testing.T) {
	admin := withNotes(t)
	admin.post(200, notes+"/policies", "name", "default", "text", onlyList)
	check := func(when string, want bool) {
		t.Helper()
		for _, path := range []string{"/policies/default?done=saved", "/builder", "/grants?done=saved"} {
			body := strings.ToLower(admin.browse(http.MethodGet, notes+path, nil).body)
			if claimed := strings.Contains(body, "in force") || strings.Contains(body, "and enforce") || strings.Contains(body, "enforcing"); claimed != want {
				t.Errorf("%s, %s says that it is in force: %v", when, path, claimed)
			}
		}
	}
	check("with no grant", false)
	grant := notes + "/grants/" + admin.post(200, notes+"/grants", "name", "agent", "policy", "default", "observe", true).field("id")
	check("with one that observes", false)
	admin.post(200, grant, "observe", false)
	check("with one that enforces", true)
	admin.post(200, grant+"/revoke")
	check("once that is revoked", false)
}
