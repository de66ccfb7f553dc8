package intercept

import (
	"strings"
	"testing"

	"github.com/toolward/toolward/policy"
)

const library = `
version: 1
description: Library desk
hide: [burn_book]
tools:
  find_book:
  lend_book:
    rules:
      - {name: pace, rate_limit: 5/hour, on_deny: Slow down.}
      - name: branch
        conditions:
          - {path: args.branch, op: in, value: &branches [north, 9007199254740993, 0x10, true, 2024-01-01]}
          - {path: args.home, op: not_in, value: *branches}
  waive_fine:
    rules:
      - name: budget
        conditions:
          - {path: state.waive_fine.cents, op: lt, value: 1000}
          - {path: args.cents, op: lte, value: 0.10}
        state: {counter: cents, window: day, increment_from: args.cents}
  close_branch:
    rules: [{name: never, action: deny, on_deny: Ask the board.}]
  "*":
    rules:
      - name: overall
        conditions: [{path: state._global.calls, op: lte, value: 60}]
        state: {counter: calls, window: minute, increment: 2}
`

const libraryJSON = `{"version":"1","description":"Library desk","default":"allow","hide":["burn_book"],
"all_tools":{"limits":[{"description":"overall","counter":"_global.calls","window":"minute","max":60,"scope":"server","increment":2}]},
"tools":{"find_book":{},"close_branch":{"action":"deny","reason":"Ask the board."},
"lend_book":{"limits":[{"description":"pace","counter":"lend_book.rate","window":"hour","max":5,"scope":"server","on_deny":"Slow down."}],
 "require":[{"description":"branch","conditions":[{"path":"args.branch","op":"in","value":["north",9007199254740993,16,true,"2024-01-01"]},
  {"path":"args.home","op":"not_in","value":["north",9007199254740993,16,true,"2024-01-01"]}]}]},
"waive_fine":{"require":[{"description":"budget","conditions":[{"path":"args.cents","op":"lte","value":0.10}]}],
 "limits":[{"description":"budget","counter":"waive_fine.cents","window":"day","max":999,"scope":"server","increment_from":"args.cents"}]}}}`

func TestConvert(t *testing.T) {
	for yaml, json := range map[string]string{
		library: libraryJSON,
		"\ufeff---" + strings.ReplaceAll(library, "\n", "\r\n") + "---\r\n": libraryJSON,
		`{version: "1", default: deny, tools: {a: {rules: []}, "*": {rules: [{name: stop, action: deny}]}}}`: `{"version":"1",
			"default":"deny","all_tools":{"deny_if":[{"description":"stop"}]},"tools":{"a":{}}}`,
	} {
		doc, err := Convert([]byte(yaml))
		if err != nil {
			t.Fatal(err)
		}
		want, err := policy.Parse([]byte(json))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := doc.Format()
		if text, _ := want.Format(); string(got) != string(text) {
			t.Errorf("got %s", got)
		}
	}
}

func TestWhatCannotBeCarriedOverIsAnError(t *testing.T) {
	rule := func(members string) string {
		return "version: 1\ntools:\n  t:\n    rules:\n      - {name: r, " + members + "}"
	}
	const state = ", state: {counter: n, window: day}"
	for yaml, want := range map[string]string{
		"":                                      "empty",
		"tools:\n\ta: {}":                       "not tabs",
		"```yaml\nversion: 1\n```":              "Markdown fence",
		"version: 2":                            `"version": "1"`,
		"version: 1\ndefualt: deny":             `line 2: unknown key "defualt"; did you mean "default"?`,
		"version: 1\ndefault: denny":            `did you mean "deny"?`,
		"version: 1\nhide: a":                   "line 2: expected a list here",
		"version: 1\nversion: 1":                "already defined",
		"version: 1\n---\nhide: [a]":            "first YAML document",
		"version: 1\ntools: {a*: {}}":           "exact names",
		rule("ratelimit: 5/hour"):               `did you mean "rate_limit"?`,
		rule("rate_limit: 5/month"):             `line 5: rule "r" of "t": the window must be`,
		rule("rate_limit: 0/day"):               "like 5/hour",
		rule("on_deny: x"):                      "no conditions",
		rule("action: warn"):                    `not "warn"`,
		rule("action: deny, rate_limit: 1/day"): "takes no",
		rule("conditions: [{path: args.a, op: near, value: 1}]"):            `line 5: rule "r" of "t": "op" cannot be "near"`,
		rule("conditions: [{path: args.a, op: eq}]"):                        "its value must be",
		rule("conditions: [{path: args.a, op: eq, value: {b: 1}}]"):         "its value must be",
		rule("conditions: [{path: args.a.*, op: eq, value: 1}]"):            "plain key",
		rule("conditions: [{path: args.a, op: eq, value: 1}]" + state):      "no bound",
		rule("conditions: [{path: state.u.n, op: lte, value: 1}]" + state):  "does not count",
		rule("conditions: [{path: state.t.n, op: gte, value: 1}]" + state):  "only lt or lte",
		rule("conditions: [{path: state.t.n, op: lt, value: 1.5}]" + state): "whole number",
	} {
		if _, err := Convert([]byte(yaml)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", yaml, err, want)
		}
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(library)
	f.Fuzz(func(t *testing.T, yaml string) {
		if doc, err := Convert([]byte(yaml)); err == nil {
			if _, err := policy.Compile(doc); err != nil {
				t.Fatal(err)
			}
		}
	})
}
