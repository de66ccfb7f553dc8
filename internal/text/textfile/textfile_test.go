package textfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestEncodingsReadAlike(t *testing.T) {
	const text = `{"a": "é 删 😀"}`
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		saved, err := e.NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(saved); string(got) != text || err != nil {
			t.Errorf("%v: got %q, %v", e, got, err)
		}
	}
}

func TestOtherEncodingsAreRefusedWithTheFix(t *testing.T) {
	for _, e := range []encoding.Encoding{
		charmap.Windows1252, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		saved, err := e.NewEncoder().Bytes([]byte("KEY=é"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(saved); err == nil || !strings.Contains(err.Error(), "save the file as UTF-8") {
			t.Errorf("%v: got %q, %v", e, got, err)
		}
	}
}

func TestStandardizeKeepsOffsets(t *testing.T) {
	got, err := Standardize([]byte(`{"u":"a//b",/*[*/"n":[1,],} // end`))
	if want := `{"u":"a//b",     "n":[1 ] }       `; string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestStandardizeNamesPlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n \"é\": 'x'}":         "line 2, column 7",
		"{\n \"a\": 1\n":          "ends too early",
		"```json\n{}\n```":        "Markdown fence",
		"":                        "empty",
		strings.Repeat("[", 1000): "limit of 500",
	} {
		if _, err := Standardize([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}
