package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/authserver"
	"github.com/toolward/toolward/internal/testenv/signintest"
)

const (
	clientCallback = "http://127.0.0.1:7777/callback" // never visited
	formType       = "application/x-www-form-urlencoded"
)

// A signInFixture has the server notes, which a group gives to Ann.
type signInFixture struct {
	*site
	boss, ann person
	user      team.User
	resource  team.Resource
}

func newSignInFixture(t *testing.T, options Options) signInFixture {
	_, upstream := notesServer()
	f := signInFixture{site: newSite(t, options, "127.0.0.0/8")}
	f.boss = f.setUp()
	f.boss.post(200, "/orgs/acme/servers", "name", "notes", "url", serve(t, upstream))
	f.boss.post(200, notes+"/policies", "name", "open", "text", `{"version":"1","default":"allow"}`)
	server, err := f.state.Teams().ServerByName(t.Context(), "acme", "notes")
	must(t, err)
	f.resource = team.ServerResource(server.ID)
	f.ann, f.user = f.member("ann", team.Viewer)
	f.giveNotes("staff", f.user)
	return f
}

func (f signInFixture) giveNotes(group string, user team.User) {
	ctx := f.t.Context()
	id, _ := f.resource.Server()
	must(f.t, f.state.Teams().Change(ctx, new(team.Event), func(t *teamdb.Store) error {
		return errors.Join(t.AddGroup(ctx, "acme", team.Group{Name: group}), t.AddToGroup(ctx, "acme", group, user.ID),
			t.Assign(ctx, "acme", team.Assignment{Group: group, ServerID: id, Policy: "open"}))
	}))
}

// use opens a session at a path with a token, and returns the answer.
func (s *site) use(path team.Resource, token string, headers ...string) reply {
	s.t.Helper()
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	return person{site: s}.send(http.MethodPost, string(path), initialize,
		append(headers, "Authorization", "Bearer "+token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")...)
}

func (r reply) is(t *testing.T, status int, problem string) reply {
	t.Helper()
	if r.status != status || r.field("error") != problem {
		t.Fatalf("got status %d, want %d and the error %q: %.600s", r.status, status, problem, r.body)
	}
	return r
}

// An oauthClient takes each step of a sign-in by itself, so that a test can get any of them wrong.
type oauthClient struct {
	signInFixture
	id, verifier string
}

func (f signInFixture) register(name string, redirects ...string) oauthClient {
	f.t.Helper()
	body, err := json.Marshal(map[string]any{"client_name": name, "redirect_uris": redirects, "token_endpoint_auth_method": "none"})
	must(f.t, err)
	return oauthClient{f, f.ann.send(http.MethodPost, authserver.RegisterPath, string(body)).is(f.t, 201, "").field("client_id"), oauth2.GenerateVerifier()}
}

// withValues sets names and values, given in turn. An empty value takes the name out.
func withValues(values url.Values, pairs []string) string {
	for i := 0; i < len(pairs); i += 2 {
		if values.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			values.Del(pairs[i])
		}
	}
	return values.Encode()
}

func (c oauthClient) query(changes ...string) string {
	return withValues(url.Values{
		"client_id": {c.id}, "redirect_uri": {clientCallback}, "response_type": {"code"}, "state": {"a b&c"}, "resource": {c.URL + string(c.resource)},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(c.verifier)}, "code_challenge_method": {"S256"},
	}, changes)
}

func (p person) consentPage(query string) (reply, *goquery.Document) {
	p.t.Helper()
	r := p.browse(http.MethodGet, consentPage+"?"+query, nil)
	page, err := goquery.NewDocumentFromReader(strings.NewReader(r.body))
	must(p.t, err)
	return r, page
}

