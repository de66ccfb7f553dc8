// Package ledgerdb stores what gateways need to remember: the audit log, the counts of limits, approvals,
// reviewed definitions and agents' memories. Every row belongs to an organization, which is empty for standalone gateways.
// It is not API.
package ledgerdb

import (
	"errors"
	"sync"
	"time"

	"github.com/toolward/toolward/db"
)

// A Ledger is the gateways' part of the state database. It implements audit.Ledger, audit.Approvals, review.Store and flow.Store.
type Ledger struct {
	// Now is the clock. Replace it only before the first use.
	Now func() time.Time

	db       *db.DB
	queue    queue
	cache    countCache // guarded by queue.writing
	answered sync.Map   // from an approvalKey to the channel that wakes its Await

	redis *redisCounts // nil without --counters
	share string       // what the keys of this process's shares of counts end in; see shared.go
}

// New returns the ledger in an open state database.
func New(d *db.DB) *Ledger { return &Ledger{Now: time.Now, db: d} }

// Close stores the outcomes that are still waiting. It leaves the database open.
func (s *Ledger) Close() error { return errors.Join(s.Flush(), s.redis.close()) }

func fromMicros(micros int64) time.Time { return time.UnixMicro(micros).UTC() }
