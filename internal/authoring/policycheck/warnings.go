// Package policycheck finds out whether a policy does what its author meant:
// by looking for likely mistakes, and by running example calls.
package policycheck

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

// A Warning is something valid that is probably not what was meant.
type Warning struct {
	At      string `json:"at"` // such as tools["search"].require[0]
	Message string `json:"message"`
}

func (w Warning) String() string { return w.At + ": " + w.Message }

type warnings []Warning

func (w *warnings) addf(at, format string, args ...any) {
	*w = append(*w, Warning{at, fmt.Sprintf(format, args...)})
}

// Warnings lists the likely mistakes in a policy. Given the server's tools, it
// also lists the names, arguments and pins that do not fit them.
func Warnings(p *policy.Policy, tools []catalog.Tool) []Warning {
	var w warnings
	doc := p.Document()
	for i, name := range doc.Hide {
		w.name(fmt.Sprintf("hide[%d]", i), name)
	}
	if doc.AllTools != nil {
		w.rules("all_tools", *doc.AllTools)
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Tools)) {
		t := doc.Tools[name]
		w.name(toolKey(name), name)
		if !p.Lists(name, t.Pin) {
			w.addf(toolKey(name), `"hide" covers this tool, so its entry has no effect`)
		}
		if t.RateLimit != nil {
			w.max(toolKey(name)+".rate_limit", t.RateLimit.Max, "1")
		}
		w.rules(toolKey(name), t.Rules)
	}
	if len(tools) > 0 {
		w.server(p, doc, tools)
	}
	return w
}

func toolKey(name string) string { return fmt.Sprintf("tools[%q]", name) }

func (w *warnings) name(at, name string) {
	if name != strings.TrimSpace(name) || strings.ContainsFunc(name, plain.Invisible) {
		w.addf(at, "the name %+q has outer spaces or invisible characters, so it fits only a tool whose name has them too", name)
	}
}

func (w *warnings) rules(at string, rules policy.Rules) {
	for key, rule := range eachRule(rules) {
		for _, c := range rule.Conditions {
			var pattern string
			if c.Op == policy.OpRegex && strings.HasPrefix(key, "require") && json.Unmarshal(c.Value, &pattern) == nil && !anchored(pattern) {
				w.addf(at+"."+key, "the regex %s is unanchored, so any text may come before or after a match; write ^(?:…)$, with .* where you mean that", c.Value)
			}
			if string(c.Value) == "[]" {
				w.addf(at+"."+key, "the list for %q is empty", c.Op)
			}
		}
	}
	for i, l := range rules.Limits {
		if l.IncrementFrom == nil {
			w.max(fmt.Sprintf("%s.limits[%d]", at, i), l.Max, l.Increment)
		}
	}
}

func (w *warnings) max(at string, limit, increment json.Number) {
	most, _ := limit.Float64()
	step, err := increment.Float64()
	if err != nil {
		step = 1
	}
	if step > most {
		w.addf(at, `one call is already over "max", so every call is denied`)
	}
}

// eachRule yields each rule with its key, such as "deny_if[0]".
func eachRule(rules policy.Rules) iter.Seq2[string, policy.Rule] {
	return func(yield func(string, policy.Rule) bool) {
		keys := []string{"require", "deny_if", "approve_if"}
		for k, list := range [][]policy.Rule{rules.Require, rules.DenyIf, rules.ApproveIf} {
			for i, rule := range list {
				if !yield(fmt.Sprintf("%s[%d]", keys[k], i), rule) {
					return
				}
			}
		}
	}
}

// anchored reports whether every match of a valid pattern spans the whole text.
func anchored(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && endsWith(re, syntax.OpBeginText) && endsWith(re, syntax.OpEndText)
}

// endsWith reports whether every alternative of re has the anchor at the end where it belongs.
func endsWith(re *syntax.Regexp, anchor syntax.Op) bool {
	switch re.Op {
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !endsWith(sub, anchor) })
	case syntax.OpConcat, syntax.OpCapture:
		if anchor == syntax.OpBeginText {
			return endsWith(re.Sub[0], anchor)
		}
		return endsWith(re.Sub[len(re.Sub)-1], anchor)
	}
	return re.Op == anchor
}
