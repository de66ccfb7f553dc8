package search

import (
	"strings"
	"testing"
)

func TestSubjectIsTheNounWhereverTheVerbStands(t *testing.T) {
	for name, want := range map[string]string{
		"list_sessions": "session", "sandbox.session.list": "session", "sessionDelete": "session", "create_list": "list", "search": "search", "-": "",
	} {
		if got := strings.Join(subject(words(name, true)), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
