package policy_test

import (
	"encoding/json"
	"math/rand/v2"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/policy"
)

// The reference model restates the manual as plainly as it can, over small
// numbers, and shares no code with the evaluator. A truth is "yes", "no" or "doubt".

func modelTest(op policy.Operator, arg, value any) string {
	answer := map[bool]string{true: "yes", false: "no"}
	text, isText := arg.(string)
	n, isNumber := arg.(float64)
	bound, _ := value.(float64)
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	switch op {
	case "exists":
		return answer[value == true]
	case "eq", "in", "neq", "not_in":
		if reflect.TypeOf(arg) == reflect.TypeOf(list[0]) {
			return answer[slices.Contains(list, arg) == (op == "eq" || op == "in")]
		}
	case "lt", "lte", "gt", "gte":
		if isNumber {
			return answer[map[policy.Operator]bool{"lt": n < bound, "lte": n <= bound, "gt": n > bound, "gte": n >= bound}[op]]
		}
	case "regex":
		if isText {
			return answer[regexp.MustCompile(value.(string)).MatchString(text)]
		}
	case "within":
		if isText && path.IsAbs(text) && !slices.Contains(strings.Split(text, "/"), "..") {
			return answer[strings.HasPrefix(path.Clean(text)+"/", list[0].(string)+"/")]
		}
	case "contains":
		if elements, ok := arg.([]any); ok {
			var truths []string
			for _, element := range elements {
				truths = append(truths, modelTest("eq", element, value))
			}
			return firstOf(truths, "yes", "doubt", "no")
		}
		if part, ok := value.(string); ok && isText {
			return answer[strings.Contains(text, part)]
		}
	}
	return "doubt"
}

// firstOf returns the first of order that is among truths, or else the last.
func firstOf(truths []string, order ...string) string {
	for _, truth := range order {
		if slices.Contains(truths, truth) {
			return truth
		}
	}
	return order[len(order)-1]
}

func modelCondition(c policy.Condition, keys []string, v any, required bool) string {
	var value any
	_ = json.Unmarshal(c.Value, &value)
	object, isObject := v.(map[string]any)
	list, isList := v.([]any)
	switch {
	case v == nil && c.Optional && required, v == nil && !c.Optional && c.Op == "exists" && value == false:
		return "yes"
	case v == nil && (c.Optional || c.Op == "exists" || c.Op == "eq" && value == true):
		return "no"
	case v == nil:
		return "doubt"
	case len(keys) == 0:
		return modelTest(c.Op, v, value)
	case isObject && keys[0] != "*":
		return modelCondition(c, keys[1:], object[keys[0]], required)
	case isList && keys[0] == "0":
		return modelCondition(c, keys[1:], append(list, nil)[0], required)
	case isList && keys[0] == "*":
		var truths []string
		for _, element := range list {
			truths = append(truths, modelCondition(c, keys[1:], element, required))
		}
		if required {
			return firstOf(truths, "no", "doubt", "yes")
		}
		return firstOf(truths, "yes", "doubt", "no")
	}
	return "doubt"
}

func modelCounts(rules []policy.Rule, args map[string]any, required bool) bool {
	return slices.ContainsFunc(rules, func(r policy.Rule) bool {
		var truths []string
		for _, c := range r.Conditions {
			truths = append(truths, modelCondition(c, c.Path, args, required))
		}
		truth := firstOf(truths, "no", "doubt", "yes")
		return truth == "doubt" || (truth == "yes") != required
	})
}

// model returns a call's outcome, the kind of rule that decided it, and what it adds to each counter.
func model(doc *policy.Document, name string, args map[string]any) (policy.Outcome, string, map[string]float64) {
	tool, named := doc.Tools[name]
	all := doc.AllTools
	switch {
	case slices.ContainsFunc(doc.Hide, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }):
		return policy.Deny, "hide", nil
	case !named && doc.Default == "deny":
		return policy.Deny, "default", nil
	case tool.Action == "deny":
		return policy.Deny, "action", nil
	case modelCounts(slices.Concat(tool.Require, all.Require), args, true):
		return policy.Deny, "require", nil
	case modelCounts(slices.Concat(tool.DenyIf, all.DenyIf), args, false):
		return policy.Deny, "deny_if", nil
	}
	charges := map[string]float64{}
	for _, l := range slices.Concat(tool.Limits, all.Limits) {
		amount, ok := 1.0, true
		if l.IncrementFrom != nil {
			amount, ok = args[l.IncrementFrom[0]].(float64)
		}
		if most, _ := l.Max.Float64(); !ok || amount < 0 || amount > most {
			return policy.Deny, "limits", nil
		}
		charges[l.Counter] = max(charges[l.Counter], amount)
	}
	if tool.Action == "require_approval" || modelCounts(slices.Concat(tool.ApproveIf, all.ApproveIf), args, false) {
		return policy.NeedsApproval, "", charges
	}
	return policy.Allow, "", charges
}

