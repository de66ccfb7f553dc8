package policy_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/policy"
)

func TestMerge(t *testing.T) {
	const deny, allow = `"default":"deny",`, `"default":"allow",`
	tools := func(entries string) string { return deny + `"tools":{` + entries + `}` }
	for _, row := range []struct{ name, a, b, want string }{
		{"tool pages", tools(`"a":{}`), tools(`"b":{}`), tools(`"a":{},"b":{}`)},
		{"hiding wins", deny + `"hide":["a"]`, allow + `"tools":{"a":{}}`, deny + `"hide":["a"],"tools":{"a":{}}`},
		{"stricter action", tools(`"a":{"action":"require_approval","reason":"x"}`), tools(`"a":{"action":"deny","reason":"y"}`), tools(`"a":{"action":"deny","reason":"y"}`)},
		{"equal rules", tools(`"a":{"deny_if":[{}]}`), tools(`"a":{"deny_if":[{"conditions":[]}]}`), tools(`"a":{"deny_if":[{}]}`)},
		{
			"lowest max", tools(`"a":{"limits":[{"counter":"c","window":60,"max":30}]},"b":{"limits":[{"counter":"c","window":60,"max":30}]}`),
			tools(`"a":{"limits":[{"counter":"c","window":60,"max":10}]}`),
			tools(`"a":{"limits":[{"counter":"c","window":60,"max":10}]},"b":{"limits":[{"counter":"c","window":60,"max":10}]}`),
		},
		{"lowest rate", tools(`"a":{"rate_limit":{"max":9,"window":60}}`), tools(`"a":{"rate_limit":{"max":2,"window":60}}`), tools(`"a":{"rate_limit":{"max":2,"window":60}}`)},
		{
			"two rates", tools(`"a":{"rate_limit":{"max":2,"window":60}}`), tools(`"a":{"rate_limit":{"max":9,"window":"day"}}`),
			tools(`"a":{"rate_limit":{"max":2,"window":60},"limits":[{"counter":"rate_limit:a","window":"day","max":9,"scope":"session"}]}`),
		},
		{"validation", `"validate_arguments":false,` + tools(`"a":{},"b":{}`), tools(`"b":{}`), tools(`"a":{"validate_arguments":false},"b":{}`)},
		{"resources", deny + `"resources":["d/*","e/1"],"prompts":["p"]`, allow + `"resources":["d/x/*","d/../y","e/*","f"]`, deny + `"resources":["e/1","d/x/*"],"prompts":["p"]`},
		{"no resource in common", allow + `"resources":["a"]`, allow + `"resources":["b"]`, allow + `"resources":[]`},
	} {
		t.Run(row.name, func(t *testing.T) {
			doc := func(members string) *policy.Document { return load(t, `{"version":1,`+members+`}`).Document() }
			a := doc(row.a)
			merged, err := policy.Merge(a, doc(row.b))
			if err != nil {
				t.Fatal(err)
			}
			if got := format(t, merged); got != format(t, doc(row.want)) {
				t.Errorf("got %s", got)
			}
			if format(t, a) != format(t, doc(row.a)) {
				t.Error("an input was changed")
			}
		})
	}
}

func TestMergeRefusesTwoPins(t *testing.T) {
	pinned := func(digit string) *policy.Document {
		return load(t, withTool(`{"pin":"sha256:`+strings.Repeat(digit, 64)+`"}`)).Document()
	}
	if _, err := policy.Merge(pinned("0"), pinned("1")); err == nil || !strings.Contains(err.Error(), "pinned to both") {
		t.Errorf("got %v", err)
	}
}

func TestMergeIsNeverLooser(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	freedom := map[policy.Outcome]int{policy.Deny: 0, policy.NeedsApproval: 1, policy.Allow: 2}
	passed := 0
	for range 400 {
		a, b := g.document(), g.document()
		doc, err := policy.Merge(a, b)
		if err != nil {
			t.Fatal(err)
		}
		merged := load(t, format(t, doc))
		for _, input := range []*policy.Document{a, b} {
			p := load(t, format(t, input))
			for range 30 {
				name := pick(g, toolNames...)
				_, args := g.arguments()
				was, is := p.Evaluate(call(name, args)), merged.Evaluate(call(name, args))
				if _, inEither := doc.Tools[name]; is.Outcome == policy.Deny || was.Outcome == policy.Deny && was.Rule == "default" && inEither {
					continue
				}
				passed++
				uncovered := slices.ContainsFunc(was.Charges, func(old policy.Charge) bool {
					return !slices.ContainsFunc(is.Charges, func(c policy.Charge) bool {
						return c.Counter == old.Counter && c.Max.LessThanOrEqual(old.Max) && c.Amount.GreaterThanOrEqual(old.Amount)
					})
				})
				if freedom[is.Outcome] > freedom[was.Outcome] || uncovered {
					t.Fatalf("%s %s: %q became %q\n%s\n%s", name, args, summary(was), summary(is), format(t, input), format(t, doc))
				}
			}
		}
	}
	if passed < 500 {
		t.Errorf("only %d calls got past the merged policies", passed)
	}
}
