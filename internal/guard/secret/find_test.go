package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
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
		{"SMTP_PASS", func() string { return m.some(16) }},
		{"MYSQL_PWD", func() string { return m.some(16) }},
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

func TestTheLastLinesOfAKeyAreFound(t *testing.T) {
	_, tail, _ := strings.Cut(newMaker().pem(), "\n")
	for _, tail := range []string{tail, strings.ReplaceAll(tail, "\n", "\r\n  "), inJSON(tail)} {
		if text := "The end of it is\n" + tail + "\nPORT=80"; !only(text, tail) {
			t.Errorf("%q: found %v", text, Find(text))
		}
	}
	if text := strings.ReplaceAll(tail, "OPENSSH PRIVATE KEY", "CERTIFICATE") + "\nA key ends with\n-----END " + "PRIVATE KEY-----"; len(Find(text)) > 0 {
		t.Errorf("%q: found %v", text, Find(text))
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

func TestOrdinaryValuesAreLeftAlone(t *testing.T) {
	m := newMaker()
	for range 200 {
		var texts []string
		for _, label := range []string{"nextPageToken", "next_cursor", "page_token", "NextToken", "NextContinuationToken", "nextSyncToken", "PAGE_TOKEN",
			"etag", "Idempotency-Key", "IDEMPOTENCY_KEY", "publicKey", "SSH_PUBLIC_KEY", "STRIPE_PUBLISHABLE_KEY", "key", "Key", "objectKey", "fileKey",
			"CACHE_KEY", "api_key_id", "secret_name", "password_hash", "author", "keyword", "sentry_release", "heroku_app", "discord_channel_id"} {
			for _, value := range []string{m.some(32), m.hex(40), m.hex(64), m.uuid(), m.of(digits, 18)} {
				texts = append(texts, label+"="+value, fmt.Sprintf(`{"%s": "%s"}`, label, value))
			}
		}
		texts = append(texts, "Fix the auth token: "+m.hex(40), `{"token":"`+m.uuid()+`"}`, `{"token":"0x`+m.hex(40)+`"}`,
			"https://code.example/sourcegraph/app/commit/"+m.hex(40), `"js-tokens": {"integrity": "sha512-`+m.some(86)+`=="}`,
			"golang.org/x/oauth2 v0.1.0 h1:"+m.some(43)+"=", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5"+m.some(48)+" deploy-key",
			strings.ReplaceAll(m.pem(), "OPENSSH PRIVATE", "PUBLIC"))
		for _, text := range texts {
			if found := Find(text); len(found) > 0 {
				t.Fatalf("%q: found %v", text, found)
			}
		}
	}
}

func TestCodeAndPlaceholdersAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"apiKey = process.env.API_KEY", "apiKey: process.env.S3_API_KEY,", `password = os.environ["DB_PASSWORD"]`, "secret := hkdf.Extract(h, x509Key, nil)",
		"Password: c.cfg.DB.Pw,", "password=args.db_pwd)", "accessToken = base64UrlEncodedToken;", "token = $this->oauth2Jwt;", `"password": "correct horse"`,
		"API_KEY=${API_KEY}", "API_KEY=your-api-key-here", "DB_PASSWORD=<password>", "DB_PASSWORD=changeme123", "token: ${{ secrets.GH_TOKEN }}",
		"API_KEY=\nOTHER_KEY=\n", "API_KEY=xxxxxxxxxxxxxxxxxxxx", "PRIVATE_KEY=/etc/ssl/k8s/tls01.pem", "max_token: 1234567890123", "SECRET=https://v1.example/x9/q7z",
		"postgres://app:${PASSWORD}@db/app", "postgres://app:$PASSWORD@db", "postgres://app:<password>@db", "postgres://app:password@db",
		"postgres://postgres:postgres@db", "mysql://%s:%s@%s/%s", "redis://<user>:<password>@<host>:<port>/<db>", "postgres://[user[:pwd]@]host",
		"https://a.example:8443/@me", "ssh://git@a.example:22/x", "curl -u user:$TOKEN https://a.example/v1/things", "AK" + "IAIOSFODNN7EXAMPLE",
		"gh" + "p_" + strings.Repeat("x", 36), strings.Replace(newMaker().pem()[:36], "\n", " begins a key, and whatever stands between that line and the last one is its body: ", 1) + "KEY-----",
	} {
		if found := Find(text); len(found) > 0 {
			t.Errorf("%q: found %v", text, found)
		}
	}
}

