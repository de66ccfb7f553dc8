package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/textfile"
)

// MaxSize is the size in bytes of the largest policy file.
const MaxSize = 16 << 20

const maxWindow = 366 * Day

// An Error is a fault in a policy file. Lines and columns count from 1, and columns count characters.
type Error struct {
	Line, Column int
	Message      string // what is wrong and, where it can be guessed, the fix
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// placed returns err as an *Error, at the start of the file if it has no place of its own.
func placed(err error) error {
	if at, ok := errors.AsType[*textfile.Error](err); ok {
		return &Error{at.Line, at.Column, at.Message}
	}
	return &Error{1, 1, err.Error()}
}

// Parse reads and checks a policy file. It accepts a byte-order mark, UTF-16,
// comments and trailing commas. Its error is an [*Error]. The document keeps
// all that the file says, but not its comments or layout.
func Parse(data []byte) (*Document, error) {
	if len(data) > MaxSize {
		return nil, placed(fmt.Errorf("the policy is larger than the limit of %d MiB", MaxSize>>20))
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, placed(err)
	}
	clean, err := textfile.Standardize(text)
	if err != nil {
		return nil, placed(err)
	}
	root, err := hujson.Parse(clean)
	if err != nil {
		return nil, placed(err)
	}
	r := reader{text: text, clean: clean, counts: map[countKey]json.Number{}}
	doc := r.document(node{&root, "the policy"})
	if r.err != nil {
		return nil, r.err
	}
	return doc, nil
}

func (r *reader) document(n node) *Document {
	var d Document
	r.object(n, fields{
		"$schema":            into(&d.Schema, r.string),
		"version":            into(&d.Version, r.version),
		"description":        into(&d.Description, r.string),
		"default":            into(&d.Default, keyword(r, ActionAllow, ActionDeny)),
		"hide":               into(&d.Hide, listOf(r, r.name)),
		"validate_arguments": into(&d.ValidateArguments, r.optionalBoolean),
		"resources":          into(&d.Resources, listOf(r, r.name)),
		"prompts":            into(&d.Prompts, listOf(r, r.name)),
		"linked_resources":   into(&d.LinkedResources, r.boolean),
		"effects":            into(&d.Effects, r.effectRules),
		"flow":               into(&d.Flow, r.flow),
		"roots":              into(&d.Roots, listOf(r, r.root)),
		"pins":               into(&d.Pins, r.pins),
		"all_tools":          into(&d.AllTools, r.allTools),
		"tools":              into(&d.Tools, r.tools),
	}, "version", "default")
	r.checkSharing(n, &d)
	return &d
}

func (r *reader) version(n node) string {
	if !slices.Contains([]string{`"1"`, "1", "1.0"}, string(r.source(n))) {
		r.failf(n, `this version of Toolward reads only "version": "1"`)
	}
	return Version
}

func (r *reader) allTools(n node) *Rules {
	var rules Rules
	r.object(n, r.ruleFields(&rules))
	return &rules
}

func (r *reader) tools(n node) map[string]Tool {
	tools := map[string]Tool{}
	r.members(n, func(name string, key, value node) {
		if strings.Contains(r.name(key), "*") {
			r.failf(key, `keys under "tools" are exact names, so %s is no pattern; use "all_tools" for rules on every tool, or "hide" for a pattern`, quote(name))
		}
		tools[name] = r.tool(name, value)
	})
	return tools
}

func (r *reader) tool(name string, n node) Tool {
	var t Tool
	known := r.ruleFields(&t.Rules)
	known["action"] = into(&t.Action, keyword(r, ActionAllow, ActionDeny, ActionRequireApproval))
	known["reason"] = into(&t.Reason, r.string)
	known["pin"] = into(&t.Pin, r.pin)
	known["validate_arguments"] = into(&t.ValidateArguments, r.optionalBoolean)
	known["rate_limit"] = func(n node) {
		t.RateLimit = r.rateLimit(n)
		r.share(n, t.RateLimit.limit(name))
	}
	r.object(n, known)
	return t
}

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func (r *reader) pin(n node) catalog.Digest {
	pin := strings.ToLower(r.string(n))
	if !digestPattern.MatchString(pin) {
		r.failf(n, `a pin is "sha256:" and 64 hex digits; copy the digest from "toolward classify --json"`)
	}
	return catalog.Digest(pin)
}

func (r *reader) ruleFields(rules *Rules) fields {
	return fields{
		"description": into(&rules.Description, r.string),
		"require":     into(&rules.Require, listOf(r, r.requirement)),
		"deny_if":     into(&rules.DenyIf, listOf(r, r.rule)),
		"approve_if":  into(&rules.ApproveIf, listOf(r, r.rule)),
		"limits":      into(&rules.Limits, r.limits),
	}
}

func (r *reader) requirement(n node) Rule {
	rule := r.rule(n)
	if len(rule.Conditions) == 0 {
		r.failf(n, `a "require" rule without conditions requires nothing; add one, or use "action": "deny" to refuse every call`)
	}
	return rule
}

func (r *reader) rule(n node) Rule {
	rule := Rule{Conditions: []Condition{}}
	r.object(n, fields{
		"description": into(&rule.Description, r.string),
		"conditions":  into(&rule.Conditions, listOf(r, r.condition)),
		"on_deny":     into(&rule.OnDeny, r.string),
	})
	return rule
}

func (r *reader) condition(n node) Condition {
	var c Condition
	var value node
	r.object(n, fields{
		"description": into(&c.Description, r.string),
		"path":        into(&c.Path, r.path),
		"op":          into(&c.Op, keyword(r, Operators()...)),
		"value":       func(n node) { value = n },
		"ignore_case": into(&c.IgnoreCase, r.boolean),
		"optional":    into(&c.Optional, r.boolean),
	}, "path", "op", "value")
	if r.err != nil {
		return c
	}
	if c.IgnoreCase && !slices.Contains([]Operator{OpEq, OpNeq, OpIn, OpNotIn, OpContains, OpRegex}, c.Op) {
		r.failf(n, `"ignore_case" does not go with %q; remove it`, c.Op)
	}
	operand, _, err := decodeValue(r.source(value))
	if pattern, ok := operand.(string); ok && c.Op == OpRegex {
		r.spendOnPattern(value, pattern)
	}
	if err == nil && r.err == nil {
		_, err = newTest(c.Op, operand)
	}
	if err != nil {
		r.failf(value, "bad value for %q: %v", c.Op, err)
	}
	c.Value = json.RawMessage(jsonText(operand))
	return c
}

func (r *reader) path(n node) Path {
	if n.kind() != '[' {
		path, err := ParsePath(r.string(n))
		if err != nil {
			r.failf(n, "%v", err)
		}
		return path
	}
	path := listOf(r, func(n node) string {
		if n.kind() == '0' {
			return string(r.number(n))
		}
		return r.string(n)
	})(n)
	if len(path) < 2 || path[0] != "args" {
		r.failf(n, `a path as a list starts with "args", as in ["args", "a.b"]`)
		return nil
	}
	return path[1:]
}

func (r *reader) limit(n node) Limit {
	var l Limit
	r.object(n, fields{
		"description":    into(&l.Description, r.string),
		"counter":        into(&l.Counter, r.name),
		"window":         into(&l.Window, r.window),
		"max":            into(&l.Max, r.number),
		"scope":          into(&l.Scope, r.scope),
		"increment":      into(&l.Increment, r.increment),
		"increment_from": into(&l.IncrementFrom, r.path),
		"on_deny":        into(&l.OnDeny, r.string),
	}, "counter", "window", "max")
	if l.Increment != "" && l.IncrementFrom != nil {
		r.failf(n, `a limit takes "increment" or "increment_from", not both; remove one`)
	}
	r.share(n, l)
	return l
}

func (r *reader) rateLimit(n node) *RateLimit {
	var l RateLimit
	if n.kind() == '"' {
		r.failf(n, `write "rate_limit" as an object, such as {"max": 5, "window": "hour"}`)
	}
	r.object(n, fields{
		"description": into(&l.Description, r.string),
		"max":         into(&l.Max, r.number),
		"window":      into(&l.Window, r.window),
		"scope":       into(&l.Scope, r.scope),
		"on_deny":     into(&l.OnDeny, r.string),
	}, "max", "window")
	return &l
}

// share checks that l agrees with the earlier limits that have the same count.
func (r *reader) share(n node, l Limit) {
	if r.err != nil {
		return
	}
	earlier := cmp.Or(r.counts[l.key()], l.Max)
	if r.counts[l.key()] = earlier; compareNumbers(earlier, l.Max) != 0 {
		r.failf(n, `the counter %s has "max" %s here and %s earlier; limits that share a counter, window and scope must agree, so change one or rename it`,
			quote(l.Counter), l.Max, earlier)
	}
}

func (r *reader) scope(n node) Scope {
	return keyword(r, ScopeGrant, ScopeSession, ScopeServer, ScopeGlobal)(n)
}

func (r *reader) increment(n node) json.Number {
	increment := r.number(n)
	if exact(increment).IsZero() {
		r.failf(n, `an "increment" of 0 would never reach the limit; use a positive number`)
	}
	return increment
}

func (r *reader) window(n node) Window {
	if n.kind() == '"' {
		word := keyword(r, "second", "minute", "hour", "day", "week")(n)
		for window, name := range windowNames {
			if name == word {
				return window
			}
		}
	}
	seconds := exact(r.number(n))
	if !seconds.IsInteger() || seconds.IsZero() || seconds.InexactFloat64() > float64(maxWindow) {
		r.failf(n, `a window is a name such as "minute", or whole seconds from 1 to %d (366 days)`, int64(maxWindow))
	}
	return Window(seconds.IntPart())
}
