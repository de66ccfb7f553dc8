package policyedit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// maxOffered bounds the arguments of one tool that rules are offered for.
const maxOffered = 100

// The keys of a tool's entry that hold lists.
const (
	Require   = "require"
	DenyIf    = "deny_if"
	ApproveIf = "approve_if"
	Limits    = "limits"
)

// dailySum stands among the operators for a limit on what an argument adds up to.
const dailySum policy.Operator = "daily_sum"

var wording = map[policy.Operator]string{
	policy.OpEq: "is", policy.OpNeq: "is not", policy.OpIn: "is one of", policy.OpNotIn: "is none of",
	policy.OpLt: "is less than", policy.OpLte: "is at most", policy.OpGt: "is more than", policy.OpGte: "is at least",
	policy.OpRegex: "matches the pattern", policy.OpContains: "contains", policy.OpExists: "is given",
	policy.OpWithin: "is a path inside", policy.OpHostIn: "is a URL on the hosts", policy.OpPublicURL: "is a public URL",
	dailySum: "adds up, in a day, to at most",
}

// An Offer is a test that suits one of a tool's arguments.
type Offer struct {
	Key      string // names it in a form
	Argument string // as in "amount (number)"
	Label    string // as in "amount is at most"

	path policy.Path
	op   policy.Operator
	kind string // the JSON type of the value that is tested
}

// Offers returns the tests that fit each argument's type in the tool's schema, the likeliest first.
func Offers(entry catalog.Entry) []Offer {
	var offers []Offer
	parameters := entry.Tool.Parameters()
	for _, p := range parameters[:min(len(parameters), maxOffered)] {
		path, kind := policy.Path(p.Path), strings.TrimSuffix(p.Type, "|null")
		if kind == "array" && p.ItemType != "" && p.ItemType != "object" {
			path, kind = append(slices.Clone(path), "*"), p.ItemType
		}
		name, about := strings.Join(path, "."), cmp.Or(kind, "any type")
		if len(p.Enum) > 0 {
			about = strings.Join(p.Enum[:min(len(p.Enum), 6)], ", ")
		}
		for _, op := range operatorsFor(kind, signalOf(entry, p)) {
			if op != dailySum || !slices.Contains(path, "*") {
				offers = append(offers, Offer{string(op) + " " + path.String(), name + " (" + about + ")", name + " " + wording[op], path, op, kind})
			}
		}
	}
	return offers
}

func signalOf(entry catalog.Entry, p catalog.Parameter) catalog.SignalID {
	for _, s := range entry.Signals {
		if strings.TrimSuffix(s.Parameter, ".*") == strings.Join(p.Path, ".") {
			return s.ID
		}
	}
	return ""
}

func operatorsFor(kind string, signal catalog.SignalID) []policy.Operator {
	numbers := []policy.Operator{policy.OpLte, policy.OpLt, policy.OpGt, policy.OpGte, dailySum}
	equality := []policy.Operator{policy.OpEq, policy.OpNeq, policy.OpIn, policy.OpNotIn}
	text := []policy.Operator{policy.OpRegex, policy.OpContains}
	paths, urls := []policy.Operator{policy.OpWithin}, []policy.Operator{policy.OpHostIn, policy.OpPublicURL}
	given := []policy.Operator{policy.OpExists}
	switch {
	case kind == "number" || kind == "integer":
		return slices.Concat(numbers, equality, given)
	case kind == "boolean":
		return []policy.Operator{policy.OpEq, policy.OpExists}
	case kind == "object" || kind == "array":
		return given
	case signal == catalog.SignalPath:
		return slices.Concat(paths, equality, text, given)
	case signal == catalog.SignalURL:
		return slices.Concat(urls, equality, text, given)
	case kind == "string":
		return slices.Concat(equality, text, paths, urls, given)
	}
	return slices.Concat(equality, text, numbers, given)
}

