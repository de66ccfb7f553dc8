package oauth

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/testenv/oauthtest"
)

// signInWith signs in as "toolward login" does, and saves the login.
func signInWith(t *testing.T, server *oauthtest.Server, store Store, r Request) (c Credentials, asked url.Values, err error) {
	t.Helper()
	r.Server = server.URL
	r.Earlier, _ = store.Load(t.Context())
	c, err = SignIn(t.Context(), clientFor(t, server.Origin), r, 0, func(link string) {
		u, err := url.Parse(link)
		must(t, err)
		asked = u.Query()
		resp, err := http.Get(server.Approve(t, link).String())
		must(t, err)
		resp.Body.Close()
	})
	if err == nil {
		err = store.Save(t.Context(), c)
	}
	return c, asked, err
}

func reach(t *testing.T, server *oauthtest.Server, via http.RoundTripper) error {
	t.Helper()
	resp, err := (&http.Client{Transport: via}).Get(server.URL)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return nil
}

func TestANamedProviderSignsInWithPKCEAndLasts(t *testing.T) {
	for _, like := range []oauthtest.Provider{oauthtest.Entra, oauthtest.Cognito, oauthtest.Atlassian, oauthtest.Google} {
		t.Run(string(like), func(t *testing.T) {
			server := oauthtest.New(t, echo, oauthtest.Options{Like: like})
			store, client := NewFileStore(t.TempDir(), server.URL), clientFor(t, server.Origin)
			if _, _, err := signInWith(t, server, store, Request{}); !errors.Is(err, ErrNameProvider) {
				t.Fatalf("unnamed, it gave %v", err)
			}
			_, asked, err := signInWith(t, server, store, Request{Issuer: server.Provider})
			must(t, err)
			if asked.Get("code_challenge_method") != "S256" || asked.Has("access_type") != (like == oauthtest.Google) {
				t.Errorf("it asked for %v", asked)
			}
			server.Expire()
			must(t, reach(t, server, NewTransport(store, client.Transport, client)))
		})
	}
}

func TestNamingAProviderWaivesNothingElse(t *testing.T) {
	for want, edit := range map[string]func(resource, issuer map[string]any){
		"does not offer PKCE": func(_, i map[string]any) { i["code_challenge_methods_supported"] = []string{"plain"} },
		"is not an https URL": func(_, i map[string]any) { i["token_endpoint"] = "http://tokens.example" },
		"not its own address": func(r, _ map[string]any) { r["resource"] = "https://other.example" },
	} {
		server := oauthtest.New(t, echo, oauthtest.Options{Edit: edit})
		if _, err := Begin(t.Context(), clientFor(t, server.Origin), Request{Server: server.URL, Issuer: server.Provider}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheResourceIsLeftOutOnlyForANamedProvider(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{Like: oauthtest.Entra, Edit: func(_, i map[string]any) { delete(i, "cloud_instance_name") }})
	store := NewFileStore(t.TempDir(), server.URL)
	if _, _, err := signInWith(t, server, store, Request{OmitResource: true}); err == nil || !strings.Contains(err.Error(), "that you name") {
		t.Errorf("unnamed, it gave %v", err)
	}
	c, _, err := signInWith(t, server, store, Request{Issuer: server.Provider, OmitResource: true})
	if err != nil || c.Resource != server.URL {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestAClientDocumentComesBeforeRegistration(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(NewClientDocument("http://"+r.Host+r.URL.Path, LoopbackRedirect))
	}))
	defer site.Close()
	document := site.URL + "/client.json"
	for _, reads := range []bool{true, false} {
		server := oauthtest.New(t, echo, oauthtest.Options{Documents: reads})
		c, _, err := signInWith(t, server, NewFileStore(t.TempDir(), server.URL), Request{ClientDocument: document})
		if err != nil || (c.Client.ID == document) != reads {
			t.Errorf("reads documents %v: the client is %q, %v", reads, c.Client.ID, err)
		}
	}
	var far issuerMetadata
	far.ClientIDMetadataDocumentSupported, far.TokenEndpoint = true, "https://issuer.example/token"
	for address, want := range map[string]bool{document: false, "http://tools.example/c.json": false, "": false, "https://tools.example/c.json": true} {
		if far.takesDocument(address) != want {
			t.Errorf("a provider elsewhere takes %q: want %v", address, want)
		}
	}
	if kind := NewClientDocument("", "https://tools.example/back").ApplicationType; kind != "web" {
		t.Errorf("a site is a %q application", kind)
	}
}

func TestTheNextSignInStepsUpToTheDemandedScope(t *testing.T) {
	server := oauthtest.New(t, echo, oauthtest.Options{})
	store, client := NewFileStore(t.TempDir(), server.URL), clientFor(t, server.Origin)
	_, _, err := signInWith(t, server, store, Request{Scopes: []string{"read"}})
	must(t, err)
	via := NewTransport(store, client.Transport, client)
	server.Demand("write")
	if refusal, ok := errors.AsType[*ScopeError](reach(t, server, via)); !ok || !errors.Is(refusal, ErrLoginNeeded) || !slices.Equal(refusal.Scopes, []string{"write"}) {
		t.Fatalf("got %v", refusal)
	}
	for range 2 { // a later sign-in keeps the scope
		c, asked, err := signInWith(t, server, store, Request{})
		if err != nil || asked.Get("scope") != "tools read write" || len(c.Lacking()) > 0 {
			t.Errorf("it asked for %q, and lacks %v: %v", asked.Get("scope"), c.Lacking(), err)
		}
		must(t, reach(t, server, via))
	}
}
