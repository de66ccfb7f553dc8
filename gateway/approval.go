package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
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

// awaitApproval keeps a call that needs approval until it has an answer. If nobody can be asked, the call goes on as denied.
func (c *call) awaitApproval() (goesOn bool) {
	if c.question == nil {
		return true
	}
	s, d := c.session, *c.question
	c.question = nil
	why := "this call needs approval, and there is nobody to ask."
	if c.config().Approvals != nil {
		why = fmt.Sprintf("the limit of %d calls waiting for approval has been reached.", maxHeld)
		if s.questions.held.Add(1) <= maxHeld {
			why = "the session ended before anyone was asked."
			if s.spawn(func() { defer s.questions.held.Add(-1); c.seekApproval(d) }) {
				return false
			}
		}
		s.questions.held.Add(-1)
	}
	c.entry.Decide(audit.Denial(audit.RuleApproval, why))
	return true
}

// seekApproval asks a person. An approved call is judged again from the start, against a fresh list of tools.
func (c *call) seekApproval(d policy.Decision) {
	// Nobody is asked about a call that a limit would stop anyway.
	c.entry.Decide(policy.Decision{Outcome: policy.Allow, Rule: d.Rule, Charges: d.Charges})
	checking, checked := context.WithTimeout(context.Background(), storeTimeout)
	err := c.config().Ledger.Check(checking, c.entry)
	checked()
	if err == nil && !c.entry.Passes() {
		c.session.advance(decided, c)
		return
	}
	approval := c.approvalFor(d)
	form := c.form(d)
	if err == nil && form != nil && c.era == transport.ModernEra {
		c.askByRetry(form, approval.Expires)
		return
	}
	var answer audit.Answer
	if err == nil {
		answer, err = c.awaitAnswer(&approval, form)
	}
	switch {
	case err != nil:
		c.config().Log.Error("could not ask for approval", "error", err)
		c.entry.Decide(audit.Denial(audit.RuleStore, "this call needs approval, which could not be asked for. Try again later."))
	case answer.Status == audit.Approved:
		c.approver = cmp.Or(answer.By, "unnamed")
		c.upstream.tools.void()
		c.session.resume(arrived, c)
		return
	default:
		c.entry.Approver = answer.By
		c.entry.Decide(c.unapproved(approval.ID, answer))
	}
	c.session.advance(decided, c)
}

func (c *call) approvalFor(d policy.Decision) audit.Approval {
	holder := c.token
	if lineage := c.config().Lineage; lineage != nil {
		holder = lineage(c.token)
	}
	// These are equal for a call and its retry, and for no two calls that a person would tell apart.
	identity := []string{c.upstream.Instance, c.upstream.Server, c.Grant, holder, c.name, c.entry.ToolDigest, digest(c.arguments, jsontext.CanonicalizeRawFloats(true))}
	now := time.Now()
	return audit.Approval{
		ID: newLabel(), Organization: c.Organization, Server: c.upstream.Server, Grant: c.Grant, Agent: c.Agent,
		Call: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", identity))), Attempt: newLabel(),
		Tool: c.name, ToolDigest: c.entry.ToolDigest, Arguments: c.shownArguments(), Rule: d.Rule, Reason: d.Message,
		Requested: now, Expires: now.Add(c.config().ApprovalExpiry), Answer: audit.Answer{Status: audit.Pending},
	}
}

// unapproved tells the agent why a call that needs approval has not run.
func (c *call) unapproved(id string, answer audit.Answer) policy.Decision {
	why := strings.TrimSpace("this call needs approval, and a person denied it. " + answer.Note)
	switch answer.Status {
	case audit.Pending:
		why = fmt.Sprintf("this call needs approval, and has not run. Tell the person that request %s is waiting for them %s. "+
			"Once they have approved it, make exactly the same call again, and it will run once.", id, cmp.Or(c.config().ApprovalPlace, "in Toolward"))
	case audit.Superseded:
		why = "this call has not run, and will not: the same call was made again, and waits for approval in its place."
	case audit.Expired:
		why = fmt.Sprintf("this call needs approval, and the request expired unanswered after %v.", c.config().ApprovalExpiry)
	case audit.Withdrawn:
		why = "this call needs approval, and was withdrawn before it was answered."
	}
	return audit.Denial(audit.RuleApproval, why)
}

