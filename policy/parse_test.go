package policy_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/policy"
)

// everything uses every key, in the order in which they are written.
const everything = `{"$schema":"s.json","version":"1","description":"<é>","default":"deny","hide":["a_*"],"validate_arguments":false,` +
	`"resources":[],"prompts":["p"],"all_tools":{"description":"d","limits":[{"counter":"all","window":"minute","max":120}]},"tools":{"a":{},` +
	`"t":{"action":"require_approval","reason":"r","pin":"sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",` +
	`"validate_arguments":true,"rate_limit":{"description":"d","max":10,"window":90,"scope":"server","on_deny":"o"},"description":"d",` +
	`"require":[{"description":"d","conditions":[{"description":"d","path":["args","a.b","*"],"op":"in","value":[9007199254740993,"&"],"optional":true}],"on_deny":"o"}],` +
	`"deny_if":[{"conditions":[]}],"approve_if":[],"limits":[{"description":"d","counter":"c","window":"day","max":0.10,"scope":"global",` +
	`"increment_from":"args.n","on_deny":"o"},{"counter":"d","window":"week","max":5,"increment":2}]}}}`

func TestDocumentRoundTrips(t *testing.T) {
	p := load(t, everything)
	text := format(t, p.Document())
	if got := strings.Join(strings.Fields(text), ""); got != everything {
		t.Errorf("written back as\n%s", text)
	}
	if load(t, text).Digest() != p.Digest() || load(t, strings.Replace(text, "120", "121", 1)).Digest() == p.Digest() {
		t.Error("the digest must follow the content alone")
	}
}

func TestFormatShowsInvisibleCharacters(t *testing.T) {
	const name = "r\u00e9ad\u202e\U000e0041\u007f"
	text, err := (&policy.Document{Version: policy.Version, Default: policy.ActionDeny, Hide: []string{name}}).Format()
	if err != nil || !strings.Contains(string(text), `"réad\u202e\udb40\udc41\u007f"`) {
		t.Fatalf("got %s, %v", text, err)
	}
	if again, err := policy.Parse(text); err != nil || again.Hide[0] != name {
		t.Errorf("read back as %+v, %v", again, err)
	}
}

func TestCompiledPolicyIsImmutable(t *testing.T) {
	doc := policy.New(policy.ActionDeny)
	doc.Prompts = []string{"a"}
	p, err := policy.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	doc.Prompts[0], p.Document().Prompts[0] = "b", "b"
	expect(t, p.Prompt("b"), "deny prompts")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := withTool(`{"action":"deny","require":[{"conditions":[{"path":"args.u","op":"in","value":["http://a"]}]}],"rate_limit":{"max":1,"window":"hour","scope":"grant"}}`)
	loose := "// note\r\n" + strings.NewReplacer(
		`"1"`, `1 /* one */`, `"deny"`, `"Deny"`, `"in"`, `"IN"`, `"hour"`, `3600`, `"grant"}`, "\"GRANT\",\r\n}", `a"]`, "a\", // b\r\n]",
	).Replace(clean) + " // end"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(loose)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(loose)
	for i, text := range []string{loose, "\ufeff" + loose, little, big} {
		if load(t, text).Digest() != load(t, clean).Digest() {
			t.Errorf("variant %d reads differently", i)
		}
	}
}

func inCondition(members string) string {
	return withTool(`{"deny_if":[{"conditions":[{` + members + `}]}]}`)
}

func inLimit(members string) string { return withTool(`{"limits":[{"counter":"c",` + members + `}]}`) }

