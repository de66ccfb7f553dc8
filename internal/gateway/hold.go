package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/internal/jsonrpc"
	"github.com/toolward/toolward/internal/plain"
	"github.com/toolward/toolward/policy"
)

const (
	maxHeld        = 100 // calls of one session that wait for approval
	progressPeriod = 2 * time.Second
	storeTimeout   = 10 * time.Second
	// withdrawPeriod is how soon a request leaves the inbox once its store is back.
	withdrawPeriod = 200 * time.Millisecond
)

// hold makes c wait for a person. If it cannot, it denies c and reports false.
func (s *session) hold(c *call, d policy.Decision) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.g.config.Approvals == nil:
		c.entry.decide(deny(ruleApproval, "this call needs approval, and there is nobody to ask."))
	case s.held >= maxHeld:
		c.entry.decide(deny(ruleApproval, fmt.Sprintf("the limit of %d calls waiting for approval has been reached.", maxHeld)))
	case s.ended != nil:
		c.entry.decide(deny(ruleApproval, "the session ended before anyone was asked."))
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
	c.entry.decide(policy.Decision{Outcome: policy.Allow, Rule: d.Rule, Charges: d.Charges})
	checking, checked := context.WithTimeout(context.Background(), storeTimeout)
	err := s.g.config.Ledger.Check(checking, c.entry)
	checked()
	if err == nil && !c.entry.Passes() {
		s.admit([]*call{c})
		return
	}
	now := time.Now()
	approval := Approval{
		ID: newLabel(), Organization: c.Organization, Server: s.g.config.Server, Grant: c.Grant,
		Tool: c.name, ToolDigest: c.entry.ToolDigest, Arguments: bytes.Clone(c.arguments), Rule: d.Rule, Reason: d.Message,
		Requested: now, Expires: now.Add(s.g.config.ApprovalExpiry), Answer: Answer{Status: Pending},
	}
	question := s.question(c, approval)
	if err == nil && question != nil && c.version != "" {
		s.askByRetry(c, question, approval.Expires)
		return
	}
	var answer Answer
	if err == nil {
		var settled bool
		if answer, settled, err = s.await(c, approval, question); !settled {
			defer s.keepWithdrawing(approval)
		}
	}
	switch {
	case err != nil:
		s.g.config.Log.Error("could not ask for approval", "error", err)
		c.entry.decide(deny(ruleStore, "this call needs approval, which could not be asked for. Try again later."))
	case answer.Status == Approved:
		c.approver = cmp.Or(answer.By, "unnamed")
		s.forgetTools()
		s.resume([]*call{c}, s.judge)
		return
	default:
		c.entry.Approver = answer.By
		c.entry.decide(s.refusal(answer))
	}
	s.admit([]*call{c})
}

func (s *session) refusal(answer Answer) policy.Decision {
	switch answer.Status {
	case Expired:
		return deny(ruleApproval, fmt.Sprintf("this call needs approval, and the request expired unanswered after %v.", s.g.config.ApprovalExpiry))
	case Withdrawn:
		return deny(ruleApproval, "this call needs approval, and was withdrawn before it was answered.")
	}
	return deny(ruleApproval, strings.TrimSpace("this call needs approval, and a person denied it. "+answer.Note))
}

// await files the approval and waits for its answer. The store settles which answer came first.
// Unless settled, the store may still hold the approval as pending.
func (s *session) await(c *call, a Approval, question []byte) (answer Answer, settled bool, err error) {
	store := s.g.config.Approvals
	filing, filed := context.WithTimeout(context.Background(), storeTimeout)
	defer filed()
	if err := store.Request(filing, a); err != nil {
		return Answer{}, false, err
	}
	ctx, cancel := context.WithDeadline(c.ctx, a.Expires)
	defer cancel()
	s.g.config.Log.Info("a call is waiting for approval", "id", a.ID, "tool", plain.Line(clip(a.Tool)))
	c.held.Store(true)
	defer c.held.Store(false)

	attended := make(chan struct{})
	go func() {
		defer close(attended)
		s.attend(ctx, c, a, question)
	}()
	answer, err = store.Await(ctx, a.Organization, a.ID)
	gaveUp := ctx.Err() != nil
	cancel()
	<-attended
	if err == nil {
		return answer, true, nil
	}
	if answer.Status = Withdrawn; !time.Now().Before(a.Expires) {
		answer.Status = Expired
	}
	if gaveUp {
		err = nil
	}
	return answer, s.putAnswer(context.Background(), a, answer), err
}

// putAnswer reports whether the approval is settled, by this answer or an earlier one.
func (s *session) putAnswer(ctx context.Context, a Approval, answer Answer) bool {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := s.g.config.Approvals.Answer(ctx, a.Organization, a.ID, answer)
	if err != nil {
		s.g.config.Log.Debug("an answer was not stored", "id", a.ID, "error", err)
	}
	return err == nil || errors.Is(err, ErrNotPending)
}

// keepWithdrawing outlasts an outage of the store, so that nobody is asked about a call that no longer waits.
func (s *session) keepWithdrawing(a Approval) {
	ctx, cancel := context.WithDeadline(s.g.life, a.Expires)
	defer cancel()
	for ctx.Err() == nil && !s.putAnswer(ctx, a, Answer{Status: Withdrawn}) {
		select {
		case <-ctx.Done():
		case <-time.After(withdrawPeriod):
		}
	}
}

// attend keeps the client company while its call waits: it sends progress, and puts the question if there is one.
func (s *session) attend(ctx context.Context, c *call, a Approval, question []byte) {
	c.reply.begin(resumable)
	answers, retract := s.elicit(c, question)
	defer retract()
	ticks := time.NewTicker(progressPeriod)
	defer ticks.Stop()
	var unstored *Answer // the client's, until the store has taken it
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
