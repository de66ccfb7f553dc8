// Package teamdb stores the console's accounts, and their organizations' servers, policies and grants. It is not API.
package teamdb

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

// A Store is the teams' part of the state database. A lookup that finds nothing
// returns [db.ErrNotFound], and an addition whose name is in use [team.ErrTaken].
type Store struct {
	db  *db.DB
	q   db.Querier // db, or a transaction
	now func() time.Time

	endedAccess bool // in this transaction
}

// MaxStaleness is the oldest knowledge by which any process may accept a token. Past it, [Store.Revision] has to answer first.
const MaxStaleness = time.Second

// endsAccess notes that the change under way takes away access that other processes may have cached.
func (t *Store) endsAccess() {
	if _, within := t.q.(*db.Tx); within {
		t.endedAccess = true
	}
}

// deleteAccess runs a statement, and is endsAccess if that changes a row.
func (t *Store) deleteAccess(ctx context.Context, statement string, args ...any) error {
	ended, err := db.Changed(t.q.Exec(ctx, statement, args...))
	if ended {
		t.endsAccess()
	}
	return err
}

// endsAccessIf is endsAccess if a query finds a row.
func (t *Store) endsAccessIf(ctx context.Context, query string, args ...any) error {
	found, err := db.Column[bool](t.q.QueryRow(ctx, "SELECT EXISTS ("+query+")", args...))
	if found {
		t.endsAccess()
	}
	return err
}

// New returns the store in an open state database, with its clock.
func New(d *db.DB, now func() time.Time) *Store { return &Store{db: d, q: d, now: now} }

// Change runs f in a transaction, and records the event with it; f may still complete the event.
// Changes take turns, in all processes, so what f reads stays true until it ends. Each is on disk when Change returns.
//
// A change that ends someone's access then waits out [MaxStaleness], so that no process honours that access once Change has returned.
func (t *Store) Change(ctx context.Context, event *team.Event, f func(*Store) error) error {
	var wait bool
	err := t.writeSynced(ctx, func(tx *Store) error {
		if err := tx.q.QueryRow(ctx, "UPDATE team_revision SET revision = revision + 1 RETURNING revision").Scan(&event.ID); err != nil {
			return fmt.Errorf("begin a change: %w", err)
		}
		if err := f(tx); err != nil || event.Routine {
			return err
		}
		wait = tx.endedAccess && tx != t // within another change, that one waits
		return tx.exec(ctx, "INSERT INTO team_events (id, time, organization, actor, action, summary) VALUES ($1, $2, $3, $4, $5, $6)",
			event.ID, t.stamp(), event.Organization, db.Text(event.Actor), event.Action, db.Text(event.Summary))
	})
	if err == nil && wait {
		time.Sleep(MaxStaleness + MaxStaleness/50) // machines' clocks run at slightly different rates
	}
	return err
}

// Revision returns a number that every Change raises.
func (t *Store) Revision(ctx context.Context) (int64, error) {
	return db.Column[int64](t.q.QueryRow(ctx, "SELECT revision FROM team_revision"))
}

// Events returns an organization's changes, newest first. If before is not 0, they are those with a lower id.
func (t *Store) Events(ctx context.Context, organization string, before int64, limit int) ([]team.Event, error) {
	return db.Collect(ctx, t.q, func(row db.Scanner) (e team.Event, err error) {
		err = row.Scan(&e.ID, db.ScanMillis(&e.Time), &e.Organization, &e.Actor, &e.Action, &e.Summary)
		return e, err
	}, "SELECT id, time, organization, actor, action, summary FROM team_events WHERE organization = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
		organization, cmp.Or(before, math.MaxInt64), limit)
}

// write runs f in the transaction that t is in, or else in a new one.
func (t *Store) write(ctx context.Context, f func(*Store) error) error {
	return t.transact(ctx, t.db.Write, f)
}

// writeSynced is write for what a power cut must not undo.
func (t *Store) writeSynced(ctx context.Context, f func(*Store) error) error {
	return t.transact(ctx, t.db.WriteSynced, f)
}

func (t *Store) transact(ctx context.Context, begin func(context.Context, func(*db.Tx) error) error, f func(*Store) error) error {
	if _, within := t.q.(*db.Tx); within {
		return f(t)
	}
	return begin(ctx, func(tx *db.Tx) error { return f(&Store{db: t.db, q: tx, now: t.now}) })
}

func (t *Store) stamp() db.Millis { return db.MillisOf(t.now()) }

func (t *Store) exec(ctx context.Context, statement string, args ...any) error {
	return t.touch(ctx, nil, statement, args...)
}

// touch runs a statement, and returns none if it met no row.
func (t *Store) touch(ctx context.Context, none error, statement string, args ...any) error {
	changed, err := db.Changed(t.q.Exec(ctx, statement, args...))
	if err == nil && !changed {
		return none
	}
	return err
}

// A capacity bounds what one account can make the installation store.
type capacity struct {
	most  int
	count string // a query that takes the holder
	full  string // what to say, given most
}

var (
	organizationsOfUser = capacity{100, "SELECT count(*) FROM members WHERE user_id = $1 AND role = 'admin'", "One person may be the admin of %s organizations, and make no more."}
	serversOfTeam       = capacity{1000, "SELECT count(*) FROM team_servers WHERE organization = $1", "An organization may have %s servers. Delete one first."}
	policiesOfServer    = capacity{200, "SELECT count(DISTINCT name) FROM policy_versions WHERE server = $1", "A server may have %s policies. Delete one first."}
	grantsOfServer      = capacity{10_000, "SELECT count(*) FROM grants WHERE server = $1 AND revoked = 0", "A server may have %s grants. Revoke one first."}
)

// checkCapacity returns a [*team.InputError] if the holder may have no more. Within [Store.Change] it is exact.
func (t *Store) checkCapacity(ctx context.Context, c capacity, holder string) error {
	n, err := db.Column[int](t.q.QueryRow(ctx, c.count, holder))
	if err == nil && n >= c.most {
		return team.Invalid("", c.full, plain.Number(c.most))
	}
	return err
}
