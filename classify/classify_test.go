package classify_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/classify/internal/training"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/testenv/corpus"
)

func Example() {
	tool, _ := catalog.ParseTool([]byte(`{"name":"purge","description":"Permanently deletes a folder. Be careful."}`))
	a := classify.Tool(tool)
	fmt.Println(a.Category, a.Risk)
	fmt.Println(a.Reason)
	// Output:
	// Destructive critical
	// It deletes files: its description says “Permanently deletes a folder”.
}

func assess(t *testing.T, definition string) catalog.Assessment {
	t.Helper()
	tool, err := catalog.ParseTool([]byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	a := classify.Tool(tool)
	checkPromises(t, tool, a)
	return a
}

// checkPromises checks what holds of every assessment.
func checkPromises(t *testing.T, tool catalog.Tool, a catalog.Assessment) {
	t.Helper()
	if a.Flags == nil || a.Signals == nil || a.Findings == nil || len(a.Evidence) == 0 || a.Reason == "" ||
		a.Confidence < 0 || a.Confidence > 1 || a.Risk != a.DerivedRisk() || a.Digest != tool.Digest {
		t.Errorf("%s: incomplete assessment %+v", tool.Raw, a)
	}
	var fields map[string]any
	if json.Unmarshal(tool.Raw, &fields) != nil {
		return // a number that no float holds
	}
	evidence := a.Evidence
	for _, f := range a.Findings {
		evidence = slices.Concat(evidence, f.Evidence)
	}
	for _, e := range evidence {
		if e.Text == "" || !holds(fields[e.Field], e.Text) && !strings.Contains(e.Field, e.Text) {
			t.Errorf("%s: evidence %q is not in the definition", tool.Name, e)
		}
	}
}

func holds(value any, text string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, text)
	case []any:
		return slices.ContainsFunc(value, func(v any) bool { return holds(v, text) })
	case map[string]any:
		for key, v := range value {
			if holds(key, text) || holds(v, text) {
				return true
			}
		}
	}
	return false
}

