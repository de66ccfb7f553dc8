package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/audit"
)

func TestTheOperatorManagesKeysMessagesAndOverrides(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	store, err := catalogdb.Open(t.Context(), boss.location, catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade})
	must(t, err)
	defer store.Close()
	tool, err := catalog.ParseTool([]byte(`{"name":"list_notes"}`))
	must(t, err)
	_, err = store.Ingest(t.Context(), catalog.Observation{
		Listing:  catalog.Listing{ID: "npm:notes", Source: catalog.Source{Kind: "npm"}, Facts: catalog.Facts{Name: "notes"}},
		Snapshot: &catalog.Snapshot{Sighting: catalog.Sighting{Method: catalog.Listed, Complete: true, Time: time.Now()}, Tools: []catalog.Tool{tool}},
	})
	must(t, err)
	must(t, store.AddMessage(t.Context(), catalogdb.Message{Name: "Visitor", Body: "<script>hello"}))
	shown := func(path string) string { return boss.browse(http.MethodGet, path, nil).body }

	key := boss.post(200, "/operator/keys", "name", "Example Ltd")
	boss.post(200, "/operator/keys/"+key.field("id")+"/revoke")
	contains(t, shown("/operator/keys"), "Example Ltd", "revoked")
	contains(t, shown("/operator/messages"), "&lt;script&gt;hello")
	boss.post(200, "/operator/messages/1/delete")
	contains(t, shown("/operator/messages"), "No messages")
	boss.post(422, "/operator/overrides", "server", "npm:notes", "tool", "missing", "category", "Write", "reason", "It marks them as read.")
	boss.post(200, "/operator/overrides", "server", "npm:notes", "tool", "list_notes", "category", "Write", "reason", "It marks them as read.")
	contains(t, shown("/operator/overrides"), "It marks them as read.")
	boss.post(200, "/operator/overrides/clear", "server", "notes", "tool", "list_notes")
	contains(t, boss.get("/operator/changes"), "key.revoke", "message.delete", "override.clear")
	noLeaks(t, boss, key.field("token"))
}

func TestEveryMessageCanBeReached(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	store, err := catalogdb.Open(t.Context(), boss.location, catalogdb.Classifier{})
	must(t, err)
	defer store.Close()
	for i := range 205 {
		must(t, store.AddMessage(t.Context(), catalogdb.Message{Body: fmt.Sprint("Hello ", i)}))
	}
	if pages, seen := boss.turnPages("/operator/messages", "form[action*='/messages/']"); pages != 2 || seen != 205 {
		t.Errorf("%d messages on %d pages", seen, pages)
	}
	if last := boss.get("/operator/messages?before=2"); strings.Count(last, `"id"`) != 1 {
		t.Errorf("before the second: %s", last)
	}
}

func TestEveryWaitingCallCanBeReached(t *testing.T) {
	boss := newSite(t, Options{}).setUp()
	for i := range 201 {
		_, err := boss.state.Request(t.Context(), audit.Approval{
			ID: fmt.Sprintf("call%03d", i), Organization: "acme", Tool: "delete_notes", Requested: time.Now(), Expires: time.Now().Add(time.Hour),
		})
		must(t, err)
	}
	const inbox = "/orgs/acme/approvals"
	if pages, seen := boss.turnPages(inbox, ".approval form"); pages != 3 || seen != 201 {
		t.Errorf("%d calls on %d pages", seen, pages)
	}
	contains(t, boss.get(inbox+"?offset=100"), `"total":201`, `"next":200`, "call199")
	answered := boss.browse(http.MethodPost, inbox+"/call200?offset=200", url.Values{"decision": {"deny"}})
	back := answered.header.Get("Location")
	contains(t, back, inbox+"?offset=200")
	// That page is now empty, so the one before it is shown.
	contains(t, boss.browse(http.MethodGet, strings.TrimPrefix(back, pagePrefix), nil).body, "approval-call199", `data-live="`+pagePrefix+inbox+`?offset=100"`)
}

// turnPages follows a list's links to its end, and counts the pages and the different forms that fit the selector.
func (p person) turnPages(path, selector string) (pages, forms int) {
	actions := map[string]bool{}
	for query, more := "", true; more; pages++ {
		page, err := goquery.NewDocumentFromReader(strings.NewReader(p.browse(http.MethodGet, path+query, nil).body))
		must(p.t, err)
		for _, form := range page.Find(selector).EachIter() {
			action, _, _ := strings.Cut(form.AttrOr("action", ""), "?")
			actions[action] = true
		}
		query, more = page.Find("a[rel=next]").Attr("href")
	}
	return pages, len(actions)
}
