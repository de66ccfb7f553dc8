package policycheck

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/testenv/dbtest"
	"github.com/toolward/toolward/policy"
)

// Each seed starts the ledger at another time of day, which a runner does not know.
func TestRunnerDecidesLimitsAsTheLedgerDoes(t *testing.T) {
	p, err := policy.Load([]byte(`{"version": "1", "default": "deny", "tools": {"t": {"limits": [
		{"counter": "short", "window": "minute", "max": 40}, {"counter": "long", "window": "hour", "max": 100, "scope": "server"}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	state, err := statedb.Open(t.Context(), dbtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	state.Now = func() time.Time { return now }
	allowed := p.Evaluate(policy.Call{Tool: "t", Arguments: policy.ParseArguments(nil), Definition: policy.NewDefinition(catalog.Tool{Name: "t"})})
	for seed := range uint64(4) {
		random, runner, verdicts := rand.New(rand.NewPCG(seed, 1)), NewRunner(p, nil, nil), map[audit.Verdict]int{}
		for i := range 500 {
			c := Case{Tool: "t", Grant: "g", Repeat: 1, After: time.Duration(random.IntN(700)) * time.Millisecond, Expect: policy.Allow}
			now = now.Add(c.After)
			e := &audit.Entry{Record: audit.Record{Server: fmt.Sprint(seed), Grant: c.Grant}}
			e.Decide(allowed)
			if err := state.Admit(t.Context(), []*audit.Entry{e}); err != nil {
				t.Fatal(err)
			}
			if e.Decision == audit.Denied {
				c.Expect, c.Rule, c.Message = policy.Deny, e.Rule, e.Message
			}
			if err := runner.Run(c); err != nil {
				t.Fatalf("seed %d, call %d: %v", seed, i, err)
			}
			verdicts[e.Decision]++
		}
		if verdicts[audit.Allowed] != 100 {
			t.Errorf("seed %d: got %v, want the hour's 100 allowed", seed, verdicts)
		}
	}
}
