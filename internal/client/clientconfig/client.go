// Package clientconfig finds and reads the files in which MCP clients list their servers.
package clientconfig

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// A Client is a program that starts MCP servers for an agent.
type Client string

// The clients. A file that cannot be placed belongs to Other.
const (
	ClaudeDesktop Client = "claude-desktop"
	ClaudeCode    Client = "claude-code"
	Cursor        Client = "cursor"
	VSCode        Client = "vscode"
	Windsurf      Client = "windsurf"
	Codex         Client = "codex"
	Gemini        Client = "gemini"
	Zed           Client = "zed"
	OpenCode      Client = "opencode"
	Cline         Client = "cline"
	Kiro          Client = "kiro"
	Other         Client = "other"
)

// Title returns the client's name as its maker writes it.
func (c Client) Title() string {
	return cmp.Or(map[Client]string{
		ClaudeDesktop: "Claude Desktop", ClaudeCode: "Claude Code", Cursor: "Cursor", VSCode: "VS Code",
		Windsurf: "Windsurf", Codex: "Codex", Gemini: "Gemini CLI", Zed: "Zed", OpenCode: "OpenCode", Cline: "Cline", Kiro: "Kiro",
	}[c], "MCP client")
}

// A Location is where a client keeps a config.
type Location struct {
	Path    string
	Client  Client
	Project string // the folder that it applies to; empty if it applies everywhere
	// Plugin is the folder of the plugin or extension that brings it, which the user may have Disabled.
	Plugin   string
	Disabled bool
}

// A Machine is what decides where configs are, and what their variables stand for.
type Machine struct {
	OS     string // a GOOS
	Home   string
	Dir    string // the working folder
	Getenv func(string) string
}

// ThisMachine describes the running process.
func ThisMachine() Machine {
	// Without a home or a working folder, there are no configs to find in it.
	home, _ := os.UserHomeDir()
	dir, _ := os.Getwd()
	return Machine{OS: runtime.GOOS, Home: home, Dir: dir, Getenv: os.Getenv}
}

// projectFiles are the configs that a project may hold.
var projectFiles = []Location{
	{Path: ".mcp.json", Client: ClaudeCode},
	{Path: ".cursor/mcp.json", Client: Cursor},
	{Path: ".vscode/mcp.json", Client: VSCode},
	{Path: ".devin/mcp_config.json", Client: Windsurf},
	{Path: ".devin/mcp_config.local.json", Client: Windsurf},
	{Path: ".codex/config.toml", Client: Codex},
	{Path: ".gemini/settings.json", Client: Gemini},
	{Path: ".zed/settings.json", Client: Zed},
	{Path: "opencode.json", Client: OpenCode},
	{Path: "opencode.jsonc", Client: OpenCode},
	{Path: ".opencode/opencode.json", Client: OpenCode},
	{Path: ".opencode/opencode.jsonc", Client: OpenCode},
	{Path: ".kiro/settings/mcp.json", Client: Kiro},
}

// folder returns the one that a variable names, or else one in the home folder.
func (m Machine) folder(variable string, fallback ...string) string {
	return cmp.Or(m.Getenv(variable), filepath.Join(append([]string{m.Home}, fallback...)...))
}

