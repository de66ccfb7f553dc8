package hosted

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/team"
)

// loginNeeded is the problem of a server that wants an OAuth sign-in.
const loginNeeded = "A login is needed: the server uses OAuth, and an admin has to sign in to it."

const (
	loginLease      = time.Minute
	loginLeasePause = 25 * time.Millisecond
)

// BeginLogin starts the OAuth sign-in that all of a server's callers share.
func (h *Hub) BeginLogin(ctx context.Context, s team.Server, p Provider, site string) (oauth.Login, error) {
	a, err := h.Access(s)
	if err != nil {
		return oauth.Login{}, err
	}
	earlier, _ := loginStore{h, s.ID}.Load(ctx) // what cannot be decrypted is replaced
	return h.begin(ctx, site, a, p, earlier)
}

// FinishLogin returns the sealed tokens for the query that the browser came back with.
func (h *Hub) FinishLogin(ctx context.Context, s team.Server, login oauth.Login, query url.Values) (string, error) {
	credentials, err := login.Finish(ctx, h.client, query)
	if err != nil {
		return "", err
	}
	return loginStore{h, s.ID}.seal(credentials)
}

// Problem says what keeps a server from working, as far as is known without asking it, or is "".
func (h *Hub) Problem(ctx context.Context, s team.Server) string {
	a, err := h.Access(s)
	if err == nil && s.OAuth {
		var credentials oauth.Credentials
		if credentials, err = (loginStore{h, s.ID}).Load(ctx); err == nil && credentials.NeedsLogin() {
			return loginNeeded
		} else if lacking := credentials.Lacking(); len(lacking) > 0 {
			return team.Sentence((&oauth.ScopeError{Scopes: lacking}).Error())
		}
	}
	if err != nil {
		return team.Sentence(err.Error())
	}
	if s.Kind == team.Command && a.Sandbox == nil {
		return strings.TrimSpace(sandboxNotConfigured + " " + s.Problem)
	}
	return s.Problem
}

// loginStore is the oauth.Store of one server.
type loginStore struct {
	hub    *Hub
	server string
}

func (l loginStore) place() string { return "login to " + l.server }

func (l loginStore) seal(c oauth.Credentials) (string, error) { return l.hub.Vault.Seal(l.place(), c) }

func (l loginStore) Load(ctx context.Context) (c oauth.Credentials, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	sealed, err := l.hub.teams.Login(ctx, l.server)
	if err != nil {
		return c, err
	}
	err = l.hub.Vault.Open(l.place(), sealed, &c)
	return c, err
}

// Save waits for as long as the database takes: the tokens that these replace may no longer work.
func (l loginStore) Save(ctx context.Context, c oauth.Credentials) error {
	sealed, err := l.seal(c)
	if err != nil {
		return err
	}
	return l.hub.teams.RenewLogin(ctx, l.server, sealed)
}

func (l loginStore) Lock(ctx context.Context) (unlock func(), err error) {
	return awaitLease(ctx, l.tryLock)
}

// awaitLease tries to take a lease for as long as that fails with [team.ErrTaken].
func awaitLease(ctx context.Context, try func(context.Context) (func(), error)) (unlock func(), err error) {
	for {
		attempt, cancel := context.WithTimeout(ctx, readTimeout)
		unlock, err = try(attempt)
		if cancel(); !errors.Is(err, team.ErrTaken) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(loginLeasePause):
		}
	}
}

// tryLock fails with [team.ErrTaken] while another holds the lease of a server that still exists.
func (l loginStore) tryLock(ctx context.Context) (unlock func(), err error) {
	if unlock, err = l.hub.teams.LeaseLogin(ctx, l.server, loginLease); errors.Is(err, team.ErrTaken) {
		if _, err := l.hub.teams.Server(ctx, l.server); err != nil {
			return nil, err
		}
	}
	return unlock, err
}
