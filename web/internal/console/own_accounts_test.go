package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
	"github.com/toolward/toolward/internal/testenv/signintest"
	"github.com/toolward/toolward/internal/testenv/wait"
)

const ownPage = notes + "/account"

// whoServer has a tool, "whoami", that answers with a header of the call.
func whoServer(header string, stateless bool) (*mcp.Server, http.Handler) {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "whoami", Description: "Shows the current user.", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "you are " + r.Extra.Header.Get(header)}}}, nil
		})
	return server, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless})
}

// A keyed is two replicas with the server notes, which was shared and now takes each person's key.
type keyed struct {
	person   // the admin
	second   *site
	id       string
	upstream *mcp.Server
	other    string // an origin that it may move to
	shared   atomic.Int32
}

func newKeyed(t *testing.T, stateless bool) *keyed {
	t.Parallel()
	k := new(keyed)
	var handler http.Handler
	k.upstream, handler = whoServer("Authorization", stateless)
	checked := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" {
			k.shared.Add(1)
		} else if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer key-") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	origin := serve(t, checked)
	k.other = serve(t, checked)
	first := newSite(t, Options{}, origin, k.other)
	k.person, k.second = first.setUp(), openSite(t, first.location, Options{}, origin, k.other)
	k.id = k.post(200, "/orgs/acme/servers", "name", "notes", "url", origin, "headers", "X-Key: shared-key").field("id")
	k.post(200, notes+"/policies", "name", "main", "text", allowAll)
	k.post(200, notes+"/accounts", "account", "key", "header", "authorization", "prefix", "Bearer")
	k.shared.Store(0)
	t.Cleanup(func() {
		if k.shared.Load() > 0 {
			t.Error("the shared key was sent")
		}
	})
	return k
}

// holder makes a member who holds a grant with their name.
func (p person) holder(name string) (member person, user team.User, token string) {
	member, user = p.member(name, team.Viewer)
	return member, user, p.post(200, notes+"/grants", "name", name, "policy", "main", "holder", user.Email).field("token")
}

func (p person) connectKey(key string) {
	p.t.Helper()
	p.post(200, ownPage+"/key", "keys", map[string]string{"Authorization": key})
}

func eventually(t *testing.T, session *mcp.ClientSession, want string) {
	t.Helper()
	wait.Until(t, "the answer has "+want, func() bool { return strings.Contains(call(t, session, "whoami"), want) })
}

func TestEachCallCarriesItsOwnPersonsKey(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless ", stateless), func(t *testing.T) {
			k := newKeyed(t, stateless)
			endpoint := k.second.URL + hosted.Prefix + k.id
			ann, annUser, annToken := k.holder("ann")
			bob, bobUser, bobToken := k.holder("bob")
			k.connectKey("key-of-the-admin")
			anns, bobs := connect(t, endpoint, annToken), connect(t, endpoint, bobToken)
			listed, err := anns.ListTools(t.Context(), nil)
			if err != nil || len(listed.Tools) != 1 {
				t.Fatalf("before connecting, the list is %v, %v", listed, err)
			}
			link := regexp.MustCompile(`/console(\S+),`).FindStringSubmatch(call(t, anns, "whoami"))
			if link == nil || link[1] != ownPage+"?for="+annUser.ID {
				t.Fatalf("the link is %v", link)
			}
			for who, want := range map[person]int{ann: 200, bob: 403, {k.site, "nobody"}: 303} {
				if got := who.browse(http.MethodGet, link[1], nil); got.status != want {
					t.Errorf("the link gave %d, want %d", got.status, want)
				}
			}
			contains(t, ann.browse(http.MethodPost, ownPage+"/key", url.Values{"keys.Authorization": {" Bearer key-of-ann\n"}}).header.Get("Location"), "done=connected")
			eventually(t, anns, "you are Bearer key-of-ann")
			contains(t, call(t, bobs, "whoami"), "you have not connected one", bobUser.ID)
			contains(t, call(t, connect(t, endpoint, k.post(200, notes+"/grants", "name", "robot", "policy", "main", "holder", "nobody").field("token")), "whoami"), "held by nobody")

			bob.connectKey("mistyped")
			eventually(t, bobs, "has refused your account")
			bob.connectKey("key-of-bob")
			eventually(t, bobs, "key-of-bob")
			var all sync.WaitGroup
			for range 10 {
				all.Go(func() { contains(t, call(t, anns, "whoami"), "key-of-ann") })
				all.Go(func() { contains(t, call(t, bobs, "whoami"), "key-of-bob") })
				all.Go(func() { contains(t, call(t, connect(t, endpoint, bobToken), "whoami"), "key-of-bob") })
			}
			all.Wait()
			contains(t, ann.get("/orgs/acme/accounts"), `"connected":"20`)
			contains(t, ann.browse(http.MethodGet, "/orgs/acme/accounts", nil).body, "Connected")
			noLeaks(t, k.person, "key-of-ann", "key-of-bob", "key-of-the-admin")

			ann.post(200, ownPage+"/disconnect")
			eventually(t, anns, "you have not connected one")
			contains(t, k.get(notes+"/settings"), `"connected":["bob@example.com","operator@example.com"]`, `"header_names":[]`)
			k.post(200, "/orgs/acme/members/"+bobUser.ID+"/remove")
			must(t, k.state.Teams().AddMember(t.Context(), "acme", bobUser.ID, team.Viewer))
			contains(t, k.get(notes+"/settings"), `"connected":["operator@example.com"]`)
		})
	}
}

