package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/netguard"
)

const (
	pollInterval   = 2 * time.Second
	attemptTimeout = 10 * time.Second
	readTimeout    = 10 * time.Second
	lease          = time.Minute // before another process may repeat an attempt that was never settled
	turnLength     = 5 * time.Second
	messageChanges = 100

	firstRetry  = 10 * time.Second // doubled after each failure
	slowest     = time.Hour
	maxFailures = 80 // about three days
)

// A Dispatcher delivers every webhook. Several, in different processes, may share the databases.
type Dispatcher struct {
	// Now is the clock.
	Now func() time.Time

	catalog  *catalogdb.Catalog
	licences *licencedb.Store
	exclude  catalogdb.Exclusions
	client   *http.Client
	log      *slog.Logger
	blind    atomic.Bool // the webhooks could not be read
}

// NewDispatcher returns a dispatcher that contacts only what guard admits.
func NewDispatcher(c *catalogdb.Catalog, l *licencedb.Store, exclude catalogdb.Exclusions, guard *netguard.Guard, log *slog.Logger) *Dispatcher {
	client := guard.Client(attemptTimeout)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Dispatcher{Now: time.Now, catalog: c, licences: l, exclude: exclude, client: client, log: log}
}

// Run delivers until ctx ends. Rounds overlap, so a slow receiver delays no other.
func (d *Dispatcher) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			rounds.Go(func() { d.Round(ctx) })
		}
	}
}

// Round gives each webhook that is due a turn, and waits for them.
func (d *Dispatcher) Round(ctx context.Context) {
	var turns sync.WaitGroup
	for _, w := range d.due(ctx) {
		turns.Go(func() { d.report(ctx, w.ID, d.turn(ctx, w)) })
	}
	turns.Wait()
}

// due returns the webhooks whose turn it is. It logs the start and the end of an outage of the database.
func (d *Dispatcher) due(ctx context.Context) []licence.Webhook {
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	due, err := d.licences.DueWebhooks(reading, d.Now())
	switch failed := err != nil; {
	case ctx.Err() != nil || d.blind.Swap(failed) == failed:
	case failed:
		d.log.Error("the database cannot be read; any webhooks wait until it can", "error", err)
	default:
		d.log.Info("the database can be read again")
	}
	return due
}

// report logs a fault of ours. A webhook that is not found has been taken by another round, or deleted.
func (d *Dispatcher) report(ctx context.Context, id string, err error) {
	if err != nil && !errors.Is(err, db.ErrNotFound) && ctx.Err() == nil {
		d.log.Error("webhook delivery failed", "webhook", id, "error", err)
	}
}

// turn sends messages until there are none, one fails, or it is time to check the key again.
func (d *Dispatcher) turn(ctx context.Context, w licence.Webhook) error {
	for start := d.Now(); d.Now().Sub(start) < turnLength; {
		event, through, err := d.next(ctx, w)
		if err != nil || string(event.Cursor) == w.Cursor {
			return err
		}
		var failure error
		if event.Type == Reset || len(event.Changes)+len(event.Removed) > 0 {
			w.Through, w.NextAttempt = through, d.Now().Add(lease)
			if err := d.licences.SaveDelivery(ctx, &w); err != nil {
				return err
			}
			failure = d.send(ctx, w, event)
		}
		w.Delivery = settle(w.Delivery, event.Cursor, failure, d.Now())
		if err := d.licences.SaveDelivery(ctx, &w); err != nil || failure != nil {
			return err
		}
	}
	return nil
}

// next returns the message that follows w's cursor, and the number of its last change.
func (d *Dispatcher) next(ctx context.Context, w licence.Webhook) (Event, int64, error) {
	page, err := d.catalog.Feed(ctx, catalogdb.FeedQuery{After: catalogdb.Cursor(w.Cursor), Through: w.Through, Limit: messageChanges, Exclude: d.exclude})
	if errors.Is(err, catalogdb.ErrStaleCursor) {
		head, err := d.catalog.Head(ctx, d.exclude)
		return Event{Type: Reset, Changes: []catalog.Change{}, Removed: []string{}, Cursor: head}, 0, err
	}
	changes := slices.DeleteFunc(page.Changes, func(c catalog.Change) bool { return c.Severity.Rank() < w.MinSeverity.Rank() })
	if w.MinSeverity != catalog.RiskLow {
		page.Removed = []string{} // a removal is of low severity
	}
	return Event{Type: Changed, Changes: changes, Removed: page.Removed, Cursor: page.Cursor}, page.Through, err
}

// settle returns the state of a delivery after an attempt to bring it to cursor.
func settle(d licence.Delivery, cursor catalogdb.Cursor, failure error, now time.Time) licence.Delivery {
	if failure == nil {
		return licence.Delivery{Cursor: string(cursor), Revision: d.Revision}
	}
	d.NextAttempt = now.Add(min(firstRetry<<min(d.Failures, 16), slowest))
	d.Failures++
	d.LastError = failure.Error()
	d.Paused = d.Failures >= maxFailures || errors.Is(failure, errGone)
	if d.Paused {
		d.NextAttempt = time.Time{}
	}
	return d
}
