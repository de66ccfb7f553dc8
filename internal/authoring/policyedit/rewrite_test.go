package policyedit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolward/toolward/policy"
)

func TestRewriteKeepsLayoutAndEncoding(t *testing.T) {
	const before = `{
	"version": 1, "default": "Deny",
	"hide": ["a", "b"],
	"tools": {
		"old": {
			// Ask first.
			"action": "deny" // for now
		},
		"kept":   {"reason": "x"} // fine
	}
} // end`
	const after = `{
	"version": 1, "default": "Deny",
	"hide": ["b", "c", "d"],
	"tools": {
		// Ask first.
		// for now
		"kept":   {"reason": "y", "rate_limit": {"max": 1, "window": "hour"}}, // fine
		"new": {
			"action": "deny"
		}
	}
} // end`
	for name, save := range map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		got, err := Rewrite(save(before), func(doc *policy.Document) error {
			doc.Hide = []string{"b", "c", "d"}
			doc.Tools = map[string]policy.Tool{
				"kept": {Reason: "y", RateLimit: &policy.RateLimit{Max: "1", Window: policy.Hour}}, "new": {Action: policy.ActionDeny},
			}
			return nil
		})
		if err != nil || got != save(after) {
			t.Errorf("%s: got %v:\n%s", name, err, got)
		}
	}
}

// Rewrite checks the meaning of its own result, so this looks only for errors and lost comments.
func TestNoEditDropsAComment(t *testing.T) {
	const bare = `{"version":"1","default":"allow","hide":["a","b"],"prompts":[],"tools":{"a":{},"c":{"action":"deny","rate_limit":{"max":3,"window":90}}}}`
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		comments := 0
		text := regexp.MustCompile(`"[^"]*"|\d+|.`).ReplaceAllStringFunc(bare, func(token string) string {
			blank := []string{"", "", "", " ", "\n  ", " // #%d#\n", "/* #%d# */", "\n// #%d#\n "}[random.IntN(8)]
			if strings.Contains(blank, "%d") {
				comments++
				blank = fmt.Sprintf(blank, comments)
			}
			return token + blank
		})
		for range 6 {
			name := string(rune('a' + random.IntN(4)))
			edited, err := Rewrite(text, func(doc *policy.Document) error {
				if random.IntN(4) == 0 {
					delete(doc.Tools, name)
					doc.Prompts = [][]string{nil, {}, {name}}[random.IntN(3)]
					return nil
				}
				return SetMode(doc, name, Modes()[random.IntN(5)])
			})
			if err != nil || strings.Count(edited, "#") != 2*comments {
				t.Fatalf("%v: %s\nbecame\n%s", err, text, edited)
			}
			text = edited
		}
	}
}
