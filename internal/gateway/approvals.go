package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Approvals holds the calls that wait for a person. It is safe for concurrent use.
type Approvals interface {
	// Request stores a pending approval.
	Request(ctx context.Context, approval Approval) error
	// Await returns the approval's answer once it has one, or fails when ctx ends. It outlasts an outage.
	Await(ctx context.Context, organization, id string) (Answer, error)
	// Answer settles an approval. Only the first answer counts: after it, or once the
	// approval has expired, the error is ErrNotPending.
	Answer(ctx context.Context, organization, id string, answer Answer) error
}

// ErrNotPending means that there is no such approval, or that it is too late to answer it.
var ErrNotPending = errors.New("no such call is waiting for approval")

// An Approval asks a person about one exact call.
type Approval struct {
	ID           string `json:"id"`
	Organization string `json:"organization,omitempty"`
	Server       string `json:"server"`
	Grant        string `json:"grant"`
	Tool         string `json:"tool"`
	ToolDigest   string `json:"tool_digest,omitempty"`
	// Arguments are whole, and are kept only while the approval is pending.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Rule      string          `json:"rule"`
	Reason    string          `json:"reason"`
	Requested time.Time       `json:"requested"`
	Expires   time.Time       `json:"expires"`
	Answer
}

// An Answer is the state of an approval, and who brought that about.
type Answer struct {
	Status Status `json:"status"`
	By     string `json:"by,omitempty"`
	Note   string `json:"note,omitempty"` // passed on to the agent with a refusal
}

// A Status is how far an approval has come.
type Status string

// The statuses. All but Pending are final.
const (
	Pending   Status = "pending"
	Approved  Status = "approved"
	Refused   Status = "denied"
	Expired   Status = "expired"
	Withdrawn Status = "withdrawn" // the client stopped waiting
)
