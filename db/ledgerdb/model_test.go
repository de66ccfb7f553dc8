package ledgerdb

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

// A ledgerModel is the reference for limits: a list of every charge, summed afresh each time.
type ledgerModel []*audit.Entry

func (m ledgerModel) fits(charge policy.Charge, since time.Time) bool {
	sum := charge.Amount
	for _, e := range m {
		for _, c := range e.Charges {
			if c.Counter == charge.Counter && e.Time.After(since) && e.Outcome != audit.NotSent {
				sum = sum.Add(c.Amount)
			}
		}
	}
	return sum.Cmp(charge.Max) <= 0
}

// TestLimiterAgainstModel checks both promises: no span of a window's length admits more than
// its maximum, and quota comes back at most a sixtieth of the window late.
func TestLimiterAgainstModel(t *testing.T) {
	contract(t, func(f *fixture) {
		for seed := range uint64(6) {
			random := rand.New(rand.NewPCG(seed, 1))
			windows := []time.Duration{time.Second, 7 * time.Second, time.Minute}
			var model ledgerModel
			refusals := 0
			for range 250 {
				f.advance(time.Duration(random.ExpFloat64() * float64(20*time.Millisecond<<seed)))
				var charges []policy.Charge
				for i, window := range windows {
					if random.IntN(3) > 0 {
						charge := perMinute(fmt.Sprint(seed, "-", i), "0", fmt.Sprint(3*(i*i+1)))
						charge.Window, charge.Amount = window, decimal.New(random.Int64N(200), -2)
						charges = append(charges, charge)
					}
				}
				may, must := true, true
				for _, c := range charges {
					may = may && model.fits(c, f.now().Add(-c.Window))
					must = must && model.fits(c, f.now().Add(-c.Window-c.Window/60))
				}
				store, e := []*Ledger{f.a, f.b}[random.IntN(2)], entryFor(charges...)
				if admitted := f.admit(store, e); admitted && !may || !admitted && must {
					f.Fatalf("seed %d: admitted is %v for %+v", seed, admitted, charges)
				} else if !admitted {
					refusals++
					continue
				}
				if model = append(model, e); random.IntN(10) == 0 {
					unsent := model[max(len(model)-1-random.IntN(4), 0)]
					unsent.Outcome = audit.NotSent
					store.Settle(unsent)
					f.ok(store.Flush())
				}
			}
			if refusals < 20 || len(model) < 20 {
				f.Errorf("seed %d tests little: %d admitted, %d refused", seed, len(model), refusals)
			}
		}
	})
}
