package hosted

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
)

// A good token may not open a server. To a session that is open there, that is the same as a bad token.
var (
	errOtherServer = fmt.Errorf("the grant is for another server: %w", gateway.ErrUnauthenticated)
	errNoGroup     = fmt.Errorf("no group gives the server: %w", gateway.ErrUnauthenticated)
)

// A signIn is what stands behind an access token.
type signIn struct {
	team.Connection
	user         team.User
	tokenExpires time.Time
}

// A use is what a token is checked for.
type use int

const (
	// newRequest needs a token that has not expired.
	newRequest use = iota
	// underWay is a session or a call that was let in earlier. It outlasts its access token, which
	// the client replaces every few minutes, but not the connection or the person's access.
	underWay
)

// Passes returns what a token opens at /mcp: a grant's one pass, or the passes of the member whose access token it is.
// The slice is shared. A token that is no good there gives [gateway.ErrUnauthenticated].
func (h *Hub) Passes(ctx context.Context, token string) ([]*Pass, error) {
	return h.passesAt(ctx, token, team.AllServers, newRequest)
}

// heldPasses is Passes for a gateway's Authenticate, which also asks about open sessions and waiting calls. Check each request with Passes first.
func (h *Hub) heldPasses(ctx context.Context, token string) ([]*Pass, error) {
	return h.passesAt(ctx, token, team.AllServers, underWay)
}

// passFor returns what a token opens at /mcp/{server-id}.
func (h *Hub) passFor(ctx context.Context, token, serverID string) (*Pass, error) {
	return h.passAt(ctx, token, serverID, newRequest)
}

// heldPass is to passFor what heldPasses is to Passes.
func (h *Hub) heldPass(ctx context.Context, token, serverID string) (*Pass, error) {
	return h.passAt(ctx, token, serverID, underWay)
}

// Member returns the organization and the user behind an access token for a resource, or [gateway.ErrUnauthenticated].
func (h *Hub) Member(ctx context.Context, token string, resource team.Resource) (organization string, user team.User, err error) {
	s, err := h.signInAt(ctx, token, resource, newRequest)
	if err == nil {
		_, err = h.memberPasses(ctx, s.Organization, s.User)
	}
	if err != nil {
		return "", team.User{}, err
	}
	return s.Organization, s.user, nil
}

// Admits reports whether a user's clients may act in an organization now.
func (h *Hub) Admits(ctx context.Context, organization, user string) (bool, error) {
	if err := h.Sync(ctx); err != nil { // they may have joined a moment ago, at another replica
		return false, err
	}
	_, err := h.memberPasses(ctx, organization, user)
	if errors.Is(err, gateway.ErrUnauthenticated) {
		return false, nil
	}
	return err == nil, err
}

// lineage is the connection of an access token. Any other token, or one that cannot be looked up now, stands for itself.
func (h *Hub) lineage(token string) string {
	if s, err := h.signInOf(h.life, token, time.Now()); err == nil {
		return s.ID
	}
	return token
}

func (h *Hub) passAt(ctx context.Context, token, serverID string, u use) (*Pass, error) {
	if team.ForGrant.Marks(token) {
		pass, err := h.Identify(ctx, token)
		if err == nil && pass.Server.ID != serverID {
			return nil, errOtherServer
		}
		return pass, err
	}
	passes, err := h.passesAt(ctx, token, team.ServerResource(serverID), u)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(passes, func(p *Pass) bool { return p.Server.ID == serverID }); i >= 0 {
		return passes[i], nil
	}
	return nil, errNoGroup
}

func (h *Hub) passesAt(ctx context.Context, token string, resource team.Resource, u use) ([]*Pass, error) {
	if team.ForGrant.Marks(token) {
		pass, err := h.Identify(ctx, token)
		if err != nil {
			return nil, err
		}
		return []*Pass{pass}, nil
	}
	s, err := h.signInAt(ctx, token, resource, u)
	if err != nil {
		return nil, err
	}
	return h.memberPasses(ctx, s.Organization, s.User)
}

// signInAt checks an access token's audience and age.
func (h *Hub) signInAt(ctx context.Context, token string, resource team.Resource, u use) (*signIn, error) {
	now := time.Now()
	s, err := h.signInOf(ctx, token, now)
	if err == nil && (s.Resource != resource || u == newRequest && !now.Before(s.tokenExpires)) {
		return nil, gateway.ErrUnauthenticated
	}
	return s, err
}

// signInOf finds an access token, of any age, whose connection has not ended.
func (h *Hub) signInOf(ctx context.Context, token string, now time.Time) (*signIn, error) {
	if !team.ForAccess.Marks(token) {
		return nil, gateway.ErrUnauthenticated
	}
	c, err := h.currentCache(ctx, now)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(token))
	if known, ok := c.signIns.Load(key); ok && now.Before(known.(*signIn).Expires) {
		return known.(*signIn), nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	s := new(signIn)
	if s.Connection, s.tokenExpires, err = h.teams.ConnectionByAccessToken(ctx, token); err == nil {
		s.user, err = h.teams.User(ctx, s.User)
	}
	if errors.Is(err, db.ErrNotFound) {
		return nil, gateway.ErrUnauthenticated
	} else if err != nil {
		return nil, fmt.Errorf("read an access token: %w", err)
	}
	c.signIns.Store(key, s)
	return s, nil
}
