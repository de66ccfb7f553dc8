package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// A Charge is an amount to add to a count before a call is sent. The count is
// named by Counter, Window and Scope, and may not pass Max in any span of Window.
type Charge struct {
	Rule    string
	Counter string
	Window  time.Duration // whole seconds
	Scope   Scope
	Max     decimal.Decimal
	Amount  decimal.Decimal // from 0 to Max
	OnDeny  string
}

// Denial is the decision for a call that the count has no room for until retryAfter has passed.
func (c Charge) Denial(retryAfter time.Duration) Decision {
	wait := max(time.Second, (retryAfter + time.Second - 1).Truncate(time.Second))
	text := fmt.Sprintf("%s is reached. Try again in %s. %s", c.describe(), wait, c.OnDeny)
	return deny(c.Rule, strings.TrimSpace(text))
}

func (c Charge) describe() string {
	return fmt.Sprintf("the limit %s of %s per %s", quote(c.Counter), c.Max, Window(c.Window/time.Second))
}

func (c Charge) sameCount(d Charge) bool {
	return c.Counter == d.Counter && c.Window == d.Window && c.Scope == d.Scope
}

// A countKey names a count within one policy.
type countKey struct {
	counter string
	window  Window
	scope   Scope
}

func (l Limit) key() countKey { return countKey{l.Counter, l.Window, cmp.Or(l.Scope, ScopeGrant)} }

// limit spells out the shorthand.
func (l *RateLimit) limit(tool string) Limit {
	return Limit{
		Description: l.Description, Counter: "rate_limit:" + tool,
		Window: l.Window, Max: l.Max, Scope: cmp.Or(l.Scope, ScopeSession), OnDeny: l.OnDeny,
	}
}

// A limit is a [Limit], compiled.
type limit struct {
	charge Charge
	from   Path // where the amount is, if it is not fixed
}

func compileLimit(id string, l Limit) limit {
	return limit{from: l.IncrementFrom, charge: Charge{
		Rule: id, Counter: l.Counter, Window: l.Window.Duration(), Scope: l.key().scope,
		Max: exact(l.Max), Amount: exact(cmp.Or(l.Increment, "1")), OnDeny: l.OnDeny,
	}}
}

// price returns what the limit charges for a call, or why it refuses the call whatever the count is.
func (l *limit) price(args Arguments) (c Charge, refusal string) {
	c = l.charge
	if l.from != nil {
		var ok bool
		if c.Amount, ok = sum(l.from, args); !ok {
			return c, fmt.Sprintf("%s must be a number that is not negative, as it counts toward %s.", l.from, c.describe())
		}
	}
	if c.Amount.GreaterThan(c.Max) {
		return c, fmt.Sprintf("this call alone is over %s, so waiting will not help.", c.describe())
	}
	return c, ""
}

// sum adds up the values at path, which must all be numbers and not negative.
func sum(path Path, args Arguments) (total decimal.Decimal, ok bool) {
	total, ok = decimal.Zero, true
	path.each(args.object, func(v any) {
		n, isNumber := v.(json.Number)
		switch ok = ok && isNumber && compareNumbers(n, "0") >= 0; {
		case ok && total.IsZero():
			total = exact(n)
		case ok:
			total = total.Add(exact(n))
		}
	})
	return total, ok
}

// priceAll allows a call with its charges, or denies it. Of several charges to one count, the largest stands.
func priceAll(limits []limit, args Arguments) Decision {
	var charges []Charge
	for i := range limits {
		c, refusal := limits[i].price(args)
		if refusal != "" {
			return deny(c.Rule, strings.TrimSpace(refusal+" "+c.OnDeny))
		}
		if same := slices.IndexFunc(charges, c.sameCount); same < 0 {
			charges = append(charges, c)
		} else if c.Amount.GreaterThan(charges[same].Amount) {
			charges[same] = c
		}
	}
	return Decision{Outcome: Allow, Charges: slices.Clip(charges)}
}
