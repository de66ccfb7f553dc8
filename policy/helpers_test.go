package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

func load(tb testing.TB, text string) *policy.Policy {
	tb.Helper()
	p, err := policy.Load([]byte(text))
	if err != nil {
		tb.Fatalf("%v\nin %s", err, text)
	}
	return p
}

// withTool is a policy that names one tool, "t".
func withTool(entry string) string {
	return `{"version":"1","default":"deny","tools":{"t":` + entry + `}}`
}

func format(tb testing.TB, doc *policy.Document) string {
	tb.Helper()
	text, err := doc.Format()
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// call is a call of a tool that has no input schema.
func call(tool, args string) policy.Call {
	return policy.Call{
		Tool:       tool,
		Arguments:  policy.ParseArguments([]byte(args)),
		Definition: policy.NewDefinition(catalog.Tool{Name: tool}),
	}
}

// summary writes a decision as its outcome, its rule and each charge as counter+amount/max.
func summary(d policy.Decision) string {
	words := []string{d.Outcome.String(), d.Rule}
	for _, c := range d.Charges {
		words = append(words, fmt.Sprintf("%s+%s/%s", c.Counter, c.Amount, c.Max))
	}
	return strings.Join(words, " ")
}

func expect(tb testing.TB, d policy.Decision, want string) {
	tb.Helper()
	if got := summary(d); got != want {
		tb.Errorf("got %q, want %q (%s)", got, want, d.Message)
	}
}
