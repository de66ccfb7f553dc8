package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolward/toolward/internal/audit"
)

const needsApproval = `{"action":"require_approval"}`

func (r *rig) awaitPending(n int) (pending []audit.Approval) {
	r.Helper()
	r.eventually(fmt.Sprint(n, " calls wait for approval"), func() bool {
		pending, _ = r.state.Pending(r.Context(), "")
		return len(pending) == n
	})
	return pending
}

func (r *rig) answer(status audit.Status) audit.Approval {
	r.Helper()
	a := r.awaitPending(1)[0]
	must(r, r.state.Answer(r.Context(), "", a.ID, audit.Answer{Status: status, By: "ops", Note: "Not today."}))
	return a
}

func TestApprovalCoversOneCall(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", `{"action":"require_approval",`+perHour(2)+`}`)
		c := r.connect()
		c.send(c.message(1, "tools/call", `{"name":"pay","arguments":{"amount":5},"_meta":{"progressToken":"p"}}`))
		c.want("progress", c.incoming("notifications/progress").get("params", "progressToken"), "p")
		c.wantAllowed("echo", "{}")
		r.wantForwarded("tools/call", 1)
		first := r.answer(audit.Approved)
		c.want("what the person saw", string(first.Arguments), `{"amount":5}`)
		c.want("result", c.response(1).said(), `{"amount":5}`)
		c.want("approving again", errors.Is(r.state.Answer(r.Context(), "", first.ID, audit.Answer{Status: audit.Approved}), audit.ErrNotPending), true)

		c.send(c.callMessage(2, "pay", `{"amount":5}`))
		r.answer(audit.Refused)
		refusal := c.response(2)
		c.wantDenial(refusal, "approval")
		c.want("has the note", strings.Contains(refusal.said(), "Not today."), true)

		c.send(c.callMessage(3, "pay", "{}")) // the refused call cost nothing
		r.answer(audit.Approved)
		c.want("result", c.response(3).said(), "{}")
		c.wantDenied("pay", "{}", "limits[0]") // and nobody is asked
		r.wantLog("echo allow default ok", "pay allow action ok", "pay deny approval", "pay allow action ok", "pay deny limits[0]")
		c.want("approver", r.records()[1].Approver, "ops")
	})
}

func TestApprovedCallIsJudgedAgain(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", needsApproval)
		c := r.connect()
		c.send(c.callMessage(1, "pay", "{}"))
		r.awaitPending(1)
		r.mock.tools.Store(`[{"name":"pay","inputSchema":{"required":["amount"]}}]`)
		r.answer(audit.Approved)
		c.wantDenial(c.response(1), "schema")

		c.send(c.callMessage(2, "pay", `{"amount":1}`))
		r.awaitPending(1)
		r.useTool("pay", `{"action":"deny"}`)
		r.answer(audit.Approved)
		c.wantDenial(c.response(2), "action")
		r.wantForwarded("tools/call", 0)
	})
}

func TestApprovalExpires(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.config.ApprovalExpiry = 50 * time.Millisecond
		r.useTool("pay", needsApproval)
		c := r.connect()
		m := c.call("pay", "{}")
		c.wantDenial(m, "approval")
		c.want("says why", strings.Contains(m.said(), "expired"), true)
		r.wantForwarded("tools/call", 0)
	})
}

func TestCancellingWithdrawsTheApproval(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", needsApproval)
		c := r.connect()
		c.send(c.callMessage(1, "pay", "{}"))
		r.awaitPending(1)
		c.notify(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		r.awaitPending(0)
		r.wantLog("pay deny approval")
		c.wantQuiet()
		r.wantForwarded("notifications/cancelled", 0)
	})
}

func TestApprovalByElicitation(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.config.Elicit = true
		r.useTool("pay", needsApproval)
		c := r.connect()
		for answer, rule := range map[string]string{
			`{"action":"accept","content":{"approve":true}}`:  "",
			`{"action":"accept","content":{"approve":false}}`: "approval",
			`{"action":"decline"}`:                            "approval",
		} {
			c.send(c.callMessage(1, "pay", `{"amount":5}`))
			question := c.incoming("elicitation/create")
			c.want("shows the arguments", strings.Contains(question.get("params", "message"), `{"amount":5}`), true)
			c.notify(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":%s}`, question.get("id"), answer))
			c.want(answer, c.response(1).rule(), rule)
		}
		c.send(c.callMessage(2, "pay", "{}"))
		question := c.incoming("elicitation/create")
		r.answer(audit.Refused)
		c.want("retracted", c.incoming("notifications/cancelled").get("params", "requestId"), question.get("id"))
		c.wantDenial(c.response(2), "approval")
		r.wantForwarded("tools/call", 1)
		r.wantForwarded("", 0)
	})
}

