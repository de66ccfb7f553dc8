package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

const (
	maxHeld        = 100 // calls of one session that wait for approval
	progressPeriod = 2 * time.Second
	storeTimeout   = 10 * time.Second
	// leavePeriod is how soon the store learns that a call no longer waits, once it is back from an outage.
	leavePeriod = 200 * time.Millisecond
)

// hold makes c wait for a person. If it cannot, it denies c and reports false.
func (s *session) hold(c *call, d policy.Decision) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.g.config.Approvals == nil:
		c.entry.Decide(audit.Denial(audit.RuleApproval, "this call needs approval, and there is nobody to ask."))
	case s.held >= maxHeld:
		c.entry.Decide(audit.Denial(audit.RuleApproval, fmt.Sprintf("the limit of %d calls waiting for approval has been reached.", maxHeld)))
	case s.ended != nil:
		c.entry.Decide(audit.Denial(audit.RuleApproval, "the session ended before anyone was asked."))
	default:
		s.held++
		s.g.background.Go(func() {
			s.seekApproval(c, d)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.held--
		})
		return true
	}
	return false
}

func (s *session) seekApproval(c *call, d policy.Decision) {
	// Nobody is asked about a call that a limit would stop anyway.
	c.entry.Decide(policy.Decision{Outcome: policy.Allow, Rule: d.Rule, Charges: d.Charges})
	checking, checked := context.WithTimeout(context.Background(), storeTimeout)
	err := s.g.config.Ledger.Check(checking, c.entry)
	checked()
	if err == nil && !c.entry.Passes() {
		s.admit([]*call{c})
		return
	}
	now := time.Now()
	approval := audit.Approval{
		ID: newLabel(), Organization: c.Organization, Server: s.g.config.Server, Grant: c.Grant,
		Call: s.identify(c), Attempt: newLabel(),
		Tool: c.name, ToolDigest: c.entry.ToolDigest, Arguments: bytes.Clone(c.arguments), Rule: d.Rule, Reason: d.Message,
		Requested: now, Expires: now.Add(s.g.config.ApprovalExpiry), Answer: audit.Answer{Status: audit.Pending},
	}
	question := s.question(c, approval)
	if err == nil && question != nil && c.version != "" {
		s.askByRetry(c, question, approval.Expires)
		return
	}
	var answer audit.Answer
	if err == nil {
		answer, err = s.await(c, &approval, question)
	}
	switch {
	case err != nil:
		s.g.config.Log.Error("could not ask for approval", "error", err)
		c.entry.Decide(audit.Denial(audit.RuleStore, "this call needs approval, which could not be asked for. Try again later."))
	case answer.Status == audit.Approved:
		c.approver = cmp.Or(answer.By, "unnamed")
		s.forgetTools()
		s.resume([]*call{c}, s.judge)
		return
	default:
		c.entry.Approver = answer.By
		c.entry.Decide(s.refusal(approval.ID, answer))
	}
	s.admit([]*call{c})
}

