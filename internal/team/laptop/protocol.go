// Package laptop ties a gateway on someone's own machine to a console, from which it takes its policy
// and to which it sends its tools, its log and its requests for approval. This file is what the two exchange.
package laptop

import (
	"time"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

// The console's routes for gateways. Each takes a grant's token and a POST of JSON.
const (
	Prefix = "/api/gateway"

	PathTerms    = "/terms"    // TermsRequest gives Terms
	PathTools    = "/tools"    // takes the server's tools
	PathAccepted = "/accepted" // digests give the next of the accepted definitions that are not among them
	PathWithheld = "/withheld" // takes the records of withheld instructions, prompts and resources
	PathAdmit    = "/admit"    // entries give an Admission each
	PathCheck    = "/check"    // an entry gives the Admission that it would get
	PathSettle   = "/settle"   // takes Settlements
	PathBacklog  = "/backlog"  // takes the entries of calls that were decided without the console
	PathAsk      = "/ask"      // an approval gives the one that is stored
	PathAwait    = "/await"    // a Question gives its answer, which is still pending after AwaitPeriod
	PathWithdraw = "/withdraw" // takes a Question whose attempt waits no longer
)

const (
	// MaxBatch is the most entries, settlements or records in one request.
	MaxBatch = 200
	// AwaitPeriod is the longest that the console holds a request to PathAwait.
	AwaitPeriod = 10 * time.Second
)

// A TermsRequest names the policy that the gateway has, so that it is not sent again.
type TermsRequest struct {
	PolicyDigest string `json:"policy_digest"`
	Machine      string `json:"machine,omitempty"` // an id of the place where the gateway keeps its counts
}

// Terms are what a grant allows.
type Terms struct {
	Organization string           `json:"organization"`
	ServerID     string           `json:"server_id"`
	Server       string           `json:"server"`
	Grant        string           `json:"grant"`
	GrantID      string           `json:"grant_id"` // it outlasts a rotation of the token
	Serials      audit.Serials    `json:"serials,omitzero"`
	Sole         bool             `json:"sole"` // no other machine has used the grant, so this one's counts of it are whole
	Observe      bool             `json:"observe"`
	RecordValues bool             `json:"record_values"`
	Expires      time.Time        `json:"expires,omitzero"`
	PolicyDigest string           `json:"policy_digest"` // empty if there is no policy
	Policy       *policy.Document `json:"policy,omitempty"`
}

// An Admission is the console's verdict on an entry.
type Admission struct {
	Decision audit.Verdict `json:"decision"`
	Rule     string        `json:"rule"`
	Message  string        `json:"message,omitempty"`
	Observed bool          `json:"observed,omitempty"`
	// Receipt is sealed by the console, so that a gateway can settle only its own calls, at their true cost.
	Receipt string `json:"receipt,omitempty"`
}

// A Settlement says what became of an admitted call.
type Settlement struct {
	Receipt string        `json:"receipt"`
	Outcome audit.Outcome `json:"outcome"`
	Latency int64         `json:"latency_us"`
}

// A Question names an approval.
type Question struct {
	ID      string       `json:"id"`
	Attempt string       `json:"attempt,omitempty"`
	Status  audit.Status `json:"status,omitempty"`
}
