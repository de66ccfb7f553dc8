package site

import (
	"cmp"
	"html"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy/recommend"
)

// abilities finish the sentence "It ...".
var abilities = map[catalog.Category]string{
	catalog.Financial:   "can move or commit money or assets",
	catalog.Destructive: "can delete data, resources or access for good",
	catalog.Execute:     "can run what the caller supplies, or set something running",
	catalog.Write:       "can create or change stored data, or send a message",
	catalog.Read:        "only reads, and changes nothing outside the call",
	catalog.Other:       "does not say what it does, so it might do anything",
}

// stakes say why a category calls for a policy.
var stakes = map[catalog.Category]string{
	catalog.Financial:   "A payment cannot be recalled, and an agent can be talked into one by anything that it reads.",
	catalog.Destructive: "One mistaken call is enough, and there is no undoing it.",
	catalog.Execute:     "What it does depends on what it is given, so whoever can steer the agent can steer this too.",
	catalog.Write:       "One mistaken call is seldom a disaster. A thousand, from an agent stuck in a loop, can be.",
	catalog.Read:        "Naming it in a policy lets the agent keep using it while everything unnamed, today's tools and tomorrow's, is denied.",
	catalog.Other:       "Unknown is not safe. Keep it on a short lead until you have seen what it does.",
}

var riskMeanings = map[catalog.Risk]string{
	catalog.RiskCritical: "Tools that delete things, move money or run any command, code or SQL, where one call can do harm that cannot be undone.",
	catalog.RiskHigh:     "Tools that start jobs or act in a browser or another program, and tools whose definitions look hostile.",
	catalog.RiskUnknown:  "Tools whose definitions do not say what they do. Unknown is not safe.",
	catalog.RiskMedium:   "Tools that change data or send messages, and tools that read credentials.",
	catalog.RiskLow:      "Tools that only read, and return no credentials.",
}

var flagMeanings = map[catalog.Flag]string{
	catalog.Secrets:    "It returns, creates or changes credentials.",
	catalog.Untrusted:  "It returns text that outsiders can write, which may hold instructions for the agent.",
	catalog.Outbound:   "It can carry data to a party that the caller picks.",
	catalog.HighStakes: "It merges code, changes who has access, or changes the server's own limits.",
}

var signalMeanings = map[catalog.SignalID]struct{ label, advice string }{
	catalog.SignalPath:      {"file path", "Confine it to a folder with `within`."},
	catalog.SignalURL:       {"URL", "Keep it off your own network with `public_url`, or name its hosts with `host_in`."},
	catalog.SignalCommand:   {"command or code", "List what may run with `in`, or ask for approval."},
	catalog.SignalQuery:     {"free-form query", "Give the server an account that can do only what you intend."},
	catalog.SignalAmount:    {"amount", "Cap it with `gt`, and budget it with `increment_from`."},
	catalog.SignalRecipient: {"recipient", "Fix who can be reached with `in` or `regex`."},
	catalog.SignalHTML:      {"raw HTML", "Whoever views the result gets the markup as written."},
	catalog.SignalBulk:      {"bulk or force", "Refuse it with `deny_if` unless a task needs it."},
}

var methodMeanings = map[catalog.Method]struct{ label, meaning string }{
	catalog.Live:    {"Asked live", "The running server listed its tools. These are its exact definitions."},
	catalog.Sandbox: {"Run in a sandbox", "The server was started in isolation, with placeholder secrets, and listed its tools. These are its exact definitions."},
	catalog.Static:  {"Read from source", "The code was parsed, not run. Schemas are inferred, and tools that are made at run time can be missed."},
	catalog.Listed:  {"Taken from a listing", "Someone else recorded these tools. They may be abridged or out of date."},
}

var profileMeanings = map[recommend.Profile]struct{ label, meaning string }{
	recommend.Guarded:    {"Guarded", "This profile reads each call, and asks a person before one that would destroy data, spend money, grant access, touch credentials, run foreign code or leave something that runs later."},
	recommend.Baseline:   {"Baseline", "This profile limits rates, hides what deletes and blocks what spends."},
	recommend.Supervised: {"Supervised", "This profile asks a person before dangerous calls, checks URLs, and pins exact definitions."},
	recommend.ReadOnly:   {"Read-only", "This profile allows only calls that plainly read, those of a SQL or shell tool among them, and hides the other tools."},
}

var fieldLabels = map[string]string{"inputSchema": "parameters", "outputSchema": "output schema"}

// PostureLabel names what a server asks of its callers.
func PostureLabel(p catalog.Posture) string {
	return cmp.Or(map[catalog.Posture]string{catalog.AuthNone: "None", catalog.AuthAPIKey: "API key", catalog.AuthOAuth: "OAuth"}[p], "Unknown")
}

// MethodLabel names a way of learning a server's tools.
func MethodLabel(m catalog.Method) string { return cmp.Or(methodMeanings[m].label, string(m)) }

// Postures returns every auth posture.
func Postures() []catalog.Posture {
	return []catalog.Posture{catalog.AuthOAuth, catalog.AuthAPIKey, catalog.AuthNone, catalog.AuthUnknown}
}

// Methods returns every method, strongest first.
func Methods() []catalog.Method {
	return []catalog.Method{catalog.Live, catalog.Sandbox, catalog.Static, catalog.Listed}
}

// Grades returns every grade, best first.
func Grades() []catalog.Grade { return []catalog.Grade{"A", "B", "C", "D", "F"} }

func capitalized(s string) string {
	if s == "" {
		return ""
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// InWords turns an identifier such as "tool-added" into "Tool added".
func InWords[S ~string](id S) string { return capitalized(strings.ReplaceAll(string(id), "-", " ")) }

func sourceLabel(s catalog.Source) string {
	if s.Name == "" || s.Name == string(s.Kind) {
		return string(s.Kind)
	}
	return s.Name + " (" + string(s.Kind) + ")"
}

var backquoted = regexp.MustCompile("`([^`]+)`")

// withCode shows our own prose, with what stands between backquotes as code.
func withCode(prose string) templ.Component {
	return templ.Raw(backquoted.ReplaceAllString(html.EscapeString(prose), "<code>$1</code>"))
}