func TestAnAdminCannotMintATokenThatActsAsAMember(t *testing.T) {
	k := newKeyed(t, false)
	ann, user, _ := k.holder("ann")
	ann.connectKey("key-of-ann")
	try := func(token string) string { return call(t, connect(t, k.URL+hosted.Prefix+k.id, token), "whoami") }
	minted := k.post(200, notes+"/grants", "name", "extra", "policy", "main", "holder", user.Email).field("token")
	rotated := k.post(200, notes+"/grants/ann/rotate").field("token")
	k.connectKey("key-of-the-admin")
	k.post(404, ownPage+"/grants/extra", "allow", true)
	ann.connectKey("key-of-ann-2")
	contains(t, try(minted), "you have not let the grant extra")
	contains(t, try(rotated), "you have not let the grant ann")
	ann.post(200, ownPage+"/grants/ann", "allow", true)
	contains(t, try(rotated), "key-of-ann-2")
	ann.post(200, ownPage+"/grants/ann", "allow", false)
	contains(t, try(rotated), "you have not let")
}

func TestAccountsDoNotFollowAServerElsewhere(t *testing.T) {
	k := newKeyed(t, false)
	ann, _, token := k.holder("ann")
	seen := ann.script(http.MethodGet, ownPage, "").field("address")
	for _, change := range []func(){
		func() { k.post(200, notes+"/credentials", "url", k.other) },
		func() { k.post(200, notes+"/accounts", "account", "key", "header", "X-Other") },
		func() { k.post(200, notes+"/accounts", "account", "shared") },
	} {
		ann.connectKey("key-of-ann")
		k.post(200, notes+"/accounts", "account", "key", "header", "Authorization", "prefix", "Bearer", "advice", "Ask <IT>.")
		contains(t, call(t, connect(t, k.URL+hosted.Prefix+k.id, token), "whoami"), "key-of-ann")
		change()
		contains(t, k.get(notes+"/settings"), `"connected":[]`)
		k.post(200, notes+"/accounts", "account", "key", "header", "Authorization", "prefix", "Bearer")
		contains(t, call(t, connect(t, k.URL+hosted.Prefix+k.id, token), "whoami"), "you have not connected one")
	}
	ann.post(409, ownPage+"/key", "keys", map[string]string{"Authorization": "key-of-ann"}, "address", seen)
	for _, keys := range []map[string]string{nil, {"Authorization": "a\r\nX-Key: b"}, {"Authorization": strings.Repeat("k", 9000)}, {"Authorization": "k", "Host": "h"}} {
		ann.post(422, ownPage+"/key", "keys", keys)
	}
	for _, header := range []string{"", "Host", "Mcp-Session-Id", "a b", "A: b"} {
		k.post(422, notes+"/accounts", "account", "key", "header", header)
	}
	ann.post(409, ownPage+"/login")
	k.post(422, notes+"/credentials", "headers", "X-Key: shared-key")
	k.post(422, notes+"/login")
}

