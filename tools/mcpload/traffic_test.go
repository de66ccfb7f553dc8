package main

import (
	"slices"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

func TestTrafficIsSeededVariedAndAllowed(t *testing.T) {
	calls := traffic(1)
	if !slices.Equal(calls, traffic(1)) || slices.Equal(calls, traffic(2)) {
		t.Error("the seed does not decide the traffic")
	}
	p, err := policy.Load([]byte(trafficPolicy))
	if err != nil {
		t.Fatal(err)
	}
	definitions := map[string]*policy.Definition{}
	for _, tool := range tools {
		definitions[tool.Name] = policy.NewDefinition(catalog.Tool{Name: tool.Name, InputSchema: tool.InputSchema})
	}
	var sizes []int
	for _, c := range calls {
		d := p.Evaluate(policy.Call{Tool: c.tool, Arguments: policy.ParseArguments([]byte(c.arguments)), Definition: definitions[c.tool]})
		if d.Outcome != policy.Allow || len(d.Charges) == 0 {
			t.Fatalf("%v: got %+v, want it allowed and charged", c, d)
		}
		sizes = append(sizes, len(c.arguments))
	}
	if slices.Min(sizes) > 10 || slices.Max(sizes) < 10_000 {
		t.Errorf("arguments have only %d to %d bytes", slices.Min(sizes), slices.Max(sizes))
	}
}
