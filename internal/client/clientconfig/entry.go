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
	Disabled bool
	// Fault says why it is neither a command nor a URL.
	Fault string

	Argv    []string // the command and its arguments; empty for a remote server
	Env     []Setting
	EnvFile string
	Dir     string
	// Nested is set for Zed's older form, command: {path, args, env}.
	Nested bool

	URL       string
	Transport string // "sse", "ws" and so on, as written
	Headers   []Setting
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

func readEntry(n *document.Node, path []string) Entry {
	e := Entry{
		Name: n.Key, Path: path,
		Disabled: n.Get("disabled").String() == "true" || n.Get("enabled").String() == "false",
		EnvFile:  n.Get("envFile").String(), Dir: n.Get("cwd").String(),
		Transport:      strings.ToLower(cmp.Or(n.Get("type").String(), n.Get("transport").String())),
		BearerVariable: n.Get("bearer_token_env_var").String(), HeaderVariables: settings(n.Get("env_http_headers")),
	}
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
	e.Env = settings(holder.Get("env"))
	switch {
	case command.String() != "" && e.URL != "":
		e.Fault = "it has both a command and a URL, and clients differ on which they use"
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