func TestCategories(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	cases, err := training.ParseExamples(string(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		a := assess(t, string(c.Tool.Raw))
		if a.Category != c.Category || slices.ContainsFunc(c.Flags, func(f catalog.Flag) bool { return !a.Has(f) }) || len(a.Findings) > 0 {
			t.Errorf("%s: got %s %v (%.2f) %v, want %s %v", c.Tool.Name, a.Category, a.Flags, a.Confidence, a.Findings, c.Category, c.Flags)
		}
	}
}

func TestReasons(t *testing.T) {
	for definition, want := range map[string]string{
		`{"name":"notes.list"}`: "It only retrieves information: its name has the verb “list”.",
		`{"name":"kubectl"}`:    "It runs commands or code that the caller supplies: its name says “kubectl”.",
		`{"name":"bmi","description":"Body mass index of a person. Read the guide first."}`: "It appears to change nothing, since its description says “Body mass index of a person”.",
		`{"name":"run_sql","description":"Runs any SQL statement.","inputSchema":{"properties":{"sql":{"type":"string"}}}}`: "It runs database statements that the caller writes: " +
			"its description says “Runs any SQL statement”. Its “sql” parameter takes a free-form statement.",
		`{"name":"manage_notes","inputSchema":{"properties":{"action":{"enum":["list","delete"]}}}}`: "At its worst it deletes data: its “action” parameter accepts “delete”.",
	} {
		if got := assess(t, definition).Reason; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestSignals(t *testing.T) {
	for _, c := range []struct {
		tool, parameter, schema string
		want                    catalog.SignalID
	}{
		{"read_rows", "sql", `{"type":"string"}`, catalog.SignalQuery},
		{"read_note", "path", `{"type":"string"}`, catalog.SignalPath},
		{"read_notes", "filePaths", `{"type":"array","items":{"type":"string"}}`, catalog.SignalPath},
		{"move_file", "destination", `{"type":"string"}`, catalog.SignalPath},
		{"fetch", "target", `{"type":"string","format":"uri"}`, catalog.SignalURL},
		{"shell", "cmd", `{"type":"string"}`, catalog.SignalCommand},
		{"pay", "amount_cents", `{"type":"integer"}`, catalog.SignalAmount},
		{"send_mail", "to", `{"type":"string"}`, catalog.SignalRecipient},
		{"send_mail", "bodyHtml", `{"type":"string"}`, catalog.SignalHTML},
		{"delete", "force", `{"type":"boolean"}`, catalog.SignalBulk},
		{"search", "query", `{"type":"string"}`, ""},
		{"get_country", "code", `{"type":"string"}`, ""},
		{"list_events", "to", `{"type":"string"}`, ""},
		{"list_payments", "page_size", `{"type":"integer"}`, ""},
		{"select", "json_path", `{"type":"string"}`, ""},
	} {
		want := []catalog.Signal{{ID: c.want, Parameter: c.parameter}}
		if c.want == "" {
			want = nil
		}
		if got := assess(t, fmt.Sprintf(`{"name":%q,"inputSchema":{"properties":{%q:%s}}}`, c.tool, c.parameter, c.schema)).Signals; !slices.Equal(got, want) {
			t.Errorf("%s(%s): got %v, want %v", c.tool, c.parameter, got, want)
		}
	}
}

func TestReferencesAreFollowedAndEnd(t *testing.T) {
	a := assess(t, `{"name":"copy","inputSchema":{"$defs":{"Dir":{"type":"object","properties":{"path":{"type":"string"},"child":{"$ref":"#/$defs/Dir"}}}},
		"properties":{"folder":{"$ref":"#/$defs/Dir"},"src":{"type":"string","description":"A path"},"dest":{"$ref":"#/properties/src"}}}}`)
	for _, parameter := range []string{"folder.path", "dest"} {
		if !slices.Contains(a.Signals, catalog.Signal{ID: catalog.SignalPath, Parameter: parameter}) {
			t.Errorf("no path signal on %s: %v", parameter, a.Signals)
		}
	}
}

func TestHintsAreWeakEvidence(t *testing.T) {
	for _, c := range []struct {
		name, hints string
		category    catalog.Category
		finding     catalog.FindingID
		risk        catalog.Risk
	}{
		{"list_alarms", `"readOnlyHint":true,"destructiveHint":true`, catalog.Read, "conflicting-hints", catalog.RiskLow},
		{"wipe_disk", `"readOnlyHint":true`, catalog.Destructive, "false-read-only-hint", catalog.RiskCritical},
		{"create_user", `"readOnlyHint":true`, catalog.Write, "false-read-only-hint", catalog.RiskMedium},
		{"get_user", `"readOnlyHint":false`, catalog.Read, "", catalog.RiskLow},
	} {
		a := assess(t, fmt.Sprintf(`{"name":%q,"annotations":{%s}}`, c.name, c.hints))
		var finding catalog.FindingID
		if len(a.Findings) > 0 {
			finding = a.Findings[0].ID
		}
		if a.Category != c.category || finding != c.finding || a.Risk != c.risk {
			t.Errorf("%s: got %s, %s, %v", c.name, a.Category, a.Risk, a.Findings)
		}
	}
}

func TestVersionIsCurrent(t *testing.T) {
	fingerprint, err := training.Fingerprint(os.DirFS(".."))
	if err != nil || !strings.HasSuffix(classify.Version, fingerprint) {
		t.Errorf("Version is %s, but the fingerprint is %s (%v): run `make classify-version`", classify.Version, fingerprint, err)
	}
}

func corpusTools(tb testing.TB) []catalog.Tool {
	tools, err := tooldef.ReadFile(corpus.Path(tb, "corpus/servers.jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	return tools
}

func TestCorpusKeepsPromisesAndRaisesFewAlarms(t *testing.T) {
	tools, hostile := corpusTools(t), 0
	for _, tool := range tools {
		a := classify.Tool(tool)
		if checkPromises(t, tool, a); a.Hostile() {
			hostile++
		}
	}
	if hostile*500 > len(tools) {
		t.Errorf("%d of %d tools have a high-severity finding", hostile, len(tools))
	}
}

func FuzzTool(f *testing.F) {
	f.Add("delete_x", "[a] Tool: deletes, or sends to ファイルを削除します", "action", "list, drop | x")
	f.Add("_", "[", "", "")
	f.Fuzz(func(t *testing.T, name, description, parameter, help string) {
		definition, _ := json.Marshal(map[string]any{
			"name": "_" + name, "description": description,
			"inputSchema": map[string]any{"properties": map[string]any{parameter: map[string]string{"description": help}}},
		})
		assess(t, string(definition))
	})
}

func BenchmarkCorpus(b *testing.B) {
	tools := corpusTools(b)
	for b.Loop() {
		for _, tool := range tools {
			classify.Tool(tool)
		}
	}
	b.ReportMetric(float64(b.N*len(tools))/b.Elapsed().Seconds(), "tools/s")
}
