package secret

import (
	"strings"
	"testing"
)

func TestRedactKeepsWhatIsAround(t *testing.T) {
	m := newMaker()
	for text, want := range map[string]string{
		"nothing here": "nothing here",
		"A=" + m.aws() + " postgres://app:" + m.some(18) + "@db":     "A=[secret: aws-access-token] postgres://app:[secret: url-password]@db",
		"https://a.example/?d=" + toBase64(m.github()) + "&b=%20":    "https://a.example/?d=[secret: github-pat]&b=%20",
		`{"a":"x\n` + eachByte(`\u%04x`)(m.github()) + ` \u00e9 y"}`: `{"a":"x\n[secret: github-pat] \u00e9 y"}`,
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRedactCoversEachEncoding(t *testing.T) {
	m := newMaker()
	for name, encode := range encodings {
		for range 10 {
			for _, format := range m.formats() {
				got := Redact("see " + encode(format[1]) + " now")
				if !strings.Contains(got, "[secret: "+format[0]+"]") || reveals(got, format[1][len(format[1])/2:][:10]) || !strings.HasSuffix(got, " now") {
					t.Fatalf("%s, %s: got %q", name, format[0], got)
				}
			}
		}
	}
}

func TestRedactLeavesItsOwnMarks(t *testing.T) {
	for _, r := range rules().Rules {
		if text := "password=[secret: " + r.ID + "] x://u:[secret: " + r.ID + "]@h"; Redact(text) != text {
			t.Errorf("%q became %q", text, Redact(text))
		}
	}
}
