package console

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/policy"
	screens "github.com/toolward/toolward/templates/console"
)

func TestANewPolicyAsksTheInboxAboutAHarmfulCall(t *testing.T) {
	for _, kind := range []string{"hosted", "laptop"} {
		t.Run(kind, func(t *testing.T) {
			boss := withNotes(t)
			boss.browse(http.MethodPost, notes+"/policies", boss.builderForm(""))
			text := boss.get(notes + "/policies/default/policy.json")
			if kind == "laptop" {
				boss = newSite(t, Options{}).setUp()
				boss.post(200, "/orgs/acme/servers", "name", "notes", "kind", "laptop")
			}
			grant, result := boss.grant("main", text), make(chan string)
			var session *mcp.ClientSession
			if kind == "laptop" {
				session = boss.newMachine().start(grant.field("token"))
			} else {
				session = connect(t, grant.field("url"), grant.field("token"))
			}
			contains(t, call(t, session, "list_notes"), "ran")
			go func() { result <- call(t, session, "delete_notes") }()
			var queue screens.Queue
			wait.Until(t, "the call is in the inbox", func() bool {
				must(t, json.Unmarshal([]byte(boss.get("/orgs/acme/approvals")), &queue))
				return len(queue.Approvals) > 0
			})
			contains(t, queue.Approvals[0].Reason, "destroy data")
			boss.post(200, "/orgs/acme/approvals/"+queue.Approvals[0].ID, "decision", "approve")
			contains(t, <-result, "ran delete_notes")
			wait.Until(t, "the call is in the log", func() bool { return strings.Contains(boss.get("/orgs/acme/log.jsonl"), `"effects":["destroys"]`) })
			contains(t, boss.get("/orgs/acme/log.csv"), ",arguments,effects,chain\n", ",reads,\n", ",destroys,After private data from a result of list_notes on notes.\n")
			contains(t, boss.browse(http.MethodGet, "/orgs/acme/log", nil).body, "Effects: destroys.")
		})
	}
}

func TestTheBuilderSetsEffectsAndKeepsOtherRules(t *testing.T) {
	admin := withNotes(t)
	admin.grant("default", `{"version":"1","default":"allow","effects":[
		{"effect":"spends","action":"deny","reason":"No."}, // why
		{"effect":["destroys","opaque"],"action":"require_approval"},
		{"effect":"destroys","tools":"delete_*","subjects":"drafts","action":"allow"}]}`)
	before := admin.saved("default").Effects
	contains(t, admin.browse(http.MethodGet, notes+"/builder", nil).body,
		"Do not ask about a call of delete_* that would destroy data (drafts).", "Ask about a call of any tool that would do something")
	admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("", "mode list_notes", "deny"))
	if doc := admin.saved("default"); !reflect.DeepEqual(doc.Effects, before) || policyedit.ModeOf(doc, "list_notes") != policyedit.Deny {
		t.Errorf("a change to a tool left %+v", doc)
	}
	for _, action := range []policy.Action{policy.ActionDeny, policy.ActionAllow, policy.ActionRequireApproval} {
		for _, kind := range []catalog.EffectKind{catalog.Spends, catalog.Destroys, catalog.Persists} {
			admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("", "effect "+string(kind), string(action)))
			if got := admin.builderForm("").Get("effect " + string(kind)); got != string(action) {
				t.Errorf("%s was set to %s, and is %s", kind, action, got)
			}
		}
	}
	contains(t, admin.get(notes+"/policies/default/policy.json"), "// why", "opaque", "drafts")
	if r := admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("", "effect spends", "maybe")); r.status != http.StatusUnprocessableEntity {
		t.Errorf("an unknown action gave %d", r.status)
	}
}

func TestLimitingAToolBringsTheRulesOnEffectsThatItsPageShowed(t *testing.T) {
	admin := withNotes(t)
	admin.grant("default", allowAll)
	for range 2 {
		admin.browse(http.MethodPost, notes+"/policies", admin.builderForm("limit=delete_notes"))
	}
	want := []policy.EffectRule{{Effects: catalog.HarmfulEffects(), Tools: []string{"delete_notes"}, Action: policy.ActionRequireApproval}}
	if got := admin.saved("default").Effects; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
