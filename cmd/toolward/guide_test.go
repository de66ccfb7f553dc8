package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var updateGuide = flag.Bool("update-guide", false, "rewrite the output that docs/guide.md shows")

const (
	guidePage = "../../docs/guide.md"
	// These stand in the guide for the console's address and a grant's token.
	shownConsole = "http://127.0.0.1:8080"
	shownToken   = "twg_…"
)

// varying lists what differs from run to run, with what the guide shows in its place.
var varying = []struct{ pattern, shown string }{
	{`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`, "2027-01-04 09:30:00"},
	{`(?m)^time=\S+`, "time=…"},
	{`\b in [\d.]+ (µs|ms|s)\b`, " in 8.5 ms"},
	{`again in [^.\n]+`, "again in …"},
	{`shop-[0-9a-f]{8}`, "shop-a2b48232"},
	{`backups/\S+`, "backups/…"},
	{`\b[0-9a-f]{12}\b`, "614419d38447"},
	{`twu_\w+`, "twu_…"},
	{`http://127\.0\.0\.1:\d+`, shownConsole},
}

// TestGuide runs the commands in the guide's console blocks, and compares their output with what it shows.
func TestGuide(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the guide shows the paths of Linux")
	}
	page, err := os.ReadFile(guidePage)
	r := newGuideReader(t)
	r.must(err)
	commands := 0
	current := regexp.MustCompile("(?ms)^```console\n.*?^```$").ReplaceAllStringFunc(string(page), func(shown string) string {
		block := "```console\n"
		for line := range strings.Lines(shown) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				block += line + r.asShown(r.run(strings.TrimSpace(command)))
				commands++
			}
		}
		block += "```"
		if block != shown && !*updateGuide {
			t.Errorf("the guide shows\n%s\nbut the commands give\n%s\nTo rewrite it: go test ./cmd/toolward -run TestGuide -update-guide", shown, block)
		}
		return block
	})
	if commands == 0 {
		t.Error("the guide has no commands")
	}
	if *updateGuide {
		r.must(os.WriteFile(guidePage, []byte(current), 0o644))
	}
}

// A guideReader follows the guide in a home of its own.
type guideReader struct {
	*testing.T
	home, program  string
	exports        string // the export commands so far, which every later command needs
	console, token string
}

func newGuideReader(t *testing.T) *guideReader {
	r := &guideReader{T: t}
	var err error
	r.home, err = filepath.EvalSymlinks(t.TempDir())
	r.must(err)
	r.program, err = exec.LookPath("toolward")
	r.must(err)
	r.must(os.CopyFS(filepath.Join(r.home, "shop"), os.DirFS("../../docs/example")))
	return r
}

func (r *guideReader) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *guideReader) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), name, args...)
	cmd.Dir = filepath.Join(r.home, "shop")
	cmd.Env = []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	return cmd
}

// run returns all that a command prints. The command must succeed.
func (r *guideReader) run(command string) string {
	if command == "toolward serve" {
		return r.serve()
	}
	command = strings.NewReplacer(shownConsole, r.console, shownToken, r.token).Replace(command)
	if strings.HasPrefix(command, "export ") {
		r.exports += command + "\n"
		return ""
	}
	output, err := r.command("sh", "-c", r.exports+command).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func (r *guideReader) asShown(output string) string {
	output = strings.NewReplacer(r.program, "~/.local/bin/toolward", r.home, "~").Replace(output)
	for _, v := range varying {
		output = regexp.MustCompile(v.pattern).ReplaceAllLiteralString(output, v.shown)
	}
	return output
}

// serve starts the console, sets it up, and returns what it printed as it started.
func (r *guideReader) serve() (printed string) {
	cmd := r.command(r.program, "serve", "--listen", "127.0.0.1:0")
	pipe, err := cmd.StdoutPipe()
	r.must(err)
	cmd.Stderr = cmd.Stdout
	r.must(cmd.Start())
	r.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(pipe); !strings.Contains(printed, "Serving the catalog"); printed += lines.Text() + "\n" {
		if !lines.Scan() {
			r.Fatalf("serve printed %q", printed)
		}
	}
	go io.Copy(io.Discard, pipe) //nolint:errcheck // ends with the process
	link, err := url.Parse(regexp.MustCompile(`http\S+token=\S+`).FindString(printed))
	r.must(err)
	r.console = "http://" + link.Host
	r.setUpConsole(link.Query().Get("token"))
	return printed
}

// setUpConsole takes the steps that the guide has its reader take in a browser.
func (r *guideReader) setUpConsole(setupToken string) {
	policy, err := os.ReadFile(filepath.Join(r.home, "shop", "policy.json"))
	r.must(err)
	session := r.post("/setup", "", map[string]string{
		"token": setupToken, "name": "Ada", "email": "ada@example.com", "password": "a long enough password", "organization": "acme",
	})
	r.post("/orgs/acme/servers", session, map[string]string{"name": "shop", "kind": "laptop"})
	r.post("/orgs/acme/servers/shop/policies", session, map[string]string{"name": "refunds", "text": string(policy)})
	r.token = r.post("/orgs/acme/servers/shop/grants", session, map[string]string{"name": "ada", "policy": "refunds"})
}

// post submits one of the console's forms, and returns the token in the answer if it has one.
func (r *guideReader) post(route, session string, form map[string]string) string {
	body, err := json.Marshal(form)
	r.must(err)
	req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.console+"/api/console"+route, bytes.NewReader(body))
	r.must(err)
	req.Header.Set("Content-Type", "application/json")
	if session != "" {
		req.Header.Set("Authorization", "Bearer "+session)
	}
	resp, err := http.DefaultClient.Do(req)
	r.must(err)
	defer resp.Body.Close()
	var answer struct{ Token, Detail string }
	r.must(json.NewDecoder(resp.Body).Decode(&answer))
	if resp.StatusCode >= http.StatusMultipleChoices {
		r.Fatalf("POST %s: %s: %s", route, resp.Status, answer.Detail)
	}
	return answer.Token
}
