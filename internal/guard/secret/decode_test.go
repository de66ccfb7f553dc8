package secret

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func toBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
func toRawURL(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
func toHex(s string) string    { return hex.EncodeToString([]byte(s)) }
func toBase32(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }

func wrap(s string, width int, separator string) string {
	var lines []string
	for line := range slices.Chunk([]byte(s), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, separator)
}

func eachByte(format string) func(string) string {
	return func(s string) string {
		var out strings.Builder
		for _, c := range s {
			fmt.Fprintf(&out, format, c)
		}
		return out.String()
	}
}

var encodings = map[string]func(string) string{
	"Base64":        toBase64,
	"URL-safe":      toRawURL,
	"wrapped":       func(s string) string { return wrap(toBase64(s), 76, "\r\n") + "\nRegards" },
	"in a path":     func(s string) string { return "https://a.example/collect/" + toRawURL(s) + "/pixel.gif" },
	"in a label":    func(s string) string { return "id-" + toRawURL(s) + ".a.example" },
	"hex":           toHex,
	"hex in labels": func(s string) string { return wrap(strings.ToUpper(toHex(s)), 63, ".") + ".face.example" },
	"Base32":        toBase32,
	"Base32 in host": func(s string) string {
		return wrap(strings.ToLower(strings.TrimRight(toBase32(s), "=")), 60, ".") + ".a.example"
	},
	"query":       func(s string) string { return "https://a.example/?q=" + url.QueryEscape(s) },
	"all percent": eachByte("%%%02X"),
	"JSON":        inJSON,
	"all JSON":    eachByte(`\u%04x`),
}

func reveals(text, hidden string) bool {
	return strings.Contains(text, hidden) || slices.ContainsFunc(slices.Collect(Decodings(text)), func(s string) bool { return strings.Contains(s, hidden) })
}

func TestDecodingsRevealEachEncoding(t *testing.T) {
	m := newMaker()
	for name, encode := range encodings {
		for range 300 {
			if hidden := m.of(lettersAndDigits+" ?>~", minReadable+m.IntN(120)); !reveals("see "+encode(hidden)+" now", hidden) {
				t.Fatalf("%s: missed %q in %q", name, hidden, encode(hidden))
			}
		}
	}
	if hidden := "Gehälter für März 😀"; !reveals(toBase64(hidden), hidden) || !reveals(`Geh\u00e4lter f%C3%BCr März \ud83d\ude00`, hidden) {
		t.Error("missed text that is not ASCII")
	}
}

func TestDecodingsStopAtTheirDepth(t *testing.T) {
	hidden := newMaker().github()
	text := url.QueryEscape(toBase64(toHex(toBase32(hidden))) + "!")
	if !reveals(text, hidden) {
		t.Error("missed a text under four encodings")
	}
	if reveals(toHex(toHex(toHex(toHex(toHex(hidden))))), hidden) {
		t.Error("decoded five encodings deep")
	}
}

func TestOrdinaryTextHasNoDecodings(t *testing.T) {
	for _, name := range []string{"prose", "json", "code"} {
		if found := slices.Collect(Decodings(samples[name])); found != nil {
			t.Errorf("%s: %q", name, found)
		}
	}
}

func FuzzDecodings(f *testing.F) {
	for _, encode := range encodings {
		f.Add(encode("some readable text, é"))
	}
	for _, trap := range traps {
		f.Add(strings.Repeat(trap, 9))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for decoded := range Decodings(text) {
			if decoded == "" || len(decoded) > len(text) {
				t.Fatalf("%q decodes to %q", text, decoded)
			}
		}
		for range Decodings(text) {
			break // yielding once more would panic
		}
		token := newMaker().github()
		if redacted := Redact(text + " \n!" + toBase64(token)); strings.Contains(redacted, toRawURL(token)) {
			t.Fatalf("%q hides the secret that follows it", text)
		}
	})
}

func BenchmarkDecodings(b *testing.B) {
	benchmark(b, func(text string) {
		for range Decodings(text) {
			continue
		}
	})
}
