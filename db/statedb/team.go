package statedb

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
)

// Teams stores the console's accounts, and what their organizations hold. A lookup that finds
// nothing returns [db.ErrNotFound], and an addition whose name is in use [team.ErrTaken].
type Teams struct {
	db  *db.DB
	q   db.Querier // db, or a transaction
	now func() time.Time
}

// Teams returns the store of accounts and organizations.
func (s *Store) Teams() *Teams { return &Teams{db: s.db, q: s.db, now: s.Now} }

// Change runs f in a transaction, and records the event with it; f may still complete the event.
// Changes take turns, in all processes, so what f reads stays true until it ends. Each is on disk when Change returns.
func (t *Teams) Change(ctx context.Context, event *team.Event, f func(*Teams) error) error {
	return t.writeSynced(ctx, func(tx *Teams) error {
		if err := tx.q.QueryRow(ctx, "UPDATE team_revision SET revision = revision + 1 RETURNING revision").Scan(&event.ID); err != nil {
			return fmt.Errorf("begin a change: %w", err)
		}
		if err := f(tx); err != nil {
			return err
		}
		return tx.exec(ctx, "INSERT INTO team_events (id, time, organization, actor, action, summary) VALUES ($1, $2, $3, $4, $5, $6)",
			event.ID, t.stamp(), event.Organization, db.Text(event.Actor), event.Action, db.Text(event.Summary))
	})
}

// Revision returns a number that every Change raises.
func (t *Teams) Revision(ctx context.Context) (int64, error) {
	return db.Column[int64](t.q.QueryRow(ctx, "SELECT revision FROM team_revision"))
}

// Events returns an organization's changes, newest first. If before is not 0, they are those with a lower id.
func (t *Teams) Events(ctx context.Context, organization string, before int64, limit int) ([]team.Event, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	return db.Collect(ctx, t.q, func(row db.Scanner) (e team.Event, err error) {
		err = row.Scan(&e.ID, moment{&e.Time}, &e.Organization, &e.Actor, &e.Action, &e.Summary)
		return e, err
	}, "SELECT id, time, organization, actor, action, summary FROM team_events WHERE organization = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
		organization, before, limit)
}

// write runs f in the transaction that t is in, or else in a new one.
func (t *Teams) write(ctx context.Context, f func(*Teams) error) error {
	return t.transact(ctx, t.db.Write, f)
}

// writeSynced is write for what a power cut must not undo.
func (t *Teams) writeSynced(ctx context.Context, f func(*Teams) error) error {
	return t.transact(ctx, t.db.WriteSynced, f)
}

func (t *Teams) transact(ctx context.Context, begin func(context.Context, func(*db.Tx) error) error, f func(*Teams) error) error {
	if _, within := t.q.(*db.Tx); within {
		return f(t)
	}
	return begin(ctx, func(tx *db.Tx) error { return f(&Teams{db: t.db, q: tx, now: t.now}) })
}

func (t *Teams) stamp() optionalTime { return optionalTimeOf(t.now()) }

func (t *Teams) exec(ctx context.Context, statement string, args ...any) error {
	return t.touch(ctx, nil, statement, args...)
}

// touch runs a statement, and returns none if it met no row.
func (t *Teams) touch(ctx context.Context, none error, statement string, args ...any) error {
	result, err := t.q.Exec(ctx, statement, args...)
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return none
	}
	return err
}

// A moment scans an optionalTime straight into a time.
type moment struct{ time *time.Time }

func (m moment) Scan(src any) error {
	millis, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a %T is not a time", src)
	}
	*m.time = optionalTime(millis).time()
	return nil
}
