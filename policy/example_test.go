package policy_test

import (
	"fmt"
	"log"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

func Example() {
	p, err := policy.Load([]byte(`{"version": "1", "default": "deny", "tools": {"pay": {
		"deny_if": [{"conditions": [{"path": "args.amount", "op": "gt", "value": 500}]}],
		"limits": [{"counter": "paid", "window": "day", "max": 2000, "increment_from": "args.amount"}]
	}}}`))
	if err != nil {
		log.Fatal(err)
	}
	tool, err := catalog.ParseTool([]byte(`{"name": "pay", "inputSchema": {"type": "object"}}`))
	if err != nil {
		log.Fatal(err)
	}
	definition := policy.NewDefinition(tool)
	judge := func(args string) policy.Decision {
		return p.Evaluate(policy.Call{Tool: "pay", Arguments: policy.ParseArguments([]byte(args)), Definition: definition})
	}

	small := judge(`{"amount": 19.99}`)
	fmt.Println(small.Outcome, small.Charges[0].Counter, small.Charges[0].Amount)
	fmt.Println(judge(`{"amount": 900}`).Message)
	// Output:
	// allow paid 19.99
	// Denied by policy (rule deny_if[0]): args.amount is more than 500.
}
