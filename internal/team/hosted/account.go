package hosted

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/team"
)

// maxKey is the length of the longest key that a person may connect.
const maxKey = 8 << 10

// Personal says what each person connects to a server that takes their own account. With no header and no variables, it is an OAuth login.
type Personal struct {
	Header    string   `json:"header,omitempty"` // that carries their key to a remote server
	Prefix    string   `json:"prefix,omitempty"` // a word before the key, such as "Bearer"
	Variables []string `json:"variables,omitempty"`
	Provider  Provider `json:"provider,omitzero"`
	Advice    string   `json:"advice,omitempty"` // tells people where to get a key
}

// KeyNames names the keys that each person gives, which are none for an OAuth login.
func (p Personal) KeyNames() []string {
	if p.Header != "" {
		return []string{p.Header}
	}
	return p.Variables
}

// Terms say where a person's credential goes. One that was connected on other terms is never used.
func (a Access) Terms() string {
	return strings.Join(append([]string{a.Endpoint(), a.Personal.Provider.Issuer}, a.Personal.KeyNames()...), "\n")
}

// A credential is what an account holds, sealed.
type credential struct {
	Terms string            `json:"terms"`
	Keys  []string          `json:"keys,omitempty"` // in the order of their names
	Login oauth.Credentials `json:"login,omitzero"`
}

func accountPlace(a team.Account) string {
	return "account " + a.ID + " of " + a.User + " at " + a.Server
}

// openAccount reports false for a credential that cannot be decrypted, or is for other terms.
func (h *Hub) openAccount(account team.Account, a Access) (c credential, usable bool) {
	err := h.Vault.Open(accountPlace(account), account.Secret, &c)
	return c, err == nil && c.Terms == a.Terms()
}

func (h *Hub) sealAccount(s team.Server, user string, c credential) (account team.Account, err error) {
	account = team.Account{ID: team.NewID(), Server: s.ID, User: user}
	account.Secret, err = h.Vault.Seal(accountPlace(account), c)
	return account, err
}

// KeyAccount returns an account, to be stored, with a key for each of the access's names. Its errors never repeat a key.
func (h *Hub) KeyAccount(s team.Server, a Access, user string, keys map[string]string) (team.Account, error) {
	c, names := credential{Terms: a.Terms()}, a.Personal.KeyNames()
	for _, name := range names {
		key := strings.TrimSpace(keys[name])
		if prefix := a.Personal.Prefix; prefix != "" {
			key = strings.TrimSpace(strings.TrimPrefix(key, prefix+" "))
		}
		if key == "" || len(key) > maxKey || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r == 0x7f }) {
			return team.Account{}, team.Invalid("keys."+name, "Give your key for %s, on one line of at most 8 KiB.", name)
		}
		c.Keys = append(c.Keys, key)
	}
	if len(keys) != len(names) {
		return team.Account{}, team.Invalid("keys", "This server takes a key for %s, and no other.", strings.Join(names, ", "))
	}
	return h.sealAccount(s, user, c)
}

// BeginAccountLogin starts a person's own OAuth sign-in to a server.
func (h *Hub) BeginAccountLogin(ctx context.Context, s team.Server, a Access, user, site string) (oauth.Login, error) {
	account, err := h.teams.Account(ctx, s.ID, user)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return oauth.Login{}, err
	}
	earlier, _ := h.openAccount(account, a)
	return h.begin(ctx, site, a, a.Personal.Provider, earlier.Login)
}

// FinishAccountLogin returns an account, to be stored, for the query that the browser came back with.
func (h *Hub) FinishAccountLogin(ctx context.Context, s team.Server, terms, user string, login oauth.Login, query url.Values) (team.Account, error) {
	tokens, err := login.Finish(ctx, h.client, query)
	if err != nil {
		return team.Account{}, err
	}
	return h.sealAccount(s, user, credential{Terms: terms, Login: tokens})
}

