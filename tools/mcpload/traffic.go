package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// trafficPolicy allows all of the traffic. Every call is validated and meets one to three limits.
const trafficPolicy = `{"version": "1", "default": "deny", "validate_arguments": true,
	"all_tools": {"limits": [{"counter": "calls", "window": "minute", "max": 1000000000}]},
	"tools": {
		"read_file": {},
		"list_issues": {},
		"search": {"limits": [{"counter": "searches", "window": "minute", "max": 1000000000}]},
		"write_file": {"limits": [{"counter": "writes", "window": "hour", "max": 1000000000}]},
		"create_issue": {"limits": [{"counter": "writes", "window": "hour", "max": 1000000000}]},
		"issue_credit": {
			"deny_if": [{"conditions": [{"path": "args.amount", "op": "gt", "value": 300}]}],
			"limits": [{"counter": "writes", "window": "hour", "max": 1000000000},
				{"counter": "credited", "window": "day", "max": 1000000000, "increment_from": "args.amount"}]}}}`

// guardPolicy adds the rules of the guarded profile. Nobody is there to ask, so an exception lets a call pass once it has been judged.
var guardPolicy = strings.Replace(trafficPolicy, `"all_tools"`, `"flow": {}, "effects": [
	{"effect": ["destroys", "spends", "grants_access", "credentials", "runs_fetched_code", "persists"], "action": "require_approval"},
	{"effect": ["spends", "leaks", "steered"], "action": "allow"}],
	"all_tools"`, 1)

// A tool is one that the echo server lists and the client calls.
type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`

	percent   int // of all calls
	arguments func(generator) object
}

type object = map[string]any

func schema(required, properties string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","required":[%s],"properties":{%s}}`, required, properties)
}

var tools = []tool{
	{"read_file", "Reads a file.", schema(`"path"`, `"path":{"type":"string"},"offset":{"type":"integer","minimum":0}`), 35,
		func(g generator) object { return g.sometimes(object{"path": g.path()}, "offset", g.IntN(2000)) }},
	{"search", "Searches the handbook.", schema(`"query"`, `"query":{"type":"string"},"limit":{"type":"integer","maximum":100}`), 25,
		func(g generator) object { return g.sometimes(object{"query": g.text(40)}, "limit", g.IntN(100)) }},
	{"list_issues", "Lists issues.", schema(``, `"filter":{"type":"object","properties":{"state":{"enum":["open","closed"]},"author":{"type":"string"}}}`), 10,
		func(g generator) object {
			return g.sometimes(object{}, "filter", object{"state": "open", "author": g.word()})
		}},
	{"write_file", "Writes a file.", schema(`"path","content"`, `"path":{"type":"string"},"content":{"type":"string"}`), 15,
		func(g generator) object { return object{"path": g.path(), "content": g.text(1000)} }},
	{"create_issue", "Opens an issue.", schema(`"title"`, `"title":{"type":"string"},"body":{"type":"string"},"labels":{"type":"array","items":{"type":"string"}}`), 10,
		func(g generator) object {
			return g.sometimes(object{"title": g.text(40), "body": g.text(400)}, "labels", strings.Fields(g.text(15)))
		}},
	{"issue_credit", "Credits a customer.", schema(`"customer","amount"`, `"customer":{"type":"string"},"amount":{"type":"number"}`), 5,
		func(g generator) object {
			return object{"customer": g.word(), "amount": float64(1+g.IntN(30000)) / 100}
		}},
}

// A call is a tool's name with its arguments as JSON.
type call struct{ tool, arguments string }

// traffic returns calls to make in rotation. They are made beforehand, so that making them is not measured.
func traffic(seed uint64) []call {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	var calls []call
	for _, t := range tools {
		for range 50 * t.percent {
			arguments, _ := json.Marshal(t.arguments(g)) // strings and numbers always marshal
			calls = append(calls, call{t.Name, string(arguments)})
		}
	}
	g.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	return calls
}

type generator struct{ *rand.Rand }

var words = strings.Fields("the of order invoice customer report update server config test build release notes index main user error café 日本語")

func (g generator) word() string { return words[g.IntN(len(words))] }

func (g generator) path() string {
	return fmt.Sprintf("/srv/project/%s%s-%d.md", strings.Repeat(g.word()+"/", g.IntN(3)), g.word(), g.IntN(1000))
}

// text returns words, with a few quotes and line breaks. Its length in bytes is log-normal, up to 30 times the median.
func (g generator) text(median float64) string {
	var text strings.Builder
	for length := median * min(math.Exp(g.NormFloat64()), 30); float64(text.Len()) < length; {
		text.WriteString(g.word())
		text.WriteByte("            \n\""[g.IntN(14)])
	}
	return text.String()
}

// sometimes adds an optional argument to half of the calls.
func (g generator) sometimes(arguments object, name string, value any) object {
	if g.IntN(2) == 0 {
		arguments[name] = value
	}
	return arguments
}
