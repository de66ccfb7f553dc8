package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Merge combines policies for one server. A tool that any of them names keeps
// every rule that any of them has for it, and where they differ the stricter
// wins. A policy that only leaves a tool out by its default does not veto it,
// so policies for one tool each combine into one for all of those tools.
// Merge fails if a document is invalid, or two pin one tool differently.
func Merge(docs ...*Document) (*Document, error) {
	if len(docs) == 0 {
		return nil, errors.New("there are no policies to merge")
	}
	merged := New(ActionAllow)
	inputs := make([]*Document, len(docs))
	for i, doc := range docs {
		p, err := Compile(doc) // for a checked copy, in which equal rules are spelled alike
		if err != nil {
			return nil, fmt.Errorf("policy %d: %w", i+1, err)
		}
		inputs[i] = p.doc
		if err := merged.add(p.doc); err != nil {
			return nil, err
		}
	}
	merged.Effects, merged.Flow = mergeEffects(inputs), mergeFlows(inputs)
	merged.LinkedResources = !slices.ContainsFunc(inputs, func(in *Document) bool { return !in.LinkedResources })
	merged.settleValidation(inputs)
	merged.settleMaxima()
	return merged, nil
}

func (d *Document) add(other *Document) error {
	d.Schema = cmp.Or(d.Schema, other.Schema)
	d.Description = joinNotes(d.Description, other.Description)
	d.Default = stricter(d.Default, other.Default)
	d.Hide = union(d.Hide, other.Hide)
	d.Resources = intersect(d.Resources, other.Resources, patternCovered)
	d.Prompts = intersect(d.Prompts, other.Prompts, patternCovered)
	d.Roots = narrowRoots(d.Roots, other.Roots)
	if err := d.addPins(other.Pins); err != nil {
		return err
	}
	if other.AllTools != nil {
		d.AllTools = cmp.Or(d.AllTools, &Rules{})
		d.AllTools.add(*other.AllTools)
	}
	for _, name := range slices.Sorted(maps.Keys(other.Tools)) {
		if d.Tools == nil {
			d.Tools = map[string]Tool{}
		}
		t := d.Tools[name]
		if err := t.add(name, other.Tools[name]); err != nil {
			return err
		}
		d.Tools[name] = t
	}
	return nil
}

func (t *Tool) add(name string, other Tool) error {
	if t.Pin != "" && other.Pin != "" && t.Pin != other.Pin {
		return fmt.Errorf("the tool %s is pinned to both %s and %s; remove the pin that is out of date", quote(name), t.Pin, other.Pin)
	}
	t.Pin = cmp.Or(t.Pin, other.Pin)
	if action := stricter(t.Action, other.Action); action != t.Action {
		t.Action, t.Reason = action, other.Reason
	} else if action == other.Action {
		t.Reason = cmp.Or(t.Reason, other.Reason)
	}
	t.Rules.add(other.Rules)
	switch {
	case t.RateLimit == nil:
		t.RateLimit = other.RateLimit
	case other.RateLimit == nil:
	case t.RateLimit.limit(name).key() != other.RateLimit.limit(name).key():
		t.Limits = append(t.Limits, other.RateLimit.limit(name))
	case compareNumbers(other.RateLimit.Max, t.RateLimit.Max) < 0:
		t.RateLimit = other.RateLimit
	}
	return nil
}

func (r *Rules) add(other Rules) {
	r.Description = joinNotes(r.Description, other.Description)
	r.Require = union(r.Require, other.Require)
	r.DenyIf = union(r.DenyIf, other.DenyIf)
	r.ApproveIf = union(r.ApproveIf, other.ApproveIf)
	r.Limits = append(r.Limits, other.Limits...)
}

func stricter(a, b Action) Action {
	order := []Action{ActionAllow, ActionRequireApproval, ActionDeny}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

func joinNotes(a, b string) string {
	if strings.Contains(a, b) {
		return a
	}
	return strings.TrimSpace(a + "\n" + b)
}

func union[T any](a, b []T) []T {
	for _, v := range b {
		if !slices.ContainsFunc(a, func(had T) bool { return reflect.DeepEqual(had, v) }) {
			a = append(a, v)
		}
	}
	return a
}

// intersect returns the entries of each list that the other covers whole. A nil list has no say.
func intersect(a, b []string, isCovered func(entry string, by []string) bool) []string {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	covered := func(entries, by []string) []string {
		return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !isCovered(entry, by) })
	}
	return union(covered(a, b), covered(b, a))
}

func patternCovered(entry string, by []string) bool {
	return slices.Contains(by, entry) || !climbs(entry) && matchesAny(by, entry)
}

// settleValidation leaves validation off only for the tools that every input which allows them leaves it off for.
func (d *Document) settleValidation(inputs []*Document) {
	if !slices.ContainsFunc(inputs, func(in *Document) bool { return in.validates(Tool{}) }) {
		d.ValidateArguments = new(false)
	}
	for name, t := range d.Tools {
		validate := slices.ContainsFunc(inputs, func(in *Document) bool {
			entry, named := in.Tools[name]
			return (named || in.Default == ActionAllow) && in.validates(entry)
		})
		if validate != d.validates(t) {
			t.ValidateArguments = &validate
			d.Tools[name] = t
		}
	}
}

// settleMaxima gives the limits that share a count the lowest of their maxima.
func (d *Document) settleMaxima() {
	lowest := map[countKey]json.Number{}
	d.eachMax(func(key countKey, limit *json.Number) {
		if low, ok := lowest[key]; !ok || compareNumbers(*limit, low) < 0 {
			lowest[key] = *limit
		}
	})
	d.eachMax(func(key countKey, limit *json.Number) { *limit = lowest[key] })
	if d.AllTools != nil {
		d.AllTools.Limits = union(nil, d.AllTools.Limits)
	}
	for name, t := range d.Tools {
		t.Limits = union(nil, t.Limits)
		d.Tools[name] = t
	}
}

func (d *Document) eachMax(visit func(countKey, *json.Number)) {
	visitAll := func(limits []Limit) {
		for i := range limits {
			visit(limits[i].key(), &limits[i].Max)
		}
	}
	if d.AllTools != nil {
		visitAll(d.AllTools.Limits)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Tools)) {
		visitAll(d.Tools[name].Limits)
		if l := d.Tools[name].RateLimit; l != nil {
			visit(l.limit(name).key(), &l.Max)
		}
	}
}
