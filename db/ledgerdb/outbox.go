package ledgerdb

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
)

// An Outbox is what a gateway keeps for when its console is out of reach: the terms that it was last
// given, and the records that it has yet to send. Processes with the same grant share one.
type Outbox struct {
	db   *db.DB
	link string
}

// Outbox returns the outbox of one grant at one console, which link identifies.
func (s *Ledger) Outbox(link string) *Outbox { return &Outbox{s.db, link} }

// Machine returns the id by which the console at an address knows this store, and the counts in it.
func (s *Ledger) Machine(ctx context.Context, console string) (string, error) {
	if _, err := s.db.Exec(ctx, "INSERT INTO console_machines (console, id) VALUES ($1, $2) ON CONFLICT DO NOTHING", db.Key(console), team.NewID()); err != nil {
		return "", err
	}
	return db.Column[string](s.db.QueryRow(ctx, "SELECT id FROM console_machines WHERE console = $1", db.Key(console)))
}

// Adopt takes over the records that are queued in another outbox.
func (o *Outbox) Adopt(ctx context.Context, other *Outbox) error {
	_, err := o.db.Exec(ctx, "UPDATE console_outbox SET link = $1 WHERE link = $2", o.link, other.link)
	return err
}

// Terms returns what was last saved and when it was confirmed, or [db.ErrNotFound].
func (o *Outbox) Terms(ctx context.Context) (terms string, confirmed time.Time, err error) {
	err = o.db.QueryRow(ctx, "SELECT terms, confirmed FROM console_terms WHERE link = $1", o.link).Scan(&terms, db.ScanMillis(&confirmed))
	return terms, confirmed, err
}

// SaveTerms replaces the terms.
func (o *Outbox) SaveTerms(ctx context.Context, terms string, confirmed time.Time) error {
	_, err := o.db.Exec(ctx, `INSERT INTO console_terms (link, terms, confirmed) VALUES ($1, $2, $3)
		ON CONFLICT (link) DO UPDATE SET terms = excluded.terms, confirmed = excluded.confirmed`, o.link, db.Text(terms), db.MillisOf(confirmed))
	return err
}

// ForgetTerms deletes the terms, so that no power cut brings them back.
func (o *Outbox) ForgetTerms(ctx context.Context) error {
	_, err := o.db.ExecSynced(ctx, "DELETE FROM console_terms WHERE link = $1", o.link)
	return err
}

// Put queues a record with its charges, to be sent from a time on.
func (o *Outbox) Put(ctx context.Context, r audit.Entry, due time.Time) error {
	_, err := o.db.Exec(ctx, "INSERT INTO console_outbox (link, id, record, due) VALUES ($1, $2, $3, $4)", o.link, r.ID, db.JSON(&r), db.MillisOf(due))
	return err
}

// Revise replaces a record that is still queued, and makes it due.
func (o *Outbox) Revise(ctx context.Context, r audit.Entry) error {
	_, err := o.db.Exec(ctx, "UPDATE console_outbox SET record = $3, due = 0 WHERE link = $1 AND id = $2", o.link, r.ID, db.JSON(&r))
	return err
}

// Claim returns the oldest records that are due, and keeps them from other processes for a time.
func (o *Outbox) Claim(ctx context.Context, now time.Time, keep time.Duration, limit int) (records []audit.Entry, err error) {
	const due = "FROM console_outbox WHERE link = $1 AND due <= $2"
	// An empty queue, the usual case, costs no write.
	if some, err := db.Column[bool](o.db.QueryRow(ctx, "SELECT EXISTS (SELECT 1 "+due+")", o.link, db.MillisOf(now))); err != nil || !some {
		return nil, err
	}
	err = o.db.Write(ctx, func(tx *db.Tx) error {
		records, err = db.Collect(ctx, tx, scanEntry,
			"UPDATE console_outbox SET due = $3 WHERE link = $1 AND due <= $2 AND id IN (SELECT id "+due+" ORDER BY id LIMIT $4) RETURNING record",
			o.link, db.MillisOf(now), db.MillisOf(now.Add(keep)), limit)
		return err
	})
	slices.SortFunc(records, func(a, b audit.Entry) int { return cmp.Compare(a.ID, b.ID) })
	return records, err
}

// scanEntry reads JSON as it is sent to the console, with a window as a number.
func scanEntry(row db.Scanner) (e audit.Entry, err error) {
	text, err := db.Column[[]byte](row)
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	return e, err
}

// Delete takes records that have been sent out of the queue.
func (o *Outbox) Delete(ctx context.Context, records []audit.Entry) error {
	ids := make([]int64, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	marks, args := db.In(ids, o.link)
	_, err := o.db.Exec(ctx, "DELETE FROM console_outbox WHERE link = $1 AND id IN ("+marks+")", args...)
	return err
}