func TestPrivateKeysThatAreCutOrFollowAMention(t *testing.T) {
	key := newMaker().pem()
	header, _, _ := strings.Cut(key, "\n")
	if cut := key[:150]; !only(cut+"\n(2 more lines)", cut) || !only(inJSON(cut+"\n(2 more lines)"), inJSON(cut)) {
		t.Error("missed the first lines of a key")
	}
	if !only(header+strings.Repeat(" is how a key begins.", 5)+"\n"+key, key) {
		t.Error("missed a key after a mention of its first line")
	}
}

// jumble returns secrets, labels, escapes and characters of several bytes in any order.
func (m maker) jumble() string {
	parts := []string{" ", "\n", `"`, `\`, "é", "😀", "<", "&", "=", ":", "/", "%", "@", "password=", `"api_key":"`, "x://u:", "curl -u ", "-----", "token"}
	for _, format := range m.formats() {
		parts = append(parts, format[1], format[1][:m.IntN(len(format[1]))], m.some(m.IntN(30)))
	}
	var text strings.Builder
	for range m.IntN(30) {
		text.WriteString(parts[m.IntN(len(parts))])
	}
	return text.String()
}

func TestMatchesAreOrderedAndKeepJSONWhole(t *testing.T) {
	m := newMaker()
	for range 3000 {
		text, end := inJSON(m.jumble()), 0
		for _, match := range Find(text) {
			if match.Start < end || match.End <= match.Start {
				t.Fatalf("%q: %v is empty or out of order", text, match)
			}
			for _, part := range []string{text[end:match.Start], text[match.Start:match.End]} {
				if !json.Valid([]byte(`"`+part+`"`)) || !utf8.ValidString(part) {
					t.Fatalf("%q: %v splits an escape or a character", text, match)
				}
			}
			end = match.End
		}
	}
}

// traps are texts that make a careless search read the same stretch again at each repetition.
var traps = []string{"password=", "password=a1://", "password=x9&", "twitter_key=q7", "token=Zx9", "key", "eyAAAAAAAAAAAAAAAAAAAA.", "://a:", "curl -u ", `\`, `\\n`, "%25",
	"-----BEGIN " + "PRIVATE KEY-----", "xox" + "b-1111111111-1111111111", "sourcegraph9Zq", "test_9Zq", "QUFB", "4141"}

func TestLongRepetitionsHideNoSecret(t *testing.T) {
	token := newMaker().github()
	for _, trap := range traps {
		if text := Redact(strings.Repeat(trap, 1<<16/len(trap)) + " \n" + token); strings.Contains(text, token) {
			t.Errorf("the secret after many %q is left", trap)
		}
	}
}

var samples = map[string]string{
	"prose": "The meeting moved to Thursday, since several of the people who wrote the first draft are travelling this week. ",
	"json":  `{"id":4812,"title":"Fix the layout of the settings page","url":"https://code.example/acme/app/issues/4812","author":"maria"},`,
	"code":  "func (s *Server) Close() error {\n\tif err := s.listener.Close(); err != nil {\n\t\treturn fmt.Errorf(\"close: %w\", err)\n\t}\n\treturn nil\n}\n",
	"keywords": `Send the API key or an auth token with each request. {"key":"reports/summary.pdf","nextPageToken":"Cg0Ij9aK3xQw7LmP2"} ` +
		"apiKey = process.env.API_KEY; token: session.accessToken\n",
}

func benchmark(b *testing.B, run func(string)) {
	for name, sample := range samples {
		for _, size := range []int{4 << 10, 1 << 20} {
			text := strings.Repeat(sample, size/len(sample)+1)[:size]
			b.Run(fmt.Sprintf("%s/%dKB", name, size>>10), func(b *testing.B) {
				run(text)
				b.SetBytes(int64(size))
				for b.Loop() {
					run(text)
				}
			})
		}
	}
}

func BenchmarkFind(b *testing.B) { benchmark(b, func(text string) { Find(text) }) }
