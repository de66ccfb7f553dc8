package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
)

// An Operator is the kind of test that a condition makes.
type Operator string

// The operators.
const (
	OpEq        Operator = "eq"
	OpNeq       Operator = "neq"
	OpIn        Operator = "in"
	OpNotIn     Operator = "not_in"
	OpLt        Operator = "lt"
	OpLte       Operator = "lte"
	OpGt        Operator = "gt"
	OpGte       Operator = "gte"
	OpRegex     Operator = "regex"
	OpContains  Operator = "contains"
	OpExists    Operator = "exists"
	OpWithin    Operator = "within"
	OpHostIn    Operator = "host_in"
	OpPublicURL Operator = "public_url"
)

// Operators returns every operator.
func Operators() []Operator {
	return []Operator{OpEq, OpNeq, OpIn, OpNotIn, OpLt, OpLte, OpGt, OpGte, OpRegex, OpContains, OpExists, OpWithin, OpHostIn, OpPublicURL}
}

// A truth has three values, ordered so that "and" is min and "or" is max.
type truth int8

const (
	fails truth = iota
	inDoubt
	holds
)

// A verdict is a truth and, for doubt, its cause: words that follow an argument's name.
type verdict struct {
	truth truth
	why   string
}

func plainly(b bool) verdict {
	if b {
		return verdict{truth: holds}
	}
	return verdict{truth: fails}
}

func doubt(why string) verdict { return verdict{inDoubt, why} }

func wrongType(arg any) verdict { return doubt("cannot be " + kindOf(arg)) }

func (v verdict) not() verdict { return verdict{holds - v.truth, v.why} }

func (v verdict) or(w verdict) verdict {
	if w.truth > v.truth {
		return w
	}
	return v
}

func (v verdict) and(w verdict) verdict {
	if w.truth < v.truth {
		return w
	}
	return v
}

// A test judges an argument that is present and not null.
type test func(arg any, call *Call) verdict

// newTest returns an operator's test, or says what is wrong with its operand.
func newTest(op Operator, operand any) (test, error) {
	switch op {
	case OpEq, OpNeq:
		if _, isList := operand.([]any); isList {
			return nil, errors.New(`it takes one value; for a list, use "in" or "not_in"`)
		}
		return amongTest([]any{operand}, op == OpEq)
	case OpIn, OpNotIn:
		list, ok := operand.([]any)
		if !ok {
			return nil, fmt.Errorf("it takes a list, not %s; put it in [ ]", kindOf(operand))
		}
		return amongTest(list, op == OpIn)
	case OpLt, OpLte, OpGt, OpGte:
		return orderTest(op, operand)
	case OpRegex:
		return regexTest(operand)
	case OpContains:
		return containsTest(operand)
	case OpWithin:
		return withinTest(operand)
	case OpHostIn:
		return hostTest(operand)
	case OpPublicURL:
		want, err := booleanOperand(operand)
		return publicTest(want), err
	case OpExists: // a test sees only arguments that are present
		want, err := booleanOperand(operand)
		return func(any, *Call) verdict { return plainly(want) }, err
	}
	return nil, fmt.Errorf("the operator %q has no test", op)
}

// caselessTest is newTest, for an operand that it has accepted, without regard to letter case.
func caselessTest(op Operator, operand any) test {
	if op == OpRegex {
		t, _ := regexTest(fmt.Sprint("(?i)", operand))
		return t
	}
	t, _ := newTest(op, foldCase(operand))
	return func(arg any, call *Call) verdict { return t(foldCase(arg), call) }
}

func foldCase(v any) any {
	switch v := v.(type) {
	case string:
		return cases.Fold().String(v)
	case []any:
		folded := make([]any, len(v))
		for i, element := range v {
			folded[i] = foldCase(element)
		}
		return folded
	}
	return v
}

func booleanOperand(operand any) (bool, error) {
	want, ok := operand.(bool)
	if !ok {
		return false, fmt.Errorf("it takes true or false, not %s", kindOf(operand))
	}
	return want, nil
}

