package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// minEncoded is the length of the shortest Base64 that is opened to mask or unmask what it holds.
	minEncoded = 24
	// Base64 is wrapped at a width in this range.
	minWidth, maxWidth = 60, 120
)

// encodedPrefixes are pieces of [MaskPrefix] in Base64, at each place in a block. There are two of each, since a line may end in one.
var encodedPrefixes = func() (pieces []string) {
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(MaskPrefix[shift:]))
		pieces = append(pieces, encoded[:9], encoded[9:18])
	}
	return pieces
}()

// MayHoldMask is false only for a text that [Masker.Unmask] leaves as it is. The text may be JSON.
func MayHoldMask(text string) bool {
	return strings.Contains(text, MaskPrefix) || mayEncodeMask(text)
}

func mayEncodeMask(text string) bool {
	return slices.ContainsFunc(encodedPrefixes, func(piece string) bool { return strings.Contains(text, piece) })
}

// MaskEncoded masks the secrets that a text holds in Base64, and encodes the rest again, so that an agent can still read it.
// If that would not come back byte for byte, each such run of Base64 is masked whole.
func (m *Masker) MaskEncoded(text string) string {
	masked := rewriteBase64(text, func(r encodedRun) string { return r.encode(m.Mask(r.decoded, Find(r.decoded))) })
	if masked == text {
		return text
	}
	if got, want := m.restored(masked), m.restored(text); got == want {
		return masked
	}
	return rewriteBase64(text, func(r encodedRun) string {
		if Find(r.decoded) == nil {
			return r.text
		}
		return m.MaskOf(r.text)
	})
}

func (m *Masker) restored(text string) string {
	text, _, _ = m.Unmask(text)
	return text
}

// An encodedRun is a text in Base64, with how that is written.
type encodedRun struct {
	text, decoded string
	encoding      *base64.Encoding
	width         int    // of a line, if it is wrapped
	lineEnd       string // with any indentation, and perhaps escaped
}

func (r encodedRun) encode(decoded string) string {
	if decoded == r.decoded {
		return r.text
	}
	encoded := r.encoding.EncodeToString([]byte(decoded))
	var out strings.Builder
	for ; r.width > 0 && len(encoded) > r.width; encoded = encoded[r.width:] {
		out.WriteString(encoded[:r.width] + r.lineEnd)
	}
	return out.String() + encoded
}

// rewriteBase64 replaces each run of Base64 that is wholly text.
func rewriteBase64(text string, replace func(encodedRun) string) string {
	var out strings.Builder
	copied := 0
	for start := nextRun(text, 0); start < len(text); {
		if escaped(text, start) { // the n of \n
			start++
		}
		r, ok := readRun(text[start:])
		if ok {
			out.WriteString(text[copied:start] + replace(r))
			copied = start + len(r.text)
		}
		start = nextRun(text, start+len(r.text))
	}
	return out.String() + text[copied:]
}

// readRun reads the Base64 at the start of a text, and reports whether it decodes. The run's text is set either way.
func readRun(text string) (r encodedRun, ok bool) {
	line := func(at int) int {
		n := span(text[at:], &inBase64, len(text))
		return n + span(text[at+n:], &padding, 2)
	}
	end := line(0)
	lastStart := 0
	if lineEnd := lineEndAt(text[end:]); end >= minWidth && end <= maxWidth && lineEnd != "" {
		for width, n := end, end; n == width && text[end-1] != '=' && strings.HasPrefix(text[end:], lineEnd); {
			if n = line(end + len(lineEnd)); n > 0 && n <= width {
				r.width, r.lineEnd, lastStart, end = width, lineEnd, end, end+len(lineEnd)+n
			}
		}
	}
	if r.text = text[:end]; r.decode() {
		return r, true
	} else if lastStart == 0 {
		return r, false
	}
	shorter := r // the last line may be a word that only follows it
	if shorter.text = text[:lastStart]; lastStart == r.width {
		shorter.width = 0
	}
	if shorter.decode() {
		return shorter, true
	}
	return r, false
}

// lineEndAt returns the line end at the start of a text, with the next line's indentation, or "".
func lineEndAt(text string) string {
	for _, end := range [...]string{"\r\n", "\n", `\r\n`, `\n`} {
		if strings.HasPrefix(text, end) {
			return text[:len(end)+span(text[len(end):], &blank, maxLabel)]
		}
	}
	return ""
}

func (r *encodedRun) decode() bool {
	joined := r.text
	if r.lineEnd != "" {
		joined = strings.ReplaceAll(joined, r.lineEnd, "")
	}
	if r.encoding = base64.StdEncoding; strings.ContainsAny(joined, "-_") {
		r.encoding = base64.URLEncoding
	}
	if len(joined)%4 != 0 {
		r.encoding = r.encoding.WithPadding(base64.NoPadding)
	}
	decoded, err := r.encoding.Strict().DecodeString(joined)
	r.decoded = string(decoded)
	return err == nil && len(joined) >= minEncoded && utf8.Valid(decoded)
}
