package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Redact replaces each secret in text with "[secret: RULE]", for a log or a question. A secret that is there only in an encoded
// form goes too, and with it the whole run of Base64, Base32 or hex that holds it.
func Redact(text string) string { return redact(text, nil) }

// redact also takes out the encoded forms of some known secrets.
func redact(text string, known []string) string {
	found := findEncoded(text, known, MaxDepth)
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, m := range found {
		if out.WriteString(text[end:m.Start]); m.Rule == "" {
			out.WriteString(plainMark)
		} else {
			out.WriteString(markStart + m.Rule + "]")
		}
		end = m.End
	}
	return out.String() + text[end:]
}

const (
	markStart = "[secret: "
	plainMark = "[secret]"
)

// isMark reports whether text[at] begins the rule's name in what [Redact] writes, which reads like a label with a value.
func isMark(text string, at int) bool {
	return strings.HasSuffix(text[:at], markStart) &&
		slices.ContainsFunc(rules().Rules, func(r *rule) bool { return strings.HasPrefix(text[at:], r.ID+"]") })
}

// findEncoded returns the secrets in text, and the stretches that hold one under at most depth encodings.
func findEncoded(text string, known []string, depth int) []Match {
	found := Find(text)
	for _, value := range known {
		for at := 0; depth < MaxDepth && value != "" && strings.Contains(text[at:], value); {
			at += strings.Index(text[at:], value) + len(value)
			found = append(found, Match{"", at - len(value), at})
		}
	}
	if depth == 0 {
		return merge(found)
	}
	for p := range pieces(text) {
		inner := findEncoded(p.text, known, depth-1)
		if len(inner) > 0 && !p.escapes {
			start, end := widen(text, p.start, p.end)
			found = append(found, Match{inner[0].Rule, start, end})
			continue
		}
		// Walk the line and its decoding together, to learn where each secret was written.
		at, decoded := p.start, 0
		locate := func(offset int) int {
			var unit [utf8.UTFMax]byte
			for decoded < offset {
				out, width := appendUnit(unit[:0], text[at:p.end])
				at, decoded = at+width, decoded+len(out)
			}
			return at
		}
		for _, m := range inner {
			found = append(found, Match{m.Rule, locate(m.Start), locate(m.End)})
		}
	}
	return merge(found)
}