// decide submits the consent page's own form, and returns where the browser is sent.
func (p person) decide(query, decision string) *url.URL {
	p.t.Helper()
	shown, page := p.consentPage(query)
	shown.is(p.t, 200, "")
	form := url.Values{"decision": {decision}}
	for _, input := range page.Find(`form[action="` + authserver.AuthorizePath + `"] input`).EachIter() {
		form.Set(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	back, err := url.Parse(p.browse(http.MethodPost, consentPage, form).is(p.t, 303, "").header.Get("Location"))
	must(p.t, err)
	return back
}

func (c oauthClient) code(changes ...string) string {
	c.t.Helper()
	return c.ann.decide(c.query(changes...), "allow").Query().Get("code")
}

func (c oauthClient) exchange(code string, changes ...string) reply {
	c.t.Helper()
	form := url.Values{"grant_type": {"authorization_code"}, "client_id": {c.id}, "code": {code}, "redirect_uri": {clientCallback}, "code_verifier": {c.verifier}}
	return c.ann.send(http.MethodPost, authserver.TokenPath, withValues(form, changes), "Content-Type", formType)
}

func (c oauthClient) refresh(token string, changes ...string) reply {
	c.t.Helper()
	form := url.Values{"grant_type": {"refresh_token"}, "client_id": {c.id}, "refresh_token": {token}}
	return c.ann.send(http.MethodPost, authserver.TokenPath, withValues(form, changes), "Content-Type", formType)
}

func (c oauthClient) signIn() (access, refresh string) {
	c.t.Helper()
	r := c.exchange(c.code()).is(c.t, 200, "")
	return r.field("access_token"), r.field("refresh_token")
}

func TestTheGoSDKSignsInAndCallsATool(t *testing.T) {
	f := newSignInFixture(t, Options{})
	for _, method := range []string{"none", "client_secret_basic", "client_secret_post", ""} {
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Go SDK", RedirectURIs: []string{clientCallback}, TokenEndpointAuthMethod: method,
			}},
			AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				back := f.ann.decide(strings.TrimPrefix(args.URL, f.URL+authserver.AuthorizePath+"?"), "allow").Query()
				return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state"), Iss: back.Get("iss")}, nil
			},
		})
		must(t, err)
		via := &mcp.StreamableClientTransport{Endpoint: f.URL + string(f.resource), OAuthHandler: handler, MaxRetries: -1}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), via, nil)
		must(t, err)
		contains(t, call(t, session, "list_notes"), "ran list_notes")
		session.Close()
	}
	contains(t, f.boss.get("/orgs/acme/log"), "ann@example.com")
	contains(t, f.boss.get("/orgs/acme/changes"), "Connected the client Go SDK, at 127.0.0.1:7777")
}

func TestACodeWorksOnceAndOnlyAsItWasAskedFor(t *testing.T) {
	f := newSignInFixture(t, Options{})
	c, other := f.register("Editor", clientCallback, "https://editor.example.com/back"), f.register("Other", clientCallback)
	c.exchange(c.code("code_challenge", oauth2.S256ChallengeFromVerifier("short")), "code_verifier", "short").is(t, 400, "invalid_grant")
	code := c.code()
	c.exchange(code, "code_verifier", oauth2.GenerateVerifier()).is(t, 400, "invalid_grant")
	c.exchange(code, "code_verifier", oauth2.S256ChallengeFromVerifier(c.verifier)).is(t, 400, "invalid_grant")
	c.exchange(code, "code_verifier", "").is(t, 400, "invalid_request")
	c.exchange(code, "redirect_uri", "https://editor.example.com/back").is(t, 400, "invalid_grant")
	c.exchange(code, "client_id", other.id).is(t, 400, "invalid_grant")
	c.exchange(code, "client_id", "unknown").is(t, 401, "invalid_client")
	c.exchange(code, "resource", f.URL+"/mcp").is(t, 400, "invalid_target")
	c.exchange(code, "grant_type", "password").is(t, 400, "unsupported_grant_type")
	c.refresh(code).is(t, 400, "invalid_grant")
	f.use(f.resource, code).is(t, 401, "")

	issued := c.exchange(code).is(t, 200, "")
	contains(t, issued.body, `"expires_in":900`, `"token_type":"Bearer"`)
	contains(t, issued.header.Get("Cache-Control"), "no-store")
	c.exchange(code, "code_verifier", oauth2.GenerateVerifier()).is(t, 400, "invalid_grant")
	f.use(f.resource, issued.field("access_token")).is(t, 200, "") // seeing a code is not enough to end its connection

	c.exchange(code).is(t, 400, "invalid_grant")
	f.use(f.resource, issued.field("access_token")).is(t, 401, "")
	c.refresh(issued.field("refresh_token")).is(t, 400, "invalid_grant")
}

