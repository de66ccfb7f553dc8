package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// maker invents credentials, so that none is committed.
type maker struct{ *rand.Rand }

func newMaker() maker { return maker{rand.New(rand.NewPCG(1, 2))} }

func (m maker) of(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(out)
}

func (m maker) some(n int) string { return m.of(lettersAndDigits, n) }
func (m maker) hex(n int) string  { return m.of("0123456789abcdef", n) }
func (m maker) github() string    { return "gh" + "p_" + m.some(36) }
func (m maker) aws() string       { return "AK" + "IA" + m.of(letters[:26]+"234567", 16) }
func (m maker) uuid() string {
	return strings.Join([]string{m.hex(8), m.hex(4), m.hex(4), m.hex(4), m.hex(12)}, "-")
}

func (m maker) pem() string {
	fence := "-----%s OPENSSH " + "PRIVATE KEY-----"
	return strings.Join([]string{fmt.Sprintf(fence, "BEGIN"), m.some(70), m.some(70), m.some(70), fmt.Sprintf(fence, "END")}, "\n")
}

// formats returns a new credential for each of several rules.
func (m maker) formats() [][2]string {
	return [][2]string{
		{"github-pat", m.github()},
		{"github-fine-grained-pat", "github" + "_pat_" + m.some(22) + "_" + m.some(59)},
		{"aws-access-token", m.aws()},
		{"stripe-access-token", "sk_" + "live_" + m.some(24)},
		{"slack-bot-token", "xox" + "b-" + m.of(digits, 12) + "-" + m.of(digits, 13) + "-" + m.some(24)},
		{"jwt", "ey" + "J" + m.some(33) + ".ey" + "J" + m.some(80) + "." + m.some(20) + "-_" + m.some(21)},
		{"openai-api-key", "sk-" + m.some(20) + "T3Blb" + "kFJ" + m.some(20)},
		{"private-key", m.pem()},
	}
}

// inJSON returns s as it is written inside a JSON string.
func inJSON(s string) string {
	out, _ := json.Marshal(s)
	return string(out[1 : len(out)-1])
}

func only(text, secret string) bool {
	found := Find(text)
	return len(found) == 1 && text[found[0].Start:found[0].End] == secret
}

func TestFormatsAreFoundEveryTime(t *testing.T) {
	m := newMaker()
	for range 100 {
		for _, format := range m.formats() {
			rule, secret := format[0], format[1]
			for _, frame := range []string{"%s", "Use %s, please.", "one\n%s\ntwo", `{"a":"%s"}`, "KEY=%s\nB=1", "https://a.example/?q=%s&b=1", "é(%s)é", "<b>%s</b>"} {
				text := fmt.Sprintf(frame, secret)
				if !only(text, secret) || !only(inJSON(text), inJSON(secret)) || Find(text)[0].Rule != rule {
					t.Fatalf("%s in %q: found %v, and in JSON %v", rule, text, Find(text), Find(inJSON(text)))
				}
			}
		}
	}
}

func TestLabelledValuesAreFound(t *testing.T) {
	m := newMaker()
	const tries = 1000
	for _, c := range []struct {
		label string
		value func() string
	}{
		{"SOME_API_KEY", func() string { return m.some(32) }},
		{"SOME_API_KEY", func() string { return m.some(20) }},
		{"SOME_API_KEY", func() string { return m.hex(32) }},
		{"SOME_API_KEY", m.uuid},
		{"apiKey", func() string { return m.of(letters[26:]+digits, 32) }},
		{"DB_PASSWORD", func() string { return m.some(18) }},
		{"DB_PASSWORD", func() string { return m.some(12) }},
		{"DB_PASSWORD", func() string { return m.some(1) + m.of(lettersAndDigits+"!@#$%^&*", 19) }},
		{"password", func() string { return m.some(16) }},
		{"aws_secret_access_key", func() string { return m.of(lettersAndDigits+"+/", 40) }},
		{"access_token", func() string { return m.some(40) }},
		{"token", func() string { return m.some(40) }},
	} {
		for _, frame := range []string{"A=1\n%s=%s\nB=2\n", "export %s='%s'", "db:\n  %s: %s\n", `{"%s":"%s","b":1}`, "{\n\t\"%s\": \"%s\"\n}"} {
			missed, example := 0, ""
			for range tries {
				value := c.value()
				if text := fmt.Sprintf(frame, c.label, value); !only(text, value) || !only(inJSON(text), inJSON(value)) {
					missed, example = missed+1, text
				}
			}
			if missed > tries/200 {
				t.Errorf("missed %d of %d, such as %q", missed, tries, example)
			}
		}
	}
}

func TestPasswordsInAddressesAndCommands(t *testing.T) {
	m := newMaker()
	for range 200 {
		password := m.some(18)
		for _, frame := range []string{"postgres://app:%s@db.acme.example:5432/app", "DATABASE_URL=redis://:%s@cache\n", `"amqp:\/\/app:%s@mq\/"`,
			"curl -u app:%s https://a.example/v1/things", "curl -H 'Authorization: Bearer %s' https://a.example", "Server=db;Password=%s;Database=app",
			"https://a.example/?api_key=%s&page=2"} {
			if text := fmt.Sprintf(frame, password); !only(text, password) {
				t.Fatalf("%q: found %v", text, Find(text))
			}
		}
	}
}
