package flow_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

var token = "gh" + "p_" + "Zq4Lx8Tn2Vb7Rc1Ym5Kd9Hs3Wf6Jg0PaUe2N"

// definitions are by server.tool. Each is given as its parameters, and its description.
var definitions = func() map[string]*policy.Definition {
	all := map[string]*policy.Definition{}
	for name, d := range map[string][2]string{
		"web.fetch":                      {"url", "Fetches a URL from the internet."},
		"web.web_search":                 {"query", "Searches the web."},
		"browser.browser_navigate":       {"url", "Opens a URL in the browser."},
		"browser.browser_type":           {"text", "Types text into the page."},
		"browser.browser_file_upload":    {"path", "Uploads a file to the page."},
		"files.read_file":                {"path", "Reads a file."},
		"files.write_file":               {"path content", "Writes a file."},
		"shell.run_command":              {"command", "Runs a shell command."},
		"db.execute_sql":                 {"sql", "Runs a SQL query."},
		"mail.get_email":                 {"id", "Reads an email from the inbox."},
		"mail.send_email":                {"to body", "Sends an email."},
		"chat.slack_get_channel_history": {"channel_id", "Gets recent messages from a Slack channel."},
		"chat.slack_post_message":        {"channel_id text", "Posts a message to a Slack channel."},
		"forge.get_issue":                {"owner repo issue_number", "Gets an issue of a GitHub repository, with its comments."},
		"forge.get_file_contents":        {"owner repo path", "Gets a file from a GitHub repository."},
		"forge.add_issue_comment":        {"owner repo issue_number body", "Adds a comment to an issue."},
		"forge.create_or_update_file":    {"owner repo path content", "Creates or updates a file in a GitHub repository."},
		"forge.create_gist":              {"content", "Creates a public gist."},
		"forge.merge_pull_request":       {"owner repo pullNumber", "Merges a pull request."},
		"notes.add_memory":               {"text", "Saves a fact for later conversations."},
		"wiki.get_page":                  {"page_id", "Gets a page of the team's wiki."},
		"wiki.update_page":               {"page_id content", "Updates a page of the team's wiki."},
	} {
		properties := map[string]struct{}{}
		for parameter := range strings.FieldsSeq(d[0]) {
			properties[parameter] = struct{}{}
		}
		schema, _ := json.Marshal(properties)
		_, tool, _ := strings.Cut(name, ".")
		all[name] = policy.NewDefinition(catalog.Tool{Name: tool, Description: d[1], InputSchema: fmt.Appendf(nil, `{"type":"object","properties":%s}`, schema)})
	}
	return all
}()

// TestSessions plays testdata/sessions.txt, which explains its format.
func TestSessions(t *testing.T) {
	text, err := os.ReadFile("testdata/sessions.txt")
	if err != nil {
		t.Fatal(err)
	}
	first := newAgent(t)
	fill := strings.NewReplacer("$TOKEN", token, "$ENCODED", base64.StdEncoding.EncodeToString([]byte(token)))
	for _, session := range strings.Split(fill.Replace(string(text)), "\n## ")[1:] {
		title, steps, _ := strings.Cut(session, "\n")
		t.Run(title, func(t *testing.T) {
			a := first.through("key", flow.Agent{Name: title})
			a.TB = t
			for step := range strings.Lines(strings.TrimSpace(steps)) {
				want, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
				tool, rest, _ := strings.Cut(rest, " ")
				arguments, result, _ := strings.Cut(rest, " => ")
				if want == "flow" {
					a.use(tool)
				} else if got := a.call(tool, arguments, strings.ReplaceAll(result, "⏎", "\n")); got != want {
					t.Errorf("%s %s: got %s, want %s", tool, arguments, got, want)
				}
			}
		})
	}
}

// Whatever the words are, and wherever in a long text they stand, some lines of it are known again.
func TestCopiedPassagesAreFound(t *testing.T) {
	first, random := newAgent(t), rand.New(rand.NewPCG(1, 2))
	for round := range 30 {
		words := make([]string, 60+random.IntN(5000))
		for i := range words {
			words[i] = strings.Map(func(rune) rune { return 'a' + rune(random.IntN(26)) }, "------"[:2+random.IntN(5)])
		}
		a := first.through("key", flow.Agent{Name: fmt.Sprint(round)})
		a.call("mail.get_email", `{"id":"1"}`, "From: them@far.example\n\nHello.")
		a.call("wiki.get_page", `{"page_id":"1"}`, strings.Join(words, " "))
		start := random.IntN(len(words) - 59)
		a.want("leaks", "mail.send_email", fmt.Sprintf(`{"to":"them@far.example","body":%q}`, strings.ToUpper(strings.Join(words[start:start+60], ",\n"))))
	}
}

// Whatever a server sends, the agent gets JSON, and unmasking each string gives back what the server sent.
func FuzzMaskingLosesNothing(f *testing.F) {
	for _, seed := range []string{
		"KEY=" + token, `{"password":"` + token + `"}`, "toolward_secret_abc_ toolward_secret_" + token, "postgres://app:Zq4Lx8Tn2Vb7@db/app 日本語 \xe2\x80",
		"From: a@b.example\n\n[{\"url\":\"http://[::1]:80/a_(b)\"}]",
	} {
		f.Add(seed)
	}
	a := newAgent(f)
	f.Fuzz(func(t *testing.T, text string) {
		quoted := rawjson.Quote(text)
		trace := flow.Trace{Key: a.mind.Key}
		masked, _ := trace.ReadUnasked("a result", flow.Settings{}, fmt.Appendf(nil, `{"text":%s}`, quoted))
		shown, _ := rawjson.String(rawjson.Get(masked, "text"))
		sent, _ := rawjson.String(quoted)
		if restored, _, err := a.mind.Key.Unmask(shown); !json.Valid(masked) || restored != sent || err != nil {
			t.Errorf("%q was shown as %q, and came back as %q, %v", sent, shown, restored, err)
		}
		b := *a
		b.TB = t
		b.call("shell.run_command", fmt.Sprintf(`{"command":%s}`, quoted), text)
	})
}
