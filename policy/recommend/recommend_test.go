package recommend_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

func entry(t *testing.T, name string, category catalog.Category, schema string) catalog.Entry {
	t.Helper()
	tool, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":%q,"inputSchema":%s}`, name, schema))
	if err != nil {
		t.Fatal(err)
	}
	return catalog.Entry{Tool: tool, Assessment: catalog.Assessment{Name: name, Category: category}}
}

func compile(t *testing.T, doc *policy.Document) *policy.Policy {
	t.Helper()
	p, err := policy.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// treatment says in a few words what a policy does with a call.
func treatment(p *policy.Policy, tool catalog.Tool, args string) string {
	tool.InputSchema = nil // so that the policy's own rules are what decides
	d := p.Evaluate(policy.Call{Tool: tool.Name, Arguments: policy.ParseArguments([]byte(args)), Definition: policy.NewDefinition(tool)})
	if d.Outcome == policy.Deny {
		return d.Rule
	}
	words := d.Outcome.String()
	for _, c := range d.Charges {
		words += fmt.Sprintf(" %s/%s", c.Amount, c.Max)
	}
	return words
}

func TestProfiles(t *testing.T) {
	secrets := entry(t, "t", catalog.Read, `{}`)
	secrets.Flags = []catalog.Flag{catalog.Secrets}
	hostile := entry(t, "t", catalog.Read, `{}`)
	hostile.Findings = []catalog.Finding{{Severity: catalog.RiskHigh}}
	one := func(c catalog.Category) catalog.Entry { return entry(t, "t", c, `{}`) }
	const ask = "require_approval 1/10"
	for i, row := range []struct {
		entries []catalog.Entry
		want    [3]string
	}{
		{[]catalog.Entry{entry(t, "get_note", catalog.Read, `{}`)}, [3]string{"allow", "allow", "allow"}},
		{[]catalog.Entry{secrets}, [3]string{"allow 1/10", ask, "hide"}},
		{[]catalog.Entry{one(catalog.Write)}, [3]string{"allow 1/30", "allow 1/30", "hide"}},
		{[]catalog.Entry{one(catalog.Execute)}, [3]string{"allow 1/10", ask, "hide"}},
		{[]catalog.Entry{one(catalog.Destructive)}, [3]string{"hide", ask, "hide"}},
		{[]catalog.Entry{one(catalog.Financial)}, [3]string{"deny_if[0]", ask, "hide"}},
		{[]catalog.Entry{one(catalog.Other)}, [3]string{"allow 1/10", ask, "hide"}},
		{[]catalog.Entry{hostile}, [3]string{"hide", "hide", "hide"}},
		{[]catalog.Entry{one(catalog.Write), one(catalog.Execute), one(catalog.Read)}, [3]string{"allow 1/10", ask, "hide"}},
		{[]catalog.Entry{one(catalog.Destructive), one(catalog.Read)}, [3]string{"hide", ask, "hide"}},
	} {
		for j, profile := range []recommend.Profile{recommend.Baseline, recommend.Supervised, recommend.ReadOnly} {
			p := compile(t, recommend.Policy(row.entries, recommend.Options{Profile: profile}))
			if got := treatment(p, row.entries[0].Tool, `{}`); got != row.want[j] {
				t.Errorf("row %d, %s: got %q, want %q", i, profile, got, row.want[j])
			}
		}
	}
}

func TestProfilesThatJudgeCalls(t *testing.T) {
	var entries []catalog.Entry
	for name, parameter := range map[string]string{"execute_sql": "sql", "run_command": "command", "create_issue": "title", "delete_issue": "id", "refund_payment": "id"} {
		tool := entry(t, name, "", fmt.Sprintf(`{"properties":{%q:{"type":"string"}}}`, parameter)).Tool
		entries = append(entries, catalog.Entry{Tool: tool, Assessment: classify.Tool(tool)})
	}
	for _, c := range []struct{ tool, arguments, guarded, readOnly string }{
		{"execute_sql", `{"sql":"SELECT 1"}`, "allow 1/600", "allow 1/600"},
		{"execute_sql", `{"sql":"SELECT f()"}`, "allow 1/600", "effects[0]"},
		{"execute_sql", `{"sql":"COMMIT; DELETE FROM t"}`, "require_approval 1/600", "effects[0]"},
		{"run_command", `{"command":"git status"}`, "allow 1/600", "allow 1/600"},
		{"run_command", `{"command":"make"}`, "allow 1/600", "effects[0]"},
		{"create_issue", `{}`, "allow 1/30", "hide"},
		{"delete_issue", `{}`, "require_approval 1/10", "hide"},
		{"refund_payment", `{}`, "require_approval 1/10", "hide"},
		{"get_other", `{}`, "allow 1/600", "allow 1/600"},
		{"delete_other", `{}`, "require_approval 1/600", "effects[0]"},
	} {
		for profile, want := range map[recommend.Profile]string{recommend.Guarded: c.guarded, recommend.ReadOnly: c.readOnly} {
			p := compile(t, recommend.Policy(entries, recommend.Options{Profile: profile, Open: strings.HasSuffix(c.tool, "other")}))
			if got := treatment(p, catalog.Tool{Name: c.tool}, c.arguments); got != want {
				t.Errorf("%s, %s %s: got %q, want %q", profile, c.tool, c.arguments, got, want)
			}
		}
	}
}

func TestStarInANameHidesNothingElse(t *testing.T) {
	entries := []catalog.Entry{entry(t, "*", catalog.Destructive, `{}`), entry(t, "get*", catalog.Read, `{}`), entry(t, "get", catalog.Read, `{}`)}
	p := compile(t, recommend.Policy(entries, recommend.Options{}))
	if p.Lists("*", "") || p.Lists("get*", "") || !p.Lists("get", "") || len(recommend.Gaps(entries, recommend.Options{})) != 2 {
		t.Errorf("got %+v", p.Document())
	}
}

func TestSupervisedConfinesArguments(t *testing.T) {
	files := entry(t, "files", catalog.Read, `{"required":["a.b"],"properties":{"a.b":{"type":"string"},
		"more":{"type":"array","items":{"type":"string"}},"url":{"type":"string"}}}`)
	files.Signals = []catalog.Signal{{ID: catalog.SignalPath, Parameter: "a.b"}, {ID: catalog.SignalPath, Parameter: "more"}, {ID: catalog.SignalURL, Parameter: "url"}}
	pay := entry(t, "pay", catalog.Financial, `{"properties":{"fee":{"type":"number"},"amount":{"type":"integer"}}}`)
	pay.Signals = []catalog.Signal{{ID: catalog.SignalAmount, Parameter: "fee"}, {ID: catalog.SignalAmount, Parameter: "amount"}}
	entries := []catalog.Entry{files, pay, entry(t, "checkout", catalog.Financial, `{}`)}
	options := recommend.Options{Profile: recommend.Supervised, Exact: true, Roots: []string{"/srv"}, DailyCap: "2000"}
	p := compile(t, recommend.Policy(entries, options))
	for args, want := range map[string]string{
		`{"a.b":"/srv/x"}`: "allow", `{}`: "require[0]", `{"a.b":"/srv/x","more":["/srv/y","/etc"]}`: "require[1]",
		`{"a.b":"/srv/x","url":"http://127.1"}`: "require[2]", `{"a.b":"/srv/x","url":"https://example.com"}`: "allow",
	} {
		if got := treatment(p, files.Tool, args); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
	if got := treatment(p, pay.Tool, `{"amount":70}`); got != "require_approval 1/10 70/2000" {
		t.Errorf("pay: got %q", got)
	}
	if p.Lists("files", pay.Tool.Digest) {
		t.Error("the tool is not pinned")
	}
	if gaps := recommend.Gaps(entries, options); len(gaps) != 1 || !strings.Contains(gaps[0], `"checkout"`) {
		t.Errorf("gaps = %q", gaps)
	}
}

func TestBaselineEqualsPublishedPolicies(t *testing.T) {
	// other.json is left out: it allows 60 a minute, and we give an unknown tool 10.
	for file, e := range map[string]catalog.Entry{
		"read":             entry(t, "get_attack_pattern", catalog.Read, `{}`),
		"write":            entry(t, "create-sandbox-inbox", catalog.Write, `{}`),
		"odd-tool-name":    entry(t, "write_file(file_path, content)", catalog.Write, `{}`),
		"execute":          entry(t, "install_package_in_sandbox", catalog.Execute, `{}`),
		"destructive":      entry(t, "k8s_delete_ns", catalog.Destructive, `{}`),
		"financial":        entry(t, "create_refund", catalog.Financial, `{}`),
		"dotted-tool-name": entry(t, "agentpact.request_refund", catalog.Financial, `{}`),
	} {
		want, err := os.ReadFile(corpus.Path(t, "policies/published/"+file+".json"))
		got, _ := recommend.Policy([]catalog.Entry{e}, recommend.Options{Exact: true}).Format()
		if err != nil || string(got) != string(want) {
			t.Errorf("%s: got %s (%v)", file, got, err)
		}
	}
}

func TestOnlyHarmlessInstructionsArePinned(t *testing.T) {
	text, err := catalog.ParseText(catalog.Instructions, []byte(`"Be brief."`))
	if err != nil {
		t.Fatal(err)
	}
	harmless, hostile := catalog.TextEntry{Text: text}, catalog.TextEntry{Text: text, Findings: []catalog.Finding{{Severity: catalog.RiskHigh}}}
	for _, c := range []struct {
		texts []catalog.TextEntry
		want  catalog.Digest
	}{{[]catalog.TextEntry{harmless}, text.Digest}, {[]catalog.TextEntry{hostile}, ""}, {[]catalog.TextEntry{harmless, harmless}, ""}} {
		if got := recommend.Policy(nil, recommend.Options{Profile: recommend.Supervised, Exact: true, Texts: c.texts}).Pins["instructions"]; got != c.want {
			t.Errorf("%+v: got the pin %q, want %q", c.texts, got, c.want)
		}
	}
}
