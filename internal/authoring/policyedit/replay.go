package policyedit

import (
	"reflect"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/authoring/policycheck"
	"github.com/toolward/toolward/policy"
)

// Unknown is the outcome of a call whose arguments a rule reads, where the log has only their names.
const Unknown = "unknown"

// A Difference is a past call that a change would, or might, have decided otherwise.
type Difference struct {
	Time  time.Time `json:"time"`
	Grant string    `json:"grant"`
	Tool  string    `json:"tool"` // or a resource, or a prompt
	Was   string    `json:"was"`  // "allow", "deny" or "require_approval"
	Now   string    `json:"now"`  // likewise, or Unknown
	Why   string    `json:"why,omitempty"`
}

// A Replay is what a change would have done to past calls.
type Replay struct {
	Calls       int          `json:"calls"`
	Differences []Difference `json:"differences"` // newest first
}

// Compare decides records, given oldest first, by a draft. It reports those for which that differs both from
// what happened and from what the saved policy, which may be nil, says. Limits count from zero at the first record.
func Compare(saved, draft *policy.Policy, tools []catalog.Tool, records []audit.Record) Replay {
	replay := Replay{Differences: []Difference{}}
	before, after := newJudge(saved, tools), newJudge(draft, tools)
	var last time.Time
	for _, r := range records {
		c, ok := caseOf(r)
		if !ok {
			continue
		}
		if !last.IsZero() {
			c.After = max(r.Time.Sub(last), 0)
		}
		last = r.Time
		replay.Calls++
		hasValues := r.Arguments != nil || len(r.ArgumentNames) == 0
		was, _ := before.decide(c, hasValues)
		now, why := after.decide(c, hasValues)
		unchanged := was == now && (now != Unknown || before.sameRules(after, c.Tool))
		if !unchanged && now != recorded(r) {
			replay.Differences = append(replay.Differences, Difference{r.Time, r.Grant, c.Tool + c.Resource + c.Prompt, recorded(r), now, why})
		}
	}
	slices.Reverse(replay.Differences)
	return replay
}

// caseOf leaves out what the gateway refused for reasons of its own, which no policy changes.
func caseOf(r audit.Record) (c policycheck.Case, ok bool) {
	c = policycheck.Case{Grant: r.Grant, Session: r.Session, Arguments: r.Arguments}
	for _, kind := range r.Effects {
		// No values can show again what the agent had been shown.
		if r.Arguments == nil || slices.ContainsFunc(r.Effects, func(k catalog.EffectKind) bool { return slices.Contains(catalog.FlowEffects(), k) }) {
			c.Recorded = append(c.Recorded, catalog.Effect{Kind: kind, Words: r.Tool})
		}
	}
	switch r.Method {
	case "tools/call":
		c.Tool = r.Tool
	case "resources/read":
		c.Resource = r.Target
	case "prompts/get":
		c.Prompt = r.Target
	}
	return c, c.Tool+c.Resource+c.Prompt != "" && !audit.Unconditional(r.Rule) && (r.Rule != policy.RuleSchema || r.Arguments != nil)
}

func recorded(r audit.Record) string {
	if r.Approver != "" || r.Rule == audit.RuleApproval {
		return policy.NeedsApproval.String()
	}
	return string(r.Decision)
}

// A judge decides calls by one policy, with one runner for those whose values are known and one for the rest. The two share their counts.
type judge struct {
	doc          *policy.Document
	exact, blind *policycheck.Runner
}

func newJudge(p *policy.Policy, tools []catalog.Tool) *judge {
	if p == nil {
		return nil
	}
	blind := slices.Clone(tools)
	for i := range blind {
		blind[i].InputSchema = nil // the missing values would break it
	}
	exact := policycheck.NewRunner(p, tools, nil)
	return &judge{p.Document(), exact, exact.WithTools(blind)}
}

func (j *judge) decide(c policycheck.Case, hasValues bool) (outcome, why string) {
	if j == nil {
		return "", ""
	}
	runner := j.blind
	if hasValues {
		runner = j.exact
	}
	for _, r := range []*policycheck.Runner{j.exact, j.blind} {
		_ = r.Run(policycheck.Case{After: c.After}) // moves the clock, and decides nothing
	}
	d := runner.Decide(c)
	settled := ModeOf(j.doc, c.Tool).Stricter(Approve) || d.Rule == policy.RulePin
	if !hasValues && !settled && (j.readsArguments(c.Tool) || j.needsSubjects(c)) {
		return Unknown, "A rule reads its arguments, and the log has only their names."
	}
	return d.Outcome.String(), d.Message
}

func (j *judge) readsArguments(tool string) bool {
	return j.doc.Roots != nil || len(j.doc.Tools[tool].Paths()) > 0 || j.doc.AllTools != nil && len(j.doc.AllTools.Paths()) > 0
}

// needsSubjects reports whether the rules on effects need more than the kinds that a record has.
func (j *judge) needsSubjects(c policycheck.Case) bool {
	if f := j.doc.Flow; f != nil && len(f.TrustedDestinations)+len(f.ForbiddenDestinations) > 0 {
		return true
	}
	return slices.ContainsFunc(j.doc.Effects, func(r policy.EffectRule) bool {
		return c.Recorded == nil || r.Subjects != nil && slices.ContainsFunc(c.Recorded, func(e catalog.Effect) bool { return slices.Contains(r.Effects, e.Kind) })
	})
}

func (j *judge) sameRules(other *judge, tool string) bool {
	// Both came from parsing, so equal rules have equal values.
	return reflect.DeepEqual(j.doc.Tools[tool], other.doc.Tools[tool]) && reflect.DeepEqual(j.doc.AllTools, other.doc.AllTools) &&
		reflect.DeepEqual(j.doc.Effects, other.doc.Effects) && reflect.DeepEqual(j.doc.Flow, other.doc.Flow) && slices.Equal(j.doc.Roots, other.doc.Roots)
}
