package laptop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/policy"
)

const (
	// savePeriod is how often unchanged terms have their time of confirmation written to disk.
	savePeriod = 30 * time.Second
	// minGrace covers the time between two polls that both succeed.
	minGrace = 5 * time.Second
)

// confirmedTerms are the terms, and when the console last confirmed them. They never change.
type confirmedTerms struct {
	Terms
	compiled  *policy.Policy
	confirmed time.Time // by the wall clock, which unlike the monotonic one runs while a laptop sleeps
	revoked   bool
}

// renew asks the console for the terms, and reports whether they differ.
func (l *Link) renew(ctx context.Context) (differs bool, err error) {
	old, next := l.terms.Load(), &confirmedTerms{confirmed: time.Now().Round(0)}
	err = l.post(ctx, PathTerms, TermsRequest{old.PolicyDigest, l.Machine}, &next.Terms)
	if errors.Is(err, gateway.ErrUnauthenticated) {
		return !old.revoked, errors.Join(err, l.revoke(ctx))
	} else if err != nil {
		return false, err
	}
	if next.PolicyDigest == old.PolicyDigest {
		next.Policy, next.compiled = old.Policy, old.compiled
	} else if err := next.compile(); err != nil {
		return false, err
	}
	l.terms.Store(next)
	if l.offline.Swap(false) {
		l.Log.Info("the console is within reach again")
	}
	differs = next.Terms != old.Terms || old.revoked
	if differs || next.confirmed.Sub(l.savedAt) > min(savePeriod, l.Grace/10) {
		l.save(ctx, next)
	}
	return differs, nil
}

func (s *confirmedTerms) compile() (err error) {
	if s.Policy != nil {
		s.compiled, err = policy.Compile(s.Policy)
	}
	return err
}

func (l *Link) revoke(ctx context.Context) error {
	if l.terms.Swap(&confirmedTerms{revoked: true}).revoked {
		return nil
	}
	return l.termsStore.ForgetTerms(ctx)
}

func (l *Link) save(ctx context.Context, s *confirmedTerms) {
	text, err := json.Marshal(s.Terms)
	if err == nil {
		err = l.termsStore.SaveTerms(ctx, string(text), s.confirmed)
	}
	l.savedAt = s.confirmed
	if err != nil && ctx.Err() == nil {
		l.Log.Warn("could not keep the policy for when the console is out of reach", "error", err)
	}
}

// loadSaved loads the terms that were saved last.
func (l *Link) loadSaved(ctx context.Context) error {
	text, confirmed, err := l.termsStore.Terms(ctx)
	if errors.Is(err, db.ErrNotFound) {
		return errors.New("this machine has no policy from it for this token")
	} else if err != nil {
		return err
	}
	s := &confirmedTerms{confirmed: confirmed}
	if err := errors.Join(json.Unmarshal([]byte(text), &s.Terms), s.compile()); err != nil {
		return fmt.Errorf("the saved policy cannot be read: %w", err)
	}
	l.terms.Store(s)
	_, err = l.authenticate(ctx, "")
	return err
}

func (l *Link) authenticate(context.Context, string) (gateway.Caller, error) {
	s, now := l.terms.Load(), time.Now()
	grace := l.Grace
	if !l.offline.Load() {
		grace = max(grace, minGrace)
	}
	if s.revoked || !s.Expires.IsZero() && !now.Before(s.Expires) {
		return gateway.Caller{}, gateway.ErrUnauthenticated
	}
	if now.Sub(s.confirmed).Abs() > grace {
		return gateway.Caller{}, fmt.Errorf("the policy was last confirmed by the console more than %v ago", grace)
	}
	return gateway.Caller{Grant: s.Grant, Policy: s.compiled, Observe: s.Observe, Serials: s.Serials}, nil
}