func isScalar(v any) bool {
	switch v.(type) {
	case string, json.Number, bool:
		return true
	}
	return false
}

func checkScalar(operand any) error {
	switch {
	case operand == nil:
		return errors.New(`null counts as missing; test for it with "exists"`)
	case !isScalar(operand):
		return fmt.Errorf("it compares strings, numbers and booleans, not %s", kindOf(operand))
	}
	return nil
}

// equal compares a value with a scalar. Values of two types are in doubt: a server may convert "5" to 5.
func equal(v, scalar any) verdict {
	if reflect.TypeOf(v) != reflect.TypeOf(scalar) {
		return verdict{truth: inDoubt}
	}
	if n, ok := v.(json.Number); ok {
		return plainly(compareNumbers(n, scalar.(json.Number)) == 0)
	}
	return plainly(v == scalar)
}

func amongTest(list []any, want bool) (test, error) {
	for _, member := range list {
		if err := checkScalar(member); err != nil {
			return nil, err
		}
	}
	return func(arg any, _ *Call) verdict {
		typed := len(list) == 0 && isScalar(arg)
		for _, member := range list {
			same := equal(arg, member).truth
			if same == holds {
				return plainly(want)
			}
			typed = typed || same == fails
		}
		if !typed {
			return wrongType(arg)
		}
		return plainly(!want)
	}, nil
}

func orderTest(op Operator, operand any) (test, error) {
	bound, ok := operand.(json.Number)
	if !ok {
		return nil, fmt.Errorf("it takes a number without quotes, not %s", kindOf(operand))
	}
	below, at := op == OpLt || op == OpLte, op == OpLte || op == OpGte
	return func(arg any, _ *Call) verdict {
		n, ok := arg.(json.Number)
		if !ok {
			return wrongType(arg)
		}
		order := compareNumbers(n, bound)
		return plainly(order == 0 && at || order != 0 && order < 0 == below)
	}, nil
}

func regexTest(operand any) (test, error) {
	pattern, ok := operand.(string)
	if !ok {
		return nil, fmt.Errorf("it takes a pattern in a string, not %s", kindOf(operand))
	}
	if strings.ContainsRune(pattern, '\b') {
		return nil, errors.New(`in JSON, "\b" is a backspace; write a word boundary as "\\b"`)
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s; the syntax is RE2, which has no lookaround or backreferences", quote(err.Error()))
	}
	return stringTest(func(s string, _ *Call) verdict { return plainly(re.MatchString(s)) }), nil
}

func containsTest(operand any) (test, error) {
	part, partIsText := operand.(string)
	return func(arg any, _ *Call) verdict {
		if text, ok := arg.(string); ok && partIsText {
			return plainly(strings.Contains(text, part))
		}
		list, ok := arg.([]any)
		if !ok {
			return wrongType(arg)
		}
		found := plainly(false)
		for _, element := range list {
			found = found.or(equal(element, operand))
		}
		found.why = "has an element of the wrong type"
		return found
	}, checkScalar(operand)
}

func stringTest(judge func(string, *Call) verdict) test {
	return func(arg any, call *Call) verdict {
		if text, ok := arg.(string); ok {
			return judge(text, call)
		}
		return wrongType(arg)
	}
}

// parseEach reads an operand that is one string or a list of them.
func parseEach[T any](operand any, what string, parse func(string) (T, error)) ([]T, error) {
	list, ok := operand.([]any)
	if !ok {
		list = []any{operand}
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("the list of %s is empty", what)
	}
	parsed := make([]T, len(list))
	for i, member := range list {
		text, ok := member.(string)
		if !ok {
			return nil, fmt.Errorf("it takes %s as strings, not %s", what, kindOf(member))
		}
		var err error
		if parsed[i], err = parse(text); err != nil {
			return nil, fmt.Errorf("%s %w", quote(text), err)
		}
	}
	return parsed, nil
}
