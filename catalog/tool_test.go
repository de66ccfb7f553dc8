package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parseTool(t *testing.T, text string) Tool {
	t.Helper()
	tool, err := ParseTool([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func TestDigestIsOfTheCanonicalForm(t *testing.T) {
	const canonical = `{"description":"é <b>","inputSchema":{"maximum":100,"type":"object"},"name":"a"}`
	want := Digest(fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(canonical))))
	for _, text := range []string{
		canonical,
		`{ "name": "a", "inputSchema": {"type": "object", "maximum": 1.0e2}, "description": "\u00e9 \u003cb>" }`,
		`{"name":"a","title":null,"_meta":{"x":1},"icons":[],"description":"é <b>","inputSchema":{"maximum":100,"type":"object"}}`,
	} {
		if got := parseTool(t, text).Digest; got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if parseTool(t, `{"name":"a","annotations":{}}`).Digest == parseTool(t, `{"name":"a"}`).Digest {
		t.Error("empty annotations are present, and must count")
	}
}

func TestParseToolRefusesWhatReadsTwoWays(t *testing.T) {
	for _, text := range []string{
		`[]`, `{}`, `{"name":7}`, `{"name":"a"`, `{"name":"a","name":"b"}`, `{"name":"a","Name":"b"}`,
		`{"name":"a","inputSchema":{"type":"object","type":"array"}}`,
	} {
		if tool, err := ParseTool([]byte(text)); err == nil {
			t.Errorf("%s: read as %q", text, tool.Name)
		}
	}
}

func TestParseToolToleratesOddFields(t *testing.T) {
	const text = `{"name":"a","description":"cut \ud83d","title":4,"inputSchema":[],"annotations":{"readOnlyHint":"yes","destructiveHint":false},"zz":9007199254740993}`
	tool := parseTool(t, text)
	if tool.Description != "cut \ufffd" || tool.Title != "" || tool.Annotations.ReadOnly != nil || *tool.Annotations.Destructive {
		t.Errorf("got %+v", tool)
	}
	if back, err := json.Marshal(tool); string(back) != text {
		t.Errorf("marshals to %s, %v", back, err)
	}
}

func TestParametersFollowReferencesAndEnd(t *testing.T) {
	tool := parseTool(t, `{"name":"a","inputSchema":{"required":["src"],"properties":{
		"src":{"type":"string","format":"uri"},
		"dest":{"$ref":"#/properties/src"},
		"mode":{"anyOf":[{"const":"copy"},{"enum":["move"]},{"type":"null"}]},
		"folder":{"$ref":"#/$defs/Dir"},
		"far":{"$ref":"https://example.com/schema"}},
		"$defs":{"Dir":{"type":"object","properties":{"inner":{"$ref":"#/$defs/Dir"},
			"files":{"type":"array","items":{"properties":{"path":{"type":["string","null"]}},"required":["path"]}}}}}}}`)
	var got []string
	for _, p := range tool.Parameters() {
		got = append(got, fmt.Sprint(strings.Join(p.Path, "."), " ", p.Type, " ", p.Format, p.Enum, p.Required))
	}
	want := []string{
		"src string uri[] true", "dest string uri[] false", "mode null [copy move] false", "folder object [] false",
		"folder.inner  [] false", "folder.files array [] false", "folder.files.*.path string|null [] true", "far  [] false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParseTool(f *testing.F) {
	f.Add(`{"name":"a","inputSchema":{"properties":{"x":{"$ref":"#"},"y":{"items":{"allOf":[{"$ref":"#/properties/y"}]}}}}}`)
	f.Add(`{"name":"\ud800","annotations":{"title":"t"},"outputSchema":1e999}`)
	f.Fuzz(func(t *testing.T, text string) {
		tool, err := ParseTool([]byte(text))
		if err != nil {
			return
		}
		if again := parseTool(t, string(tool.Raw)); again.Digest != tool.Digest || len(again.Parameters()) != len(tool.Parameters()) {
			t.Errorf("%s reads differently the second time", tool.Raw)
		}
	})
}
