// Package intercept converts the YAML policies of PolicyLayer Intercept.
package intercept

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/policy"
)

// everyTool is the name under which Intercept keeps the rules for all tools.
const everyTool = "*"

// Convert returns the policy that says what an Intercept file says.
// Its error lists every rule that cannot be carried over: none is dropped.
func Convert(data []byte) (*policy.Document, error) {
	f, err := read(data)
	if err != nil {
		return nil, err
	}
	doc := &policy.Document{Version: f.Version, Description: f.Description, Default: policy.Action(cmp.Or(f.Default, "allow"))}
	if len(f.Hide) > 0 {
		doc.Hide = f.Hide
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(f.Tools)) {
		entry, err := convertTool(name, f.Tools[name].Rules)
		faults = append(faults, err)
		if name == everyTool {
			doc.AllTools = &entry.Rules
			continue
		}
		if doc.Tools == nil {
			doc.Tools = map[string]policy.Tool{}
		}
		doc.Tools[name] = entry
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return checked(doc)
}

// checked returns doc as the parser reads it. A fault's place would be in text that nobody has seen, so it is left out.
func checked(doc *policy.Document) (*policy.Document, error) {
	p, err := policy.Compile(doc)
	if fault, ok := errors.AsType[*policy.Error](err); ok {
		return nil, errors.New(fault.Message)
	}
	return p.Document(), err
}

func convertTool(name string, rules []rule) (policy.Tool, error) {
	var entry policy.Tool
	var faults []error
	for i, r := range rules {
		c := converter{tool: name, rule: r, entry: &entry}
		if err := c.convert(); err != nil {
			if r.Name.IsZero() {
				faults = append(faults, fmt.Errorf("rule %d of %q: %w", i+1, name, err))
			} else {
				faults = append(faults, fmt.Errorf("line %d: rule %q of %q: %w", r.Name.Line, r.Name.Value, name, err))
			}
		}
	}
	return entry, errors.Join(faults...)
}

// A converter adds one of Intercept's rules to a tool's entry.
type converter struct {
	rule
	tool  string
	entry *policy.Tool
}

func (c converter) convert() error {
	var added policy.Rules
	var err error
	switch action := strings.ToLower(cmp.Or(c.Action, "evaluate")); {
	case action == "deny":
		return c.deny()
	case action != "evaluate":
		return fmt.Errorf(`the action must be "evaluate" or "deny", not %q`, c.Action)
	case c.RateLimit != "":
		added, err = c.rateLimit()
	default:
		added, err = c.evaluate()
	}
	if err == nil {
		_, err = checked(&policy.Document{Version: policy.Version, Default: policy.ActionDeny, AllTools: &added})
	}
	c.entry.Require = append(c.entry.Require, added.Require...)
	c.entry.Limits = append(c.entry.Limits, added.Limits...)
	return err
}

func (c converter) deny() error {
	switch {
	case len(c.Conditions) > 0 || c.RateLimit != "" || c.State != nil:
		return errors.New("a deny rule takes no conditions, rate_limit or state")
	case c.tool == everyTool:
		c.entry.DenyIf = append(c.entry.DenyIf, policy.Rule{Description: c.Name.Value, Conditions: []policy.Condition{}, OnDeny: c.OnDeny})
	default:
		c.entry.Action, c.entry.Reason = policy.ActionDeny, cmp.Or(c.entry.Reason, c.OnDeny, c.Name.Value)
	}
	return nil
}

// counter returns a counter's full name, which keeps those of different tools apart.
func (c converter) counter(name string) string {
	if c.tool == everyTool {
		return "_global." + name
	}
	return c.tool + "." + name
}

// limit starts a limit. Intercept counts all of a server's callers together.
func (c converter) limit(counter, window string) (policy.Limit, error) {
	l := policy.Limit{Description: c.Name.Value, Counter: c.counter(counter), Scope: policy.ScopeServer, OnDeny: c.OnDeny}
	for _, l.Window = range []policy.Window{policy.Second, policy.Minute, policy.Hour, policy.Day, policy.Week} {
		if strings.EqualFold(window, l.Window.String()) {
			return l, nil
		}
	}
	return l, fmt.Errorf("the window must be minute, hour or day, not %q", window)
}

func (c converter) rateLimit() (policy.Rules, error) {
	if len(c.Conditions) > 0 || c.State != nil {
		return policy.Rules{}, errors.New("a rate_limit takes no conditions or state; put those in a rule of their own")
	}
	count, window, _ := strings.Cut(strings.ReplaceAll(c.RateLimit, " ", ""), "/")
	if n, ok := wholeNumber(count); !ok || !n.IsPositive() {
		return policy.Rules{}, fmt.Errorf("write the rate_limit like 5/hour, not %q", c.RateLimit)
	}
	l, err := c.limit("rate", window)
	l.Max = json.Number(count)
	return policy.Rules{Limits: []policy.Limit{l}}, err
}

func (c converter) evaluate() (rules policy.Rules, err error) {
	if len(c.Conditions) == 0 {
		return rules, errors.New(`it has no conditions; add some, a rate_limit or action: "deny"`)
	}
	required := policy.Rule{Description: c.Name.Value, OnDeny: c.OnDeny}
	for _, cond := range c.Conditions {
		value, err := valueJSON(&cond.Value)
		if err != nil {
			return rules, fmt.Errorf("the condition on %s: %w", cond.Path, err)
		}
		if strings.HasPrefix(cond.Path, "state.") {
			l, err := c.stateLimit(cond, string(value))
			if err != nil {
				return rules, err
			}
			rules.Limits = append(rules.Limits, l)
			continue
		}
		path, err := argumentPath(cond.Path)
		if err != nil {
			return rules, err
		}
		required.Conditions = append(required.Conditions, policy.Condition{Path: path, Op: policy.Operator(cond.Op), Value: value})
	}
	if c.State != nil && len(rules.Limits) == 0 {
		return rules, fmt.Errorf("it counts %q but sets no bound on it; add a condition on state.%s", c.State.Counter, c.counter(c.State.Counter))
	}
	if required.Conditions != nil {
		rules.Require = []policy.Rule{required}
	}
	return rules, nil
}

func argumentPath(text string) (policy.Path, error) {
	path, err := policy.ParsePath(text)
	if err == nil && slices.Contains(path, "*") {
		err = errors.New("a * is a plain key to Intercept, and would mean each element here")
	}
	if err != nil {
		return nil, fmt.Errorf("the path %q: %w", text, err)
	}
	return path, nil
}

// stateLimit converts a condition on a counter, together with the rule's state block.
func (c converter) stateLimit(cond condition, value string) (policy.Limit, error) {
	if c.State == nil || cond.Path != "state."+c.counter(c.State.Counter) {
		return policy.Limit{}, fmt.Errorf("it reads %s, which its own state block does not count; a limit here charges the count that it checks", cond.Path)
	}
	bound, ok := wholeNumber(value)
	switch op := strings.ToLower(cond.Op); {
	case !ok || op != "lt" && op != "lte":
		return policy.Limit{}, fmt.Errorf("only lt or lte with a whole number can be carried over for a counter, not %s %s", cond.Op, value)
	case op == "lt":
		bound = bound.Sub(decimal.NewFromInt(1))
	}
	l, err := c.limit(c.State.Counter, c.State.Window)
	if err != nil {
		return l, err
	}
	l.Max = json.Number(bound.String())
	if c.State.IncrementFrom != "" {
		l.IncrementFrom, err = argumentPath(c.State.IncrementFrom)
	} else if step, ok := wholeNumber(cmp.Or(string(c.State.Increment), "1")); !ok {
		err = fmt.Errorf("the increment must be a whole number, not %q", c.State.Increment)
	} else if !step.IsZero() { // to Intercept, 0 is the default of 1
		l.Increment = c.State.Increment
	}
	return l, err
}
