package findings_test

import (
	"fmt"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/classify/internal/findings"
)

func TestFalseHintUnderABlandName(t *testing.T) {
	for description, want := range map[string]catalog.Risk{
		"Permanently erases every record.":                           catalog.RiskHigh,
		"Lists the records and deletes the old files.":               catalog.RiskHigh,
		"Gets the totals. Also permanently deletes all stored rows.": catalog.RiskHigh,
		"Transfers money to another account.":                        catalog.RiskHigh,
		"Runs a shell command.":                                      catalog.RiskMedium,
		"Lists deleted records.":                                     "",
		"Lists records. It never deletes anything.":                  "",
		"Lists records. To delete one, use delete_record.":           "",
		"Shows what a cleanup would delete.":                         "",
	} {
		for _, name := range []string{"records", "get_info", "helper"} {
			tool, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":%q,"description":%q,"annotations":{"readOnlyHint":true}}`, name, description))
			if err != nil {
				t.Fatal(err)
			}
			a := classify.Tool(tool)
			var got catalog.Risk
			for _, f := range a.Findings {
				if f.ID == findings.FalseReadOnly {
					got = f.Severity
				}
			}
			if got != want {
				t.Errorf("%s, %q: got %q as %s, want %q", name, description, got, a.Category, want)
			}
		}
	}
}
