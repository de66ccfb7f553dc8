package teamdb

import (
	"cmp"
	"context"
	"math"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// maxIdleClients bounds the registrations that nobody has approved, and also the approved ones that have no connection left.
const maxIdleClients = 10_000

// AddClient stores a registration, and sets its id. If too many await approval, the oldest gives way.
func (t *Store) AddClient(ctx context.Context, c *team.Client) error {
	c.ID = team.NewID()
	return t.write(ctx, func(tx *Store) error {
		if err := tx.trimClients(ctx, false, maxIdleClients-1); err != nil {
			return err
		}
		return tx.exec(ctx, "INSERT INTO oauth_clients (id, name, redirect_uris, secret, approved, expires) VALUES ($1, $2, $3, $4, FALSE, $5)",
			c.ID, db.Text(c.Name), db.JSON(&c.RedirectURIs), c.Secret, db.MillisOf(t.now().Add(team.RegistrationLifetime)))
	})
}

// Client returns a registered client, unless its registration has expired.
func (t *Store) Client(ctx context.Context, id string) (c team.Client, err error) {
	err = t.q.QueryRow(ctx, "SELECT id, name, redirect_uris, secret FROM oauth_clients WHERE id = $1 AND expires > $2", db.Text(id), t.stamp()).
		Scan(&c.ID, &c.Name, db.JSON(&c.RedirectURIs), &c.Secret)
	return c, err
}

func (t *Store) trimClients(ctx context.Context, approved bool, keep int) error {
	return t.exec(ctx, `DELETE FROM oauth_clients WHERE id IN (SELECT id FROM oauth_clients
		WHERE approved = $1 AND id NOT IN (SELECT client FROM client_connections) ORDER BY expires DESC LIMIT $2 OFFSET $3)`, approved, math.MaxInt32, keep)
}

// pruneClients deletes the registrations and connections that have expired, and the tokens of connections that have ended.
func (t *Store) pruneClients(ctx context.Context) error {
	return cmp.Or(
		t.exec(ctx, "DELETE FROM client_connections WHERE expires <= $1", t.stamp()),
		t.exec(ctx, "DELETE FROM access_tokens WHERE NOT EXISTS (SELECT 1 FROM client_connections c WHERE c.id = connection_id)"),
		t.exec(ctx, "DELETE FROM oauth_clients WHERE expires <= $1", t.stamp()),
		t.trimClients(ctx, true, maxIdleClients))
}
