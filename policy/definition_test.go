package policy_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/toolward/toolward/policy"
)

const (
	draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`
	city   = `"type":"object","required":["city"],"properties":{"city":{"type":"string"}}`
)

func property(schema string) string { return `{"properties":{"x":` + schema + `}}` }

// Arguments are separated by " | ". One that is not an object is the value of "x".
var schemaCases = []struct{ name, schema, pass, fail, warning string }{
	{"draft-07", `{` + draft7 + city + `}`, `{"city":"Oslo"}`, `{"city":4} | {}`, ""},
	{"2020-12", `{"$schema":"https://json-schema.org/draft/2020-12/schema",` + city + `}`, `{"city":"Oslo"}`, `{"city":4}`, ""},
	{"unknown dialect", `{"$schema":"https://example.com/mine",` + city + `}`, `{"city":"Oslo"}`, `{"city":4}`, "unknown dialect"},
	{"lookahead", property(`{"type":"string","pattern":"^(?!tmp)[a-z]+$"}`), `"notes"`, `4`, "#/properties/x/pattern is not checked"},
	{"unicode escapes", property(`{"pattern":"^[\\u0061-\\u{63}]\\\\u0061$"}`), `"b\\u0061"`, `"d\\u0061"`, ""},
	{"boolean bound", property(`{"minimum":3,"exclusiveMinimum":true}`), `4`, `3`, "dialect"},
	{"numeric bound", property(`{"exclusiveMinimum":3}`), `4 | 3.0000000000000000001`, `3`, ""},
	{"empty", `{}`, `{} | 1`, ``, ""},
	{"not an object", `"object"`, `1`, ``, "not checked"},
	{"anyOf at the top", `{"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"b":1}`, `{}`, ""},
	{"properties as a list", `{"properties":[],"additionalProperties":false,"required":["x"]}`, `1`, `{}`, "#/properties is not checked"},
	{"required as a boolean", property(`{"type":"string","required":true}`), `"a" | {}`, `1`, "required is not checked"},
	{"unknown type", property(`{"type":"int","maximum":5}`), `5 | "a"`, `6`, "type is not checked"},
	{"format asserts nothing", `{` + draft7 + `"properties":{"x":{"format":"email"}}}`, `"a"`, ``, ""},
	{"nullable", property(`{"type":"string","nullable":true}`), `null`, `1`, ""},
	{"tuple", property(`{"items":[{"type":"string"}],"additionalItems":false}`), `["a"]`, `[1] | ["a",1]`, ""},
	{"dependencies", `{"dependencies":{"a":["b"]}}`, `{"a":1,"b":1}`, `{"a":1}`, ""},
	{"decimal multiple", property(`{"multipleOf":0.01}`), `19.99`, `0.001`, ""},
	{"huge count", property(`{"maxLength":1e30,"minLength":1}`), `"a"`, `""`, ""},
	{"twin of a property", `{` + city + `}`, `{"city":"Oslo","town":1}`, `{"city":"Oslo","City":4}`, ""},
	{"declared twins", `{"properties":{"n":{},"N":{}}}`, `{"n":1,"N":2}`, ``, ""},
	{
		"references", `{"$defs":{"Dir":{"type":"object","properties":{"dirs":{"items":{"$ref":"#/$defs/Dir"}}}}},
			"properties":{"folder":{"$ref":"#/$defs/Dir"},"src":{"type":"string"},"dest":{"$ref":"#/properties/src"}}}`,
		`{"folder":{"dirs":[{"dirs":[]}]},"dest":"a"}`, `{"folder":{"dirs":[{"dirs":[1]}]}} | {"dest":1}`, "",
	},
	{"anchor", `{"$defs":{"a":{"$anchor":"n","type":"number"}},"properties":{"x":{"$ref":"#n"}}}`, `1`, `"a"`, ""},
	{"beside a draft-07 reference", `{` + draft7 + `"definitions":{"a b":{"type":"number"}},"properties":{"x":{"$ref":"#/definitions/a%20b","maximum":1}}}`, `2`, `"a"`, ""},
	{"outside reference", property(`{"$ref":"file:///etc/hostname","type":"number"}`), `1`, `"a"`, "nothing is fetched"},
	{"endless reference", `{"$ref":"#",` + city + `}`, `{"city":"Oslo"}`, `{}`, "without end"},
	{"skipped under not", property(`{"type":"string","not":{"pattern":"(?=a)"}}`), `"b"`, `1`, "not checked"},
	{"skipped under if", property(`{"if":{"pattern":"(?=a)"},"then":false}`), `"b"`, ``, "not checked"},
	{"skipped under oneOf", property(`{"oneOf":[{"type":"string","pattern":"(?=a)"},{"const":"b"}]}`), `"b"`, `1`, "not checked"},
	{"skipped behind a reference", `{"$defs":{"p":{"pattern":"(?=a)"}},"properties":{"a":{"$ref":"#/$defs/p"},"x":{"not":{"$ref":"#/$defs/p"}}}}`, `"b"`, ``, "not checked"},
	{"skipped property pattern", `{"patternProperties":{"(?=x)":{}},"additionalProperties":false}`, `1`, ``, "not checked"},
	{"closed beside a skip", `{"properties":{"x":{"pattern":"(?=a)"}},"additionalProperties":false}`, `"b"`, `{"y":1}`, "not checked"},
	{"large", property(`{"items":{"type":"number"}}`), "[" + strings.Repeat("1,", 30_000) + "1]", "[" + strings.Repeat("1,", 30_000) + "true]", ""},
	{
		"exponential", property(`{"anyOf":[{"type":"array","items":{"$ref":"#/properties/x"}},{"type":"array","items":{"$ref":"#/properties/x"}}]}`),
		strings.Repeat("[", 100) + strings.Repeat("]", 100), strings.Repeat("[", 100) + "1" + strings.Repeat("]", 100), "",
	},
}

func TestRealSchemas(t *testing.T) {
	p := load(t, withTool(`{}`))
	for _, row := range schemaCases {
		t.Run(row.name, func(t *testing.T) {
			def := define(t, row.schema)
			var wg sync.WaitGroup
			for want, list := range map[policy.Outcome]string{policy.Allow: row.pass, policy.Deny: row.fail} {
				for args := range strings.SplitSeq(list, " | ") {
					if args == "" {
						continue
					}
					if args[0] != '{' {
						args = `{"x":` + args + `}`
					}
					wg.Go(func() {
						if d := p.Evaluate(policy.Call{Tool: "t", Arguments: policy.ParseArguments([]byte(args)), Definition: def}); d.Outcome != want {
							t.Errorf("%.80s: want %s, got %s %s", args, want, d.Outcome, d.Message)
						}
					})
				}
			}
			wg.Wait()
			if got := strings.Join(def.Warnings(), "\n"); !strings.Contains(got, row.warning) || row.warning == "" && got != "" {
				t.Errorf("warnings = %q, want %q", got, row.warning)
			}
		})
	}
}

func TestSchemaDenialNamesArgumentsButNoValues(t *testing.T) {
	c := call("t", `{"token":"hunter2","n":77}`)
	c.Definition = define(t, `{"required":["city"],"properties":{"token":{"pattern":"^k"},"n":{"maximum":2.5}}}`)
	const want = `Denied by policy (rule schema): the arguments do not fit the tool's input schema: ` +
		`args.n: must be at most 2.5; args.token: must match ^k; args: missing property 'city'.`
	p := load(t, withTool(`{}`))
	if got := p.Evaluate(c).Message; got != want {
		t.Errorf("got %s", got)
	}
	c.Arguments = policy.Arguments{}
	expect(t, p.Evaluate(c), "deny schema")
}

// wholeSchemaSkipped reports whether the translation of an object failed to compile, which it promises not to.
func wholeSchemaSkipped(def *policy.Definition) bool {
	warnings := def.Warnings()
	return len(warnings) == 1 && strings.HasPrefix(warnings[0], "the input schema is not checked") && def.Tool().InputSchema[0] == '{'
}
