package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/policy"
)

// A Caller is who sends a message, and what they may do at this moment.
type Caller struct {
	Organization string // empty for a standalone gateway
	Grant        string // unique in the organization
	Agent        string // names the memory that it shares with others in the organization
	Policy       *policy.Policy
	Observe      bool // record what the policy would deny, and let it through
	Serials      audit.Serials
	Routes       *Routes // for a router, in place of Policy
}

// An owner is the part of a Caller that sessions, tickets and tasks are bound to.
type owner struct{ organization, grant, serial string }

func (c Caller) owner() owner { return owner{c.Organization, c.Grant, c.Serials.Grant} }

// view is equal for callers whose lists are filtered alike.
func (c Caller) view() string {
	if c.Routes != nil {
		return c.Routes.view
	} else if c.Observe {
		return "unfiltered"
	}
	return c.Policy.Digest()
}

// ErrUnauthenticated is what Config.Authenticate returns for a token that is no good.
// Any other error means that it could not tell.
var ErrUnauthenticated = errors.New("the token is missing, wrong, expired or revoked")

// A Target is a server that a gateway stands in front of. Only the first two fields are required.
type Target struct {
	Server   string // names it in counters and the log
	Upstream transport.Dialer
	// Instance sets it apart from others of the same name, so that an approval for one never serves another.
	Instance string
	// RecordValues puts the values of arguments in the audit log.
	RecordValues bool
	// SignInHint says what to do when it wants other credentials.
	SignInHint string
	// Resolve follows the links in a path, for a server on this machine. Home and Bases are as in a policy.Call.
	Resolve func(path string) (string, error)
	Home    string
	Bases   []string
	// OwnFiles, if set, keeps every request away from Toolward's own files, whatever the policy says.
	OwnFiles FileGuard
	// Reviewer, if set, withholds definitions that have changed for the worse.
	Reviewer *review.Reviewer
	// ToolsListed is told its whole list when that is first seen and whenever it differs.
	// Calls to it come one at a time, and delay no message.
	ToolsListed func([]catalog.Tool)
}

// Config says how a Gateway works. Only the first three fields are required.
type Config struct {
	Target
	Ledger audit.Ledger
	// Authenticate identifies the holder of a bearer token, which is empty over stdio. It is asked
	// for every message, again after a call has waited, and now and then for each open session,
	// so it should answer from memory.
	Authenticate func(ctx context.Context, token string) (Caller, error)
	// Lineage, if set, names what a token shares with those that will replace it. An approval then also holds for a retry with one of those.
	Lineage func(token string) string

	Memory    *flow.Keeper    // without it, a policy that follows data denies every call
	Approvals audit.Approvals // without it, a call that needs approval is denied
	// ApprovalPlace says where a person answers a request for approval, as in "in the console".
	ApprovalPlace string
	// Elicit lets a person give approval in their own client. ElicitEffects does so only where a rule on effects asks.
	Elicit, ElicitEffects bool
	// Remember, if set, adds exceptions to the policy. It lets a person approve calls like one for always.
	Remember func([]policy.EffectRule) error
	// Notify, if set, is told of each new request for approval that the client does not show.
	Notify func(audit.Approval)
	// SoleGrant says that all callers are one, so that every task on the server is theirs.
	SoleGrant bool
	// Unrecorded is called for each HTTP request that is refused because its token could not be checked. No Ledger sees those.
	Unrecorded func()

	// Hosts are the names that an HTTP request may give as its Host, besides loopback ones; "*" is any.
	Hosts []string
	// Origins are those whose web pages may call, besides loopback pages calling a loopback Host.
	Origins []string

	Limits
	Log *slog.Logger
}

// Limits bound what a client can ask of a gateway. A zero field takes its value from DefaultLimits.
type Limits struct {
	MaxSize        int           // of a client's message, in bytes
	MaxInFlight    int           // requests in one session
	MaxSessions    int           // HTTP sessions of one grant
	Timeout        time.Duration // for the upstream's response
	IdleTimeout    time.Duration // after which an unused HTTP session ends
	ApprovalExpiry time.Duration // for a person's answer
	// ApprovalWait is how long one call waits for that answer. Clients give up after a minute, and many do not
	// say so; a call that waited longer could run with nobody to see its result, beside the agent's retry.
	ApprovalWait time.Duration
	// ListWait is how long a router waits for one server before it gives a list without it.
	ListWait time.Duration
}

// DefaultLimits returns the limits that apply unless others are set.
func DefaultLimits() Limits {
	return Limits{
		MaxSize:        jsonrpc.DefaultMaxSize,
		MaxInFlight:    1024,
		MaxSessions:    256,
		Timeout:        10 * time.Minute,
		IdleTimeout:    15 * time.Minute,
		ApprovalExpiry: 5 * time.Minute,
		ApprovalWait:   45 * time.Second,
		ListWait:       5 * time.Second,
	}
}

func (l Limits) or(d Limits) Limits {
	return Limits{
		MaxSize:        cmp.Or(l.MaxSize, d.MaxSize),
		MaxInFlight:    cmp.Or(l.MaxInFlight, d.MaxInFlight),
		MaxSessions:    cmp.Or(l.MaxSessions, d.MaxSessions),
		Timeout:        cmp.Or(l.Timeout, d.Timeout),
		IdleTimeout:    cmp.Or(l.IdleTimeout, d.IdleTimeout),
		ApprovalExpiry: cmp.Or(l.ApprovalExpiry, d.ApprovalExpiry),
		ApprovalWait:   cmp.Or(l.ApprovalWait, d.ApprovalWait),
		ListWait:       cmp.Or(l.ListWait, d.ListWait),
	}
}
