package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
	screens "github.com/toolward/toolward/templates/console"
)

// replayed is how many of a server's latest calls a draft is tried on.
const replayed = 500

// An edit is a draft of a policy. The text is all of its state: the builder's controls are changes to it.
type edit struct {
	Name    string `json:"name"`
	Text    string `json:"text"`
	Base    int    `json:"base"` // the version that it started from; 0 for a new policy
	Note    string `json:"note"`
	Profile string `json:"profile"` // replaces the text with a recommended policy

	Tool      string         `json:"tool"` // with Arguments, a call to try
	Arguments jsontext.Value `json:"arguments"`

	Form url.Values `json:"-"`
}

func openBuilder(r *request) (screens.Draft, error) {
	if r.failed != nil {
		return r.reopen()
	}
	in := edit{Name: r.QueryParam("policy"), Form: url.Values{"view": {r.QueryParam("view")}}}
	policies, err := r.teams.Policies(r.ctx, r.server.ID)
	if err != nil {
		return screens.Draft{}, err
	}
	grants, err := r.reach(r.teams)
	if err != nil {
		return screens.Draft{}, err
	}
	profile, err := recommend.ParseProfile(r.QueryParam("profile"))
	if err != nil {
		return screens.Draft{}, team.InvalidBecause("profile", err)
	}
	if in.Name == "" && (!r.QueryParams().Has("new") || len(policies) == 0) {
		in.Name = likeliestPolicy(policies, grants)
	}
	if i := slices.IndexFunc(policies, func(v team.Version) bool { return v.Policy == in.Name }); i >= 0 {
		in.Text, in.Base = policies[i].Text, policies[i].Number
	} else {
		in.Profile = string(profile)
	}
	if tool := r.QueryParam("limit"); tool != "" {
		in.Form.Set("do", "limit "+screens.Key(tool))
		in.Form.Set("advice", string(profile))
	}
	d, err := draft(r, in)
	d.Requested = r.QueryParam("limit")+r.QueryParam("profile") != ""
	d.Request = limitQuery(r.QueryParam("limit"), r.QueryParam("profile"))
	return d, err
}

// limitQuery has the builder open with what a page of the catalog recommended: for a tool, or with none for the server.
func limitQuery(tool, profile string) string {
	query := url.Values{"limit": {tool}}
	if profile != "" {
		query.Set("profile", profile)
	}
	return query.Encode()
}

// likeliestPolicy names the policy to open when none is asked for: that of the most grants and groups, else "default", else the first.
func likeliestPolicy(policies []team.Version, grants screens.Reach) string {
	name, most := "default", -1
	for _, v := range policies {
		if n := len(grants.Enforcing(v.Policy)); n > most || n == most && v.Policy == "default" {
			name, most = v.Policy, n
		}
	}
	return name
}

// toolsInTurn returns the server's definitions, once it is the request's turn to load so much.
func (r *request) toolsInTurn() (team.Tools, error) {
	size, err := r.teams.ToolsSize(r.ctx, r.server.ID)
	if err == nil {
		err = budget.Reserve(r.ctx, size)
	}
	if err != nil {
		return team.Tools{}, err
	}
	return r.teams.Tools(r.ctx, r.server.ID)
}

// reopen shows a draft that was refused, with as much of the change as could be made.
func (r *request) reopen() (screens.Draft, error) {
	var in edit
	if err := r.decode(&in); err != nil {
		return screens.Draft{}, err
	}
	_ = budget.Send(r.ctx, 0) // what the refused action loaded is no longer held
	d, err := draft(r, in)
	if _, invalid := errors.AsType[*team.InputError](err); invalid {
		return d, nil
	}
	return d, err
}

// draft applies an edit and says what it would do, without saving it.
func draft(r *request, in edit) (screens.Draft, error) {
	tools, err := r.toolsInTurn()
	if err != nil {
		return screens.Draft{}, err
	}
	d := screens.Draft{Name: in.Name, Base: in.Base, Note: in.Note, Tool: in.Tool, Arguments: cmp.Or(string(in.Arguments), in.Form.Get("arguments"))}
	d.Focus, d.JSONView = viewAfter(in.Form)
	d.Kept = in.Form.Get("draft")
	if d.Reach, err = r.reach(r.teams); err != nil {
		return d, err
	}
	var editErr error
	d.Text, editErr = r.apply(in, tools.Live)
	p, err := loadPolicy(d.Text)
	if err != nil {
		d.JSONView = true
		return d, err
	}
	d.Document, d.Tools, d.Warnings = p.Document(), hosted.Assess(tools.Live), policycheck.Warnings(p, tools.Live)
	d.Unapplied = editErr != nil
	if d.Unapplied {
		d.Focus, d.JSONView = in.Form.Get("focus"), in.Form.Get("view") == "json"
	}
	if in.Tool != "" {
		decision := policycheck.NewRunner(p, tools.Live, nil).Decide(policycheck.Case{Tool: in.Tool, Arguments: []byte(strings.TrimSpace(d.Arguments))})
		d.Trial = &screens.Trial{Outcome: decision.Outcome.String(), Rule: decision.Rule, Message: decision.Message}
	}
	return d, cmp.Or(r.compare(&d, p, tools.Live, in.Form.Get("do") == "rebase"), editErr)
}

// compare sets a draft against the latest version, and against the calls that its grants and members have made.
func (r *request) compare(d *screens.Draft, p *policy.Policy, tools []catalog.Tool, rebase bool) error {
	name, _ := team.ParseHandle("name", d.Name) // saving says what is wrong with it
	latest, err := r.teams.Policy(r.ctx, r.server.ID, name, 0)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	if rebase {
		d.Base = latest.Number
	}
	d.Diff = team.Diff(latest.Text, d.Text)
	if latest.Number != d.Base {
		var base team.Version
		if d.Base > 0 {
			base, _ = r.teams.Policy(r.ctx, r.server.ID, name, d.Base) // without it, all of theirs is shown
		}
		d.Newer = &screens.Revision{Version: latest, Diff: team.Diff(base.Text, latest.Text)}
	}
	saved, _ := policy.Load([]byte(latest.Text)) // nil for a new policy
	grants, grantsErr := r.teams.Grants(r.ctx, r.server.ID)
	members, membersErr := r.memberGrants()
	grants = append(grants, members[r.server.ID]...)
	records, err := r.records(ledgerdb.Filter{
		Organization: r.org.ID, Server: r.server.Name, Since: r.now().AddDate(0, 0, -7), NewestFirst: true, Limit: replayed,
	})
	if saved != nil {
		records = slices.DeleteFunc(records, func(record audit.Record) bool {
			return !slices.ContainsFunc(grants, func(g team.Grant) bool { return g.Name == record.Grant && g.Policy == name })
		})
	}
	slices.Reverse(records)
	d.Replay = policyedit.Compare(saved, p, tools, records)
	return cmp.Or(grantsErr, membersErr, err)
}
