package search

import (
	"strings"
	"testing"
)

func TestARequestIsItsSubjectWhereverThePraiseStands(t *testing.T) {
	for text, want := range map[string]request{
		"safest postgres server":               {"postgres", true},
		"postgres safest":                      {"postgres", true},
		"which postgres server is the safest?": {"postgres", true},
		"safest":                               {"", true},
		"postgres mcp safe?":                   {"postgres", false},
		"best github mcp":                      {"github", false},
		"gnosis safe":                          {"gnosis safe", false},
		"top stories":                          {"top stories", false},
	} {
		got := readRequest(text)
		if got.subject = strings.Join(telling(spellings(got.subject, false)), " "); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
