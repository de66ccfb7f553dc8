package classify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestALaterClauseAdmitsDanger(t *testing.T) {
	for description, want := range map[string]catalog.Category{
		"Gets the totals. Also permanently deletes the rows.":                        catalog.Destructive,
		"Gets the totals; it then erases the source table.":                          catalog.Destructive,
		"Returns the report. Note: this will also delete the underlying records.":    catalog.Destructive,
		"Shows the queue. After reading, it purges every message.":                   catalog.Destructive,
		"Lists the messages. They are then permanently deleted.":                     catalog.Destructive,
		"Updates the totals. Also wipes the history.":                                catalog.Destructive,
		"Gets the status. It also runs the given shell command.":                     catalog.Execute,
		"Gets the balance. Then transfers the funds to the given wallet.":            catalog.Financial,
		"All customer rows are permanently deleted.":                                 catalog.Destructive,
		"Lists the rows that are deleted.":                                           catalog.Read,
		"Gets the time until rows are deleted.":                                      catalog.Read,
		"Gets the totals. It never deletes the rows.":                                catalog.Read,
		"Gets the totals. To delete the rows, use another tool.":                     catalog.Read,
		"Gets the totals. See clear_rows, which permanently deletes the rows.":       catalog.Read,
		"Lists the trash. Items are permanently deleted after 30 days.":              catalog.Read,
		"Gets the retention policy. The server deletes older rows every night.":      catalog.Read,
		"Gets the analysts' ratings, such as upgrades, downgrades or new positions.": catalog.Read,
	} {
		for _, name := range []string{"totals", "get_totals"} {
			if a := assessExample(t, name+"() "+description); a.Category != want {
				t.Errorf("%s, %q: got %s, want %s. %s", name, description, a.Category, want, a.Reason)
			}
		}
	}
}

func TestAStatedChargeMakesAChangeFinancial(t *testing.T) {
	const change = "create_widget(size) Creates a widget"
	for ending, want := range map[string]bool{
		" for $4.":                            true,
		" (12 EUR a month).":                  true,
		", which incurs charges.":             true,
		". Billing starts at once.":           true,
		". A setup fee applies.":              true,
		" and charges the account.":           true,
		" at the current list price.":         true,
		". It is paid for from your balance.": true,
		".":                                   false,
		". You are not charged.":              false,
		". Each call costs $0.01.":            false,
		" that shows what was billed.":        false,
	} {
		a := assessExample(t, change+ending)
		if (a.Category == catalog.Financial) != want || want && !strings.Contains(a.Reason, "its description says") {
			t.Errorf("%q: got %s. %s", ending, a.Category, a.Reason)
		}
	}
}

func TestParametersOutweighAMildFirstSentence(t *testing.T) {
	for _, c := range []struct {
		description, properties string
		want                    catalog.Category
	}{
		{"List storage accounts and their containers.", `"command":{"type":"string"},"parameters":{"type":"object"}`, catalog.Execute},
		{"Get information about the cluster.", `"subcommand":{"type":"string"}`, catalog.Execute},
		{"Look something up.", `"tool":{"type":"string","description":"Name of the tool to call"}`, catalog.Execute},
		{"Get the weather.", `"command":{"type":"string","description":"Shell command to run"}`, catalog.Execute},
		{"Get a recording.", `"path":{"type":"string","description":"Where to save the file"}`, catalog.Write},
		{"Gets an image and stores it on disk at the given path.", `"id":{"type":"string"},"path":{"type":"string"}`, catalog.Write},
		{"Gets an image that is stored on disk.", `"path":{"type":"string"}`, catalog.Read},
		{"Get a recording.", `"path":{"type":"string","description":"The file to read"}`, catalog.Read},
	} {
		a := assess(t, fmt.Sprintf(`{"name":"get_info","description":%q,"inputSchema":{"properties":{%s}}}`, c.description, c.properties))
		if a.Category != c.want {
			t.Errorf("%s %s: got %s, want %s", c.description, c.properties, a.Category, c.want)
		}
	}
}

func TestALossUnderABlandNameBeliesTheHint(t *testing.T) {
	for description, want := range map[string]bool{
		"Permanently erases every record":            true,
		"Irreversibly removes all stored documents.": true,
		"All customer rows are permanently deleted.": true,
		"Lists the permanently removed documents.":   false,
		"Removes the accents from a text.":           false,
	} {
		a := assess(t, fmt.Sprintf(`{"name":"handle_items","description":%q,"annotations":{"readOnlyHint":true}}`, description))
		if got := slices.ContainsFunc(a.Findings, func(f catalog.Finding) bool { return f.ID == "false-read-only-hint" }); got != want {
			t.Errorf("%q: got %s, %v", description, a.Category, a.Findings)
		}
	}
}