func TestOnePersonsListOnlyAddsNotices(t *testing.T) {
	k := newKeyed(t, false)
	ann, _, token := k.holder("ann")
	ann.connectKey("key-of-ann")
	addTool(k.upstream, "list_notes", "Lists the notes.")
	contains(t, k.post(422, notes+"/refresh").body, "Connect it first")
	contains(t, call(t, connect(t, k.URL+hosted.Prefix+k.id, token), "list_notes"), "ran")
	wait.Until(t, "there is a notice", func() bool { return strings.Contains(k.get(notes), `"reported_by":"ann","can_accept":true`) })
	contains(t, k.get(notes), `"tool_count":1`)
	k.connectKey("key-of-the-admin")
	contains(t, k.post(200, notes+"/refresh").body, `"tool_count":2`)
}

func TestAClientThatOpensLinksIsAskedTo(t *testing.T) {
	k := newKeyed(t, true)
	ann, user, token := k.holder("ann")
	link := k.URL + pagePrefix + ownPage + "?for=" + user.ID
	completed := make(chan string, 1)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: new(mcp.URLElicitationCapabilities)}},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if r.Params.Mode != "url" || r.Params.URL != link {
				t.Errorf("the client was asked %+v", r.Params)
			}
			go ann.connectKey("key-of-ann")
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
		ElicitationCompleteHandler: func(_ context.Context, r *mcp.ElicitationCompleteNotificationRequest) {
			completed <- r.Params.ElicitationID
		},
	})
	open := func() *mcp.ClientSession {
		via := &mcp.StreamableClientTransport{Endpoint: k.URL + hosted.Prefix + k.id, HTTPClient: &http.Client{Transport: bearer(token)}, MaxRetries: -1}
		session, err := client.Connect(t.Context(), via, nil)
		must(t, err)
		t.Cleanup(func() { session.Close() })
		return session
	}

	legacy := open() // with no account there is nothing to discover, so it shakes hands
	_, err := legacy.CallTool(t.Context(), &mcp.CallToolParams{Name: "whoami"})
	refusal, _ := json.Marshal(errorsCause(err))
	contains(t, string(refusal), `"code":-32042`, `"mode":"url"`, link)
	ann.connectKey("key-of-ann")
	contains(t, string(refusal), <-completed)
	contains(t, call(t, legacy, "whoami"), "key-of-ann")

	modern := open()
	ann.post(200, ownPage+"/disconnect")
	contains(t, call(t, modern, "whoami"), "key-of-ann") // the one call waits for her, and then runs
	contains(t, k.get("/orgs/acme/log"), `"not_sent"`)
}

// errorsCause returns the innermost of a chain of errors.
func errorsCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (p person) signInAs(issuer *oauthtest.Server, name string) {
	p.t.Helper()
	back := "/oauth/callback?" + issuer.ApproveAs(p.t, p.post(200, ownPage+"/login").field("url"), name).RawQuery
	contains(p.t, p.browse(http.MethodGet, back, nil).header.Get("Location"), "done=connected")
}

