// Package snippet writes the entry that each major MCP client needs in its
// configuration file to reach one server.
package snippet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Config is the text to put in one client's configuration file.
type Config struct {
	Client string
	File   string
	Text   string
	Note   string // anything else that the user must know
}

// bridge is handed a grant's token, so it is pinned: whoever publishes its next version gets nothing.
const bridge = "mcp-remote@0.18.3"

type entry struct {
	Type      string            `json:"type,omitempty"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	URL       string            `json:"url,omitempty"`
	ServerURL string            `json:"serverUrl,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
}

// A client is one program's way of writing an entry.
type client struct {
	name, file string
	root       string // the key that holds the servers
	typed      bool   // an entry names its transport
	serverURL  bool   // the address goes under "serverUrl"
	localOnly  bool   // the file cannot name a remote server
}

var clients = []client{
	{name: "Claude Code", file: ".mcp.json", root: "mcpServers", typed: true},
	{name: "Claude Desktop", file: "claude_desktop_config.json", root: "mcpServers", localOnly: true},
	{name: "Cursor", file: "~/.cursor/mcp.json", root: "mcpServers"},
	{name: "VS Code", file: ".vscode/mcp.json", root: "servers", typed: true},
	{name: "Windsurf", file: "~/.config/devin/mcp_config.json", root: "mcpServers", serverURL: true},
	{name: "Codex", file: "~/.codex/config.toml", root: "mcp_servers"},
	{name: "Gemini CLI", file: "~/.gemini/settings.json", root: "mcpServers"},
	{name: "Zed", file: "~/.config/zed/settings.json", root: "context_servers"},
}

// Local returns each client's entry for a server that it starts with the command
// line argv, which must not be empty, and the variables in env.
func Local(name string, argv []string, env map[string]string) []Config {
	var configs []Config
	for _, c := range clients {
		e := entry{Command: argv[0], Args: argv[1:], Env: env}
		if c.typed {
			e.Type = "stdio"
		}
		configs = append(configs, c.config(name, e))
	}
	return configs
}

// Remote returns each client's entry for a Streamable HTTP server that takes a bearer token.
// Without a token, the client signs in.
func Remote(name, url, token string) []Config {
	var configs []Config
	bearer := "Bearer " + token
	for _, c := range clients {
		e, note := entry{URL: url}, ""
		if token != "" {
			e.Headers = map[string]string{"Authorization": bearer}
		}
		switch {
		case c.localOnly:
			e = entry{Command: "npx", Args: []string{"-y", bridge, url}}
			if token != "" {
				e.Args, e.Env = append(e.Args, "--header", "Authorization:${AUTHORIZATION}"), map[string]string{"AUTHORIZATION": bearer}
			}
			note = "This file can only start local programs, so mcp-remote carries the connection. It needs Node.js."
		case c.serverURL:
			e.URL, e.ServerURL = "", url
		case c.typed:
			e.Type = "http"
		}
		config := c.config(name, e)
		config.Note = note
		configs = append(configs, config)
	}
	return configs
}

func (c client) config(name string, e entry) Config {
	config := Config{Client: c.name, File: c.file}
	if strings.HasSuffix(c.file, ".toml") {
		config.Text = e.toml(c.root + "." + encode(name, ""))
	} else {
		config.Text = joinArguments(encode(map[string]map[string]entry{c.root: {name: e}}, "  ")) + "\n"
	}
	return config
}

// toml writes e as a table. A JSON string or array of strings is also one in TOML.
func (e entry) toml(table string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "[%s]\n", table)
	if e.Command != "" {
		fmt.Fprintf(&b, "command = %s\nargs = %s\n", encode(e.Command, ""), joinArguments(encode(append([]string{}, e.Args...), "  ")))
	} else {
		fmt.Fprintf(&b, "url = %s\n", encode(e.URL, ""))
	}
	writeTable := func(name string, values map[string]string) {
		if len(values) > 0 {
			fmt.Fprintf(&b, "\n[%s.%s]\n", table, name)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(&b, "%s = %s\n", encode(key, ""), encode(values[key], ""))
		}
	}
	writeTable("env", e.Env)
	writeTable("http_headers", e.Headers)
	return b.String()
}

// joinArguments lays the arguments in indented JSON out as a command line, a line for each long option.
func joinArguments(text string) string {
	var lines []string
	inArguments := false
	for line := range strings.SplitSeq(text, "\n") {
		bare := strings.TrimLeft(line, " ")
		switch {
		case strings.HasSuffix(bare, "["), strings.HasPrefix(bare, "]"):
			inArguments = strings.HasSuffix(bare, "[")
		case inArguments && !strings.HasPrefix(bare, `"--`) && strings.HasSuffix(lines[len(lines)-1], ","):
			lines[len(lines)-1] += " " + bare
			continue
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func encode[V string | []string | map[string]map[string]entry](value V, indent string) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // these types always encode
	// JSON lets DEL stand for itself, and TOML does not.
	return strings.ReplaceAll(strings.TrimSuffix(b.String(), "\n"), "\x7f", `\u007f`)
}
