package licencedb

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/licence"
)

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
