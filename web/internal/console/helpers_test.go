package console

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/vault"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	password = "correct horse battery"
	notes    = "/orgs/acme/servers/notes"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is one process of "serve". Several may share a location.
type site struct {
	*httptest.Server
	t             *testing.T
	location, log string
	state         *statedb.Store
	hub           *hosted.Hub
}

func newSite(t *testing.T, options Options, allowed ...string) *site {
	return openSite(t, dbtest.Location(t), options, allowed...)
}

func openSite(t *testing.T, location string, options Options, allowed ...string) *site {
	s := &site{t: t, location: location, log: filepath.Join(t.TempDir(), "log")}
	file, err := os.Create(s.log)
	must(t, err)
	log := slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options.Catalog, err = catalogdb.Open(t.Context(), location, catalogdb.Classifier{Version: classify.Version, Tool: classify.Tool, Grade: classify.Grade})
	must(t, err)
	s.state, err = statedb.Open(t.Context(), location)
	must(t, err)
	secrets, err := vault.New(bytes.Repeat([]byte("ab"), 32))
	must(t, err)
	guard, err := netguard.New(allowed...)
	must(t, err)
	e, err := router.New(router.Options{Log: log})
	must(t, err)
	s.Server = httptest.NewUnstartedServer(nil)
	options.State, options.URL, options.Log = s.state, "http://"+s.Listener.Addr().String(), log
	options.Hub = hosted.New(hosted.Options{State: s.state, Vault: secrets, Guard: guard, URL: options.URL, Log: log})
	s.hub = options.Hub
	Mount(e, options)
	s.Config.Handler = options.Hub.Before(e)
	s.Start()
	t.Cleanup(func() {
		options.Hub.Shutdown(t.Context())
		s.CloseClientConnections()
		s.Close()
		s.state.Close()
		options.Catalog.Close()
		file.Close()
	})
	return s
}

// A person uses a site with one session, as a script or as a browser.
type person struct {
	*site
	token string
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(r.body), &fields) // what is not an object has no fields
	text, _ := fields[name].(string)
	return text
}

func (p person) send(method, path, body string, headers ...string) reply {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.URL+path, strings.NewReader(body))
	must(p.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := p.Client().Transport.RoundTrip(request)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (p person) script(method, path, body string, headers ...string) reply {
	p.t.Helper()
	return p.send(method, jsonPrefix+path, body, append(headers, "Authorization", "Bearer "+p.token)...)
}

// post sends JSON with the names and values given in turn, and expects a status.
func (p person) post(status int, path string, pairs ...any) reply {
	p.t.Helper()
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	body, err := json.Marshal(fields)
	must(p.t, err)
	r := p.script(http.MethodPost, path, string(body))
	if r.status != status {
		p.t.Fatalf("POST %s: status %d, want %d: %s", path, r.status, status, r.body)
	}
	return r
}

func (p person) get(path string) string { return p.script(http.MethodGet, path, "").body }

func (p person) browse(method, path string, form url.Values) reply {
	p.t.Helper()
	if form != nil && !form.Has("csrf") {
		form.Set("csrf", formToken(p.token))
	}
	return p.send(method, pagePrefix+path, form.Encode(), "Cookie", cookieName+"="+p.token, "Content-Type", "application/x-www-form-urlencoded")
}

// setUp makes the operator, who is the admin of acme.
func (s *site) setUp() person {
	path, err := SetupPath(s.t.Context(), s.state.Teams())
	must(s.t, err)
	_, token, _ := strings.Cut(path, "=")
	return person{s, person{s, ""}.post(200, "/setup", "token", token, "name", "Operator", "email", "operator@example.com", "password", password, "organization", "Acme").field("token")}
}

// member makes a user with a role in acme or, with no role, the admin of an organization of their own.
func (s *site) member(name string, role team.Role) (person, team.User) {
	ctx, teams, user := s.t.Context(), s.state.Teams(), team.User{Name: name, Email: name + "@example.com"}
	must(s.t, teams.AddUser(ctx, &user))
	if role != "" {
		must(s.t, teams.AddMember(ctx, "acme", user.ID, role))
	} else {
		_, err := teams.AddOrganization(ctx, name, user.ID)
		must(s.t, err)
	}
	return s.session(user), user
}

func (s *site) session(user team.User) person {
	token, err := s.state.Teams().IssueToken(s.t.Context(), &team.Token{Purpose: team.ForSession, User: user.ID})
	must(s.t, err)
	return person{s, token}
}

func addTool(server *mcp.Server, name, description string) {
	schema := json.RawMessage(`{"type":"object","properties":{"count":{"type":"number"}}}`)
	server.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + name}}}, nil
	})
}

func notesServer() (*mcp.Server, http.Handler) {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	addTool(server, "list_notes", "Lists the notes.")
	addTool(server, "delete_notes", "Deletes notes for good.")
	return server, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// grant saves a policy for the server notes, and issues a grant, both under one name.
func (p person) grant(name, policy string) reply {
	p.t.Helper()
	p.post(200, notes+"/policies", "name", name, "text", policy)
	return p.post(200, notes+"/grants", "name", name, "policy", name)
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func connect(t *testing.T, endpoint, token string) *mcp.ClientSession {
	t.Helper()
	via := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: bearer(token)}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), via, nil)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

// call returns a result's text, or the error's.
func call(t *testing.T, session *mcp.ClientSession, tool string) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]int{"count": 7}})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in: %.1500s", want, text)
		}
	}
}
