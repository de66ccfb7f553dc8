package rawjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// FuzzScan checks that no input makes a function panic, and that valid input reads as a decoder reads it.
func FuzzScan(f *testing.F) {
	const whole = ` {"a": [1, "x\\\"]", {"b": null}], "\u0062": -1e3, "é": {} } `
	for i := range len(whole) {
		f.Add([]byte(whole[:i+1]))
		f.Add([]byte(whole[i:]))
	}
	for _, seed := range []string{"", "[]", `[1,[2],"3"]`, "{\"\xff\":\"\xff\"}", `{1:2}`, `[}`, `{"a"}`, `/*/ "`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var picked []byte
		_ = Pick(data, Into("a", &picked))
		for range Structure(data) {
		}
		for range Strings(data) {
		}
		text, _ := String(data)
		members, elements := maps.Collect(Members(data)), slices.Collect(Elements(data))
		set, without := SetPath(data, []byte("7"), "a", "b"), Without(data, "a")
		if !json.Valid(data) {
			return
		}
		var wantText string
		var wantMembers map[string]json.RawMessage
		var wantElements []json.RawMessage
		for _, want := range []any{&wantText, &wantMembers, &wantElements} {
			_ = json.Unmarshal(data, want) // a value of another kind leaves it empty
		}
		same := func(a []byte, b json.RawMessage) bool { return bytes.Equal(a, b) }
		if text != wantText || !maps.EqualFunc(members, wantMembers, same) || !slices.EqualFunc(elements, wantElements, same) {
			t.Errorf("read %q, %q and %q", text, members, elements)
		}
		if !json.Valid(set) || string(Get(set, "a", "b")) != "7" || !json.Valid(without) || Get(without, "a") != nil {
			t.Errorf("SetPath made %s and Without made %s", set, without)
		}
	})
}

func TestBrokenLineHidesNoOther(t *testing.T) {
	var got []byte
	for _, c := range Structure([]byte("{\"a\\\n[/* ] */\"]\"] // {")) {
		got = append(got, c)
	}
	if want := `{"["]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMapStringsGivesEachValueItsKey(t *testing.T) {
	got := MapStrings([]byte(`{"a" : "x", "b":["y\":", {"c":"z"}], "d":1}`), func(key string, quoted []byte) []byte {
		if text, _ := String(quoted); text != "z" {
			return Quote(key + text)
		}
		return nil
	})
	if want := `{"a" : "ax", "b":["by\":", {"c":"z"}], "d":1}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
