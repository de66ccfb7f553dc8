package teamdb

import (
	"context"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// ClaimShowing makes a [team.ForShowing] token without data. Of several callers with one secret,
// in any processes, one succeeds and the others get [team.ErrTaken].
func (t *Store) ClaimShowing(ctx context.Context, secret, user string, expires time.Time) error {
	return t.touch(ctx, team.ErrTaken, `INSERT INTO tokens (hash, id, purpose, user_id, organization, name, role, data, created, used, expires)
		VALUES ($1, $2, $3, $4, '', '', '', '', $5, 0, $6) ON CONFLICT DO NOTHING`,
		vault.Hash(secret), team.NewID(), string(team.ForShowing), user, t.stamp(), db.MillisOf(expires))
}

// SetShowing replaces the data of a claim.
func (t *Store) SetShowing(ctx context.Context, secret, sealed string) error {
	return t.exec(ctx, "UPDATE tokens SET data = $3 WHERE hash = $1 AND purpose = $2", vault.Hash(secret), string(team.ForShowing), sealed)
}

// ReleaseShowing gives up a claim.
func (t *Store) ReleaseShowing(ctx context.Context, secret string) error {
	return t.exec(ctx, "DELETE FROM tokens WHERE hash = $1 AND purpose = $2", vault.Hash(secret), string(team.ForShowing))
}
