package teamdb

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

const selectAccounts = "SELECT id, server, user_id, secret, created FROM server_accounts "

func scanAccount(row db.Scanner) (a team.Account, err error) {
	err = row.Scan(&a.ID, &a.Server, &a.User, &a.Secret, db.ScanMillis(&a.Created))
	return a, err
}

// Account returns a user's own account at a server.
func (t *Store) Account(ctx context.Context, server, user string) (team.Account, error) {
	return scanAccount(t.q.QueryRow(ctx, selectAccounts+"WHERE server = $1 AND user_id = $2", server, user))
}

// AccountByID returns an account, unless it has been disconnected or connected anew.
func (t *Store) AccountByID(ctx context.Context, id string) (team.Account, error) {
	return scanAccount(t.q.QueryRow(ctx, selectAccounts+"WHERE id = $1", db.Text(id)))
}

// AccountsOf returns a member's accounts.
func (t *Store) AccountsOf(ctx context.Context, organization, user string) ([]team.Account, error) {
	return db.Collect(ctx, t.q, scanAccount, selectAccounts+"WHERE organization = $1 AND user_id = $2", organization, user)
}

// AllAccounts returns the accounts of all organizations.
func (t *Store) AllAccounts(ctx context.Context) ([]team.Account, error) {
	return db.Collect(ctx, t.q, scanAccount, selectAccounts+"ORDER BY server, user_id")
}

// AccountHolders returns the addresses of those who have connected an account to a server, in order.
func (t *Store) AccountHolders(ctx context.Context, server string) ([]string, error) {
	return db.Collect(ctx, t.q, db.Column[string], "SELECT u.email FROM server_accounts a JOIN users u ON u.id = a.user_id WHERE a.server = $1 ORDER BY u.email", server)
}

// SetAccount stores a member's account in place of any that they had at the server, whose grants stay allowed.
// A first one is allowed to the grants that they hold at that moment.
func (t *Store) SetAccount(ctx context.Context, a team.Account) error {
	err := t.touch(ctx, db.ErrNotFound, "UPDATE server_accounts SET id = $3, secret = $4, created = $5, lease = 0 WHERE server = $1 AND user_id = $2",
		a.Server, a.User, a.ID, a.Secret, t.stamp())
	if !errors.Is(err, db.ErrNotFound) {
		t.endsAccess() // by the account that this one replaces
		return err
	}
	organization, err := db.Column[string](t.q.QueryRow(ctx,
		"SELECT m.organization FROM members m JOIN team_servers s ON s.organization = m.organization WHERE s.id = $1 AND m.user_id = $2", a.Server, a.User))
	if err != nil {
		return err
	}
	if err := t.exec(ctx, "INSERT INTO server_accounts (server, user_id, id, secret, created, organization) VALUES ($1, $2, $3, $4, $5, $6)",
		a.Server, a.User, a.ID, a.Secret, t.stamp(), organization); err != nil {
		return err
	}
	return t.exec(ctx, "INSERT INTO account_grants (server, user_id, hash) SELECT g.server, u.id, g.hash "+grantsOfHolder, a.Server, a.User)
}

// DeleteAccount forgets a user's account at a server.
func (t *Store) DeleteAccount(ctx context.Context, server, user string) error {
	t.endsAccess()
	return t.exec(ctx, "DELETE FROM server_accounts WHERE server = $1 AND user_id = $2", server, user)
}

// DeleteAccounts forgets everyone's accounts at a server.
func (t *Store) DeleteAccounts(ctx context.Context, server string) error {
	return t.deleteAccess(ctx, "DELETE FROM server_accounts WHERE server = $1", server)
}

// RenewAccount stores refreshed tokens. It cannot undo a disconnection, or a new connection, that came in between.
func (t *Store) RenewAccount(ctx context.Context, id, sealed string) error {
	return t.writeSynced(ctx, func(tx *Store) error {
		return tx.touch(ctx, db.ErrNotFound, "UPDATE server_accounts SET secret = $2 WHERE id = $1", id, sealed)
	})
}

// LeaseAccount is [Store.LeaseLogin] for an account.
func (t *Store) LeaseAccount(ctx context.Context, id string, length time.Duration) (release func(), err error) {
	return t.lease(ctx, "server_accounts", "lease", id, length)
}

// grantsOfHolder selects the grants g of the server $1 that the user u, who is $2, holds.
const grantsOfHolder = "FROM grants g JOIN users u ON u.email = g.holder WHERE g.server = $1 AND u.id = $2 AND g.revoked = 0"

// AccountGrants returns the bearer grants that a user holds for a server, by name.
func (t *Store) AccountGrants(ctx context.Context, server, user string) ([]team.AccountGrant, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (g team.AccountGrant, err error) {
		err = row.Scan(&g.ID, &g.Name, &g.Allowed)
		return g, err
	}, "SELECT g.id, g.name, EXISTS (SELECT 1 FROM account_grants a WHERE a.server = g.server AND a.user_id = u.id AND a.hash = g.hash) "+
		grantsOfHolder+" ORDER BY g.name", server, user)
}

// AllowGrant says whether the present token of a grant that a user holds may use their account.
func (t *Store) AllowGrant(ctx context.Context, a team.Account, grant string, allowed bool) error {
	hash, err := db.Column[string](t.q.QueryRow(ctx, "SELECT g.hash "+grantsOfHolder+" AND (g.id = $3 OR g.name = $3)", a.Server, a.User, db.Text(grant)))
	if err != nil {
		return err
	} else if allowed {
		return t.exec(ctx, "INSERT INTO account_grants (server, user_id, hash) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", a.Server, a.User, hash)
	}
	t.endsAccess()
	return t.exec(ctx, "DELETE FROM account_grants WHERE server = $1 AND user_id = $2 AND hash = $3", a.Server, a.User, hash)
}
