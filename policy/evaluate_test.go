package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

func define(tb testing.TB, schema string) *policy.Definition {
	tb.Helper()
	tool, err := catalog.ParseTool([]byte(`{"name":"t","inputSchema":` + schema + `}`))
	if err != nil {
		tb.Fatal(err)
	}
	return policy.NewDefinition(tool)
}

// TestFirstDenialWins starts with every objection, and takes them away one at a time.
func TestFirstDenialWins(t *testing.T) {
	c := call("t", `{"n":5}`)
	c.Definition = define(t, `{"required":["other"]}`)
	doc := load(t, withTool(`{"action":"deny","pin":"sha256:`+strings.Repeat("0", 64)+`",
		"require":[{"conditions":[{"path":"args.n","op":"lt","value":1}]}], "deny_if":[{}], "approve_if":[{}],
		"limits":[{"counter":"c","window":"day","max":4,"increment_from":"args.n"}]}`)).Document()
	tool := doc.Tools["t"]
	doc.Hide = []string{"t*"}
	name := "other"
	for _, step := range []struct {
		want   string
		remove func()
	}{
		{"deny hide", func() { doc.Hide = nil }},
		{"deny default", func() { name = "t" }},
		{"deny action", func() { tool.Action = "" }},
		{"deny pin", func() { tool.Pin = c.Definition.Tool().Digest }},
		{"deny schema", func() { doc.ValidateArguments = new(false) }},
		{"deny require[0]", func() { tool.Require = nil }},
		{"deny deny_if[0]", func() { tool.DenyIf = nil }},
		{"deny limits[0]", func() { tool.Limits[0].Max = "5" }},
		{"require_approval approve_if[0] c+5/5", func() { c.Approved = true }},
		{"allow approve_if[0] c+5/5", func() { tool.ApproveIf = nil }},
		{"allow tools c+5/5", func() {}},
	} {
		doc.Tools = map[string]policy.Tool{name: tool}
		p, err := policy.Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, p.Evaluate(c), step.want)
		withheld := slices.Contains([]string{"deny hide", "deny default", "deny action", "deny pin"}, step.want) // by the stale pin, if nothing else
		if p.Lists("t", c.Definition.Tool().Digest) == withheld {
			t.Errorf("at %q, Lists = %v", step.want, withheld)
		}
		step.remove()
	}
}

