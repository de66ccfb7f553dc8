package search

import "regexp"

var (
	// question is a name inside the words with which people ask about it.
	question = regexp.MustCompile(`(?i)^(?:(?:is|are) (.+) (?:safe|secure|risky|dangerous|trustworthy)(?: to \w+)?|how (?:safe|secure|risky) is (.+?)|what (?:does|can) (.+) do|can i trust (.+?))\s*\??$`)
	// qualified is a tool's name as clients show it in their prompts and logs.
	qualified = regexp.MustCompile(`^mcp__(\S+?)__(\S+)$`)
)

// gist returns what a question asks about, or else the text itself.
func gist(text string) string {
	if m := question.FindStringSubmatch(text); m != nil {
		return m[1] + m[2] + m[3] + m[4]
	}
	return text
}

// unqualify splits a name such as mcp__github__create_issue. Any other text is all tool.
func unqualify(text string) (server, tool string) {
	if m := qualified.FindStringSubmatch(text); m != nil {
		return m[1], m[2]
	}
	return "", text
}
