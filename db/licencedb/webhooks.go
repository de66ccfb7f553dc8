package licencedb

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/vault"
)

const selectLicenceWebhooks = `SELECT id, key_id, url, secret, min_severity, created_at,
	feed_cursor, through, failures, last_error, next_attempt, paused, revision FROM licence_webhooks`

func (l *Store) scanWebhook(row db.Scanner) (w licence.Webhook, err error) {
	err = row.Scan(&w.ID, &w.Key, &w.URL, &w.Secret, &w.MinSeverity, db.ScanMillis(&w.Created),
		&w.Cursor, &w.Through, &w.Failures, &w.LastError, db.ScanMillis(&w.NextAttempt), &w.Paused, &w.Revision)
	w.Secret = l.openSecret(w.ID, w.Secret)
	return w, err
}

// AddWebhook stores a new webhook, or returns [licence.ErrTooManyWebhooks].
func (l *Store) AddWebhook(ctx context.Context, w licence.Webhook) error {
	sealed, err := l.sealSecret(w)
	if err != nil {
		return err
	}
	return l.db.WriteSynced(ctx, func(tx *db.Tx) error {
		var count int
		if err := tx.QueryRow(ctx, `SELECT COUNT(*) FROM licence_webhooks WHERE key_id = $1`, w.Key).Scan(&count); err != nil {
			return err
		}
		if count >= licence.MaxWebhooks {
			return licence.ErrTooManyWebhooks
		}
		_, err := tx.Exec(ctx, `INSERT INTO licence_webhooks (id, key_id, url, secret, min_severity, created_at, feed_cursor) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			w.ID, w.Key, db.Text(w.URL), sealed, w.MinSeverity, db.MillisOf(w.Created), w.Cursor)
		return err
	})
}

// Webhooks returns a key's webhooks, oldest first.
func (l *Store) Webhooks(ctx context.Context, key string) ([]licence.Webhook, error) {
	return db.Collect(ctx, l.db, l.scanWebhook, selectLicenceWebhooks+` WHERE key_id = $1 ORDER BY created_at, id`, key)
}

// DeleteWebhook removes one of a key's webhooks, or returns [db.ErrNotFound].
func (l *Store) DeleteWebhook(ctx context.Context, key, id string) error {
	return l.changeOne(ctx, `DELETE FROM licence_webhooks WHERE key_id = $1 AND id = $2`, key, db.Text(id))
}

// ResumeWebhook makes one of a key's webhooks due at once, from where it stopped, or returns [db.ErrNotFound].
func (l *Store) ResumeWebhook(ctx context.Context, key, id string) error {
	return l.changeOne(ctx, `UPDATE licence_webhooks SET paused = FALSE, failures = 0, next_attempt = 0, revision = revision + 1
		WHERE key_id = $1 AND id = $2`, key, db.Text(id))
}

// DueWebhooks returns the webhooks of active keys that are neither paused nor waiting.
func (l *Store) DueWebhooks(ctx context.Context, now time.Time) ([]licence.Webhook, error) {
	return db.Collect(ctx, l.db, l.scanWebhook, selectLicenceWebhooks+` WHERE NOT paused AND next_attempt <= $1
		AND key_id IN (SELECT id FROM licence_keys WHERE revoked_at = 0 AND (expires_at = 0 OR expires_at > $1))`, now.UnixMilli())
}

// SaveDelivery stores w's progress and advances its revision. It returns
// [db.ErrNotFound] if the webhook was changed or deleted since w was read.
func (l *Store) SaveDelivery(ctx context.Context, w *licence.Webhook) error {
	err := metRow(l.db.Exec(ctx, `UPDATE licence_webhooks SET feed_cursor = $3, through = $4, failures = $5, last_error = $6,
		next_attempt = $7, paused = $8, revision = revision + 1 WHERE id = $1 AND revision = $2`,
		w.ID, w.Revision, w.Cursor, w.Through, w.Failures, db.Text(w.LastError), db.MillisOf(w.NextAttempt), w.Paused))
	if err == nil {
		w.Revision++
	}
	return err
}

// WithKey returns the store with the key that seals webhooks' signing secrets. Without one, it neither stores nor reads those.
func (l *Store) WithKey(v *vault.Vault) *Store { return &Store{db: l.db, vault: v} }

func secretPlace(webhook string) string { return "signing secret of " + webhook }

func (l *Store) sealSecret(w licence.Webhook) (string, error) {
	if l.vault == nil {
		return "", errors.New("a webhook's secret cannot be stored without the secret key")
	}
	return l.vault.Seal(secretPlace(w.ID), w.Secret)
}

// openSecret returns "" for a secret that this store's key does not open.
func (l *Store) openSecret(webhook, stored string) (secret string) {
	if strings.HasPrefix(stored, licence.SecretPrefix) { // it waits for SealSecrets
		return stored
	}
	if l.vault == nil || l.vault.Open(secretPlace(webhook), stored, &secret) != nil {
		return ""
	}
	return secret
}

// SealSecrets encrypts the signing secrets that are stored in the clear. Call [db.DB.Scrub] after it.
func (l *Store) SealSecrets(ctx context.Context) error {
	hooks, err := db.Collect(ctx, l.db, l.scanWebhook, selectLicenceWebhooks+" WHERE substr(secret, 1, length($1)) = $1", licence.SecretPrefix)
	if err != nil || len(hooks) == 0 {
		return err
	}
	return l.db.WriteSynced(ctx, func(tx *db.Tx) error {
		for _, w := range hooks {
			sealed, err := l.sealSecret(w)
			if err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, "UPDATE licence_webhooks SET secret = $2 WHERE id = $1", w.ID, sealed); err != nil {
				return fmt.Errorf("encrypt the secret of %s: %w", w.ID, err)
			}
		}
		return db.RequestScrub(ctx, tx, "licence_webhooks")
	})
}

// UnsignableWebhooks returns the webhooks of unrevoked keys whose secrets this store's key does not open.
func (l *Store) UnsignableWebhooks(ctx context.Context) (lost []licence.Webhook, err error) {
	hooks, err := db.Collect(ctx, l.db, l.scanWebhook, selectLicenceWebhooks+" WHERE key_id IN (SELECT id FROM licence_keys WHERE revoked_at = 0) ORDER BY key_id, id")
	for _, w := range hooks {
		if w.Secret == "" {
			lost = append(lost, w)
		}
	}
	return lost, err
}