func TestAReusedRefreshTokenEndsItsConnection(t *testing.T) {
	f := newSignInFixture(t, Options{})
	c, replica := f.register("Editor", clientCallback), openSite(t, f.location, Options{}, "127.0.0.0/8")
	_, first := c.signIn()
	bystander, _ := c.signIn()
	c.refresh(first, "client_id", f.register("Other", clientCallback).id).is(t, 400, "invalid_grant")
	c.refresh(first, "resource", f.URL+"/mcp").is(t, 400, "invalid_target")
	f.use(f.resource, first).is(t, 401, "")
	second := c.refresh(first).is(t, 200, "").field("refresh_token")
	elsewhere := c
	elsewhere.ann.site = replica
	third := elsewhere.refresh(second).is(t, 200, "")
	replica.use(f.resource, third.field("access_token")).is(t, 200, "")

	c.refresh(first).is(t, 400, "invalid_grant")
	replica.use(f.resource, third.field("access_token")).is(t, 401, "")
	elsewhere.refresh(third.field("refresh_token")).is(t, 400, "invalid_grant")
	f.use(f.resource, bystander).is(t, 200, "")
	contains(t, f.boss.get("/orgs/acme/changes"), "used twice")

	_, contested := c.signIn()
	statuses := make([]int, 6)
	var racers sync.WaitGroup
	for i := range statuses {
		racers.Go(func() { statuses[i] = []oauthClient{c, elsewhere}[i%2].refresh(contested).status })
	}
	racers.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	if counts[200] != 1 || counts[400] != 5 {
		t.Errorf("refreshes at the same moment got %v, want one to succeed", statuses)
	}
}

func TestATokenOpensOnlyItsAudience(t *testing.T) {
	f := newSignInFixture(t, Options{})
	resources := []team.Resource{f.resource, team.AllServers, team.Enrolment}
	for _, audience := range resources {
		token := signintest.AccessToken(t, f.URL, f.ann.token, audience, "")
		for _, at := range resources {
			organization, user, err := f.hub.Member(t.Context(), token, at)
			if got := err == nil && organization == "acme" && user.Email == f.user.Email; got != (at == audience) {
				t.Errorf("a token for %s at %s: %q, %q, %v", audience, at, organization, user.Email, err)
			}
		}
		if passes, err := f.hub.Passes(t.Context(), token); (err == nil && len(passes) == 1) != (audience == team.AllServers) {
			t.Errorf("a token for %s has %d passes at /mcp: %v", audience, len(passes), err)
		}
		if got := f.use(f.resource, token); audience != f.resource {
			contains(t, got.is(t, 401, "").header.Get("WWW-Authenticate"), `resource_metadata="`+f.URL+authserver.ResourceMetadataPath+string(f.resource)+`"`, "invalid_token")
		} else {
			got.is(t, 200, "")
		}
		f.use("/mcp/another", token).is(t, 401, "")
		person{f.site, token}.post(401, "/account/tokens", "name", "mine")
	}
	f.use(f.resource, f.ann.token).is(t, 401, "")
	contains(t, f.use(f.resource, signintest.AccessToken(t, f.URL, f.boss.token, f.resource, "")).is(t, 403, "").body, "none of your groups")
}