// Add puts the offered test under one of a tool's lists, with a value as a person typed it.
// A sum can only be required, and goes under the limits.
func (o Offer) Add(doc *policy.Document, tool, list, typed string) error {
	value, err := o.value(strings.TrimSpace(typed))
	if err != nil {
		return fmt.Errorf("%s: %w", o.Label, err)
	}
	if rulesUnder(new(policy.Tool), list) == nil {
		return fmt.Errorf("%q is not a kind of rule", list)
	} else if o.op == dailySum && list != Require {
		return fmt.Errorf("%s: calls past a daily sum are always denied, so choose \"Require that\"", o.Label)
	}
	Change(doc, tool, func(t *policy.Tool) {
		if o.op == dailySum {
			t.Limits = append(t.Limits, policy.Limit{
				Counter: tool + "_" + strings.Join(o.path, "_"), Window: policy.Day, Max: json.Number(value), Scope: policy.ScopeGrant, IncrementFrom: o.path,
			})
			return
		}
		rules := rulesUnder(t, list)
		*rules = append(*rules, policy.Rule{Conditions: []policy.Condition{{Path: o.path, Op: o.op, Value: value}}})
	})
	return nil
}

func (o Offer) value(typed string) (json.RawMessage, error) {
	switch o.op {
	case policy.OpExists, policy.OpPublicURL:
		return scalar("boolean", cmp.Or(typed, "true"))
	case policy.OpLt, policy.OpLte, policy.OpGt, policy.OpGte, dailySum:
		return scalar("number", typed)
	case policy.OpRegex, policy.OpContains:
		return scalar("string", typed)
	case policy.OpEq, policy.OpNeq:
		return scalar(o.kind, typed)
	}
	kind := o.kind
	if o.op == policy.OpWithin || o.op == policy.OpHostIn {
		kind = "string"
	}
	var list []json.RawMessage
	if json.Unmarshal([]byte(typed), &list) == nil && list != nil {
		return json.RawMessage(typed), nil
	}
	for item := range strings.SplitSeq(typed, ",") {
		value, err := scalar(kind, strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return json.Marshal(list)
}

func scalar(kind, typed string) (json.RawMessage, error) {
	isBoolean := typed == "true" || typed == "false"
	isNumber := json.Valid([]byte(typed)) && strings.ContainsAny(typed[:1], "-0123456789")
	switch {
	case typed == "":
		return nil, errors.New("give a value")
	case kind == "boolean" && !isBoolean:
		return nil, errors.New("the value must be true or false")
	case (kind == "number" || kind == "integer") && !isNumber:
		return nil, errors.New("the value must be a number, such as 1000 or 2.5")
	case kind != "string" && (isBoolean || isNumber):
		return json.RawMessage(typed), nil
	}
	return json.Marshal(typed)
}

func rulesUnder(t *policy.Tool, list string) *[]policy.Rule {
	return map[string]*[]policy.Rule{Require: &t.Require, DenyIf: &t.DenyIf, ApproveIf: &t.ApproveIf}[list]
}

// A Clause is one of a tool's rules or limits, in words.
type Clause struct {
	Key  string // for Remove, as in "deny_if/0"
	Text string
}

// Clauses returns what a tool's entry says beyond its mode and its rate.
func Clauses(t policy.Tool) []Clause {
	var clauses []Clause
	for _, list := range [][2]string{{Require, "Require that "}, {DenyIf, "Deny if "}, {ApproveIf, "Ask if "}} {
		for i, rule := range *rulesUnder(&t, list[0]) {
			var conditions []string
			for _, c := range rule.Conditions {
				conditions = append(conditions, c.String())
			}
			if conditions != nil {
				clauses = append(clauses, Clause{list[0] + "/" + strconv.Itoa(i), list[1] + strings.Join(conditions, " and ")})
			}
		}
	}
	for i, l := range t.Limits {
		if t.RateLimit == nil && i == slices.IndexFunc(t.Limits, countsCalls) {
			continue
		}
		what := "The count " + l.Counter
		if l.IncrementFrom != nil {
			what = "The sum of " + l.IncrementFrom.String()
		}
		clauses = append(clauses, Clause{Limits + "/" + strconv.Itoa(i), fmt.Sprintf("%s is at most %s per %s", what, l.Max, l.Window)})
	}
	return clauses
}

// Remove takes a clause out of a tool's entry.
func Remove(doc *policy.Document, tool, key string) {
	list, index, _ := strings.Cut(key, "/")
	i, err := strconv.Atoi(index)
	if _, named := doc.Tools[tool]; err != nil || !named {
		return
	}
	Change(doc, tool, func(t *policy.Tool) {
		if rules := rulesUnder(t, list); rules != nil {
			*rules = removeAt(*rules, i)
		} else if list == Limits {
			t.Limits = removeAt(t.Limits, i)
		}
	})
}
