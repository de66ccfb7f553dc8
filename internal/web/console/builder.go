package console

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/db"
	"github.com/toolward/toolward/internal/db/statedb"
	"github.com/toolward/toolward/internal/gateway"
	"github.com/toolward/toolward/internal/hosted"
	"github.com/toolward/toolward/internal/policycheck"
	"github.com/toolward/toolward/internal/policyedit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/templates/screens"
	"github.com/toolward/toolward/policy"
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
	if in.Name == "" && len(policies) == 1 && !r.QueryParams().Has("new") {
		in.Name = policies[0].Policy
	} else if !r.QueryParams().Has("new") || len(policies) == 0 {
		in.Name = cmp.Or(in.Name, "default")
	}
	if i := slices.IndexFunc(policies, func(v team.Version) bool { return v.Policy == in.Name }); i >= 0 {
		in.Text, in.Base = policies[i].Text, policies[i].Number
	} else {
		in.Profile = cmp.Or(r.QueryParam("profile"), "baseline")
	}
	if tool := r.QueryParam("limit"); tool != "" {
		in.Form.Set("do", "limit "+screens.Key(tool))
	}
	return draft(r, in)
}

// reopen shows a draft that was refused, with as much of the change as could be made.
func (r *request) reopen() (screens.Draft, error) {
	var in edit
	if err := r.decode(&in); err != nil {
		return screens.Draft{}, err
	}
	d, err := draft(r, in)
	if _, invalid := errors.AsType[*team.InputError](err); invalid {
		return d, nil
	}
	return d, err
}

// draft applies an edit and says what it would do, without saving it.
func draft(r *request, in edit) (screens.Draft, error) {
	tools, err := r.teams.Tools(r.ctx, r.server.ID)
	if err != nil {
		return screens.Draft{}, err
	}
	d := screens.Draft{Name: in.Name, Base: in.Base, Note: in.Note, Tool: in.Tool, Arguments: cmp.Or(string(in.Arguments), in.Form.Get("arguments"))}
	d.Focus, d.JSONView = viewAfter(in.Form)
	var editErr error
	d.Text, editErr = r.apply(in, tools.Live)
	p, err := loadPolicy(d.Text)
	if err != nil {
		d.JSONView = true
		return d, err
	}
	d.Document, d.Tools, d.Warnings = p.Document(), hosted.Assess(tools.Live), policycheck.Warnings(p, tools.Live)
	if d.Unapplied = editErr != nil; d.Unapplied {
		d.Focus, d.JSONView = in.Form.Get("focus"), in.Form.Get("view") == "json"
	}
	if in.Tool != "" {
		decision := policycheck.NewRunner(p, tools.Live, nil).Decide(policycheck.Case{Tool: in.Tool, Arguments: []byte(strings.TrimSpace(d.Arguments))})
		d.Trial = &screens.Trial{Outcome: decision.Outcome.String(), Rule: decision.Rule, Message: decision.Message}
	}
	return d, cmp.Or(r.compare(&d, p, tools.Live, in.Form.Get("do") == "rebase"), editErr)
}

// compare sets a draft against the version in force, and against the calls that its grants have made.
func (r *request) compare(d *screens.Draft, p *policy.Policy, tools []catalog.Tool, rebase bool) error {
	name, _ := team.ParseHandle("name", d.Name) // saving says what is wrong with it
	latest, err := r.teams.Policy(r.ctx, r.server.ID, name, 0)
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		return err
	}
	if rebase {
		d.Base = latest.Number
	}
	if d.Diff = team.Diff(latest.Text, d.Text); latest.Number != d.Base {
		var base team.Version
		if d.Base > 0 {
			base, _ = r.teams.Policy(r.ctx, r.server.ID, name, d.Base) // without it, all of theirs is shown
		}
		d.Newer = &screens.Revision{Version: latest, Diff: team.Diff(base.Text, latest.Text)}
	}
	saved, _ := policy.Load([]byte(latest.Text)) // nil for a new policy
	grants, grantsErr := r.teams.Grants(r.ctx, r.server.ID)
	records, err := r.records(statedb.Filter{
		Organization: r.org.ID, Server: r.server.Name, Since: r.now().AddDate(0, 0, -7), NewestFirst: true, Limit: replayed,
	})
	if saved != nil {
		records = slices.DeleteFunc(records, func(record gateway.Record) bool {
			return !slices.ContainsFunc(grants, func(g team.Grant) bool { return g.Name == record.Grant && g.Policy == name })
		})
	}
	slices.Reverse(records)
	d.Replay = policyedit.Compare(saved, p, tools, records)
	return cmp.Or(grantsErr, err)
}
