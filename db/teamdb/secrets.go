package teamdb

import (
	"context"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// The key check is a token that never expires. Its hash is no digest, so no secret finds it.
const insertKeyCheck = `INSERT INTO tokens (hash, id, purpose, user_id, organization, name, role, data, created, used, expires)
	VALUES ($1, $1, $1, '', '', '', '', $2, $3, 0, 0) ON CONFLICT `

// KeyCheck returns the value that is sealed to show which secret key is the installation's, or db.ErrNotFound.
func (t *Store) KeyCheck(ctx context.Context) (string, error) {
	return db.Column[string](t.q.QueryRow(ctx, "SELECT data FROM tokens WHERE hash = $1", string(team.ForKeyCheck)))
}

// OfferKeyCheck stores a key check unless there is one, and returns the one that holds.
func (t *Store) OfferKeyCheck(ctx context.Context, sealed string) (string, error) {
	if err := t.exec(ctx, insertKeyCheck+"DO NOTHING", string(team.ForKeyCheck), sealed, t.stamp()); err != nil {
		return "", err
	}
	return t.KeyCheck(ctx)
}

// ReplaceKeyCheck stores a key check in place of any other.
func (t *Store) ReplaceKeyCheck(ctx context.Context, sealed string) error {
	return t.exec(ctx, insertKeyCheck+"(hash) DO UPDATE SET data = excluded.data", string(team.ForKeyCheck), sealed, t.stamp())
}

// SealedServers returns the servers, of all organizations, that have a sealed access.
func (t *Store) SealedServers(ctx context.Context) ([]team.Server, error) {
	return db.Collect(ctx, t.q, scanServer, selectServers+"WHERE access <> '' ORDER BY organization, name")
}

// SealedWebhooks returns the organizations that have a webhook.
func (t *Store) SealedWebhooks(ctx context.Context) ([]team.Organization, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (o team.Organization, err error) {
		err = row.Scan(&o.ID, &o.Name, &o.Webhook)
		return o, err
	}, "SELECT id, name, webhook FROM organizations WHERE webhook <> '' ORDER BY id")
}

// HideAddress replaces a server's address, which holds a secret, unless it has changed since s was read.
func (t *Store) HideAddress(ctx context.Context, s team.Server, shown string) error {
	return t.writeSynced(ctx, func(tx *Store) error {
		if err := tx.exec(ctx, "UPDATE team_servers SET address = $3 WHERE id = $1 AND address = $2", s.ID, s.Address, shown); err != nil {
			return err
		}
		return db.RequestScrub(ctx, tx.q, "team_servers")
	})
}