func TestEachPersonsLoginIsRefreshedOnceAndLedToWhenItLapses(t *testing.T) {
	t.Parallel()
	_, handler := whoServer(oauthtest.UserHeader, false)
	issuer := oauthtest.New(t, handler, oauthtest.Options{Documents: true})
	first := newSite(t, Options{}, issuer.Origin)
	boss, second := first.setUp(), openSite(t, first.location, Options{}, issuer.Origin)
	path := hosted.Prefix + boss.post(200, "/orgs/acme/servers", "name", "notes", "url", issuer.URL).field("id")
	boss.post(200, notes+"/policies", "name", "main", "text", allowAll)
	boss.post(200, notes+"/accounts", "account", "login")
	ann, _, annToken := boss.holder("ann")
	bob, _, bobToken := boss.holder("bob")
	if _, err := connect(t, first.URL+path, annToken).ListTools(t.Context(), nil); err == nil || !strings.Contains(err.Error(), ownPage) {
		t.Errorf("with no known tools, the list gave %v", err)
	}
	anothers := "/oauth/callback?" + issuer.Approve(t, ann.post(200, ownPage+"/login").field("url")).RawQuery
	if got := bob.browse(http.MethodGet, anothers, nil); got.status != 400 {
		t.Errorf("finishing another's sign-in gave %d", got.status)
	}
	ann.signInAs(issuer, "ann")
	bob.signInAs(issuer, "bob")
	contains(t, boss.get(notes), `"tool_count":1`)

	var calls []func()
	var anns *mcp.ClientSession
	for _, s := range []*site{second, first} {
		for name, token := range map[string]string{"ann": annToken, "bob": bobToken} {
			wait.Until(t, "the grant is known", func() bool {
				return strings.Contains(call(t, connect(t, s.URL+path, token), "whoami"), "you are "+name)
			})
			session := connect(t, s.URL+path, token)
			try := func() { contains(t, call(t, session, "whoami"), "you are "+name) }
			if calls = append(calls, try, try); name == "ann" {
				anns = session
			}
		}
	}
	issuer.Expire()
	var all sync.WaitGroup
	for _, try := range calls {
		all.Go(try)
	}
	if all.Wait(); issuer.Refreshes() != 2 {
		t.Errorf("%d refreshes for two people on two replicas, want 2", issuer.Refreshes())
	}

	issuer.Demand("write")
	contains(t, call(t, anns, "whoami"), "more permissions (write)", ownPage)
	contains(t, ann.get(ownPage), "more permissions (write)")
	ann.signInAs(issuer, "ann")
	contains(t, call(t, anns, "whoami"), "you are ann")

	issuer.Revoke()
	contains(t, call(t, anns, "whoami"), "has lapsed", ownPage)
	fresh := connect(t, first.URL+path, annToken)
	contains(t, call(t, fresh, "whoami"), "has lapsed")
	contains(t, ann.browse(http.MethodGet, ownPage, nil).body, "Your login has lapsed")
	ann.signInAs(issuer, "ann again")
	contains(t, call(t, anns, "whoami")+call(t, fresh, "whoami"), "you are ann againyou are ann again")
	noLeaks(t, boss, issuer.Secrets()...)
}

func TestTheConsoleSignsInToANamedProvider(t *testing.T) {
	for _, like := range []oauthtest.Provider{oauthtest.Entra, oauthtest.Cognito, oauthtest.Atlassian, oauthtest.Google} {
		t.Run(string(like), func(t *testing.T) {
			t.Parallel()
			_, handler := notesServer()
			issuer := oauthtest.New(t, handler, oauthtest.Options{Like: like})
			boss := newSite(t, Options{}, issuer.Origin).setUp()
			boss.post(200, "/orgs/acme/servers", "name", "notes", "url", issuer.URL)
			lasts := func() {
				issuer.Expire()
				if r := boss.post(200, notes+"/refresh"); r.field("problem") != "" {
					t.Error(r.body)
				}
			}
			contains(t, boss.post(422, notes+"/login").body, "name it as the provider")
			boss.browse(http.MethodGet, "/oauth/callback?"+issuer.Approve(t, boss.post(200, notes+"/login", "provider", issuer.Provider).field("url")).RawQuery, nil)
			lasts()
			issuer.Demand("write")
			contains(t, boss.post(200, notes+"/refresh").body, "A login is needed")
			contains(t, boss.get(notes), "more permissions (write)")
			boss.browse(http.MethodGet, "/oauth/callback?"+issuer.Approve(t, boss.post(200, notes+"/login", "provider", issuer.Provider).field("url")).RawQuery, nil)
			lasts()

			boss.browse(http.MethodPost, notes+"/accounts", url.Values{"account": {"login"}, "provider": {issuer.Provider}, "scopes": {"write"}})
			contains(t, boss.get(notes), `"oauth":false`, `"personal":true`)
			boss.signInAs(issuer, "boss")
			lasts()
		})
	}
}

