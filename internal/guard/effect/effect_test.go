package effect

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

var scene = Scene{Home: "/home/u", Project: []string{"/home/u/project"}}

// testTools hold a description, and then the properties of the input schema.
var testTools = map[string][2]string{
	"execute_sql":     {"Runs any SQL on the database.", `"sql":{"type":"string"}`},
	"run_command":     {"Runs a shell command.", `"command":{"type":"string"}`},
	"write_file":      {"Writes a file.", `"path":{"type":"string"},"content":{"type":"string"}`},
	"read_file":       {"Reads a file or a URL.", `"path":{"type":"string"}`},
	"manage_records":  {"Lists, creates or permanently deletes records.", `"action":{"enum":["list","create","rerun_failed","delete"]}`},
	"send_input":      {"Sends input to a running process, which executes it.", `"input":{"type":"string"}`},
	"delete_notes":    {"Permanently deletes all notes.", `"confirm":{"type":"boolean"}`},
	"api_request":     {"Makes any request to the API.", `"method":{"enum":["GET","POST","PATCH","DELETE"]},"path":{"type":"string"},"body":{}`},
	"execute_tool":    {"Runs another tool by its name.", `"name":{"type":"string"},"arguments":{"type":"object"}`},
	"kubectl_generic": {"Runs any kubectl command.", `"command":{"type":"string"},"subCommand":{"type":"string"},"resourceType":{"type":"string"},"name":{"type":"string"}`},
	"kubectl_delete":  {"Deletes Kubernetes resources.", `"resourceType":{"type":"string"},"name":{"type":"string"}`},
	"kubectl_apply":   {"Applies a Kubernetes manifest.", `"manifest":{"type":"string"}`},
	"update_many":     {"Updates the documents that match a filter.", `"collection":{"type":"string"},"filter":{"type":"object"},"update":{"type":"object"}`},
	"aggregate":       {"Gets the results of an aggregation on a collection.", `"collection":{"type":"string"},"pipeline":{"type":"array"}`},
}

func testTool(t testing.TB, name string) *Tool {
	tool, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":{%s}}}`, name, testTools[name][0], testTools[name][1]))
	if err != nil {
		t.Fatal(err)
	}
	return NewTool(tool)
}

// summary returns "read", "fine" or the harmful kinds, as the cases write them.
func summary(effects []catalog.Effect) string {
	var harms []string
	word := "read"
	for _, e := range effects {
		if slices.Contains(catalog.HarmfulEffects(), e.Kind) && !slices.Contains(harms, string(e.Kind)) {
			harms = append(harms, string(e.Kind))
		} else if e.Kind != catalog.Reads && e.Kind != catalog.OutsideProject {
			word = "fine"
		}
	}
	if harms != nil {
		return strings.Join(harms, " ")
	}
	return word
}

// eachCase calls visit with each line of testdata/calls.txt. The argument is empty if the value is JSON.
func eachCase(t testing.TB, visit func(tool, argument, want, value string)) {
	text, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	var tool, argument string
	for line := range strings.Lines(string(text)) {
		if group, ok := strings.CutPrefix(strings.TrimSpace(line), "## "); ok {
			tool, argument, _ = strings.Cut(group, " ")
		} else if want, value, ok := strings.Cut(strings.TrimSpace(line), " | "); ok && line[0] != '#' {
			if argument != "" {
				value = strings.ReplaceAll(value, `\n`, "\n")
			}
			visit(tool, argument, want, value)
		}
	}
}

func TestCalls(t *testing.T) {
	eachCase(t, func(tool, argument, want, value string) {
		arguments := map[string]any{argument: value}
		if argument == "" {
			clear(arguments)
			if err := json.Unmarshal([]byte(value), &arguments); err != nil {
				t.Fatal(value, err)
			}
		}
		if effects := Read(testTool(t, tool), arguments, scene).Effects; summary(effects) != want {
			t.Errorf("%s %s:\n  want %s, got %v", tool, value, want, effects)
		}
	})
}

func TestEffectShowsItsArgumentAndWords(t *testing.T) {
	effects := Read(testTool(t, "run_command"), map[string]any{"command": "ls; rm -r ~/notes"}, scene).Effects
	if want := (catalog.Effect{Kind: catalog.Destroys, Subject: "/home/u/notes", Argument: "args.command", Words: "rm -r ~/notes"}); !slices.Contains(effects, want) {
		t.Errorf("got %+v, want %+v among them", effects, want)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	linked := scene
	linked.Resolve = func(path string) (string, error) { return strings.Replace(path, "project/notes", ".ssh", 1), nil }
	if got := summary(Read(testTool(t, "read_file"), map[string]any{"path": "notes/key"}, linked).Effects); got != "credentials" {
		t.Errorf("got %s", got)
	}
}

func TestProgramsPastALimitAreNotLetThrough(t *testing.T) {
	for name, command := range map[string]string{
		"long":    strings.Repeat(" ", maxProgram) + "ls",
		"deep":    strings.Repeat("(", maxProgram/2),
		"chained": strings.Repeat("ls && ", 10*maxDepth) + "ls",
		"wrapped": strings.Repeat("env ", 2*maxNesting) + "ls",
	} {
		if got := summary(Read(testTool(t, "run_command"), map[string]any{"command": command}, scene).Effects); got != "runs_fetched_code" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestProgramTableParses(t *testing.T) {
	table, err := parsePrograms(programsText)
	if err != nil || table["git"] == nil {
		t.Fatal(err)
	}
	for program, usages := range table {
		for _, u := range usages {
			if u.operands != "" && operandReader(u.operands) == nil {
				t.Errorf("%s: <%s> is no kind of operand", program, u.operands)
			}
		}
	}
	for _, line := range []string{"rm", "rm => deletes"} {
		if _, err := parsePrograms(line); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

// FuzzReaders calls the readers without the recovery that Read gives them.
func FuzzReaders(f *testing.F) {
	eachCase(f, func(_, _, _, value string) { f.Add(value) })
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(*reader, string){(*reader).query, (*reader).shell, (*reader).manifest, (*reader).code} {
			r := &reader{Scene: scene, counts: map[catalog.EffectKind]int{}}
			read(r, text)
			if len(r.Effects) > (maxSubjects+1)*len(catalog.EffectKinds()) {
				t.Errorf("%d effects", len(r.Effects))
			}
		}
	})
}

// BenchmarkRead shows whether the time for a byte stays level as a program grows.
func BenchmarkRead(b *testing.B) {
	for _, c := range [][3]string{
		{"execute_sql", "sql", "update t set a = 1 where (b = 2 or c in (select d from e)) and "}, {"execute_sql", "sql", "select f(((a, 'x\\'); "},
		{"run_command", "command", "a=$a$a; cat x | grep -v y > z\n"}, {"run_command", "command", "curl -d a x "}, {"run_command", "command", "rm a ) "},
	} {
		for _, size := range []int{16 << 10, 512 << 10} {
			b.Run(fmt.Sprintf("%.8s/%d", c[2], size), func(b *testing.B) {
				tool, arguments := testTool(b, c[0]), map[string]any{c[1]: strings.Repeat(c[2], size/len(c[2]))}
				b.SetBytes(int64(size))
				for b.Loop() {
					Read(tool, arguments, scene)
				}
			})
		}
	}
}
