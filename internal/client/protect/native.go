package protect

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/text/document"
)

// A Snippet is text for the user to merge into a client's settings.
type Snippet struct{ Place, Text string }

// nativeRules write, for one client, the rules that block or ask about the tools that policies do.
var nativeRules = map[clientconfig.Client]func([]*Policy) Snippet{
	clientconfig.ClaudeCode: func(policies []*Policy) Snippet {
		rule := func(server, tool string) string {
			return "mcp__" + notInClaudeName.ReplaceAllString(server+"__"+tool, "_")
		}
		return claudeSettings(rules(policies, blocked, rule), rules(policies, asking, rule))
	},
	clientconfig.Cursor: func(policies []*Policy) Snippet {
		return cursorSettings(rules(policies, blocked, func(server, tool string) string { return "Mcp(" + server + ":" + tool + ")" }))
	},
	clientconfig.Codex: func(policies []*Policy) Snippet {
		var tables []string
		for _, p := range policies {
			server := "mcp_servers." + document.Quote(p.server.Name)
			if len(p.Blocked) > 0 {
				tables = append(tables, fmt.Sprintf("[%s]\ndisabled_tools = %s", server, list(p.Blocked)))
			}
			for _, tool := range p.Asking {
				tables = append(tables, fmt.Sprintf("[%s.tools.%s]\napproval_mode = \"prompt\"", server, document.Quote(tool)))
			}
		}
		return Snippet{"the servers' tables in config.toml", strings.Join(tables, "\n\n")}
	},
	clientconfig.Gemini:   perServer("excludeTools", "the servers' entries in settings.json"),
	clientconfig.Windsurf: perServer("disabledTools", "the servers' entries in mcp_config.json"),
	clientconfig.Zed: func(policies []*Policy) Snippet {
		rule := func(decision string) func(server, tool string) string {
			return func(server, tool string) string {
				return fmt.Sprintf(`%s: {"default": "%s"}`, document.Quote("mcp:"+server+":"+tool), decision)
			}
		}
		members := slices.Concat(rules(policies, blocked, rule("deny")), rules(policies, asking, rule("confirm")))
		return Snippet{"Zed's settings.json", `{"agent": {"tool_permissions": {"tools": {` + indented(members) + "}}}}"}
	},
}

var notInClaudeName = regexp.MustCompile(`[^\w-]`)

// Native returns a client's own rules for what the policies block or ask about. It is false for a client that has none.
func Native(client clientconfig.Client, policies []*Policy) (Snippet, bool) {
	if write := nativeRules[client]; write != nil {
		return write(policies), true
	}
	return Snippet{}, false
}

// Guard returns a client's rules that keep its agent from approving its own calls, undoing the protection,
// clearing or unmasking the guard's memory, waiving findings or editing the policies in a folder. It is false for a client that has none.
func Guard(client clientconfig.Client, program, policyDir string) (Snippet, bool) {
	var commands, rules []string
	for _, name := range slices.Compact([]string{"toolward", program}) {
		for _, command := range []string{"approvals", "protect", "review", "policy update", "memory", "waive"} {
			commands = append(commands, name+" "+command)
		}
	}
	files := filepath.ToSlash(policyDir) + "/**"
	switch client {
	case clientconfig.ClaudeCode:
		for _, command := range commands {
			rules = append(rules, "Bash("+command+":*)")
		}
		return claudeSettings(append(rules, "Edit("+claudePath(policyDir)+"/**)"), nil), true
	case clientconfig.Cursor:
		return cursorSettings([]string{"Shell(toolward)", "Write(" + files + ")"}), true
	case clientconfig.Gemini:
		const rule = "[[rule]]\ntoolName = %s\n%s = %s\ndecision = \"deny\"\npriority = 900"
		return Snippet{"~/.gemini/policies/toolward.toml", fmt.Sprintf(rule+"\n\n"+rule,
			`"run_shell_command"`, "commandPrefix", list(commands),
			`["write_file", "replace"]`, "argsPattern", document.Quote(regexp.QuoteMeta(strings.Trim(document.Quote(policyDir), `"`))))}, true
	}
	return Snippet{}, false
}

var drive = regexp.MustCompile(`^[A-Za-z]:[/\\]`)

// claudePath writes an absolute path as Claude Code matches it: C:\Users is //c/Users.
func claudePath(path string) string {
	if drive.MatchString(path) {
		return "//" + strings.ToLower(path[:1]) + strings.ReplaceAll(path[2:], `\`, "/")
	}
	return "/" + filepath.ToSlash(path)
}

func claudeSettings(deny, ask []string) Snippet {
	text := `{"permissions": {"deny": [` + indented(document.QuoteAll(deny)) + "]"
	if len(ask) > 0 {
		text += `, "ask": [` + indented(document.QuoteAll(ask)) + "]"
	}
	return Snippet{"~/.claude/settings.json", text + "}}"}
}

func cursorSettings(deny []string) Snippet {
	return Snippet{"~/.cursor/cli-config.json (the editor itself has no deny list)", `{"permissions": {"deny": [` + indented(document.QuoteAll(deny)) + "]}}"}
}

func perServer(key, place string) func([]*Policy) Snippet {
	return func(policies []*Policy) Snippet {
		var members []string
		for _, p := range policies {
			if len(p.Blocked) > 0 { // an empty list would replace the user's own
				members = append(members, fmt.Sprintf(`%s: {"%s": %s}`, document.Quote(p.server.Name), key, list(p.Blocked)))
			}
		}
		return Snippet{place, `{"mcpServers": {` + indented(members) + "}}"}
	}
}

func blocked(p *Policy) []string { return p.Blocked }
func asking(p *Policy) []string  { return p.Asking }

func rules(policies []*Policy, tools func(*Policy) []string, rule func(server, tool string) string) (all []string) {
	for _, p := range policies {
		for _, tool := range tools(p) {
			all = append(all, rule(p.server.Name, tool))
		}
	}
	return all
}

func list(texts []string) string { return document.List(document.QuoteAll(texts)...) }

func indented(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n  " + strings.Join(items, ",\n  ") + "\n"
}
