//go:build !race

// These tests are long and have one goroutine, so the race detector would only slow them.

package recommend_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

func TestCorpusPoliciesLoadAndRestrict(t *testing.T) {
	file, err := os.Open(corpus.Path(t, "corpus/servers.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	dangerous := 0
	for item, err := range tooldef.Items(file) {
		if err != nil {
			t.Fatal(err)
		}
		var entries []catalog.Entry
		for _, tool := range item.Tools {
			entries = append(entries, catalog.Entry{Tool: tool, Assessment: classify.Tool(tool)})
		}
		for i := 0; i < len(recommend.Profiles()) && len(entries) > 0; i++ {
			options := recommend.Options{Profile: recommend.Profiles()[i], Exact: true, Roots: []string{"/srv"}, DailyCap: json.Number("100")}
			doc := recommend.Policy(entries, options)
			p := compile(t, doc)
			for _, e := range slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return !e.Category.Dangerous() && !e.Hostile() }) {
				dangerous++
				if !restricted(p, doc.Tools[e.Name], e, options.Profile) {
					t.Errorf("line %d: %s leaves %s (%s) too free", item.Line, options.Profile, e.Name, e.Category)
				}
			}
		}
	}
	if dangerous < 1000 {
		t.Errorf("only %d dangerous tools were checked", dangerous)
	}
}

func restricted(p *policy.Policy, rules policy.Tool, e catalog.Entry, profile recommend.Profile) bool {
	switch {
	case !p.Lists(e.Name, e.Digest):
		return true
	case e.Hostile():
		return false
	case profile == recommend.ReadOnly: // a tool that takes SQL or commands is listed, and only its reads are allowed
		return byEffects(p, e.Tool) == policy.Deny
	case profile == recommend.Guarded:
		return len(rules.Limits) == 1 && (e.Category == catalog.Execute || byEffects(p, e.Tool) == policy.NeedsApproval)
	case profile == recommend.Supervised:
		return rules.Action == policy.ActionRequireApproval && rules.Pin != "" && rules.Limits[0].Max == "10"
	}
	got := treatment(p, e.Tool, `{}`)
	return got == "deny_if[0]" && e.Category != catalog.Destructive || got == "allow 1/10" && e.Category == catalog.Execute
}

// byEffects decides a call with no arguments by its effects alone.
func byEffects(p *policy.Policy, tool catalog.Tool) policy.Outcome {
	call := policy.Call{Tool: tool.Name, Definition: policy.NewDefinition(tool)}
	call.Recorded = p.Effects(call)
	call.Definition = policy.NewDefinition(catalog.Tool{Name: tool.Name})
	return p.Evaluate(call).Outcome
}
