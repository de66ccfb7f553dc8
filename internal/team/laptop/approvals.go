package laptop

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/internal/audit"
)

// Request implements audit.Approvals. It fails while the console is out of reach, which denies the call.
func (l *Link) Request(ctx context.Context, a audit.Approval) (stored audit.Approval, err error) {
	if l.offline.Load() {
		return stored, errUnreachable
	}
	if err := l.sendTools(ctx); err != nil { // so that the inbox knows the tool's risk
		l.Log.Warn("could not report the tools", "error", err)
	}
	err = l.post(ctx, PathAsk, a, &stored)
	return stored, err
}

// Await implements audit.Approvals. It outlasts a restart of the console.
func (l *Link) Await(ctx context.Context, a audit.Approval) (audit.Answer, error) {
	for {
		var answer audit.Answer
		err := l.post(ctx, PathAwait, Question{ID: a.ID, Attempt: a.Attempt}, &answer)
		if errors.Is(err, errUnreachable) {
			select {
			case <-ctx.Done():
			case <-time.After(pollPeriod):
			}
		} else if err != nil || answer.Status != audit.Pending {
			return answer, err
		}
	}
}

// Leave implements audit.Approvals.
func (l *Link) Leave(ctx context.Context, a audit.Approval, status audit.Status) error {
	return l.post(ctx, PathWithdraw, Question{ID: a.ID, Attempt: a.Attempt, Status: status}, nil)
}

// Answer implements audit.Approvals. It always fails.
func (l *Link) Answer(context.Context, string, string, audit.Answer) error {
	return errors.New("only a member can answer, in the console")
}
