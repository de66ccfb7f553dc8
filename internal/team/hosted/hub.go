// Package hosted runs a gateway for each registered server, at /mcp/{server-id}, for the holders of grants and access tokens.
//
// All that lasts is in the database. Grants and policies are cached, and the cache is dropped
// whenever any process makes an administrative change.
package hosted

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/sandbox"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const (
	syncPeriod = 200 * time.Millisecond
	// readTimeout is how long a request waits for a database that does not answer, before it is refused.
	readTimeout = 5 * time.Second
	prunePeriod = time.Hour
)

// Options say what a Hub works with.
type Options struct {
	State *statedb.Store
	// Ledger records calls; State, if nil.
	Ledger audit.Ledger
	// Unrecorded, if set, is called for each request that is refused because its grant or its server cannot be read.
	Unrecorded func()
	Vault      *vault.Vault
	// Guard admits the addresses that members enter: servers, their authorization servers, and webhooks.
	Guard *netguard.Guard
	// Confine returns how to start a server on this machine in a sandbox. Without it, none is started.
	Confine func(context.Context, team.Server, Access) (sandbox.Launch, error)
	// Homes is the folder in which Confine makes a home for each account, under its id.
	Homes string
	// Installation says where Toolward's own files are. No call to a server on this machine may name them.
	Installation ownfiles.Installation
	URL          string // of the site, for links in notifications
	// PublicURL is the site's origin, if the operator has given one. Otherwise each request's own is the issuer of tokens.
	PublicURL string
	Limits    gateway.Limits
	Log       *slog.Logger
}

// A Hub is the hosted gateway. It is safe for concurrent use.
type Hub struct {
	Options
	teams    *teamdb.Store
	memory   *flow.Keeper
	router   *gateway.Gateway
	people   people
	streams  http.RoundTripper
	client   *http.Client // for short exchanges
	cache    atomic.Pointer[cache]
	synced   atomic.Pointer[time.Time]
	syncing  chan struct{} // a lock that can be given up on
	webhooks chan struct{} // holds a place for each notification under way

	life       context.Context // ends with Shutdown
	end        context.CancelFunc
	background sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	gateways map[gatewayKey]*running
}

// New returns a hub that follows the database until Shutdown.
func New(o Options) *Hub {
	if o.Ledger == nil {
		o.Ledger = o.State
	}
	if o.Unrecorded == nil {
		o.Unrecorded = func() {}
	}
	o.Installation.Machine = clientconfig.ThisMachine()
	h := &Hub{
		Options: o, teams: o.State.Teams(), memory: flow.NewKeeper(o.State, o.Vault.Derive), streams: o.Guard.Transport(), client: o.Guard.Client(30 * time.Second),
		syncing: make(chan struct{}, 1), webhooks: make(chan struct{}, maxNotifications), gateways: map[gatewayKey]*running{},
	}
	h.life, h.end = context.WithCancel(context.Background())
	h.cache.Store(&cache{revision: -1})
	h.synced.Store(new(time.Time))
	h.router = h.newRouter()
	h.background.Go(h.follow)
	h.background.Go(h.expirePeople)
	return h
}

// Shutdown lets forwarded calls finish until ctx ends, and then ends every session and child process.
func (h *Hub) Shutdown(ctx context.Context) {
	h.mu.Lock()
	h.closed = true
	var stopping sync.WaitGroup
	stopping.Go(func() { h.router.Shutdown(ctx) })
	for _, r := range h.gateways {
		stopping.Go(func() { r.Shutdown(ctx) })
	}
	h.mu.Unlock()
	stopping.Wait()
	h.end()
	h.background.Wait()
}

// Sync applies the changes that have been committed so far. The hub does it by itself
// several times a second; call it after a change for that to hold from the next request on.
func (h *Hub) Sync(ctx context.Context) error {
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	select {
	case h.syncing <- struct{}{}:
		defer func() { <-h.syncing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if h.synced.Load().After(started) { // one that began later has done the work
		return nil
	}
	started = time.Now()
	revision, err := h.teams.Revision(ctx)
	if err != nil {
		return err
	}
	if revision != h.cache.Load().revision {
		h.cache.Store(&cache{revision: revision})
		h.spawn(h.reconcile)
		go h.router.Refresh(h.life) // a client that has stopped reading must hold up nothing
		h.spawn(h.followAccounts)
	}
	h.synced.Store(&started)
	return nil
}

func (h *Hub) follow() {
	syncs, prunes := time.NewTicker(syncPeriod), time.NewTicker(prunePeriod)
	defer syncs.Stop()
	defer prunes.Stop()
	for {
		select {
		case <-h.life.Done():
			return
		case <-syncs.C:
			_ = h.Sync(h.life) // if it keeps failing, requests are refused and report why
		case <-prunes.C:
			h.cache.Load().signIns.Clear() // most have expired
			h.warn("could not prune expired tokens", h.teams.Prune(h.life))
		}
	}
}

// spawn runs f in the background, unless the hub is shutting down.
func (h *Hub) spawn(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed {
		h.background.Go(f)
	}
}

func (h *Hub) warn(message string, err error, args ...any) {
	if err != nil && h.life.Err() == nil {
		h.Log.Warn(message, append(args, "error", err)...)
	}
}
