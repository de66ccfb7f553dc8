package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestServeKeepsHostedCallsAwayFromItsKeyAndState(t *testing.T) {
	t.Parallel()
	f := newGatewayFleet(t, hundredADay)
	path, token := f.host()
	_, site := f.serve("--upstream-allow", f.upstream)
	f.wantOwnFilesGuarded(site+path, token)
}

// wantOwnFilesGuarded calls the tool "pay" with the paths of the site's files, and with one beside them.
func (f *gatewayFleet) wantOwnFilesGuarded(endpoint, token string) {
	f.Helper()
	via := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: withToken(token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(f.Context(), via, nil)
	f.must(err)
	defer session.Close()
	for name, denied := range map[string]bool{"receipt.txt": false, "catalog-secret.key": true, "catalog-state.db": true} {
		result, err := session.CallTool(f.Context(), &mcp.CallToolParams{Name: "pay", Arguments: map[string]string{"path": filepath.Join(f.dir, name)}})
		f.must(err)
		if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != denied || strings.Contains(text, "Toolward's") != denied {
			f.Errorf("a call that names %s gave %q", name, text)
		}
	}
}
