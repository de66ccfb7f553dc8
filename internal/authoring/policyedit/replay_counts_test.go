package policyedit

import (
	"testing"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/policy"
)

func TestReplayCountsCallsWithAndWithoutValuesTogether(t *testing.T) {
	draft, err := policy.Load([]byte(`{"version": "1", "default": "deny", "tools": {"t": {"rate_limit": {"max": 1, "window": 60}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	bare := audit.Record{Method: "tools/call", Tool: "t", Decision: audit.Allowed}
	named := bare
	named.ArgumentNames = []string{"a"}
	if got := Compare(nil, draft, nil, []audit.Record{bare, named}).Differences; len(got) != 1 || got[0].Now != "deny" {
		t.Errorf("got %+v, want the second call denied", got)
	}
}
