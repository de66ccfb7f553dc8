package teamdb

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

const (
	maxConnections = 100 // of one person
	// keptAccessTokens is how many of a connection's latest tokens are remembered. Those that have expired
	// still say whose an open session or a waiting call is.
	keptAccessTokens = 100
)

// ErrSpent means that a code or a refresh token has been used before.
var ErrSpent = errors.New("it has been used before")

const (
	connectionColumns = "c.id, c.user_id, c.organization, c.client, c.client_name, c.redirect_uri, c.resource, c.challenge, c.created, c.renewed, c.expires"
	// selectConnections takes the time, and leaves out what has expired.
	selectConnections = "SELECT " + connectionColumns + " FROM client_connections c WHERE c.expires > $1 "
)

func connectionFields(c *team.Connection) []any {
	return []any{&c.ID, &c.User, &c.Organization, &c.Client, &c.ClientName, &c.RedirectURI, &c.Resource, &c.Challenge,
		db.ScanMillis(&c.Created), db.ScanMillis(&c.Renewed), db.ScanMillis(&c.Expires)}
}

func scanConnection(row db.Scanner) (c team.Connection, err error) {
	err = row.Scan(connectionFields(&c)...)
	return c, err
}

// ConnectClient stores a connection, sets its id, and returns its code, which cannot be had again.
// If the person has too many, the one that has been idle longest ends. Call it within [Store.Change].
func (t *Store) ConnectClient(ctx context.Context, c *team.Connection) (code string, err error) {
	c.ID, c.Created, code = team.NewID(), t.stamp().Time(), team.ForCode.NewSecret()
	c.Expires = c.Created.Add(team.CodeLifetime)
	err = t.endConnections(ctx, `id IN (SELECT id FROM client_connections WHERE user_id = $1
		ORDER BY CASE renewed WHEN 0 THEN created ELSE renewed END DESC LIMIT $2 OFFSET $3)`, c.User, math.MaxInt32, maxConnections-1)
	if err != nil {
		return "", err
	}
	if err := t.exec(ctx, "UPDATE oauth_clients SET approved = TRUE, expires = $2 WHERE id = $1", c.Client, db.MillisOf(c.Created.Add(team.ClientLifetime))); err != nil {
		return "", err
	}
	return code, t.exec(ctx, `INSERT INTO client_connections (id, user_id, organization, client, client_name, redirect_uri, resource, challenge, code, family, refresh, created, renewed, expires)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '', '', $10, 0, $11)`,
		c.ID, c.User, c.Organization, c.Client, db.Text(c.ClientName), c.RedirectURI, string(c.Resource), c.Challenge, vault.Hash(code), db.MillisOf(c.Created), db.MillisOf(c.Expires))
}

// ClientConnections returns a user's connections, newest first.
func (t *Store) ClientConnections(ctx context.Context, user string) ([]team.Connection, error) {
	return db.Collect(ctx, t.q, scanConnection, selectConnections+"AND c.user_id = $2 ORDER BY c.created DESC, c.id", t.stamp(), user)
}

// ConnectionByCode returns the connection that a code was made for, even if the code has been used.
func (t *Store) ConnectionByCode(ctx context.Context, code string) (team.Connection, error) {
	return scanConnection(t.q.QueryRow(ctx, selectConnections+"AND c.code = $2", t.stamp(), vault.Hash(code)))
}

// familyOf returns the secret that all of a connection's refresh tokens start with. By it, one row recognizes every earlier token.
func familyOf(refreshToken string) string {
	family, _, _ := strings.Cut(refreshToken, ".")
	return family
}

// ConnectionByRefreshToken returns the connection that a refresh token was made for, even if the token has been used.
func (t *Store) ConnectionByRefreshToken(ctx context.Context, token string) (team.Connection, error) {
	return scanConnection(t.q.QueryRow(ctx, selectConnections+"AND c.family = $2", t.stamp(), vault.Hash(familyOf(token))))
}

// ConnectionByAccessToken returns the connection of an access token, and when the token expires or expired.
func (t *Store) ConnectionByAccessToken(ctx context.Context, token string) (c team.Connection, expires time.Time, err error) {
	err = t.q.QueryRow(ctx, "SELECT "+connectionColumns+`, a.expires FROM access_tokens a JOIN client_connections c ON c.id = a.connection_id
		JOIN members m ON m.organization = c.organization AND m.user_id = c.user_id WHERE c.expires > $1 AND a.hash = $2`, t.stamp(), vault.Hash(token)).
		Scan(append(connectionFields(&c), db.ScanMillis(&expires))...)
	return c, expires, err
}

// ClientTokens are what a client gets for a code or a refresh token. They cannot be had again.
type ClientTokens struct {
	Access, Refresh string
	Lifetime        time.Duration // of Access
}

// RenewConnection spends a connection's refresh token, or its code if refreshToken is empty, and returns new tokens.
// Of several callers one gets them, and the others [ErrSpent].
func (t *Store) RenewConnection(ctx context.Context, c team.Connection, refreshToken string) (ClientTokens, error) {
	family, spent := team.ForRefresh.NewSecret(), ""
	if refreshToken != "" {
		family, spent = familyOf(refreshToken), vault.Hash(refreshToken)
	}
	now := t.now()
	left := min(team.ConnectionIdle, c.Created.Add(team.ConnectionLifetime).Sub(now))
	tokens := ClientTokens{Access: c.NewAccessToken(), Refresh: family + "." + rand.Text(), Lifetime: min(team.AccessLifetime, left)}
	return tokens, t.writeSynced(ctx, func(tx *Store) error {
		err := tx.touch(ctx, ErrSpent, "UPDATE client_connections SET family = $3, refresh = $4, renewed = $5, expires = $6 WHERE id = $1 AND refresh = $2",
			c.ID, spent, vault.Hash(family), vault.Hash(tokens.Refresh), db.MillisOf(now), db.MillisOf(now.Add(left)))
		if err != nil {
			return err
		}
		err = tx.exec(ctx, "DELETE FROM access_tokens WHERE hash IN (SELECT hash FROM access_tokens WHERE connection_id = $1 ORDER BY expires DESC LIMIT $2 OFFSET $3)",
			c.ID, math.MaxInt32, keptAccessTokens-1)
		if err != nil {
			return err
		}
		return tx.exec(ctx, "INSERT INTO access_tokens (hash, connection_id, expires) VALUES ($1, $2, $3)", vault.Hash(tokens.Access), c.ID, db.MillisOf(now.Add(tokens.Lifetime)))
	})
}

// EndConnection ends a connection and all its tokens. Call it within [Store.Change].
func (t *Store) EndConnection(ctx context.Context, id string) error {
	t.endsAccess()
	return t.touch(ctx, db.ErrNotFound, "DELETE FROM client_connections WHERE id = $1", id)
}

func (t *Store) endConnections(ctx context.Context, condition string, args ...any) error {
	return t.deleteAccess(ctx, "DELETE FROM client_connections WHERE "+condition, args...)
}
