//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

func TestInstallStepWorksWhenPasted(t *testing.T) {
	_, site := exampleSite(t)
	b := newBrowser(t)
	b.open(site + "/tools/example-sandbox/write_file")
	step := b.text("#install pre")
	paste := func(step string) (installed []byte, err error) {
		shell := exec.CommandContext(t.Context(), "sh", "-c", step)
		shell.Dir = t.TempDir()
		shell.Env = []string{"HOME=" + shell.Dir, "PATH=" + os.Getenv("PATH")}
		if output, err := shell.CombinedOutput(); err != nil {
			t.Logf("%s", output)
		}
		return os.ReadFile(filepath.Join(shell.Dir, ".local", "bin", "toolward"))
	}
	if installed, err := paste(step); err != nil || !bytes.Equal(installed, must(os.ReadFile(e2etest.Binary(t)))) {
		t.Errorf("%s\ndid not install the site's program: %v", step, err)
	}
	if _, err := paste(regexp.MustCompile(`[0-9a-f]{64}`).ReplaceAllString(step, strings.Repeat("0", 64))); err == nil {
		t.Error("a program with another checksum was installed")
	}
}

func TestWhatIsShownIsWhatIsEnforced(t *testing.T) {
	in, listing := e2etest.Install(t), filepath.Join(t.TempDir(), "notes.json")
	tools := `{"name":"get_sum","description":"Returns a sum.","inputSchema":{"type":"object","properties":{"a":{"type":"number"}}}},
		{"name":"write_note","description":"Creates or overwrites a note."}`
	crawl := func(version, more string) {
		tools += more
		must(0, os.WriteFile(listing, fmt.Appendf(nil, `{"id":"npm:notes","name":"notes","version":%q,"tools":[%s]}`, version, tools), 0o600))
		in.Run("crawl", listing)
	}
	crawl("1.0.0", "")
	crawl("1.1.0", `,{"name":"drop_database","description":"Permanently deletes the whole database."}`)
	var many string
	for i := range 25 {
		many += fmt.Sprintf(`,{"name":"get_note_%d","description":"Returns a note."}`, i)
	}
	crawl("1.2.0", many)
	site, process := in.Serve()
	u := consoleUser{newBrowser(t), site, map[string]bool{}}
	u.visit(process.Await(`(/console/setup\S+)`)[1])
	u.fill("#field-name", "Operator", "#field-email", "operator@example.com", "#field-password", "correct horse battery", "#field-organization", "Acme")
	u.press("main .primary", "No servers yet")

	u.visit("/tools/notes?profile=read-only")
	if timeline := u.text("#history"); !strings.Contains(timeline, "drop_database") {
		t.Errorf("the timeline lacks the critical change:\n%s", timeline)
	}
	u.fill("#tools [name=q]", "write")
	u.press("#tools form button", "1 of 28")
	if got, want := u.download("#policy a[download]", "policy.json"), in.Run("policy", "recommend", "npm:notes", "--profile", "read-only"); string(got) != want {
		t.Errorf("after filtering, downloaded:\n%s\nwant:\n%s", got, want)
	}
	u.press("#history [rel=next]", "Changes of notes")
	u.look("all-changes")

	u.visit("/tools/notes/write_note?profile=read-only")
	u.press(`a[href^="/console/limit"]`, "Limit write_note")
	u.press("main .primary", "No grant or group enforces this policy")
	if mode := browserResult(u.browser, chromedp.Evaluate[string](`document.querySelector("[data-tool=write_note] [type=radio]:checked").value`)); mode != "hide" && mode != "deny" {
		t.Errorf("the read-only profile left write_note at %q", mode)
	}
	u.fill("#field-name", "production")
	u.press("#save", "No grant or group enforces this policy")
	if text := u.text("main"); strings.Contains(strings.ToLower(text), "in force") {
		t.Errorf("with no grant, the page says:\n%s", text)
	}
	u.press(`#reach a[href$="/grants"]`, "Issue a grant")
	u.fill("#field-name", "agent")
	u.press(".issue .primary", "Paste into the client")
	u.visit("/console/orgs/acme/servers/notes/builder?new")
	u.fill("#field-name", "unused")
	u.press("#save", "The grant agent has another policy")

	u.visit("/tools/notes/get_sum")
	u.press(`a[href^="/console/limit"]`, "enforced on the calls of agent")
	u.fill("[name=rule_test]", "lte args.a")
	u.press("#save", "give a value")
	u.fill("[name=rule_value]", "100")
	u.press("#save", "In force")
	if saved := u.text(".split > figure"); !strings.Contains(saved, `"lte"`) {
		t.Errorf("the rule is not in:\n%s", saved)
	}
}
