package knowledge

import (
	"strings"

	"github.com/toolward/toolward/catalog"
)

// reasons sort the ways in which reading can fall short into a few that can be counted. The first whose words fit is taken.
// The catalog's totals are kept by these labels, so a change here needs a migration that asks for a recount.
var reasons = []struct {
	label string
	words []string
}{
	{"it asks for credentials", []string{"those who have credentials"}},
	{"its address is not public", []string{"address is not public", "not a public address"}},
	{"it is gone from its registry", []string{"removed from its registry", "it is not there"}},
	{"it could not be downloaded", []string{"the lookup failed", "could not be read: its host"}},
	{"its archive could not be read", []string{"archive could not be read", "could not be read:", "could not be read together"}},
	{"it answered with an error", []string{"list its tools with status"}},
	{"it did not answer", []string{"did not answer"}},
	{"its list broke off", []string{"broke off"}},
	{"its tools are made at run time", []string{"generated at run time", "only running the server would show"}},
	{"its language is not read", []string{"The source is in ", "There is no source here", "There is no TypeScript"}},
	{"its tools are in a dependency", []string{"defined in a dependency"}},
	{"its list can change at run time", []string{"can be changed after registration"}},
	{"some of its code was not read", []string{"Code that was not read", "could not be parsed", "not read to its end", "not followed to its registration", "was not read: "}},
	{"no tools were found in its source", []string{"No registration of a tool", "No tool definitions were found"}},
	{"only its tools' names are listed", []string{"only the names"}},
	{"its manifest lists tools that its source does not show", []string{"manifest lists"}},
	{"it defines tools that it does not seem to register", []string{"does not seem to register"}},
}

// Shortfall says in a few fixed words why a server's tools are unknown or incomplete. It is empty if they are complete.
func Shortfall(s catalog.Summary) string {
	said := strings.Join(s.Failures, " ")
	switch {
	case s.Observed != nil && s.Observed.Complete:
		return ""
	case s.Observed != nil:
		said = strings.Join(s.Observed.Notes, " ")
	case said == "":
		return "nothing has tried to read it"
	}
	for _, r := range reasons {
		for _, words := range r.words {
			if strings.Contains(said, words) {
				return r.label
			}
		}
	}
	return "another reason"
}
