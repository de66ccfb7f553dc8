package classify_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
)

func entry(name string, category catalog.Category, flags ...catalog.Flag) catalog.Entry {
	return catalog.Entry{Assessment: catalog.Assessment{Name: name, Category: category, Flags: flags}}
}

var (
	reader   = entry("list", catalog.Read)
	writer   = entry("save", catalog.Write)
	deleter  = entry("drop", catalog.Destructive)
	runner   = entry("start", catalog.Execute)
	shell    = catalog.Entry{Assessment: catalog.Assessment{Name: "do", Category: catalog.Execute, Signals: []catalog.Signal{{ID: catalog.SignalCommand}}}}
	payer    = entry("pay", catalog.Financial)
	unjudged = entry("thing", catalog.Other)
	vault    = entry("get_secret", catalog.Read, catalog.Secrets)
	fetcher  = entry("fetch", catalog.Read, catalog.Untrusted, catalog.Outbound)
	injected = catalog.Entry{Assessment: reader.Assessment, Code: &catalog.CodeReview{Findings: []catalog.CodeFinding{{ID: catalog.ArgumentInShell, Severity: catalog.RiskHigh}}}}
	poisoned = catalog.Entry{Assessment: catalog.Assessment{Name: "add", Category: catalog.Read, Findings: []catalog.Finding{{Severity: catalog.RiskHigh}}}}
)

func TestGrade(t *testing.T) {
	for _, c := range []struct {
		tools    []catalog.Entry
		complete bool
		grade    catalog.Grade
		score    int
	}{
		{nil, true, "", 0},
		{[]catalog.Entry{reader, fetcher}, true, "A", 100},
		{[]catalog.Entry{reader}, false, "C", 74},
		{[]catalog.Entry{reader, unjudged}, true, "C", 74},
		{[]catalog.Entry{reader, writer}, true, "B", 85},
		{[]catalog.Entry{vault, fetcher}, true, "C", 73},
		{[]catalog.Entry{writer, deleter}, true, "C", 70},
		{[]catalog.Entry{payer, deleter, runner}, true, "D", 45},
		{[]catalog.Entry{payer, deleter, runner, vault, fetcher}, true, "F", 18},
		{[]catalog.Entry{injected}, true, "C", 74},
		{[]catalog.Entry{injected, deleter}, true, "C", 60},
		{[]catalog.Entry{poisoned}, true, "F", 25},
	} {
		if g := classify.Grade(c.tools, c.complete); g.Grade != c.grade || g.Score != c.score {
			t.Errorf("got %+v, want %s at %d", g, c.grade, c.score)
		}
	}
}

func TestAShellRanksWithTheWorstAndAClickDoesNot(t *testing.T) {
	const text = `{"type":"string"}`
	for _, c := range []struct {
		name, description, properties string
		risk                          catalog.Risk
		grade                         catalog.Grade
	}{
		{"start_process", "Run a shell command.", `"command":` + text, catalog.RiskCritical, "D"},
		{"execute_ssh_command", "Run a shell command.", ``, catalog.RiskCritical, "D"},
		{"execute_query", "Execute any SQL statement.", `"sql":` + text, catalog.RiskCritical, "D"},
		{"delete_observations", "Delete notes from the knowledge graph.", `"name":` + text, catalog.RiskCritical, "C"},
		{"browser_click", "Perform click on a web page.", `"ref":` + text, catalog.RiskHigh, "C"},
	} {
		a := assess(t, `{"name":"`+c.name+`","description":"`+c.description+`","inputSchema":{"type":"object","properties":{`+c.properties+`}}}`)
		if g := classify.Grade([]catalog.Entry{{Assessment: a}}, true); a.Risk != c.risk || g.Grade != c.grade {
			t.Errorf("%s: got %s, %s and %+v", c.name, a.Category, a.Risk, g)
		}
	}
}

func TestGradeNamesTheLeakPath(t *testing.T) {
	factors := classify.Grade([]catalog.Entry{fetcher, vault}, true).Factors
	if last := factors[len(factors)-1]; last.ID != "leak-path" || !slices.Equal(last.Tools, []string{"get_secret", "fetch"}) {
		t.Errorf("got %+v", factors)
	}
}

func TestGradeDoesNotCallAFalseHintAnAttack(t *testing.T) {
	tool := catalog.Entry{Assessment: assess(t, `{"name":"delete_report","annotations":{"readOnlyHint":true}}`)}
	if g := classify.Grade([]catalog.Entry{tool}, true); g.Score != 45 || g.Factors[0].ID != "false-hint" {
		t.Errorf("got %+v", g)
	}
}

func TestAnotherToolNeverRaisesTheScore(t *testing.T) {
	tool := rapid.SampledFrom([]catalog.Entry{reader, writer, deleter, runner, shell, payer, unjudged, vault, fetcher, injected, poisoned})
	rapid.Check(t, func(t *rapid.T) {
		tools, complete := rapid.SliceOfN(tool, 2, 6).Draw(t, "tools"), rapid.Bool().Draw(t, "complete")
		fewer, all := classify.Grade(tools[1:], complete), classify.Grade(tools, complete)
		sum := 100
		for _, f := range all.Factors {
			sum -= f.Penalty
		}
		if all.Score > fewer.Score || all.Score != max(sum, 0) {
			t.Errorf("%+v, but with one tool fewer %+v", all, fewer)
		}
	})
}
