package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

// everyServer connects to /mcp as a client that the person has signed in.
func (p person) everyServer() *mcp.ClientSession {
	return connect(p.t, p.URL+string(team.AllServers), signintest.AccessToken(p.t, p.URL, p.token, team.AllServers, ""))
}

func awaitTools(t *testing.T, session *mcp.ClientSession, want string) {
	t.Helper()
	wait.Until(t, "the tools are "+want, func() bool {
		var names []string
		for tool, err := range session.Tools(t.Context(), nil) {
			must(t, err)
			names = append(names, tool.Name)
		}
		return strings.Join(names, " ") == want
	})
}

func TestOneEndpointServesWhatAPersonsGroupsGive(t *testing.T) {
	t.Parallel()
	const groups, once = "/orgs/acme/groups", `{"version":"1","default":"deny","tools":{"list_notes":{"limits":[{"counter":"c","window":"hour","max":1}]}}}`
	_, handler := notesServer()
	origin := serve(t, handler)
	boss := newSite(t, Options{}, origin).setUp()
	ann, annUser := boss.member("ann", team.Viewer)
	bob, _ := boss.member("bob", team.Viewer)
	anns, bobs := ann.everyServer(), bob.everyServer()
	awaitTools(t, anns, "")

	id := boss.post(200, "/orgs/acme/servers", "name", "notes", "url", origin).field("id")
	boss.post(200, "/orgs/acme/servers", "name", "wiki", "url", origin)
	boss.post(200, "/orgs/acme/servers", "name", "editor", "kind", "laptop")
	boss.post(200, groups, "name", "writers")
	boss.post(200, groups+"/writers/members", "email", annUser.Email)
	for _, given := range [][3]string{{team.Everyone, "notes", once}, {"writers", "wiki", allowAll}, {team.Everyone, "editor", allowAll}} {
		boss.post(200, "/orgs/acme/servers/"+given[1]+"/policies", "name", "main", "text", given[2])
		boss.post(200, groups+"/"+given[0]+"/servers", "server", given[1], "policy", "main")
	}
	awaitTools(t, anns, "notes__list_notes wiki__delete_notes wiki__list_notes")
	awaitTools(t, bobs, "notes__list_notes")
	contains(t, call(t, anns, "wiki__delete_notes"), "ran delete_notes")
	contains(t, call(t, anns, "notes__delete_notes"), "Denied")
	contains(t, call(t, bobs, "wiki__list_notes"), "none of your servers")
	contains(t, boss.get("/orgs/acme/log?server=wiki"), `"tool":"delete_notes"`, annUser.Email)
	contains(t, boss.browse(http.MethodGet, "/orgs/acme/log", nil).body, "wiki__list_notes")

	// A limit counts the person's calls at both addresses.
	contains(t, call(t, anns, "notes__list_notes"), "ran list_notes")
	direct := connect(t, boss.URL+hosted.Prefix+id, signintest.AccessToken(t, boss.URL, ann.token, team.ServerResource(id), ""))
	contains(t, call(t, direct, "list_notes"), "limit")

	agent := connect(t, boss.URL+string(team.AllServers), boss.grant("robot", allowAll).field("token"))
	awaitTools(t, agent, "notes__delete_notes notes__list_notes")

	boss.post(200, "/orgs/acme/members/"+annUser.ID+"/remove")
	contains(t, call(t, anns, "wiki__list_notes"), "error: ")
	contains(t, call(t, bobs, "notes__list_notes"), "ran list_notes")
	contains(t, boss.send(http.MethodPost, string(team.AllServers), "{}").header.Get("WWW-Authenticate"), "oauth-protected-resource/mcp")
}

func TestOneEndpointLeadsEachPersonToTheirOwnAccount(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless ", stateless), func(t *testing.T) {
			k := newKeyed(t, stateless)
			k.post(200, "/orgs/acme/groups/"+team.Everyone+"/servers", "server", "notes", "policy", "main")
			ann, annUser := k.member("ann", team.Viewer)
			bob, bobUser := k.member("bob", team.Viewer)
			anns, bobs := ann.everyServer(), bob.everyServer()
			awaitTools(t, anns, "notes__whoami")
			contains(t, call(t, anns, "notes__whoami"), ownPage+"?for="+annUser.ID)
			ann.connectKey("key-of-ann")
			contains(t, call(t, anns, "notes__whoami"), "you are Bearer key-of-ann")
			contains(t, call(t, bobs, "notes__whoami"), ownPage+"?for="+bobUser.ID)
			bob.connectKey("key-of-bob")
			contains(t, call(t, bobs, "notes__whoami"), "you are Bearer key-of-bob")
			contains(t, call(t, anns, "notes__whoami"), "you are Bearer key-of-ann")

			// Nobody has had an account with which to list this one's tools.
			const vault = "/orgs/acme/servers/vault"
			k.post(200, "/orgs/acme/servers", "name", "vault", "url", k.other)
			k.post(200, vault+"/accounts", "account", "key", "header", "Authorization", "prefix", "Bearer")
			k.post(200, vault+"/policies", "name", "main", "text", `{"version":"1","default":"deny","tools":{"whoami":{}}}`)
			k.post(200, "/orgs/acme/groups/"+team.Everyone+"/servers", "server", "vault", "policy", "main")
			awaitTools(t, anns, "notes__whoami vault__connect_account")
			contains(t, call(t, anns, "vault__connect_account"), vault+"/account")
			ann.post(200, vault+"/account/key", "keys", map[string]string{"Authorization": "key-to-the-vault"})
			awaitTools(t, anns, "notes__whoami vault__whoami")
			contains(t, call(t, anns, "vault__whoami"), "you are Bearer key-to-the-vault")
		})
	}
}