func TestABadRequestNeverRedirectsOrGetsACode(t *testing.T) {
	f := newSignInFixture(t, Options{})
	c := f.register("Editor", clientCallback, "https://editor.example.com/back")
	rival, _ := f.member("rival", "")
	for _, bad := range []struct {
		who              person
		query, says, err string // err is what the client may be told; with none, the page has no link to it
	}{
		{f.ann, c.query("redirect_uri", "https://other.example.com/back"), "has not registered it", ""},
		{f.ann, c.query("redirect_uri", "https://editor.example.com/back/more"), "has not registered it", ""},
		{f.ann, c.query("redirect_uri", ""), "redirect_uri was refused", ""},
		{f.ann, c.query("client_id", "unknown"), "not registered here", ""},
		{f.ann, c.query() + "&redirect_uri=https://other.example.com/back", "twice", ""},
		{f.ann, c.query("state", strings.Repeat("s", 9000)), "larger than 8 KiB", ""},
		{f.ann, c.query("code_challenge", ""), "PKCE is required", "invalid_request"},
		{f.ann, c.query("code_challenge_method", "plain"), "PKCE is required", "invalid_request"},
		{f.ann, c.query("code_challenge_method", ""), "PKCE is required", "invalid_request"},
		{f.ann, c.query("response_type", "token"), "must be code", "unsupported_response_type"},
		{f.ann, c.query("resource", "https://other.example.com/mcp"), "an address of this gateway", "invalid_target"},
		{f.ann, c.query("resource", f.URL+"/api/console"), "an address of this gateway", "invalid_target"},
		{f.ann, c.query("resource", f.URL+"/mcp/unknown"), "None of your organizations", "access_denied"},
		{rival, c.query(), "None of your organizations", "access_denied"},
	} {
		shown, page := bad.who.consentPage(bad.query)
		contains(t, shown.is(t, 422, "").body, bad.says)
		link, err := url.Parse(page.Find("#refusal").AttrOr("href", ""))
		must(t, err)
		if told := link.Query(); told.Get("error") != bad.err || bad.err != "" && told.Get("iss") != f.URL || page.Find("#allow").Length() > 0 || strings.Contains(page.Find("main").Text(), "notes") {
			t.Errorf("%.200s: the page links to %q, and says %s", bad.query, link, page.Find("main").Text())
		}
		bad.who.browse(http.MethodPost, consentPage, url.Values{"request": {bad.query}, "decision": {"allow"}}).is(t, 422, "")
	}
	contains(t, f.ann.get(clientsPage), `"clients":[]`)
}

