package oauth

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/testenv/oauthtest"
)

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })

// clientFor can reach one test server, and no other address on this machine.
func clientFor(t *testing.T, origin string) *http.Client {
	t.Helper()
	guard, err := netguard.New(origin)
	must(t, err)
	return guard.Client(0)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, server *oauthtest.Server) (Login, error) {
	return Begin(t.Context(), clientFor(t, server.Origin), Request{Server: server.URL, RedirectURL: server.Origin + "/back"})
}

func signIn(t *testing.T, server *oauthtest.Server) Credentials {
	t.Helper()
	login, err := begin(t, server)
	must(t, err)
	c, err := login.Finish(t.Context(), clientFor(t, server.Origin), server.Approve(t, login.URL).Query())
	must(t, err)
	return c
}

func TestMetadataIsFoundWhereverItIsPublished(t *testing.T) {
	for _, place := range []string{oauthtest.AtPointer, oauthtest.AtPath, oauthtest.AtRoot, oauthtest.Nowhere} {
		server := oauthtest.New(t, echo, oauthtest.Options{Metadata: place})
		if c := signIn(t, server); c.NeedsLogin() || c.Resource != server.URL {
			t.Errorf("%s: got %v", place, c)
		}
		if !Offered(t.Context(), clientFor(t, server.Origin), server.URL, nil) && place != oauthtest.AtPointer {
			t.Errorf("%s: OAuth was not seen", place)
		}
	}
}

func TestOrderOfDiscovery(t *testing.T) {
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.Path)
		w.Header().Set("WWW-Authenticate", `Bearer realm="resource_metadata=x", resource_metadata="http://`+r.Host+`/pointer"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	_, err := Begin(t.Context(), clientFor(t, server.URL), Request{Server: server.URL + "/v2/mcp"})
	want := "/v2/mcp /pointer " + oauthtest.AtPath + " " + oauthtest.AtRoot + " /.well-known/oauth-authorization-server"
	if got := strings.Join(asked, " "); !errors.Is(err, ErrNotOffered) || !strings.HasPrefix(got, want) {
		t.Errorf("got %v after asking for %s", err, got)
	}
}

func TestUnsafeMetadataIsRefused(t *testing.T) {
	other := oauthtest.New(t, echo, oauthtest.Options{})
	for want, edit := range map[string]func(resource, issuer map[string]any){
		"not its own address":   func(r, _ map[string]any) { r["resource"] = other.URL },
		"which is not its own":  func(r, _ map[string]any) { r["resource"] = strings.TrimSuffix(r["resource"].(string), "cp") },
		"is a loopback address": func(r, _ map[string]any) { r["authorization_servers"] = []string{other.Origin + "/tenant"} },
		"it is for the issuer":  func(_, i map[string]any) { i["issuer"] = other.Origin },
		"is not an https URL":   func(_, i map[string]any) { i["authorization_endpoint"] = "javascript:void(0)" },
		"PKCE":                  func(_, i map[string]any) { delete(i, "code_challenge_methods_supported") },
		"give its client ID":    func(_, i map[string]any) { delete(i, "registration_endpoint") },
	} {
		if _, err := begin(t, oauthtest.New(t, echo, oauthtest.Options{Edit: edit})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWrongRedirectsAreRefused(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{})
	for _, c := range []struct{ key, value, want string }{
		{"state", "guess", "another sign-in"},
		{"iss", "", "did not come from"},
		{"code", "", "refused"},
		{"code", "guess", "invalid_grant"},
	} {
		login, err := begin(t, server)
		must(t, err)
		query := server.Approve(t, login.URL).Query()
		query.Set(c.key, c.value)
		if _, err := login.Finish(t.Context(), clientFor(t, server.Origin), query); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%q: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

func TestSignInOnLoopbackIgnoresStrayVisits(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{Secret: true})
	visit := func(address string, want int) {
		resp, err := http.Get(address)
		must(t, err)
		defer resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("got %s, want %d", resp.Status, want)
		}
	}
	c, err := SignIn(t.Context(), clientFor(t, server.Origin), Request{Server: server.URL}, 0, func(link string) {
		back := server.Approve(t, link)
		visit("http://"+back.Host+"/callback?error=access_denied", http.StatusBadRequest)
		visit(back.String(), http.StatusOK)
	})
	if err != nil || c.NeedsLogin() {
		t.Fatalf("got %v, %v", c, err)
	}

	var printed strings.Builder
	fmt.Fprintf(&printed, "%v %+v", c, &c)
	slog.New(slog.NewJSONHandler(&printed, nil)).Info("signed in", "as", c)
	for _, secret := range server.Secrets() {
		if strings.Contains(printed.String(), secret) {
			t.Errorf("a secret was printed: %s", &printed)
		}
	}
}

func TestChallengeParameters(t *testing.T) {
	header := http.Header{"Www-Authenticate": {`Basic realm="broken`, `Bearer realm="scope=\"wrong\"", Scope="a,b c"`}}
	if got := challenge(header, "scope"); got != "a,b c" {
		t.Errorf("got %q", got)
	}
}

// These cases are why metadata is not fetched with oauthex. The private address is only named, never dialled.
func TestMetadataThatOauthexRefusesIsAccepted(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{Edit: func(resource, issuer map[string]any) {
		resource["resource"] = strings.TrimSuffix(resource["resource"].(string), "/v2/mcp")
		issuer["authorization_endpoint"] = "https://10.0.0.5/authorize"
	}})
	if _, err := begin(t, server); err != nil {
		t.Error(err)
	}
	client := clientFor(t, server.Origin)
	_, resourceErr := oauthex.GetProtectedResourceMetadata(t.Context(), server.Origin+oauthtest.AtPointer, server.URL, client)
	_, issuerErr := oauthex.GetAuthServerMeta(t.Context(), server.Origin+"/.well-known/oauth-authorization-server/tenant", server.Origin+"/tenant", client)
	if resourceErr == nil || issuerErr == nil {
		t.Errorf("oauthex can now fetch the metadata: %v, %v", resourceErr, issuerErr)
	}
}

func TestFailedRegistrationShowsNoSecret(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusCreated, `{"client_id":7,"client_secret":"hunter2"}`, "decode"},
		{http.StatusBadRequest, `{"error":"invalid_redirect_uri","error_description":"no\u001b"}`, "invalid_redirect_uri: no<U+001B>"},
		{http.StatusForbidden, "hunter2", "403"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := register(t.Context(), clientFor(t, server.URL), issuerMetadata{AuthServerMeta: oauthex.AuthServerMeta{RegistrationEndpoint: server.URL}}, Request{})
		server.Close()
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("status %d: got %v, want %q", c.status, err, c.want)
		}
	}
}
