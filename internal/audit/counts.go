package audit

import (
	"time"

	"github.com/toolward/toolward/policy"
)

// Counts decide whether calls fit their limits, for the ledger and for tests of a policy.
// A counter that is missing has counted nothing.
type Counts map[Counter]*Window

// At returns a counter's window, without the charges that have left it by now.
func (c Counts) At(id Counter, now time.Time) *Window {
	w := c[id]
	if w == nil {
		w = &Window{length: id.Window.Microseconds()}
		c[id] = w
	}
	w.expire(now.UnixMicro())
	return w
}

// Exceeded returns the entry's charge that takes longest to fit, and how long that is. The wait is zero if all fit now.
func (c Counts) Exceeded(e *Entry, now time.Time) (worst policy.Charge, longest time.Duration) {
	for _, charge := range e.Charges {
		if wait := c.At(e.Counter(charge), now).wait(now.UnixMicro(), charge.Amount, charge.Max); wait > longest {
			worst, longest = charge, wait
		}
	}
	return worst, longest
}

// Check refuses the entry if one of its charges does not fit.
func (c Counts) Check(e *Entry, now time.Time) {
	if charge, wait := c.Exceeded(e, now); wait > 0 {
		e.Refuse(charge, wait)
	}
}

// Charge counts the entry's charges, if it is allowed.
func (c Counts) Charge(e *Entry, now time.Time) {
	if e.Decision != Allowed {
		return
	}
	for _, charge := range e.Charges {
		c.At(e.Counter(charge), now).add(now.UnixMicro(), charge.Amount)
		e.ChargedAt = now
	}
}

// Refund takes back those of the entry's charges that still count.
func (c Counts) Refund(e *Entry, now time.Time) {
	for _, charge := range e.Charges {
		if now.Sub(e.ChargedAt) < charge.Window {
			c.At(e.Counter(charge), now).refund(e.ChargedAt.UnixMicro(), charge.Amount)
		}
	}
}
