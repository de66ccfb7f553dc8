package policycheck

import (
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// A Runner decides a sequence of cases as a gateway would, with counts in
// memory and a clock that moves only when a case says so.
type Runner struct {
	policy      *policy.Policy
	resolve     policy.Resolver
	definitions map[string]*policy.Definition // nil if the server's tools are not known
	pins        map[string]policy.Tool
	now         time.Duration
	counts      map[countKey]*count
}

// NewRunner starts a sequence. With no tools, every tool is taken to exist, to
// match its pin and to accept any arguments. With no resolver, links are not followed.
func NewRunner(p *policy.Policy, tools []catalog.Tool, resolve policy.Resolver) *Runner {
	r := &Runner{policy: p, resolve: resolve, pins: p.Document().Tools, counts: map[countKey]*count{}}
	if len(tools) > 0 {
		r.definitions = map[string]*policy.Definition{}
	}
	for _, t := range tools {
		r.definitions[t.Name] = policy.NewDefinition(t)
	}
	return r
}

// Run decides a case, as often as it says, and returns an error if a decision is not the expected one.
func (r *Runner) Run(c Case) (err error) {
	r.now += c.After
	for i := range c.Repeat {
		// Every repeat is run, so that one failure does not shift the counts under later cases.
		if miss := c.compare(r.Decide(c)); miss != nil && err == nil {
			if err = miss; c.Repeat > 1 {
				err = fmt.Errorf("call %d of %d: %w", i+1, c.Repeat, miss)
			}
		}
	}
	return err
}

func (c Case) compare(d policy.Decision) error {
	got := d.Message
	if got == "" {
		got = fmt.Sprintf("Allowed (rule %s)", d.Rule)
	}
	switch {
	case d.Outcome != c.Expect:
		return fmt.Errorf("expected %s, got: %s", c.Expect, got)
	case c.Rule != "" && d.Rule != c.Rule:
		return fmt.Errorf("expected the rule %s, got: %s", c.Rule, got)
	case !strings.Contains(d.Message, c.Message):
		return fmt.Errorf("expected a message with %q, got: %s", c.Message, got)
	}
	return nil
}

// Decide judges a case's request once, and charges it if it is allowed.
func (r *Runner) Decide(c Case) policy.Decision {
	switch {
	case c.Resource != "":
		return r.policy.Resource(c.Resource)
	case c.Prompt != "":
		return r.policy.Prompt(c.Prompt)
	}
	definition := r.definitions[c.Tool]
	if r.definitions == nil {
		definition = policy.NewDefinition(catalog.Tool{Name: c.Tool, Digest: r.pins[c.Tool].Pin})
	}
	d := r.policy.Evaluate(policy.Call{
		Tool: c.Tool, Arguments: policy.ParseArguments(c.Arguments), Definition: definition, Resolve: r.resolve, Approved: c.Approved,
	})
	for _, charge := range d.Charges {
		if wait := r.count(c, charge).wait(charge, r.now); wait > 0 {
			return charge.Denial(wait)
		}
	}
	if d.Outcome == policy.Allow {
		for _, charge := range d.Charges {
			r.count(c, charge).add(charge.Amount, r.now+charge.Window)
		}
	}
	return d
}

type countKey struct {
	counter        string
	window         time.Duration
	scope          policy.Scope
	grant, session string
}

func (r *Runner) count(c Case, charge policy.Charge) *count {
	key := countKey{counter: charge.Counter, window: charge.Window, scope: charge.Scope}
	switch charge.Scope {
	case policy.ScopeSession:
		key.grant, key.session = c.Grant, c.Session
	case policy.ScopeGrant:
		key.grant = c.Grant
	}
	if r.counts[key] == nil {
		r.counts[key] = &count{}
	}
	return r.counts[key]
}

// A count is the amounts that are still inside a window, oldest first.
type count struct {
	total   decimal.Decimal
	amounts []amount
}

type amount struct {
	value   decimal.Decimal
	expires time.Duration
}

func (c *count) add(value decimal.Decimal, expires time.Duration) {
	c.total, c.amounts = c.total.Add(value), append(c.amounts, amount{value, expires})
}

// wait returns how long it is until the count has room for a charge.
func (c *count) wait(charge policy.Charge, now time.Duration) (wait time.Duration) {
	for len(c.amounts) > 0 && c.amounts[0].expires <= now {
		c.total, c.amounts = c.total.Sub(c.amounts[0].value), c.amounts[1:]
	}
	total := c.total.Add(charge.Amount)
	for i := 0; total.GreaterThan(charge.Max); i++ { // which ends, as no charge alone is over its maximum
		total, wait = total.Sub(c.amounts[i].value), c.amounts[i].expires-now
	}
	return wait
}
