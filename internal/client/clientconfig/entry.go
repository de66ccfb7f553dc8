package clientconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/document"
)

// The keys under which clients keep a remote server's address and its headers.
var (
	URLKeys    = []string{"httpUrl", "url", "serverUrl"}
	HeaderKeys = []string{"headers", "http_headers"}
)

// An Entry is one server of a config. Its variables are not expanded, and any of its values may be a secret.
type Entry struct {
	Name     string
	Path     []string // the keys that lead to it
	Line     int
	Project  string // the folder that it applies to; empty if it applies everywhere
	Plugin   string // the folder of the plugin that brings it
	Disabled bool
	// Managed says that it comes from an extension's manifest, which its client does not read as a config.
	Managed bool
	// Fault says why it is neither a command nor a URL.
	Fault string

	Argv    []string // the command and its arguments; empty for a remote server
	Env     []Setting
	EnvFile string
	Dir     string
	// Nested is set for Zed's older form, command: {path, args, env}.
	Nested bool
	// Listed is set for OpenCode's form, in which command is a list that holds the arguments too, and env is named environment.
	Listed bool

	URL       string
	Transport string // "sse", "ws" and so on, as written
	Headers   []Setting
	// HeadersHelper is a shell command that Claude Code runs to get more headers.
	HeadersHelper string
	// BearerVariable and HeaderVariables are Codex's way to take credentials from the environment.
	BearerVariable  string
	HeaderVariables []Setting

	// Others are the remaining texts, under their own keys, such as an OAuth client's secret.
	Others []Setting
}

// A Setting is a variable or a header.
type Setting struct{ Name, Value string }

// Lookup returns the value of the setting with a name, in any letter case.
func Lookup(settings []Setting, name string) string {
	for _, s := range slices.Backward(settings) {
		if strings.EqualFold(s.Name, name) {
			return s.Value
		}
	}
	return ""
}

// Key tells an entry from the others of its file.
func (e Entry) Key() string { return strings.Join(document.QuoteAll(e.Path), ".") }

// Holder returns the path of the object that holds the command, and the command's key in it.
func (e Entry) Holder() (path []string, commandKey string) {
	if e.Nested {
		return slices.Concat(e.Path, []string{"command"}), "path"
	}
	return e.Path, "command"
}

// ArgumentList returns the path of the list that holds the arguments, and the index in it of the first of them.
func (e Entry) ArgumentList() (path []string, first int) {
	holder, key := e.Holder()
	if e.Listed {
		return slices.Concat(holder, []string{key}), 1
	}
	return slices.Concat(holder, []string{"args"}), 0
}

// EnvKey returns the key of the entry's variables.
func (e Entry) EnvKey() string {
	if e.Listed {
		return "environment"
	}
	return "env"
}

func readEntry(n *document.Node, path []string) Entry {
	e := Entry{
		Name: n.Key, Path: path,
		Disabled: n.Get("disabled").String() == "true" || n.Get("enabled").String() == "false",
		EnvFile:  n.Get("envFile").String(), Dir: n.Get("cwd").String(),
		Transport:      strings.ToLower(cmp.Or(n.Get("type").String(), n.Get("transport").String())),
		BearerVariable: n.Get("bearer_token_env_var").String(), HeaderVariables: settings(n.Get("env_http_headers")),
	}
	e.HeadersHelper = n.Get("headersHelper").String()
	for _, key := range URLKeys {
		e.URL = cmp.Or(e.URL, strings.TrimSpace(n.Get(key).String()))
	}
	for _, key := range HeaderKeys {
		e.Headers = append(e.Headers, settings(n.Get(key))...)
	}
	for _, key := range []string{"oauth", "auth", "settings"} {
		e.Others = append(e.Others, settings(n.Get(key))...)
	}
	if token := n.Get("bearer_token"); token != nil {
		e.Others = append(e.Others, Setting{token.Key, token.Text})
	}
	holder, command := n, n.Get("command")
	if command != nil && command.Kind == document.Object {
		e.Nested, holder, command = true, command, command.Get("path")
	}
	inList := command != nil && command.Kind == document.Array && len(command.Children) > 0
	e.Listed = inList || e.Transport == "remote"
	e.Env = slices.Concat(settings(holder.Get("env")), settings(holder.Get("environment")))
	switch {
	case (inList || command.String() != "") && e.URL != "":
		e.Fault = "it has both a command and a URL, and clients differ on which they use"
	case inList && (holder.Get("args") != nil || command.Children[0].Text == ""):
		e.Fault = `a "command" that is a list must hold the program and all its arguments`
	case inList:
		e.Argv, e.Fault = commandLine(command.Children[0], &document.Node{Kind: document.Array, Children: command.Children[1:]})
	case command.String() != "":
		e.Argv, e.Fault = commandLine(command, holder.Get("args"))
	case e.URL == "":
		e.Fault = "it has neither a command nor a URL; an extension of the client may provide it"
	}
	return e
}

func commandLine(command, args *document.Node) (argv []string, fault string) {
	const notTexts = `its "args" must be a list of strings`
	argv = []string{command.Text}
	if args == nil || args.Kind == document.Null {
		return argv, ""
	} else if args.Kind != document.Array {
		return nil, notTexts
	}
	for _, arg := range args.Children {
		if arg.Kind != document.String && arg.Kind != document.Scalar {
			return nil, notTexts
		}
		argv = append(argv, arg.Text)
	}
	return argv, ""
}

func settings(object *document.Node) []Setting {
	var all []Setting
	for _, m := range object.Members() {
		if m.Kind == document.String || m.Kind == document.Scalar {
			all = append(all, Setting{m.Key, m.Text})
		}
	}
	return all
}
