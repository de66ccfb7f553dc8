package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/internal/netguard"
)

// ErrLoginNeeded is wrapped by the error of a request that only a new sign-in can help. The request did not run.
var ErrLoginNeeded = errors.New("a login is needed")

// A Store keeps the credentials for one server, where every process that uses them can see them.
type Store interface {
	// Load returns the credentials, or the zero value if there are none.
	Load(context.Context) (Credentials, error)
	// Save replaces them.
	Save(context.Context, Credentials) error
	// Lock waits until nobody else, in any process, holds the lock. It is held
	// for at most 40 seconds, so a lease of a minute can stand for it.
	Lock(context.Context) (unlock func(), err error)
}

// recheck is how long credentials are used before the store is read again, for a logout or a new login.
const recheck = 5 * time.Second

// A Transport adds the stored token to requests for the server's own origin, and refreshes it when it
// expires or is refused. Refresh tokens are often good only once, so one caller at a time does that.
type Transport struct {
	store  Store
	base   http.RoundTripper
	issuer *http.Client
	turn   chan struct{} // this process's queue for the store's lock
	cached atomic.Pointer[loaded]
}

type loaded struct {
	Credentials
	origin string
	at     time.Time
}

// NewTransport returns a transport that reaches the MCP server through base and the authorization server through issuer.
func NewTransport(store Store, base http.RoundTripper, issuer *http.Client) *Transport {
	return &Transport{store: store, base: cmp.Or(base, http.DefaultTransport), issuer: issuer, turn: make(chan struct{}, 1)}
}

// RoundTrip fails with a [*ScopeError] if the server asks for more scopes.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.send(req)
	if err != nil {
		return nil, err
	}
	if scopes := demandedScopes(resp); len(scopes) > 0 {
		resp.Body.Close()
		return nil, t.noteDemand(req.Context(), scopes)
	}
	return resp, nil
}

// send repeats a request once after a 401, which shows that it did not run.
func (t *Transport) send(req *http.Request) (*http.Response, error) {
	current, err := t.credentials(req.Context(), "")
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, err
	}
	if netguard.Origin(req.URL) != current.origin {
		return t.base.RoundTrip(req)
	}
	resp, err := t.base.RoundTrip(authorized(req, current))
	if err != nil || resp.StatusCode != http.StatusUnauthorized || req.Body != nil && req.GetBody == nil {
		return resp, err
	}
	resp.Body.Close()
	if current, err = t.credentials(req.Context(), current.AccessToken); err != nil {
		return nil, err
	}
	again := authorized(req, current)
	if req.Body != nil {
		if again.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.base.RoundTrip(again)
}

func authorized(req *http.Request, current *loaded) *http.Request {
	req = req.Clone(req.Context())
	if netguard.Origin(req.URL) == current.origin {
		req.Header.Set("Authorization", "Bearer "+current.AccessToken)
	}
	return req
}

// credentials returns an access token that is fresh and is not the one that was refused.
func (t *Transport) credentials(ctx context.Context, refused string) (*loaded, error) {
	good := func(c Credentials) bool { return c.usableUntil(c.RefreshAt) && c.AccessToken != refused }
	if current := t.cached.Load(); current != nil && good(current.Credentials) && time.Since(current.at) < recheck {
		return current, nil
	}
	c, err := t.store.Load(ctx)
	if err == nil && !good(c) && c.RefreshToken != "" {
		c, err = t.refresh(ctx, c.AccessToken)
	}
	// An early refresh that failed leaves a token that is still of use.
	if !c.usableUntil(c.Expiry) || c.AccessToken == refused && err != nil {
		return nil, cmp.Or(err, ErrLoginNeeded)
	} else if c.AccessToken == refused && c.RefreshToken == "" {
		return nil, ErrLoginNeeded
	}
	resource, err := url.Parse(c.Resource)
	if err != nil {
		return nil, fmt.Errorf("%w: the saved one is damaged", ErrLoginNeeded)
	}
	current := &loaded{c, netguard.Origin(resource), time.Now()}
	t.cached.Store(current)
	return current, nil
}

// refresh replaces the stale token, unless someone else did while this caller waited for the lock.
func (t *Transport) refresh(ctx context.Context, stale string) (Credentials, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return Credentials{}, context.Cause(ctx)
	}
	unlock, err := t.store.Lock(ctx)
	if err != nil {
		return Credentials{}, fmt.Errorf("wait to refresh the token: %w", err)
	}
	defer unlock()
	// From here a caller that gives up must not stop the work: the new refresh token would be lost.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout+10*time.Second)
	defer cancel()
	asking, cancel := context.WithTimeout(saving, stepTimeout)
	defer cancel()
	c, err := t.store.Load(asking)
	if err != nil || c.RefreshToken == "" || c.AccessToken != stale && c.usableUntil(c.Expiry) {
		return c, err
	}
	if c, err = c.refreshed(asking, t.issuer); err != nil {
		return c, err
	}
	if err := t.store.Save(saving, c); err != nil {
		return Credentials{}, fmt.Errorf("save the refreshed token: %w", err)
	}
	return c, nil
}
