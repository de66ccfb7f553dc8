package hosted

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
)

type memberKey struct{ organization, user string }

// An entitlement is what a member's groups give them.
type entitlement struct {
	passes  []*Pass
	refused bool      // they are no member, or must sign in at the provider again
	until   time.Time // when the provider's word runs out, if that is still to come
}

// memberPasses returns a pass for each server that a user may use through their groups, by server name. The slice is shared.
// The error is [gateway.ErrUnauthenticated] if they are not a member, or must sign in at the provider again.
func (h *Hub) memberPasses(ctx context.Context, organization, user string) ([]*Pass, error) {
	now := time.Now()
	c, err := h.currentCache(ctx, now)
	if err != nil {
		return nil, err
	}
	key := memberKey{organization, user}
	known, _ := c.members.Load(key)
	e, ok := known.(*entitlement)
	if !ok || !e.until.IsZero() && !now.Before(e.until) {
		if e, err = h.readEntitlement(ctx, c, key, now); err != nil {
			return nil, fmt.Errorf("read a member's groups: %w", err)
		}
		c.members.Store(key, e)
	}
	if e.refused {
		return nil, gateway.ErrUnauthenticated
	}
	return e.passes, nil
}

func (h *Hub) readEntitlement(ctx context.Context, c *cache, key memberKey, now time.Time) (*entitlement, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	person, groups, err := h.teams.Standing(ctx, key.organization, key.user)
	if errors.Is(err, db.ErrNotFound) {
		return &entitlement{refused: true}, nil
	} else if err != nil {
		return nil, err
	}
	if person.Suspended(groups, now) || person.MustSignIn(groups, now) {
		return &entitlement{refused: true}, nil
	}
	e := new(entitlement)
	if person.Claim.Current(now) {
		e.until = person.Claim.Expires
	}
	for _, ruling := range person.Rulings(groups, now) {
		if !ruling.Opens() {
			continue
		}
		pass, err := h.passOf(ctx, c, person.Grant(ruling.Assignment))
		if err == nil {
			e.passes = append(e.passes, pass)
		} else if !errors.Is(err, db.ErrNotFound) { // the server was deleted a moment ago
			return nil, err
		}
	}
	return e, nil
}

// boundByHolder has a bearer grant's pass last no longer than the provider's word, if its holder's membership rests on that.
// The error is [db.ErrNotFound] if they are suspended.
func (h *Hub) boundByHolder(ctx context.Context, p *Pass) error {
	if p.Grant.Holder == "" {
		return nil
	}
	holder, err := h.teams.Person(ctx, p.Server.Organization, p.Grant.Holder)
	if errors.Is(err, db.ErrNotFound) { // their removal revoked the grant
		return nil
	} else if err != nil || !holder.Admitted {
		return err
	}
	groups, err := h.teams.Groups(ctx, p.Server.Organization)
	if err == nil && holder.Suspended(groups, time.Now()) {
		return db.ErrNotFound
	} else if p.Grant.Expires.IsZero() || holder.Claim.Expires.Before(p.Grant.Expires) {
		p.Grant.Expires = holder.Claim.Expires
	}
	return err
}
