package hosted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/team"
)

// A requester is whose calls go to a server that takes each person's own account. It is zero for other servers.
type requester struct {
	holder string // an address, or empty for a grant held by nobody
	grant  string // the id of a grant that has a token; empty for a member who signed in
	name   string // of the grant
}

func requesterOf(g team.Grant, s team.Server) requester {
	switch {
	case !s.Personal:
		return requester{}
	case g.Group != "":
		return requester{holder: g.Holder, name: g.Name}
	}
	return requester{g.Holder, g.ID, g.Name}
}

// A person is the transport.Dialer of one requester. It knows no credential but its holder's.
type person struct {
	requester
	hub    *Hub
	server team.Server
	access Access

	mu     sync.Mutex
	known  standing
	asOf   *cache // stands for the revision at which known was read
	locals []*local
}

// A standing is whether a requester can reach the server now.
type standing struct {
	user    string           // the holder's id
	account string           // the id of the account that dialer uses
	dialer  transport.Dialer // nil if something is in the way
	why     string           // that is, in words for the person
}

func (p *person) Local() bool       { return p.server.Kind == team.Command }
func (p *person) Sessionless() bool { return !p.Local() }

func (p *person) Dial(h transport.Handler) (transport.Conn, error) {
	c := &personalConn{person: p, handler: h}
	p.hub.people.conns.Store(c, nil)
	return c, nil
}

// standing answers from memory until there is an administrative change, which connecting and disconnecting are.
func (p *person) standing(ctx context.Context) (standing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := p.hub.cache.Load(); now != p.asOf {
		fresh, err := p.read(ctx)
		if err != nil {
			return standing{}, fmt.Errorf("%w: your account could not be read: %w", transport.ErrNotSent, err)
		}
		p.known, p.asOf = fresh, now
	}
	return p.known, nil
}

func (p *person) read(ctx context.Context) (standing, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	teams := p.hub.teams
	user, err := teams.UserByEmail(ctx, p.holder)
	if errors.Is(err, db.ErrNotFound) {
		return standing{why: heldByNobody(p.server)}, nil
	} else if err != nil {
		return standing{}, err
	}
	account, err := teams.Account(ctx, p.server.ID, user.ID)
	if errors.Is(err, db.ErrNotFound) {
		return standing{user: user.ID, why: p.server.Name + " takes your own account, and you have not connected one."}, nil
	} else if err != nil {
		return standing{}, err
	}
	if p.grant != "" {
		held, err := teams.AccountGrants(ctx, p.server.ID, user.ID)
		if !slices.ContainsFunc(held, func(g team.AccountGrant) bool { return g.ID == p.grant && g.Allowed }) {
			return standing{user: user.ID, why: "you have not let the grant " + p.name + " use your account at " + p.server.Name + "."}, err
		}
	}
	if account.ID == p.known.account {
		return p.known, nil
	}
	r, usable := p.hub.routeOf(account, p.access)
	if !usable {
		return standing{user: user.ID, why: "your account at " + p.server.Name + " has to be connected again."}, nil
	}
	dialer, l := p.hub.dialer(p.server, r)
	if l != nil {
		p.locals = append(p.locals, l)
	}
	return standing{user: user.ID, account: account.ID, dialer: dialer}, nil
}

// close clears up after the person's processes, which have been stopped.
func (p *person) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.locals {
		l.close()
	}
}
