package hosted

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
)

// retireGrace is how long calls get to finish on a gateway whose server's settings have changed.
const retireGrace = 10 * time.Second

var errClosed = errors.New("the gateway is shutting down")

// A running gateway serves one server, as long as the settings that it was made from hold.
type running struct {
	*gateway.Gateway
	settings settings
	release  func()
}

// Shutdown is the gateway's, and then clears up after its processes.
func (r *running) Shutdown(ctx context.Context) {
	r.Gateway.Shutdown(ctx)
	r.release()
}

type settings struct {
	address, access     string
	recordValues, oauth bool
}

func settingsOf(s team.Server) settings {
	return settings{s.Address, s.Access, s.RecordValues, s.OAuth}
}

func (h *Hub) gatewayFor(ctx context.Context, s team.Server) (*running, error) {
	h.mu.Lock()
	r := h.gateways[s.ID]
	h.mu.Unlock()
	if r != nil && r.settings == settingsOf(s) {
		return r, nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout) // the wait for the lock is part of it
	defer cancel()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	s, err := h.retireIfChanged(ctx, s.ID) // the caller's copy may be the older one
	if err != nil {
		return nil, err
	}
	if h.gateways[s.ID] == nil {
		target, release, err := h.targetFor(ctx, &Pass{Server: s})
		if err != nil {
			return nil, err
		}
		config := h.configure(s)
		config.Target = target
		h.gateways[s.ID] = &running{gateway.New(config), settingsOf(s), release}
	}
	return h.gateways[s.ID], nil
}

func (h *Hub) configure(s team.Server) gateway.Config {
	return gateway.Config{
		Ledger: h.Ledger, Memory: h.memory, Approvals: h.Approvals(), ApprovalPlace: "in the console",
		Hosts:      []string{"*"}, // a page that rebinds its name to this address still has no token
		Unrecorded: h.Unrecorded, Limits: h.Limits, Log: h.Log.With("organization", s.Organization, "server", s.Name),
		Authenticate: func(ctx context.Context, token string) (gateway.Caller, error) {
			pass, err := h.heldPass(ctx, token, s.ID)
			if err != nil {
				return gateway.Caller{}, err
			}
			return pass.Caller(), nil
		},
	}
}

// retireIfChanged reads a server, and stops its gateway if it is gone or set up otherwise. The caller holds h.mu.
func (h *Hub) retireIfChanged(ctx context.Context, id string) (team.Server, error) {
	s, err := h.teams.Server(ctx, id)
	r := h.gateways[id]
	if r != nil && !h.closed && (errors.Is(err, db.ErrNotFound) || err == nil && r.settings != settingsOf(s)) {
		delete(h.gateways, id)
		h.background.Go(func() {
			grace, stop := context.WithTimeout(h.life, retireGrace)
			defer stop()
			r.Shutdown(grace)
		})
	}
	return s, err
}

// reconcile brings open sessions in line with a change: it ends the revoked, and tells the others of a new policy.
func (h *Hub) reconcile() {
	h.mu.Lock()
	all := maps.Clone(h.gateways)
	h.mu.Unlock()
	for _, r := range all {
		go r.Refresh(h.life) // a client that has stopped reading must not hold up other servers
	}
	for id := range all {
		ctx, cancel := context.WithTimeout(h.life, readTimeout)
		h.mu.Lock()
		_, _ = h.retireIfChanged(ctx, id) // after a failure, the server's next request tries again
		h.mu.Unlock()
		stalled := ctx.Err() != nil
		cancel()
		if stalled { // requests are waiting for the lock
			return
		}
	}
}
