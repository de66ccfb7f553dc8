package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

func TestRootsJudgeEveryPath(t *testing.T) {
	p, err := policy.Load([]byte(`{"version":"1","default":"allow","validate_arguments":false,"roots":["/home/u/project"]}`))
	if err != nil {
		t.Fatal(err)
	}
	inside, outside := []string{"/home/u/project"}, []string{"/", "/home/u/project"}
	decide := func(tool, arguments string, bases []string) policy.Decision {
		return p.Evaluate(policy.Call{Tool: tool, Arguments: policy.ParseArguments([]byte(arguments)), Home: "/home/u", Bases: bases})
	}
	for _, name := range []string{"path", "output_path", "outputPath", "save_path", "output_file", "destination", "from", "to", "uri", "x"} {
		for value, want := range map[string]policy.Outcome{
			"/etc/passwd": policy.Deny, "file:///etc/passwd": policy.Deny, "FILE:/etc/passwd": policy.Deny, "~/.ssh/id_rsa": policy.Deny, "../x": policy.Deny,
			` "/etc/passwd"`: policy.Deny, "file:///home/u/project/%2e%2e/x": policy.Deny, "~root/x": policy.Deny, `C:\x`: policy.Deny, "/home/u/project-2/x": policy.Deny,
			"/home/u/project/a": policy.Allow, "~/project/a": policy.Allow, "file:///home/u/project/a%20b": policy.Allow, "a/b.txt": policy.Allow, "https://example.com/a": policy.Allow,
		} {
			for _, shape := range []string{`{%q:%q}`, `{%q:["/home/u/project/ok",%q]}`, `{"options":{%q:%q}}`} {
				if arguments := fmt.Sprintf(shape, name, value); decide("convert", arguments, inside).Outcome != want {
					t.Errorf("%s: got %+v, want %v", arguments, decide("convert", arguments, inside), want)
				}
			}
		}
	}
	for _, c := range []struct {
		tool, arguments string
		bases           []string
		want            policy.Outcome
	}{
		{"convert", `{"output_path":"a.png"}`, outside, policy.Deny},
		{"move_file", `{"from":"etc/passwd"}`, outside, policy.Deny},
		{"write", `{"files":{"/etc/hosts":"x"}}`, inside, policy.Deny},
		{"merge", `{"files":"/home/u/project/a.pdf,/home/u/b.pdf"}`, inside, policy.Deny},
		{"run", `{"args":["--output=/home/u/b"]}`, inside, policy.Deny},
		{"connect", `{"url":"sqlite:////home/u/b.db"}`, inside, policy.Deny},
		{"convert", `{"options":"{\"path\":\"/home/u/b\"}"}`, inside, policy.Deny},
		{"open", `{"url":"https://example.com/?next=/home,/a","types":"text/plain,image/png"}`, inside, policy.Allow},
		{"get_contents", `{"path":"src/a.go"}`, nil, policy.Allow},
		{"send_mail", `{"to":"a@example.com","profile":"work"}`, outside, policy.Allow},
		{"edit", `{"content":"/etc/passwd","edits":[{"newText":"// a comment"}],"pattern":"../*","json_path":"/a/b"}`, outside, policy.Allow},
	} {
		if d := decide(c.tool, c.arguments, c.bases); d.Outcome != c.want || c.want == policy.Deny && d.Rule != "roots" {
			t.Errorf("%s %s: got %+v, want %v", c.tool, c.arguments, d, c.want)
		}
	}
	described, err := catalog.ParseTool([]byte(`{"name":"lint","inputSchema":{"properties":{"script":{"description":"Path of the script file."}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	link := func(path string) (string, error) { return strings.Replace(path, "/home/u/project/out", "/etc", 1), nil }
	for _, arguments := range []string{`{"script":"/etc/a"}`, `{"input":"out/a"}`} {
		call := policy.Call{Tool: "lint", Arguments: policy.ParseArguments([]byte(arguments)), Definition: policy.NewDefinition(described), Bases: inside, Resolve: link}
		if d := p.Evaluate(call); d.Rule != policy.RuleRoots {
			t.Errorf("%s: got %+v", arguments, d)
		}
	}
	for path, want := range map[string]policy.Outcome{
		"src/../README.md": policy.Allow, "/home/u/project/src/../a": policy.Allow, "../project/a": policy.Allow,
		"src/../../a": policy.Deny, "out/../a": policy.Deny, "src/../out/a": policy.Deny, "src/%2e%2e/../../a": policy.Deny, `src\..\..\a`: policy.Deny,
	} {
		call := policy.Call{Tool: "read", Arguments: policy.ParseArguments(fmt.Appendf(nil, `{"path":%q}`, path)), Bases: inside, Resolve: link}
		if d := p.Evaluate(call); d.Outcome != want {
			t.Errorf("%s: got %+v, want %v", path, d, want)
		}
	}
	for uri, want := range map[string]policy.Outcome{"file:///etc/passwd": policy.Deny, "file:///home/u/project/a": policy.Allow, "notes://a": policy.Allow} {
		if d := p.Resource(uri); d.Outcome != want {
			t.Errorf("the resource %s: got %+v, want %v", uri, d, want)
		}
	}
}

func TestMergeNarrowsRootsAndKeepsPins(t *testing.T) {
	text, err := catalog.ParseText(catalog.Instructions, []byte(`"Be brief."`))
	other, otherErr := catalog.ParseText(catalog.Instructions, []byte(`"Be long."`))
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	a, b, c := policy.New(policy.ActionDeny), policy.New(policy.ActionDeny), policy.New(policy.ActionDeny)
	a.Roots, b.Roots, c.Pins = []string{"/a", "/b/c"}, []string{"/b", "/d"}, map[string]catalog.Digest{policy.PinKey(text): text.Digest}
	merged, err := policy.Merge(a, b, c)
	if err != nil || !slices.Equal(merged.Roots, []string{"/b/c"}) {
		t.Fatalf("got %+v, %v", merged, err)
	}
	if p, err := policy.Compile(merged); err != nil || !p.Shows(text) || p.Shows(other) {
		t.Errorf("the pin does not hold: %v", err)
	}
	a.Pins = map[string]catalog.Digest{policy.PinKey(other): other.Digest}
	if _, err := policy.Merge(a, c); err == nil {
		t.Error("two pins of the instructions were merged")
	}
}

func FuzzRoots(f *testing.F) {
	p, err := policy.Load([]byte(`{"version":"1","default":"allow","validate_arguments":false,"roots":[]}`))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"", "~", "file:", "file://", "a/../b", "'/'", `\\?\C:`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		for _, value := range []string{rest, "/" + rest} {
			arguments := policy.ParseArguments(fmt.Appendf(nil, `{"path":%q}`, value))
			if d := p.Evaluate(policy.Call{Tool: "t", Arguments: arguments, Bases: []string{"/"}}); d.Outcome != policy.Deny && value != rest {
				t.Errorf("%q is within no roots at all", value)
			}
		}
	})
}
