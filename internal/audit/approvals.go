package audit

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Approvals holds the calls that wait for a person. It is safe for concurrent use.
//
// A client may give up on a call and repeat it, so an approval belongs to a call's content, and one attempt
// at a time waits for it. Its answer goes to one attempt only: the latest.
type Approvals interface {
	// Request stores a pending approval, and returns it. If one for the same Call is still open, pending or with an
	// answer that nobody has taken, it returns that instead, now with the given Attempt.
	Request(ctx context.Context, approval Approval) (Approval, error)
	// Await takes the approval's answer once it has one, or fails when ctx ends. It outlasts an outage.
	// The status is Superseded if a later attempt waits in this one's place.
	Await(ctx context.Context, approval Approval) (Answer, error)
	// Leave says that the approval's attempt waits no longer, unless a later one does. With Pending
	// the approval stays open for a retry; Withdrawn and Expired close it.
	Leave(ctx context.Context, approval Approval, status Status) error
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
	Agent        string `json:"-"` // whose call it is; a console takes that from the grant, never from a laptop
	Tool         string `json:"tool"`
	ToolDigest   string `json:"tool_digest,omitempty"`
	// Call is equal for identical calls by one caller. Attempt names the one that is waiting, if any.
	Call    string `json:"call,omitempty"`
	Attempt string `json:"attempt,omitempty"`
	// Arguments are whole, and are kept only while the approval is pending.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Rule      string          `json:"rule"`
	Reason    string          `json:"reason"`
	Requested time.Time       `json:"requested"`
	Expires   time.Time       `json:"expires"`
	Answer
}

// Abandoned returns the record of a call whose gateway went away while it waited, and so could not record it.
func (a Approval) Abandoned() *Entry {
	e := &Entry{Record: Record{
		Organization: a.Organization, Server: a.Server, Grant: a.Grant, Method: "tools/call", Tool: a.Tool, ToolDigest: a.ToolDigest, Approver: a.By,
	}}
	e.Decide(Denial(RuleApproval, "this call needed approval, and its gateway stopped before it had an answer. It did not run."))
	return e
}

// An Answer is the state of an approval, and who brought that about.
type Answer struct {
	Status Status `json:"status"`
	By     string `json:"by,omitempty"`
	Note   string `json:"note,omitempty"` // passed on to the agent with a refusal
}

// A Status is how far an approval has come.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	Approved   Status = "approved"
	Refused    Status = "denied"
	Expired    Status = "expired"
	Withdrawn  Status = "withdrawn"  // the client cancelled the call, or its gateway has gone
	Superseded Status = "superseded" // only as the result of Await
)
