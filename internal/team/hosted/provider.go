package hosted

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolward/toolward/internal/mcp/oauth"
)

// The console's paths that a server's authorization server is told of.
const (
	CallbackPath       = "/console/oauth/callback"
	ClientDocumentPath = "/console/oauth/client.json"
)

// A Provider is what an admin says of a server's authorization server. Every field may be empty.
type Provider struct {
	Issuer       string `json:"provider"`
	OmitResource bool   `json:"omit_resource"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	Register     bool   `json:"register"` // even where a client ID metadata document would do
	Scopes       string `json:"scopes"`
}

// begin takes the console's origin as the browser knows it, since that is where its session is.
func (h *Hub) begin(ctx context.Context, site string, a Access, p Provider, earlier oauth.Credentials) (oauth.Login, error) {
	request := oauth.Request{
		Server: a.Endpoint(), RedirectURL: site + CallbackPath, Earlier: earlier, Scopes: strings.Fields(p.Scopes),
		Issuer: strings.TrimSpace(p.Issuer), OmitResource: p.OmitResource, ClientID: strings.TrimSpace(p.ClientID), ClientSecret: strings.TrimSpace(p.ClientSecret),
	}
	if !p.Register {
		request.ClientDocument = site + ClientDocumentPath
	}
	login, err := oauth.Begin(ctx, h.client, request)
	if errors.Is(err, oauth.ErrNameProvider) {
		err = fmt.Errorf("%w, which an admin does in the server's settings", err)
	}
	if err != nil {
		return login, errors.New(a.scrub(err.Error())) // it may quote the server's path
	}
	return login, nil
}
