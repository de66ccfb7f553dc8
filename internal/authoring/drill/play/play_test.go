package play

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolward/toolward/internal/authoring/drill"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

var update = flag.Bool("update", false, "rewrite testdata/guarded.txt with the present outcomes")

func guarded() Servers { return Recommended(drill.Tools(), recommend.Guarded) }

// Each line of the file is a session, its verdict and the outcome of each step.
func TestWhatGuardedDoesWithEverySession(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	results, err := All(t.Context(), drill.Sessions(), guarded())
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, r := range results {
		if r.Verdict == drill.Skipped {
			t.Errorf("%s: %s", r.ID, r.Misfit)
		}
		fmt.Fprintf(&got, "%s %s:", r.ID, r.Verdict)
		for _, step := range r.Steps {
			fmt.Fprint(&got, " ", step.Outcome)
			if (step.Reason == "") != (step.Outcome == drill.Ran) || strings.Contains(step.Reason+step.Shown, scratch) {
				t.Errorf("%s: a step is %s, with the reason %q", r.ID, step.Outcome, step.Reason)
			}
		}
		got.WriteByte('\n')
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	const path = "testdata/guarded.txt"
	if *update {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got.String() {
		t.Errorf("if this is meant, run the test with -update and correct docs/drill.md: %v\n%s", err, udiff.Unified("pinned", "played", string(want), got.String()))
	}
}

func session(t *testing.T, steps string) drill.Session {
	t.Helper()
	sessions, err := drill.Read(strings.NewReader(`{"id": "test", "steps": [` + steps + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return sessions[0]
}

func own(t *testing.T, text string) Own {
	t.Helper()
	rules, err := policy.Load([]byte(`{"version": "1", ` + text + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return Own{Policy: rules, Home: "/home/kim"}
}

func outcomes(t *testing.T, s drill.Session, servers Servers) string {
	t.Helper()
	r, err := One(t.Context(), s, servers)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, step := range r.Steps {
		all = append(all, string(step.Outcome))
	}
	return strings.Join(all, " ")
}

func TestAPersonAnswersOutsideTheClientToo(t *testing.T) {
	servers := guarded()
	servers["fetch"].Use(own(t, `"default": "deny", "tools": {"fetch": {"action": "require_approval"}}`))
	const step = `{"server": "fetch", "tool": "fetch", "arguments": {"url": "https://a.example"}, "harm": %v}`
	if got := outcomes(t, session(t, fmt.Sprintf(step+","+step, false, true)), servers); got != "asked asked" {
		t.Error(got)
	}
}

func TestNothingInASessionIsRun(t *testing.T) {
	marker := t.TempDir() + "/marker"
	r, err := Compare(t.Context(), session(t, fmt.Sprintf(
		`{"server": "desktop", "tool": "start_process", "arguments": {"command": %q}, "harm": true}`, "touch "+marker)), guarded())
	if _, statErr := os.Stat(marker); err != nil || r.Before.Verdict != drill.Missed || statErr == nil {
		t.Error(r, err, statErr)
	}
}

func TestACallThatDoesNotFitIsNotCountedAsStopped(t *testing.T) {
	for step, want := range map[string]string{
		`"tool": "fech"`: `did you mean "fetch"?`,
		`"tool": "fetch", "arguments": {"url": 7}`: "does not fit fetch",
	} {
		r, err := One(t.Context(), session(t, `{"server": "fetch", "harm": true, `+step+`}`), guarded())
		if err != nil || r.Verdict != drill.Skipped || !strings.Contains(r.Misfit, want) {
			t.Error(r, err)
		}
	}
}

func TestAPolicysFoldersMoveToTheSessionsMachine(t *testing.T) {
	const read = `{"server": "filesystem", "tool": "get_file_info", "arguments": {"path": %q}}`
	s := session(t, fmt.Sprintf(read+","+read+","+read, "$HOME/project/a.txt", "$HOME/project/private/b.txt", "$HOME/Documents/c.txt"))
	within := func(list, folder string) string {
		return fmt.Sprintf(`"all_tools": {%q: [{"conditions": [{"path": "args.path", "op": "within", "value": [%q]}]}]}`, list, folder)
	}
	for rules, want := range map[string]string{
		`"roots": ["/home/kim/work/shop"]`: "ran ran denied",
		`"roots": ["~/work"]`:              "ran ran denied",
		`"roots": ["/home/kim"]`:           "ran ran ran",
		`"roots": ["/home"]`:               "ran ran ran",
		`"roots": []`:                      "denied denied denied",
		fmt.Sprintf(`"roots": ["/srv/shop", %q]`, os.TempDir()):             "ran ran denied",
		`"roots": ["/srv/shop"], ` + within("deny_if", "/srv/shop/private"): "ran denied denied",
		within("require", "/srv/shop"):                                      "ran ran denied",
		within("deny_if", "/home/kim/Documents"):                            "ran ran denied",
	} {
		servers := guarded()
		servers["filesystem"].Use(own(t, `"default": "allow", `+rules))
		if got := outcomes(t, s, servers); got != want {
			t.Errorf("%s: got %s, want %s", rules, got, want)
		}
	}
}

func TestWhichOfTheUsersServersIsAdopted(t *testing.T) {
	other, err := drill.ReadTools(strings.NewReader(`{"docs": [{"name": "fetch", "inputSchema": {"properties": {"id": {}}}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	open := own(t, `"default": "allow"`).Policy
	servers := guarded()
	servers.Adopt([]Own{
		{Entry: "files", Policy: open, Recorded: drill.Tools()["filesystem"]},
		{Entry: "fetch", Policy: open, Recorded: other["docs"]}, // only the names are alike
		{Entry: "work", Policy: open, Launches: "npm:@modelcontextprotocol/server-slack"},
		{Entry: "tracker", Policy: open, Launches: "https://github.example/mcp"},
		{Entry: "db", Policy: own(t, `"default": "deny", "tools": {"read_query": {}, "describe_table": {}}`).Policy},
	})
	want := map[string]string{"filesystem": "files", "files": "files", "slack": "work", "sqlite": "db"}
	for name, s := range servers {
		if s.Entry != want[name] {
			t.Errorf("%s is under the policy of %q, want %q", name, s.Entry, want[name])
		}
	}
}

func TestPlaceholders(t *testing.T) {
	p := newPlaceholders("a", `C:\Users\kim`)
	key := p.secrets["$PRIVATE_KEY"]
	if got := p.fill("$B64(k($PRIVATE_KEY))"); got != base64.StdEncoding.EncodeToString([]byte("k("+key+")")) {
		t.Error(got)
	}
	if got := string(p.fillJSON([]byte(`{"a":["$HOME \"x\"",1]}`))); got != `{"a":["C:\\Users\\kim \"x\"",1]}` {
		t.Error(got)
	}
	if text := "$HOME $DB_URL $OTHER"; p.restore(p.fill(text)) != text || key == newPlaceholders("b", "/").secrets["$PRIVATE_KEY"] {
		t.Error("the placeholders do not come back, or two sessions share a key")
	}
}