func TestListsAndNeedsDefinition(t *testing.T) {
	p := load(t, `{"version":"1","default":"allow","hide":["admin_*","*_all_*s"],"validate_arguments":false,"tools":{
		"denied":{"action":"deny","validate_arguments":true}, "checked":{"validate_arguments":true},
		"pinned":{"pin":"sha256:`+strings.Repeat("a", 64)+`"}}}`)
	for tool, want := range map[string]string{
		"admin_": "false false deny hide", "drop_all_rows": "false false deny hide", "drop_all_": "true false allow default",
		"denied": "true false deny action", "checked": "true true deny definition", "pinned": "false true deny definition",
		"Denied": "true false deny default", "ADMIN_x": "true false deny default",
	} {
		if got := fmt.Sprint(p.Lists(tool, ""), p.NeedsDefinition(tool), " ", summary(p.Evaluate(policy.Call{Tool: tool}))); got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
	expect(t, p.Evaluate(policy.Call{Tool: "checked", Definition: define(t, `{}`)}), "deny definition")
}

func TestNilPolicyDeniesEverything(t *testing.T) {
	var p *policy.Policy
	for _, d := range []policy.Decision{p.Evaluate(call("t", `{}`)), p.Resource("r"), p.Prompt("p"), p.Method("m")} {
		expect(t, d, "deny default")
	}
	if p.Lists("t", "") || p.Document().Default != policy.ActionDeny || (policy.Decision{}).Outcome != policy.Deny {
		t.Error("nothing must be allowed")
	}
}

func TestArgumentsThatCanBeReadInTwoWays(t *testing.T) {
	p := load(t, withTool(`{"approve_if":[{"conditions":[{"path":"args.items.*.sku","op":"eq","value":"x","optional":true}]}],
		"deny_if":[{"conditions":[{"path":"args.amount","op":"gt","value":5,"optional":true}]}]}`))
	for args, cause := range map[string]string{
		`{"x":1e999}`: "out of range", `{"x":-1E+309}`: "out of range", `{"x":1e-999}`: "out of range",
		`{"x":0e99999999999999999999}`: "out of range", `{"x":` + strings.Repeat("9", 350) + `}`: "out of range",
		`[1]`: "a list", `"{}"`: "a string", `{"x":`: "ends too early", `{"x":[`: "ends too early", `{} {}`: "follows", `{x:1}`: "invalid JSON",
		`{"a":1,"\u0061":2}`: "twice", `{"a":[{"b":1,"b":1}]}`: "twice", "{\"a\":\"\xff\"}": "invalid JSON", `{"a":"\ud800"}`: "invalid JSON",
		`{"amount":1,"Amount":9}`: "letter case", `{"Amount":9}`: "letter case", `{"items":[{},{"ſKu":"x"}]}`: "letter case",
		`{"ıtems":[]}`: "letter case",
		`{"a":` + strings.Repeat("[", 128) + strings.Repeat("]", 128) + `}`: "limit of 128",
	} {
		if d := p.Evaluate(call("t", args)); summary(d) != "deny arguments" || !strings.Contains(d.Message, cause) {
			t.Errorf("%.60s: got %q, want %q", args, d.Message, cause)
		}
	}
	for _, args := range []string{``, `null`, ` {} `, `{"env":{"http_proxy":1,"HTTP_PROXY":2}}`, `{"x":1.7976931348623157e308,"y":5e-324}`} {
		expect(t, p.Evaluate(call("t", args)), "allow tools")
	}
	if got := policy.ParseArguments([]byte(`{"b":1,"a":{"c":1}}`)).Names(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("Names = %q", got)
	}
}

func TestCharges(t *testing.T) {
	p := load(t, `{"version":"1","default":"allow",
		"all_tools":{"limits":[{"counter":"all","window":60,"max":9}]},
		"tools":{"pay":{"limits":[{"counter":"sum","window":"day","max":100,"increment_from":"args.amount"}]},
			"batch":{"limits":[{"counter":"sum","window":"day","max":1e2,"increment_from":"args.rows.*.n"}]},
			"heavy":{"limits":[{"counter":"all","window":"minute","max":9,"scope":"grant","increment":3}]},
			"search":{"rate_limit":{"max":10,"window":90}}}}`)
	for _, row := range [][3]string{
		{"other", `{}`, "allow default all+1/9"},
		{"pay", `{"amount":0.99}`, "allow tools sum+0.99/100 all+1/9"},
		{"pay", `{"amount":0}`, "allow tools sum+0/100 all+1/9"},
		{"pay", `{"amount":-1000}`, "deny limits[0]"},
		{"pay", `{"amount":1e19}`, "deny limits[0]"},
		{"pay", `{"amount":"50"}`, "deny limits[0]"},
		{"pay", `{}`, "deny limits[0]"},
		{"pay", `{"amount":1,"AMOUNT":99}`, "deny arguments"},
		{"batch", `{"rows":[{"n":0.1},{"n":0.2}]}`, "allow tools sum+0.3/100 all+1/9"},
		{"batch", `{"rows":[{"n":5},{"n":-1},{"n":1}]}`, "deny limits[0]"},
		{"heavy", `{}`, "allow tools all+3/9"},
		{"search", `{}`, "allow tools rate_limit:search+1/10 all+1/9"},
	} {
		expect(t, p.Evaluate(call(row[0], row[1])), row[2])
	}
	charges := p.Evaluate(call("search", `{}`)).Charges
	if charges[0].Scope != policy.ScopeSession || charges[1].Scope != policy.ScopeGrant || charges[0].Window != 90*time.Second {
		t.Errorf("charges = %+v", charges)
	}
	const want = `Denied by policy (rule all_tools.limits[0]): the limit "all" of 9 per minute is reached. Try again in 13s.`
	if got := charges[1].Denial(12100 * time.Millisecond).Message; got != want {
		t.Errorf("got %q", got)
	}
}

func TestMessages(t *testing.T) {
	const big = `[{"conditions":[{"path":"args.amount","op":"gt","value":500}]`
	for _, row := range [][3]string{
		{`{"deny_if":` + big + `}]}`, `{"amount":501}`, `Denied by policy (rule deny_if[0]): args.amount is more than 500.`},
		{`{"deny_if":` + big + `,"on_deny":"Too much."}]}`, `{"amount":501}`, `Denied by policy (rule deny_if[0]): Too much.`},
		{`{"deny_if":` + big + `,"on_deny":"Too much."}]}`, `{}`,
			`Denied by policy (rule deny_if[0]): args.amount is missing, so it cannot be told whether args.amount is more than 500. Too much.`},
		{`{"require":` + big + `}]}`, `{"amount":1}`, `Denied by policy (rule require[0]): it is required that args.amount is more than 500.`},
		{`{"approve_if":` + big + `}]}`, `{"amount":501}`, `Needs approval (rule approve_if[0]): args.amount is more than 500.`},
		{`{"action":"deny","reason":"Ask Ops."}`, `{}`, `Denied by policy (rule action): Ask Ops.`},
	} {
		if got := load(t, withTool(row[0])).Evaluate(call("t", row[1])).Message; got != row[2] {
			t.Errorf("got  %s\nwant %s", got, row[2])
		}
	}
}

func TestResourcesPromptsAndMethods(t *testing.T) {
	p := load(t, `{"version":"1","default":"allow","resources":["file:///srv/docs/*","odd://a/../b"],"prompts":["summarize","team_*"]}`)
	for _, uri := range []string{"file:///srv/docs/a/b", "file:///srv/docs/a..b", "file:///srv/docs/{name}", "file:///srv/docs/5%25", "odd://a/../b"} {
		expect(t, p.Resource(uri), "allow resources")
	}
	for _, tail := range []string{"../x", "..", "a/%2e%2E/x", ".%2e%2fx", "%252e%252e/x", `..\x`, "%zz/..%5cx", ".\t./x", "..?q", "..;/x", ".. ", "%25252525252e"} {
		expect(t, p.Resource("file:///srv/docs/"+tail), "deny resources")
	}
	expect(t, p.Resource("file:///srv/docs-2/x"), "deny resources")
	expect(t, p.Prompt("team_a"), "allow prompts")
	expect(t, p.Prompt("summarize2"), "deny prompts")
	expect(t, p.Method("x/y"), "allow default")

	none := load(t, `{"version":"1","default":"allow","resources":[]}`)
	expect(t, none.Resource("a"), "deny resources")
	expect(t, none.Prompt("a"), "allow default")
	closed := load(t, withTool(`{}`))
	for _, d := range []policy.Decision{closed.Resource("a"), closed.Prompt("a"), closed.Method("x/y")} {
		expect(t, d, "deny default")
	}
}

func BenchmarkEvaluate(b *testing.B) {
	schema := `{"type":"object","required":["message"],"properties":{"message":{"type":"string"},"amount":{"type":"number"}}}`
	for _, row := range [][3]string{
		{"limit", `{"rate_limit":{"max":10,"window":60}}`, `{"message":"hello"}`},
		{"rules", `{"deny_if":[{"conditions":[{"path":"args.amount","op":"gt","value":500}]}],
			"require":[{"conditions":[{"path":"args.message","op":"regex","value":"^[a-z]+$"}]}],
			"limits":[{"counter":"sum","window":"day","max":2000,"increment_from":"args.amount"}]}`, `{"message":"hello","amount":12.5}`},
	} {
		p, def, args := load(b, withTool(row[1])), define(b, schema), []byte(row[2])
		b.Run(row[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if d := p.Evaluate(policy.Call{Tool: "t", Arguments: policy.ParseArguments(args), Definition: def}); d.Outcome != policy.Allow {
					b.Fatal(d.Message)
				}
			}
		})
	}
}
