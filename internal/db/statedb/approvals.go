package statedb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/gateway"
)

// approvalPollPeriod is how soon an answer from another process is noticed.
const approvalPollPeriod = 200 * time.Millisecond

const approvalColumns = `id, organization, server, grant_name, tool, tool_digest, arguments, rule, reason,
	requested, expires, status, answered_by, note`

type approvalKey struct{ organization, id string }

// Request implements gateway.Approvals.
func (s *Store) Request(ctx context.Context, a gateway.Approval) error {
	_, err := s.db.Exec(ctx, `INSERT INTO approvals (`+approvalColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, '', '')`,
		a.ID, a.Organization, db.Text(a.Server), db.Text(a.Grant), db.Text(a.Tool), a.ToolDigest, db.Text(string(a.Arguments)), a.Rule, db.Text(a.Reason),
		a.Requested.UnixMicro(), a.Expires.UnixMicro(), string(gateway.Pending))
	if err != nil {
		return fmt.Errorf("store a request for approval: %w", err)
	}
	return nil
}

// Await implements gateway.Approvals. A read that fails is made again.
func (s *Store) Await(ctx context.Context, organization, id string) (gateway.Answer, error) {
	key, wake := approvalKey{organization, id}, make(chan struct{}, 1)
	s.answered.Store(key, wake)
	defer s.answered.CompareAndDelete(key, wake)
	for {
		a, err := s.readAnswer(ctx, key)
		if errors.Is(err, db.ErrNotFound) {
			return a, gateway.ErrNotPending
		} else if err == nil && a.Status != gateway.Pending {
			return a, nil
		}
		select {
		case <-ctx.Done():
			return gateway.Answer{}, ctx.Err()
		case <-wake:
		case <-time.After(approvalPollPeriod):
		}
	}
}

// readAnswer gives up on a connection that has gone silent, so that the next read can take another.
func (s *Store) readAnswer(ctx context.Context, key approvalKey) (a gateway.Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, sharedTimeout)
	defer cancel()
	err = s.db.QueryRow(ctx, "SELECT status, answered_by, note FROM approvals WHERE organization = $1 AND id = $2",
		key.organization, db.Text(key.id)).Scan(&a.Status, &a.By, &a.Note)
	return a, err
}

// Answer implements gateway.Approvals. Past its time, an approval can only be marked as expired.
func (s *Store) Answer(ctx context.Context, organization, id string, answer gateway.Answer) error {
	deadline := s.Now().UnixMicro()
	switch answer.Status {
	case gateway.Expired:
		deadline = 0
	case gateway.Approved, gateway.Refused, gateway.Withdrawn:
	default:
		return fmt.Errorf("%q is not an answer", answer.Status)
	}
	result, err := s.db.ExecSynced(ctx, `UPDATE approvals SET status = $1, answered_by = $2, note = $3, arguments = ''
		WHERE organization = $4 AND id = $5 AND status = 'pending' AND expires > $6`,
		string(answer.Status), db.Text(answer.By), db.Text(answer.Note), organization, db.Text(id), deadline)
	if err != nil {
		return fmt.Errorf("answer approval %s: %w", id, err)
	}
	if n, err := result.RowsAffected(); err != nil || n == 0 {
		return errors.Join(gateway.ErrNotPending, err)
	}
	if wake, ok := s.answered.LoadAndDelete(approvalKey{organization, id}); ok {
		wake.(chan struct{}) <- struct{}{}
	}
	return nil
}

// Pending returns an organization's approvals that can still be answered, oldest first.
func (s *Store) Pending(ctx context.Context, organization string) ([]gateway.Approval, error) {
	pending, err := db.Collect(ctx, s.db, s.scanApproval, "SELECT "+approvalColumns+` FROM approvals
		WHERE organization = $1 AND status = 'pending' AND expires > $2 ORDER BY requested, id`, organization, s.Now().UnixMicro())
	if err != nil {
		return nil, fmt.Errorf("list approvals: %w", err)
	}
	return pending, nil
}

// PendingInOrganizations counts the approvals that can still be answered in the console.
func (s *Store) PendingInOrganizations(ctx context.Context) (int, error) {
	n, err := db.Column[int](s.db.QueryRow(ctx, "SELECT count(*) FROM approvals WHERE organization <> '' AND status = 'pending' AND expires > $1", s.Now().UnixMicro()))
	if err != nil {
		return 0, fmt.Errorf("count approvals: %w", err)
	}
	return n, nil
}

// Approval returns one approval, in any state, or db.ErrNotFound.
func (s *Store) Approval(ctx context.Context, organization, id string) (gateway.Approval, error) {
	return s.scanApproval(s.db.QueryRow(ctx, "SELECT "+approvalColumns+" FROM approvals WHERE organization = $1 AND id = $2", organization, db.Text(id)))
}

func (s *Store) scanApproval(row db.Scanner) (a gateway.Approval, err error) {
	var requested, expires int64
	var arguments string
	err = row.Scan(&a.ID, &a.Organization, &a.Server, &a.Grant, &a.Tool, &a.ToolDigest, &arguments, &a.Rule, &a.Reason,
		&requested, &expires, &a.Status, &a.By, &a.Note)
	a.Requested, a.Expires = fromMicros(requested), fromMicros(expires)
	if a.Status == gateway.Pending && !s.Now().Before(a.Expires) { // its gateway was killed
		a.Status = gateway.Expired
	} else if arguments != "" {
		a.Arguments = json.RawMessage(arguments)
	}
	return a, err
}
