package policycheck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

// A Runner decides a sequence of cases as a gateway would, with the same
// counts, kept in memory, and a clock that moves only when a case says so.
type Runner struct {
	// Home and Folder are the home folder and the working folder of the server. Both are empty for one on another machine.
	Home, Folder string

	policy      *policy.Policy
	resolve     policy.Resolver
	definitions map[string]*policy.Definition // nil if the server's tools are not known
	pins        map[string]policy.Tool
	now         time.Time
	counts      audit.Counts
}

// NewRunner starts a sequence. With no tools, every tool is taken to exist, to
// match its pin and to accept any arguments. With no resolver, links are not followed.
func NewRunner(p *policy.Policy, tools []catalog.Tool, resolve policy.Resolver) *Runner {
	return Runner{policy: p, resolve: resolve, pins: p.Document().Tools, now: time.Unix(0, 0), counts: audit.Counts{}}.WithTools(tools)
}

// WithTools returns a runner that knows other definitions of the tools. It shares r's counts, and has a clock of its own.
func (r Runner) WithTools(tools []catalog.Tool) *Runner {
	r.definitions = nil
	if len(tools) > 0 {
		r.definitions = map[string]*policy.Definition{}
	}
	for _, t := range tools {
		r.definitions[t.Name] = policy.NewDefinition(t)
	}
	return &r
}

// Run decides a case, as often as it says, and returns an error if a decision is not the expected one.
func (r *Runner) Run(c Case) (err error) {
	r.now = r.now.Add(c.After)
	for _, kind := range c.Effects {
		if effects := r.policy.Effects(r.call(c)); !slices.ContainsFunc(effects, func(e catalog.Effect) bool { return e.Kind == kind }) {
			err = fmt.Errorf("expected the effect %s, but the call would %s", kind, policy.Describe(effects))
		}
	}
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
	call := r.call(c)
	switch {
	case c.Resource != "":
		return r.policy.ResourceFor(c.Resource, false, call)
	case c.Prompt != "":
		return r.policy.Prompt(c.Prompt)
	}
	d := r.policy.Evaluate(call)
	entry := &audit.Entry{Record: audit.Record{Grant: c.Grant, Session: c.Session}, Charges: d.Charges}
	if charge, wait := r.counts.Exceeded(entry, r.now); wait > 0 {
		return charge.Denial(wait)
	}
	entry.Decide(d)
	r.counts.Charge(entry, r.now)
	return d
}

func (r *Runner) call(c Case) policy.Call {
	definition := r.definitions[c.Tool]
	if r.definitions == nil {
		definition = policy.NewDefinition(catalog.Tool{Name: c.Tool, Digest: r.pins[c.Tool].Pin})
	}
	call := policy.Call{
		Tool: c.Tool, Arguments: policy.ParseArguments(c.Arguments), Definition: definition, Resolve: r.resolve, Approved: c.Approved, Home: r.Home, Recorded: c.Recorded,
	}
	if r.Folder != "" {
		call.Bases = []string{r.Folder}
	}
	return call
}