// A generator draws policies and calls from so few parts that they often meet.
type generator struct{ *rand.Rand }

var toolNames = []string{"get_a", "get_b", "put_a", "run"}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func some[T any](g generator, draw func() T) (list []T) {
	for range pick(g, 0, 0, 0, 1, 1, 2) {
		list = append(list, draw())
	}
	return list
}

func (g generator) condition() policy.Condition {
	op, value, _ := strings.Cut(pick(g,
		`eq true`, `eq false`, `eq "a"`, `neq 2`, `neq true`, `in ["a","/r"]`, `not_in [0,2]`, `lt 2`, `lte 2`, `gt 0`, `gte 2`,
		`regex "^/r"`, `contains "a"`, `contains 2`, `exists true`, `exists false`, `within ["/r"]`), " ")
	keys := pick(g, "x", "x", "x", "y", "y", "x.*", "y.0", "x.k", "y.*.k")
	return policy.Condition{Path: strings.Split(keys, "."), Op: policy.Operator(op), Value: json.RawMessage(value), Optional: g.IntN(3) == 0}
}

func (g generator) rules(maxima map[string]json.Number) policy.Rules {
	rule := func() policy.Rule { return policy.Rule{Conditions: append(some(g, g.condition), g.condition())} }
	limit := func() policy.Limit {
		counter := pick(g, "c", "d")
		return policy.Limit{Counter: counter, Window: policy.Day, Max: maxima[counter], IncrementFrom: pick(g, nil, nil, policy.Path{"n"})}
	}
	return policy.Rules{Require: some(g, rule), DenyIf: some(g, rule), ApproveIf: some(g, rule), Limits: some(g, limit)}
}

func (g generator) document() *policy.Document {
	maxima := map[string]json.Number{"c": pick[json.Number](g, "2", "9"), "d": pick[json.Number](g, "3", "5")}
	doc := policy.New(pick(g, policy.ActionAllow, policy.ActionDeny))
	doc.Hide = pick(g, nil, nil, nil, []string{"get_*"}, []string{"*t*a", "run"})
	doc.AllTools = pick(g, &policy.Rules{}, new(g.rules(maxima)))
	doc.Tools = map[string]policy.Tool{}
	for range 3 {
		doc.Tools[pick(g, toolNames...)] = policy.Tool{Action: pick[policy.Action](g, "", "", "", "allow", "deny", "require_approval"), Rules: g.rules(maxima)}
	}
	return doc
}

func (g generator) value() any {
	switch g.IntN(8) {
	case 0, 1:
		return append([]any{}, some(g, g.value)...)
	case 2:
		return map[string]any{"k": g.value()}
	}
	return pick[any](g, nil, true, false, -1.0, 0.0, 2.0, 2.5, "a", "ab", "/r", "/r/a", "/ra", "/r/../a")
}

func (g generator) arguments() (map[string]any, string) {
	args := map[string]any{"x": g.value(), "y": g.value(), "n": pick[any](g, 0.0, 0.5, 2.0, 4.0, -1.0, "1")}
	delete(args, pick(g, "x", "y", "n", "", "", ""))
	text, _ := json.Marshal(args)
	return args, string(text)
}

func TestEvaluatorAgreesWithModel(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	validate := editorSchema(t)
	seen := map[string]int{}
	for range 600 {
		doc := g.document()
		text := format(t, doc)
		p := load(t, text)
		if err := validate(text); err != nil {
			t.Fatal(err)
		}
		for range 50 {
			name := pick(g, toolNames...)
			args, argsText := g.arguments()
			outcome, kind, charges := model(doc, name, args)
			d := p.Evaluate(call(name, argsText))
			agree := d.Outcome == outcome && strings.Contains(d.Rule, kind) && len(d.Charges) == len(charges)
			for _, c := range d.Charges {
				agree = agree && c.Amount.InexactFloat64() == charges[c.Counter]
			}
			if !agree {
				t.Fatalf("%s %s: got %q, the model says %s %s %v\n%s", name, argsText, summary(d), outcome, kind, charges, text)
			}
			seen[outcome.String()+kind]++
		}
	}
	for kind, count := range seen {
		if len(seen) != 8 || count < 300 {
			t.Fatalf("too few of %s to mean much: %v", kind, seen)
		}
	}
}