func TestTheConsentPage(t *testing.T) {
	f := newSignInFixture(t, Options{})
	c := f.register("<b>Editor</b>\u202e", clientCallback, "editor://oauth/back?window=1")
	shown, page := f.ann.consentPage(c.query())
	contains(t, page.Find("main").Text(), "<b>Editor</b>", "127.0.0.1:7777", "notes", "Nobody has checked its name", "ann@example.com")
	if csp := shown.header.Get("Content-Security-Policy"); !strings.Contains(csp, "frame-ancestors 'none'") || strings.Contains(csp, "form-action") || strings.Contains(shown.body, "\u202e") {
		t.Errorf("the policy is %q, or the name has a hidden character", csp)
	}
	contains(t, f.ann.browse(http.MethodGet, clientsPage, nil).header.Get("Content-Security-Policy"), "form-action 'self'")
	enrolment, _ := f.ann.consentPage(c.query("resource", f.URL+string(team.Enrolment)))
	contains(t, enrolment.body, "enrol a machine")

	if got, want := f.ann.decide(c.query(), "deny").String(), clientCallback+"?error=access_denied&error_description=The+authorization+request+was+denied.&iss="+url.QueryEscape(f.URL)+"&state=a+b%26c"; got != want {
		t.Errorf("a denial goes to %s, want %s", got, want)
	}
	contains(t, f.ann.decide(c.query("redirect_uri", "editor://oauth/back?window=1"), "allow").String(), "editor://oauth/back?code=twc_", "&iss=", "window=1")
	contains(t, f.ann.decide(c.query("redirect_uri", "http://127.0.0.1:50123/callback"), "allow").String(), "http://127.0.0.1:50123/callback?code=")
	f.ann.browse(http.MethodPost, consentPage, url.Values{"request": {c.query()}, "decision": {"allow"}, "csrf": {"forged"}}).is(t, 403, "")
	script := person{f.site, f.ann.post(200, "/account/tokens", "name", "ci").field("token")}
	script.post(403, consentPage, "request", c.query(), "decision", "allow")

	visitor, target := person{f.site, "unknown"}, authserver.AuthorizePath+"?"+c.query()
	away, _ := visitor.consentPage(c.query())
	contains(t, away.is(t, 303, "").header.Get("Location"), "/console/sign-in?next="+url.QueryEscape(target))
	contains(t, visitor.browse(http.MethodPost, "/sign-in", url.Values{"email": {"operator@example.com"}, "password": {password}, "next": {target}}).header.Get("Location"), target)

	_, err := f.state.Teams().AddOrganization(t.Context(), "Second", f.user.ID)
	must(t, err)
	f.member("rival", "")
	everything := c.query("resource", "")
	if _, page := f.ann.consentPage(everything); page.Find("select[name=organization] option").Length() != 3 {
		t.Errorf("a member of two organizations is offered: %s", page.Find("main").Text())
	}
	contains(t, f.ann.browse(http.MethodPost, consentPage, url.Values{"request": {everything}, "decision": {"allow"}}).is(t, 422, "").body, "Choose one of your organizations", `id="allow"`)
	f.ann.post(422, consentPage, "request", everything, "decision", "allow", "organization", "rival")
	if passes, err := f.hub.Passes(t.Context(), signintest.AccessToken(t, f.URL, f.ann.token, team.AllServers, "second")); err != nil || len(passes) != 0 {
		t.Errorf("a token for the second organization has %d passes: %v", len(passes), err)
	}
}

func TestEndedAccessFailsItsNextCallOnEveryReplica(t *testing.T) {
	f := newSignInFixture(t, Options{})
	sites, c := []*site{openSite(t, f.location, Options{}, "127.0.0.0/8"), f.site}, f.register("Editor", clientCallback)
	expect := func(status int, tokens ...string) {
		t.Helper()
		for _, s := range sites {
			for _, token := range tokens {
				s.use(f.resource, token).is(t, status, "")
			}
		}
	}
	revoke := func(client, token string) reply {
		return f.ann.send(http.MethodPost, authserver.RevokePath, url.Values{"client_id": {client}, "token": {token}}.Encode(), "Content-Type", formType)
	}
	kept, keptRefresh := c.signIn()
	for _, end := range []func(access, refresh string){
		func(access, _ string) { revoke(c.id, access).is(t, 200, "") },
		func(_, refresh string) { revoke(c.id, refresh).is(t, 200, "") },
		func(string, string) {
			connections, err := f.state.Teams().ClientConnections(t.Context(), f.user.ID)
			must(t, err)
			path := clientsPage + "/" + connections[0].ID + "/revoke"
			contains(t, f.ann.browse(http.MethodGet, clientsPage, nil).body, "Editor", "127.0.0.1:7777", path)
			f.boss.post(404, path)
			f.ann.post(200, path)
		},
	} {
		access, refresh := c.signIn()
		expect(200, access)
		end(access, refresh)
		expect(401, access)
		c.refresh(refresh).is(t, 400, "invalid_grant")
	}
	revoke(c.id, "unknown").is(t, 200, "")
	revoke(f.register("Other", clientCallback).id, kept).is(t, 400, "invalid_grant")

	grant := f.boss.post(200, notes+"/grants", "name", "anns", "policy", "open", "holder", f.user.Email).field("token")
	unused, open := c.code(), connect(t, sites[0].URL+string(f.resource), kept)
	expect(200, kept, grant)
	f.boss.post(200, "/orgs/acme/members/"+f.user.ID+"/remove")
	expect(401, kept, grant)
	contains(t, call(t, open, "list_notes"), "error: ")

	must(t, f.state.Teams().AddMember(t.Context(), "acme", f.user.ID, team.Viewer))
	f.giveNotes("returned", f.user)
	expect(401, kept, grant)
	c.refresh(keptRefresh).is(t, 400, "invalid_grant")
	c.exchange(unused).is(t, 400, "invalid_grant")
	f.ann.post(422, consentPage, "request", c.query(), "decision", "allow") // her old session stays barred

	hash, err := team.HashPassword(password)
	must(t, err)
	must(t, f.state.Teams().SetPassword(t.Context(), f.user.ID, hash))
	c.ann = person{f.site, signintest.Session(t, f.URL, f.user.Email, password)}
	access, refresh := c.signIn()
	expect(200, access)
	c.ann.post(200, "/account/password", "current", password, "password", password+"!")
	expect(401, access)
	c.refresh(refresh).is(t, 400, "invalid_grant")
}