// awaitAnswer files the approval, or joins that of an identical call, and waits for its answer.
// The status is Pending if the call has waited as long as it may, and the approval is still open.
func (c *call) awaitAnswer(a *audit.Approval, form []byte) (answer audit.Answer, err error) {
	g := c.session.gateway
	ctx, cancel := context.WithDeadline(c.ctx, a.Requested.Add(min(g.config.ApprovalWait, g.config.ApprovalExpiry)))
	defer cancel()
	filing, filed := context.WithTimeout(context.Background(), storeTimeout)
	defer filed()
	stored, err := g.config.Approvals.Request(filing, *a)
	if err != nil {
		g.background.Go(func() { g.keepLeaving(*a, audit.Withdrawn) }) // it may have been stored all the same
		return answer, err
	}
	if g.config.Notify != nil && form == nil && stored.ID == a.ID {
		go g.config.Notify(*a)
	}
	a.ID = stored.ID
	g.config.Log.Info("a call is waiting for approval", "id", a.ID, "tool", plain.Line(clip(a.Tool)))
	c.held.Store(true)
	defer c.held.Store(false)

	attended := make(chan struct{})
	go func() {
		defer close(attended)
		if stored.Status == audit.Pending {
			c.attendClient(ctx, *a, form)
		}
	}()
	answer, err = g.config.Approvals.Await(ctx, *a)
	gaveUp := ctx.Err() != nil
	cancel()
	<-attended
	switch {
	case err == nil:
		return answer, nil
	case !gaveUp:
		answer.Status = audit.Withdrawn
	case c.ctx.Err() != nil:
		answer.Status, err = audit.Withdrawn, nil
	case time.Now().Before(a.Expires):
		answer.Status, err = audit.Pending, nil
	default:
		answer.Status, err = audit.Expired, nil
	}
	if !g.leave(context.Background(), *a, answer.Status) {
		g.background.Go(func() { g.keepLeaving(*a, answer.Status) })
	}
	return answer, err
}

// leave reports whether the store knows that a call no longer waits.
func (g *Gateway) leave(ctx context.Context, a audit.Approval, status audit.Status) bool {
	return g.settleApproval(ctx, func(ctx context.Context) error { return g.config.Approvals.Leave(ctx, a, status) })
}

// keepLeaving outlasts an outage of the store, so that nobody is asked about a call that no longer waits.
func (g *Gateway) keepLeaving(a audit.Approval, status audit.Status) {
	ctx, cancel := context.WithDeadline(g.life, a.Expires)
	defer cancel()
	for ctx.Err() == nil && !g.leave(ctx, a, status) {
		select {
		case <-ctx.Done():
		case <-time.After(leavePeriod):
		}
	}
}

// settleApproval makes one write, and reports whether it is done with: stored, or too late.
func (g *Gateway) settleApproval(ctx context.Context, write func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := write(ctx)
	if err != nil {
		g.config.Log.Debug("the state of an approval was not stored", "error", err)
	}
	return err == nil || errors.Is(err, audit.ErrNotPending)
}

// attendClient sends progress while a call waits, puts the form to the person if there is one, and stores their answer.
func (c *call) attendClient(ctx context.Context, a audit.Approval, form []byte) {
	c.reply.begin(resumable)
	answers, retract := c.elicit(form)
	defer retract()
	ticks := time.NewTicker(progressPeriod)
	defer ticks.Stop()
	var unstored *audit.Answer // the client's, until the store has taken it
	store := func(ctx context.Context) error {
		return c.config().Approvals.Answer(ctx, a.Organization, a.ID, *unstored)
	}
	for n := 1; ; n++ {
		if c.progressToken != "" {
			// Progress has to rise, and to stay under what the server reports afterwards.
			params := fmt.Appendf(nil, `{"progressToken":%s,"progress":%de-6,"message":"Waiting for approval %s"}`, c.progressToken, n, a.ID)
			c.reply.send(jsonrpc.Request("", methodProgress, params))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		case e := <-answers:
			if e != nil {
				unstored = new(e.answer())
				c.rememberExceptions(e)
			}
		}
		if unstored != nil && c.session.gateway.settleApproval(ctx, store) {
			unstored = nil
		}
	}
}
