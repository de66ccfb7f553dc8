package tooldef

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

func names(text string) (string, error) {
	tools, err := Read(strings.NewReader(text), "tools.json")
	var list []string
	for _, t := range tools {
		list = append(list, t.Name)
	}
	return strings.Join(list, " "), err
}

func TestShapesReadAlike(t *testing.T) {
	const a, b = `{"name":"a","description":"see http://x/* and // this"}`, `{"name":"b"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("[" + a + ",\r\n" + b + "]\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"reply":            `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + a + `,` + b + `]}}`,
		"result":           "{\"tools\": [\n" + a + ",\n" + b + "\n]}",
		"array":            "[\n" + a + ",\n" + b + ",\n]",
		"lines":            a + "\r\n\r\n" + b,
		"lines with CR":    a + "\r" + b + "\r",
		"lines and commas": a + ",\n" + b + ",\n",
		"servers":          `{"id":"x","name":"X","tools":[` + a + "]}\n" + `{"name":"Y","packages":[]}` + "\n" + `{"tools":[` + b + `]}`,
		"array of servers": `[{"tools":[` + a + `]},{"tools":null},{"tools":[` + b + `]}]`,
		"comments":         "\ufeff/* two {\n tools\n */\n[ // ]\n" + a + ", /* [\n{ */\n" + b + "]\n// end",
		"documents":        "{\n \"name\": \"a\"\n}\n{\n \"name\": \"b\"\n}\n",
		"UTF-16":           utf16,
	} {
		if got, err := names(text); got != "a b" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestFaultsNameTheirPlaceAndCostNothingElse(t *testing.T) {
	for _, tt := range []struct{ text, tools, message string }{
		{"{\"name\":\"a\"}\n{\"name\":\"cut\n{\"name\":\"b\"}", "a b", "line 2"},
		{"{\"name\":\"a\"}\n{\"name\":\"cut\",\n{\"name\":\"b\"}", "a b", "line 2"},
		{"{\"name\":\"a\"}\n{\"tools\":[\n{\"name\":\"b\"}", "a b", "line 2"},
		{"{\"name\":\"a\"}\nwarming up\n{\"name\":\"b\"}", "a b", "line 2"},
		{"{\"name\":\"a\"}\n{\"name\":\"caf\xe9\"}", "a", "line 2, column 13: byte 0xE9 is not UTF-8"},
		{"[{\"name\":\"a\"},\n {\"title\":\"x\"}]", "a", "line 2, column 2"},
		{`{"tools":[{"name":"a"},{"name":"b","name":"c"}]}`, "a", "ambiguous"},
		{`{"tools":{}}`, "", "must be an array"},
		{`{“name”: “a”}`, "", "straight double quotes"},
		{`{"id":1,"error":{"message":"no"}}`, "", "error reply"},
		{strings.Repeat("[", 100000), "", "nested deeper"},
		{" \n", "", "no tool definitions"},
	} {
		got, err := names(tt.text)
		if got != tt.tools || err == nil || !strings.Contains(err.Error(), tt.message) || !strings.HasPrefix(err.Error(), "tools.json: ") {
			t.Errorf("%.60q: got %q, %v; want %q and an error with %q", tt.text, got, err, tt.tools, tt.message)
		}
	}
}

func TestSnakeCaseSchema(t *testing.T) {
	tools, err := Read(strings.NewReader(`{"name":"a","input_schema":{"properties":{"path":{}}}}`), "-")
	if err != nil || len(tools[0].Parameters()) != 1 {
		t.Errorf("got %v, %v; want one tool with one parameter", tools, err)
	}
}

func TestCorpus(t *testing.T) {
	tools, err := ReadFile(corpus.Path(t, "corpus/servers.jsonl"))
	if len(tools) != 15537 || err != nil {
		t.Errorf("got %d tools, %v; want 15537", len(tools), err)
	}
}

// A good last line is read whatever came before it, unless that opened a comment or a document.
func FuzzRead(f *testing.F) {
	f.Add(`{"name":"a"}`)
	f.Add("{\"tools\":[{\"name\":\"a\"},]} // x")
	f.Add("{\"name\":\"cut")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := names("{\"name\":\"first\"}\n" + text + "\n{\"name\":\"last\"}")
		simple := strings.HasPrefix(text, "{") && !strings.ContainsAny(text, "\r\n*")
		if !strings.HasPrefix(got, "first") || simple && !strings.HasSuffix(got, "last") {
			t.Errorf("got %q", got)
		}
	})
}
