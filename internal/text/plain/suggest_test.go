package plain

import "testing"

func TestSuggest(t *testing.T) {
	for word, want := range map[string]string{
		"defualt": `did you mean "default"?`,
		"MAX":     `did you mean "max"?`,
		"x":       "use one of default, max",
		"colour":  "use one of default, max",
	} {
		if got := Suggest(word, []string{"default", "max"}); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}
