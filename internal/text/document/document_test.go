package document

import (
	"strings"
	"testing"
)

func TestEdits(t *testing.T) {
	remove := func(key string) func(*Document) error {
		return func(d *Document) error { return d.Replace([]string{"s"}, []string{key}) }
	}
	add := func(d *Document) error { return d.Set([]string{"s"}, Field{"n", "9"}) }
	splice := func(i, n int, raws ...string) func(*Document) error {
		return func(d *Document) error { return d.Splice([]string{"l"}, i, n, raws...) }
	}
	for _, c := range []struct {
		syntax     Syntax
		text, want string
		edit       func(*Document) error
	}{
		{JSON, `{"s": {"a": 1, "b": 2}}`, `{"s": {"a": 1}}`, remove("b")},
		{JSON, `{"s": {"a": 1 /* , */, "b": 2}}`, `{"s": { /* , */ "b": 2}}`, remove("a")},
		{JSON, "{\"s\": {\"a\": 1, // why\n\"b\": 2}}", "{\"s\": {\"a\": 1 // why\n}}", remove("b")},
		{JSON, `{"s": {"a": 1,}}`, `{"s": {}}`, remove("a")},
		{JSON, `{"s": {}}`, `{"s": {"n": 9}}`, add},
		{JSON, "{\"s\": {\r\n\t\"a\": 1,\r\n}}", "{\"s\": {\r\n\t\"a\": 1,\r\n\t\"n\": 9,\r\n}}", add},
		{JSON, `{"l": ["a",]}`, `{"l": []}`, splice(0, 1)},
		{JSON, `{"l": ["a", "b"]}`, `{"l": ["a"]}`, splice(1, 1)},
		{JSON, `{"l": ["a"]}`, `{"l": ["a", 1]}`, splice(1, 0, "1")},
		{TOML, "[s]\na = 1 # why\nb = 2\n", "[s]\n # why\nb = 2\n", remove("a")},
		{TOML, "[s]\na = 1\n[t]\n[s.h]\nx = 'y'\n", "[s]\na = 1\n[t]\n", remove("h")},
		{TOML, "s = { a = 1, b = 2 }", "s = { a = 1 }", remove("b")},
		{TOML, "s.a = 1 # why", "s.a = 1 # why\ns.n = 9", add},
		{TOML, "l = [\n  'a', # first\n]", "l = [\n  1,\n  'a', # first\n]", splice(0, 0, "1")},
	} {
		d, err := Parse([]byte(c.text), c.syntax)
		if err == nil {
			err = c.edit(d)
		}
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got, _ := d.Bytes(); string(got) != c.want {
			t.Errorf("%q became %q, want %q", c.text, got, c.want)
		}
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for text, syntax := range map[string]Syntax{
		`{"k": hunter2}`: JSON, `{"k": "hunter2\q"}`: JSON, `{"k": 'hunter2'}`: JSON, `{"k": "hunter2`: JSON, "{\"k\": \"a\nhunter2\"}": JSON,
		`k = hunter2`: TOML, `k = "hunter2\q"`: TOML, "hunter2 = 1\nhunter2 = 2": TOML,
	} {
		if _, err := Parse([]byte(text), syntax); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestBrokenUnicodeIsNotRewritten(t *testing.T) {
	d, err := Parse([]byte("\xff\xfe\"\x00\x00\xd8\"\x00"), JSON)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.Bytes(); err == nil {
		t.Error("a lone surrogate would be replaced")
	}
}

// FuzzEdit checks that no text makes an edit panic, and that an edit that succeeds has its effect.
func FuzzEdit(f *testing.F) {
	f.Add(`{"s": {"a": [1, "x"], /* c */ "b": {},}}`, false)
	f.Add("[s]\na = ['x', 2] # c\nb.c = 1\n[s.d]\ne = {f = 1}\n[[t]]", true)
	f.Fuzz(func(t *testing.T, text string, isTOML bool) {
		d, err := Parse([]byte(text), map[bool]Syntax{true: TOML}[isTOML])
		if err != nil {
			return
		}
		if d.Splice([]string{"s", "a"}, 0, 0, `"new"`) == nil && d.Root.Get("s", "a").Children[0].Text != "new" {
			t.Errorf("the element is not first in %q", d.text)
		}
		if d.Replace([]string{"s"}, []string{"a", "b", "d", "zz"}, Field{"zz", `"new"`}) == nil && strings.Count(text, "zz") < 2 && d.Root.Get("s", "zz").String() != "new" {
			t.Errorf("the field is not in %q", d.text)
		}
	})
}