func TestPagesMayUseTheirOwnTokensOnly(t *testing.T) {
	const origin = "https://chat.example.com"
	f := newSignInFixture(t, Options{})
	for _, path := range []string{string(f.resource), "/mcp", authserver.MetadataPath, authserver.ResourceMetadataPath + "/mcp", authserver.RegisterPath, authserver.TokenPath, authserver.RevokePath} {
		h := f.ann.send(http.MethodOptions, path, "", "Origin", origin, "Access-Control-Request-Headers", "authorization").is(t, 204, "").header
		if h.Get("Access-Control-Allow-Origin") != "*" || h.Get("Access-Control-Allow-Headers") != "authorization" || h.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("the preflight of %s: %v", path, h)
		}
	}
	contains(t, f.use(f.resource, "", "Origin", origin).is(t, 401, "").header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
	c := f.register("Chat", origin+"/back")
	issued := c.exchange(c.code("redirect_uri", origin+"/back"), "redirect_uri", origin+"/back").is(t, 200, "")
	contains(t, issued.header.Get("Access-Control-Allow-Origin"), "*")
	contains(t, f.use(f.resource, issued.field("access_token"), "Origin", origin).is(t, 200, "").header.Get("Access-Control-Allow-Origin"), origin)
	f.use(f.resource, issued.field("access_token"), "Origin", "https://other.example.com").is(t, 403, "")
	f.use(f.resource, f.boss.post(200, notes+"/grants", "name", "ci", "policy", "open").field("token"), "Origin", origin).is(t, 403, "")
}

func TestAPublicURLIsTheIssuerAtEveryReplica(t *testing.T) {
	const public = "https://tools.example.com"
	f := newSignInFixture(t, Options{})
	f.hub.PublicURL = public
	contains(t, f.ann.send(http.MethodGet, authserver.MetadataPath, "").body, `"issuer":"`+public+`"`, `"token_endpoint":"`+public+`/oauth/token"`)
	contains(t, f.ann.send(http.MethodGet, authserver.ResourceMetadataPath+"/mcp/any", "").body, `"resource":"`+public+`/mcp/any"`)
	f.ann.send(http.MethodGet, authserver.ResourceMetadataPath+"/console", "").is(t, 404, "")
	contains(t, f.use(f.resource, "").header.Get("WWW-Authenticate"), `resource_metadata="`+public+"/")
	c := f.register("Editor", clientCallback)
	f.ann.post(422, consentPage, "request", c.query(), "decision", "allow")
	back := f.ann.decide(c.query("resource", "https://TOOLS.example.com:443"+string(f.resource)+"/"), "allow").Query()
	contains(t, back.Get("iss"), public)
	f.use(f.resource, c.exchange(back.Get("code")).field("access_token")).is(t, 200, "")
}

