package ledgerdb

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/toolward/toolward/internal/audit"
)

const (
	// Outcomes wait until there are this many, or for this long.
	settleBatch = 256
	settleDelay = 100 * time.Millisecond
	// maxUnsettled bounds the outcomes kept while the database is failing.
	maxUnsettled = 16 << 10
)

// A queue makes one transaction of the entries that arrive while the one before it is written.
// The first to join a group writes it, so a lone caller waits for no other goroutine.
type queue struct {
	writing   sync.Mutex
	contended bool // the last group had several members; guarded by writing

	mu       sync.Mutex
	open     *group
	settled  []*audit.Entry
	urgent   bool // settled holds a refund
	timerSet bool
}

type group struct {
	entries []*audit.Entry
	done    chan struct{} // made by the second to join
	err     error
}

// Admit implements audit.Ledger. Once begun it is not cancelled, since other callers share its write.
func (s *Ledger) Admit(_ context.Context, entries []*audit.Entry) error {
	q := &s.queue
	q.mu.Lock()
	if g := q.open; g != nil {
		if g.entries = append(g.entries, entries...); g.done == nil {
			g.done = make(chan struct{})
		}
		q.mu.Unlock()
		<-g.done
		return g.err
	}
	g := &group{entries: entries[:len(entries):len(entries)]}
	q.open = g
	q.mu.Unlock()

	waited := !q.writing.TryLock()
	if waited {
		q.writing.Lock()
	}
	if q.contended {
		runtime.Gosched() // lets those that are ready to run join
	}
	q.mu.Lock()
	q.open = nil
	q.mu.Unlock()
	g.err = s.write(g.entries, false)
	q.contended = waited || g.done != nil
	q.writing.Unlock()
	if g.done != nil {
		close(g.done)
	}
	return g.err
}

// Settle implements audit.Ledger.
func (s *Ledger) Settle(entry *audit.Entry) {
	q := &s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.settled) < maxUnsettled {
		q.settled = append(q.settled, entry)
	}
	q.urgent = q.urgent || entry.Outcome == audit.NotSent
	if !q.timerSet {
		q.timerSet = true
		time.AfterFunc(settleDelay, func() {
			q.mu.Lock()
			q.timerSet = false
			q.mu.Unlock()
			_ = s.Flush() // after a failure the outcomes wait for the next write, which reports it
		})
	}
}

// Flush stores the outcomes that Settle has been given.
func (s *Ledger) Flush() error {
	s.queue.writing.Lock()
	defer s.queue.writing.Unlock()
	return s.write(nil, true)
}

// write stores entries, and the outcomes that are due, in one transaction.
func (s *Ledger) write(entries []*audit.Entry, flush bool) error {
	settled := s.queue.takeSettled(flush)
	if len(entries) == 0 && len(settled) == 0 {
		return nil
	}
	write := s.writeLocal
	if s.IsShared() {
		write = s.writeShared
	}
	if err := write(entries, settled); err != nil {
		s.queue.putBack(settled)
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

func (q *queue) takeSettled(all bool) (settled []*audit.Entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if all || q.urgent || len(q.settled) >= settleBatch {
		settled, q.settled, q.urgent = q.settled, nil, false
	}
	return settled
}

func (q *queue) putBack(settled []*audit.Entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.settled, q.urgent = append(settled, q.settled...), true
}
