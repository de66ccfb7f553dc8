package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/templates"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	topTools      = 8
	maxQuotas     = 50
	eventsPerPage = 100
)

// periods are the spans that the charts cover.
var periods = map[string]struct {
	steps int
	step  time.Duration
}{"hour": {60, time.Minute}, "day": {48, 30 * time.Minute}, "week": {56, 3 * time.Hour}, "month": {30, 24 * time.Hour}}

var errPeriod = team.Invalid("period", "The period must be hour, day, week or month.")

func activity(r *request) (out screens.Traffic, err error) {
	out.Period = cmp.Or(r.QueryParam("period"), "day")
	period, ok := periods[out.Period]
	if !ok {
		return out, errPeriod
	}
	now := r.now().In(templates.Zone(r.ctx))
	_, seconds := now.Zone()
	offset := time.Duration(seconds) * time.Second // so that a day starts at the reader's midnight
	since := now.Add(offset).Truncate(period.step).Add(-offset - time.Duration(period.steps-1)*period.step)
	volumes, err := r.state.Volumes(r.ctx, ledgerdb.Filter{Organization: r.org.ID, Since: since}, period.step)
	if err != nil {
		return out, err
	}
	out.Steps = make([]screens.Step, period.steps)
	for i := range out.Steps {
		out.Steps[i].Start = since.Add(time.Duration(i) * period.step)
	}
	tools := map[[2]string]screens.ToolUse{}
	for _, v := range volumes {
		key := [2]string{v.Server, v.Tool}
		use := tools[key]
		use.Server, use.Tool = v.Server, v.Tool
		for _, counts := range []*screens.Counts{&out.Total, &out.Steps[min(v.Step, period.steps-1)].Counts, &use.Counts} {
			counts.Add(v.Decision, v.Observed, v.Count)
		}
		if v.Tool != "" {
			tools[key] = use
		}
	}
	out.Tools = slices.SortedFunc(maps.Values(tools), func(a, b screens.ToolUse) int {
		return cmp.Or(cmp.Compare(b.Sum(), a.Sum()), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Server, b.Server))
	})
	out.Tools = out.Tools[:min(len(out.Tools), topTools)]
	return out, r.addQuotas(&out)
}

// addQuotas adds the counts that are in use, fullest first, and the servers whose definitions await review.
func (r *request) addQuotas(out *screens.Traffic) error {
	servers, err := r.teams.Servers(r.ctx, r.org.ID)
	if err != nil {
		return err
	}
	members, err := r.memberGrants()
	if err != nil {
		return err
	}
	counts := map[audit.Counter]screens.Quota{}
	for _, s := range servers {
		if s.Changed > 0 {
			out.Changed = append(out.Changed, s)
		}
		if err := r.countersOf(s, members[s.ID], counts); err != nil {
			return err
		}
	}
	for counter, quota := range counts {
		used, err := r.state.Used(r.ctx, counter)
		if err != nil {
			return err
		} else if used.IsPositive() {
			most, _ := quota.Max.Float64() // the policy has checked it
			quota.Used, quota.Share = json.Number(used.String()), min(used.InexactFloat64()/most, 1)
			out.Quotas = append(out.Quotas, quota)
		}
	}
	slices.SortFunc(out.Quotas, func(a, b screens.Quota) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Counter, b.Counter), cmp.Compare(a.Grant, b.Grant))
	})
	out.Quotas = out.Quotas[:min(len(out.Quotas), maxQuotas)]
	return nil
}

// countersOf adds the counts that a server's active grants and its members can charge, but for those of single sessions.
func (r *request) countersOf(s team.Server, members []team.Grant, counts map[audit.Counter]screens.Quota) error {
	grants, grantsErr := r.teams.Grants(r.ctx, s.ID)
	grants = append(grants, members...)
	policies, err := r.teams.Policies(r.ctx, s.ID)
	for _, v := range policies {
		doc, err := policy.Parse([]byte(v.Text))
		if err != nil {
			return err
		}
		limits := limitsOf(doc)
		for _, g := range grants {
			entry := audit.Entry{Record: audit.Record{Organization: r.org.ID, Server: s.Name, Grant: g.Name}, Serials: audit.Serials{Server: s.Serial, Grant: g.Serial}}
			for _, l := range limits {
				if g.Policy == v.Policy && g.Active(r.now()) && l.Scope != policy.ScopeSession {
					c := entry.Counter(policy.Charge{Counter: l.Counter, Window: l.Window.Duration(), Scope: l.Scope})
					quota := screens.Quota{Counter: l.Counter, Window: l.Window.String(), Max: l.Max}
					if c.Server != "" {
						quota.Server = s.Name
					}
					if c.Holder != "" {
						quota.Grant = g.Name
					}
					counts[c] = quota
				}
			}
		}
	}
	return cmp.Or(grantsErr, err)
}

// limitsOf returns all of a policy's limits, with their scopes spelled out.
func limitsOf(doc *policy.Document) (limits []policy.Limit) {
	if doc.AllTools != nil {
		limits = slices.Clone(doc.AllTools.Limits)
	}
	for name, tool := range doc.Tools {
		limits = append(limits, tool.Limits...)
		if tool.RateLimit != nil {
			l := tool.RateLimit
			limits = append(limits, policy.Limit{Counter: "rate_limit:" + name, Window: l.Window, Max: l.Max, Scope: cmp.Or(l.Scope, policy.ScopeSession)})
		}
	}
	for i := range limits {
		limits[i].Scope = cmp.Or(limits[i].Scope, policy.ScopeGrant)
	}
	return limits
}

func listEvents(r *request) (out screens.EventList, err error) {
	if out.Events, err = r.teams.Events(r.ctx, r.org.ID, r.number("before"), eventsPerPage); len(out.Events) == eventsPerPage {
		out.Before = out.Events[eventsPerPage-1].ID
	}
	return out, err
}
