package console

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/policy"
)

const (
	maxCharges  = 256  // of one call
	maxExponent = 1000 // of an amount; arithmetic takes as long as the number is
	maxValues   = 64 << 10
)

// adopt makes an entry the grant's own, whatever it claims, and refuses what no gateway would send.
func (v laptopRequest) adopt(e *audit.Entry) error {
	e.Organization, e.Server, e.Grant, e.ChargedAt = v.Server.Organization, v.Server.Name, v.Grant.Name, time.Time{}
	e.Observe, e.Serials = v.Caller().Observe, v.Caller().Serials
	for _, text := range []*string{&e.Session, &e.Method, &e.Tool, &e.Target, &e.Rule, &e.Message, &e.Chain, &e.Approver, &e.Policy, &e.ToolDigest, &e.ArgumentsDigest, (*string)(&e.Outcome)} {
		*text = clip(*text)
	}
	e.ArgumentNames = e.ArgumentNames[:min(len(e.ArgumentNames), 100)]
	for i, name := range e.ArgumentNames {
		e.ArgumentNames[i] = clip(name)
	}
	e.Effects = slices.DeleteFunc(catalog.EveryEffect(), func(kind catalog.EffectKind) bool { return !slices.Contains(e.Effects, kind) })
	if !v.Server.RecordValues || len(e.Arguments) > maxValues {
		e.Arguments = nil
	}
	if e.Decision != audit.Allowed && e.Decision != audit.Denied || len(e.Charges) > maxCharges || slices.ContainsFunc(e.Charges, invalidCharge) {
		return team.Invalid("", "An entry has an impossible decision or charge.")
	}
	e.Charges = slices.DeleteFunc(e.Charges, func(c policy.Charge) bool { return laptop.SpansGrants(c) && !v.mayCharge(c) })
	return nil
}

// mayCharge keeps a grant from using up others' counts that its own policy has no part in.
func (v laptopRequest) mayCharge(c policy.Charge) bool {
	if v.Policy == nil {
		return false
	}
	limits, known := v.limits.Load(v.Server.ID + " " + v.Grant.Policy)
	if !known || limits.(policyLimits).digest != v.Policy.Digest() {
		limits = policyLimits{v.Policy.Digest(), limitsOf(v.Policy.Document())}
		v.limits.Store(v.Server.ID+" "+v.Grant.Policy, limits)
	}
	return slices.ContainsFunc(limits.(policyLimits).all, func(l policy.Limit) bool {
		return l.Counter == c.Counter && l.Window.Duration() == c.Window && l.Scope == c.Scope
	})
}

// policyLimits are the limits of one version of a policy.
type policyLimits struct {
	digest string
	all    []policy.Limit
}

func invalidCharge(c policy.Charge) bool {
	tooLarge := func(d decimal.Decimal) bool {
		return max(d.Exponent(), -d.Exponent()) > maxExponent || d.NumDigits() > maxExponent
	}
	return tooLarge(c.Amount) || tooLarge(c.Max) || c.Amount.IsNegative() || c.Amount.GreaterThan(c.Max) || c.Window < time.Second || len(c.Counter) > 2000
}

func admission(e *audit.Entry) laptop.Admission {
	return laptop.Admission{Decision: e.Decision, Rule: e.Rule, Message: e.Message, Observed: e.Observed}
}

func (v laptopRequest) receipts() string { return "receipt for " + v.Grant.ID }

func (v laptopRequest) store(entries []audit.Entry) error {
	adopted := make([]*audit.Entry, len(entries))
	for i := range entries {
		adopted[i] = &entries[i]
		if err := v.adopt(adopted[i]); err != nil {
			return err
		}
	}
	return v.state.Admit(v.ctx, adopted)
}

func (v laptopRequest) admit(entries []audit.Entry) (_ []laptop.Admission, err error) {
	for i := range entries {
		entries[i].Time, entries[i].Outcome = time.Time{}, ""
	}
	if err := v.store(entries); err != nil {
		return nil, err
	}
	admissions := make([]laptop.Admission, len(entries))
	for i, e := range entries {
		admissions[i] = admission(&e)
		if e.Passes() {
			kept := audit.Record{ID: e.ID, Organization: e.Organization, Server: e.Server, Grant: e.Grant, Session: e.Session}
			if admissions[i].Receipt, err = v.Hub.Vault.Seal(v.receipts(), audit.Entry{Record: kept, Charges: e.Charges, Serials: e.Serials, ChargedAt: e.ChargedAt}); err != nil {
				return nil, err
			}
		}
	}
	return admissions, nil
}

func (v laptopRequest) check(e audit.Entry) (laptop.Admission, error) {
	err := v.adopt(&e)
	if err == nil {
		err = v.state.Check(v.ctx, &e)
	}
	return admission(&e), err
}

func (v laptopRequest) settle(settlements []laptop.Settlement) (none, error) {
	for _, s := range settlements {
		e := new(audit.Entry)
		if s.Receipt == "" || v.Hub.Vault.Open(v.receipts(), s.Receipt, e) != nil {
			return none{}, team.Invalid("", "A receipt is not one that this grant was given.")
		}
		e.Outcome, e.Latency = audit.Outcome(clip(string(s.Outcome))), s.Latency
		v.state.Settle(e)
	}
	return none{}, nil
}

// unlimited is a limit that any charge fits under.
var unlimited = decimal.New(1, maxExponent)

// backlog records calls as they were decided on the laptop, at their own times. Those that may have run
// are charged from now on, whether or not they fit, unless they would have left their windows already.
func (v laptopRequest) backlog(entries []audit.Entry) (none, error) {
	var ids []int64
	for i := range entries {
		e := &entries[i]
		e.Charges = slices.DeleteFunc(e.Charges, func(c policy.Charge) bool {
			return e.Outcome == audit.NotSent || !e.Time.IsZero() && v.state.Now().Sub(e.Time) > c.Window
		})
		for j := range e.Charges {
			e.Charges[j].Max = unlimited
		}
		if e.ID != 0 {
			ids = append(ids, e.ID)
		}
	}
	received, err := v.teams.Received(v.ctx, v.Grant.ID, ids)
	if err != nil {
		return none{}, err
	}
	if err := v.store(slices.DeleteFunc(entries, func(e audit.Entry) bool { return slices.Contains(received, e.ID) })); err != nil {
		return none{}, err
	}
	return none{}, v.teams.NoteReceived(v.ctx, v.Grant.ID, ids)
}