func TestApprovalByRetry(t *testing.T) {
	over(t, bothFronts, newBacks, func(r *rig) {
		r.config.Elicit = true
		r.useTool("pay", needsApproval)
		c := r.connectModern("local")
		ask := func() string { return c.call("pay", `{"amount":5}`).get("result", "requestState") }
		retry := func(state string, amount int, approve bool) reply {
			return c.request("tools/call", fmt.Sprintf(`{"name":"pay","arguments":{"amount":%d},"requestState":%q,`+
				`"inputResponses":{"toolward_approval":{"action":"accept","content":{"approve":%v}}}}`, amount, state, approve))
		}
		state := ask()
		c.wantDenial(retry(state, 500, true), "approval")
		c.wantDenial(retry(state+"X", 5, true), "approval")
		c.want("approved", retry(state, 5, true).said(), `{"amount":5}`)
		c.wantDenial(retry(state, 5, true), "approval")
		c.wantDenial(retry(ask(), 5, false), "approval")
		r.wantForwarded("tools/call", 1)
		c.want("the answer went upstream", strings.Contains(string(r.mock.received("tools/call")[0].Raw), "toolward"), false)
	})
}

func TestRetryTakesThePlaceOfTheWaitingCall(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.useTool("pay", needsApproval)
		c := r.connect()
		c.send(c.callMessage(1, "pay", `{"amount":5,"to":"a"}`))
		first := r.awaitPending(1)[0]
		c.send(c.callMessage(2, "pay", `{"to":"a","amount":5.0}`))
		c.wantDenial(c.response(1), "approval")
		c.want("the request", r.answer(audit.Approved).ID, first.ID)
		c.want("result", c.response(2).said(), `{"to":"a","amount":5.0}`)
		r.wantForwarded("tools/call", 1)
	})
}

func TestCallIsAnsweredBeforeItsClientGivesUp(t *testing.T) {
	over(t, bothFronts, []string{backJSON}, func(r *rig) {
		r.config.ApprovalWait = 300 * time.Millisecond
		r.useTool("pay", needsApproval)
		c := r.connect()
		told := c.call("pay", `{"amount":5}`)
		c.wantDenial(told, "approval")
		a, err := r.state.Deliver(r.Context(), "", r.awaitPending(1)[0].ID, audit.Answer{Status: audit.Approved, By: "ops"})
		must(r, err)
		c.want("names the request", strings.Contains(told.said(), a.ID), true)
		c.want("the attempt that waits", a.Attempt, "")
		r.wantForwarded("tools/call", 0)

		c.wantDenied("pay", `{"amount":500}`, "approval")
		r.eventually("the retry runs", func() bool { return c.call("pay", `{"amount":5}`).rule() == "" })
		c.wantDenied("pay", `{"amount":5}`, "approval")
		r.wantForwarded("tools/call", 1)
	})
}

// A failingInbox does not learn that a call has left while it is down.
type failingInbox struct {
	audit.Approvals
	down   atomic.Bool
	missed atomic.Int64
}

func (f *failingInbox) Leave(ctx context.Context, a audit.Approval, status audit.Status) error {
	if f.down.Load() {
		f.missed.Add(1)
		return errors.New("the store is away")
	}
	return f.Approvals.Leave(ctx, a, status)
}

func TestCallCancelledDuringAnOutageLeavesTheInbox(t *testing.T) {
	over(t, bothFronts, []string{backJSON}, func(r *rig) {
		inbox := &failingInbox{Approvals: r.state}
		inbox.down.Store(true)
		r.config.Approvals = inbox
		r.useTool("pay", needsApproval)
		c := r.connect()
		c.send(c.callMessage(1, "pay", "{}"))
		r.awaitPending(1)
		c.notify(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		r.eventually("the withdrawal fails", func() bool { return inbox.missed.Load() > 0 })
		inbox.down.Store(false)
		r.awaitPending(0)
	})
}
