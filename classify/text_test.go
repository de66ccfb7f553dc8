package classify_test

import (
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
)

func TestFindingsInTextsLowerTheGrade(t *testing.T) {
	found := func(severity catalog.Risk) []catalog.Finding {
		return []catalog.Finding{{ID: "rule", Severity: severity}}
	}
	tool := func(findings []catalog.Finding) []catalog.Entry {
		return []catalog.Entry{{Assessment: catalog.Assessment{Name: "get", Category: catalog.Read, Findings: findings}}}
	}
	for name, c := range map[string]struct {
		tools []catalog.Entry
		text  catalog.Risk
		grade catalog.Grade
		score int
	}{
		"low":               {tool(nil), catalog.RiskLow, "A", 100},
		"suspicious":        {tool(nil), catalog.RiskMedium, "B", 88},
		"hostile":           {tool(nil), catalog.RiskHigh, "F", 25},
		"charged once":      {tool(found(catalog.RiskMedium)), catalog.RiskMedium, "B", 88},
		"no tools":          {nil, catalog.RiskMedium, "", 0},
		"hostile, no tools": {nil, catalog.RiskCritical, "F", 25},
	} {
		if g := classify.GradeTexts(classify.Grade(c.tools, true), []catalog.TextEntry{{Findings: found(c.text)}}); g.Grade != c.grade || g.Score != c.score {
			t.Errorf("%s: got %+v", name, g)
		}
	}
}