// identify returns what is equal for a call and its retry, and for nothing that a person would tell apart from it.
func (s *session) identify(c *call) string {
	parts := []string{s.g.config.Instance, s.g.config.Server, c.Grant, c.token, c.name, c.entry.ToolDigest, c.entry.ArgumentsDigest}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (s *session) refusal(id string, answer audit.Answer) policy.Decision {
	switch answer.Status {
	case audit.Pending:
		return audit.Denial(audit.RuleApproval, fmt.Sprintf("this call needs approval, and has not run. Tell the person that request %s is waiting for them %s. "+
			"Once they have approved it, make exactly the same call again, and it will run once.", id, cmp.Or(s.g.config.ApprovalPlace, "in Toolward")))
	case audit.Superseded:
		return audit.Denial(audit.RuleApproval, "this call has not run, and will not: the same call was made again, and waits for approval in its place.")
	case audit.Expired:
		return audit.Denial(audit.RuleApproval, fmt.Sprintf("this call needs approval, and the request expired unanswered after %v.", s.g.config.ApprovalExpiry))
	case audit.Withdrawn:
		return audit.Denial(audit.RuleApproval, "this call needs approval, and was withdrawn before it was answered.")
	}
	return audit.Denial(audit.RuleApproval, strings.TrimSpace("this call needs approval, and a person denied it. "+answer.Note))
}

// await files the approval, or joins that of an identical call, and waits for its answer.
// The status is Pending if the call has waited as long as it may, and the approval is still open.
func (s *session) await(c *call, a *audit.Approval, question []byte) (answer audit.Answer, err error) {
	store := s.g.config.Approvals
	waiting, stopWaiting := context.WithTimeout(c.ctx, s.g.config.ApprovalWait)
	defer stopWaiting()
	filing, filed := context.WithTimeout(context.Background(), storeTimeout)
	defer filed()
	stored, err := store.Request(filing, *a)
	if err != nil {
		s.g.background.Go(func() { s.leave(*a, audit.Withdrawn) }) // it may have been stored all the same
		return audit.Answer{}, err
	}
	a.ID = stored.ID
	ctx, cancel := context.WithDeadline(waiting, a.Expires)
	defer cancel()
	s.g.config.Log.Info("a call is waiting for approval", "id", a.ID, "tool", plain.Line(clip(a.Tool)))
	c.held.Store(true)
	defer c.held.Store(false)

	attended := make(chan struct{})
	go func() {
		defer close(attended)
		if stored.Status == audit.Pending {
			s.attend(ctx, c, *a, question)
		}
	}()
	answer, err = store.Await(ctx, *a)
	gaveUp := ctx.Err() != nil
	cancel()
	<-attended
	switch {
	case err == nil:
		return answer, nil
	case !gaveUp, c.ctx.Err() != nil:
		answer.Status = audit.Withdrawn
	case !time.Now().Before(a.Expires):
		answer.Status = audit.Expired
	default:
		answer.Status = audit.Pending
	}
	if gaveUp {
		err = nil
	}
	if s.tryLeaving(context.Background(), *a, answer.Status) != nil {
		s.g.background.Go(func() { s.leave(*a, answer.Status) })
	}
	return answer, err
}

func (s *session) tryLeaving(ctx context.Context, a audit.Approval, status audit.Status) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := s.g.config.Approvals.Leave(ctx, a, status); !errors.Is(err, audit.ErrNotPending) {
		return err
	}
	return nil
}

// leave outlasts an outage of the store, so that nobody is asked about a call that no longer waits.
func (s *session) leave(a audit.Approval, status audit.Status) {
	ctx, cancel := context.WithDeadline(s.g.life, a.Expires)
	defer cancel()
	for ctx.Err() == nil && s.tryLeaving(ctx, a, status) != nil {
		select {
		case <-ctx.Done():
		case <-time.After(leavePeriod):
		}
	}
}

// putAnswer reports whether the approval is settled, by this answer or an earlier one.
func (s *session) putAnswer(ctx context.Context, a audit.Approval, answer audit.Answer) bool {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := s.g.config.Approvals.Answer(ctx, a.Organization, a.ID, answer)
	if err != nil {
		s.g.config.Log.Debug("an answer was not stored", "id", a.ID, "error", err)
	}
	return err == nil || errors.Is(err, audit.ErrNotPending)
}

// attend keeps the client company while its call waits: it sends progress, and puts the question if there is one.
func (s *session) attend(ctx context.Context, c *call, a audit.Approval, question []byte) {
	c.reply.begin(resumable)
	answers, retract := s.elicit(c, question)
	defer retract()
	ticks := time.NewTicker(progressPeriod)
	defer ticks.Stop()
	var unstored *audit.Answer // the client's, until the store has taken it
	for n := 1; ; n++ {
		if c.progressToken != "" {
			// Progress has to rise, and to stay under what the server reports afterwards.
			params := fmt.Appendf(nil, `{"progressToken":%s,"progress":%de-6,"message":"Waiting for approval %s"}`, c.progressToken, n, a.ID)
			c.reply.send(jsonrpc.Request("", "notifications/progress", params))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		case e := <-answers:
			if e != nil {
				unstored = new(e.answer())
			}
		}
		if unstored != nil && s.putAnswer(ctx, a, *unstored) {
			unstored = nil
		}
	}
}
