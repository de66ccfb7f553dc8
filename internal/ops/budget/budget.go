// Package budget bounds the memory that all requests together take, by having them take turns.
//
// A request says how much stored data it is about to load with [Reserve], and how much it is about
// to send with [Send]. Outside a request, as in a command or a crawl, both do nothing.
package budget

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// The limits, in bytes and in requests.
const (
	Light = 2 << 20 // a request that loads more is heavy

	lightTurns = 16
	heavyTurns = 2
	maxLoaded  = 64 << 20  // by one request, unless it is the piece that makes the request heavy
	maxSending = 256 << 20 // of heavy responses that wait for their readers
)

// Why a request may not go on.
var (
	ErrBusy     = errors.New("too many large requests are under way; try again shortly")
	ErrTooLarge = errors.New("the records that this request names are too large together; ask for fewer at a time")
)

// A Pool is the turns that one process's requests share. Heavy requests queue apart, so they hold up no light one.
type Pool struct {
	light, heavy, sending *semaphore.Weighted
	maxWait               time.Duration
}

// New returns a pool in which a request waits at most maxWait for its turn.
func New(maxWait time.Duration) *Pool {
	return &Pool{semaphore.NewWeighted(lightTurns), semaphore.NewWeighted(heavyTurns), semaphore.NewWeighted(maxSending), maxWait}
}

// An account is what one request holds. It never waits while it has a turn, so requests cannot deadlock.
type account struct {
	pool *Pool

	mu              sync.Mutex
	turn            *semaphore.Weighted // nil if it has none
	loaded, sending int64
}

type accountKey struct{}

// Open begins a request. Call end when its response has been written.
func (p *Pool) Open(ctx context.Context) (_ context.Context, end func()) {
	ctx = context.WithValue(ctx, accountKey{}, &account{pool: p})
	return ctx, func() {
		_ = with(ctx, func(a *account) error { a.endTurn(); a.endSending(); return nil })
	}
}

// Applies reports whether ctx is a request's, and so whether it is worth finding out what to reserve.
func Applies(ctx context.Context) bool { return ctx.Value(accountKey{}) != nil }

func with(ctx context.Context, f func(*account) error) error {
	a, ok := ctx.Value(accountKey{}).(*account)
	if !ok {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return f(a)
}

// Reserve waits for the turn that a request needs to load size more bytes.
// Call it outside any transaction: those who have a turn may need the connection.
func Reserve(ctx context.Context, size int64) error {
	return with(ctx, func(a *account) error {
		if a.loaded > Light && a.loaded+size > maxLoaded {
			return ErrTooLarge
		}
		a.endSending()
		loaded, needed := a.loaded+size, a.pool.light
		if loaded > Light {
			needed = a.pool.heavy
		}
		if a.turn != needed {
			a.endTurn()
			waiting, stop := context.WithTimeout(ctx, a.pool.maxWait)
			defer stop()
			if needed.Acquire(waiting, 1) != nil {
				return errors.Join(ErrBusy, ctx.Err())
			}
		}
		a.turn, a.loaded = needed, loaded
		return nil
	})
}

// Send ends a request's turn, so that a slow reader holds up nobody. Until the request ends or reserves
// again, it may keep size bytes. If too many are kept already the error is [ErrBusy], and the turn goes on.
func Send(ctx context.Context, size int64) error {
	return with(ctx, func(a *account) error {
		size = min(size, maxSending)
		if size > Light {
			if !a.pool.sending.TryAcquire(size) {
				return ErrBusy
			}
			a.sending += size
		}
		a.endTurn()
		return nil
	})
}

func (a *account) endTurn() {
	if a.turn != nil {
		a.turn.Release(1)
	}
	a.turn, a.loaded = nil, 0
}

func (a *account) endSending() {
	a.pool.sending.Release(a.sending)
	a.sending = 0
}
