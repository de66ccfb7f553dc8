package teamdb

import (
	"context"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// selectTokens takes the time and a purpose, and leaves out what has expired.
const selectTokens = `SELECT id, purpose, user_id, organization, name, role, data, created, used, expires, barred FROM tokens
	WHERE (expires = 0 OR expires > $1) AND purpose = $2 `

func scanToken(row db.Scanner) (k team.Token, err error) {
	var barred string
	err = row.Scan(&k.ID, &k.Purpose, &k.User, &k.Organization, &k.Name, &k.Role, &k.Data, db.ScanMillis(&k.Created), db.ScanMillis(&k.Used), db.ScanMillis(&k.Expires), &barred)
	k.Barred = strings.Fields(barred)
	return k, err
}

// IssueToken stores a token, sets its id, and returns its secret, which cannot be had again.
func (t *Store) IssueToken(ctx context.Context, k *team.Token) (secret string, err error) {
	secret = k.Purpose.NewSecret()
	return secret, t.AddToken(ctx, k, secret)
}

// AddToken is IssueToken for a secret that was made elsewhere.
func (t *Store) AddToken(ctx context.Context, k *team.Token, secret string) error {
	k.ID, k.Created = team.NewID(), t.stamp().Time()
	return t.exec(ctx, `INSERT INTO tokens (hash, id, purpose, user_id, organization, name, role, data, created, used, expires, barred)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, $10, $11)`, vault.Hash(secret), k.ID, string(k.Purpose), k.User, k.Organization,
		db.Text(k.Name), string(k.Role), k.Data, db.MillisOf(k.Created), db.MillisOf(k.Expires), strings.Join(k.Barred, " "))
}

// Token returns the token that has this secret and purpose, unless it has expired.
func (t *Store) Token(ctx context.Context, purpose team.Purpose, secret string) (team.Token, error) {
	return scanToken(t.q.QueryRow(ctx, selectTokens+"AND hash = $3", t.stamp(), string(purpose), vault.Hash(secret)))
}

// Reread returns a token as it is now, or [db.ErrNotFound] if it has ended.
func (t *Store) Reread(ctx context.Context, k team.Token) (team.Token, error) {
	return scanToken(t.q.QueryRow(ctx, selectTokens+"AND id = $3", t.stamp(), string(k.Purpose), k.ID))
}

// SpendToken is Token, and deletes it. Of several callers, one gets it.
func (t *Store) SpendToken(ctx context.Context, purpose team.Purpose, secret string) (team.Token, error) {
	k, err := t.Token(ctx, purpose, secret)
	if err != nil {
		return k, err
	}
	return k, t.DeleteToken(ctx, k.ID)
}

// PersonalTokens returns a user's tokens for scripts, oldest first.
func (t *Store) PersonalTokens(ctx context.Context, user string) ([]team.Token, error) {
	return db.Collect(ctx, t.q, scanToken, selectTokens+"AND user_id = $3 ORDER BY created, id", t.stamp(), string(team.ForScripts), user)
}

// Invitations returns an organization's open invitations, oldest first.
func (t *Store) Invitations(ctx context.Context, organization string) ([]team.Token, error) {
	return db.Collect(ctx, t.q, scanToken, selectTokens+"AND organization = $3 ORDER BY created, id", t.stamp(), string(team.ForInvitation), organization)
}

// MarkUsed notes that a token was used just now.
func (t *Store) MarkUsed(ctx context.Context, id string) error {
	return t.exec(ctx, "UPDATE tokens SET used = $2 WHERE id = $1", id, t.stamp())
}

// DeleteToken ends a token.
func (t *Store) DeleteToken(ctx context.Context, id string) error {
	return t.writeSynced(ctx, func(tx *Store) error { return tx.touch(ctx, db.ErrNotFound, "DELETE FROM tokens WHERE id = $1", id) })
}

// DeleteTokens ends all of a user's tokens for a purpose.
func (t *Store) DeleteTokens(ctx context.Context, purpose team.Purpose, user string) error {
	return t.exec(ctx, "DELETE FROM tokens WHERE purpose = $1 AND user_id = $2", string(purpose), user)
}

// CountAttempt counts a sign-in under a key, in a window that opens with the first.
// It returns how many there have been, and how long the window has left.
func (t *Store) CountAttempt(ctx context.Context, key string, window time.Duration) (n int, left time.Duration, err error) {
	now := t.now()
	var ends time.Time
	err = t.write(ctx, func(tx *Store) error {
		if err := tx.exec(ctx, "DELETE FROM sign_in_attempts WHERE key = $1 AND expires <= $2", vault.Hash(key), db.MillisOf(now)); err != nil {
			return err
		}
		return tx.q.QueryRow(ctx, `INSERT INTO sign_in_attempts (key, attempts, expires) VALUES ($1, 1, $2)
			ON CONFLICT (key) DO UPDATE SET attempts = sign_in_attempts.attempts + 1 RETURNING attempts, expires`,
			vault.Hash(key), db.MillisOf(now.Add(window))).Scan(&n, db.ScanMillis(&ends))
	})
	return n, ends.Sub(now), err
}

// UncountAttempt takes back one CountAttempt, for a sign-in that succeeded.
func (t *Store) UncountAttempt(ctx context.Context, key string) error {
	return t.exec(ctx, "UPDATE sign_in_attempts SET attempts = attempts - 1 WHERE key = $1 AND attempts > 0", vault.Hash(key))
}

// Prune deletes the tokens, the clients and their connections, the receipts for laptops' records and the counts of sign-ins that have expired.
func (t *Store) Prune(ctx context.Context) error {
	if err := t.pruneClients(ctx); err != nil {
		return err
	}
	if err := t.exec(ctx, "DELETE FROM tokens WHERE expires > 0 AND expires <= $1", t.stamp()); err != nil {
		return err
	}
	if err := t.exec(ctx, "DELETE FROM backlog_receipts WHERE received <= $1", db.MillisOf(t.now().Add(-receiptLifetime))); err != nil {
		return err
	}
	return t.exec(ctx, "DELETE FROM sign_in_attempts WHERE expires <= $1", t.stamp())
}
