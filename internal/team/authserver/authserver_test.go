package authserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/testenv/dbtest"
)

const (
	issuer   = "https://tools.example.com"
	callback = "http://127.0.0.1/callback"
	verifier = "a-verifier-of-no-less-than-forty-three-characters"
)

// A fixture is a server with a clock that the test sets, and one member.
type fixture struct {
	*testing.T
	*Server
	db       *db.DB
	now      time.Time
	user     team.User
	admitted bool
}

func newFixture(t *testing.T, transport http.RoundTripper) *fixture {
	state, err := statedb.Open(t.Context(), dbtest.Location(t))
	f := &fixture{T: t, now: time.Now(), user: team.User{Email: "ann@example.com"}, admitted: true}
	f.must(err)
	t.Cleanup(func() { state.Close() })
	f.db = state.DB()
	f.Server = New(Options{
		Teams: teamdb.New(f.db, func() time.Time { return f.now }), Transport: transport,
		Admits: func(context.Context, team.Connection) (bool, error) { return f.admitted, nil },
	})
	f.must(f.Teams.AddUser(t.Context(), &f.user))
	_, err = f.Teams.AddOrganization(t.Context(), "acme", f.user.ID)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

type answer struct {
	Error   string
	ID      string `json:"client_id"`
	Secret  string `json:"client_secret"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

// post expects an OAuth error, or none if problem is empty.
func (f *fixture) post(problem, path, body string) (a answer) {
	f.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(f.Context(), http.MethodPost, path, strings.NewReader(body))
	if path == RegisterPath {
		f.ServeRegistration(w, r)
	} else {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		f.ServeTokens(w, r, issuer)
	}
	f.must(json.Unmarshal(w.Body.Bytes(), &a))
	if a.Error != problem || (w.Code < 300) != (problem == "") {
		f.Fatalf("%s %.200s: status %d, %s; want the error %q", path, body, w.Code, w.Body, problem)
	}
	return a
}

func (f *fixture) register(method string) answer {
	return f.post("", RegisterPath, fmt.Sprintf(`{"redirect_uris":[%q],"token_endpoint_auth_method":%q,"logo_uri":null}`, callback, method))
}

func (f *fixture) read(client string) (*Request, error) {
	config := oauth2.Config{ClientID: client, RedirectURL: callback}
	return f.Read(f.Context(), issuer, config.AuthCodeURL("", oauth2.S256ChallengeOption(verifier))[1:])
}

// allow has the member agree, and returns the form that spends the code.
func (f *fixture) allow(client string) string {
	f.Helper()
	asked, err := f.read(client)
	f.must(err)
	code, err := f.Teams.ConnectClient(f.Context(), new(asked.Connection(f.user.ID, "acme")))
	f.must(err)
	return url.Values{"grant_type": {"authorization_code"}, "client_id": {client}, "code": {code}, "redirect_uri": {callback}, "code_verifier": {verifier}}.Encode()
}

func refreshForm(client string, tokens answer) string {
	return url.Values{"grant_type": {"refresh_token"}, "client_id": {client}, "refresh_token": {tokens.Refresh}}.Encode()
}

func (f *fixture) rows(table string) int {
	n, err := db.Column[int](f.db.QueryRow(f.Context(), "SELECT count(*) FROM "+table))
	f.must(err)
	return n
}

func TestWhereACodeMayGo(t *testing.T) {
	client := team.Client{RedirectURIs: strings.Fields(`http://127.0.0.1:1/cb http://localhost/named http://[::1]/six https://app.example.com/cb?a=1
		editor://vendor.mcp/oauth com.example.app:/cb`)}
	for _, uri := range append(strings.Fields(`http://127.0.0.1:50000/cb http://127.0.0.1/cb http://localhost:8/named http://[::1]:8/six`), client.RedirectURIs...) {
		if err := checkRedirect(client, uri); err != nil {
			t.Errorf("%s: %v", uri, err)
		}
	}
	for _, uri := range strings.Fields(`http://127.0.0.1:1/cb/ http://127.0.0.1:1/cb?more http://127.0.0.1:1/cb#x http://me@127.0.0.1:1/cb http://localhost:1/cb
		https://127.0.0.1:1/cb http://127.0.0.1.example.com/cb https://app.example.com/cb https://app.example.com:8443/cb?a=1
		http://app.example.com/cb?a=1 https://app.example.com/x/../cb?a=1 editor://vendor.mcp:1/oauth editor://other/oauth //app.example.com/cb?a=1`) {
		if checkRedirect(client, uri) == nil {
			t.Errorf("%s passed for a registered address", uri)
		}
	}
}

func TestRegistrationRefusesBadMetadata(t *testing.T) {
	f := newFixture(t, nil)
	for _, uri := range strings.Fields(`http://app.example.com/cb javascript:alert(1) JavaScript://x/%0aalert(1) data:text/html,x file:///tmp/x ms-word://x /cb
		https:///cb https://app.example.com/cb# https://app.example.com@other.example.com/ https://app.example.com\.other.example.com/
		https://äpp.example.com/ https://%C3%A4pp.example.com/ https://app.example.com/` + strings.Repeat("x", maxURI)) {
		f.post("invalid_redirect_uri", RegisterPath, fmt.Sprintf(`{"redirect_uris":[%q,%q]}`, callback, uri))
	}
	const good = `{"redirect_uris":["` + callback + `"]`
	for _, body := range []string{
		"", "[]", "{}", `{"redirect_uris":"` + callback + `"}`, good + `,"redirect_uris":["editor://x"]}`, good + `,"grant_types":["client_credentials"]}`,
		good + `,"response_types":["token"]}`, good + `,"token_endpoint_auth_method":"private_key_jwt"}`, good + `,"client_name":"` + strings.Repeat("x", maxBody) + `"}`,
		`{"redirect_uris":[` + strings.Repeat(`"editor://x",`, maxRedirectURIs) + `"editor://x"]}`,
	} {
		f.post("invalid_client_metadata", RegisterPath, body)
	}
	if n := f.rows("oauth_clients"); n != 0 {
		t.Errorf("%d refused clients were stored", n)
	}
}

func TestAClientWithASecretMustShowItAndNoSecretIsStored(t *testing.T) {
	f := newFixture(t, nil)
	client := f.register("client_secret_post")
	form, secret := f.allow(client.ID), "&client_secret="+client.Secret
	f.post("invalid_client", TokenPath, form)
	f.post("invalid_client", TokenPath, form+"&client_secret=wrong")
	f.post("invalid_request", TokenPath+"?"+form+secret, "")
	f.post("invalid_request", TokenPath, form+secret+"&code=again")
	f.post("invalid_request", TokenPath, form+secret+"&padding="+strings.Repeat("x", maxBody))
	tokens := f.post("", TokenPath, form+secret)
	f.post("invalid_client", TokenPath, refreshForm(client.ID, tokens))
	f.post("invalid_client", RevokePath, "client_id="+client.ID+"&token="+tokens.Access)
	stored, err := db.Column[string](f.db.QueryRow(t.Context(), "SELECT secret || code || family || refresh || hash FROM oauth_clients, client_connections, access_tokens"))
	if f.must(err); len(stored) != 5*64 || strings.Trim(stored, "0123456789abcdef") != "" {
		t.Errorf("not five hashes: %s", stored)
	}
}

func TestABalancerCanTellAConnectionByTheStartOfItsTokens(t *testing.T) {
	f := newFixture(t, nil)
	client := f.register("none").ID
	first, other := f.post("", TokenPath, f.allow(client)), f.post("", TokenPath, f.allow(client))
	renewed := f.post("", TokenPath, refreshForm(client, first))
	start := func(a answer) string { return ("Bearer " + a.Access)[:27] } // as docs/scaling.md says
	if start(first) != start(renewed) || start(first) == start(other) || first.Access == renewed.Access {
		t.Errorf("one connection has %s and %s, and another %s", first.Access, renewed.Access, other.Access)
	}
	for _, guess := range []string{first.Access[:20], first.Access[:20] + other.Access[20:]} {
		if _, _, err := f.Teams.ConnectionByAccessToken(t.Context(), guess); !errors.Is(err, db.ErrNotFound) {
			t.Errorf("%s: %v", guess, err)
		}
	}
}

func TestEverythingExpiresAndIsPruned(t *testing.T) {
	f := newFixture(t, nil)
	client, unused := f.register("none").ID, f.register("none").ID
	late := f.allow(client)
	f.now = f.now.Add(team.CodeLifetime)
	f.post("invalid_grant", TokenPath, late)

	busy, idle := f.post("", TokenPath, f.allow(client)), f.post("", TokenPath, f.allow(client))
	f.admitted = false
	f.post("invalid_grant", TokenPath, refreshForm(client, busy))
	f.admitted = true
	for range 3 {
		f.now = f.now.Add(team.ConnectionIdle - time.Hour)
		f.must(f.Teams.Prune(t.Context()))
		busy = f.post("", TokenPath, refreshForm(client, busy))
	}
	f.post("invalid_grant", TokenPath, refreshForm(client, idle))
	f.post("invalid_client", TokenPath, refreshForm(unused, idle))
	f.now = f.now.Add(3 * time.Hour)
	f.post("invalid_grant", TokenPath, refreshForm(client, busy))
	f.now = f.now.Add(team.ClientLifetime)
	f.must(f.Teams.Prune(t.Context()))
	if n := f.rows("oauth_clients") + f.rows("client_connections") + f.rows("access_tokens"); n != 0 {
		t.Errorf("%d rows are left", n)
	}
}

func TestWhatIsStoredIsBounded(t *testing.T) {
	f := newFixture(t, nil)
	approved, oldest := f.register("none").ID, f.register("none").ID
	first := f.post("", TokenPath, f.allow(approved))
	for range 110 {
		first = f.post("", TokenPath, refreshForm(approved, first))
	}
	_, err := f.db.Exec(t.Context(), `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
		INSERT INTO oauth_clients SELECT 'filler' || i, '', '[]', '', FALSE, expires + 1 FROM n, oauth_clients WHERE id = $1`, oldest)
	f.must(err)
	f.now = f.now.Add(time.Second)
	newest := f.register("none").ID
	if _, err := f.read(oldest); err == nil || f.rows("oauth_clients") != 10_001 || f.rows("access_tokens") != 100 {
		t.Errorf("there are %d clients and %d tokens, and the oldest client gave %v", f.rows("oauth_clients"), f.rows("access_tokens"), err)
	}
	for range 100 {
		f.allow(newest)
	}
	f.post("invalid_grant", TokenPath, refreshForm(approved, first))
	if n := f.rows("client_connections"); n != 100 {
		t.Errorf("one person has %d connections", n)
	}
}

func TestMetadataDocuments(t *testing.T) {
	var fetches atomic.Int32
	host := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		id, more, redirect := "https://"+r.Host+r.URL.Path, "", callback
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
			return
		case "/page":
			_, _ = io.WriteString(w, "private words")
			return
		case "/copied":
			id = "https://" + r.Host + "/good"
		case "/elsewhere":
			redirect = "https://app.example.com/cb"
		case "/large":
			more = `,"padding":"` + strings.Repeat("x", maxBody) + `"`
		case "/secret":
			more = `,"client_secret":"private"`
		case "/keyed":
			more = `,"token_endpoint_auth_method":"private_key_jwt"`
		case "/either":
			more = `,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none","private_key_jwt"]`
		}
		fmt.Fprintf(w, `{"client_id":%q,"client_name":"Editor","redirect_uris":[%q]%s}`, id, redirect, more)
	}))
	defer host.Close()
	f := newFixture(t, host.Client().Transport)
	for _, id := range []string{host.URL + "/good", host.URL + "/either"} {
		form := f.allow(id)
		f.post("invalid_grant", TokenPath, strings.Replace(form, url.QueryEscape(id), url.QueryEscape(host.URL+"/other"), 1))
		f.post("", TokenPath, refreshForm(id, f.post("", TokenPath, form)))
	}
	if n := fetches.Load(); n != 2 {
		t.Errorf("two sign-ins made %d fetches; the token endpoint must make none", n)
	}
	refused := func(f *fixture, id, want string) {
		t.Helper()
		_, err := f.read(id)
		if said, ok := errors.AsType[*team.InputError](err); !ok || !strings.Contains(said.Message, want) || strings.Contains(said.Message, "private words") {
			t.Errorf("%s: %v, want %q", id, err, want)
		}
	}
	for path, want := range map[string]string{
		"/moved": "status 302", "/page": "not a JSON object", "/copied": "not its own address", "/elsewhere": "has not registered it", "/large": "larger than 16 KiB",
		"/secret": "client_secret", "/keyed": "must be none", "/": "not registered", "/a/../good": "not registered", "/good#x": "not registered",
	} {
		refused(f, host.URL+path, want)
	}
	refused(f, strings.Replace(host.URL, "https", "http", 1)+"/good", "not registered")
}
