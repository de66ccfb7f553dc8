package clientconfig

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolward/toolward/internal/text/document"
)

// pluginManifests say which client a plugin is for. Each holds its servers, or names the files that do.
var pluginManifests = []Location{
	{Path: ".claude-plugin/plugin.json", Client: ClaudeCode},
	{Path: ".codex-plugin/plugin.json", Client: Codex},
	{Path: ".cursor-plugin/plugin.json", Client: Cursor},
	{Path: "gemini-extension.json", Client: Gemini},
}

// Plugins returns the files in which the user's plugins and extensions bring servers.
func (m Machine) Plugins() []Location {
	if m.Home == "" {
		return nil
	}
	found := m.claudePlugins()
	codex := m.folder("CODEX_HOME", ".codex")
	settings := peek(filepath.Join(codex, "config.toml")).Get("plugins")
	for _, dir := range glob(codex, "plugins/cache/*/*/*") {
		plugin := filepath.Dir(dir)
		off := settings.Get(filepath.Base(plugin)+"@"+filepath.Base(filepath.Dir(plugin)), "enabled").String() == "false"
		found = append(found, pluginFiles(Location{Client: Codex, Plugin: dir, Disabled: off})...)
	}
	for _, dir := range slices.Concat(glob(m.Home, ".cursor/plugins/cache/*/*/*"), glob(m.Home, ".cursor/plugins/local/*")) {
		found = append(found, pluginFiles(Location{Client: Cursor, Plugin: dir})...)
	}
	for _, dir := range glob(m.folder("GEMINI_CLI_HOME"), ".gemini/extensions/*") {
		found = append(found, pluginFiles(Location{Client: Gemini, Plugin: dir})...)
	}
	for _, l := range m.userFiles() {
		if app := filepath.Dir(l.Path); l.Client == ClaudeDesktop {
			for _, dir := range glob(app, "Claude Extensions/*") {
				off := peek(filepath.Join(app, "Claude Extensions Settings", filepath.Base(dir)+".json")).Get("isEnabled").String() == "false"
				found = append(found, Location{Path: filepath.Join(dir, "manifest.json"), Client: ClaudeDesktop, Plugin: dir, Disabled: off})
			}
		}
	}
	for _, path := range glob(m.Home, ".vscode*/extensions/*/package.json") {
		if peek(path).Get(providersPath...) != nil {
			found = append(found, Location{Path: path, Client: VSCode, Plugin: filepath.Dir(path)})
		}
	}
	return Existing(found)
}

// claudePlugins goes by Claude Code's own list, since its cache also holds versions that are no longer used.
func (m Machine) claudePlugins() (found []Location) {
	home := m.folder("CLAUDE_CONFIG_DIR", ".claude")
	for _, plugin := range peek(filepath.Join(home, "plugins", "installed_plugins.json")).Get("plugins").Members() {
		installs := plugin.Children
		if plugin.Kind == document.Object { // the first form of the list
			installs = []*document.Node{plugin}
		}
		for _, install := range installs {
			l := Location{Client: ClaudeCode, Plugin: install.Get("installPath").String(), Project: install.Get("projectPath").String()}
			project := filepath.Join(cmp.Or(l.Project, m.Dir), ".claude")
			for _, path := range []string{filepath.Join(home, "settings.json"), filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")} {
				if enabled := peek(path).Get("enabledPlugins", plugin.Key); enabled != nil {
					l.Disabled = enabled.Text == "false"
				}
			}
			if filepath.IsAbs(l.Plugin) {
				found = append(found, pluginFiles(l)...)
			}
		}
	}
	return found
}

// pluginFiles returns the files that may hold the servers of the plugin in l.Plugin.
func pluginFiles(l Location) (files []Location) {
	names := map[Client][]string{ClaudeCode: {".mcp.json"}, Codex: {".mcp.json"}, Cursor: {"mcp.json", ".mcp.json"}}[l.Client]
	manifest := pluginManifests[slices.IndexFunc(pluginManifests, func(m Location) bool { return m.Client == l.Client })].Path
	root := peek(filepath.Join(l.Plugin, manifest))
	if servers := root.Get("mcpServers"); root == nil || len(servers.Members()) > 0 {
		names = append(names, manifest) // if it does not parse, reading it says so
	} else if servers != nil {
		for _, name := range append([]*document.Node{servers}, servers.Children...) {
			if name.Kind == document.String && filepath.IsLocal(name.Text) {
				names = append(names, name.Text)
			}
		}
	}
	for _, name := range names {
		l.Path = filepath.Join(l.Plugin, name)
		files = append(files, l)
	}
	return files
}

// pluginsIn returns the files of a project that is itself a plugin.
func pluginsIn(dir string) (files []Location) {
	for _, manifest := range pluginManifests {
		if _, err := os.Stat(filepath.Join(dir, manifest.Path)); err == nil {
			files = append(files, pluginFiles(Location{Client: manifest.Client, Plugin: dir, Project: dir})...)
		}
	}
	return files
}

// glob takes the folder's own name literally.
func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return filepath.Base(name)[0] == '.' })
}

// peek returns what is in one of a client's own files, or nil if that cannot be read.
func peek(path string) *document.Node {
	data := ReadSmall(path, MaxSize)
	if data == nil {
		return nil
	}
	d, err := document.Parse(data, syntaxOf(path, data))
	if err != nil {
		return nil
	}
	return d.Root
}

var (
	bundlePath    = []string{"server", "mcp_config"}
	providersPath = []string{"contributes", "mcpServerDefinitionProviders"}
)

// extensionEntries reads the manifest of a Claude Desktop or VS Code extension. It returns nothing for another file.
func (f *File) extensionEntries() (entries []Entry) {
	root := f.Document.Root
	if node := root.Get(bundlePath...); node != nil {
		f.Client, f.Plugin = ClaudeDesktop, cmp.Or(f.Plugin, filepath.Dir(f.Path))
		e := f.entry(node, bundlePath, f.Project)
		e.Name, e.Managed = cmp.Or(root.Get("name").String(), e.Name), true
		return []Entry{e}
	} else if providers := root.Get(providersPath...); providers != nil {
		for _, p := range providers.Children[:min(len(providers.Children), MaxEntries)] {
			id := p.Get("id").String()
			entries = append(entries, Entry{
				Name: cmp.Or(p.Get("label").String(), id), Path: append(slices.Clone(providersPath), id), Line: f.Document.Line(providers), Managed: true,
				Fault: "its extension tells VS Code what to start only when it runs",
			})
		}
	}
	return entries
}
