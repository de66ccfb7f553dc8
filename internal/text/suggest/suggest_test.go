package suggest

import "testing"

func TestFix(t *testing.T) {
	for word, want := range map[string]string{
		"defualt": `did you mean "default"?`,
		"MAX":     `did you mean "max"?`,
		"x":       "use one of default, max",
		"colour":  "use one of default, max",
	} {
		if got := Fix(word, []string{"default", "max"}); got != want {
			t.Errorf("Fix(%q) = %q, want %q", word, got, want)
		}
	}
}
