package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
)

func TestServerThatListsOpenlyMayStillWantASignIn(t *testing.T) {
	for _, want := range []catalog.Posture{catalog.AuthOAuth, catalog.AuthNone} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if want != catalog.AuthOAuth || r.URL.Path != "/.well-known/oauth-protected-resource/mcp" {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"resource": "http://%s/mcp", "authorization_servers": ["http://%[1]s"]}`, r.Host)
		}))
		t.Cleanup(site.Close)
		s := &scan.Server{Status: scan.Assessed, Auth: catalog.AuthNone, Entry: clientconfig.Entry{URL: site.URL + "/mcp"}}
		if noteSignIns(t.Context(), []*scan.Server{s}, clientconfig.Machine{}); s.Auth != want {
			t.Errorf("got %s, want %s", s.Auth, want)
		}
	}
}
