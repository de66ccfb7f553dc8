package statedb

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/vault"
)

// Licences stores the API's licence keys, with their usage and their webhooks.
type Licences struct {
	db    *db.DB
	vault *vault.Vault // may be nil
}

// Licences returns the store of licence keys.
func (s *Store) Licences() *Licences { return &Licences{db: s.db} }

// An optionalTime is a column of Unix milliseconds in which 0 stands for the zero time.
type optionalTime int64

func optionalTimeOf(t time.Time) optionalTime {
	if t.IsZero() {
		return 0
	}
	return optionalTime(t.UnixMilli())
}

func (t optionalTime) time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).UTC()
}

const selectLicenceKeys = `SELECT id, name, plan, rate, quota, created_at, expires_at, revoked_at FROM licence_keys`

func scanLicenceKey(row db.Scanner) (k licence.Key, err error) {
	var created, expires, revoked optionalTime
	err = row.Scan(&k.ID, &k.Name, &k.Plan, &k.Rate, &k.Quota, &created, &expires, &revoked)
	k.Created, k.Expires, k.Revoked = created.time(), expires.time(), revoked.time()
	return k, err
}

// Issue makes a key. Its secret is not stored, and cannot be had again.
func (l *Licences) Issue(ctx context.Context, terms licence.Terms, now time.Time) (key licence.Key, secret string, err error) {
	if err := terms.Validate(); err != nil {
		return licence.Key{}, "", err
	}
	key, secret = licence.NewKey(terms, now)
	if _, err := l.db.ExecSynced(ctx, `INSERT INTO licence_keys (id, hash, name, plan, rate, quota, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		key.ID, licence.Hash(secret), db.Text(key.Name), key.Plan, key.Rate, key.Quota, optionalTimeOf(key.Created), optionalTimeOf(key.Expires)); err != nil {
		return licence.Key{}, "", fmt.Errorf("store licence key: %w", err)
	}
	return key, secret, nil
}

// Keys returns every key, oldest first, whatever its status.
func (l *Licences) Keys(ctx context.Context) ([]licence.Key, error) {
	return db.Collect(ctx, l.db, scanLicenceKey, selectLicenceKeys+` ORDER BY created_at, id`)
}

// Key returns the key with this id, or [db.ErrNotFound].
func (l *Licences) Key(ctx context.Context, id string) (licence.Key, error) {
	return scanLicenceKey(l.db.QueryRow(ctx, selectLicenceKeys+` WHERE id = $1`, db.Text(id)))
}

// KeyBySecret returns the key with this secret, whatever its status, or [db.ErrNotFound].
func (l *Licences) KeyBySecret(ctx context.Context, secret string) (licence.Key, error) {
	return scanLicenceKey(l.db.QueryRow(ctx, selectLicenceKeys+` WHERE hash = $1`, licence.Hash(secret)))
}

// SetTerms changes a key's terms from its next request on. Its secret stays the same.
func (l *Licences) SetTerms(ctx context.Context, id string, terms licence.Terms) error {
	if err := terms.Validate(); err != nil {
		return err
	}
	return l.changeOne(ctx, `UPDATE licence_keys SET name = $2, plan = $3, rate = $4, quota = $5, expires_at = $6 WHERE id = $1`,
		db.Text(id), db.Text(terms.Name), terms.Plan, terms.Rate, terms.Quota, optionalTimeOf(terms.Expires))
}

// Revoke ends a key for good, and with it its webhooks. Doing it again changes nothing.
func (l *Licences) Revoke(ctx context.Context, id string, now time.Time) error {
	return l.changeOne(ctx, `UPDATE licence_keys SET revoked_at = CASE WHEN revoked_at = 0 THEN $2 ELSE revoked_at END WHERE id = $1`,
		db.Text(id), optionalTimeOf(now.Truncate(time.Second)))
}

// changeOne runs a statement and syncs it. It returns [db.ErrNotFound] if it met no row.
func (l *Licences) changeOne(ctx context.Context, statement string, args ...any) error {
	return metRow(l.db.ExecSynced(ctx, statement, args...))
}

func metRow(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return db.ErrNotFound
	}
	return err
}
