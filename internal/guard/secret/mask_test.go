package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func wrapped(text string, width int, lineEnd string) string {
	var lines []string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(text))), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineEnd)
}

func TestBase64IsMaskedInsideAndComesBack(t *testing.T) {
	m, masker := newMaker(), NewMasker([32]byte{1}, [32]byte{2})
	for name, c := range map[string]struct {
		encode   func(string) string
		readable bool
	}{
		"a value":      {func(s string) string { return "data:\n  env: " + wrapped(s, 9999, "") + "\n  username: YWRtaW4=\n" }, true},
		"JSON":         {func(s string) string { return `{"content":"` + wrapped(s, 60, `\n`) + `\n","encoding":"base64"}` }, true},
		"YAML":         {func(s string) string { return "env: |\n  " + wrapped(s, 64, "\n  ") + "\nkind: Secret" }, true},
		"mail":         {func(s string) string { return "Type: text\r\n\r\n" + wrapped(s, 76, "\r\n") + "\r\n\r\n" }, true},
		"after escape": {func(s string) string { return `"one\n` + wrapped(s, 9999, "") + `"` }, true},
		"no padding":   {func(s string) string { return "raw=" + base64.RawURLEncoding.EncodeToString([]byte(s)) }, false},
	} {
		for n := range 60 {
			secret := m.github()
			text := c.encode("# " + m.of("abc ?>", n) + "\nTOKEN=" + secret + "\nREGION=north-of-leeds\n")
			masked := masker.MaskEncoded(text)
			if reveals(masked, secret[10:30]) || c.readable && !reveals(masked, "north-of-leeds") {
				t.Fatalf("%s: %q was shown as %q", name, text, masked)
			}
			if restored, values, err := masker.Unmask(masked); restored != text || len(values) != 1 || err != nil || !MayHoldMask(inJSON(masked)) {
				t.Fatalf("%s: %q came back as %q, %v, %v", name, text, restored, values, err)
			}
		}
	}
}

func TestConcealTakesOutEveryFormOfAKnownSecret(t *testing.T) {
	password := newMaker().some(18)
	got := ConcealJSON([]byte(`{"a":"mysql -p `+toBase64(password)+`","b":"`+strings.ToLower(password)+`.example","with-`+password+`":1}`), []string{password})
	if want := `{"a":"mysql -p [secret]","b":"[secret].example","with-[secret]":1}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
