package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/text/plain"
)

// ErrNotOffered is wrapped by the error for a server that publishes no OAuth metadata.
var ErrNotOffered = errors.New("the server does not offer an OAuth sign-in")

// maxDocument is the largest metadata document that is read.
const maxDocument = 1 << 20

// resourceMetadata is what a server says of itself (RFC 9728).
type resourceMetadata = oauthex.ProtectedResourceMetadata

// Offered reports whether a server that answered 401 with the given header signs its callers in with OAuth.
func Offered(ctx context.Context, client *http.Client, address string, refusal http.Header) bool {
	server, err := url.Parse(address)
	if err != nil {
		return false
	}
	if challenge(refusal, "resource_metadata") != "" {
		return true
	}
	if _, err := findResource(ctx, client, server, refusal); err == nil {
		return true
	}
	_, err = findIssuer(ctx, client, rootOf(server), false)
	return err == nil || errors.Is(err, ErrNameProvider)
}

// discover finds the authorization server for an MCP server, and the resource and scopes to ask it for.
func discover(ctx context.Context, client *http.Client, server *url.URL, r Request) (resourceMetadata, issuerMetadata, error) {
	refusal, err := askWithoutToken(ctx, client, server)
	if err != nil {
		return resourceMetadata{}, issuerMetadata{}, err
	}
	own, named := rootOf(server)+server.EscapedPath(), r.Issuer != ""
	resource, err := findResource(ctx, client, server, refusal)
	if err != nil {
		// Before revision 2025-06-18 a server was its own issuer, and published nothing else.
		resource = resourceMetadata{Resource: own, AuthorizationServers: []string{rootOf(server)}}
	}
	issuer, issuerErr := findIssuer(ctx, client, cmp.Or(r.Issuer, resource.AuthorizationServers[0]), named)
	if issuerErr != nil && err != nil && !named && !errors.Is(issuerErr, ErrNameProvider) {
		return resource, issuer, fmt.Errorf("%w: %w", ErrNotOffered, err)
	}
	if scope := challenge(refusal, "scope"); scope != "" {
		resource.ScopesSupported = strings.Fields(scope)
	}
	if r.omitsResource(issuer) {
		resource.Resource = own // it then only says where the token may go
	}
	return resource, issuer, cmp.Or(issuerErr, issuer.check(named), checkResource(resource.Resource, server))
}

// askWithoutToken makes a request with no token, and returns the header of the answer.
func askWithoutToken(ctx context.Context, client *http.Client, server *url.URL) (http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.String(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", server.Host, errors.Unwrap(err)) // the whole URL may hold a key
	}
	return resp.Header, resp.Body.Close()
}

// challenge returns a parameter of WWW-Authenticate, or "".
func challenge(header http.Header, name string) string {
	for _, line := range header.Values("WWW-Authenticate") {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{line}) // a malformed line hides no other
		for _, c := range challenges {
			if value := c.Params[name]; value != "" {
				return value
			}
		}
	}
	return ""
}

// findResource tries the pointer in the 401, then the well-known address with the server's path, then without.
func findResource(ctx context.Context, client *http.Client, server *url.URL, refusal http.Header) (resourceMetadata, error) {
	root := rootOf(server) + "/.well-known/oauth-protected-resource"
	places := []string{challenge(refusal, "resource_metadata"), root + strings.TrimRight(server.EscapedPath(), "/"), root}
	return firstDocument(ctx, client, places, func(m resourceMetadata) error {
		if len(m.AuthorizationServers) == 0 {
			return errors.New("it names no authorization server")
		}
		return nil
	})
}

// firstDocument returns the first JSON document that is found and accepted, or else the most telling error.
func firstDocument[T any](ctx context.Context, client *http.Client, places []string, accept func(T) error) (document T, failure error) {
	for _, place := range slices.Compact(places) {
		if place == "" {
			continue
		}
		var found T
		err := getJSON(ctx, client, place, &found)
		if err == nil {
			if err = accept(found); err == nil {
				return found, nil
			}
			failure = nil
		}
		failure = cmp.Or(failure, fmt.Errorf("read %s: %w", plain.Clip(plain.Line(place), 200), err))
	}
	return document, failure
}

// getJSON reads a metadata document. The getters of oauthex cannot do it: they refuse the private addresses
// that an operator has allowed, and a resource that is the server's origin or a parent of its path.
func getJSON(ctx context.Context, client *http.Client, address string, document any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxDocument)).Decode(document); err != nil {
		return fmt.Errorf("not a JSON document of the right form, within 1 MiB: %w", err)
	}
	return nil
}

// describe joins an authorization server's words into one short, inert line.
func describe(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return plain.Clip(plain.Line(strings.Join(parts, ": ")), 300)
}

// checkResource keeps a server from obtaining a token that is meant for another.
func checkResource(resource string, server *url.URL) error {
	u, err := url.Parse(resource)
	if err != nil || netguard.Origin(u) != netguard.Origin(server) ||
		!strings.HasPrefix(server.Path+"/", strings.TrimRight(u.Path, "/")+"/") {
		return fmt.Errorf("the server's metadata asks for a token for %q, which is not its own address", plain.Clip(resource, 200))
	}
	return nil
}

// secureURL parses an address that a secret may be sent to: https, or http on loopback.
func secureURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && addr.IsLoopback(u.Host)) {
		return u, nil
	}
	address, _, _ = strings.Cut(address, "?")
	return nil, fmt.Errorf("%q is not an https URL", plain.Clip(address, 200))
}

func rootOf(u *url.URL) string { return u.Scheme + "://" + u.Host }
