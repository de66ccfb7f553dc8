package console

import (
	"net/http"
	"testing"

	"github.com/toolward/toolward/internal/team/hosted"
)

func TestAKeyInAServersPathIsNeitherShownNorStoredInTheClear(t *testing.T) {
	const key = "Zm9vYmFyQmF6cXV4MTIzNDU2Nzg5MA=="
	_, handler := notesServer()
	routes := http.NewServeMux()
	routes.Handle("/api/notes-server/"+key+"/mcp", handler)
	upstream := serve(t, routes)
	boss := newSite(t, Options{}, upstream).setUp()
	whole, shown := upstream+"/api/notes-server/"+key+"/mcp", upstream+"/api/notes-server/***/mcp"
	id := boss.post(200, "/orgs/acme/servers", "name", "notes", "url", whole).field("id")
	if saved := boss.post(200, notes+"/credentials", "url", shown); saved.field("address") != shown || saved.field("problem") != "" {
		t.Errorf("saving the form as it is shown gave %s", saved.body)
	}
	contains(t, boss.post(422, notes+"/credentials", "url", shown+"2").body, "whole URL")
	noLeaks(t, boss, key)

	ctx, teams := t.Context(), boss.state.Teams()
	s, err := teams.Server(ctx, id)
	must(t, err)
	s.Address = whole // as the first release stored it
	must(t, teams.UpdateServer(ctx, s))
	must(t, hosted.HideAddresses(ctx, teams))
	must(t, boss.state.Scrub(ctx))
	noLeaks(t, boss, key)
	grant := boss.grant("main", allowAll)
	contains(t, call(t, connect(t, grant.field("url"), grant.field("token")), "list_notes"), "ran")
}
