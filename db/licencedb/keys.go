// Package licencedb stores the API's licence keys, with their usage and their webhooks. It is not API.
package licencedb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/vault"
)

// A Store is the licences' part of the state database.
type Store struct {
	db    *db.DB
	vault *vault.Vault // may be nil
}

// New returns the store in an open state database.
func New(d *db.DB) *Store { return &Store{db: d} }

const selectLicenceKeys = `SELECT id, name, plan, rate, quota, created_at, expires_at, revoked_at FROM licence_keys`

func scanLicenceKey(row db.Scanner) (k licence.Key, err error) {
	err = row.Scan(&k.ID, &k.Name, &k.Plan, &k.Rate, &k.Quota, db.ScanMillis(&k.Created), db.ScanMillis(&k.Expires), db.ScanMillis(&k.Revoked))
	return k, err
}

// Issue makes a key. Its secret is not stored, and cannot be had again.
func (l *Store) Issue(ctx context.Context, terms licence.Terms, now time.Time) (key licence.Key, secret string, err error) {
	if err := terms.Validate(); err != nil {
		return licence.Key{}, "", err
	}
	key, secret = licence.NewKey(terms, now)
	if _, err := l.db.ExecSynced(ctx, `INSERT INTO licence_keys (id, hash, name, plan, rate, quota, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		key.ID, vault.Hash(secret), db.Text(key.Name), key.Plan, key.Rate, key.Quota, db.MillisOf(key.Created), db.MillisOf(key.Expires)); err != nil {
		return licence.Key{}, "", fmt.Errorf("store licence key: %w", err)
	}
	return key, secret, nil
}

// Keys returns every key, oldest first, whatever its status.
func (l *Store) Keys(ctx context.Context) ([]licence.Key, error) {
	return db.Collect(ctx, l.db, scanLicenceKey, selectLicenceKeys+` ORDER BY created_at, id`)
}

// Key returns the key with this id, or [db.ErrNotFound].
func (l *Store) Key(ctx context.Context, id string) (licence.Key, error) {
	return scanLicenceKey(l.db.QueryRow(ctx, selectLicenceKeys+` WHERE id = $1`, db.Text(id)))
}

// KeyBySecret returns the key with this secret, whatever its status, or [db.ErrNotFound].
func (l *Store) KeyBySecret(ctx context.Context, secret string) (licence.Key, error) {
	return scanLicenceKey(l.db.QueryRow(ctx, selectLicenceKeys+` WHERE hash = $1`, vault.Hash(secret)))
}

// SetTerms changes a key's terms from its next request on. Its secret stays the same.
func (l *Store) SetTerms(ctx context.Context, id string, terms licence.Terms) error {
	if err := terms.Validate(); err != nil {
		return err
	}
	return l.changeOne(ctx, `UPDATE licence_keys SET name = $2, plan = $3, rate = $4, quota = $5, expires_at = $6 WHERE id = $1`,
		db.Text(id), db.Text(terms.Name), terms.Plan, terms.Rate, terms.Quota, db.MillisOf(terms.Expires))
}

// Revoke ends a key for good, and with it its webhooks. Doing it again changes nothing.
func (l *Store) Revoke(ctx context.Context, id string, now time.Time) error {
	return l.changeOne(ctx, `UPDATE licence_keys SET revoked_at = CASE WHEN revoked_at = 0 THEN $2 ELSE revoked_at END WHERE id = $1`,
		db.Text(id), db.MillisOf(now.Truncate(time.Second)))
}

// changeOne runs a statement and syncs it. It returns [db.ErrNotFound] if it met no row.
func (l *Store) changeOne(ctx context.Context, statement string, args ...any) error {
	return metRow(l.db.ExecSynced(ctx, statement, args...))
}

func metRow(result sql.Result, err error) error {
	changed, err := db.Changed(result, err)
	if err == nil && !changed {
		return db.ErrNotFound
	}
	return err
}

// Charge counts one request against a key's quota and returns the month's total, or counts
// nothing and returns [licence.ErrQuota]. It is exact however many processes share the database.
func (l *Store) Charge(ctx context.Context, key licence.Key, operation string, now time.Time) (used int, err error) {
	err = l.db.WriteAlongside(ctx, func(tx *db.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO licence_months (key_id, month, requests) VALUES ($1, $2, 1)
			ON CONFLICT (key_id, month) DO UPDATE SET requests = licence_months.requests + 1 WHERE licence_months.requests < $3 OR $3 = 0
			RETURNING requests`, key.ID, licence.MonthOf(now), key.Quota).Scan(&used)
		if errors.Is(err, db.ErrNotFound) {
			used = key.Quota
			return licence.ErrQuota
		} else if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO licence_usage (key_id, day, operation, requests) VALUES ($1, $2, $3, 1)
			ON CONFLICT (key_id, day, operation) DO UPDATE SET requests = licence_usage.requests + 1`, key.ID, now.UTC().Format(time.DateOnly), operation)
		return err
	})
	return used, err
}

// Usage reports what a key was charged in a month.
func (l *Store) Usage(ctx context.Context, key licence.Key, month licence.Month) (licence.Usage, error) {
	usage := licence.Usage{Key: key, Month: month, Days: map[string]int{}, Operations: map[string]int{}}
	_, err := db.Collect(ctx, l.db, func(row db.Scanner) (requests int, err error) {
		var day, operation string
		err = row.Scan(&day, &operation, &requests)
		usage.Requests += requests
		usage.Days[day] += requests
		usage.Operations[operation] += requests
		return requests, err
	}, `SELECT day, operation, requests FROM licence_usage WHERE key_id = $1 AND day BETWEEN $2 AND $3`, key.ID, month+"-01", month+"-31")
	return usage, err
}
