package console

import (
	"encoding/json"
	"net/url"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/client/snippet"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/policy"
)

// SignInOptions are the ways to sign in that an installation offers.
type SignInOptions struct {
	Ready, OpenSignUp, OpenID bool
	Next, Token               string
}

// An Invitation is the way to join one organization.
type Invitation struct {
	SignInOptions
	Organization, Email string
	Role                team.Role
	HasAccount          bool
}

// A Profile is a user's own account.
type Profile struct {
	User          team.User         `json:"user"`
	Organizations []team.Membership `json:"organizations"`
	Tokens        []team.Token      `json:"tokens"`

	MayCreateOrganization, OpenID bool `json:"-"`
}

// A NewSecret is a secret, the one time that it can be seen.
type NewSecret struct {
	ID    string `json:"id"`
	Token string `json:"token"`
	URL   string `json:"url,omitempty"` // a link that holds the token

	Title, Advice string `json:"-"`
}

// A MemberList is an organization's members and, for admins, its invitations.
type MemberList struct {
	Members     []team.Member `json:"members"`
	Invitations []team.Token  `json:"invitations"`
}

// A Fleet is an organization's servers.
type Fleet struct {
	Servers []team.Server `json:"servers"`
}

// A Choice is where a catalogued server can be limited: builders that exist, and organizations to register it in.
type Choice struct {
	Slug          string            `json:"catalog"`
	Title         string            `json:"title"`
	Name          string            `json:"name"`
	URL           string            `json:"url,omitempty"`
	Tool          string            `json:"tool,omitempty"`
	Profile       string            `json:"profile,omitempty"`
	Builders      []Destination     `json:"builders"`
	Organizations []team.Membership `json:"organizations"`
}

// A Destination is a page of the console.
type Destination struct {
	Label string `json:"label"`
	Path  string `json:"path"`
}

// An Overview is a server with its tools.
type Overview struct {
	team.Server
	Tools         []catalog.Entry     `json:"tools"`
	Changes       []team.ToolChange   `json:"changes"`
	WithheldTexts []team.WithheldText `json:"withheld_texts"`

	HasPolicy, HasGrant bool `json:"-"`
}

// A Connection is how a server is reached, without the secrets.
type Connection struct {
	team.Server
	Headers     []string        `json:"header_names"`
	RedirectURL string          `json:"redirect_url"`
	Accounts    AccountSettings `json:"accounts"`
}

// A Departure is the link to a server's own sign-in.
type Departure struct {
	URL    string `json:"url"`
	Origin string `json:"-"`
}

// A PolicyList is a server's policies.
type PolicyList struct {
	Policies []team.Version `json:"policies"`
	Reach    Reach          `json:"-"`
}

// A Revision is a version with how it differs from an earlier one.
type Revision struct {
	team.Version
	Diff string `json:"diff"`
}

// A PolicyHistory is the latest version of a policy, and a page of its history.
type PolicyHistory struct {
	team.Version
	Versions []Revision `json:"versions"`
	Older    int        `json:"older,omitzero"` // the value of "from" for the next page
	Reach    Reach      `json:"-"`
}

// A Draft is a policy that is being edited, and what saving it would do.
type Draft struct {
	Name     string                `json:"name"`
	Base     int                   `json:"base"`
	Text     string                `json:"text"`
	Diff     string                `json:"diff"`
	Newer    *Revision             `json:"newer,omitzero"` // saved by someone else since Base
	Warnings []policycheck.Warning `json:"warnings"`
	Trial    *Trial                `json:"trial,omitzero"`
	Replay   policyedit.Replay     `json:"replay"`

	Document                     *policy.Document `json:"-"` // nil if the text is not a policy
	Tools                        []catalog.Entry  `json:"-"`
	Reach                        Reach            `json:"-"`
	Request                      string           `json:"-"` // the query that opened it, less the policy's name
	Note, Tool, Arguments, Focus string           `json:"-"`
	Kept                         string           `json:"-"` // the name under which the browser keeps it; empty until its form has been sent
	Requested                    bool             `json:"-"` // a page of the catalog asked for a change
	JSONView                     bool             `json:"-"`
	Unapplied                    bool             `json:"-"` // the controls were refused, and Text is without them
}

