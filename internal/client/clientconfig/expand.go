package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/text/textfile"
)

// variable matches a reference in any client's syntax.
var variable = regexp.MustCompile(`\$\{[^}]*\}|\$[A-Za-z_]\w*|\{(env|file):[^}]*\}`)

// An Expander fills in variables as a client would.
type Expander struct {
	Machine
	Client  Client
	Project string
	Plugin  string
	// Values are what variables have been replaced with. They may be secrets.
	Values []string
	err    error
}

// Entry returns e as its client would start it, with the settings of its envFile and its headers from variables.
// It fails if a variable has a value that only the client knows.
func (x *Expander) Entry(e Entry) (Entry, error) {
	e.URL, e.Dir = x.Text(e.URL), x.Text(e.Dir)
	e.Argv, e.Env, e.Headers = slices.Clone(e.Argv), slices.Clone(e.Env), slices.Clone(e.Headers)
	for i := range e.Argv {
		e.Argv[i] = x.Text(e.Argv[i])
	}
	for _, list := range [][]Setting{e.Env, e.Headers} {
		for i := range list {
			list[i].Value = x.Text(list[i].Value)
		}
	}
	if e.BearerVariable != "" {
		e.Headers = append(e.Headers, Setting{"Authorization", "Bearer " + x.required(e.BearerVariable)})
	}
	for _, h := range e.HeaderVariables {
		if value := x.Getenv(h.Value); value != "" {
			e.Headers = append(e.Headers, Setting{h.Name, value})
		}
	}
	if e.EnvFile != "" {
		e.Env = append(parseEnvFile(x.file(x.Text(e.EnvFile))), e.Env...)
	}
	return e, x.err
}

// Text expands one string. What it cannot expand stays as it is.
func (x *Expander) Text(s string) string {
	if x.Client.Reference("") == "" && x.Plugin == "" {
		return s
	}
	return variable.ReplaceAllStringFunc(s, func(reference string) string {
		if (reference[0] == '{') != (x.Client == OpenCode) || reference[0] == '$' && reference[1] != '{' && x.Client != Gemini {
			return reference
		}
		value := x.value(strings.Trim(reference, "${}"))
		x.Values = append(x.Values, value)
		return cmp.Or(value, reference)
	})
}

// Reference returns how the client's configs refer to a variable. It is empty if they cannot.
func (c Client) Reference(name string) string {
	switch c {
	case ClaudeDesktop, Codex, Zed:
		return ""
	case OpenCode:
		return "{env:" + name + "}"
	case Cursor, VSCode, Windsurf, Cline:
		return "${env:" + name + "}"
	default:
		return "${" + name + "}"
	}
}

func (x *Expander) value(name string) string {
	folder := cmp.Or(x.Project, x.Dir)
	switch kind, rest, _ := strings.Cut(name, ":"); {
	case name == "userHome":
		return x.Home
	case name == "workspaceFolder", name == "workspaceRoot", name == "workspacePath", kind == "CLAUDE_PROJECT_DIR":
		return folder
	case slices.Contains([]string{"CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname"}, kind):
		return cmp.Or(x.Plugin, x.Getenv(kind), folder)
	case name == "workspaceFolderBasename":
		return filepath.Base(folder)
	case name == "pathSeparator", name == "/":
		return string(filepath.Separator)
	case strings.HasPrefix(rest, "-"):
		return cmp.Or(x.Getenv(kind), rest[1:])
	case kind == "env":
		return x.required(rest)
	case kind == "file":
		return strings.TrimSpace(x.file(rest))
	case rest != "", strings.HasPrefix(name, "user_config."):
		x.err = cmp.Or(x.err, fmt.Errorf("it needs ${%s}, which only its client can supply", name))
		return ""
	}
	return x.Getenv(name)
}

func (x *Expander) required(name string) string {
	value := x.Getenv(name)
	if value == "" {
		x.err = cmp.Or(x.err, fmt.Errorf("it needs the variable %s, which is not set here", Word(name)))
	}
	return value
}

func (x *Expander) file(path string) string {
	if info, err := os.Stat(x.Absolute(path)); err == nil && !info.Mode().IsRegular() { // a pipe could block
		x.err = errors.Join(x.err, fmt.Errorf("%s is not a regular file", path))
		return ""
	}
	in, err := os.Open(x.Absolute(path))
	if err != nil {
		x.err = errors.Join(x.err, err)
		return ""
	}
	defer in.Close()
	text, err := textfile.ReadAll(in, 1<<20)
	if err != nil {
		x.err = errors.Join(x.err, fmt.Errorf("read %s: %w", path, err))
	}
	return string(text)
}

// Absolute resolves a path from the home folder if it starts with ~, or else from the project's.
func (x *Expander) Absolute(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/"):
		return filepath.Join(x.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case x.Plugin != "" && (x.Client == Codex || x.Client == Cursor):
		return filepath.Join(x.Plugin, path)
	}
	return filepath.Join(cmp.Or(x.Project, x.Dir), path)
}

var envLine = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)

func parseEnvFile(text string) []Setting {
	var all []Setting
	for _, m := range envLine.FindAllStringSubmatch(text, -1) {
		all = append(all, Setting{m[1], cmp.Or(m[2], m[3], strings.TrimSpace(m[4]))})
	}
	return all
}