func TestAClientsDocumentIsFetchedOnlyThroughTheGuardAndForSomeoneSignedIn(t *testing.T) {
	var connections atomic.Int32
	host := httptest.NewUnstartedServer(http.NotFoundHandler())
	host.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	host.StartTLS()
	defer host.Close()
	query := "client_id=" + url.QueryEscape(host.URL+"/client.json")
	guarded, allowing := newSite(t, Options{}), newSite(t, Options{}, host.URL)
	shown, _ := guarded.setUp().consentPage(query)
	contains(t, shown.is(t, 422, "").body, "private address")
	person{allowing, "unknown"}.consentPage(query)
	before := connections.Load()
	allowing.setUp().consentPage(query)
	if after := connections.Load(); before != 0 || after != 1 {
		t.Errorf("the host had %d connections when none was allowed, and %d when one was", before, after)
	}
}

func TestRegistrationIsRateLimited(t *testing.T) {
	nobody := person{site: newSite(t, Options{})}
	for range registrationRate {
		nobody.send(http.MethodPost, authserver.RegisterPath, "{}").is(t, 400, "invalid_client_metadata")
	}
	if r := nobody.send(http.MethodPost, authserver.RegisterPath, "{}").is(t, 429, "temporarily_unavailable"); r.header.Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
}

func TestTheProviderLeadsBackToTheConsentPage(t *testing.T) {
	s, boss, _ := admittingSite(t)
	f := signInFixture{site: s, boss: boss, ann: person{s, "visitor"}, resource: team.AllServers}
	c := f.register("Editor", clientCallback)
	target := authserver.AuthorizePath + "?" + c.query()
	viaProvider := func(page string) {
		t.Helper()
		document, err := goquery.NewDocumentFromReader(strings.NewReader(page))
		must(t, err)
		start := strings.TrimPrefix(document.Find(`a[href^="/console/sso"]`).AttrOr("href", ""), pagePrefix)
		link, err := url.Parse(c.ann.browse(http.MethodGet, start, nil).is(t, 303, "").header.Get("Location"))
		must(t, err)
		claims := fmt.Sprintf(`{"iss":"http://%s","aud":"console","sub":"1","nonce":%q,"exp":%d,%s}`, link.Host, link.Query().Get("nonce"), time.Now().Add(time.Hour).Unix(), annInStaff)
		back := c.ann.browse(http.MethodGet, "/sso/callback?"+url.Values{"state": {link.Query().Get("state")}, "code": {claims}}.Encode(), nil).is(t, 303, "")
		contains(t, back.header.Get("Location"), target)
		cookie, err := http.ParseSetCookie(back.header.Get("Set-Cookie"))
		must(t, err)
		c.ann.token = cookie.Value
	}
	viaProvider(c.ann.browse(http.MethodGet, "/sign-in?next="+url.QueryEscape(target), nil).body)
	access, refresh := c.signIn()
	s.use(team.AllServers, access).is(t, 200, "")

	ann, err := s.state.Teams().UserByEmail(t.Context(), "ann@example.com")
	must(t, err)
	must(t, s.state.Teams().Change(t.Context(), new(team.Event), func(teams *teamdb.Store) error {
		return teams.SetClaim(t.Context(), "acme", ann.ID, team.Claim{Groups: []string{"Staff"}, Complete: true, Expires: time.Now()})
	}))
	c.refresh(refresh).is(t, 400, "invalid_grant")
	s.use(team.AllServers, access).is(t, 401, "")
	shown, _ := c.ann.consentPage(c.query())
	viaProvider(shown.is(t, 422, "").body)
	access, _ = c.signIn()
	s.use(team.AllServers, access).is(t, 200, "")
}