// A Trial is a draft's decision on one call.
type Trial struct {
	Outcome string `json:"outcome"`
	Rule    string `json:"rule"`
	Message string `json:"message,omitempty"`
}

// A GrantList is a server's grants, with what a new one can be given.
type GrantList struct {
	Grants   []team.Grant   `json:"grants"`
	Policies []team.Version `json:"-"`
	Members  []team.Member  `json:"-"`
	Reach    Reach          `json:"-"`
}

// A Credential is a grant with its token, the one time that that can be seen.
type Credential struct {
	team.Grant
	Token   string           `json:"token"`
	URL     string           `json:"url,omitempty"` // empty for a server on laptops
	Clients []snippet.Config `json:"-"`
}

// A Queue is a page of the calls that wait for approval, oldest first.
type Queue struct {
	Approvals     []Waiting `json:"approvals"`
	Total         int       `json:"total"`
	Webhook       bool      `json:"webhook"`
	OthersApprove bool      `json:"others_approve"`
	Offset        int       `json:"-"`
	Next          int       `json:"next,omitzero"` // the offset of the next page
}

// Waiting is a call with what is known of its tool.
type Waiting struct {
	audit.Approval
	Caller      string           `json:"caller,omitempty"` // the address of the person whose call it is, if it is anyone's
	MayApprove  bool             `json:"may_approve"`
	Risk        catalog.Risk     `json:"risk"`
	Category    catalog.Category `json:"category"`
	Description string           `json:"description,omitempty"`
}

// Counts are calls by what was decided.
type Counts struct {
	Allowed  int `json:"allowed"`
	Denied   int `json:"denied"`
	Observed int `json:"observed"` // denied, but let through
}

// Add counts n calls.
func (c *Counts) Add(decision audit.Verdict, observed bool, n int) {
	switch {
	case decision == audit.Allowed:
		c.Allowed += n
	case observed:
		c.Observed += n
	default:
		c.Denied += n
	}
}

// Sum returns all the calls.
func (c Counts) Sum() int { return c.Allowed + c.Denied + c.Observed }

// A Step is the calls from one time until the next step's.
type Step struct {
	Start time.Time `json:"start"`
	Counts
}

// A ToolUse is the calls of one tool.
type ToolUse struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	Counts
}

// A Quota is one count of a limit. Server and Grant are empty where the count is shared more widely.
type Quota struct {
	Server  string      `json:"server"`
	Grant   string      `json:"grant"`
	Counter string      `json:"counter"`
	Window  string      `json:"window"`
	Used    json.Number `json:"used"`
	Max     json.Number `json:"max"`
	Share   float64     `json:"-"`
}

// Traffic is an organization's calls over a period.
type Traffic struct {
	Period  string        `json:"period"`
	Total   Counts        `json:"total"`
	Steps   []Step        `json:"steps"`
	Tools   []ToolUse     `json:"tools"`
	Quotas  []Quota       `json:"quotas"`
	Changed []team.Server `json:"changed"`
}

// Calls are a page of the log.
type Calls struct {
	Records []audit.Record `json:"records"`
	Before  int64          `json:"before,omitzero"` // for the next page

	Query                          url.Values `json:"-"`
	Servers, Groups, Grants, Tools []string   `json:"-"` // to filter by, in any order and with repeats
}

// An EventList is a page of administrative changes.
type EventList struct {
	Events []team.Event `json:"events"`
	Before int64        `json:"before,omitzero"` // for the next page
}

// MessagesPerPage is the length of a full page of messages.
const MessagesPerPage = 200

// A Message is what a visitor sent through the contact form.
type Message struct {
	ID                                     int64
	Received                               time.Time
	Topic, Name, Email, Organization, Body string
}

// An Override is the operator's choice of a category for a tool.
type Override struct {
	Server, Tool string
	catalog.Override
	Lapsed bool // the definition has changed since
}

// A Crawl is a run of the crawler, with what went wrong in it.
type Crawl struct {
	Started                    time.Time
	Sources, State, Summary    string
	Tasks, TasksDone, Problems int
	Details                    []string // of the first problems
}
