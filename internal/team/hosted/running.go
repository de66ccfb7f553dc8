package hosted

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/team"
)

// retireGrace is how long calls get to finish on a gateway whose server's settings have changed.
const retireGrace = 10 * time.Second

var errClosed = errors.New("the gateway is shutting down")

// A gatewayKey finds a gateway. A server that takes each person's own account has one for each requester.
type gatewayKey struct {
	server string
	requester
}

func gatewayKeyOf(g team.Grant, s team.Server) gatewayKey { return gatewayKey{s.ID, requesterOf(g, s)} }

// A running gateway serves one server, as long as the settings that it was made from hold.
type running struct {
	*gateway.Gateway
	settings settings
	release  func()
	requests atomic.Int64 // under way
	used     atomic.Int64 // when it was last asked for or answered, in Unix nanoseconds
}

func (r *running) touch() *running {
	r.used.Store(time.Now().UnixNano())
	return r
}

func (r *running) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if r.settings.personal {
		r.requests.Add(1)
		defer func() { r.touch().requests.Add(-1) }()
	}
	r.Gateway.ServeHTTP(w, req)
}

// Shutdown is the gateway's, and then clears up after its processes.
func (r *running) Shutdown(ctx context.Context) {
	r.Gateway.Shutdown(ctx)
	r.release()
}

type settings struct {
	address, access               string
	recordValues, oauth, personal bool
}

func settingsOf(s team.Server) settings {
	return settings{s.Address, s.Access, s.RecordValues, s.OAuth, s.Personal}
}

func (h *Hub) gatewayFor(ctx context.Context, pass *Pass) (*running, error) {
	s := pass.Server
	h.mu.Lock()
	r := h.gateways[gatewayKeyOf(pass.Grant, s)]
	if r != nil && s.Personal {
		r.touch()
	}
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
	key := gatewayKeyOf(pass.Grant, s)
	if h.gateways[key] == nil {
		target, release, err := h.targetFor(ctx, &Pass{Grant: pass.Grant, Server: s})
		if err != nil {
			return nil, err
		}
		config := h.configure(s)
		config.Target = target
		h.gateways[key] = &running{Gateway: gateway.New(config), settings: settingsOf(s), release: release}
	}
	return h.gateways[key].touch(), nil
}

func (h *Hub) configure(s team.Server) gateway.Config {
	return gateway.Config{
		Ledger: h.Ledger, Memory: h.memory, Approvals: h.Approvals(), ApprovalPlace: "in the console",
		Hosts:      []string{"*"}, // a page that rebinds its name to this address still has no token
		Unrecorded: h.Unrecorded, Limits: h.Limits, Log: h.Log.With("organization", s.Organization, "server", s.Name),
		Lineage: h.lineage,
		Authenticate: func(ctx context.Context, token string) (gateway.Caller, error) {
			pass, err := h.heldPass(ctx, token, s.ID)
			if err != nil {
				return gateway.Caller{}, err
			}
			return pass.Caller(), nil
		},
	}
}

// retireIfChanged reads a server, and stops its gateways if it is gone or set up otherwise. The caller holds h.mu.
func (h *Hub) retireIfChanged(ctx context.Context, id string) (team.Server, error) {
	s, err := h.teams.Server(ctx, id)
	for key, r := range h.gateways {
		if key.server == id && (errors.Is(err, db.ErrNotFound) || err == nil && r.settings != settingsOf(s)) {
			h.retire(key, r)
		}
	}
	return s, err
}

// retireUnused stops the gateways of people who have made no request since a time.
func (h *Hub) retireUnused(since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, r := range h.gateways {
		if r.settings.personal && r.requests.Load() == 0 && r.used.Load() < since.UnixNano() {
			h.retire(key, r)
		}
	}
}

// retire stops a gateway, unless all are being stopped. The caller holds h.mu.
func (h *Hub) retire(key gatewayKey, r *running) {
	if h.closed {
		return
	}
	delete(h.gateways, key)
	h.background.Go(func() {
		grace, stop := context.WithTimeout(h.life, retireGrace)
		defer stop()
		r.Shutdown(grace)
	})
}

// reconcile brings open sessions in line with a change: it ends the revoked, and tells the others of a new policy.
func (h *Hub) reconcile() {
	h.mu.Lock()
	all := maps.Clone(h.gateways)
	h.mu.Unlock()
	servers := map[string]bool{}
	for key, r := range all {
		servers[key.server] = true
		go r.Refresh(h.life) // a client that has stopped reading must not hold up other servers
	}
	for id := range servers {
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