// In each text, § marks the place of the error.
var faults = []struct {
	text, want string
	editorsSee bool // the JSON Schema refuses it too
}{
	{"{\n \"version\": \"1\",\n /* é */ §\"defualt\": \"deny\"}", `unknown key "defualt"; did you mean "default"?`, false},
	{`§{"version":"1"}`, `lacks "default"`, true},
	{`§{"default":"deny"}`, `lacks "version"`, true},
	{`§[]`, `must be an object`, true},
	{`§`, `empty`, false},
	{`{"version":"1","default":"deny"§`, `ends too early`, false},
	{`{"version":§"2","default":"deny"}`, `only "version": "1"`, true},
	{`{"version":"1","default":§"denny"}`, `did you mean "deny"?`, true},
	{`{"version":"1","default":§"require_approval"}`, `use one of allow, deny`, true},
	{`{"version":"1","default":"deny",§"d\u0065fault":"allow"}`, `appears twice`, false},
	{`{"version":"1","default":"deny",§"Hide":[]}`, `did you mean "hide"?`, true},
	{`{"version":"1","default":"allow","hide":§"a"}`, `put it in [ ]`, true},
	{`{"version":"1","default":"allow","hide":[§""]}`, `is empty`, true},
	{`{"version":"1","default":"allow","resources":§null}`, `not null`, true},
	{`{"version":"1","default":"allow","all_tools":{§"action":"deny"}}`, `unknown key "action"`, true},
	{`{"version":"1","default":"allow","tools":{§"a_*":{}}}`, `exact names`, true},
	{`{"version":"1","default":"allow","tools":{"a":{},§"a":{}}}`, `appears twice`, false},
	{withTool(`§false`), `must be an object`, true},
	{withTool(`{§"denyIf":[]}`), `did you mean "deny_if"?`, true},
	{withTool(`{"pin":§"sha256:abc"}`), `64 hex digits`, true},
	{withTool(`{"validate_arguments":§"false"}`), `without quotes`, true},
	{withTool(`{"require":[§{"conditions":[]}]}`), `requires nothing`, true},
	{withTool(`{"rate_limit":§"5/hour"}`), `{"max": 5, "window": "hour"}`, true},
	{withTool(`{"deny_if":[{"conditions":[§{"path":"args.a","op":"eq"}]}]}`), `lacks "value"`, true},
	{inCondition(`"path":§"amount","op":"eq","value":1`), `"args.amount"`, true},
	{inCondition(`"path":§"arguments.a","op":"eq","value":1`), `"args.a"`, true},
	{inCondition(`"path":§"args.a..b","op":"eq","value":1`), `empty key`, true},
	{inCondition(`"path":§"args.a[0]","op":"eq","value":1`), `args.items.0`, false},
	{inCondition(`"path":§["a.b"],"op":"eq","value":1`), `starts with "args"`, true},
	{inCondition(`"path":"args.a","op":§"not-in","value":[]`), `did you mean "not_in"?`, true},
	{inCondition(`"path":"args.a","op":"eq","value":§[1]`), `use "in"`, true},
	{inCondition(`"path":"args.a","op":"eq","value":§null`), `"exists"`, true},
	{inCondition(`"path":"args.a","op":"in","value":§"a"`), `takes a list`, true},
	{inCondition(`"path":"args.a","op":"gt","value":§"5"`), `without quotes`, true},
	{inCondition(`"path":"args.a","op":"gt","value":§1e999`), `out of range`, false},
	{inCondition(`"path":"args.a","op":"regex","value":§"(?!a)"`), `RE2`, false},
	{inCondition(`"path":"args.a","op":"regex","value":§"\bdrop"`), `backspace`, false},
	{inCondition(`"path":"args.a","op":"exists","value":§1`), `true or false`, true},
	{inCondition(`"path":"args.a","op":"within","value":§["docs"]`), `not an absolute path`, false},
	{inCondition(`"path":"args.a","op":"within","value":§["/a/*"]`), `name the folder`, false},
	{inCondition(`"path":"args.a","op":"within","value":§["C:\temp"]`), `"C:\temp"`, false},
	{inCondition(`"path":"args.a","op":"within","value":§[]`), `empty`, true},
	{inCondition(`"path":"args.a","op":"host_in","value":§["https://example.com"]`), `without a scheme`, false},
	{inCondition(`"path":"args.a","op":"host_in","value":§["*example.com"]`), `is not a host`, false},
	{inLimit(`"window":§"minutes","max":1`), `did you mean "minute"?`, true},
	{inLimit(`"window":§0,"max":1`), `whole seconds`, true},
	{inLimit(`"window":§1e30,"max":1`), `whole seconds`, true},
	{inLimit(`"window":60,"max":§-1`), `negative`, true},
	{inLimit(`"window":60,"max":§1e9999999999`), `out of range`, false},
	{inLimit(`"window":60,"max":1,"scope":§"user"`), `use one of grant`, true},
	{inLimit(`"window":60,"max":1,"increment":§0`), `positive`, true},
	{withTool(`{"limits":[§{"counter":"c","window":60,"max":1,"increment":1,"increment_from":"args.a"}]}`), `not both`, true},
	{inLimit(`"window":60,"max":1},§{"counter":"c","window":"minute","scope":"grant","max":2`), `must agree`, false},
}

func editorSchema(tb testing.TB) func(text string) error {
	tb.Helper()
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(policy.JSONSchema()))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("urn:test:policy", schema)); err != nil {
		tb.Fatal(err)
	}
	compiled := compiler.MustCompile("urn:test:policy")
	return func(text string) error {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			tb.Fatal(err)
		}
		return compiled.Validate(v)
	}
}

func TestFaultsHaveAPlaceAndAFix(t *testing.T) {
	validate := editorSchema(t)
	if err := validate(everything); err != nil {
		t.Error(err)
	}
	for _, fault := range faults {
		before, after, _ := strings.Cut(fault.text, "§")
		lines := strings.Split(before, "\n")
		place := fmt.Sprintf("line %d, column %d: ", len(lines), len([]rune(lines[len(lines)-1]))+1)
		_, err := policy.Parse([]byte(before + after))
		if _, ok := errors.AsType[*policy.Error](err); !ok || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), fault.want) {
			t.Errorf("%s\ngot  %v\nwant %s… %s", fault.text, err, place, fault.want)
		}
		if fault.editorsSee && validate(before+after) == nil {
			t.Errorf("the JSON Schema accepts %s", fault.text)
		}
	}
}

func TestOversizedFilesAreRefused(t *testing.T) {
	var tools strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&tools, `"t%d":{},`, i)
	}
	for text, want := range map[string]string{
		strings.Repeat(" ", policy.MaxSize+1): "16 MiB",
		strings.Repeat("[", 100_000):          "nested deeper",
		withTool(`{"limits":[` + strings.Repeat(`{"counter":"c","window":1,"max":1},`, 101) + `]}`):                                    "100 limits",
		inCondition(`"path":"args.a","op":"regex","value":"` + strings.Repeat("[ab]{1000}", 600) + `"`):                                "1,000,000 steps",
		`{"version":1,"default":"deny","tools":{` + tools.String() + `},"all_tools":{"deny_if":[` + strings.Repeat("{},", 501) + `]}}`: "500,000",
	} {
		if _, err := policy.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
