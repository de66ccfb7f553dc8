package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
)

// ErrNeedsCredentials is wrapped by the error for a 401. The result's posture then says which kind.
var ErrNeedsCredentials = errors.New("the server needs credentials")

var publicClient = (*netguard.Guard)(nil).Client(0)

// Remote lists the tools of the server at an address, over Streamable HTTP or the older SSE transport.
// The posture is "none" if a list came with no Options.Header; a caller whose Client signs in knows better.
func Remote(ctx context.Context, address string, o Options) (Result, error) {
	client := cmp.Or(o.Client, publicClient)
	server := transport.Remote{URL: address, Protocol: o.Protocol, Header: canonical(o.Header), Client: client}
	result, err := ask(ctx, server, catalog.Live, o)
	if refusal, ok := errors.AsType[*transport.StatusError](err); ok && refusal.Status == http.StatusUnauthorized {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
		defer cancel()
		result.Auth.Posture = catalog.AuthAPIKey
		if oauth.Offered(ctx, client, address, refusal.Header) {
			result.Auth.Posture = catalog.AuthOAuth
		}
		return result, fmt.Errorf("%w (%s): %w", ErrNeedsCredentials, result.Auth.Posture, err)
	}
	if result.Snapshot != nil && !sendsCredentials(server) {
		result.Auth.Posture = catalog.AuthNone
	}
	return result, err
}

func canonical(header http.Header) http.Header {
	out := http.Header{}
	for name, values := range header {
		out[http.CanonicalHeaderKey(name)] = values
	}
	return out
}

// sendsCredentials takes any header but the user agent for one, and so any query or password in the URL.
func sendsCredentials(server transport.Remote) bool {
	header := server.Header.Clone()
	header.Del("User-Agent")
	return len(header) > 0 || strings.ContainsAny(server.URL, "?@")
}