// userFiles returns the places of the configs that apply in every project.
func (m Machine) userFiles() []Location {
	in := m.folder
	dotfiles := in("XDG_CONFIG_HOME", ".config")
	apps, system := dotfiles, []string{"/etc/gemini-cli", "/etc/claude-code"}
	switch m.OS {
	case "darwin":
		apps = filepath.Join(m.Home, "Library", "Application Support")
		system = []string{"/Library/Application Support/GeminiCli", "/Library/Application Support/ClaudeCode"}
	case "windows":
		apps = in("APPDATA", "AppData", "Roaming")
		dotfiles = apps
		system = []string{filepath.Join(m.Getenv("ProgramData"), "gemini-cli"), filepath.Join(m.Getenv("ProgramFiles"), "ClaudeCode")}
	}
	var all []Location
	add := func(client Client, parts ...string) {
		if path := filepath.Join(parts...); filepath.IsAbs(path) {
			all = append(all, Location{Path: path, Client: client})
		}
	}
	if m.OS == "windows" { // the packaged app has a copy of APPDATA of its own
		packages := filepath.Join(in("LOCALAPPDATA", "AppData", "Local"), "Packages")
		installed, _ := os.ReadDir(packages) // without the folder there is no such app
		for _, app := range installed {
			if strings.HasPrefix(app.Name(), "Claude_") {
				add(ClaudeDesktop, packages, app.Name(), "LocalCache", "Roaming", "Claude", "claude_desktop_config.json")
			}
		}
	}
	add(ClaudeDesktop, apps, "Claude", "claude_desktop_config.json")
	add(ClaudeCode, in("CLAUDE_CONFIG_DIR"), ".claude.json")
	add(ClaudeCode, system[1], "managed-mcp.json")
	add(Cursor, m.Home, ".cursor", "mcp.json")
	for _, edition := range []string{"Code", "Code - Insiders", "VSCodium"} {
		add(VSCode, apps, edition, "User", "mcp.json")
		add(VSCode, apps, edition, "User", "settings.json")
		add(Cline, apps, edition, "User", "globalStorage", "saoudrizwan.claude-dev", "settings", "cline_mcp_settings.json")
		profiles, _ := os.ReadDir(filepath.Join(apps, edition, "User", "profiles")) // most users have none
		for _, profile := range profiles {
			add(VSCode, apps, edition, "User", "profiles", profile.Name(), "mcp.json")
		}
	}
	add(VSCode, in("COPILOT_HOME", ".copilot"), "mcp-config.json")
	add(Windsurf, dotfiles, "devin", "mcp_config.json")
	add(Windsurf, m.Home, ".codeium", "windsurf", "mcp_config.json")
	add(Codex, in("CODEX_HOME", ".codex"), "config.toml")
	add(Gemini, in("GEMINI_CLI_HOME"), ".gemini", "settings.json")
	add(Gemini, cmp.Or(m.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(system[0], "settings.json")))
	add(Zed, dotfiles, "zed", "settings.json")
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		add(OpenCode, in("XDG_CONFIG_HOME", ".config"), "opencode", name)
		add(OpenCode, m.Getenv("OPENCODE_CONFIG_DIR"), name)
	}
	add(OpenCode, m.Getenv("OPENCODE_CONFIG"))
	add(Kiro, m.Home, ".kiro", "settings", "mcp.json")
	return all
}

// Discover returns the configs that exist: the user's, and those of the working folder and
// of the folders above it, as far as the top of its repository.
func (m Machine) Discover() []Location {
	found := m.userFiles()
	for _, dir := range RepositoryFolders(m.Dir) {
		found = append(found, projectLocations(dir)...)
	}
	return Existing(found)
}

// IsUserConfig reports whether a path is one of the user's or the system's configs, rather than a project's.
func (m Machine) IsUserConfig(path string) bool {
	return slices.ContainsFunc(m.userFiles(), func(l Location) bool { return l.Path == path })
}

// RepositoryFolders returns a folder and, if it is in a Git repository, those above it as far as the top.
func RepositoryFolders(start string) []string {
	var dirs []string
	for dir := start; dir != "" && !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
	}
	return dirs[:min(1, len(dirs))]
}

func projectLocations(dir string) []Location {
	all := slices.Clone(projectFiles)
	for i := range all {
		all[i].Path, all[i].Project = filepath.Join(dir, all[i].Path), dir
	}
	return append(all, pluginsIn(dir)...)
}

// Existing returns the locations that hold a file, each file once. One that cannot be examined
// is kept, so that reading it reports why.
func Existing(locations []Location) []Location {
	var seen []fs.FileInfo
	return slices.DeleteFunc(locations, func(l Location) bool {
		info, err := os.Stat(l.Path)
		if err != nil {
			return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		}
		repeated := slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
		seen = append(seen, info)
		return repeated
	})
}

// Locate returns the config at a path that the user gave, or the configs of the project in that folder.
func (m Machine) Locate(path string) []Location {
	absolute := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(m.Dir, path)
	}
	if info, err := os.Stat(absolute); err == nil && info.IsDir() {
		return Existing(projectLocations(absolute))
	}
	folder := filepath.Dir(absolute)
	above := filepath.Dir(folder)
	for _, known := range slices.Concat(m.userFiles(), m.Plugins(), projectLocations(above), projectLocations(folder), projectLocations(filepath.Dir(above))) {
		if known.Path == absolute {
			return []Location{known}
		}
	}
	client := map[string]Client{
		"claude_desktop_config.json": ClaudeDesktop, ".claude.json": ClaudeCode, "mcp_config.json": Windsurf, "mcp-config.json": VSCode,
	}[strings.ToLower(filepath.Base(path))]
	return []Location{{Path: absolute, Client: cmp.Or(client, Other)}}
}
