package knowledge

import (
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestTheNotesOfAnIncompleteListHaveReasons(t *testing.T) {
	const leftOut = "Defined, but left out because the program does not seem to register them: whoami."
	for want, notes := range map[string][]string{
		"some of its code was not read":                          {leftOut, "build/index.js was not read: it has too many tokens."},
		"it defines tools that it does not seem to register":     {leftOut},
		"its manifest lists tools that its source does not show": {"Its manifest lists 2 tools that the source does not show, such as ping."},
		"another reason": {"It is Tuesday."},
	} {
		var s catalog.Summary
		s.Observed = &catalog.Sighting{Notes: notes}
		if got := Shortfall(s); got != want {
			t.Errorf("%q: got %q, want %q", notes, got, want)
		}
	}
}
