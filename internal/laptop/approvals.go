package laptop

import (
	"context"
	"errors"
	"time"

	"github.com/toolward/toolward/internal/gateway"
)

// Request implements gateway.Approvals. It fails while the console is out of reach, which denies the call.
func (l *Link) Request(ctx context.Context, a gateway.Approval) error {
	if l.offline.Load() {
		return errUnreachable
	}
	if err := l.sendTools(ctx); err != nil { // so that the inbox knows the tool's risk
		l.Log.Warn("could not report the tools", "error", err)
	}
	return l.post(ctx, PathAsk, a, nil)
}

// Await implements gateway.Approvals. It outlasts a restart of the console.
func (l *Link) Await(ctx context.Context, _, id string) (gateway.Answer, error) {
	for {
		var answer gateway.Answer
		err := l.post(ctx, PathAwait, Question{ID: id}, &answer)
		if errors.Is(err, errUnreachable) {
			select {
			case <-ctx.Done():
			case <-time.After(pollPeriod):
			}
		} else if err != nil || answer.Status != gateway.Pending {
			return answer, err
		}
	}
}

// Answer implements gateway.Approvals. The console lets a gateway withdraw its requests, and never approve them.
func (l *Link) Answer(ctx context.Context, _, id string, answer gateway.Answer) error {
	return l.post(ctx, PathWithdraw, Question{id, answer.Status}, nil)
}