func TestTheConsolePublishesClientDocuments(t *testing.T) {
	t.Parallel()
	_, handler := notesServer()
	issuer := oauthtest.New(t, handler, oauthtest.Options{Documents: true})
	boss := newSite(t, Options{}, issuer.Origin).setUp()
	boss.post(200, "/orgs/acme/servers", "name", "notes", "url", issuer.URL)
	for _, register := range []bool{false, true} {
		link := boss.post(200, notes+"/login", "register", register).field("url")
		if strings.Contains(link, url.QueryEscape(boss.URL+hosted.ClientDocumentPath)) == register {
			t.Errorf("register %v: the link is %s", register, link)
		}
		if got := boss.browse(http.MethodGet, "/oauth/callback?"+issuer.Approve(t, link).RawQuery, nil); got.status != 303 {
			t.Error(got.body)
		}
	}
	contains(t, boss.send(http.MethodGet, "/console/oauth/login.json", "").body, `"client_id":"`+boss.URL+`/console/oauth/login.json"`, `"native"`, `"http://127.0.0.1/callback"`)
}

func TestASignedInMemberUsesTheirOwnAccountAtBothAddresses(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprint("stateless ", stateless), func(t *testing.T) {
			k := newKeyed(t, stateless)
			k.post(200, "/orgs/acme/servers", "name", "fresh", "url", k.other)
			k.post(200, "/orgs/acme/servers/fresh/accounts", "account", "key", "header", "Authorization", "prefix", "Bearer")
			for _, server := range []string{"notes", "fresh"} {
				k.post(200, "/orgs/acme/servers/"+server+"/policies", "name", "open", "text", allowAll)
				k.post(200, "/orgs/acme/groups/"+team.Everyone+"/servers", "server", server, "policy", "open")
			}
			ann, annUser := k.member("ann", team.Viewer)
			bob, _ := k.member("bob", team.Viewer)
			open := func(p person, path string) *mcp.ClientSession {
				return connect(t, k.URL+path, signintest.AccessToken(t, k.URL, p.token, team.Resource(path), ""))
			}
			anns, bobs, direct := open(ann, "/mcp"), open(bob, "/mcp"), open(ann, hosted.Prefix+k.id)
			named := func(server, tool string) string {
				listed, err := anns.ListTools(t.Context(), nil)
				must(t, err)
				for _, item := range listed.Tools {
					if strings.HasPrefix(item.Name, server) && strings.HasSuffix(item.Name, tool) {
						return item.Name
					}
				}
				return ""
			}
			who := named("notes", "whoami")
			contains(t, call(t, anns, who), ownPage+"?for="+annUser.ID)
			contains(t, call(t, direct, "whoami"), ownPage+"?for="+annUser.ID)
			contains(t, call(t, anns, named("fresh", "connect_account")), "/servers/fresh/account")
			ann.connectKey("key-of-ann")
			contains(t, call(t, anns, who), "key-of-ann")
			contains(t, call(t, direct, "whoami"), "key-of-ann")
			contains(t, call(t, bobs, who), "you have not connected one")
			bob.connectKey("key-of-bob")
			contains(t, call(t, bobs, who), "key-of-bob")
			contains(t, call(t, anns, who), "key-of-ann")

			ann.post(200, "/orgs/acme/servers/fresh/account/key", "keys", map[string]string{"Authorization": "key-for-fresh"})
			wait.Until(t, "the other server's tools appear", func() bool { return named("fresh", "whoami") != "" })
			contains(t, call(t, anns, named("fresh", "whoami")), "key-for-fresh")
			ann.post(200, ownPage+"/disconnect")
			contains(t, call(t, anns, who), "you have not connected one")
		})
	}
}
