// Package audit is what a gateway records and counts: decisions, charges and approvals.
// Gateways write them through the interfaces here, which the stores implement.
package audit

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// A Ledger keeps the audit log and the counts of limits. It is safe for concurrent use.
type Ledger interface {
	// Admit stores the entries, in order, and sets their IDs. It reserves each one's charges all
	// together or, calling Refuse, not at all. Calls are forwarded only after it has succeeded.
	Admit(ctx context.Context, entries []*Entry) error
	// Check calls Refuse if the entry's charges would not fit now. It stores nothing.
	Check(ctx context.Context, entry *Entry) error
	// Settle takes the Outcome and Latency of an admitted entry, to store soon, and does not wait.
	// After NotSent, the charges are given back before any later Admit.
	Settle(entry *Entry)
}

// A Verdict is what was decided.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allow"
	Denied  Verdict = "deny"
)

// An Outcome is what became of a request that was let through. It is empty for one that was not.
type Outcome string

// The outcomes.
const (
	Unknown       Outcome = "unknown" // it is in flight, or its gateway was killed
	Succeeded     Outcome = "ok"
	ToolError     Outcome = "tool_error"     // a result with isError
	ProtocolError Outcome = "error"          // a JSON-RPC error
	InputRequired Outcome = "input_required" // the server wants the call repeated with more input
	TaskStarted   Outcome = "task"
	Cancelled     Outcome = "cancelled"
	TimedOut      Outcome = "timeout"
	Lost          Outcome = "lost"     // no usable response came; the call may have run
	NotSent       Outcome = "not_sent" // the call certainly did not run
)

// A Record is one decision in the audit log.
type Record struct {
	ID           int64     `json:"id"`
	Time         time.Time `json:"time"` // set by the ledger, if zero
	Organization string    `json:"organization,omitempty"`
	Server       string    `json:"server"`
	Grant        string    `json:"grant"`
	Session      string    `json:"session,omitempty"` // a label; it cannot be used to join the session
	Method       string    `json:"method"`
	Tool         string    `json:"tool"`
	Target       string    `json:"target,omitempty"` // a resource's URI, a prompt's name or a task's id

	Decision Verdict `json:"decision"`
	Rule     string  `json:"rule"`
	Message  string  `json:"message,omitempty"`  // what a denial told the agent
	Observed bool    `json:"observed,omitempty"` // denied, but let through by observe mode
	Approver string  `json:"approver,omitempty"` // who answered the request for approval
	Policy   string  `json:"policy_digest"`

	ToolDigest string `json:"tool_digest,omitempty"`
	// Effects are the kinds that the call would have. They are read only under a policy with rules on effects.
	Effects []catalog.EffectKind `json:"effects,omitempty"`
	// Chain names the earlier results that the call follows from. It is kept only under a policy that follows data.
	Chain           string          `json:"chain,omitempty"`
	ArgumentNames   []string        `json:"argument_names,omitempty"`
	ArgumentsDigest string          `json:"arguments_digest,omitempty"`
	Arguments       json.RawMessage `json:"arguments,omitempty"` // only if the gateway records values

	Outcome Outcome `json:"outcome,omitempty"`
	Latency int64   `json:"latency_us,omitempty"` // from forwarding to the response, in microseconds
}

// EffectNames returns the kinds of the call's effects, with spaces between them.
func (r Record) EffectNames() string {
	names := make([]string, len(r.Effects))
	for i, kind := range r.Effects {
		names[i] = string(kind)
	}
	return strings.Join(names, " ")
}

// Passes reports whether the request was let through.
func (r *Record) Passes() bool { return r.Decision == Allowed || r.Observed }

// An Entry is a record on its way into a ledger, with what the call costs.
// It survives a round trip through JSON.
type Entry struct {
	Record
	Charges []policy.Charge `json:"charges,omitempty"`
	Observe bool            `json:"observe,omitempty"` // the caller is in observe mode
	Serials Serials         `json:"serials,omitzero"`
	// ChargedAt is when the ledger reserved the charges, for it to find them again.
	ChargedAt time.Time `json:"charged_at,omitzero"`
	Request   Request   `json:"-"`
}

// A Request is what a trace says about an entry's message, beyond the record. It is not stored.
type Request struct {
	ID, Revision     string
	Meta             []byte // its _meta
	Piped            bool   // it came over stdio
	Arrived, Decided time.Time
	ErrorCode        int // of the server's response
}

// Refuse turns the entry into a denial, because the charge does not fit until some time has passed.
func (e *Entry) Refuse(charge policy.Charge, retryAfter time.Duration) {
	e.Decide(charge.Denial(retryAfter))
}

// RefuseUncounted turns the entry into a denial, because its charges cannot be counted now.
func (e *Entry) RefuseUncounted() {
	e.Decide(Denial(RuleStore, "the call could not be counted against its limits. Try again later."))
}

// Decide gives the entry a decision, in place of any earlier one.
func (e *Entry) Decide(d policy.Decision) {
	e.Rule = d.Rule
	if d.Outcome == policy.Allow {
		e.Decision, e.Message, e.Observed, e.Charges = Allowed, "", false, d.Charges
	} else {
		e.Decision, e.Message, e.Observed, e.Charges = Denied, d.Message, e.Observe, nil
	}
}

// A Counter identifies one count. Charges with equal counters share it.
type Counter struct {
	Organization string
	Server       string // empty for the global scope
	Holder       string // the grant, and the session, where the scope has them
	Scope        policy.Scope
	Name         string
	Window       time.Duration
}

// Counter returns the count that one of the entry's charges goes to.
func (e *Entry) Counter(charge policy.Charge) Counter {
	c := Counter{Organization: e.Organization, Server: numbered(e.Server, e.Serials.Server), Scope: charge.Scope, Name: charge.Counter, Window: charge.Window}
	switch charge.Scope {
	case policy.ScopeGlobal:
		c.Server = ""
	case policy.ScopeServer:
	case policy.ScopeSession:
		c.Holder = numbered(e.Grant, e.Serials.Grant) + "/" + e.Session
	default:
		c.Holder = numbered(e.Grant, e.Serials.Grant)
	}
	return c
}

// Serials set a server and a grant apart from earlier ones of the same names, so that they inherit
// no counts, sessions or tasks. Where one is empty, the name stands alone.
type Serials struct {
	Server string `json:"server,omitempty"`
	Grant  string `json:"grant,omitempty"`
}

func numbered(name, serial string) string {
	if serial == "" {
		return name
	}
	return name + "#" + serial
}
