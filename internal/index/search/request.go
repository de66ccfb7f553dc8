package search

import (
	"regexp"
	"strings"

	"github.com/toolward/toolward/internal/text/plain"
)

var (
	// question is a name inside the words with which people ask about it.
	question = regexp.MustCompile(`(?i)^(?:(?:is|are) (.+) (?:safe|secure|risky|dangerous|trustworthy)(?: to \w+)?|how (?:safe|secure|risky) is (.+?)|what (?:does|can) (.+) do|can i trust (.+?))\s*\??$`)
	// qualified is a tool's name as clients show it in their prompts and logs.
	qualified = regexp.MustCompile(`^mcp__(\S+?)__(\S+)$`)

	// These words surround what someone is looking for, and say nothing of it.
	opening = regexp.MustCompile(`(?i)^(?:(?:what|which)(?:['’]s| is| are)|is there|i (?:need|want)|i['’]?m looking for|looking for|(?:find|show|give) me|recommend) +`)
	closing = regexp.MustCompile(`(?i) +(?:(?:for|in|with) (?:claude(?: code| desktop)?|cursor|vs ?code|windsurf|codex|copilot|zed)|to use|alternatives?)$`)
	// praise holds words for safety, other words that always praise, and words that do so only of a server: "top stories" is a subject.
	praise = regexp.MustCompile(`(?i)^(?:(?:the|an?) +)?(?:(safest|safer|most secure|least risky)|(best|most popular)|(safe|secure)|good|top|popular|official|recommended|trusted) +`)
	// praisedLast and askedLast have those words after the subject: "which notes server is safest?", "notes mcp safe".
	praisedLast = regexp.MustCompile(`(?i)^(|.* )(safest|most secure|least risky) *\??$`)
	askedLast   = regexp.MustCompile(`(?i)^(.+ (?:mcp|servers?)) +(?:safe|secure) *\??$`)
	ofServer    = regexp.MustCompile(`(?i)\b(?:mcp|servers?)\b`)
)

// A request is a query's text as it is meant.
type request struct {
	subject string
	safest  bool // the safer servers are wanted first
}

func readRequest(text string) (r request) {
	text = plain.Clip(strings.TrimSpace(text), MaxText)
	if m := question.FindStringSubmatch(text); m != nil {
		text = m[1] + m[2] + m[3] + m[4]
	}
	text = praisedLast.ReplaceAllString(askedLast.ReplaceAllString(text, "$1"), "$2 $1")
	r.subject = text
	trim := func(rest string) bool { // unless only filler would remain
		for _, word := range words(rest, false) {
			if !filler[word] {
				r.subject = rest
				return true
			}
		}
		return false
	}
	trim(opening.ReplaceAllString(r.subject, ""))
	server := ofServer.MatchString(text)
	if m := praise.FindStringSubmatch(r.subject); m != nil && (server || m[1]+m[2] != "") {
		r.safest = m[1]+m[3] != ""
		if !trim(r.subject[len(m[0]):]) && m[1]+m[2] != "" { // "safest servers" asks for a list of all
			r.subject = ""
		}
	}
	if server {
		trim(closing.ReplaceAllString(strings.TrimRight(r.subject, "? "), ""))
	}
	return r
}

// Safest reports whether the text itself asks for the safer servers first.
func (q Query) Safest() bool { return q.Order == "" && readRequest(q.meant()).safest }

// unqualify splits a name such as mcp__github__create_issue. Any other text is all tool.
func unqualify(text string) (server, tool string) {
	if m := qualified.FindStringSubmatch(text); m != nil {
		return m[1], m[2]
	}
	return "", text
}
