package console

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/authoring/policyedit"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/templates"
)

// maxRows keeps the form within what a request may hold. The JSON view has no such limit.
const maxRows = 2000

// A row is one tool's controls.
type row struct {
	catalog.Entry
	key, anchor       string
	listed            bool
	mode, max, window string
	entry             policy.Tool
}

// rows returns the server's tools, then those that only the policy names.
func (d Draft) rows(f Frame) (rows []row) {
	entries := slices.Clone(d.Tools)
	for _, name := range slices.Sorted(maps.Keys(d.Document.Tools)) {
		entries = append(entries, catalog.Entry{Tool: catalog.Tool{Name: name}, Assessment: catalog.Assessment{Risk: catalog.RiskUnknown}})
	}
	if len(entries) > maxRows {
		slices.SortStableFunc(entries, func(a, b catalog.Entry) int { return b.Risk.Rank() - a.Risk.Rank() })
	}
	seen := map[string]bool{}
	for i, e := range entries {
		name := e.Tool.Name
		if seen[name] || len(rows) >= maxRows && Key(name) != d.Focus {
			continue
		}
		seen[name] = true
		key, rate := Key(name), policyedit.RateOf(d.Document, name)
		rows = append(rows, row{
			Entry: e, key: key, anchor: "tool-" + strconv.Itoa(i), listed: e.Tool.Raw != nil, entry: d.Document.Tools[name],
			mode:   d.control(f, "mode "+key, string(policyedit.ModeOf(d.Document, name))),
			max:    d.control(f, "max "+key, string(rate.Max)),
			window: d.control(f, "window "+key, strconv.FormatInt(int64(cmp.Or(rate.Window, policy.Minute)), 10)),
		})
	}
	return rows
}

// control is what a control shows: what was typed if that could not be applied, and otherwise what the text says.
func (d Draft) control(f Frame, name, fromText string) string {
	if d.Unapplied && f.Failed != nil && f.Failed.Values.Has(name) {
		return f.Failed.Values.Get(name)
	}
	return fromText
}

func (r row) windows() []templates.Option {
	all := options("1", "a second", "60", "a minute", "3600", "an hour", "86400", "a day", "604800", "a week")
	if !slices.ContainsFunc(all, func(o templates.Option) bool { return o.Value == r.window }) {
		all = append(all, options(r.window, "in "+r.window+" s")...)
	}
	return all
}

func (r row) rulesLabel() string {
	if n := len(policyedit.Clauses(r.entry)); n > 0 {
		return plain.Count(n, "rule")
	}
	return "Rules"
}

// offerGroups returns a tool's offers, argument by argument.
func (r row) offerGroups() (groups [][]policyedit.Offer) {
	for _, offer := range policyedit.Offers(r.Entry) {
		if n := len(groups); n == 0 || groups[n-1][0].Argument != offer.Argument {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], offer)
	}
	return groups
}

func (d Draft) toolOptions() []templates.Option {
	all := options("", "Choose a tool")
	for _, e := range d.Tools {
		all = append(all, options(e.Tool.Name, plain.Line(e.Tool.Name))...)
	}
	return all
}

// effectChoices are what a policy may do about an effect. Each has the colour of a tool's mode.
var effectChoices = []struct {
	action policy.Action
	mode   policyedit.Mode
	label  string
}{{policy.ActionAllow, policyedit.Allow, "allow"}, {policy.ActionRequireApproval, policyedit.Approve, "ask"}, {policy.ActionDeny, policyedit.Deny, "deny"}}

// otherEffectRules words the rules that say more than the controls for the harmful effects show.
func (d Draft) otherEffectRules() (views []templ.Component) {
	verbs := map[policy.Action]string{policy.ActionAllow: "Do not ask about", policy.ActionRequireApproval: "Ask about", policy.ActionDeny: "Deny"}
	for _, r := range d.Document.Effects {
		var phrases []string
		for _, kind := range r.Effects {
			if r.Tools != nil || r.Subjects != nil || !slices.Contains(catalog.HarmfulEffects(), kind) {
				phrases = append(phrases, kind.Phrase())
			}
		}
		text := verbs[r.Action] + " a call of " + cmp.Or(strings.Join(r.Tools, " or "), "any tool") + " that would " + strings.Join(phrases, ", or ")
		if r.Subjects != nil {
			text += " (" + strings.Join(r.Subjects, ", ") + ")"
		}
		if phrases != nil {
			views = append(views, effectRule(plain.Clip(text, 1000)+"."))
		}
	}
	return views
}

// hasUnshown reports whether the policy says things that only the JSON view shows.
func (d Draft) hasUnshown() bool {
	doc := d.Document
	return doc.AllTools != nil || doc.Resources != nil || doc.Prompts != nil || doc.ValidateArguments != nil || doc.Roots != nil || doc.LinkedResources
}

func (d Draft) saveLabel() string {
	if len(d.Reach.Enforcing(d.Name)) == 0 {
		return "Save"
	}
	return "Save and enforce"
}

func warningViews(d Draft) (views []templ.Component) {
	for _, warning := range d.Warnings {
		views = append(views, draftWarning(warning.String()))
	}
	return views
}

// differenceViews puts first the calls that the draft would newly let through.
func differenceViews(r policyedit.Replay) []templ.Component {
	var loosened, others []templ.Component
	for _, c := range r.Differences {
		if c.Now == "allow" || c.Was == "deny" {
			loosened = append(loosened, difference(c))
		} else {
			others = append(others, difference(c))
		}
	}
	return append(loosened, others...)
}

func (d Draft) view() string {
	if d.JSONView {
		return "json"
	}
	return "visual"
}

func errorOf(f Frame, field string) string {
	if f.Failed != nil && f.Failed.Field == field {
		return f.Failed.Message
	}
	return ""
}
