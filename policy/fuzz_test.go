package policy_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// FuzzParse holds that a policy which loads is written back as one that says, and decides, the same.
func FuzzParse(f *testing.F) {
	f.Add(everything, `{"a.b":["&"],"n":0.1}`)
	for _, fault := range faults {
		f.Add(strings.Replace(fault.text, "§", "", 1), `{"a":1}`)
	}
	validate := editorSchema(f)
	f.Fuzz(func(t *testing.T, text, args string) {
		p, err := policy.Load([]byte(text))
		if err != nil {
			if fault, ok := errors.AsType[*policy.Error](err); !ok || fault.Line < 1 || fault.Column < 1 {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		written := format(t, p.Document())
		again := load(t, written)
		if again.Digest() != p.Digest() {
			t.Fatalf("written back as %s", written)
		}
		expect(t, again.Evaluate(call("t", args)), summary(p.Evaluate(call("t", args))))
		if err := validate(written); err != nil {
			t.Fatalf("editors would refuse %s: %v", written, err)
		}
	})
}

// FuzzArguments holds that what is forwarded is what was judged: a lenient
// server, which folds case and takes the last of two keys, reads an allowed call within the rules.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		`{"amount":5}`, `{"amount":5,"Amount":900}`, `{"amount":900,"amount":5}`, `{"amount":1e999}`, `[900]`,
		`{"amount":0.5,"force":false,"items":[{"sku":"a"}]}`, `{"amount":1,"items":[{"\u017fku":"gold"}]}`,
	} {
		f.Add(seed)
	}
	p := load(f, withTool(`{"deny_if":[{"conditions":[{"path":"args.force","op":"eq","value":true}]},
		{"conditions":[{"path":"args.items.*.sku","op":"eq","value":"gold","optional":true}]}],
		"limits":[{"counter":"c","window":1,"max":500,"increment_from":"args.amount"}]}`))
	f.Fuzz(func(t *testing.T, args string) {
		d := p.Evaluate(call("t", args))
		if d.Outcome != policy.Allow {
			return
		}
		var read struct {
			Amount float64
			Force  bool
			Items  []struct{ SKU string }
		}
		if err := json.Unmarshal([]byte(args), &read); err != nil {
			t.Fatalf("allowed, but a server cannot read it: %v", err)
		}
		if read.Force || read.Amount > 500 || read.Amount != d.Charges[0].Amount.InexactFloat64() {
			t.Fatalf("charged %s, but a server reads %+v", d.Charges[0].Amount, read)
		}
		for _, item := range read.Items {
			if item.SKU == "gold" {
				t.Fatalf("a server reads %+v", read)
			}
		}
	})
}

// FuzzInputSchema holds that no flaw in a part of a schema costs the checks of the rest.
func FuzzInputSchema(f *testing.F) {
	for _, row := range schemaCases {
		f.Add(row.schema, `{"x":[1,"a"],"city":1.5}`)
	}
	p := load(f, withTool(`{}`))
	f.Fuzz(func(t *testing.T, schema, args string) {
		tool, err := catalog.ParseTool([]byte(`{"name":"t","inputSchema":` + schema + `}`))
		if err != nil {
			return
		}
		c := call("t", args)
		c.Definition = policy.NewDefinition(tool)
		if wholeSchemaSkipped(c.Definition) {
			t.Fatal(c.Definition.Warnings())
		}
		if d := p.Evaluate(c); d.Outcome == policy.Allow && c.Arguments.Err() != nil {
			t.Fatal("unreadable arguments were allowed")
		}
	})
}
