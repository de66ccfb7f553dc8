package policycheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/policy"
)

func load(t *testing.T, members string) *policy.Policy {
	t.Helper()
	p, err := policy.Load([]byte(`{"version":1,"default":"deny",` + members + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWarnings(t *testing.T) {
	tools, err := tooldef.Read(strings.NewReader(`[{"name":"send","inputSchema":{"properties":{"amount":{"type":"number"},"meta":{"type":"object"},
		"to":{"type":"array","items":{"type":"string"}},"rows":{"type":"array","items":{"properties":{"sku":{}}}}}}},
		{"name":"odd","inputSchema":{"properties":[]}}]`), "tools")
	if err != nil {
		t.Fatal(err)
	}
	requires := func(path, op, value string) string {
		return fmt.Sprintf(`"tools":{"send":{"require":[{"conditions":[{"path":"args.%s","op":%q,"value":%s}]}]}}`, path, op, value)
	}
	for members, want := range map[string]string{
		requires("to.*", "regex", `"(?i)^(a|b)$|^c.*$"`):                    "",
		requires("to.0", "regex", `"^a|b$"`):                                "unanchored",
		requires("to.0", "regex", `"(?m)^a$"`):                              "unanchored",
		requires("to.0", "regex", `"^a"`):                                   "unanchored",
		requires("meta.any.thing", "eq", `1`):                               "",
		requires("rows.*.sku", "eq", `1`):                                   "",
		requires("**", "eq", `"a"`):                                         "",
		requires("rows.*.skew", "eq", `1`):                                  `no argument args.rows.*.skew; did you mean "sku"?`,
		requires("rows.sku", "eq", `1`):                                     "args.rows has the type array",
		requires("amout", "lt", `1`):                                        `did you mean "amount"?`,
		requires("amount", "eq", `"1"`):                                     "always in doubt",
		requires("to", "in", `["a"]`):                                       "write args.to.*",
		requires("amount", "in", `[]`):                                      "is empty",
		`"tools":{"sned":{}}`:                                               `no such tool; did you mean "send"?`,
		`"hide":["admin_*","o*"]`:                                           `hide[0]: the server has no tool that fits "admin_*"`,
		`"hide":["s*"],"tools":{"send":{}}`:                                 "no effect",
		`"tools":{"odd":{}}`:                                                "#/properties is not checked",
		`"tools":{"send":{"rate_limit":{"max":0,"window":1}}}`:              "every call is denied",
		`"tools":{"send":{"pin":"sha256:` + strings.Repeat("0", 64) + `"}}`: "withheld",
		`"tools":{"send":{}},"all_tools":{"limits":[{"counter":"c","window":1,"max":1,"increment_from":"args.n"}]}`: "no allowed tool has the argument args.n",
	} {
		got := Warnings(load(t, members), tools)
		if len(got) != min(1, len(want)) || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s\ngot %v, want %q", members, got, want)
		}
	}
}

func TestWarnsOfPastedNames(t *testing.T) {
	if got := Warnings(load(t, `"hide":["drop ","ok"],"tools":{"send\u200b":{},"two words":{}}`), nil); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestRunnerCounts(t *testing.T) {
	p := load(t, `"tools":{
		"pay":{"approve_if":[{"conditions":[{"path":"args.n","op":"gt","value":50}]}],
			"limits":[{"counter":"calls","window":"week","max":103},{"counter":"sum","window":"day","max":100,"increment_from":"args.n"}]},
		"find":{"rate_limit":{"max":2,"window":60}}}`)
	cases, err := ReadCases(strings.NewReader(`
		{"tool":"pay","arguments":{"n":60},"expect":"require_approval","repeat":3}
		{"tool":"pay","arguments":{"n":0.99},"expect":"allow","repeat":101}
		{"tool":"pay","arguments":{"n":0.99},"expect":"deny","repeat":99,"rule":"limits[1]"}
		{"tool":"pay","arguments":{"n":60},"expect":"deny","message":"24h0m0s"}
		{"tool":"pay","arguments":{"n":60},"expect":"allow","approved":true,"grant":"other"}
		{"tool":"pay","arguments":{"n":1,"n":1e999},"expect":"deny","rule":"arguments"}
		{"tool":"pay","arguments":{"n":1},"expect":"allow","after":"24h","repeat":2}
		{"tool":"pay","arguments":{"n":1},"expect":"deny","rule":"limits[0]"}
		[{"tool":"find","expect":"allow"}, // the window slides
		 {"tool":"find","expect":"allow","after":"40s"},
		 {"tool":"find","expect":"deny","message":"in 20s"},
		 {"tool":"find","expect":"allow","session":"new"},
		 {"tool":"find","expect":"allow","after":"20s"},
		 {"tool":"find","expect":"deny","message":"in 40s"},
		 {"resource":"file:///a","expect":"deny"}, {"prompt":"p","expect":"DENY"},]`))
	if err != nil || len(cases) != 16 || cases[15].Line != 16 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	runner := NewRunner(p, nil, nil)
	for _, c := range cases {
		if err := runner.Run(c); err != nil {
			t.Errorf("line %d: %v", c.Line, err)
		}
	}
	for want, c := range map[string]Case{
		"call 3 of 5: expected allow": {Tool: "find", Expect: policy.Allow, Repeat: 5},
		"expected the rule hide":      {Tool: "other", Rule: "hide", Repeat: 1},
		"expected a message":          {Tool: "other", Message: "sorry", Repeat: 1},
	} {
		if err := NewRunner(p, nil, nil).Run(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadCases(t *testing.T) {
	for text, want := range map[string]string{
		`[]`: "no cases", `[1]`: "is an object", `{"tool":"t"}`: `needs "expect"`, `{"expect":"deny"}`: "exactly one",
		"[\n{\"tool\":\"t\",\"expcet\":1}]": `line 2: unknown key "expcet"; did you mean "expect"?`,
		`{"tool":"t","tool":"u"}`:           "twice", `{"tool":"t","repeat":"2"}`: "whole number", `{"tool":"t","repeat":0}`: "from 1",
		`{"tool":"t","after":"soon"}`: `"90s"`, `[{"tool":`: "line 1",
	} {
		if _, err := ReadCases(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
