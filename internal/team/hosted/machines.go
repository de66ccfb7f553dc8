package hosted

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/team"
)

// An enrolled is a machine as the cache holds it.
type enrolled struct {
	team.Machine
	sole bool // its owner has no other in the organization
}

// Machine returns the machine that has a token, or [gateway.ErrUnauthenticated]. Its times and its report may be out of date.
func (h *Hub) Machine(ctx context.Context, token string) (team.Machine, error) {
	m, err := h.enrolled(ctx, token)
	return m.Machine, err
}

func (h *Hub) enrolled(ctx context.Context, token string) (m enrolled, err error) {
	if !team.ForMachine.Marks(token) {
		return m, gateway.ErrUnauthenticated
	}
	c, err := h.currentCache(ctx, time.Now())
	if err != nil {
		return m, err
	}
	key := sha256.Sum256([]byte(token))
	if known, ok := c.machines.Load(key); ok {
		return known.(enrolled), nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if m.Machine, err = h.teams.MachineByToken(ctx, token); errors.Is(err, db.ErrNotFound) {
		return m, gateway.ErrUnauthenticated
	} else if err != nil {
		return m, fmt.Errorf("read a machine: %w", err)
	}
	n, err := h.teams.CountMachines(ctx, m.Organization, m.User)
	if m.sole = n == 1; err == nil {
		c.machines.Store(key, m)
	}
	return m, err
}

// MachinePass returns the pass that a machine's owner has for a server through their groups, or [gateway.ErrUnauthenticated].
// The counts are the person's, on all their machines. The grant's id is the machine's own, since queued records are numbered there.
func (h *Hub) MachinePass(ctx context.Context, token, serverID string) (*Pass, error) {
	m, err := h.enrolled(ctx, token)
	if err != nil {
		return nil, err
	}
	passes, err := h.memberPasses(ctx, m.Organization, m.User)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(passes, func(p *Pass) bool { return p.Server.ID == serverID })
	if i < 0 {
		return nil, gateway.ErrUnauthenticated
	}
	pass := *passes[i]
	pass.Grant.ID, pass.Grant.Machine = m.ID+"."+serverID, team.SeveralMachines
	if m.sole {
		pass.Grant.Machine = m.ID
	}
	return &pass, nil
}

// Standing returns an organization's list. A server on laptops that was registered from the catalog is on it, and
// manages its package, unless an admin has declined that package or given it to another server. Do not modify the result.
func (h *Hub) Standing(ctx context.Context, organization string) (team.Standing, error) {
	c := h.cache.Load()
	if known, ok := c.standings.Load(organization); ok {
		return known.(team.Standing), nil
	}
	standing, err := h.teams.ServerList(ctx, organization)
	if err != nil {
		return standing, err
	}
	servers, err := h.teams.Servers(ctx, organization)
	if err != nil {
		return standing, err
	}
	for _, s := range servers {
		if s.Kind != team.Laptop || s.Address == "" {
			continue
		}
		id, err := team.ParseIdentifier(launch.Identify(clientconfig.Entry{Argv: strings.Fields(s.Address)}).ID())
		if l := standing.Of(id); err == nil && l.ServerID == "" && l.Status != team.Declined {
			l.Status, l.Server, l.ServerID, l.Registered = team.Approved, s.Name, s.ID, true
			standing.Servers = append(slices.DeleteFunc(standing.Servers, func(other team.Listed) bool { return other.Identifier == id }), l)
		}
	}
	slices.SortFunc(standing.Servers, func(a, b team.Listed) int { return strings.Compare(a.Identifier, b.Identifier) })
	c.standings.Store(organization, standing)
	return standing, nil
}

// AnnounceRequest tells an organization's webhook, in the background, that a member has asked for a server.
func (h *Hub) AnnounceRequest(organization string, l team.Listed) {
	h.spawn(func() {
		org, err := h.teams.Organization(h.life, organization)
		if err == nil && org.Webhook != "" {
			err = h.Notify(h.life, org, fmt.Sprintf("`%s` asks for the server `%s`. <%s/console/orgs/%s/approved|Answer>",
				slackText.Replace(l.AskedBy), slackText.Replace(l.Identifier), h.URL, org.ID))
		}
		h.warn("admins were not told of a request for a server", err, "organization", organization)
	})
}
