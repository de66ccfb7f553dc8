package hosted

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/policy"
)

// A Pass is what a grant's token opens. It is shared: do not modify it.
type Pass struct {
	Grant  team.Grant
	Server team.Server
	Policy *policy.Policy // nil allows nothing
}

// Caller is the pass as a gateway sees it. Without a policy there is nothing to observe, and so nothing passes.
func (p *Pass) Caller() gateway.Caller {
	return gateway.Caller{
		Organization: p.Server.Organization, Grant: p.Grant.Name, Agent: p.Grant.Agent(), Policy: p.Policy, Observe: p.Grant.Observe && p.Policy != nil,
		Serials: audit.Serials{Server: p.Server.Serial, Grant: p.Grant.Serial},
	}
}

// A cache holds what was read at or after one revision of the database.
type cache struct {
	revision int64
	passes   sync.Map // from a token's SHA-256 to its *Pass
	signIns  sync.Map // from an access token's SHA-256 to its *signIn
	routes   sync.Map // from the first of a token's passes to its *gateway.Routes
	policies sync.Map // from a policyKey to its *policy.Policy
	members  sync.Map // from a memberKey to its *entitlement

	machines  sync.Map // from a machine's token's SHA-256 to its enrolled
	standings sync.Map // from an organization's id to its team.Standing
}

type policyKey struct{ server, name string }

// Identify returns the pass of a token, or [gateway.ErrUnauthenticated].
func (h *Hub) Identify(ctx context.Context, token string) (*Pass, error) {
	if !team.ForGrant.Marks(token) {
		return nil, gateway.ErrUnauthenticated
	}
	now := time.Now()
	c, err := h.currentCache(ctx, now)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(token))
	known, ok := c.passes.Load(key)
	if !ok {
		pass, err := h.readPass(ctx, c, token)
		if errors.Is(err, db.ErrNotFound) {
			return nil, gateway.ErrUnauthenticated
		} else if err != nil {
			return nil, fmt.Errorf("read a grant: %w", err)
		}
		known, _ = c.passes.LoadOrStore(key, pass)
	}
	if pass := known.(*Pass); pass.Grant.Active(now) {
		return pass, nil
	}
	return nil, gateway.ErrUnauthenticated
}

// currentCache returns the cache, once it is known to be recent enough to accept a token by.
func (h *Hub) currentCache(ctx context.Context, now time.Time) (*cache, error) {
	if now.Sub(*h.synced.Load()) > teamdb.MaxStaleness {
		if err := h.Sync(ctx); err != nil {
			return nil, fmt.Errorf("check for revocations: %w", err)
		}
	}
	return h.cache.Load(), nil
}

func (h *Hub) readPass(ctx context.Context, c *cache, token string) (*Pass, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	grant, err := h.teams.GrantByToken(ctx, token)
	if err != nil {
		return nil, err
	}
	p, err := h.passOf(ctx, c, grant)
	if err != nil {
		return nil, err
	}
	return p, h.boundByHolder(ctx, p)
}

// passOf reads a grant's server and policy.
func (h *Hub) passOf(ctx context.Context, c *cache, grant team.Grant) (p *Pass, err error) {
	p = &Pass{Grant: grant}
	if p.Server, err = h.teams.Server(ctx, p.Grant.Server); err != nil || p.Grant.Policy == "" {
		return p, err
	}
	key := policyKey{p.Server.ID, p.Grant.Policy}
	if compiled, ok := c.policies.Load(key); ok {
		p.Policy = compiled.(*policy.Policy)
		return p, nil
	}
	version, err := h.teams.Policy(ctx, key.server, key.name, 0)
	if errors.Is(err, db.ErrNotFound) {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	if p.Policy, err = policy.Load([]byte(version.Text)); err != nil {
		return nil, fmt.Errorf("policy %s of %s: %w", key.name, p.Server.Name, err)
	}
	c.policies.Store(key, p.Policy)
	return p, nil
}
