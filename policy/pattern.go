package policy

import (
	"encoding/hex"
	"slices"
	"strings"
)

// matches reports whether s fits pattern, in which each * stands for any run of characters.
func matches(pattern, s string) bool {
	first, pattern, starred := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, first)
	if !ok || !starred {
		return ok && s == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(s, part)
		}
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
		pattern = rest
	}
}

func matchesAny(patterns []string, s string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, s) })
}

// maxEncodings is how many layers of percent-encoding are looked through. More count as climbing.
const maxEncodings = 4

// climbs reports whether a path or URI has a ".." segment to any likely reader:
// with either slash, percent-encoded, or broken up by what URL parsers drop.
func climbs(s string) bool {
	for layers := 0; strings.Contains(s, "%"); layers++ {
		decoded := percentDecode(s)
		if decoded == s {
			break
		}
		if s = decoded; layers == maxEncodings {
			return true
		}
	}
	s = strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, s)
	if !strings.Contains(s, "..") {
		return false
	}
	for segment := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(`/\?#;:=`, r) }) {
		if strings.TrimFunc(segment, func(r rune) bool { return r <= ' ' }) == ".." {
			return true
		}
	}
	return false
}

// percentDecode decodes the valid escapes in s and, unlike net/url, lets the others stand.
func percentDecode(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(out, []byte(s[i+1:i+3])); err == nil {
				out, i = decoded, i+2
				continue
			}
		}
		out = append(out, s[i])
	}
	return string(out)
}
