package clientconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/internal/text/textfile"
)

// The limits of one config.
const (
	MaxSize    = 64 << 20
	MaxEntries = 1000
	maxValues  = 1000 // arguments, variables and headers of one entry
)

// A File is one config.
type File struct {
	Location
	Data    []byte // as it was read
	Entries []Entry
	// Err says why the file could not be read. It then has no entries and no document.
	Err      error
	Document *document.Document
}

// Open reads the config at a location.
func Open(l Location) *File {
	in, err := os.Open(l.Path)
	if err != nil {
		return &File{Location: l, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	defer in.Close()
	return Read(l, in)
}

// ReadSmall returns the start of a file that a config names. It gives nothing for a pipe or a device, which could block.
func ReadSmall(path string, limit int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	in, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer in.Close()
	data, _ := io.ReadAll(io.LimitReader(in, limit)) // a part of it will not parse
	return data
}

// Read reads a config from r.
func Read(l Location, r io.Reader) *File {
	f := &File{Location: l}
	f.Data, f.Err = io.ReadAll(io.LimitReader(r, MaxSize+1))
	if f.Err == nil {
		f.Err = f.parse()
	}
	if f.Err != nil {
		f.Entries, f.Document = nil, nil
	}
	return f
}

// A serverList is a place in which clients list servers, with the client that it gives away.
type serverList struct {
	path   []string
	client Client
}

var serverLists = []serverList{
	{[]string{"mcpServers"}, Other},
	{[]string{"servers"}, VSCode},
	{[]string{"mcp", "servers"}, VSCode},
	{[]string{"mcp.servers"}, VSCode},
	{[]string{"settings", "mcp", "servers"}, VSCode},                 // a .code-workspace file
	{[]string{"customizations", "vscode", "mcp", "servers"}, VSCode}, // devcontainer.json
	{[]string{"context_servers"}, Zed},
	{[]string{"mcp_servers"}, Codex},
}

func (f *File) parse() (err error) {
	if len(f.Data) > MaxSize {
		return fmt.Errorf("larger than the limit of %d MiB", MaxSize>>20)
	}
	f.Document, err = document.Parse(f.Data, syntaxOf(f.Path, f.Data))
	if err != nil {
		return err
	}
	root := f.Document.Root
	if root.Kind != document.Object {
		return errors.New(`a config is an object, such as {"mcpServers": {…}}`)
	}
	if f.Entries = f.extensionEntries(); f.Entries != nil {
		return nil
	}
	err = f.addOpenCode(root.Get("mcp"))
	for _, list := range serverLists {
		if root.Get(list.path...) != nil && f.Client == Other {
			f.Client = list.client
		}
		err = errors.Join(err, f.addEntries(root.Get(list.path...), list.path, f.Project))
	}
	for _, project := range root.Get("projects").Members() {
		err = errors.Join(err, f.addEntries(project.Get("mcpServers"), []string{"projects", project.Key, "mcpServers"}, project.Key))
	}
	if err != nil {
		return err
	} else if len(f.Entries) == 0 && f.listsAtTop() {
		return f.addEntries(only(root, launches), nil, f.Project)
	} else if len(f.Entries) == 0 {
		return f.misplacedServers()
	}
	return f.addStrays()
}

// addOpenCode reads the servers that stand directly under "mcp". Other clients keep settings there.
func (f *File) addOpenCode(mcp *document.Node) error {
	listed := func(n *document.Node) bool { return readEntry(n, nil).Listed }
	if f.Client == Other && slices.ContainsFunc(slices.Concat(mcp.Members(), mcp.Get("servers").Members()), listed) {
		f.Client = OpenCode
	}
	return f.addEntries(only(mcp, launches), []string{"mcp"}, f.Project)
}

// only returns an object with those members of another that are wanted.
func only(object *document.Node, wanted func(*document.Node) bool) *document.Node {
	members := slices.DeleteFunc(slices.Clone(object.Members()), func(n *document.Node) bool { return !wanted(n) })
	return &document.Node{Kind: document.Object, Children: members}
}

// listsAtTop reports whether the servers are at the top of the file, as a plugin may have them.
func (f *File) listsAtTop() bool {
	root, name := f.Document.Root, filepath.Base(f.Path)
	mayBePlugin := name == ".mcp.json" || f.Plugin != "" && name != "plugin.json" || cmp.Or(f.Client, Other) == Other && !f.isGeneral()
	return mayBePlugin && slices.ContainsFunc(root.Children, launches) && !launches(root) && strayList(root) == nil
}

// isGeneral reports whether the file is a client's general settings, which may hold commands and addresses that are no servers.
func (f *File) isGeneral() bool {
	return f.Client == OpenCode || slices.Contains([]string{"settings.json", "config.toml", ".claude.json", "plugin.json", "gemini-extension.json"}, filepath.Base(f.Path))
}

func (f *File) entry(node *document.Node, path []string, project string) Entry {
	e := readEntry(node, path)
	e.Project, e.Plugin, e.Line, e.Disabled = project, f.Plugin, f.Document.Line(node), e.Disabled || f.Disabled
	return e
}

func (f *File) addEntries(list *document.Node, path []string, project string) error {
	switch {
	case list == nil || list.Kind == document.Null || list.Kind == document.Array && len(list.Children) == 0:
		return nil
	case list.Kind != document.Object:
		return fmt.Errorf("line %d: %q must be an object with a key for each server", f.Document.Line(list), list.Key)
	case len(f.Entries)+len(list.Children) > MaxEntries:
		return fmt.Errorf("more than the limit of %d servers", MaxEntries)
	}
	for _, node := range list.Children {
		e := f.entry(node, append(slices.Clone(path), node.Key), project)
		if len(e.Argv)+len(e.Env)+len(e.Headers)+len(e.HeaderVariables)+len(e.Others) > maxValues {
			return fmt.Errorf("line %d: a server has more than the limit of %d arguments, variables and headers", e.Line, maxValues)
		}
		f.Entries = append(f.Entries, e)
	}
	return nil
}

// addStrays lists, as faulty, the servers under a misspelled key beside a right one. Some client may read them.
func (f *File) addStrays() error {
	for _, m := range f.Document.Root.Children {
		known := slices.ContainsFunc(serverLists, func(l serverList) bool { return l.path[0] == m.Key })
		if known || !strings.Contains(looseKey(m), "mcpserver") || !slices.ContainsFunc(m.Members(), launches) {
			continue
		}
		first := len(f.Entries)
		if err := f.addEntries(m, []string{m.Key}, f.Project); err != nil {
			return err
		}
		for i := first; i < len(f.Entries); i++ {
			f.Entries[i].Fault = fmt.Sprintf(`it is under the key %q, and servers belong under "mcpServers", "servers" or "context_servers"`, Word(m.Key))
		}
	}
	return nil
}

// misplacedServers keeps a file whose servers are under a wrong key, or none, from passing as one without servers.
func (f *File) misplacedServers() error {
	root, general := f.Document.Root, f.isGeneral()
	var stray *document.Node
	for _, m := range root.Children {
		if len(m.Members()) > 0 && strings.HasPrefix(looseKey(m), "mcpserver") || !general && (launches(m) || launches(root)) {
			stray = cmp.Or(stray, m)
		}
	}
	if !general {
		stray = cmp.Or(stray, strayList(root))
	}
	if stray == nil {
		return nil
	}
	return fmt.Errorf(`line %d: servers belong under the key "mcpServers", "servers" or "context_servers", at the top of the file`, f.Document.Line(stray))
}

func launches(n *document.Node) bool {
	return slices.ContainsFunc(append([]string{"command"}, URLKeys...), func(key string) bool { return n.Get(key) != nil })
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

func looseKey(n *document.Node) string { return keySeparators.Replace(strings.ToLower(n.Key)) }

// strayList finds, at any depth, servers under a key that is named like a list of them.
func strayList(n *document.Node) *document.Node {
	for _, m := range n.Children {
		key := looseKey(m)
		named := key == "mcp" || strings.Contains(key, "mcpserver") || strings.Contains(key, "contextserver") || key == "servers" && n.Key == "mcp"
		if named && slices.ContainsFunc(m.Children, launches) {
			return m
		} else if found := strayList(m); found != nil {
			return found
		}
	}
	return nil
}

var tomlLine = regexp.MustCompile(`(?m)^[ \t]*(\[[ \t]*[A-Za-z_][^\n]*\]|[\w.-]+[ \t]*=)`)

// syntaxOf goes by the name and, for a pasted or oddly named config, by the content.
func syntaxOf(path string, data []byte) document.Syntax {
	text := bytes.TrimSpace(textfile.ToUTF8(data[:min(len(data), 64<<10)]))
	startsAsJSON := bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("/"))
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".toml" || extension != ".json" && extension != ".jsonc" && !startsAsJSON && tomlLine.Match(text) {
		return document.TOML
	}
	return document.JSON
}
