package policy

import (
	"fmt"
	"strings"

	"github.com/toolward/toolward/internal/text/plain"
)

// A rule is a [Rule], compiled.
type rule struct {
	id         string
	onDeny     string
	conditions []condition
}

// A condition is a [Condition], compiled for the kind of rule that it is in.
type condition struct {
	path    Path
	test    test
	every   bool    // with "*", every element must hold, rather than one
	missing verdict // when the argument is missing or null
	text    string  // the condition in words
}

// compileRules compiles the checked rules under one key, such as "all_tools.deny_if".
func compileRules(key string, rules []Rule) []rule {
	compiled := make([]rule, len(rules))
	for i, r := range rules {
		compiled[i] = rule{id: fmt.Sprintf("%s[%d]", key, i), onDeny: r.OnDeny}
		for _, c := range r.Conditions {
			compiled[i].conditions = append(compiled[i].conditions, compileCondition(c, strings.HasSuffix(key, "require")))
		}
	}
	return compiled
}

func compileCondition(c Condition, required bool) condition {
	operand, _, _ := decodeValue(c.Value) // Parse has accepted both
	test, _ := newTest(c.Op, operand)
	if c.IgnoreCase {
		test = caselessTest(c.Op, operand)
	}
	missing := doubt("is missing")
	switch {
	case c.Optional:
		missing = plainly(required)
	case c.Op == OpExists:
		missing = test(nil, nil).not()
	case c.Op == OpEq && operand == true:
		missing = plainly(false)
	}
	return condition{path: c.Path, test: test, every: required, missing: missing, text: c.String()}
}

var operatorWords = map[Operator]string{
	OpEq: "is", OpNeq: "is not", OpIn: "is one of", OpNotIn: "is none of",
	OpLt: "is less than", OpLte: "is at most", OpGt: "is more than", OpGte: "is at least",
	OpRegex: "matches", OpContains: "contains", OpWithin: "is a path within", OpHostIn: "is a URL on",
}

// String returns the condition in words, as in "args.amount is at most 500".
func (c Condition) String() string {
	is := " is "
	if string(c.Value) == "false" {
		is = " is not "
	}
	switch c.Op {
	case OpExists:
		return c.Path.String() + is + "given"
	case OpPublicURL:
		return c.Path.String() + is + "a public URL"
	}
	text := c.Path.String() + " " + operatorWords[c.Op] + " " + plain.Clip(string(c.Value), 300)
	if c.IgnoreCase {
		text += " in any letter case"
	}
	return text
}

func (c *condition) judge(call *Call) verdict {
	result := plainly(c.every)
	c.path.each(call.Arguments.object, func(arg any) {
		v := c.missing
		if _, lost := arg.(mistyped); lost {
			v = doubt("is inside a value of the wrong type")
		} else if arg != nil {
			v = c.test(arg, call)
		}
		if c.every {
			result = result.and(v)
		} else {
			result = result.or(v)
		}
	})
	return result
}

// judge returns the rule's verdict and, unless it holds, the condition that decided it.
func (r *rule) judge(call *Call) (result verdict, decider *condition) {
	result = plainly(true)
	for i := 0; i < len(r.conditions) && result.truth != fails; i++ {
		if v := r.conditions[i].judge(call); v.truth < result.truth {
			result, decider = v, &r.conditions[i]
		}
	}
	return result, decider
}

// firstAgainst finds the first rule whose truth is not the harmless one, and says why.
func firstAgainst(rules []rule, harmless truth, call *Call) (id, why string) {
	for i := range rules {
		if v, decider := rules[i].judge(call); v.truth != harmless {
			return rules[i].id, rules[i].explain(v, decider)
		}
	}
	return "", ""
}

func (r *rule) explain(v verdict, decider *condition) string {
	switch {
	case v.truth == inDoubt:
		return strings.TrimSpace(fmt.Sprintf("%s %s, so it cannot be told whether %s. %s", decider.path, v.why, decider.text, r.onDeny))
	case r.onDeny != "":
		return r.onDeny
	case v.truth == fails:
		return "it is required that " + decider.text + "."
	case len(r.conditions) == 0:
		return "this rule applies to every call."
	}
	texts := make([]string, len(r.conditions))
	for i, c := range r.conditions {
		texts[i] = c.text
	}
	return strings.Join(texts, " and ") + "."
}
