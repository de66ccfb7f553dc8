package catalog

import (
	"encoding/json"
	"reflect"
	"testing"
)

func mustText(t testing.TB, kind TextKind, definition string) Text {
	t.Helper()
	text, err := ParseText(kind, []byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTextDigestCoversOnlyWhatTheModelReads(t *testing.T) {
	for _, c := range []struct {
		kind TextKind
		a, b string
		same bool
	}{
		{Instructions, `"Hi"`, ` "\u0048i"`, true},
		{Instructions, `"Hi"`, `"Ho"`, false},
		{Resource, `{"uri":"a:b","size":1}`, `{"size":2,"annotations":{"lastModified":"2026"},"uri":"a:b"}`, true},
		{Resource, `{"uri":"a:b","name":"x"}`, `{"uri":"a:b","name":"y"}`, false},
		{ResourceTemplate, `{"uriTemplate":"a:{b}"}`, `{"uriTemplate":"a:{b}","description":"y"}`, false},
		{Prompt, `{"name":"p","arguments":[{"name":"a"}]}`, `{"name":"p","arguments":[{"name":"a","description":"y"}]}`, false},
	} {
		if same := mustText(t, c.kind, c.a).Digest == mustText(t, c.kind, c.b).Digest; same != c.same {
			t.Errorf("%s and %s: same digest is %t", c.a, c.b, same)
		}
	}
}

func TestParseTextRefusesWhatIsNamelessOrAmbiguous(t *testing.T) {
	for definition, kind := range map[string]TextKind{
		`{}`: Instructions, `"x"`: Prompt, `{"name":"x"}`: Resource, `{"uri":"x"}`: ResourceTemplate, `{"name":"y"}`: "tool", `{`: Prompt,
		`{"name":"a","name":"b"}`: Prompt, `{"uri":"a","description":"b","Description":"c"}`: Resource,
	} {
		if _, err := ParseText(kind, []byte(definition)); err == nil {
			t.Errorf("%s was accepted as %s", definition, kind)
		}
	}
}

func FuzzTextRoundTrips(f *testing.F) {
	f.Add(`"Use <b>search</b> first."`)
	f.Add(`{"name":"p","uri":"a:b","uriTemplate":"a:{b}","description":"d \ud83d","arguments":[{"name":"a"}]}`)
	f.Fuzz(func(t *testing.T, definition string) {
		for _, kind := range TextKinds() {
			text, err := ParseText(kind, []byte(definition))
			if err != nil {
				continue
			}
			var back Text
			if data, err := json.Marshal(text); err != nil || json.Unmarshal(data, &back) != nil {
				t.Fatalf("%s did not round-trip: %v", definition, err)
			}
			if back.Raw = text.Raw; !reflect.DeepEqual(back, text) {
				t.Errorf("got %+v, want %+v", back, text)
			}
		}
	})
}
