package jsonrpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/text/rawjson"
)

var samples = map[string]string{ // to a part of the error, if any
	`{"jsonrpc":"2.0","id":1,"method":"a","params":{"x":[1,{"y":"\\\"}"}],"z":null}}`: "",
	"\xef\xbb\xbf{ \"jsonrpc\" : \"2.0\",\r\n \"method\" : \"a\" , \"zz\" : 1 }\r":    "",
	`{"jsonrpc":"2.0","id":"x","result":null}`:                                        "",
	`{"jsonrpc":"2.0","id":1,"result":{},"error":null}`:                               "",
	`{"jsonrpc":"2.0","id":null,"error":{"code":1}}`:                                  "",
	``:                                                      "parse error",
	`{"jsonrpc":"2.0","id":1,"method":"a"`:                  "parse error",
	`{"jsonrpc":"2.0","method":"a"} {}`:                     "one JSON value",
	`{"jsonrpc":"2.0","method":"\ud800"}`:                   "surrogate",
	`7`:                                                     "must be an object",
	`{"jsonrpc":2.0,"method":"a"}`:                          `"2.0"`,
	`{"jsonrpc":"2.0","id":1}`:                              "needs one of",
	`{"jsonrpc":"2.0","result":1}`:                          `needs an "id"`,
	`{"jsonrpc":"2.0","id":1,"method":5}`:                   "must be a name",
	`{"jsonrpc":"2.0","id":[],"method":"a"}`:                `"id" must be`,
	`{"jsonrpc":"2.0","ID":1,"method":"a"}`:                 "only in case",
	`{"jsonrpc":"2.0","ıd":1,"method":"a"}`:                 "only in case",
	`{"jsonrpc":"2.0","method":"a","params":[]}`:            `"params" must be`,
	`{"jsonrpc":"2.0","id":1,"method":"a","result":1}`:      "both",
	`{"jsonrpc":"2.0","method":"a","params":{"k":1,"k":2}}`: `"k" is given twice`,
}

func TestParse(t *testing.T) {
	for text, want := range samples {
		_, err := Parse([]byte(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// FuzzParse holds the parser to the standard library's, which matches keys in any case and keeps the last:
// whatever is accepted must read the same there, also after its id has been replaced.
func FuzzParse(f *testing.F) {
	for text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		outline := Salvage(data)
		m, err := ParseLenient(bytes.Clone(data))
		if err != nil {
			if _, err := Parse(data); !errors.As(err, new(*Error)) {
				t.Fatalf("Parse gave %v, for what ParseLenient refuses", err)
			}
			return
		}
		var other struct {
			ID, Params json.RawMessage
			Method     string
		}
		forwarded := m.WithID("42")
		if err := json.Unmarshal(forwarded, &other); err != nil || bytes.ContainsAny(forwarded, "\r\n") {
			t.Fatalf("%q is not one line of JSON: %v", forwarded, err)
		}
		if m, err = Parse(data); err != nil {
			return
		}
		if string(other.ID) != "42" || other.Method != m.Method || !bytes.Equal(other.Params, m.Params) {
			t.Fatalf("judged %+v, but forwarded %+v", m, other)
		}
		if m.IsRequest() && len(data) < maxIDSize && outline != (Outline{ID: m.ID, Method: m.Method}) {
			t.Fatalf("the outline is %+v", outline)
		}
		var want map[string]json.RawMessage
		_ = json.Unmarshal(m.Raw, &want)
		if got := maps.Collect(rawjson.Members(m.Raw)); !maps.EqualFunc(got, want, func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			t.Fatalf("members %q, want %q", got, want)
		}
	})
}

func TestEditing(t *testing.T) {
	object := []byte(`{"a": {"b":1} , "c":[ 1,"]",{"d":[]} ,true]}`)
	for want, got := range map[string][]byte{
		`{"a": {"b":2} , "c":[ 1,"]",{"d":[]} ,true]}`: rawjson.SetPath(object, []byte("2"), "a", "b"),
		`{"x":{"y":2}}`:         rawjson.SetPath([]byte(`{ }`), []byte("2"), "x", "y"),
		`{"a": {"b":1},"e":3}`:  rawjson.Set(rawjson.Without(object, "c"), "e", []byte("3")),
		`[1,"]",{"d":[]},true]`: rawjson.Array(slices.Collect(rawjson.Elements(rawjson.Get(object, "c")))),
		``:                      rawjson.Get(object, "a", "b", "deeper"),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIDSpellings(t *testing.T) {
	for _, c := range []struct {
		a, b          ID
		same, answers bool
	}{
		{`7`, `7.0`, true, true}, {`7`, `0.7e1`, true, true}, {`"a"`, `"\u0061"`, true, true}, {`7`, `"7"`, false, true},
		{`7`, `7.5`, false, false}, {`9007199254740993`, `9007199254740992`, false, false}, {``, `""`, false, false},
	} {
		if same, answers := c.a.Key() == c.b.Key(), c.a.Answers(c.b); same != c.same || answers != c.answers {
			t.Errorf("%s and %s: same %v, answers %v", c.a, c.b, same, answers)
		}
	}
}
