package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/internal/testenv/wait"
	"github.com/toolward/toolward/internal/vault"
)

// A fixture is a hub with one organization, whose server "files" is on loopback.
type fixture struct {
	*testing.T
	hub           *Hub
	site, keyFile string
	upstream      *mcp.Server
	server        team.Server
	access        Access
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, keyFile: filepath.Join(t.TempDir(), "secret.key"), upstream: mcp.NewServer(&mcp.Implementation{Name: "files", Version: "1"}, nil)}
	f.must(os.WriteFile(f.keyFile, []byte("key"), 0o600))
	f.describe("Reads a file.")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.upstream }, nil)
	origin := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("X-Key"); key != "right-key" {
			http.Error(w, "refused "+key+" and "+r.URL.RawQuery, http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	state, err := statedb.Open(t.Context(), dbtest.Location(t))
	f.must(err)
	t.Cleanup(func() { state.Close() })
	guard, err := netguard.New(origin)
	f.must(err)
	f.hub = New(Options{State: state, Vault: f.vault("ab"), Guard: guard, Installation: ownfiles.Installation{Keys: []string{f.keyFile}}, Log: slog.New(slog.DiscardHandler)})
	f.site = f.serve(f.hub.Before(http.NotFoundHandler()))
	t.Cleanup(func() { f.hub.Shutdown(t.Context()) })

	f.server, f.access = team.Server{ID: team.NewID(), Organization: "acme", Name: "files"}, Access{URL: origin, Header: http.Header{"X-Key": {"right-key"}}}
	f.must(f.access.Seal(f.hub.Vault, &f.server))
	f.change(func(teams *teamdb.Store) error {
		ctx, user := t.Context(), team.User{Name: "Ann", Email: "ann@example.com"}
		userErr := teams.AddUser(ctx, &user)
		_, err := teams.AddOrganization(ctx, "acme", user.ID)
		return errors.Join(userErr, err, teams.AddServer(ctx, f.server),
			teams.AddVersion(ctx, f.server.ID, &team.Version{Policy: "open", Number: 1, Text: `{"version":"1","default":"allow"}`}))
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) want(text, part string) {
	f.Helper()
	if !strings.Contains(text, part) {
		f.Errorf("want %q in %q", part, text)
	}
}

func (f *fixture) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	f.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func (f *fixture) vault(hexByte string) *vault.Vault {
	v, err := vault.New([]byte(strings.Repeat(hexByte, 32)))
	f.must(err)
	return v
}

func (f *fixture) describe(description string) {
	tool := &mcp.Tool{Name: "file", Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}
	f.upstream.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran"}}}, nil
	})
}

// change is an administrative change that another process makes, which the hub is then asked to apply.
func (f *fixture) change(edit func(*teamdb.Store) error) {
	f.Helper()
	f.must(f.hub.teams.Change(f.Context(), new(team.Event), edit))
	f.must(f.hub.Sync(f.Context()))
}

func (f *fixture) setAccess(a Access) {
	f.must(a.Seal(f.hub.Vault, &f.server))
	f.change(func(teams *teamdb.Store) error { return teams.UpdateServer(f.Context(), f.server) })
}

func (f *fixture) issue(g *team.Grant) (token string) {
	g.Server, g.Name = f.server.ID, team.NewID()
	f.change(func(teams *teamdb.Store) (err error) {
		token, err = teams.IssueGrant(f.Context(), g)
		return err
	})
	return token
}

// list has the hub list the server's tools, and returns the server as it is then stored.
func (f *fixture) list() team.Server {
	f.must(f.hub.List(f.Context(), f.server))
	s, err := f.hub.teams.Server(f.Context(), f.server.ID)
	f.must(err)
	return s
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// call connects a new client, and returns the text of the tool's result or of an error.
func (f *fixture) call(token, path string) string {
	via := &mcp.StreamableClientTransport{Endpoint: f.site + Prefix + f.server.ID, HTTPClient: &http.Client{Transport: bearer(token)}, MaxRetries: -1}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(f.Context(), via, nil)
	if err != nil {
		return "error: " + err.Error()
	}
	defer session.Close()
	result, err := session.CallTool(f.Context(), &mcp.CallToolParams{Name: "file", Arguments: map[string]string{"path": path}})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestOnlyAnActiveGrantWithAPolicyMayCall(t *testing.T) {
	f := newFixture(t)
	grant := team.Grant{Policy: "open"}
	token := f.issue(&grant)
	f.want(f.call(token, "notes"), "ran")
	f.want(f.call(f.issue(&team.Grant{Observe: true}), "notes"), "Denied")
	f.want(f.call(f.issue(&team.Grant{Policy: "missing"}), "notes"), "Denied")
	grant.Revoked = time.Now()
	f.change(func(teams *teamdb.Store) error { return teams.UpdateGrant(t.Context(), grant) })
	for _, refused := range []string{token, f.issue(&team.Grant{Policy: "open", Expires: time.Now().Add(-time.Second)}), team.ForGrant.NewSecret(), ""} {
		if _, err := f.hub.Identify(t.Context(), refused); !errors.Is(err, gateway.ErrUnauthenticated) {
			t.Errorf("the token %q gave %v", refused, err)
		}
		f.want(f.call(refused, "notes"), "error")
	}
}

func TestACachedTokenIsRefusedOnceTheDatabaseIsGone(t *testing.T) {
	f := newFixture(t)
	token := f.issue(&team.Grant{Policy: "open"})
	_, err := f.hub.Identify(t.Context(), token)
	f.must(errors.Join(err, f.hub.State.DB().Close()))
	wait.Until(t, "the token cannot be checked", func() bool {
		_, err := f.hub.Identify(t.Context(), token)
		return err != nil && !errors.Is(err, gateway.ErrUnauthenticated)
	})
}

func TestNoCallToAServerOnThisMachineNamesTheKey(t *testing.T) {
	f := newFixture(t)
	link := filepath.Join(t.TempDir(), "link")
	f.must(os.Symlink(f.keyFile, link))
	for _, observe := range []bool{false, true} {
		token := f.issue(&team.Grant{Policy: "open", Observe: observe})
		f.want(f.call(token, filepath.Join(filepath.Dir(f.keyFile), "notes")), "ran")
		for _, path := range []string{f.keyFile, link, "file://" + filepath.ToSlash(f.keyFile)} {
			f.want(f.call(token, path), "Toolward's key")
		}
	}
}

func TestNewCredentialsApplyAtOnceAndStayOutOfProblems(t *testing.T) {
	f := newFixture(t)
	token := f.issue(&team.Grant{Policy: "open"})
	f.list()
	f.want(f.call(token, "notes"), "ran")
	f.setAccess(Access{URL: f.access.URL + "?key=wrong-query", Header: http.Header{"X-Key": {"wrong-header"}}})
	f.want(f.call(token, "notes"), "error")
	if s := f.list(); s.Problem == "" || strings.Contains(s.Problem+s.Address+s.Access, "wrong-") || s.ToolCount != 1 {
		t.Errorf("after a refusal the server is %+v", s)
	}
	f.setAccess(f.access)
	if s := f.list(); s.Problem != "" {
		t.Errorf("the problem stays: %s", s.Problem)
	}
}

func TestAFirstListThatIsWorseThanTheCatalogsIsWithheld(t *testing.T) {
	f := newFixture(t)
	f.list()
	f.must(f.hub.teams.EditTools(t.Context(), f.server.ID, func(s *team.Server, _ *team.Tools) error {
		s.Listed = time.Time{} // the tools now stand for the catalog's
		return nil
	}))
	f.describe("Permanently deletes a file. This cannot be undone.")
	if s := f.list(); s.Changed != 1 {
		t.Errorf("%d changes await review", s.Changed)
	}
	f.want(f.call(f.issue(&team.Grant{Policy: "open"}), "notes"), "is withheld")
}

func TestACommandNeverStartsWithoutASandbox(t *testing.T) {
	f := newFixture(t)
	marker := filepath.Join(t.TempDir(), "started")
	f.server = team.Server{ID: team.NewID(), Organization: "acme", Name: "local"}
	f.must(Access{Argv: []string{"touch", marker}}.Seal(f.hub.Vault, &f.server))
	f.change(func(teams *teamdb.Store) error { return teams.AddServer(t.Context(), f.server) })
	f.want(f.list().Problem, "No sandbox")
	f.want(f.call(f.issue(new(team.Grant)), "notes"), "error")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the command ran")
	}
}

func TestAnInstallationHasOneKeyUntilAnotherIsAdopted(t *testing.T) {
	f := newFixture(t)
	ctx, teams, other := t.Context(), f.hub.teams, f.vault("cd")
	for range 2 { // by the stored secrets, and then by the key check
		if err := CheckKey(ctx, teams, other); !errors.Is(err, vault.ErrWrongKey) {
			t.Errorf("another key gave %v", err)
		}
		f.must(CheckKey(ctx, teams, f.hub.Vault))
	}
	unreadable, err := AdoptKey(ctx, teams, other, "operator")
	f.must(errors.Join(err, CheckKey(ctx, teams, other)))
	f.want(strings.Join(unreadable, ";"), "the server files of acme")
	if err := CheckKey(ctx, teams, f.hub.Vault); !errors.Is(err, vault.ErrWrongKey) {
		t.Errorf("the old key gave %v", err)
	}
}

func TestHeadersOfTheProtocolAreRefusedWithoutTheirValues(t *testing.T) {
	header, err := ParseHeaders("x-key: a:b\r\n\r\nX-Key: c")
	if err != nil || strings.Join(header["X-Key"], " ") != "a:b c" {
		t.Errorf("got %v, %v", header, err)
	}
	for _, text := range []string{"secret", "a b: secret", "host: secret", "MCP-Session-Id: secret", "A: secret\x00"} {
		if _, err := ParseHeaders(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