// AccountProblem says why an account has to be connected again, as far as is known without asking the server, or is "".
func (h *Hub) AccountProblem(account team.Account, a Access) string {
	switch c, usable := h.openAccount(account, a); {
	case !usable:
		return "What you connected can no longer be used."
	case c.Keys != nil:
	case c.Login.NeedsLogin():
		return "Your login has lapsed."
	case len(c.Login.Lacking()) > 0:
		return team.Sentence((&oauth.ScopeError{Scopes: c.Login.Lacking()}).Error())
	}
	return ""
}

// routeOf leaves out the server's stored headers and login, since any of them could be a shared credential.
func (h *Hub) routeOf(account team.Account, a Access) (r route, usable bool) {
	c, usable := h.openAccount(account, a)
	if !usable {
		return r, false
	}
	r.Access, r.Header = a, nil
	switch p := a.Personal; {
	case len(a.Argv) > 0:
		r.Account, r.Env = account.ID, slices.DeleteFunc(slices.Clone(a.Env), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return slices.Contains(p.Variables, name)
		})
		for i, name := range p.Variables {
			r.Env = append(r.Env, name+"="+c.Keys[i])
		}
	case p.Header != "":
		r.Header, r.client = http.Header{p.Header: {strings.TrimSpace(p.Prefix + " " + c.Keys[0])}}, &http.Client{Transport: h.streams}
	default:
		r.client = &http.Client{Transport: oauth.NewTransport(accountStore{h, account, c.Terms}, h.streams, h.client)}
	}
	return r, true
}

// ListAs is [Hub.List] for a server that takes each person's own account. It uses the account of the person who asks,
// and a failure is told to them alone.
func (h *Hub) ListAs(ctx context.Context, s team.Server, user string) error {
	a, accessErr := h.Access(s)
	account, err := h.teams.Account(ctx, s.ID, user)
	if accessErr != nil {
		return team.InvalidBecause("", accessErr)
	} else if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	r, usable := h.routeOf(account, a)
	if !usable {
		return team.Invalid("", "This server's tools are listed with your own account. Connect it first.")
	}
	result, err := h.probe(ctx, s, r)
	if err != nil {
		if errors.Is(err, probe.ErrNeedsCredentials) {
			err = errors.New("the server refused your account")
		}
		return team.Invalid("", "The tools could not be listed. %s", r.problem(err))
	}
	return h.noteSnapshot(ctx, s, *result.Snapshot)
}

// accountStore is the oauth.Store of one account. It is empty once that is disconnected or connected anew.
type accountStore struct {
	hub     *Hub
	account team.Account
	terms   string
}

func (s accountStore) Load(ctx context.Context) (oauth.Credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	account, err := s.hub.teams.AccountByID(ctx, s.account.ID)
	if errors.Is(err, db.ErrNotFound) {
		return oauth.Credentials{}, nil
	}
	var c credential
	err = cmp.Or(err, s.hub.Vault.Open(accountPlace(s.account), account.Secret, &c))
	return c.Login, err
}

func (s accountStore) Save(ctx context.Context, tokens oauth.Credentials) error {
	sealed, err := s.hub.Vault.Seal(accountPlace(s.account), credential{Terms: s.terms, Login: tokens})
	if err != nil {
		return err
	}
	return s.hub.teams.RenewAccount(ctx, s.account.ID, sealed)
}

func (s accountStore) Lock(ctx context.Context) (unlock func(), err error) {
	return awaitLease(ctx, func(ctx context.Context) (unlock func(), err error) {
		if unlock, err = s.hub.teams.LeaseAccount(ctx, s.account.ID, loginLease); errors.Is(err, team.ErrTaken) {
			if _, err := s.hub.teams.AccountByID(ctx, s.account.ID); errors.Is(err, db.ErrNotFound) {
				return nil, oauth.ErrLoginNeeded
			}
		}
		return unlock, err
	})
}
