package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/policy"
	screens "github.com/toolward/toolward/templates/console"
)

// showPerson says which servers a member may use and why, and for one of them what they may do with each tool.
func showPerson(r *request) (out screens.PersonAccess, err error) {
	person, groups, err := r.teams.Standing(r.ctx, r.org.ID, r.Param("id"))
	if err != nil {
		return out, err
	}
	now := r.now()
	out = screens.PersonAccess{
		Person: person, Servers: person.Rulings(groups, now), Suspended: person.Suspended(groups, now), MustSignIn: person.MustSignIn(groups, now),
		ConfirmedUntil: person.Claim.Expires, Provider: r.providerTerms(),
	}
	for _, g := range groups {
		if basis := person.In(g, now); basis != "" {
			out.Groups = append(out.Groups, screens.Belonging{Group: g.Name, Basis: basis})
		}
	}
	if person.ID == r.user.ID {
		out.Claimed = person.Claim.Groups
	}
	if out.Grants, err = r.teams.HeldGrants(r.ctx, r.org.ID, person.Email); err != nil {
		return out, err
	}
	asked := r.QueryParam("server")
	i := slices.IndexFunc(out.Servers, func(s team.Ruling) bool { return s.Opens() && (asked == "" || s.Server == asked) })
	if i >= 0 {
		out.Server = out.Servers[i].Server
		out.Tools, err = r.toolAccess(out.Servers[i].Assignment)
	} else if asked != "" {
		err = db.ErrNotFound
	}
	return out, err
}

func (r *request) toolAccess(a team.Assignment) (access []screens.ToolAccess, err error) {
	if r.server, err = r.teams.Server(r.ctx, a.ServerID); err != nil {
		return nil, err
	}
	tools, toolsErr := r.toolsInTurn()
	version, versionErr := r.teams.Policy(r.ctx, a.ServerID, a.Policy, 0)
	records, err := r.Hub.State.Definitions(r.ctx, r.org.ID, a.ServerID)
	if err = cmp.Or(toolsErr, versionErr, err); err != nil {
		return nil, err
	}
	p, err := loadPolicy(version.Text)
	if err != nil {
		return nil, err
	}
	changes, withheld := tools.Changes(r.server.Kind, nil, len(tools.Live)+len(tools.Pending)), map[catalog.Digest]string{}
	tools.MarkWithheld(changes, records)
	for _, c := range changes {
		withheld[c.Digest] = c.Withheld
	}
	doc, runner := p.Document(), policycheck.NewRunner(p, tools.Live, nil)
	for _, e := range hosted.Assess(tools.Live) {
		t := screens.ToolAccess{Name: e.Tool.Name, Risk: e.Risk}
		switch t.Access, t.Why = explainTool(doc, runner, e.Tool.Name); {
		case t.Access == screens.ToolHidden:
		case withheld[e.Tool.Digest] != "":
			t.Access, t.Why = screens.ToolHidden, []string{"Its definition is withheld until someone accepts it: " + withheld[e.Tool.Digest]}
		case !p.Lists(e.Tool.Name, e.Tool.Digest):
			t.Access, t.Why = screens.ToolHidden, []string{"Its definition has changed since the policy pinned it."}
		}
		access = append(access, t)
	}
	return access, nil
}

// explainTool says what a policy does with a tool's calls, and which of its rules bear on them.
func explainTool(doc *policy.Document, runner *policycheck.Runner, name string) (screens.Access, []string) {
	tool, named := doc.Tools[name]
	mode, why := policyedit.ModeOf(doc, name), []string{"The policy allows the tools that it does not name."}
	if named {
		why[0] = "The policy allows it."
	}
	entries := []*policy.Document{doc}
	if doc.AllTools != nil {
		shared := &policy.Document{Tools: map[string]policy.Tool{name: {Rules: *doc.AllTools}}}
		if entries = append(entries, shared); policyedit.ModeOf(shared, name).Stricter(mode) {
			mode = policyedit.ModeOf(shared, name)
		}
	}
	access := screens.ToolAllowed
	switch mode {
	case policyedit.Hide:
		return screens.ToolHidden, []string{"The policy hides it, or allows only the tools that it names."}
	case policyedit.Deny:
		return screens.ToolDenied, []string{cmp.Or(tool.Reason, "The policy denies every call.")}
	case policyedit.Approve:
		access, why[0] = screens.ToolAsks, cmp.Or(tool.Reason, "The policy has a person approve every call.")
	case policyedit.Allow, policyedit.Limit:
	}
	for i, entry := range entries {
		scope := []string{".", ", for all tools."}[i]
		if rate := policyedit.RateOf(entry, name); rate.Max != "" {
			why = append(why, fmt.Sprintf("At most %s calls per %s%s", rate.Max, rate.Window, scope))
		}
		for _, clause := range policyedit.Clauses(entry.Tools[name]) {
			why = append(why, clause.Text+scope)
		}
	}
	if doc.Roots != nil {
		why = append(why, "Paths must be within the policy's roots.")
	}
	if d := runner.Decide(policycheck.Case{Tool: name, Arguments: []byte("{}")}); len(d.Causes) > 0 {
		verdict := "needs approval"
		if d.Outcome == policy.Deny {
			verdict = "is denied"
		}
		why = append(why, "A call with no arguments "+verdict+", since it would "+policy.Describe(d.Causes)+".")
	} else if len(doc.Effects) > 0 {
		why = append(why, "Rules on effects judge each call by what it would do.")
	}
	if access == screens.ToolAllowed && len(why) > 1 {
		access = screens.ToolLimited
	}
	return access, why
}
