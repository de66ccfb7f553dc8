package recommend

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// dailyCounter is the counter that the Financial tools share under [Options.DailyCap].
const dailyCounter = "daily_amount"

// supervise adds a pin and argument rules for the definitions that share one name.
func supervise(tool *policy.Tool, entries []catalog.Entry, o Options) {
	if o.Exact {
		// Of two definitions one can be pinned, and the other is then withheld.
		tool.Pin = slices.MaxFunc(entries, func(a, b catalog.Entry) int { return a.Risk.Rank() - b.Risk.Rank() }).Tool.Digest
	}
	for _, e := range entries {
		parameters := e.Tool.Parameters()
		if len(o.Roots) > 0 {
			roots, _ := json.Marshal(o.Roots) // strings always can be
			confine(tool, arguments(e, parameters, catalog.SignalPath, "string"), policy.OpWithin, roots)
		}
		confine(tool, arguments(e, parameters, catalog.SignalURL, "string"), policy.OpPublicURL, json.RawMessage("true"))
		if o.DailyCap != "" && e.Category == catalog.Financial {
			capAmount(tool, arguments(e, parameters, catalog.SignalAmount, "number", "integer"), o.DailyCap)
		}
	}
}

// An argument is where a call holds the values that a signal is about.
type argument struct {
	path     policy.Path
	required bool
}

// arguments returns the parameters that carry a signal and can hold one of the types, alone or in a list.
func arguments(e catalog.Entry, parameters []catalog.Parameter, id catalog.SignalID, types ...string) []argument {
	fits := func(declared string) bool {
		return declared == "" || slices.ContainsFunc(types, func(t string) bool { return strings.Contains(declared, t) })
	}
	var found []argument
	for _, p := range parameters {
		if !slices.Contains(e.Signals, catalog.Signal{ID: id, Parameter: strings.Join(p.Path, ".")}) {
			continue
		}
		required := p.Required && len(p.Path) == 1 && !strings.Contains(p.Type, "null")
		if fits(p.Type) {
			found = append(found, argument{p.Path, required})
		} else if strings.Contains(p.Type, "array") && fits(p.ItemType) {
			found = append(found, argument{append(slices.Clone(p.Path), "*"), required})
		}
	}
	return found
}

func confine(tool *policy.Tool, arguments []argument, op policy.Operator, value json.RawMessage) {
	for _, a := range arguments {
		tool.Require = appendNew(tool.Require, policy.Rule{
			Conditions: []policy.Condition{{Path: a.path, Op: op, Value: value, Optional: !a.required}},
		})
	}
}

// capAmount counts the likeliest amount toward the cap. A call without it is
// denied, so counting every candidate would deny the calls that use only one.
func capAmount(tool *policy.Tool, amounts []argument, limit json.Number) {
	if len(amounts) == 0 {
		return
	}
	likelihood := func(a argument) (score int) {
		if a.required {
			score += 2
		}
		if strings.Contains(strings.ToLower(strings.Join(a.path, ".")), "amount") {
			score++
		}
		return score
	}
	amount := slices.MaxFunc(amounts, func(a, b argument) int { return likelihood(a) - likelihood(b) })
	tool.Limits = appendNew(tool.Limits, policy.Limit{
		Counter: dailyCounter, Window: policy.Day, Max: limit, Scope: policy.ScopeGrant, IncrementFrom: amount.path,
	})
}

func appendNew[T any](list []T, v T) []T {
	if slices.ContainsFunc(list, func(had T) bool { return reflect.DeepEqual(had, v) }) {
		return list
	}
	return append(list, v)
}
