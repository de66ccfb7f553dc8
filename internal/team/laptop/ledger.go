package laptop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

const (
	// outcomeWait is how long a queued record waits for its call's outcome before it is sent without.
	outcomeWait = 10 * time.Minute
	// claimPeriod is how long a process has to send the records that it took from the queue.
	claimPeriod  = 3 * requestTimeout
	maxUnsettled = 16 << 10
)

// An openCall was let through and has no outcome yet.
type openCall struct {
	local   *audit.Entry
	receipt string // empty if the console has not heard of it
}

// Admit charges each call on this machine and then, if it is within reach, at the console.
// The counts here are thus up to date whenever they come to stand alone. Those that other
// machines add to never can: without the console, a call that would be charged to one is denied.
func (l *Link) Admit(ctx context.Context, entries []*audit.Entry) error {
	for batch := range slices.Chunk(entries, MaxBatch) {
		if err := l.admit(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (l *Link) admit(ctx context.Context, entries []*audit.Entry) error {
	local := make([]*audit.Entry, len(entries))
	for i, e := range entries {
		if l.offline.Load() {
			l.refuseShared(e)
		}
		local[i] = localPart(e)
	}
	if err := l.State.Admit(ctx, local); err != nil {
		return err
	}
	for i, e := range entries {
		e.Record = local[i].Record
		if e.Decision != audit.Allowed {
			e.Charges = nil
		}
	}
	admissions, err := l.submit(ctx, entries)
	if errors.Is(err, errUnreachable) {
		err = l.queue(ctx, entries)
	}
	for i, e := range entries {
		f := &openCall{local: local[i]}
		if admissions != nil {
			a := admissions[i]
			e.Decision, e.Rule, e.Message, e.Observed, f.receipt = a.Decision, a.Rule, a.Message, a.Observed, a.Receipt
		}
		if err == nil && e.Passes() {
			l.inFlight.Store(e, f)
		} else if f.local.Passes() {
			f.local.Outcome = audit.NotSent
			l.State.Settle(f.local)
		}
	}
	return err
}

// localPart returns a copy of an entry without the charges that other grants share.
func localPart(e *audit.Entry) *audit.Entry {
	local := *e
	local.Charges = slices.DeleteFunc(slices.Clone(e.Charges), SpansGrants)
	return &local
}

// SpansGrants reports whether a charge goes to a count that other grants add to.
func SpansGrants(c policy.Charge) bool {
	return c.Scope == policy.ScopeServer || c.Scope == policy.ScopeGlobal
}

// refuseShared denies a call that only the console can count.
func (l *Link) refuseShared(e *audit.Entry) {
	sole := l.terms.Load().Sole
	i := slices.IndexFunc(e.Charges, func(c policy.Charge) bool {
		return c.Amount.IsPositive() && (SpansGrants(c) || c.Scope != policy.ScopeSession && !sole)
	})
	if i >= 0 {
		counter := e.Charges[i].Counter
		e.RefuseUncounted()
		if !e.Passes() {
			e.Outcome = ""
		}
		e.Message = fmt.Sprintf("Denied by Toolward: the limit %.100q is shared with other machines, and the console that counts it is out of reach. Try again later.", counter)
	}
}

func (l *Link) submit(ctx context.Context, entries []*audit.Entry) (admissions []Admission, err error) {
	if l.offline.Load() {
		return nil, errUnreachable
	}
	if l.hasRefunds() {
		err = l.sendSettlements(ctx)
	}
	if err == nil {
		err = l.post(ctx, PathAdmit, entries, &admissions)
	}
	switch {
	case errors.Is(err, gateway.ErrUnauthenticated):
		denial := Admission{Decision: audit.Denied, Rule: audit.RuleGrant, Message: "Denied by Toolward: this grant is no longer valid."}
		return slices.Repeat([]Admission{denial}, len(entries)), nil
	case err != nil:
		return nil, err
	case len(admissions) != len(entries):
		return nil, errors.New("the console did not answer for every call")
	}
	return admissions, nil
}

// hasRefunds reports whether the console has yet to hear of a call that was charged and then not sent.
func (l *Link) hasRefunds() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.settled, func(s Settlement) bool { return s.Outcome == audit.NotSent })
}

func (l *Link) queue(ctx context.Context, entries []*audit.Entry) error {
	for _, e := range entries {
		l.refuseShared(e)
		due := time.Now()
		if e.Passes() {
			due = due.Add(outcomeWait)
		}
		if err := l.outbox.Put(ctx, *e, due); err != nil {
			return err
		}
	}
	return nil
}

// Check implements audit.Ledger.
func (l *Link) Check(ctx context.Context, e *audit.Entry) error {
	local := localPart(e)
	if err := l.State.Check(ctx, local); err != nil {
		return err
	} else if local.Decision != audit.Allowed {
		*e = *local
		return nil
	} else if l.offline.Load() {
		l.refuseShared(e)
		return nil
	}
	var a Admission
	if err := l.post(ctx, PathCheck, e, &a); err != nil {
		return err
	}
	if a.Decision != audit.Allowed {
		e.Decision, e.Rule, e.Message, e.Observed, e.Charges = a.Decision, a.Rule, a.Message, a.Observed, nil
	}
	return nil
}

// Settle implements audit.Ledger.
func (l *Link) Settle(e *audit.Entry) {
	known, ok := l.inFlight.LoadAndDelete(e)
	if !ok {
		return
	}
	f := known.(*openCall)
	f.local.Outcome, f.local.Latency = e.Outcome, e.Latency
	l.State.Settle(f.local)
	if f.receipt == "" {
		if err := l.outbox.Revise(context.Background(), *e); err != nil {
			l.Log.Warn("could not queue a call's outcome", "error", err)
		}
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.settled) < maxUnsettled {
		l.settled = append(l.settled, Settlement{f.receipt, e.Outcome, e.Latency})
	}
}

func (l *Link) sendSettlements(ctx context.Context) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	for {
		l.mu.Lock()
		batch := l.settled[:min(len(l.settled), MaxBatch)]
		l.mu.Unlock()
		if len(batch) == 0 {
			return nil
		}
		err := l.post(ctx, PathSettle, batch, nil)
		if errors.Is(err, errUnreachable) || ctx.Err() != nil {
			return err
		}
		l.mu.Lock()
		l.settled = l.settled[len(batch):] // refused ones too, which would be refused again
		l.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// sendBacklog sends a bounded part of the queue, so that a long one does not hold up the next poll.
func (l *Link) sendBacklog(ctx context.Context) error {
	for range 10 {
		records, err := l.outbox.Claim(ctx, time.Now(), claimPeriod, MaxBatch)
		if err != nil || len(records) == 0 {
			return err
		}
		if err := l.post(ctx, PathBacklog, records, nil); err != nil {
			return err
		}
		if err := l.outbox.Delete(context.WithoutCancel(ctx), records); err != nil {
			return err
		}
	}
	return nil
}
