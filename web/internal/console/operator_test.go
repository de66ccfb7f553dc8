package console

import (
	"net/http"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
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
