package licencedb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/vault"
)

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
