package ledgerdb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

const (
	// approvalPollPeriod is how soon an answer from another process is noticed.
	approvalPollPeriod = 200 * time.Millisecond
	// retryTime is the least time that an answer is kept for the agent to repeat its call.
	retryTime = 5 * time.Minute
	// deliveryTime is how long a gateway gets to take an answer, before it counts as gone.
	deliveryTime = 4 * time.Second
)

const approvalColumns = `id, organization, server, grant_name, tool, tool_digest, arguments, rule, reason,
	requested, expires, status, answered_by, note, call_digest, attempt, agent`

// untaken selects the approvals whose answer, given or yet to come, no call has had.
const untaken = "status IN ('pending', 'approved', 'denied') AND NOT taken"

type approvalKey struct{ organization, id string }

// Request implements audit.Approvals.
func (s *Ledger) Request(ctx context.Context, a audit.Approval) (stored audit.Approval, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		stored, err = s.scanApproval(tx.QueryRow(ctx, `UPDATE approvals SET attempt = $1, expires = CASE WHEN expires < $2 THEN $2 ELSE expires END
			WHERE organization = $3 AND call_digest = $4 AND call_digest <> '' AND server = $5 AND grant_name = $6 AND expires > $7 AND agent = $8 AND `+untaken+` RETURNING `+approvalColumns,
			a.Attempt, a.Expires.UnixMicro(), a.Organization, a.Call, db.Text(a.Server), db.Text(a.Grant), s.Now().UnixMicro(), db.Text(a.Agent)))
		if errors.Is(err, db.ErrNotFound) {
			stored, stored.Status = a, audit.Pending
			_, err = tx.Exec(ctx, `INSERT INTO approvals (`+approvalColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 'pending', '', '', $12, $13, $14)`,
				a.ID, a.Organization, db.Text(a.Server), db.Text(a.Grant), db.Text(a.Tool), a.ToolDigest, db.Text(string(a.Arguments)), a.Rule, db.Text(a.Reason),
				a.Requested.UnixMicro(), a.Expires.UnixMicro(), a.Call, a.Attempt, db.Text(a.Agent))
		}
		return err
	})
	if err != nil {
		return stored, fmt.Errorf("store a request for approval: %w", err)
	}
	s.wake(approvalKey{a.Organization, stored.ID})
	return stored, nil
}

// Await implements audit.Approvals. A read that fails is made again.
func (s *Ledger) Await(ctx context.Context, a audit.Approval) (audit.Answer, error) {
	key, wake := approvalKey{a.Organization, a.ID}, make(chan struct{}, 1)
	s.answered.Store(key, wake)
	defer s.answered.CompareAndDelete(key, wake)
	for {
		answer, err := s.takeAnswer(ctx, a)
		if errors.Is(err, db.ErrNotFound) {
			return answer, audit.ErrNotPending
		} else if err == nil && answer.Status != audit.Pending {
			return answer, nil
		}
		select {
		case <-ctx.Done():
			return audit.Answer{}, ctx.Err()
		case <-wake:
		case <-time.After(approvalPollPeriod):
		}
	}
}

// takeAnswer gives up on a connection that has gone silent, so that the next read can take another.
func (s *Ledger) takeAnswer(ctx context.Context, a audit.Approval) (answer audit.Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, sharedTimeout)
	defer cancel()
	var attempt string
	err = s.db.QueryRow(ctx, "SELECT status, answered_by, note, attempt FROM approvals WHERE organization = $1 AND id = $2",
		a.Organization, db.Text(a.ID)).Scan(&answer.Status, &answer.By, &answer.Note, &attempt)
	switch {
	case err != nil, answer.Status == audit.Withdrawn, answer.Status == audit.Expired:
	case attempt != a.Attempt:
		answer = audit.Answer{Status: audit.Superseded}
	case answer.Status != audit.Pending:
		// The write is synced, so that a power cut cannot hand one approval to a second call.
		var taken bool
		taken, err = db.Changed(s.db.ExecSynced(ctx, "UPDATE approvals SET taken = TRUE WHERE organization = $1 AND id = $2 AND attempt = $3 AND status = $4",
			a.Organization, db.Text(a.ID), attempt, string(answer.Status)))
		if !taken {
			answer = audit.Answer{Status: audit.Pending} // it has changed meanwhile, and the next read shows how
		}
	}
	return answer, err
}

// Leave implements audit.Approvals.
func (s *Ledger) Leave(ctx context.Context, a audit.Approval, status audit.Status) error {
	_, err := s.leave(ctx, a, status)
	return err
}

func (s *Ledger) leave(ctx context.Context, a audit.Approval, status audit.Status) (left bool, err error) {
	set := "attempt = ''"
	if status == audit.Withdrawn || status == audit.Expired {
		set += ", arguments = '', status = '" + string(status) + "'"
	} else if status != audit.Pending {
		return false, fmt.Errorf("a call cannot leave its approval %q", status)
	}
	return db.Changed(s.db.Exec(ctx, "UPDATE approvals SET "+set+" WHERE organization = $1 AND id = $2 AND attempt = $3 AND "+untaken,
		a.Organization, db.Text(a.ID), db.Text(a.Attempt)))
}

// Answer implements audit.Approvals.
func (s *Ledger) Answer(ctx context.Context, organization, id string, answer audit.Answer) error {
	if answer.Status != audit.Approved && answer.Status != audit.Refused {
		return fmt.Errorf("%q is not an answer", answer.Status)
	}
	now := s.Now()
	answered, err := db.Changed(s.db.ExecSynced(ctx, `UPDATE approvals SET status = $1, answered_by = $2, note = $3, arguments = '',
		expires = CASE WHEN expires < $4 THEN $4 ELSE expires END WHERE organization = $5 AND id = $6 AND status = 'pending' AND expires > $7`,
		string(answer.Status), db.Text(answer.By), db.Text(answer.Note), now.Add(retryTime).UnixMicro(), organization, db.Text(id), now.UnixMicro()))
	if err != nil {
		return fmt.Errorf("answer approval %s: %w", id, err)
	} else if !answered {
		return audit.ErrNotPending
	}
	s.wake(approvalKey{organization, id})
	return nil
}

func (s *Ledger) wake(key approvalKey) {
	if wake, ok := s.answered.LoadAndDelete(key); ok {
		wake.(chan struct{}) <- struct{}{}
	}
}

// ErrGatewayGone means that the gateway of a waiting call did not take the answer. The call is withdrawn, and is in the audit log.
var ErrGatewayGone = errors.New("its gateway has stopped, so the call did not run and will not")

// Deliver is Answer for a person, who has to be told what came of it. It returns the approval once the waiting
// call has taken the answer, or with an empty Attempt if the answer is kept for the agent's retry.
func (s *Ledger) Deliver(ctx context.Context, organization, id string, answer audit.Answer) (a audit.Approval, err error) {
	if err := s.Answer(ctx, organization, id, answer); err != nil {
		return a, err
	}
	ctx = context.WithoutCancel(ctx) // an answer must not be left half delivered
	for deadline := time.Now().Add(deliveryTime); ; time.Sleep(approvalPollPeriod / 10) {
		open, err := db.Column[bool](s.db.QueryRow(ctx, "SELECT attempt <> '' AND "+untaken+" FROM approvals WHERE organization = $1 AND id = $2", organization, db.Text(id)))
		if err == nil {
			a, err = s.Approval(ctx, organization, id)
		}
		switch {
		case err != nil:
			return a, err
		case a.Status != answer.Status:
			return a, audit.ErrNotPending
		case !open:
			return a, nil
		case time.Now().After(deadline):
			if gone, err := s.abandon(ctx, a, audit.Withdrawn); gone || err != nil {
				return a, cmp.Or(err, ErrGatewayGone)
			}
		}
	}
}

// abandon closes an approval in the place of a gateway that has gone, and records its call.
func (s *Ledger) abandon(ctx context.Context, a audit.Approval, status audit.Status) (bool, error) {
	left, err := s.leave(ctx, a, status)
	if left {
		err = s.Admit(ctx, []*audit.Entry{a.Abandoned()})
	}
	return left, err
}

// expireApprovals closes those whose time is up. A running gateway has long since closed its own.
func (s *Ledger) expireApprovals(ctx context.Context) error {
	now := s.Now()
	orphans, err := db.Collect(ctx, s.db, s.scanApproval, "SELECT "+approvalColumns+" FROM approvals WHERE attempt <> '' AND expires <= $1 AND "+untaken,
		now.Add(-time.Minute).UnixMicro())
	for _, a := range orphans {
		_, failure := s.abandon(ctx, a, audit.Expired)
		err = errors.Join(err, failure)
	}
	_, failure := s.db.Exec(ctx, "UPDATE approvals SET status = 'expired', arguments = '' WHERE status = 'pending' AND attempt = '' AND expires <= $1", now.UnixMicro())
	return errors.Join(err, failure)
}

// Pending returns an organization's approvals that can still be answered, oldest first.
func (s *Ledger) Pending(ctx context.Context, organization string) ([]audit.Approval, error) {
	pending, err := db.Collect(ctx, s.db, s.scanApproval, "SELECT "+approvalColumns+` FROM approvals
		WHERE organization = $1 AND status = 'pending' AND expires > $2 ORDER BY requested, id`, organization, s.Now().UnixMicro())
	if err != nil {
		return nil, fmt.Errorf("list approvals: %w", err)
	}
	return pending, nil
}

// PendingInOrganizations counts the approvals that can still be answered in the console.
func (s *Ledger) PendingInOrganizations(ctx context.Context) (int, error) {
	n, err := db.Column[int](s.db.QueryRow(ctx, "SELECT count(*) FROM approvals WHERE organization <> '' AND status = 'pending' AND expires > $1", s.Now().UnixMicro()))
	if err != nil {
		return 0, fmt.Errorf("count approvals: %w", err)
	}
	return n, nil
}

// Approval returns one approval, in any state, or db.ErrNotFound.
func (s *Ledger) Approval(ctx context.Context, organization, id string) (audit.Approval, error) {
	return s.scanApproval(s.db.QueryRow(ctx, "SELECT "+approvalColumns+" FROM approvals WHERE organization = $1 AND id = $2", organization, db.Text(id)))
}

func (s *Ledger) scanApproval(row db.Scanner) (a audit.Approval, err error) {
	var requested, expires int64
	var arguments string
	err = row.Scan(&a.ID, &a.Organization, &a.Server, &a.Grant, &a.Tool, &a.ToolDigest, &arguments, &a.Rule, &a.Reason,
		&requested, &expires, &a.Status, &a.By, &a.Note, &a.Call, &a.Attempt, &a.Agent)
	a.Requested, a.Expires = fromMicros(requested), fromMicros(expires)
	if a.Status == audit.Pending && !s.Now().Before(a.Expires) {
		a.Status = audit.Expired
	} else if arguments != "" {
		a.Arguments = json.RawMessage(arguments)
	}
	return a, err
}
