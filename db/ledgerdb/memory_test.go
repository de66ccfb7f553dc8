package ledgerdb

import (
	"testing"

	"github.com/toolward/toolward/internal/guard/flow"
)

func TestTrimmingAMemoryKeepsWhatIsSpared(t *testing.T) {
	contract(t, func(f *fixture) {
		one, other := flow.Agent{Name: "one"}, flow.Agent{Name: "other"}
		add := func(agent flow.Agent, gone flow.Trim, labels ...string) (sources []*flow.Source) {
			for _, label := range labels {
				sources = append(sources, &flow.Source{Facts: flow.Facts{Label: label}, Time: f.now()})
			}
			_, err := f.a.AddSources(f.Context(), agent, sources, gone)
			f.ok(err)
			return sources
		}
		left := func(agent flow.Agent) (labels string) {
			sources, err := f.b.Sources(f.Context(), agent, 0)
			f.ok(err)
			for _, s := range sources {
				labels += s.Label
			}
			return labels
		}
		add(other, flow.Trim{}, "x")
		s := add(one, flow.Trim{}, "a", "b", "c", "d", "e", "f")
		add(one, flow.Trim{Before: s[1].Serial, Gaps: []flow.Gap{{After: s[1].Serial, Before: s[3].Serial}, {After: s[3].Serial, Before: s[5].Serial}}}, "g")
		f.equal("with two spared", left(one), "bdfg")
		add(one, flow.Trim{Before: s[5].Serial}, "h")
		f.equal("with none", left(one), "fgh")
		f.equal("another agent's", left(other), "x")
	})
}
